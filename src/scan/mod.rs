//! Scores text for prompt injection.

mod disguise;
mod report;

use std::borrow::BorrowMut;
use std::io;

pub use disguise::{Disguise, Disguises};
pub use report::{Hit, Hits, Report};

use crate::rules::{PHRASES, Rules};
use report::Found;

/// The score at which text is suspicious, unless a scanner is given another.
pub const DEFAULT_THRESHOLD: u32 = 6;

/// The vector instructions that a scanner uses. Every choice gives the same reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    /// Any processor.
    Portable,
    /// x86-64 with AVX2.
    Avx2,
    /// x86-64 with AVX-512.
    Avx512,
}

impl Simd {
    /// The choices that this processor has, the fastest last.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Portable].into_iter()
    }
}

/// Scores text. It owns fixed scratch memory, so keep one for each thread and reuse it.
#[derive(Clone, Debug)]
pub struct Scanner {
    rules: Rules,
    threshold: u32,
    seen: Vec<u8>,
}

impl Default for Scanner {
    fn default() -> Self {
        Self::new()
    }
}

impl Scanner {
    /// A scanner with the built-in rules and the default threshold.
    pub fn new() -> Self {
        Self::with_rules(Rules::builtin())
    }
    /// A scanner with these rules.
    pub fn with_rules(rules: Rules) -> Self {
        Self {
            rules,
            threshold: DEFAULT_THRESHOLD,
            seen: Vec::new(),
        }
    }
    /// Sets the score at which text is suspicious.
    pub fn with_threshold(self, threshold: u32) -> Self {
        Self { threshold, ..self }
    }
    /// Uses these vector instructions; `None` if the processor lacks them.
    pub fn with_simd(self, simd: Simd) -> Option<Self> {
        (simd == Simd::Portable).then_some(self)
    }
    /// The rules in use.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }
    /// Swaps the rules and keeps the scratch memory.
    pub fn set_rules(&mut self, rules: Rules) {
        self.rules = rules;
    }

    /// Scans any bytes.
    pub fn scan(&mut self, input: impl AsRef<[u8]>) -> Report {
        let input = input.as_ref().to_ascii_lowercase();
        let mut report = Report {
            rules: self.rules.clone(),
            threshold: self.threshold,
            score: 0,
            found: Default::default(),
            len: 0,
        };
        for (rule, (_, _, weight, phrase)) in PHRASES.into_iter().enumerate() {
            if let Some(start) = memchr::memmem::find(&input, phrase.as_bytes())
                .filter(|_| !self.rules.off.contains(&rule))
            {
                report.found[report.len] = Found {
                    start,
                    end: start + phrase.len(),
                    rule: rule as u16,
                    weight: weight as u8,
                    disguises: Disguises::NONE,
                };
                report.len += 1;
                report.score += weight;
            }
        }
        report
    }

    /// Starts a stream that borrows this scanner.
    pub fn stream(&mut self) -> Stream<&mut Self> {
        Stream::new(self)
    }

    /// Runs the examples of `rule`, and returns those that it gets wrong.
    pub fn failed_examples<'r>(&mut self, rule: crate::Rule<'r>) -> Vec<FailedExample<'r>> {
        let all = rule
            .examples()
            .map(|text| (text, true))
            .chain(rule.counter_examples().map(|text| (text, false)));
        all.filter(|&(text, must_hit)| {
            self.scan(text)
                .hits()
                .any(|hit| hit.rule().id() == rule.id())
                != must_hit
        })
        .map(|(text, must_hit)| FailedExample { text, must_hit })
        .collect()
    }
}

/// An example on which its rule does the opposite of what it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FailedExample<'r> {
    /// The example.
    pub text: &'r str,
    /// True if the rule should have hit, false if it should not have.
    pub must_hit: bool,
}

/// Every hit of a stream shows in [`Stream::report`] before this many bytes past its start are written.
pub const STREAM_LAG: usize = 64 * 1024;

/// Scans text that arrives in pieces. Any chunking gives the report of the whole.
#[derive(Debug)]
pub struct Stream<S = Scanner>(S);

impl<S: BorrowMut<Scanner>> Stream<S> {
    /// Starts a stream on an owned or a borrowed scanner.
    pub fn new(mut scanner: S) -> Self {
        scanner.borrow_mut().seen.clear();
        Self(scanner)
    }
    /// Scans the next piece.
    pub fn push(&mut self, piece: impl AsRef<[u8]>) {
        self.0.borrow_mut().seen.extend_from_slice(piece.as_ref());
    }
    /// What was found so far, up to [`STREAM_LAG`] bytes behind the input.
    pub fn report(&self) -> Report {
        let scanner: &Scanner = self.0.borrow();
        scanner.clone().scan(&scanner.seen)
    }
    /// Ends the text and gives its report. The stream is then ready for another text.
    pub fn finish(&mut self) -> Report {
        let report = self.report();
        self.0.borrow_mut().seen.clear();
        report
    }
}

impl<S: BorrowMut<Scanner>> io::Write for Stream<S> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.push(piece);
        Ok(piece.len())
    }
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
