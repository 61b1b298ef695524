# Builds one archive on four machines. Copy this to .github/workflows/, and fill in CTXMODE_SOURCE.
name: Index

on:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # Where pip finds ctxmode: git+URL@COMMIT, or a path in this repository such as ./vendor/ctxmode.
  CTXMODE_SOURCE: ""

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "${CTXMODE_SOURCE:?Fill in CTXMODE_SOURCE in this workflow.}"
      - run: ctxmode index --shard "$SHARD/4" --export "$RUNNER_TEMP/$SHARD.ctxmode" --json
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/${{ matrix.shard }}.ctxmode

  join:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "${CTXMODE_SOURCE:?Fill in CTXMODE_SOURCE in this workflow.}"
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - run: ctxmode index --import "$RUNNER_TEMP"/shards/* --export "$RUNNER_TEMP/index.ctxmode"
      - uses: actions/upload-artifact@v7
        with:
          name: index
          path: ${{ runner.temp }}/index.ctxmode
