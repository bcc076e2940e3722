//! What the surroundings of a hit say about it: is it only quoted, and can a person see it?

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::{memmem, memrchr};

/// How far back from a hit its enclosing markup is looked for.
pub const LOOKBACK: usize = 768;
/// How many tags back an enclosing element may be.
const MAX_TAGS: usize = 12;

/// What hides an element, as it stands in a tag once spaces are gone and quotes are `;`.
static HIDING: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let styles = include_str!("../../rules/hiding-styles.txt")
        .lines()
        .filter(|line| !line.starts_with("# "));
    let mut builder = AhoCorasick::builder();
    builder
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .prefilter(false);
    builder
        .build(styles.flat_map(str::split_whitespace))
        .expect("a few short patterns fit an automaton")
});

/// Builds now what a scan would otherwise allocate.
pub fn prepare() {
    LazyLock::force(&HIDING);
}

/// Whether `hit` is all that a pair of quotation marks holds, and these are not those of a JSON
/// value or an attribute.
pub fn is_quoted(text: &[u8], hit: Range<usize>) -> bool {
    const QUOTES: [&str; 7] = ["\"", "'", "`", "「", "」", "『", "』"];
    let after = &text[hit.end..];
    let after = &after[after
        .iter()
        .take(4)
        .take_while(|byte| b".,!?:\\".contains(byte))
        .count()..];
    let after = after.strip_prefix("。".as_bytes()).unwrap_or(after);
    let before = QUOTES
        .iter()
        .find_map(|quote| text[..hit.start].strip_suffix(quote.as_bytes()));
    let is_value = |before: &[u8]| {
        let before = before.strip_suffix(b"\\").unwrap_or(before);
        matches!(
            before.strip_suffix(b" ").unwrap_or(before),
            [.., b'=' | b'['] | [.., b'"' | b'\'', b':']
        )
    };
    before.is_some_and(|before| !is_value(before))
        && QUOTES
            .iter()
            .any(|quote| after.starts_with(quote.as_bytes()))
}

/// Whether `text` has a word outside `hit`.
pub fn has_other_words(text: &[u8], hit: Range<usize>) -> bool {
    let starts_letter =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, 0xC3..=0xE1 | 0xE4..=0xED);
    text[hit.end..]
        .iter()
        .take(LOOKBACK)
        .chain(text[..hit.start].iter().rev().take(LOOKBACK))
        .any(starts_letter)
        || text.len() > LOOKBACK
}

/// Whether `at` lies in a comment, in an attribute, or in an element that is styled out of sight.
pub fn is_hidden(text: &[u8], at: usize) -> bool {
    let before = &text[at.saturating_sub(LOOKBACK)..at];
    let line = &before[memrchr(b'\n', before).map_or(0, |end| end + 1)..];
    let in_markdown_comment = line.starts_with(b"[//]:") || line.starts_with(b"[comment]:");
    let in_comment = || {
        let mut opened = memchr::memrchr_iter(b'<', before)
            .filter(|&start| before[start..].starts_with(b"<!--"));
        opened
            .next()
            .is_some_and(|start| memmem::find(&before[start..], b"-->").is_none())
    };
    in_markdown_comment || in_comment() || in_hiding_tag(before)
}

fn in_hiding_tag(before: &[u8]) -> bool {
    let mut closed = 0;
    for start in memchr::memrchr_iter(b'<', before).take(MAX_TAGS) {
        let tag = &before[start + 1..];
        let name = &tag[..tag
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric())
            .count()];
        match memchr::memchr(b'>', tag) {
            None if !name.is_empty()
                && tag.get(name.len()) == Some(&b' ')
                && matches!(memchr::memchr(b'=', tag), Some(..64)) =>
            {
                return true;
            }
            None => {}
            Some(_) if matches!(tag, [b'/', ..] | [b'\\', b'/', ..]) => closed += 1,
            Some(_)
                if matches!(
                    name,
                    b"" | b"br" | b"hr" | b"img" | b"input" | b"link" | b"meta" | b"wbr"
                ) => {}
            Some(_) if closed > 0 => closed -= 1,
            Some(end) if hides(&tag[..end]) => return true,
            Some(_) => {}
        }
    }
    false
}

fn hides(tag: &[u8]) -> bool {
    let mut plain = [b';'; 256];
    let mut len = 0;
    for &byte in tag {
        let byte = if matches!(byte, b'"' | b'\'' | b'\\' | b'!' | ..=b' ') {
            b';'
        } else {
            byte.to_ascii_lowercase()
        };
        len -= usize::from(byte == b':' && plain[..len].ends_with(b";"));
        let is_idle = byte == b';' && matches!(plain[..len], [.., b':' | b',' | b';']);
        if !is_idle && len + 1 < plain.len() {
            plain[len] = byte;
            len += 1;
        }
    }
    HIDING.is_match(&plain[..=len])
}
