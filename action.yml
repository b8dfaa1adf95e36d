name: kerf
description: Installs kerf, runs Kubernetes end-to-end tests on kind, and uploads the reports and the evidence
branding:
  icon: check-circle
  color: blue

inputs:
  args:
    description: Folders and flags for `kerf test`, as shell words. A job of `kerf matrix` has them as `matrix.args`
    default: ""
  explore:
    description: With `true`, runs `kerf explore` in place of `kerf test`
    default: "false"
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
  version:
    description: >-
      The release of kerf to fetch, such as 0.1.0. With neither this nor `source`, the kerf on PATH is used,
      or else the release that the action itself was taken from
    default: ""
  sha256:
    description: >-
      The checksum that the release's archive must have, or one for each platform in use.
      By default, the archive is checked only against the release's own SHA256SUMS
    default: ""
  repository:
    description: The URL of the repository that has the releases. By default, the action's own
    default: ""
  source:
    description: >-
      A git URL to build kerf from, with an optional #branch, #tag or #commit. Nothing is built without it
    default: ""
  token:
    description: A GitHub token that can read `source`, if that is a private repository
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
    - id: release
      name: Fetch kerf
      if: inputs.source == ''
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        REPOSITORY: ${{ inputs.repository }}
        OWN_REPOSITORY: ${{ github.action_repository }}
        OWN_REF: ${{ github.action_ref }}
      run: |
        fail() { echo "::error::$*"; exit 1; }
        if [ -z "$VERSION" ]; then
          command -v kerf && exit 0
          [[ $OWN_REF == v[0-9]*.*.* ]] || fail "There is no kerf to run. Give the action a version to fetch, or a source to build."
          VERSION=$OWN_REF
        fi
        if [ -z "$REPOSITORY" ]; then
          [ -n "$OWN_REPOSITORY" ] || fail "Give the action's repository input the URL of kerf's repository."
          REPOSITORY=$GITHUB_SERVER_URL/$OWN_REPOSITORY
        fi
        case $RUNNER_OS-$RUNNER_ARCH in
          Linux-X64) target=x86_64-unknown-linux-musl ;;
          Linux-ARM64) target=aarch64-unknown-linux-musl ;;
          macOS-X64) target=x86_64-apple-darwin ;;
          macOS-ARM64) target=aarch64-apple-darwin ;;
          *) fail "kerf has no release for $RUNNER_OS on $RUNNER_ARCH. Give the action a source to build." ;;
        esac
        release=${REPOSITORY%.git}/releases/download/v${VERSION#v}
        archive=kerf-$target.tar.gz
        cd "$(mktemp -d "$RUNNER_TEMP/kerf-release-XXXXXX")"
        fetch() {
          curl --fail --silent --show-error --location --retry 3 --output "$1" --url "$release/$1" || fail "Cannot fetch $release/$1."
        }
        fetch "$archive"
        digest=$(shasum -a 256 "$archive" | cut -d ' ' -f 1)
        if [ -z "$SHA256" ]; then
          fetch SHA256SUMS
          SHA256=$(grep -F "$archive" SHA256SUMS || true)
          echo "To pin this archive, give the action sha256: $digest"
        fi
        grep -qiw "$digest" <<<"$SHA256" || fail "$archive has the checksum $digest, which is not the expected one."
        mkdir bin
        tar -xzf "$archive" -C bin kerf
        echo "$PWD/bin" >>"$GITHUB_PATH"

    - id: source
      name: Fetch kerf's source
      if: inputs.source != ''
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        VERSION: ${{ inputs.version }}
        TOKEN: ${{ inputs.token }}
      run: |
        if [ -n "$VERSION" ]; then
          echo "::error::Give the action a version to fetch or a source to build, but not both."
          exit 1
        fi
        if [ -n "$TOKEN" ]; then
          # In the environment, the token is neither on a command line nor left in a file.
          credentials=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
          echo "::add-mask::$credentials"
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraheader"
          export GIT_CONFIG_VALUE_0="Authorization: Basic $credentials"
        fi
        folder=$RUNNER_TEMP/kerf-source
        case $SOURCE in *'#'*) revision=${SOURCE##*#} ;; *) revision=HEAD ;; esac
        git init --quiet "$folder"
        git -C "$folder" fetch --quiet --depth 1 -- "${SOURCE%#*}" "$revision"
        git -C "$folder" checkout --quiet FETCH_HEAD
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
        EXPLORE: ${{ inputs.explore }}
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
        subcommand='test'
        if [ "${EXPLORE-}" = true ]; then
          subcommand=explore
        fi
        # With exec, the signal that cancels the job reaches kerf, which then begins to clean up.
        exec kerf "$subcommand" "${flags[@]}"

    # A cancelled step is killed after ten seconds, which is less than most cleanups take.
    - id: sweep
      name: Remove what the cancelled run left
      if: cancelled() && steps.test.outputs.name != ''
      shell: bash
      run: kerf sweep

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
        # Its marks keep a downloaded folder out of git, and out of the search for tests.
        include-hidden-files: true
        overwrite: true
