#!/usr/bin/env bash
# Installs what the DSH plugin needs, then lints, type-checks and tests it: in DSH's tool pipeline,
# and packed, in the real `dsh`, offline.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=SCRIPTDIR/../common.sh
source ../common.sh

npm_tools
python_tools -r test/requirements.txt
# On Linux, DSH runs the scripts of code mode in bubblewrap.
if [[ $(uname) == Linux ]]; then
    program bwrap bubblewrap
fi

biome ci --error-on-warnings .
ruff check --quiet
ruff format --quiet --check
node build.js --features "$tripwire"
reference rows >"$work/rows.jsonl"
REFERENCE=$work/rows.jsonl node --test --test-reporter=spec test/*.test.js

tarball=$(npm pack --silent --ignore-scripts --pack-destination "$work")
PLUGIN_TARBALL=$work/$tarball pytest --quiet -p no:cacheprovider test "$@"
