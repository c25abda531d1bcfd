# Each week: the migration plan in one tracking issue. Nothing is changed or run.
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
      issues: write # the report
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/depbump@REF
        with:
          command: plan
          post: issue
          # anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
