# On a pull request that upgrades dependencies: one comment with the verdicts and the lines that break.
# A bot's branch is also tried against the project's checks.
name: depbump review

on:
  pull_request:

permissions: {}

concurrency:
  group: depbump-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  # This job runs the branch's code and its packages' code. Give it no secrets.
  review:
    name: Review upgrades
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      # INSTALL
      - uses: OWNER/depbump@REF
        with:
          command: review
          verify: ${{ github.event.pull_request.user.type == 'Bot' }}
          post: none
          # fail-on: breaks
      # SAVE depbump

  comment:
    name: Comment
    needs: review
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      # FETCH depbump
      - uses: OWNER/depbump@REF
        with:
          command: comment
