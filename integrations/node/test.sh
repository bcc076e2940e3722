#!/usr/bin/env bash
# Installs what the Node package needs, then lints, type-checks and tests it.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=SCRIPTDIR/../common.sh
source ../common.sh

npm_tools
biome ci --error-on-warnings .
lint_crate prompt-defense-binding
lint_crate prompt-defense-node
node build.js --features "$tripwire"
reference rows >"$work/rows.jsonl"
REFERENCE=$work/rows.jsonl node --test --test-reporter=spec test/*.test.js
