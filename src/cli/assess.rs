//! `assess`: the signals of each tool call in JSONL.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use prompt_defense::action::{Assessor, Signal};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::home::HomeOption;
use super::input::{self, Decoding, Row};
use super::{Outcome, json, print_error};

#[derive(clap::Args)]
pub struct Args {
    /// Files of rows {"id", "tool", "args"}; `-` is standard input
    #[arg(value_name = "FILE", default_value = input::STDIN)]
    files: Vec<PathBuf>,

    /// Add to each row what raised its signals, redacted
    #[arg(long)]
    evidence: bool,

    /// Exit 1 if a call raises a signal or passes a limit
    #[arg(long)]
    exit_code: bool,

    #[command(flatten)]
    home: HomeOption,

    #[command(flatten)]
    decoding: Decoding,
}

#[derive(Deserialize)]
struct Question<'a> {
    /// Kept as written: a number would lose digits on its way through a float.
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    tool: String,
    args: Value,
}

#[derive(Serialize)]
struct Answer<'a> {
    id: &'a RawValue,
    signals: Vec<Signal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<String>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let setup = args.home.setup()?;
    let mut outcome = setup
        .errors()
        .iter()
        .map(print_error)
        .max()
        .unwrap_or_default();
    let assessor = setup.assessor();
    for path in &args.files {
        let batches = match args.decoding.open(path) {
            Ok(input) => input.batches(),
            Err(error) => {
                outcome = print_error(error);
                continue;
            }
        };
        for batch in batches {
            let mut answers = Vec::new();
            match batch {
                Ok(batch) => {
                    for row in batch.rows() {
                        let answered = answer(row, &assessor, &args, &mut answers);
                        outcome = outcome.max(answered.unwrap_or_else(print_error));
                    }
                }
                Err(error) => outcome = print_error(error),
            }
            if let Err(error) = io::stdout().write_all(&answers) {
                // The rows that are left were not checked.
                let is_unchecked = args.exit_code && outcome == Outcome::Done;
                return if is_unchecked {
                    Outcome::Error
                } else {
                    outcome
                }
                .after(Err(error));
            }
        }
    }
    Ok(outcome)
}

fn answer(row: Row, assessor: &Assessor, args: &Args, out: &mut Vec<u8>) -> Result<Outcome> {
    let question: Question = row.parse()?;
    let found = assessor.assess(&question.tool, &question.args);
    let fails = args.exit_code && (!found.signals.is_empty() || found.limit.is_some());
    let line = serde_json::value::to_raw_value(&row.line)?;
    let answer = Answer {
        id: question.id.unwrap_or(&line),
        signals: found.signals,
        limit: found.limit,
        evidence: args.evidence.then_some(found.evidence),
    };
    json::write(out, &answer)?;
    out.push(b'\n');
    Ok(if fails {
        Outcome::Failed
    } else {
        Outcome::Done
    })
}
