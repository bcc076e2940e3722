//! Classes that are known by their form: addresses, numbers, identifiers and encoded runs.

use std::ops::Range;

use crate::alphabet::key;
use crate::alphabet::units::Unit;
use crate::alphabet::{
    SMUGGLED_END, SMUGGLED_START, byte_table, is_base64_byte, is_word_byte, run_len,
};
use crate::rules::tables::{ClassId, known};

/// The shortest base64 run that is a hit.
pub const BLOB_LENGTH: usize = 120;
/// The most of a run that its hit covers.
const MAX_RUN_SPAN: usize = 768;
/// The shortest smuggled text that is a hit. A flag has seven tags at most.
const SMUGGLED_LENGTH: usize = 12;
/// The shortest mix of letters and digits that is taken for a key.
const TOKEN_LENGTH: usize = 10;

/// The marks that join the words of an address or a name.
static JOINS: [bool; 256] = byte_table!(byte => matches!(byte, b'.' | b'_' | b'-' | b'+' | b':'));

/// Reports each shape that starts at the ASCII word `start`, with the unit after it.
#[inline(always)]
pub fn find(text: &[u8], units: &[Unit], start: usize, report: impl FnMut(ClassId, usize)) {
    let unit = &units[start];
    if !unit.is_plain
        | text
            .get(unit.end as usize)
            .is_some_and(|&next| JOINS[usize::from(next)])
    {
        find_closely(text, units, start, report);
    }
}

#[inline]
fn find_closely(text: &[u8], units: &[Unit], start: usize, mut report: impl FnMut(ClassId, usize)) {
    let word = &text[units[start].range()];
    if !units[start].is_plain {
        let signs = || {
            word.iter()
                .take(64)
                .filter(|byte| !byte.is_ascii_alphabetic())
        };
        if word
            .strip_prefix(b"$")
            .unwrap_or(word)
            .iter()
            .take(64)
            .all(u8::is_ascii_digit)
        {
            report(known::NUMBER, start + 1);
        } else if word.len() >= TOKEN_LENGTH && signs().nth(1).is_some() {
            report(known::TOKEN, start + 1);
        } else if word.len() >= 3 && word[0] == b'@' {
            report(known::EMAIL, start + 1);
        }
    }
    let Range { start: from, end } = units[start].range();
    let goes_on = matches!(text[end..], [mark, next, ..]
        if JOINS[usize::from(mark)] && (next.is_ascii_alphanumeric() || matches!(next, b'/' | b'\\')));
    let is_inside =
        matches!(text[..from], [.., before, b'.' | b'_' | b'-' | b'+'] if is_word_byte(before));
    if goes_on
        && !is_inside
        && let Some((shape, len)) = compound(&text[from..text.len().min(from + 512)], word.len())
    {
        let count = units[start..]
            .iter()
            .take(known::SHAPE_UNITS)
            .take_while(|unit| (unit.start as usize) < from + len)
            .count();
        report(shape, start + count);
    }
}

/// The shape and length of the joined words that `text` starts with.
fn compound(text: &[u8], first_word: usize) -> Option<(ClassId, usize)> {
    let (first, rest) = text.split_at_checked(first_word)?;
    if matches!(rest, [b':', b'/' | b'\\', b'/', ..]) || first.eq_ignore_ascii_case(b"www") {
        let ends = |byte: u8| {
            b"\"'<>)]"
                .iter()
                .fold(false, |ends, &mark| ends | (byte == mark))
        };
        return Some((
            known::URL,
            run_len(text, |byte| byte.is_ascii_graphic() & !ends(byte)),
        ));
    }
    let mut len = first_word;
    while let [b'.' | b'_' | b'-' | b'+' | b'\\', next, ..] = text[len..]
        && (is_word_byte(next) || next == b'_')
    {
        len += 1 + key::word_len(&text[len + 1..]);
    }
    let name = &text[..len];
    let letters = name
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_alphabetic())
        .count();
    let shape = match name[..len - letters] {
        [.., b'.'] if letters >= 2 && name.contains(&b'@') => known::EMAIL,
        [.., b'.'] if letters >= 2 => known::HOST,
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
    // The rest of a longer run or word, of a URL or of a token with dots and dashes in it.
    let is_continued = match *before {
        [.., last] if is_base64_byte(last) || last == b'\\' => true,
        [.., last] if is_word_byte(last) && start == at => true,
        [.., other, b'.' | b'-' | b'_' | b'%'] => other.is_ascii_graphic(),
        _ => false,
    };
    if is_continued || is_inline_file(before) {
        return None;
    }
    let len = run_len(
        &text[start..text.len().min(start + MAX_RUN_SPAN)],
        is_base64_byte,
    );
    let run = &text[start..start + len];
    let digits = run.strip_prefix(b"0x").unwrap_or(run);
    let is_hash = digits.iter().all(u8::is_ascii_hexdigit) && digits.iter().any(u8::is_ascii_digit);
    let is_jwt = run.starts_with(b"eyJ") && text.get(start + len) == Some(&b'.');
    (len >= BLOB_LENGTH && !is_hash && !is_jwt).then_some(start..start + len)
}

/// Whether `before` opens a `data:` URL of something other than text.
fn is_inline_file(before: &[u8]) -> bool {
    before.trim_ascii_end().ends_with(b"base64,")
        && !memchr::memmem::rfind(before, b"data:")
            .is_some_and(|url| before[url..].starts_with(b"data:text"))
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
