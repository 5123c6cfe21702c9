name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: .ci/run
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: figure-differences
          path: build/figure-differences
          if-no-files-found: ignore
  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python -m pip install --constraint requirements.lock ".[sklearn,zh]" pytest pytest-xdist
      # The shared fixtures need a browser, and these tests use none of them.
      - run: python -m pytest --noconftest tests/test_platforms.py
      - run: python -m biasvar run
