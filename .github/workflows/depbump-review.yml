# On a pull request that upgrades dependencies: one comment with the verdicts and the lines that break.
name: depbump review

on:
  pull_request:

permissions: {}

concurrency:
  group: depbump-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    name: Review upgrades
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: ./
        with:
          command: review
          # fail-on: breaks
