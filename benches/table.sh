#!/usr/bin/env bash
# Prints the tables of docs/speed.md. Run it on a quiet Linux machine with two cores or more.
#
#   benches/table.sh DATA [library|guard|assess|hook|command|bindings]...
#
# DATA holds baseline-rules.txt and corpora/. It needs hyperfine, jq, pkg-config, libhyperscan-dev,
# Node and Python. PROFILE=dev tries the sections from `guard` to `command` without a release build.
set -euo pipefail
export LC_ALL=C
script=$(realpath "$0")

usage() {
    sed -n '4,7s/^# *//p' "$script" >&2
    exit 2
}

[[ -d ${1-}/corpora/pages ]] || usage
data=$(realpath "$1")
pages=$data/corpora/pages
shift
cd "$(dirname "$script")/.."
profile=${PROFILE:-release}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The command line reads this many copies of the pages, so that starting it counts for little.
copies=${COPIES:-20}

bench() {
    cargo bench --quiet --locked --profile "$profile" --bench "$@"
}

# nanoseconds BENCH FILTER: prints the name and the median time of each case, parted by a tab.
nanoseconds() {
    bench "$1" -- --output-format bencher "$2" |
        sed -nE 's/^test (.*) \.\.\. bench: *([0-9,]+) ns.*/\1\t\2/p' |
        awk -F '\t' '{ gsub(",", "", $2); print $1 "\t" $2 } END { exit !NR }'
}

section_library() {
    cargo run --quiet --locked --release --manifest-path benches/compare/Cargo.toml -- "$data"
}

section_guard() {
    printf '| A clean result | Size | µs | Time beside the scan |\n|---|---|---|---|\n'
    nanoseconds guard 'clean result' | awk -F '[/\t]' '
        $2 == "scan" { scan = $4 }
        { printf "| %s | %s | %.1f | %.2f |\n", $2, $3, $4 / 1e3, $4 / scan }'
}

section_assess() {
    printf '| A call assessed | µs |\n|---|---|\n'
    nanoseconds assess '^typical/' | awk -F '[/\t]' '{ printf "| %s | %.1f |\n", $2, $3 / 1e3 }'
}

section_hook() {
    printf '| A whole hook process | Median | Fastest |\n|---|---|---|\n'
    bench hook | sed -E 's/^(.*[^ ]) +median +([^ ]+) +fastest +([^ ]+)$/| \1 | \2 | \3 |/'
}

# scan_rate BYTES ARGUMENT...: the GB/s of the fastest of ten runs of `scan`.
scan_rate() {
    hyperfine --shell none --warmup 1 --runs 10 --style none --export-json "$scratch/times.json" \
        "$(printf '%q ' "$binary" scan "${@:2}")" >/dev/null 2>"$scratch/errors" ||
        { cat "$scratch/errors" >&2 && return 1; }
    jq "$1 / .results[0].min / 1e9" "$scratch/times.json"
}

# row WORK RATE BESIDE RATE
row() {
    printf '| %s | %.2f | %s | %.2f | %.2f |\n' "$@" "$(jq -n "$2 / $4")"
}

section_command() {
    local size fastest bytes one two input
    size=$(cat "$pages"/* | wc -c)
    fastest=$(PROMPT_DEFENSE_PAGES=$pages nanoseconds scan '^pages/' | cut -f 2 | jq -s min)
    # Building a benchmark also builds the command.
    binary=${CARGO_TARGET_DIR:-target}/${profile/dev/debug}/prompt-defense

    mkdir "$scratch/folder"
    for page in "$pages"/*; do
        jq --raw-input --slurp --compact-output '{text: .}' "$page"
    done >"$scratch/once.jsonl"
    for ((copy = 0; copy < copies; copy++)); do
        cp -R "$pages/." "$scratch/folder/$copy"
        cat "$pages"/* >>"$scratch/large.html"
        cat "$scratch/once.jsonl" >>"$scratch/rows.jsonl"
    done
    chmod -R u+w "$scratch"
    bytes=$((size * copies))

    printf '| The command | GB/s | Beside | GB/s | Ratio |\n|---|---|---|---|---|\n'
    one=$(scan_rate "$bytes" --jobs 1 "$scratch/large.html")
    row "One file of $((bytes / 1000000)) MB" "$one" 'the library' "$(jq -n "$size / $fastest")"
    for input in folder rows.jsonl; do
        local arguments=("$scratch/$input") work='A folder'
        [[ $input == folder ]] || arguments+=(--jsonl) work='JSONL rows'
        one=$(scan_rate "$bytes" --jobs 1 "${arguments[@]}")
        two=$(scan_rate "$bytes" --jobs 2 "${arguments[@]}")
        row "$work, two cores" "$two" 'one core' "$one"
    done
}

section_bindings() {
    integrations/bench.sh "$pages"
}

(($#)) || set -- library guard assess hook command bindings
for section; do
    declare -F "section_$section" >/dev/null || usage
done
echo "$(lscpu | sed -n 's/^Model name: *//p'), $(nproc) cores; $(rustc --version)"
for section; do
    echo
    "section_$section"
done
