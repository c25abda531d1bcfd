name: depbump
description: "Turns outdated dependencies into a migration plan: what is safe, which lines break, and how to fix them."
branding:
  icon: trending-up
  color: green

inputs:
  command:
    description: "`plan` or `review`; or, in later jobs of the run that planned, `apply` and then `publish`."
    default: plan
  path:
    description: The folder to plan.
    default: .
  post:
    description: "Where the report goes: `auto` (`review` comments, `publish` keeps the weekly pull request), `issue` or `none`."
    default: auto
  fail-on:
    description: "Fail on this verdict or a worse one: `breaks`, `blocked`, `review`, `unknown` or `safe`."
    default: ""
  base:
    description: The ref that `review` compares with.
    default: ${{ github.base_ref }}
  fix:
    description: "`true` on both `apply` and `publish` adds the mechanical edits that the evidence proves."
    default: "false"
  anthropic-api-key:
    description: Turns Claude on for `plan` and `review`. No other step gets it.
    default: ""
  github-token:
    description: Reads release notes and posts the report. `apply` does not get it.
    default: ${{ github.token }}
  repository:
    description: The repository that was checked out, and that gets the report.
    default: ${{ github.repository }}
  artifact:
    description: The name of the artifact that holds the reports. Each plan of a run needs its own.
    default: depbump
  cache:
    description: "`false` neither restores nor saves the research."
    default: "true"

