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
  windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable --no-self-update
      - run: cargo test --locked --target x86_64-pc-windows-msvc
      - name: Build and sign
        # To sign, set this repository variable to a program that signs the file it is given.
        env:
          CUDAFIT_SIGN: ${{ vars.CUDAFIT_SIGN }}
        run: .ci/release exe
      - name: Check the imports and resources of the release
        env:
          CUDAFIT_EXE: target/dist/cudafit.exe
        run: "cargo test --locked --target x86_64-pc-windows-msvc --test behaviour exe::"
      - uses: actions/upload-artifact@v7
        with:
          name: cudafit-windows
          path: target/dist

  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable --no-self-update
      - uses: mamba-org/setup-micromamba@v3
      - run: cargo test --locked
      - run: .ci/release linux
      - uses: actions/upload-artifact@v7
        with:
          name: cudafit-linux
          path: target/dist

  # The builds run other people's code, so only this job may write.
  publish:
    if: github.ref_type == 'tag'
    needs: [windows, linux]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: target/dist
          merge-multiple: true
      - run: .ci/publish "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
