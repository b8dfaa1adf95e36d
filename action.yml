name: kerf
description: Installs kerf, runs Kubernetes end-to-end tests on kind, and uploads the reports and the evidence
branding:
  icon: check-circle
  color: blue

inputs:
  args:
    description: Folders and flags for `kerf test`, as shell words. A job of `kerf matrix` has them as `matrix.args`
    default: ""
  name:
    description: >-
      Names the report and the artifacts, so it must differ between the jobs of a run.
      A job of `kerf matrix` has one as `matrix.id`
    default: tests
  cluster:
    description: Where the tests run (kind, local or current)
    default: kind
  kind-image:
    description: The node image, which sets the version of Kubernetes. By default, kind's own
    default: ""
  kind-version:
    description: A version of kind to install, such as v0.33.0. By default, the runner's kind is used
    default: ""
  source:
    description: >-
      A git URL to build kerf from, with an optional #branch, #tag or #commit.
      By default, the kerf on PATH is used, or else it is built from this action's own files
    default: ""
  install-only:
    description: With `true`, only puts kerf on PATH, for steps that call `kerf matrix` or `kerf report merge`
    default: "false"
  working-directory:
    description: The folder in which kerf runs
    default: .

outputs:
  report:
    description: The path of the JUnit report
    value: ${{ steps.test.outputs.report }}

runs:
  using: composite
  steps:
    - id: source
      name: Find kerf's source
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
      run: |
        if [ -n "$SOURCE" ]; then
          folder=$RUNNER_TEMP/kerf-source
          case $SOURCE in *'#'*) revision=${SOURCE##*#} ;; *) revision=HEAD ;; esac
          git init --quiet "$folder"
          git -C "$folder" fetch --quiet --depth 1 -- "${SOURCE%#*}" "$revision"
          git -C "$folder" checkout --quiet FETCH_HEAD
        elif command -v kerf; then
          exit 0
        elif [ -f "$GITHUB_ACTION_PATH/Cargo.toml" ]; then
          folder=$GITHUB_ACTION_PATH
        else
          echo "::error::There is no kerf to run. Give the action's source input the git URL of kerf's repository."
          exit 1
        fi
        cd "$folder"
        digest=$(find Cargo.toml Cargo.lock action.yml src assertions -type f -print0 | LC_ALL=C sort -z | xargs -0 shasum -a 256 | shasum -a 256)
        echo "folder=$folder" >>"$GITHUB_OUTPUT"
        echo "key=kerf-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-${digest%% *}" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/kerf/bin" >>"$GITHUB_PATH"

    - id: cache
      if: steps.source.outputs.key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/kerf
        key: ${{ steps.source.outputs.key }}

    - name: Build kerf
      if: steps.source.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        FOLDER: ${{ steps.source.outputs.folder }}
      run: |
        # From there, a rust-toolchain file of the repository under test does not apply.
        cd "$FOLDER"
        cargo install --locked --path . --root "$RUNNER_TEMP/kerf"

    # Saved now, since the usual save at the end of a job is left out when a test fails.
    - if: steps.source.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/kerf
        key: ${{ steps.source.outputs.key }}

    - name: Install kind
      if: inputs.kind-version != ''
      shell: bash
      env:
        VERSION: ${{ inputs.kind-version }}
      run: |
        GOBIN=$RUNNER_TEMP/kerf-kind go install "sigs.k8s.io/kind@$VERSION"
        echo "$RUNNER_TEMP/kerf-kind" >>"$GITHUB_PATH"

    - id: test
      name: Run the tests
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        NAME: ${{ inputs.name }}
        CLUSTER: ${{ inputs.cluster }}
        KIND_IMAGE: ${{ inputs.kind-image }}
      run: |
        name=$(printf %s "$NAME" | tr -c 'A-Za-z0-9._-' -)
        reports=$RUNNER_TEMP/kerf-reports/$name
        {
          echo "name=$name"
          echo "reports=$reports"
          echo "report=$reports/$name.xml"
          echo "evidence=$PWD/kerf-evidence"
        } >>"$GITHUB_OUTPUT"
        flags=(--on "$CLUSTER" --report-format 'JUNIT-TEST,JSON' --report-path "$reports" --report-name "$name")
        if [ -n "$KIND_IMAGE" ]; then
          flags+=(--kind-image "$KIND_IMAGE")
        fi
        eval "flags+=($ARGS
        )"
        # With exec, the signal that cancels the job reaches kerf, which then cleans up and writes its reports.
        exec kerf test "${flags[@]}"

    - name: Upload the reports
      if: always() && steps.test.outputs.name != ''
      uses: actions/upload-artifact@v7
      with:
        name: kerf-report-${{ steps.test.outputs.name }}
        path: ${{ steps.test.outputs.reports }}
        overwrite: true

    - name: Upload the evidence
      if: always() && steps.test.outputs.name != ''
      uses: actions/upload-artifact@v7
      with:
        name: kerf-evidence-${{ steps.test.outputs.name }}
        path: ${{ steps.test.outputs.evidence }}
        if-no-files-found: ignore
        overwrite: true
