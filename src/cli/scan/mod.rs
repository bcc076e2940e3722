//! `scan`: scores files, folders, standard input or JSONL rows.

mod json;
mod progress;
mod read;
mod rows;
mod sarif;
mod snippet;
mod text;
mod walk;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::Glob;
use indicatif::ProgressBar;
use prompt_defense::Scanner;
use serde::Serialize;

use super::input::{self, Decoding, STDIN};
use super::options::ScannerOptions;
use super::pool::Jobs;
use super::{Outcome, print_error, print_warning};
use read::{Finding, Position, Reader};
use walk::{Entry, Walk};

/// How many files are named for not being UTF-8. A folder can hold thousands of images.
const NAMED_INVALID: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders, dot-files included [default: standard input, also written `-`]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Read rows {id, text} and write rows {id, score, suspicious, hits}, in order
    #[arg(long, conflicts_with_all = ["format", "weak"])]
    jsonl: bool,

    /// How to write the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Among many files, also show the hits of those that are not suspicious
    #[arg(long)]
    weak: bool,

    /// Exit 1 if anything is suspicious
    #[arg(long)]
    exit_code: bool,

    /// In folders, leave out what has this name or path, such as .git or '*.png' (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = |glob: &str| Glob::new(glob.trim_end_matches('/')))]
    exclude: Vec<Glob>,

    #[command(flatten)]
    scanner: ScannerOptions,

    #[command(flatten)]
    decoding: Decoding,

    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
}

/// One file's result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File {
    #[serde(skip)]
    path: PathBuf,
    /// The path as visible text.
    #[serde(skip)]
    name: String,
    bytes: usize,
    score: u32,
    suspicious: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    invalid_utf8_line: Option<usize>,
    #[serde(skip)]
    has_hits: bool,
    #[serde(skip)]
    strongest: Option<Position>,
    /// Empty if they are not to be shown.
    hits: Vec<Finding>,
}

/// What a whole run met.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    files: usize,
    bytes: usize,
    suspicious: usize,
    /// Files with hits that are not suspicious.
    weak: usize,
    invalid_utf8: usize,
    skipped: usize,
    errors: usize,
}

/// One output format.
trait Printer: Send {
    /// Takes the next file, in order.
    fn file(&mut self, out: &mut Vec<u8>, file: File) -> io::Result<()>;
    /// Ends the output. `errors` say what could not be read, and are already on standard error.
    fn finish(&mut self, out: &mut Vec<u8>, summary: &Summary, errors: &[String])
    -> io::Result<()>;
}

pub fn run(args: Args) -> Result<Outcome> {
    let (scanner, threshold) = args.scanner.scanner()?;
    let walk = Walk::new(&args.paths, &args.exclude)?;
    if args.paths.is_empty() && io::stdin().is_terminal() {
        print_warning("no path given, so reading standard input; end it with Ctrl-D");
    }
    let bar = progress::start(&walk);
    let mut summary = Summary::default();
    let written = match args.jsonl {
        true => rows::scan(&args, &walk, scanner, &bar, &mut summary),
        false => scan_files(&args, &walk, scanner, threshold, &bar, &mut summary),
    };
    bar.finish_and_clear();
    // A run that a closed pipe cut short has not shown that the rest is clean.
    let outcome = match summary {
        Summary { errors: 1.., .. } => Outcome::Error,
        Summary {
            suspicious: 1.., ..
        } if args.exit_code => Outcome::Failed,
        _ if args.exit_code && written.is_err() => Outcome::Error,
        _ => Outcome::Done,
    };
    outcome.after(written)
}

/// What came of one entry of the walk.
enum Met {
    File(File),
    Skipped(String),
}

fn scan_files(
    args: &Args,
    walk: &Walk,
    scanner: Scanner,
    threshold: u32,
    bar: &ProgressBar,
    summary: &mut Summary,
) -> Result<()> {
    let rules = scanner.rules().clone();
    let show_weak = args.weak || walk.is_single() || args.format != Format::Text;
    let mut printer: Box<dyn Printer> = match args.format {
        Format::Text => Box::new(text::Text::new(rules, threshold, show_weak)),
        Format::Json => Box::new(json::Json::new(threshold)),
        Format::Sarif => Box::new(sarif::Sarif::new(rules)),
    };
    let work = |reader: &mut Reader, entry: Result<Entry>| match entry? {
        Entry::File(path) => scan_file(path, reader, args.decoding, show_weak, bar).map(Met::File),
        Entry::Skipped(why) => Ok(Met::Skipped(why)),
    };
    let (mut out, mut errors) = (Vec::new(), Vec::new());
    args.jobs
        .ordered(walk.entries(), Reader::new(scanner), work, |met| {
            match met {
                Ok(Met::File(file)) => {
                    summary.add(&file);
                    if let Some(line) = file
                        .invalid_utf8_line
                        .filter(|_| summary.invalid_utf8 <= NAMED_INVALID)
                    {
                        bar.suspend(|| {
                            print_warning(format_args!("{}:{line}: {}", file.name, input::NOT_UTF8))
                        });
                    }
                    printer.file(&mut out, file)?;
                }
                Ok(Met::Skipped(why)) => {
                    summary.skipped += 1;
                    bar.suspend(|| print_warning(why));
                }
                Err(error) => {
                    summary.errors += 1;
                    errors.push(format!("{error:#}"));
                    bar.suspend(|| print_error(error));
                }
            }
            // A person wants each finding at once. A program is better served by fewer writes.
            if out.len()
                > if args.format == Format::Text {
                    0
                } else {
                    32 << 10
                }
            {
                bar.suspend(|| io::stdout().write_all(&out))?;
                out.clear();
            }
            Ok(())
        })?;
    bar.finish_and_clear();
    if let more @ 1.. = summary.invalid_utf8.saturating_sub(NAMED_INVALID) {
        print_warning(format_args!("and {more} more: {}", input::NOT_UTF8));
    }
    printer.finish(&mut out, summary, &errors)?;
    Ok(io::stdout().write_all(&out)?)
}

fn scan_file(
    path: PathBuf,
    reader: &mut Reader,
    decoding: Decoding,
    show_weak: bool,
    bar: &ProgressBar,
) -> Result<File> {
    let mut input = decoding.open(&path)?;
    let mut scanned = reader.scan(&mut input, |read| bar.inc(read as u64))?;
    if !scanned.is_placed() && path != Path::new(STDIN) && path.is_file() {
        reader.place_again(&mut decoding.open(&path)?, &mut scanned)?;
    }
    let suspicious = scanned.report.is_suspicious();
    Ok(File {
        path,
        name: input.name,
        bytes: scanned.len,
        score: scanned.report.score(),
        suspicious,
        invalid_utf8_line: scanned.invalid_line,
        strongest: scanned.strongest(),
        has_hits: !scanned.report.hits().is_empty(),
        hits: if suspicious || show_weak {
            scanned.findings()
        } else {
            Vec::new()
        },
    })
}

impl Summary {
    fn add(&mut self, file: &File) {
        self.files += 1;
        self.bytes += file.bytes;
        self.suspicious += usize::from(file.suspicious);
        self.weak += usize::from(file.has_hits && !file.suspicious);
        self.invalid_utf8 += usize::from(file.invalid_utf8_line.is_some());
    }
}
