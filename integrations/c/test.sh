#!/usr/bin/env bash
# Lints the C library, checks that its header is current, and runs its tests and its example.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=SCRIPTDIR/../common.sh
source ../common.sh

python_tools 'clang-format~=23.1'
clang-format --dry-run --Werror bench.c examples/*.c tests/*.c
lint_crate prompt-defense-c
cargo fmt --check --package prompt-defense-c-header
# Naming the shared crate lets cbindgen use the serde that is already built.
header=(--locked --quiet -p prompt-defense-c-header -p prompt-defense-binding --example header)
cargo clippy "${header[@]}" -- -D warnings
cargo build "${header[@]}"
"$target/debug/examples/header" | diff include/prompt_defense.h -
cargo build --locked --quiet --features "$tripwire"

strict=(-Iinclude -Wall -Wextra -Wconversion -pedantic -Werror)
cc -std=c99 "${strict[@]}" -fsyntax-only bench.c
c++ -x c++ "${strict[@]}" -fsyntax-only examples/scan.c

# The tests take the shared library, and find leaks and overruns. The example takes the static one.
cc -std=c99 "${strict[@]}" -g -fsanitize=address,undefined tests/api.c -o "$work/c-api" \
    -pthread -L"$target/debug" -Wl,-rpath,"$target/debug" -lpromptdefense
reference frames | "$work/c-api"

cc -std=c99 "${strict[@]}" examples/scan.c "$target/debug/libpromptdefense.a" -lm -pthread -o "$work/c-scan"
"$work/c-scan" <"$root/examples/pages/recipe.html" | grep 'suspicious'
