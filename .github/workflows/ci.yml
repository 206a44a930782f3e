# The tests that need no downloaded models, then the release files on the systems that they are for.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: mk/setup test
      - run: make -s -j"$(nproc)"
      - run: make test
      - run: make -s -j"$(nproc)" lint

  dist:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      # Without git, the checkout would have no repository for `pip install git+file://`.
      - run: apt-get update -qq && apt-get install -y -qq bzip2 ca-certificates git
      - uses: actions/checkout@v6
      - run: git config --global safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: mk/setup test && mk/setup dist
      - run: make -s -j"$(nproc)" dist
      - run: make test-dist lint-workflows
      - run: bin/pir2onnx examples/tiny expected.onnx
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist
      - uses: actions/upload-artifact@v6
        with:
          name: expected
          path: expected.onnx

  install:
    needs: dist
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-latest, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      # The example model must keep its bytes.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v7
        with:
          path: artifacts
      - run: python -m pip install --no-index --only-binary ":all:" --find-links artifacts/dist pir2onnx
      - run: pir2onnx examples/tiny tiny.onnx && cmp tiny.onnx artifacts/expected/expected.onnx
      - run: python tests/dist/check_installation.py examples/tiny artifacts/expected/expected.onnx
      - name: Compare with Paddle
        if: matrix.system == 'ubuntu-24.04' || matrix.system == 'windows-latest' || matrix.system == 'macos-latest'
        # pip keeps the installed wheel, and adds the packages of its extra.
        run: python -m pip install "pir2onnx[verify]" && pir-verify examples/tiny
