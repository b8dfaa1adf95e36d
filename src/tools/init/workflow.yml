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
  # The git URL from which kerf is built once and then cached. A #tag or #commit at its end pins the version.
  KERF_SOURCE: __SOURCE__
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
          # The notes of each kind release list its node images.
          matrix=$(kerf matrix "$TESTS" --shards 3 --timings kerf-merged --axis kubernetes=v1.34.11,v1.36.4)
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
          source: ${{ env.KERF_SOURCE }}
          name: ${{ matrix.id }}
          args: ${{ matrix.args }}
          kind-version: v0.33.0
          kind-image: kindest/node:${{ matrix.kubernetes }}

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
