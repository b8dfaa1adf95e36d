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

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./
        with:
          source: ${{ github.workspace }}
          install-only: true
      - id: plan
        name: Give each suite a job for each version of Kubernetes
        run: |
          # A suite's own setup installs what it needs, so only the jobs of the mode `kueue` have Kueue.
          plan() { kerf matrix "suites/$1" --depth 0 --axis kubernetes=v1.34.11,v1.36.4 --axis "mode=$2"; }
          matrix=$({
            for suite in quickstart helm spark/apache spark/kubeflow; do plan "$suite" plain; done
            plan kueue kueue
          } | jq --compact-output --slurp '{include: map(.include[])}')
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
          echo "jobs=$(jq '.include | length' <<<"$matrix")" >>"$GITHUB_OUTPUT"

  test:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./
        with:
          source: ${{ github.workspace }}
          name: ${{ matrix.id }}
          args: ${{ matrix.args }} --strict --timeout-scale 2
          kind-version: v0.33.0
          kind-image: kindest/node:${{ matrix.kubernetes }}

  # Fails if any test failed or any job left no report.
  report:
    needs: [plan, test]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./
        with:
          source: ${{ github.workspace }}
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
