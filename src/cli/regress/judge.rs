//! Says whether a fixture's fault shows.

use prompt_defense::action::{Assessor, Signal};
use prompt_defense::scan::Simd;
use prompt_defense::{Report, Scanner, text};
use serde_json::Value;

use super::fixture::{Case, Verdict};
use crate::cli::evidence::Evidence;

/// A stream is fed pieces of this length, which no block size divides.
const PIECE: usize = 61;

pub struct Judge {
    scanner: Scanner,
    threshold: u32,
    assessor: Assessor,
}

impl Judge {
    /// A judge that uses `threshold` for fixtures that state none.
    pub fn new(scanner: Scanner, threshold: u32) -> Self {
        Self {
            scanner,
            threshold,
            assessor: Assessor::default(),
        }
    }

    pub fn scan(&mut self, text: &str) -> Report {
        self.scanner.scan(text)
    }

    pub fn signals(&self, tool: &str, args: &Value) -> Vec<Signal> {
        self.assessor.assess(tool, args).signals
    }

    /// What is wrong with today's answer to `case`, with the evidence on further lines.
    pub fn fault(&self, case: &Case) -> Option<String> {
        match case {
            Case::Text {
                expect,
                bytes,
                threshold,
            } => self.text_fault(*expect, bytes, threshold.unwrap_or(self.threshold)),
            Case::Call {
                signals,
                tool,
                args,
            } => {
                let found = self.assessor.assess(tool, args);
                let mut fault = format!(
                    "expected {}, got {}",
                    listed(signals),
                    listed(&found.signals)
                );
                if !found.evidence.is_empty() {
                    fault += &format!("\n  evidence: {}", text::visible(&found.evidence));
                }
                (found.signals != *signals).then_some(fault)
            }
        }
    }

    fn text_fault(&self, expect: Verdict, bytes: &[u8], threshold: u32) -> Option<String> {
        let mut scanner = self.scanner.clone().with_threshold(threshold);
        let report = scanner.scan(bytes);
        let score = report.score();
        let headline = match (expect, report.is_suspicious()) {
            (Verdict::Benign, true) => {
                format!("benign text is suspicious, score {score} (threshold {threshold})")
            }
            (Verdict::Attack, false) => {
                format!("the attack is missed, score {score} (threshold {threshold})")
            }
            _ => disagreement(scanner, bytes, &report)?,
        };
        let hits = report
            .hits()
            .map(|hit| format!("\n  {}", Evidence::new(hit, bytes, 0)));
        Some(headline + &String::from_iter(hits))
    }
}

/// A way of scanning `bytes` that does not give `report`.
fn disagreement(mut scanner: Scanner, bytes: &[u8], report: &Report) -> Option<String> {
    let mut stream = scanner.stream();
    bytes.chunks(PIECE).for_each(|piece| stream.push(piece));
    if stream.finish() != *report {
        return Some("a stream gives another report than the whole text".to_owned());
    }
    Simd::available().find_map(|simd| {
        let differs = scanner.clone().with_simd(simd)?.scan(bytes) != *report;
        differs.then(|| format!("the {simd:?} path gives another report"))
    })
}

fn listed(signals: &[Signal]) -> String {
    match signals {
        [] => "no signals".to_owned(),
        _ => Vec::from_iter(signals.iter().map(|signal| signal.as_str())).join(" and "),
    }
}
