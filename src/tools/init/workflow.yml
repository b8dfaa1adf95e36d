name: e2e

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: e2e-${{ github.ref }}
  cancel-in-progress: true

env:
  # The URL of kerf's repository, the release to fetch from it, and that archive's checksum.
  KERF_REPOSITORY: __REPOSITORY__
  KERF_VERSION: __VERSION__
  KERF_SHA256: ""
  # Or a git URL from which kerf is built once and then cached. A #tag or #commit at its end pins the version.
  KERF_SOURCE: __SOURCE__
  # Folders and flags for `kerf test`, as shell words.
  TESTS: __TESTS__

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/kerf
        with:
          repository: ${{ env.KERF_REPOSITORY }}
          version: ${{ env.KERF_VERSION }}
          sha256: ${{ env.KERF_SHA256 }}
          source: ${{ env.KERF_SOURCE }}
          install-only: true
      - name: Fetch the durations of an earlier run
        uses: actions/cache/restore@v5
        with:
          path: kerf-merged
          key: kerf-timings-${{ github.run_id }}
          restore-keys: kerf-timings-
      - id: plan
        name: Divide the tests among jobs
        run: |
          mkdir -p kerf-merged
          tests=()
          eval "tests+=($TESTS)"
          # The notes of each kind release list its node images.
          matrix=$(kerf matrix "${tests[@]}" --shards 3 --timings kerf-merged --axis kubernetes=v1.34.11,v1.36.4)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
          echo "jobs=$(jq '.include | length' <<<"$matrix")" >>"$GITHUB_OUTPUT"

  test:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/kerf
        with:
          repository: ${{ env.KERF_REPOSITORY }}
          version: ${{ env.KERF_VERSION }}
          sha256: ${{ env.KERF_SHA256 }}
          source: ${{ env.KERF_SOURCE }}
          kind-version: v0.33.0
          install-only: true
      - name: Create a cluster
        env:
          IMAGE: kindest/node:${{ matrix.kubernetes }}
        run: kind create cluster --image "$IMAGE" --wait 5m
      - name: Build and install the operator
        run: |
          # TODO: put your operator into the cluster, as in:
          #   docker build --tag operator:e2e .
          #   kind load docker-image operator:e2e
          #   helm install operator ./chart --set image.repository=operator,image.tag=e2e --wait
          echo "No operator is installed yet."
      - uses: ./.github/actions/kerf
        with:
          name: ${{ matrix.id }}
          args: ${{ matrix.args }}
          cluster: current

  # Fails if any test failed or any job left no report.
  report:
    needs: [plan, test]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/kerf
        with:
          repository: ${{ env.KERF_REPOSITORY }}
          version: ${{ env.KERF_VERSION }}
          sha256: ${{ env.KERF_SHA256 }}
          source: ${{ env.KERF_SOURCE }}
          install-only: true
      - uses: actions/download-artifact@v8
        with:
          pattern: kerf-report-*
          path: kerf-reports
      - name: Merge the reports
        env:
          JOBS: ${{ needs.plan.outputs.jobs }}
        run: kerf report merge kerf-reports --expect "$JOBS" --output kerf-merged/junit.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: kerf-merged
          path: kerf-merged
          overwrite: true
      - name: Keep the durations for the next run
        uses: actions/cache/save@v5
        with:
          path: kerf-merged
          key: kerf-timings-${{ github.run_id }}-${{ github.run_attempt }}
