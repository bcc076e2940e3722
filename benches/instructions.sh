#!/usr/bin/env bash
# Counts the instructions of `scan` with callgrind, and fails if a count is more than 5% above that
# of the last run that passed. Unlike a time, a count does not depend on what else the machine does.
#
#   benches/instructions.sh [BINARY]    by default, a release build of this checkout
#
# The counts are kept in $INSTRUCTION_COUNTS, by default target/instructions.json. Delete that file
# to accept a rise. It needs valgrind, which takes the AVX2 path, and jq.
set -euo pipefail
export LC_ALL=C
binary=${1:+$(realpath "$1")}
kept=${INSTRUCTION_COUNTS:+$(realpath -m "$INSTRUCTION_COUNTS")}
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-target}
kept=${kept:-$target/instructions.json}
allowed_percent=5
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [[ -z $binary ]]; then
    cargo build --quiet --locked --release
    binary=$target/release/prompt-defense
fi
docs=$(rustc --print sysroot)/share/doc/rust/html
[[ -d $docs/book ]] || rustup component add rust-docs

# Real pages take the fast path, attacks the slow ones, and an empty file shows the cost of starting.
cat "$docs/book/print.html" "$docs/reference/print.html" >"$scratch/pages"
for _ in {1..100}; do cat examples/pages/*; done >"$scratch/attacks"
: >"$scratch/start"

count() {
    valgrind --quiet --tool=callgrind --callgrind-out-file="$scratch/profile" \
        "$binary" scan --jobs 1 --format json "$1" >/dev/null || return
    awk '$1 == "totals:" { print $2; found = 1 } END { exit !found }' "$scratch/profile"
}

last='{}' counts='{}' risen=()
[[ ! -f $kept ]] || last=$(<"$kept")
printf '| Input | Instructions | Last run | Change |\n|---|---|---|---|\n'
for input in pages attacks start; do
    # Counts compare only for the same bytes and the same compiler.
    key=$input-$({ rustc --version && cat "$scratch/$input"; } | sha256sum | cut -c 1-12)
    now=$(count "$scratch/$input")
    before=$(jq ".[\"$key\"] // empty" <<<"$last")
    counts=$(jq ".[\"$key\"] = $now" <<<"$counts")
    if [[ -z $before ]]; then
        echo "| $input | $now | none for this input and compiler | |"
        continue
    fi
    printf '| %s | %s | %s | %+.1f%% |\n' "$input" "$now" "$before" "$(jq -n "100 * $now / $before - 100")"
    ((now * 100 <= before * (100 + allowed_percent))) || risen+=("$input")
done

if ((${#risen[@]})); then
    echo "Up by more than $allowed_percent%: ${risen[*]}. To accept that, delete $kept." >&2
    exit 1
fi
mkdir -p "$(dirname "$kept")"
echo "$counts" >"$kept"
