# Copy this to .github/workflows/, and fill in CTXMODE_SOURCE.
name: Review context

on:
  pull_request:
  push:
    branches: [main] # every pull request can read the cache that this branch writes

permissions:
  contents: read

env:
  # Where pip finds ctxmode: git+URL@COMMIT, or a path in this repository such as ./vendor/ctxmode.
  CTXMODE_SOURCE: ""

jobs:
  context:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2 # a pull request's merge commit, and the base that it was made on
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install ctxmode
        id: install
        run: |
          pip install "${CTXMODE_SOURCE:?Fill in CTXMODE_SOURCE in this workflow.}"
          echo "version=$(ctxmode cache info --json | jq -r .version)" >> "$GITHUB_OUTPUT"

      - uses: actions/cache@v6
        with:
          path: ${{ runner.temp }}/index.ctxmode
          key: ctxmode-${{ steps.install.outputs.version }}-${{ github.sha }}
          restore-keys: ctxmode-${{ steps.install.outputs.version }}-

      - name: Index
        run: |
          archive="$RUNNER_TEMP/index.ctxmode"
          # Code 3 says that the archive was refused, which only costs time.
          if [[ -f $archive ]]; then ctxmode index --import "$archive" --json || [[ $? == 3 ]]; fi
          ctxmode index --export "$archive" --json

      - name: Write the context
        if: github.event_name == 'pull_request'
        run: ctxmode assemble --mode full --review HEAD^1 --budget 32000 > "$RUNNER_TEMP/review.md"

      - uses: actions/upload-artifact@v7
        if: github.event_name == 'pull_request'
        with:
          name: review-context
          path: ${{ runner.temp }}/review.md
