# A tag such as v0.1.0 makes a draft release with an archive for each platform.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  dependencies:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2

  archive:
    strategy:
      fail-fast: false
      matrix:
        # An older Linux, since the binary needs the glibc that it was built with, or a later one.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      # Windows then needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/release.sh dist
      - name: Run the main job from the archive, outside the checkout
        run: |
          cd "$RUNNER_TEMP"
          if [ "$RUNNER_OS" = Windows ]; then 7z x "$GITHUB_WORKSPACE"/dist/*.zip; else tar -xf "$GITHUB_WORKSPACE"/dist/*.tar.gz; fi
          cd tway-*/
          ./tway generate 3^2000 -t 3 -o suite.csv
          ./tway verify 3^2000 suite.csv -t 3
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$(./tway --version)" = "tway ${GITHUB_REF_NAME#v}" ]
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.os }}", path: dist }

  publish:
    if: github.ref_type == 'tag'
    needs: [dependencies, archive]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { path: dist, merge-multiple: true }
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
