//! `regress`: stores field reports as fixtures, and replays them.

mod add;
mod fixture;
mod judge;
mod scrub;
mod shrink;

use std::fmt::Write as _;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use prompt_defense::text;
use walkdir::{DirEntry, WalkDir};

use super::input::{self, Decoding};
use super::options::ScannerOptions;
use super::{Outcome, counted, print_error};
use fixture::Fixture;
use judge::Judge;

/// Where fixtures are kept unless the user says otherwise.
const FOLDER: &str = "regressions";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Shrink and redact a false alarm, a miss or a misjudged tool call, and store it as a fixture
    Add(add::Args),
    /// Check each fixture; exit 1 if a fault still shows
    Replay(Replay),
}

#[derive(clap::Args)]
struct Replay {
    /// Fixtures, or folders whose *.toml files are fixtures
    #[arg(value_name = "PATH", default_value = FOLDER)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    scanner: ScannerOptions,
}

pub fn run(args: Args) -> Result<Outcome> {
    match args.command {
        Command::Add(args) => add::run(args),
        Command::Replay(args) => replay(args),
    }
}

fn replay(args: Replay) -> Result<Outcome> {
    let (scanner, threshold) = args.scanner.scanner()?;
    let judge = Judge::new(scanner, threshold);
    let (mut replayed, mut failed, mut outcome) = (0, 0, Outcome::Done);
    let mut report = String::new();
    let entries = args
        .paths
        .iter()
        .flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name());
    for entry in entries.filter(|entry| entry.as_ref().map_or(true, is_fixture)) {
        // The walk's own message already ends with its cause.
        let entry = entry.map_err(|error| anyhow::anyhow!("{error}"));
        match entry.and_then(|entry| Ok((load(entry.path())?, entry))) {
            Ok((fixture, entry)) => {
                replayed += 1;
                let fault = panic::catch_unwind(AssertUnwindSafe(|| judge.fault(&fixture.case)));
                if let Some(fault) = fault.unwrap_or_else(|_| Some("it causes a panic".to_owned()))
                {
                    let (path, note) = (input::shown(entry.path()), text::visible(&fixture.note));
                    writeln!(report, "FAIL {path}: {fault}\n  note: {note}\n")?;
                    failed += 1;
                    outcome = outcome.max(Outcome::Failed);
                }
            }
            Err(error) => outcome = print_error(error),
        }
    }
    ensure!(
        replayed > 0 || outcome == Outcome::Error,
        "found no *.toml fixtures"
    );
    let replayed = counted(replayed, "fixture");
    outcome.after(writeln!(
        io::stdout(),
        "{report}Replayed {replayed}: {failed} failed."
    ))
}

fn is_fixture(entry: &DirEntry) -> bool {
    let is_toml = entry
        .path()
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    !entry.file_type().is_dir() && (is_toml || entry.depth() == 0)
}

fn load(path: &Path) -> Result<Fixture> {
    let bytes = Decoding::default().open(path)?.read_all()?;
    let source = String::from_utf8(bytes).context("not valid UTF-8");
    source
        .and_then(|source| Fixture::parse(&source))
        .with_context(|| input::shown(path))
}
