//! Finds secrets in text, so that no output repeats them.
//!
//! A secret is known by its form (a private key, a BIP-39 phrase, a vendor's prefix, random-looking
//! characters) or by its label (`password=`, `Bearer`, a URL's userinfo). Each detector is one
//! linear pass, and the word lists are in `data/secrets.txt`. In doubt it redacts: a hash cannot be
//! told from a key in hex, so both go.

mod keys;
mod labelled;
mod mnemonic;
mod pem;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use crate::tools::entries;
pub(crate) use labelled::is_secret_name;

const PLACEHOLDER: &str = "[REDACTED]";

/// The parts of `text` that are secret, in order and without overlap.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut add = |found: Found| spans.push(found.span);
    pem::find(text, &mut add);
    keys::find(text, "", &mut add);
    mnemonic::find(text, &mut add);
    tokens::find(text, &mut spans);
    labelled::find(text, &mut spans);
    spans.retain(|span| !span.is_empty());
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    spans
}

/// `text` with each secret replaced by a placeholder.
///
/// ```
/// let redacted = prompt_defense::secrets::redact("curl -u ann:hunter2 https://x.example/a");
/// assert_eq!(redacted, "curl -u ann:[REDACTED] https://x.example/a");
/// ```
pub fn redact(text: &str) -> Cow<'_, str> {
    let spans = spans(text);
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(replace(text, 0..text.len(), &spans))
}

/// The part `range` of `text`, redacted. A secret that only reaches into the range is replaced too.
///
/// # Panics
///
/// If `range` is not a slice of `text`.
pub fn redact_range(text: &str, range: Range<usize>) -> String {
    replace(text, range, &spans(text))
}

fn replace(text: &str, range: Range<usize>, spans: &[Range<usize>]) -> String {
    let mut redacted = String::new();
    let mut at = range.start;
    for span in spans
        .iter()
        .filter(|span| span.start.max(range.start) < span.end.min(range.end))
    {
        redacted.push_str(&text[at..span.start.max(at)]);
        redacted.push_str(PLACEHOLDER);
        at = span.end.min(range.end);
    }
    redacted + &text[at..range.end]
}

/// Whether `text` holds a private key. `label` is the name of the field that `text` is the value of.
pub(crate) fn has_private_key(text: &str, label: &str) -> bool {
    let mut any = false;
    let mut note = |found: Found| any |= found.confirmed;
    pem::find(text, &mut note);
    keys::find(text, label, &mut note);
    any
}

/// Whether `text` holds a BIP-39 phrase with a valid checksum.
pub(crate) fn has_mnemonic(text: &str) -> bool {
    let mut any = false;
    mnemonic::find(text, &mut |found| any |= found.confirmed);
    any
}

/// What may be a key or a phrase. It is always redacted, but is a signal only when confirmed.
struct Found {
    span: Range<usize>,
    confirmed: bool,
}

/// The words under `heading` in `data/secrets.txt`.
fn list(heading: &str) -> &'static [&'static str] {
    static LISTS: LazyLock<Vec<(&str, Vec<&str>)>> = LazyLock::new(|| {
        let all: Vec<_> = entries(include_str!("../../data/secrets.txt")).collect();
        let sections = all.chunk_by(|a, b| a.0 == b.0);
        sections
            .map(|rows| (rows[0].0, rows.iter().map(|row| row.1).collect()))
            .collect()
    });
    let found = LISTS.iter().find(|(name, _)| *name == heading);
    &found.expect("secrets.txt has this heading").1
}

fn is_listed(heading: &str, word: &str) -> bool {
    list(heading)
        .iter()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The longest runs of ASCII bytes that `belongs` accepts, without the tail of a leading escape
/// such as `\n` or `%20`.
fn runs(text: &str, belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + bytes[at..].iter().position(|&byte| belongs(byte))?;
            let escape = start
                .checked_sub(1)
                .map_or(0, |before| escape_len(&bytes[before..]));
            if escape > 0 {
                at = start - 1 + escape;
                continue;
            }
            at = run_end(text, start, &belongs);
            return Some(start..at);
        }
    })
}

/// Those [`runs`] that have at least `len` bytes. Most of the text is never looked at.
fn long_runs(
    text: &str,
    len: usize,
    belongs: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            if let Some(gap) = bytes
                .get(at..at + len)?
                .iter()
                .rposition(|&byte| !belongs(byte))
            {
                at += gap + 1;
                continue;
            }
            let escape = at
                .checked_sub(1)
                .map_or(0, |before| escape_len(&bytes[before..]));
            let run = at + escape.saturating_sub(1)..run_end(text, at, &belongs);
            at = run.end;
            if run.len() >= len {
                return Some(run);
            }
        }
    })
}

fn run_end(text: &str, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    let rest = &text.as_bytes()[start..];
    start
        + rest
            .iter()
            .position(|&byte| !belongs(byte))
            .unwrap_or(rest.len())
}

/// The length of the escaped separator that `bytes` starts with, or 0.
fn escape_len(bytes: &[u8]) -> usize {
    match bytes {
        [b'\\', b'n' | b'r' | b't', ..] => 2,
        [b'%', b'0' | b'2' | b'3', low, ..] if low.is_ascii_hexdigit() => 3,
        _ => 0,
    }
}

/// At most the last `len` bytes of `text`.
pub(crate) fn tail(text: &str, len: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(len))..]
}
