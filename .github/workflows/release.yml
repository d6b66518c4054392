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
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: cargo test --locked --target x86_64-pc-windows-msvc
      - name: Build, sign and hash
        # To sign, set this repository variable to a program that signs the file it is given.
        env:
          CUDAFIT_SIGN: ${{ vars.CUDAFIT_SIGN }}
        run: .ci/release
      - name: Check the imports and resources of the release
        env:
          CUDAFIT_EXE: target/dist/cudafit.exe
        run: "cargo test --locked --target x86_64-pc-windows-msvc --test behaviour exe::"
      - uses: actions/upload-artifact@v4
        with:
          name: cudafit-windows
          path: target/dist

  linux:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: cargo test --locked
      - run: .ci/release linux
      - uses: actions/upload-artifact@v4
        with:
          name: cudafit-linux
          path: target/dist
