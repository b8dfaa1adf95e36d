name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/kerf
            ~/.cache/kerf-ci
          key: ci-${{ hashFiles('Cargo.lock', '.ci/**') }}
          restore-keys: ci-
      - name: Install micromamba, through which the checks get their tools
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
          echo "$RUNNER_TEMP/mamba/bin" >>"$GITHUB_PATH"
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: cargo build --locked
      # Finding a script's descendants works in another way here than on Linux.
      - run: "cargo test --locked --lib process::"
      - run: target/debug/kerf lint suites/quickstart
