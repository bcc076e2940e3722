# shellcheck shell=bash
# What the integrations' scripts share. All that they build or install goes under target/.

integrations=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(dirname "$integrations")
target=${CARGO_TARGET_DIR:-$root/target}
work=$target/integrations
mkdir -p "$work"

# Test builds can be made to panic on request.
tripwire=prompt-defense-binding/tripwire
export RUST_BACKTRACE=0

# lint_crate PACKAGE
lint_crate() {
    cargo fmt --check --package "$1"
    cargo clippy --locked --quiet --all-targets --no-deps --package "$1" -- -D warnings
}

# Prints what the Rust library answers on corpus/, as `rows` or as `frames`.
reference() {
    cargo run --locked --quiet -p prompt-defense-binding --features "$tripwire" --example reference \
        -- "$1" "$root"/corpus/*/*.jsonl
}

# Installs the tools for the npm packages, unless they are as the lock file says.
npm_tools() {
    if [[ ! $integrations/node_modules/.package-lock.json -nt $integrations/package-lock.json ]]; then
        (cd "$integrations" && npm ci --ignore-scripts --silent)
    fi
    PATH=$integrations/node_modules/.bin:$PATH
}

# python_tools PIP-ARGUMENT...: enters one virtual environment for all, and installs these there.
python_tools() {
    [[ -x $work/venv/bin/pip ]] || python3 -m venv "$work/venv"
    export VIRTUAL_ENV=$work/venv PATH=$work/venv/bin:$PATH
    pip install --quiet --no-compile "$@"
}

# program NAME PACKAGE: unless NAME is on the PATH, installs it from conda-forge.
program() {
    PATH=$PATH:$work/$2/bin
    command -v "$1" >/dev/null && return
    if ! command -v micromamba >/dev/null; then
        echo "$0 needs $1: install the package $2, or micromamba to fetch it" >&2
        return 1
    fi
    micromamba create --quiet --yes --prefix "$work/$2" --channel conda-forge "$2" >/dev/null
}
