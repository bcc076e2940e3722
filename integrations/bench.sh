#!/usr/bin/env bash
# Prints each binding's rate beside Rust's, on the files in a folder: integrations/bench.sh FOLDER
set -euo pipefail
pages=("$(cd "${1:?usage: bench.sh FOLDER}" && pwd)"/*)
cd "$(dirname "$0")"
# shellcheck source=SCRIPTDIR/common.sh
source ./common.sh

npm_tools
python_tools 'maturin~=1.16'
node node/build.js --release --quiet
rm -rf "$work/wheel"
maturin build --quiet --release --auditwheel skip --manifest-path python/Cargo.toml --out "$work/wheel"
pip install --quiet --force-reinstall --no-deps "$work"/wheel/*.whl
cargo build --locked --quiet --release -p prompt-defense-c
cc -O2 -Ic/include c/bench.c "$target/release/libpromptdefense.a" -lm -pthread -o "$work/c-bench"
cargo build --locked --quiet --release -p prompt-defense-binding --example reference

rust=$("$target/release/examples/reference" rate "${pages[@]}")
echo '| Interface | Bytes, GB/s | Of Rust | Strings, GB/s | A short call, µs |'
echo '|---|---|---|---|---|'
LC_ALL=C printf '| Rust | %.2f | | | |\n' "$rust"
"$work/c-bench" "$rust" "${pages[@]}"
node node/bench.js "$rust" "${pages[@]}"
python python/bench.py "$rust" "${pages[@]}"
