name: release

# A tag makes a draft release. A run started by hand only builds.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      matrix:
        include:
          - {target: x86_64-unknown-linux-musl, runner: ubuntu-24.04}
          - {target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm}
          - {target: x86_64-apple-darwin, runner: macos-15-intel}
          - {target: aarch64-apple-darwin, runner: macos-15}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      KERF: target/${{ matrix.target }}/release/kerf
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: |
          rustup target add "$TARGET"
          cargo build --locked --release --target "$TARGET"
          "$KERF" lint suites/quickstart
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file "$KERF" | grep -E 'statically linked|static-pie linked'
      - name: Check that the tag is the binary's version
        if: github.ref_type == 'tag'
        run: test "$("$KERF" --version)" = "kerf ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          cp "$KERF" kerf
          tar -czf "kerf-$TARGET.tar.gz" kerf LICENSE README.md
      - uses: actions/upload-artifact@v7
        with:
          name: kerf-${{ matrix.target }}
          path: kerf-${{ matrix.target }}.tar.gz
          if-no-files-found: error

  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: kerf-*
          merge-multiple: true
      - name: Draft the release, with checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum kerf-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes kerf-*.tar.gz SHA256SUMS
