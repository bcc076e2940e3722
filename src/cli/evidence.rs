//! A hit as the commands report it, with its secrets redacted.

use std::fmt;
use std::ops::Range;

use prompt_defense::{Disguise, Hit, Kind, secrets, text};
use serde::Serialize;

/// What matched, and where.
#[derive(Serialize)]
pub struct Evidence {
    pub rule: String,
    pub kind: Kind,
    pub weight: u32,
    pub start: usize,
    pub end: usize,
    pub needle: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disguises: Vec<&'static str>,
}

impl Evidence {
    /// The evidence of `hit`, from `bytes` that start `offset` bytes into the scanned text.
    pub fn new(hit: Hit<'_>, bytes: &[u8], offset: usize) -> Self {
        Self {
            rule: hit.rule().id().to_owned(),
            kind: hit.kind(),
            weight: hit.weight(),
            start: hit.span().start,
            end: hit.span().end,
            needle: hit.needle_in(bytes, offset),
            disguises: hit.disguises().iter().map(Disguise::as_str).collect(),
        }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rule, needle) = (text::visible(&self.rule), text::visible(&self.needle));
        write!(f, "{rule} +{} \"{needle}\"", self.weight)?;
        self.disguises
            .iter()
            .try_for_each(|name| write!(f, " ({name})"))
    }
}

/// A hit between its neighbours on the same line. `…` stands for what was left out.
#[derive(Serialize)]
pub struct Excerpt {
    pub before: String,
    pub matched: String,
    pub after: String,
}

impl Excerpt {
    /// How many bytes on each side are searched for a secret that reaches into the excerpt.
    pub const MARGIN: usize = Hit::CONTEXT + Self::SIDE;

    /// How far past the start of a hit its excerpt reads.
    pub const REACH: usize = Self::MATCHED + 2 * Self::MARGIN;

    /// The most bytes of the match itself.
    const MATCHED: usize = 1024;

    /// The most bytes on each side.
    const SIDE: usize = 160;

    /// The excerpt for the part `span` of `bytes`.
    pub fn new(bytes: &[u8], span: Range<usize>) -> Self {
        let piece = |from: usize, to: usize| {
            String::from_utf8_lossy(&bytes[from.min(bytes.len())..to.min(bytes.len())])
        };
        let held_end = span.end.min(span.start + Self::MATCHED + Self::MARGIN);
        let mut whole = piece(span.start.saturating_sub(Self::MARGIN), span.start).into_owned();
        let start = whole.len();
        whole += &piece(span.start, held_end);
        let end = whole.len();
        whole += &piece(held_end, held_end + Self::MARGIN);

        let line_start = whole[..start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let line_end = whole[end..]
            .find(['\n', '\r'])
            .map_or(whole.len(), |at| end + at);
        let boundary = |at: usize| whole.floor_char_boundary(at);
        let from = boundary(start.saturating_sub(Self::SIDE)).max(line_start);
        let cut = boundary(end.min(start + Self::MATCHED));
        let to = boundary(line_end.min(end + Self::SIDE));

        let is_clean = secrets::spans(&whole)
            .iter()
            .all(|secret| secret.end <= from || to <= secret.start);
        let part = |range: Range<usize>| match is_clean {
            true => whole[range].to_owned(),
            false => secrets::redact_range(&whole, range),
        };
        let dots = |left_out: bool| if left_out { "…" } else { "" };
        Self {
            before: dots(from > line_start).to_owned() + &part(from..start),
            matched: part(start..cut) + dots(cut < end),
            after: match cut < end {
                true => String::new(),
                false => part(end..to) + dots(to < line_end),
            },
        }
    }
}
