//! A report that owns its data, with offsets that index the caller's text.

use prompt_defense::{Disguise, Kind};
use serde::Serialize;

use crate::{Result, to_json};

/// What offsets count. Text always arrives as UTF-8, and must be valid unless they count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Bytes.
    Byte,
    /// UTF-16 code units, which index a JavaScript string.
    Utf16,
    /// Code points, which index a Python string.
    Char,
}

impl Unit {
    /// The length of `text`. A character counts with its first byte, so any cut adds up.
    pub(crate) fn count(self, text: &[u8]) -> usize {
        let starts_char = |byte: u8| u8::from(byte & 0xC0 != 0x80);
        match self {
            Self::Byte => text.len(),
            Self::Char => sum(text, starts_char),
            Self::Utf16 => sum(text, |byte| starts_char(byte) + u8::from(byte >= 0xF0)),
        }
    }

    /// Each of the byte `offsets` into `text`, in order, with its offset in this unit.
    pub(crate) fn convert(
        self,
        text: &[u8],
        offsets: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = (usize, usize)> {
        let mut offsets = Vec::from_iter(offsets);
        offsets.sort_unstable();
        offsets.into_iter().scan((0, 0), move |last, byte| {
            *last = (byte, last.1 + self.count(&text[last.0..byte]));
            Some(*last)
        })
    }
}

/// Adds in bytes, a block at a time, which the compiler turns into vector code.
fn sum(text: &[u8], units: impl Fn(u8) -> u8) -> usize {
    let block_sum = |block: &[u8]| block.iter().map(|&byte| units(byte)).sum::<u8>();
    let (blocks, rest) = text.as_chunks::<64>();
    let sums = blocks.iter().map(|block| usize::from(block_sum(block)));
    sums.sum::<usize>() + usize::from(block_sum(rest))
}

/// The score of a text, and the evidence for it.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The score of the strongest passage.
    pub score: u32,
    /// Whether the score reaches the threshold.
    pub suspicious: bool,
    /// The distinct kinds of the hits, in a fixed order.
    pub kinds: Vec<Kind>,
    /// The evidence, in the order of the text.
    pub hits: Vec<Hit>,
}

/// One place where a rule matched.
#[derive(Debug, Serialize)]
pub struct Hit {
    /// The rule's id.
    pub rule: String,
    /// The rule's kind.
    pub kind: Kind,
    /// What the hit adds to its passage's score.
    pub weight: u32,
    /// Where the match starts.
    pub start: usize,
    /// Where it ends, exclusive.
    pub end: usize,
    /// How the text was disguised.
    pub disguises: Vec<&'static str>,
    /// The matched text, redacted and cut, if the scanner was asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needle: Option<String>,
}

impl Report {
    /// Copies `report`, with the offsets and the needle that `place` gives for each hit.
    pub(crate) fn new(
        report: &prompt_defense::Report,
        place: impl Fn(prompt_defense::Hit) -> (usize, usize, Option<String>),
    ) -> Self {
        let hits = report.hits().map(|hit| {
            let (start, end, needle) = place(hit);
            Hit {
                rule: hit.rule().id().to_owned(),
                kind: hit.kind(),
                weight: hit.weight(),
                start,
                end,
                disguises: hit.disguises().iter().map(Disguise::as_str).collect(),
                needle,
            }
        });
        Self {
            score: report.score(),
            suspicious: report.is_suspicious(),
            kinds: report.kinds(),
            hits: hits.collect(),
        }
    }

    /// The report as JSON, or `None` for the usual one: no hit, and a score of 0.
    pub fn to_json(&self) -> Result<Option<String>> {
        (!self.hits.is_empty()).then(|| to_json(self)).transpose()
    }
}

/// The byte offsets at which the hits of `report` start or end.
pub(crate) fn edges(report: &prompt_defense::Report) -> impl Iterator<Item = usize> {
    report
        .hits()
        .flat_map(|hit| [hit.span().start, hit.span().end])
}
