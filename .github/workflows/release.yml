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
        include:
          # A bundle needs the glibc that it was built on, and this container's is 2.35.
          - { runner: ubuntu-24.04, container: "ubuntu:22.04", command: scripts.build_linux }
          - { runner: windows-2025, command: scripts.build_windows --try-installer }
          - { runner: macos-15, command: scripts.build_macos }
          - { runner: macos-15-intel, command: scripts.build_macos }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - name: Prepare the container
        if: matrix.container
        # The runner's own cached Python is built for a newer glibc, so an empty cache makes it fetch another.
        run: |
          apt-get update && apt-get install --yes --no-install-recommends ca-certificates git binutils libsqlite3-0
          echo AGENT_TOOLSDIRECTORY=/opt/tools >> "$GITHUB_ENV"
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(python -c 'import engine; print(engine.VERSION, end="")')"
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --yes --no-progress
          printf '%s\n' 'C:\Program Files (x86)\NSIS' >> "$GITHUB_PATH"
      - name: Build and self-test
        run: python -m ${{ matrix.command }}
      - name: Install the package and self-test it
        if: runner.os == 'Linux'
        run: apt-get install --yes ./dist/*.deb && countwise --self-test
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: dist/*
          if-no-files-found: error

  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --title "Countwise ${GITHUB_REF_NAME#v}" \
            --notes "These installers are unsigned. docs/installing.md says how to open them." -- *