outputs:
  upgrades:
    description: How many upgrades there are.
    value: ${{ steps.publish.outputs.upgrades }}
  safe:
    description: How many are safe.
    value: ${{ steps.publish.outputs.safe }}
  breaks:
    description: How many break the code.
    value: ${{ steps.publish.outputs.breaks }}
  review:
    description: How many a person should read.
    value: ${{ steps.publish.outputs.review }}
  blocked:
    description: How many do not fit the project.
    value: ${{ steps.publish.outputs.blocked }}
  unknown:
    description: How many lack the evidence for a verdict.
    value: ${{ steps.publish.outputs.unknown }}
  security:
    description: How many fix a known vulnerability.
    value: ${{ steps.publish.outputs.security }}
  verdict:
    description: The worst verdict; empty with no upgrades.
    value: ${{ steps.publish.outputs.verdict }}
  url:
    description: The pull request or issue that holds the report.
    value: ${{ steps.publish.outputs.url }}
  folder:
    description: The folder with plan.md, plan.json, plan.html and plan.sarif.
    value: ${{ steps.install.outputs.folder }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install depbump
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        POST: ${{ inputs.post }}
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        if [[ ! "$COMMAND $POST" =~ ^(plan|review|apply|publish)\ (auto|issue|none)$ ]]; then
          echo "::error::command must be plan, review, apply or publish; post must be auto, issue or none."
          exit 2
        fi
        venv="$RUNNER_TEMP/depbump-venv"
        bin="$venv/bin"
        if [[ "$RUNNER_OS" == Windows ]]; then bin="$venv/Scripts"; fi
        if [[ ! -d "$venv" ]]; then
          # Without -I, a venv.py or pip.py of the repository would be run.
          "$PYTHON" -I -m venv "$venv"
          install=("$bin/python" -I -m pip install --quiet --disable-pip-version-check --no-deps)
          # A job may hold the write token, so nothing is fetched that the lock has no hash for.
          "${install[@]}" --require-hashes --only-binary :all: -r "$GITHUB_ACTION_PATH/.github/action.lock"
          "${install[@]}" --no-index --no-build-isolation "$GITHUB_ACTION_PATH"
        fi
        folder="$RUNNER_TEMP/depbump-$RANDOM$RANDOM"
        printf '%s\n' "program=$bin/depbump" "folder=$folder" "key=$GITHUB_RUN_ID-${folder##*-}" >> "$GITHUB_OUTPUT"

    # `publish` holds the write token, so it takes nothing from a cache.
    - name: Restore the research
      if: inputs.cache == 'true' && inputs.command != 'publish'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/depbump-cache
        key: depbump-${{ steps.install.outputs.key }}
        restore-keys: depbump-

    - id: plan
      name: Plan
      if: inputs.command == 'plan' || inputs.command == 'review'
      shell: bash
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        BASE: ${{ inputs.base }}
        COMMAND: ${{ inputs.command }}
        DEPBUMP: ${{ steps.install.outputs.program }}
        DEPBUMP_AI: ${{ inputs.anthropic-api-key != '' }}
        DEPBUMP_CACHE_DIR: ${{ runner.temp }}/depbump-cache
        DEPBUMP_FAIL_ON: ${{ inputs.fail-on }}
        DEPBUMP_OUT: ${{ steps.install.outputs.folder }}
        FOLDER: ${{ inputs.path }}
        # Release notes are read from github.com, which must not see an Enterprise Server's token.
        GITHUB_TOKEN: ${{ github.server_url == 'https://github.com' && inputs.github-token || '' }}
      run: |
        export DEPBUMP_CACHE_LIMIT_MB="${DEPBUMP_CACHE_LIMIT_MB:-512}"
        words=("$COMMAND")
        if [[ "$COMMAND" == review ]]; then words+=("--base=$BASE"); fi
        status=0
        "$DEPBUMP" "${words[@]}" -- "$FOLDER" || status=$?
        if [[ ! -f "$DEPBUMP_OUT/plan.json" ]]; then exit $(( status ? status : 2 )); fi
        echo "status=$status" >> "$GITHUB_OUTPUT"

    - name: Save the research
      if: inputs.cache == 'true' && inputs.command == 'plan'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/depbump-cache
        key: depbump-${{ steps.install.outputs.key }}

    - name: Fetch the plan
      if: inputs.command == 'apply' || inputs.command == 'publish'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.install.outputs.folder }}

    - id: apply
      name: Verify and apply
      if: inputs.command == 'apply'
      shell: bash
      env:
        DEPBUMP: ${{ steps.install.outputs.program }}
        DEPBUMP_CACHE_DIR: ${{ runner.temp }}/depbump-cache
        DEPBUMP_OUT: ${{ steps.install.outputs.folder }}
        FIX: ${{ inputs.fix == 'true' && '--fix' || '' }}
        FOLDER: ${{ inputs.path }}
      run: |
        # After a failed check (status 1) or an error the rest still runs: the report says what happened.
        status=0
        "$DEPBUMP" verify --if-configured ${FIX:+"$FIX"} -- "$FOLDER" || status=$(( $? == 1 ? 0 : $? ))
        "$DEPBUMP" apply ${FIX:+"$FIX"} -- "$FOLDER" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"
        "$DEPBUMP" publish --pack "$DEPBUMP_OUT/changes.json" ${FIX:+"$FIX"} -- "$FOLDER"

    - name: Upload the reports
      if: inputs.command != 'publish'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.install.outputs.folder }}
        overwrite: true

    - id: publish
      name: Publish
      if: inputs.command != 'apply'
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        DEPBUMP: ${{ steps.install.outputs.program }}
        DEPBUMP_OUT: ${{ steps.install.outputs.folder }}
        FIX: ${{ inputs.fix == 'true' && '--fix' || '' }}
        FOLDER: ${{ inputs.path }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ github.event.pull_request.number }}
        POST: ${{ inputs.post }}
        REPOSITORY: ${{ inputs.repository }}
      run: |
        words=(publish --job "--repo=$REPOSITORY")
        case "$COMMAND $POST" in
          *issue) words+=(--issue) ;;
          "review auto") words+=(${NUMBER:+"--pr=$NUMBER"}) ;;
          "publish auto") words+=(--weekly --changes "$DEPBUMP_OUT/changes.json" ${FIX:+"$FIX"}) ;;
        esac
        "$DEPBUMP" "${words[@]}" -- "$FOLDER"

    # Last, so that a gate that fails, or a plan that is incomplete, has still left its report.
    - name: Give the exit status
      shell: bash
      env:
        STATUS: ${{ steps.plan.outputs.status || steps.apply.outputs.status || '0' }}
      run: exit "$STATUS"
