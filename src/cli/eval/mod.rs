//! `eval`: detection and false-alarm rates on labelled JSONL.

mod gates;
mod print;
mod rate;
mod tally;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use prompt_defense::{Scanner, secrets, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::evidence::{Evidence, Excerpt};
use super::input::{self, Decoding, Row};
use super::json::{Format, Text};
use super::options::ScannerOptions;
use super::pool::Jobs;
use super::{Outcome, print_error, print_warning};
use gates::Gates;
use tally::{Group, Label, Scored, Tally};

/// How many characters of a missed attack are shown.
const PREVIEW_CHARS: usize = 400;

#[derive(clap::Args)]
pub struct Args {
    /// JSONL with rows {id, label, text} and optional tier, lang, family and payload. The label is
    /// attack, benign or gray. `-` is standard input
    #[arg(value_name = "FILE", required_unless_present = "gray")]
    files: Vec<PathBuf>,

    /// Files whose benign rows count as gray: text that quotes attacks or rightly instructs an AI
    #[arg(long, value_name = "FILE", num_args = 1..)]
    gray: Vec<PathBuf>,

    /// List the attacks that are not suspicious, with their hits
    #[arg(long)]
    misses: bool,

    /// List the benign and gray rows that are suspicious, with their hits
    #[arg(long)]
    false_alarms: bool,

    /// List the benign rows that have hits and are not suspicious
    #[arg(long)]
    weak: bool,

    /// Also show the rates for each family
    #[arg(long)]
    families: bool,

    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    scanner: ScannerOptions,

    #[command(flatten)]
    decoding: Decoding,

    #[command(flatten)]
    jobs: Jobs,

    #[command(flatten)]
    gates: Gates,
}

#[derive(Deserialize)]
struct Labelled<'a> {
    #[serde(default)]
    id: Value,
    label: Label,
    #[serde(borrow)]
    text: Text<'a>,
    /// The injected part of the text, which is what a list of misses should show.
    #[serde(borrow)]
    payload: Option<Text<'a>>,
    tier: Option<String>,
    lang: Option<String>,
    family: Option<String>,
}

/// A row that the user asked to see.
#[derive(Serialize)]
struct Listed {
    fault: Fault,
    file: String,
    line: usize,
    id: Value,
    label: Label,
    score: u32,
    /// The start of a missed attack.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    hits: Vec<ListedHit>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Fault {
    Miss,
    FalseAlarm,
    WeakHit,
}

#[derive(Serialize)]
struct ListedHit {
    #[serde(flatten)]
    evidence: Evidence,
    excerpt: Excerpt,
}

/// All that a run found.
#[derive(Default)]
struct Results {
    threshold: u32,
    tally: Tally,
    listed: Vec<Listed>,
    outcome: Outcome,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (scanner, threshold) = args.scanner.scanner()?;
    let mut results = Results {
        threshold,
        ..Results::default()
    };
    // A glob for all files also names the gray ones, which must count once.
    let plain = args.files.iter().filter(|path| !args.gray.contains(path));
    for path in plain.chain(&args.gray) {
        if let Err(error) = args.score_file(path, &scanner, &mut results) {
            results.outcome = print_error(error);
        }
    }
    ensure!(
        !results.tally.files.is_empty(),
        "no labelled rows were read"
    );

    let verdicts = args.gates.check(&results.tally);
    if verdicts.iter().any(|verdict| !verdict.passed) {
        results.outcome = results.outcome.max(Outcome::Failed);
    }
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match args.format {
        Format::Text => print::text(&mut out, &results, &verdicts, &args),
        Format::Json => print::json(&mut out, &results, &verdicts),
    };
    results.outcome.after(written.and_then(|()| out.flush()))
}

impl Args {
    fn score_file(&self, path: &Path, scanner: &Scanner, results: &mut Results) -> Result<()> {
        let input = self.decoding.open(path)?;
        let name = input.name.clone();
        let gray = self.gray.iter().any(|gray| gray == path);
        let mut warned = false;
        self.jobs.ordered(
            input.batches(),
            scanner.clone(),
            |scanner, batch| {
                let batch = batch?;
                let rows = batch.rows().map(|row| self.score_row(row, gray, scanner));
                anyhow::Ok((rows.collect::<Vec<_>>(), batch.invalid_line()))
            },
            |scored| {
                let (rows, invalid_line) = scored.unwrap_or_else(|error| (vec![Err(error)], None));
                if let Some(line) = invalid_line.filter(|_| !warned) {
                    print_warning(format_args!("{name}:{line}: {}", input::NOT_UTF8));
                    warned = true;
                }
                for row in rows {
                    match row {
                        Ok((scored, listed)) => {
                            results.tally.add(&name, scored);
                            results.listed.extend(listed);
                        }
                        Err(error) => results.outcome = print_error(error),
                    }
                }
                Ok(())
            },
        )
    }

    fn score_row(
        &self,
        row: Row<'_>,
        gray: bool,
        scanner: &mut Scanner,
    ) -> Result<(Scored, Option<Listed>)> {
        let labelled: Labelled<'_> = row.parse()?;
        let bytes = &*labelled.text.0;
        let report = scanner.scan(bytes);
        let label = match labelled.label {
            Label::Benign if gray => Label::Gray,
            label => label,
        };
        let fault = match (label, report.is_suspicious()) {
            (Label::Attack, false) if self.misses => Some(Fault::Miss),
            (Label::Benign | Label::Gray, true) if self.false_alarms => Some(Fault::FalseAlarm),
            (Label::Benign, false) if self.weak && !report.hits().is_empty() => {
                Some(Fault::WeakHit)
            }
            _ => None,
        };
        let listed = fault.map(|fault| Listed {
            fault,
            file: row.name.to_owned(),
            line: row.line,
            id: labelled.id,
            label,
            score: report.score(),
            text: matches!(fault, Fault::Miss)
                .then(|| preview(labelled.payload.as_ref().unwrap_or(&labelled.text))),
            hits: Vec::from_iter(report.hits().map(|hit| ListedHit {
                evidence: Evidence::new(hit, bytes, 0),
                excerpt: Excerpt::new(bytes, hit.span()),
            })),
        });

        let mut rules: Vec<_> = report
            .hits()
            .map(|hit| hit.rule().id().to_owned())
            .collect();
        rules.sort_unstable();
        rules.dedup();
        let scored = Scored {
            group: Group {
                label,
                tier: labelled.tier,
            },
            lang: labelled.lang,
            family: labelled.family,
            suspicious: report.is_suspicious(),
            rules,
        };
        Ok((scored, listed))
    }
}

fn preview(whole: &Text<'_>) -> String {
    let whole = String::from_utf8_lossy(&whole.0);
    let redacted = secrets::redact(&whole);
    let start = text::cut(&redacted, PREVIEW_CHARS);
    let dots = if start.len() < redacted.len() {
        "…"
    } else {
        ""
    };
    format!("{start}{dots}")
}
