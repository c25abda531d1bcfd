# Each week: a pull request with the upgrades that pass the checks, and the whole migration plan as a comment on it.
name: depbump

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: depbump
  cancel-in-progress: false

jobs:
  plan:
    name: Plan
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/depbump@REF
        with:
          command: plan
          # anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      # SAVE depbump

  # This job runs package managers and your checks, and so strangers' code. Give it no secrets.
  apply:
    name: Test and upgrade
    needs: plan
    if: ${{ !cancelled() }} # an incomplete plan fails its job, but is still worth reading
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Set up here what your package managers and checks need.
      # INSTALL
      # FETCH depbump
      - uses: OWNER/depbump@REF
        with:
          command: apply
      # SAVE depbump-applied

  publish:
    name: Publish
    needs: [plan, apply]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # the weekly branches
      pull-requests: write # their pull requests, and the report
      issues: write # the report, when there is no pull request
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # FETCH depbump
      # FETCH depbump-applied
      - uses: OWNER/depbump@REF
        with:
          command: publish
