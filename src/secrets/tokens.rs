//! Tokens known by their form: a vendor's prefix, or characters that look drawn at random.

use std::ops::Range;

use super::{list, long_runs, run_end, runs};

pub(super) fn find(text: &str, spans: &mut Vec<Range<usize>>) {
    let is_dotted = |byte| is_token(byte) || byte == b'.';
    for run in long_runs(text, 11, is_dotted) {
        spans.extend(prefixed(text, run));
    }
    let is_base64 = |byte| is_token(byte) || matches!(byte, b'+' | b'/');
    for run in long_runs(text, 20, is_base64) {
        // The end of a host's name and the first folders are not part of a token in the path.
        let start = match text[..run.start].ends_with('.') {
            true => run_end(text, run.start, |byte| {
                byte.is_ascii_lowercase() || byte == b'/'
            }),
            false => run.start,
        };
        let start = text[run.start..start]
            .rfind('/')
            .map_or(run.start, |at| run.start + at + 1);
        if is_random_base64(&text[start..run.end]) {
            spans.push(start..run_end(text, run.end, |byte| byte == b'='));
            continue;
        }
        for part in runs(&text[run.clone()], is_token) {
            let (at, part) = (
                run.start + part.start,
                &text[run.start + part.start..run.start + part.end],
            );
            if is_random_base64(part) {
                spans.push(at..at + part.len());
            } else {
                let words = runs(part, |byte| byte.is_ascii_alphanumeric());
                let random = words.filter(|word| is_random_word(&part[word.clone()]));
                spans.extend(random.map(|word| at + word.start..at + word.end));
            }
        }
    }
}

fn is_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The vendor's token in `run`, which may follow other words, as in `key-ghp_…`.
fn prefixed(text: &str, run: Range<usize>) -> Option<Range<usize>> {
    /// How much of a token is looked at to tell it from words.
    const SAMPLE: usize = 64;
    let prefixes = list("prefix");
    let whole = text[run.clone()].trim_end_matches('.');
    let mut starts = runs(whole, |byte| byte.is_ascii_alphanumeric());
    starts.find_map(|word| {
        let rest = &whole[word.start..];
        let prefix = prefixes.iter().find(|prefix| {
            prefix.as_bytes()[0] == rest.as_bytes()[0] && rest.starts_with(**prefix)
        })?;
        let sample = &rest[prefix.len()..rest.len().min(SAMPLE)];
        let mut parts = sample.split(['-', '_', '.']);
        let drawn = |part: &str| {
            part.len() >= 16 || part.len() >= 8 && part.contains(|c: char| c.is_ascii_digit())
        };
        (*prefix == "eyJ" && sample.len() >= 12 || parts.any(drawn))
            .then(|| run.start + word.start..run.start + whole.len())
    })
}

/// Base64 has many capitals and few stretches of lower case; names and paths are the reverse.
fn is_random_base64(token: &str) -> bool {
    if token.len() < 32 {
        return false;
    }
    let count = |test: fn(&u8) -> bool| token.bytes().filter(test).count();
    let stretches = token.split(|c: char| !c.is_ascii_lowercase()).map(str::len);
    let in_words: usize = stretches.filter(|&len| len >= 4).sum();
    count(u8::is_ascii_uppercase) * 6 >= token.len()
        && count(u8::is_ascii_lowercase) * 6 >= token.len()
        && count(u8::is_ascii_punctuation) * 6 <= token.len()
        && in_words * 3 <= token.len()
        && pieces(token) * 4 >= token.len()
}

/// Whether letters and digits alone are long hex, or change kind too often for a name.
fn is_random_word(word: &str) -> bool {
    let numbers = word
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .count();
    let tenths_per_piece = match numbers {
        _ if word.len() < 20 => return false,
        _ if word.bytes().all(|byte| byte.is_ascii_hexdigit()) => return word.len() >= 32,
        // No name is this long.
        _ if word.len() >= 64 => return numbers > 0 || pieces(word) > 1,
        0 => 27,
        1 => 30,
        2 => 40,
        _ => 60,
    };
    word.len() * 10 <= pieces(word) * tenths_per_piece
}

/// How many words and numbers `token` would have if it were a name in camel case.
fn pieces(token: &str) -> usize {
    let starts_piece = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    };
    1 + token.as_bytes().windows(2).filter(starts_piece).count()
}
