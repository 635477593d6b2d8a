# Builds the packaged program for each system, and the wheel. A tag also drafts a release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The program runs on no older Linux than the one that builds it.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          xargs sudo apt-get install -y -qq debootstrap debian-archive-keyring <packaging/debian-packages.txt
      - if: runner.os == 'Windows'
        run: choco install innosetup --no-progress
      - run: python -m pip install ".[package]"
      - run: python packaging/build.py
      - if: runner.os == 'Linux'
        run: |
          sudo packaging/prove.sh dist/*.tar.xz
          python -m pip wheel --no-deps --wheel-dir dist .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/unclump-*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./unclump-*
        env:
          GH_TOKEN: ${{ github.token }}
