# Keeps a tracking issue in each of an organisation's repositories. Put it in any one of them.
name: depbump for the organisation

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: depbump-organisation
  cancel-in-progress: false

jobs:
  plan:
    name: Plan ${{ matrix.repo }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      # Each job restores the cache that the one before it saved, so an upgrade is researched once.
      max-parallel: 1
      matrix:
        repo: [app, billing]
    steps:
      # The token needs to read contents and write issues in each repository.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ github.repository_owner }}/${{ matrix.repo }}
          token: ${{ secrets.DEPBUMP_TOKEN }}
          persist-credentials: false
      - uses: OWNER/depbump@REF
        with:
          command: plan
          post: issue
          repository: ${{ github.repository_owner }}/${{ matrix.repo }}
          github-token: ${{ secrets.DEPBUMP_TOKEN }}
          artifact: depbump-${{ matrix.repo }}
