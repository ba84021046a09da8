name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11" # the image's
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install the official ytt, which tests compare against
        run: make .tools/bin/ytt
      - run: make lint test

  package:
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - uses: docker/setup-qemu-action@v3
        with:
          platforms: arm64
      - name: Build for amd64 and arm64
        run: make xpkg
      - if: github.ref_type == 'tag'
        uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - if: github.ref_type == 'tag'
        name: Push
        run: make push PACKAGE="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
