//! The `prompt-defense` command.

mod cli;

fn main() -> std::process::ExitCode {
    // A hook must exit 0 whatever its arguments, which the argument parser would not do.
    cli::hook::intercept().unwrap_or_else(cli::run)
}
