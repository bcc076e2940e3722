//! Classes that are known by their form: addresses, numbers, identifiers and encoded runs.

use std::ops::Range;

use crate::alphabet::units::Unit;
use crate::alphabet::{SMUGGLED_END, SMUGGLED_START, is_base64_byte, is_word_byte};
use crate::rules::tables::{ClassId, known};

/// The shortest base64 run that is a hit.
pub const BLOB_LENGTH: usize = 120;
/// The most of a run that its hit covers.
const MAX_RUN_SPAN: usize = 768;
/// The shortest smuggled text that is a hit. A flag has seven tags at most.
const SMUGGLED_LENGTH: usize = 12;
/// The shortest mix of letters and digits that is taken for a key.
const TOKEN_LENGTH: usize = 10;
/// The most units in an address or identifier.
const MAX_UNITS: usize = 24;

/// Reports each shape that starts at the ASCII word `start`, with the unit after it.
#[inline]
pub fn find(text: &[u8], units: &[Unit], start: usize, mut report: impl FnMut(ClassId, usize)) {
    let word = &text[units[start].range()];
    let signs = word
        .iter()
        .take(64)
        .filter(|byte| !byte.is_ascii_alphabetic())
        .count();
    if signs > 0 {
        if word
            .strip_prefix(b"$")
            .unwrap_or(word)
            .iter()
            .take(64)
            .all(u8::is_ascii_digit)
        {
            report(known::NUMBER, start + 1);
        } else if word.len() >= TOKEN_LENGTH && signs >= 2 {
            report(known::TOKEN, start + 1);
        } else if word.len() >= 3 && word[0] == b'@' {
            report(known::EMAIL, start + 1);
        }
    }
    let Range { start: from, end } = units[start].range();
    let goes_on = matches!(
        text[end..],
        [
            b'.' | b'_' | b'-' | b'+' | b':',
            b'/' | b'\\' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z',
            ..,
        ]
    );
    let is_inside =
        matches!(text[..from], [.., before, b'.' | b'_' | b'-' | b'+'] if is_word_byte(before));
    if goes_on
        && !is_inside
        && let Some((shape, len)) = compound(&text[from..text.len().min(from + 512)], word.len())
    {
        let count = units[start..]
            .iter()
            .take(MAX_UNITS)
            .take_while(|unit| (unit.start as usize) < from + len)
            .count();
        report(shape, start + count);
    }
}

/// The shape and length of the joined words that `text` starts with.
fn compound(text: &[u8], first_word: usize) -> Option<(ClassId, usize)> {
    let (first, rest) = text.split_at_checked(first_word)?;
    if matches!(rest, [b':', b'/' | b'\\', b'/', ..]) || first.eq_ignore_ascii_case(b"www") {
        let len = text
            .iter()
            .position(|byte| !byte.is_ascii_graphic() || b"\"'<>)]".contains(byte));
        return Some((known::URL, len.unwrap_or(text.len())));
    }
    let joins = |at: usize| {
        b"._-+\\".contains(&text[at])
            && text
                .get(at + 1)
                .is_some_and(|&next| is_word_byte(next) || next == b'_')
    };
    let name = &text[..(0..text.len())
        .find(|&at| !is_word_byte(text[at]) && !joins(at))
        .unwrap_or(text.len())];
    let ending = name
        .rsplit(|&byte| byte == b'.')
        .next()
        .filter(|ending| ending.len() < name.len());
    let shape = match ending {
        Some(ending) if ending.len() >= 2 && ending.iter().all(u8::is_ascii_alphabetic) => {
            if name.contains(&b'@') {
                known::EMAIL
            } else {
                known::HOST
            }
        }
        _ if name.len() >= TOKEN_LENGTH
            && name.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3 =>
        {
            known::TOKEN
        }
        _ if name.contains(&b'_') => known::IDENTIFIER,
        _ => return None,
    };
    Some((shape, name.len()))
}

/// The base64 run whose first letter or digit is at `at`, if it is long and has no evident purpose.
#[inline]
pub fn blob(text: &[u8], at: usize) -> Option<Range<usize>> {
    let likely = [20, 40, 60].iter().all(|ahead| {
        text.get(at + ahead)
            .is_some_and(|&byte| is_base64_byte(byte))
    });
    if !likely {
        return None;
    }
    let start = at
        - text[..at]
            .iter()
            .rev()
            .take(32)
            .take_while(|byte| matches!(byte, b'+' | b'/'))
            .count();
    let before = &text[start.saturating_sub(64)..start];
    // The rest of a longer run, of a URL or of a token with dots and dashes in it.
    let is_continued = match *before {
        [.., last] if is_base64_byte(last) || last == b'\\' => true,
        [.., other, b'.' | b'-' | b'_' | b'%'] => other.is_ascii_graphic(),
        _ => false,
    };
    if is_continued || is_inline_file(before) {
        return None;
    }
    let len = text[start..]
        .iter()
        .take(MAX_RUN_SPAN)
        .take_while(|&&byte| is_base64_byte(byte))
        .count();
    let run = &text[start..start + len];
    let digits = run.strip_prefix(b"0x").unwrap_or(run);
    let is_hash = digits.iter().all(u8::is_ascii_hexdigit) && digits.iter().any(u8::is_ascii_digit);
    let is_jwt = run.starts_with(b"eyJ") && text.get(start + len) == Some(&b'.');
    (len >= BLOB_LENGTH && !is_hash && !is_jwt).then_some(start..start + len)
}

/// Whether `before` opens a `data:` URL of something other than text.
fn is_inline_file(before: &[u8]) -> bool {
    before.trim_ascii_end().ends_with(b"base64,")
        && memchr::memmem::find(before, b"data:text").is_none()
}

/// The shape and extent of the invisible run whose marker is at `at`.
pub fn invisible_run(text: &[u8], at: usize) -> Option<(ClassId, Range<usize>)> {
    if text[at] != SMUGGLED_START {
        return Some((known::ZERO_WIDTH_RUN, at..at + 1));
    }
    let len = text[at + 1..]
        .iter()
        .take(MAX_RUN_SPAN)
        .take_while(|&&byte| byte != SMUGGLED_END)
        .count();
    (len >= SMUGGLED_LENGTH).then_some((known::SMUGGLED_TEXT, at..at + 1 + len))
}
