name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    env:
      # torch without its gigabytes of CUDA.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make demo ARGS="--minutes 0.2 --games 20"
      - run: make test

  windows:
    runs-on: windows-latest
    defaults:
      run:
        shell: cmd
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m venv .venv
      - run: .venv\Scripts\pip install --prefer-binary --constraint constraints.txt --editable ".[test]"
      - run: .venv\Scripts\tenpennies train --minutes 0.2 --games 20 --workers auto --out runs\demo
      # The other tests send POSIX signals or run bash.
      - run: .venv\Scripts\pytest --numprocesses auto tests/releases tests/core tests/agents tests/envs tests/records tests/render
