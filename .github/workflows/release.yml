# A tag vVERSION makes a draft release with the files of `make dist`. Nothing is uploaded to a package index.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist
      - name: Check the version and the checksums
        run: test -f "pir2onnx-${GITHUB_REF_NAME#v}.tar.gz" && sha256sum --check --strict SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
