//! `scan --jsonl`: one row out for each row in.

use std::io::{self, Write};

use anyhow::Result;
use indicatif::ProgressBar;
use prompt_defense::Scanner;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::walk::{Entry, Walk};
use super::{Args, Summary};
use crate::cli::evidence::Evidence;
use crate::cli::input::{self, Batch, Row};
use crate::cli::json::{self, Text};
use crate::cli::{print_error, print_warning};

#[derive(Deserialize)]
struct Question<'a> {
    /// Kept as written: a number would lose digits on its way through a float.
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    text: Text<'a>,
}

#[derive(Serialize)]
struct Answer<'a> {
    id: Id<'a>,
    score: u32,
    suspicious: bool,
    hits: Vec<Evidence>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Id<'a> {
    Given(&'a RawValue),
    Line(usize),
}

/// The output for one batch.
#[derive(Default)]
struct Answers {
    jsonl: Vec<u8>,
    suspicious: usize,
    errors: Vec<anyhow::Error>,
    /// The input's name, and its first line in this batch that is not UTF-8.
    invalid: Option<(String, usize)>,
}

/// Answers the rows of each file in turn.
pub fn scan(
    args: &Args,
    walk: &Walk,
    scanner: Scanner,
    bar: &ProgressBar,
    summary: &mut Summary,
) -> Result<()> {
    let batches = walk.entries().flat_map(|entry| {
        let opened = entry.and_then(|entry| match entry {
            Entry::File(path) => args.decoding.open(&path).map(Some),
            Entry::Skipped(why) => {
                bar.suspend(|| print_warning(why));
                Ok(None)
            }
        });
        let (batches, error) = match opened {
            Ok(input) => (input.map(input::Input::batches), None),
            Err(error) => (None, Some(Err(error))),
        };
        batches.into_iter().flatten().chain(error)
    });
    let work = |scanner: &mut Scanner, batch: Result<Batch>| match batch {
        Ok(batch) => {
            bar.inc(batch.size() as u64);
            answer_batch(&batch, scanner)
        }
        Err(error) => Answers {
            errors: vec![error],
            ..Answers::default()
        },
    };
    let mut warned_of = String::new();
    args.jobs.ordered(batches, scanner, work, |answers| {
        summary.suspicious += answers.suspicious;
        summary.errors += answers.errors.len();
        bar.suspend(|| {
            if let Some((name, line)) = answers.invalid.filter(|(name, _)| *name != warned_of) {
                print_warning(format_args!("{name}:{line}: {}", input::NOT_UTF8));
                warned_of = name;
            }
            for error in answers.errors {
                print_error(error);
            }
            Ok(io::stdout().write_all(&answers.jsonl)?)
        })
    })
}

fn answer_batch(batch: &Batch, scanner: &mut Scanner) -> Answers {
    let mut answers = Answers::default();
    for row in batch.rows() {
        match answer_row(row, scanner, &mut answers.jsonl) {
            Ok(suspicious) => answers.suspicious += usize::from(suspicious),
            Err(error) => {
                answers.errors.push(error);
                continue;
            }
        }
        if answers.invalid.is_none() && !row.is_utf8() {
            answers.invalid = Some((row.name.to_owned(), row.line));
        }
    }
    answers
}

fn answer_row(row: Row<'_>, scanner: &mut Scanner, out: &mut Vec<u8>) -> Result<bool> {
    let Question {
        id,
        text: Text(text),
    } = row.parse()?;
    let report = scanner.scan(&text);
    let answer = Answer {
        id: id.map_or(Id::Line(row.line), Id::Given),
        score: report.score(),
        suspicious: report.is_suspicious(),
        hits: report
            .hits()
            .map(|hit| Evidence::new(hit, &text, 0))
            .collect(),
    };
    json::write(out, &answer)?;
    out.push(b'\n');
    Ok(answer.suspicious)
}
