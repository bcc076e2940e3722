//! The command line: one module for each command.

use std::process::ExitCode;

use clap::Parser;

/// Sees prompt injection in what an AI agent's tools bring back. Observes, never blocks.
#[derive(Parser)]
#[command(version)]
struct Cli {}

pub fn run() -> ExitCode {
    Cli::parse();
    ExitCode::SUCCESS
}
