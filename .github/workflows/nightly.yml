# The checks that are too slow for every push. Each step is a script that also runs on a laptop.
name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:
    inputs:
      seconds:
        description: Fuzzing time for each target; the scanner gets four times as much
        type: number
        default: 900

permissions:
  contents: read

jobs:
  targets:
    runs-on: ubuntu-24.04
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v5
      - id: list
        run: echo "names=$(basename --suffix .rs fuzz/targets/*.rs | jq -cRn '[inputs]')" >>"$GITHUB_OUTPUT"

  fuzz:
    needs: targets
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.targets.outputs.names) }}
    runs-on: ubuntu-24.04
    env:
      TARGET: ${{ matrix.target }}
      FUZZ_SECONDS: ${{ inputs.seconds || 900 }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install nightly --profile minimal --no-self-update
      - run: cargo +nightly install --locked cargo-fuzz
      - name: Restore the corpus that earlier runs grew
        uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus/${{ matrix.target }}
          key: corpus-${{ matrix.target }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-${{ matrix.target }}-
      - run: .ci/nightly fuzz "$TARGET"
      - name: Keep the corpus, after a find too
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: fuzz/corpus/${{ matrix.target }}
          key: corpus-${{ matrix.target }}-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Upload crashes and slow inputs
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: finds-${{ matrix.target }}
          path: fuzz/artifacts/
          if-no-files-found: ignore

  scripts:
    name: ${{ matrix.command }}
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/nightly properties
          - benches/instructions.sh
          - integrations/check-installs.sh
          - integrations/python/test.sh --spark
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install --yes valgrind
      - run: rustup toolchain install stable --no-self-update && rustup default stable
      - name: Keep the instruction counts of the last run that passed
        if: matrix.command == 'benches/instructions.sh'
        uses: actions/cache@v4
        with:
          path: target/instructions.json
          key: instructions-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: instructions-
      - run: ${{ matrix.command }}
