//! The command line: one module for each command.
//!
//! A command takes its `Args` and returns an [`Outcome`]. It writes with `writeln!` and `?`, never
//! `println!`, which panics on a closed pipe.

mod assess;
mod eval;
mod evidence;
mod home;
pub mod hook;
mod input;
mod install;
mod json;
mod options;
mod pool;
mod regress;
mod rules;
mod scan;
mod status;
mod table;
mod trace;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use prompt_defense::{secrets, text};

/// Sees prompt injection in what an AI agent's tools bring back. Observes, never blocks.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    home: home::HomeOption,
}

#[derive(Subcommand)]
enum Command {
    /// Score files, folders or standard input, and show the evidence in place
    Scan(scan::Args),
    /// List or explain rules, or check a rule file against its own examples
    Rules(rules::Args),
    /// Name what is dangerous about tool calls, given as JSONL
    Assess(assess::Args),
    /// Measure detection and false-alarm rates on labelled JSONL
    Eval(eval::Args),
    /// Add the guard's hooks to a coding agent's settings
    Install(install::Args),
    /// Remove the guard's hooks from a coding agent's settings
    Uninstall(install::Args),
    /// Take one event from a coding agent on standard input (always exits 0)
    Hook,
    /// Show whether the guard is on duty, and what it has seen
    Status(status::Args),
    /// Show what happened, as a timeline for each session
    Trace(trace::Args),
    /// Store a false alarm or a miss as a fixture, or replay fixtures
    Regress(regress::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Scan(args) => scan::run(args),
            Self::Rules(args) => rules::run(args),
            Self::Assess(args) => assess::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Install(args) => install::install(args),
            Self::Uninstall(args) => install::uninstall(args),
            Self::Hook => unreachable!("`main` runs the hook before it parses arguments"),
            Self::Status(args) => status::run(args),
            Self::Trace(args) => trace::run(args),
            Self::Regress(args) => regress::run(args),
        }
    }
}

/// How a command ended. The value is the exit status, and the worse of two is their `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The work is done, whatever it found.
    #[default]
    Done = 0,
    /// A check that the user asked for failed.
    Failed = 1,
    /// Bad usage or unreadable input, which has been reported.
    Error = 2,
}

impl Outcome {
    /// This outcome, unless writing the output failed. A closed pipe must not hide a failed check.
    pub fn after(self, written: Result<(), impl Into<anyhow::Error>>) -> anyhow::Result<Self> {
        match written.map_err(Into::into) {
            Err(error) if !is_closed_pipe(&error) => Err(error.context("cannot write the output")),
            _ => Ok(self),
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let outcome = match Cli::parse().command.run() {
        Ok(outcome) => outcome,
        Err(error) if is_closed_pipe(&error) => Outcome::Done,
        Err(error) => print_error(error),
    };
    ExitCode::from(outcome as u8)
}

/// Whether `error` only means that the reader of our output has seen enough, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let from_json = || cause.downcast_ref::<serde_json::Error>()?.io_error_kind();
        let kind = cause.downcast_ref::<io::Error>().map(io::Error::kind);
        kind.or_else(from_json) == Some(io::ErrorKind::BrokenPipe)
    })
}

/// `count` and `noun`, in the plural where that is due.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Prints `error` and its causes, and gives the outcome that the command must end with.
pub fn print_error(error: impl Display) -> Outcome {
    print_message("error", error);
    Outcome::Error
}

/// Prints a warning, which leaves the outcome as it is.
pub fn print_warning(warning: impl Display) {
    print_message("warning", warning);
}

/// Messages can quote their input, so they are redacted and made visible like any other evidence.
/// A leading `path: ` is spared, since a file named by its hash looks like a key.
fn print_message(level: &str, message: impl Display) {
    let message = format!("{message:#}");
    let path = message.split_once(": ").map_or("", |(path, _)| path);
    let rest = secrets::redact_range(&message, path.len()..message.len());
    let mut stderr = io::stderr().lock();
    for line in format!("{level}: {path}{rest}").lines() {
        // With standard error gone, there is nowhere left to complain.
        let _ = writeln!(stderr, "{}", text::visible(line));
    }
}
