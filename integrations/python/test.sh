#!/usr/bin/env bash
# Installs what the Python package needs, then lints, type-checks and tests its wheel.
# With --spark it also tests the Spark example, which needs Java 17 and a download of 450 MB.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=SCRIPTDIR/../common.sh
source ../common.sh

python_tools -r tests/requirements.txt
unchecked=(--exclude spark_scan)
if [[ ${1-} == --spark ]]; then
    python_tools 'pyspark~=4.2'
    export SPARK=1
    unchecked=(--exclude '^$')
fi

ruff check --quiet
ruff format --quiet --check
lint_crate prompt-defense-python

rm -rf "$work/wheel"
maturin build --quiet --features "$tripwire" --strip --auditwheel skip --out "$work/wheel"
pip install --quiet --force-reinstall --no-deps "$work"/wheel/*.whl
mypy --cache-dir "$work/mypy" "${unchecked[@]}"
(cd "$work" && python -m mypy.stubtest prompt_defense._native)

reference rows >"$work/rows.jsonl"
REFERENCE=$work/rows.jsonl pytest --quiet -p no:cacheprovider
