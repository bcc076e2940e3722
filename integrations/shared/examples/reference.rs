//! What the Rust library itself answers and how fast, for the bindings to be compared with.
//!
//! - `reference rows FILE...` gives each row of JSONL with its `score`, `kinds` and hits' `spans`.
//! - `reference frames FILE...` gives `LENGTH SCORE KIND...`, a newline and the text, for C.
//! - `reference rate FILE...` gives the GB/s of whole passes, with each file at its best time.

use std::error::Error;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};
use std::{env, fs};

use prompt_defense::Scanner;
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let mode = env::args().nth(1).unwrap_or_default();
    let files = env::args_os().skip(2).map(fs::read);
    let files = files.collect::<io::Result<Vec<_>>>()?;
    let (mut scanner, mut out) = (Scanner::new(), io::stdout().lock());
    if mode == "rate" {
        return Ok(writeln!(out, "{}", rate(&mut scanner, &files))?);
    }
    let rows = files
        .iter()
        .map(|file| serde_json::Deserializer::from_slice(file));
    for row in rows.flat_map(|rows| rows.into_iter::<Value>()) {
        let mut row = row?;
        let text = row["text"].as_str().ok_or("a row has no text")?;
        let report = scanner.scan(text);
        if mode == "frames" {
            let kinds = String::from_iter(report.kinds().iter().map(|kind| format!(" {kind}")));
            write!(out, "{} {}{kinds}\n{text}", text.len(), report.score())?;
            continue;
        }
        let spans = report.hits().map(|hit| [hit.span().start, hit.span().end]);
        row["spans"] = json!(Vec::from_iter(spans));
        row["score"] = json!(report.score());
        row["kinds"] = json!(report.kinds());
        writeln!(out, "{row}")?;
    }
    Ok(())
}

fn rate(scanner: &mut Scanner, pages: &[Vec<u8>]) -> f64 {
    let (began, mut best) = (Instant::now(), vec![Duration::MAX; pages.len()]);
    while began.elapsed().as_secs() < 5 {
        for (page, best) in pages.iter().zip(&mut best) {
            let start = Instant::now();
            black_box(scanner.scan(page));
            *best = start.elapsed().min(*best);
        }
    }
    let bytes: usize = pages.iter().map(Vec::len).sum();
    bytes as f64 / best.iter().sum::<Duration>().as_nanos() as f64
}
