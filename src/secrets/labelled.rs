//! Secrets known by what stands before them: a name, a flag, a scheme, or the start of a URL.

use std::ops::Range;

use memchr::memmem;

use super::{PLACEHOLDER, is_listed, list, run_end, runs, tail};
use crate::tools::words;

/// The longest value or userinfo that is looked at. Longer ones are known by their form.
const VALUE_BYTES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Strong,
    Weak,
    Vague,
}

/// Whether a variable or field of this name holds a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    label(name).is_some_and(|label| label != Label::Vague)
}

fn label(name: &str) -> Option<Label> {
    let name = tail(name, 48).trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let letters = || {
        name.bytes()
            .rev()
            .filter(u8::is_ascii_alphanumeric)
            .map(|byte| byte.to_ascii_lowercase())
    };
    let last = letters().next()?;
    let ends_name = |word: &&str| {
        word.as_bytes().last() == Some(&last) && word.bytes().rev().eq(letters().take(word.len()))
    };
    if list("label").iter().any(ends_name) {
        return Some(Label::Strong);
    }
    let word = words(name).last()?;
    let weak = is_listed("weak-label", word).then_some(Label::Weak);
    weak.or_else(|| is_listed("vague-label", word).then_some(Label::Vague))
}

pub(super) fn find(text: &str, spans: &mut Vec<Range<usize>>) {
    spans.extend(memmem::find_iter(text.as_bytes(), "://").filter_map(|at| userinfo(text, at + 3)));
    let mut done = 0;
    let mut takes_password = false;
    for name in runs(text, |byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
    }) {
        if name.start < done {
            continue;
        }
        let word = &text[name.clone()];
        takes_password |= is_listed("takes-password", word);
        let found = after_flag(text, &name, takes_password)
            .or_else(|| after_scheme(text, &name))
            .or_else(|| after_name(text, &name, label(word)?));
        if let Some(span) = found {
            done = span.end;
            spans.push(span);
        }
    }
    if !text.is_ascii() {
        for label in list("han-label") {
            let names = text
                .match_indices(label)
                .map(|(at, _)| at..at + label.len());
            spans.extend(names.filter_map(|name| after_name(text, &name, Label::Strong)));
        }
    }
}

/// The `user:password` of a URL whose authority begins at `start`.
fn userinfo(text: &str, start: usize) -> Option<Range<usize>> {
    let url = value_at(text, start, b"\"'<>`");
    let url = &text[url];
    let authority = url.split(['/', '?', '#']).next()?;
    let end = authority.rfind('@').or_else(|| {
        // What follows the colon is no port, so a password with a slash in it may go on.
        let (_, port) = authority
            .rsplit_once(':')
            .filter(|_| !authority.starts_with('['))?;
        url.find('@')
            .filter(|_| !port.bytes().all(|byte| byte.is_ascii_digit()))
    })?;
    Some(start..start + end)
}

/// The password of `-u user:password`, or of `-p password` for a program that takes one.
fn after_flag(text: &str, name: &Range<usize>, takes_password: bool) -> Option<Range<usize>> {
    let flag = &text[name.clone()];
    let after = |len| {
        let start = run_end(text, name.start + len, |byte| matches!(byte, b' ' | b'='));
        quoted_or_bare(text, start, b"\"'`").0
    };
    if takes_password && flag.starts_with("-p") {
        return Some(after(2)).filter(|value| {
            !text[value.clone()].starts_with('-') && !is_reference(&text[value.start..])
        });
    }
    let value = match flag {
        "--user" | "--proxy-user" | "--auth" | "-U" | "-a" => after(flag.len()),
        _ if flag.starts_with("-u") => after(2),
        _ if flag.starts_with('-') && flag.ends_with('u') && flag.len() <= 6 => after(flag.len()),
        _ => return None,
    };
    let password = value.start + text[value.clone()].find(':')? + 1;
    let rest = &text[password..value.end];
    (!rest.starts_with("//") && !is_reference(rest)).then_some(password..value.end)
}

/// The value of `Bearer value`.
fn after_scheme(text: &str, name: &Range<usize>) -> Option<Range<usize>> {
    let rest = &text[name.end..];
    let gap = if rest.starts_with("%20") {
        3
    } else {
        rest.len() - rest.trim_start_matches(' ').len()
    };
    if gap == 0 || !is_listed("scheme", &text[name.clone()]) {
        return None;
    }
    let value = value_at(text, name.end + gap, b"\"'`,;&\\<>)");
    let shown = &text[value.clone()];
    let in_header = tail(&text[..name.start], 24)
        .to_ascii_lowercase()
        .contains("authorization");
    let secret = in_header || looks_drawn(shown) || shown.len() >= 20 && !shown.contains('/');
    (secret && !is_reference(shown)).then_some(value)
}

/// The value of `name=value`, `"name": "value"`, `--name value` or `name is value`.
fn after_name(text: &str, name: &Range<usize>, label: Label) -> Option<Range<usize>> {
    let word = &text[name.clone()];
    let rest = text[name.end..].trim_start_matches(['\\', '"', '\'', ']', '*']);
    let spaced = rest.trim_start_matches([' ', '\t']);
    let signs = [
        "=>", ":=", "=", ":", "：", "%3D", "%3d", ">", "is ", "是", "为", "為",
    ];
    let sign = signs
        .into_iter()
        .find(|sign| spaced.starts_with(sign))
        .unwrap_or_default();
    if sign.is_empty() && spaced.len() == rest.len() {
        return None;
    }
    let start = text.len()
        - spaced[sign.len()..]
            .trim_start_matches([' ', '\t', '*', ':', '：'])
            .len();
    let in_query = text[..name.start].ends_with(['?', '&', '#']);
    let stops: &[u8] = if in_query || sign == ">" {
        b"\"'`&#<>)\\"
    } else {
        b"\"'`"
    };
    let (mut value, quoted) = quoted_or_bare(text, start, stops);
    let shown = &text[value.clone()];
    let is_scheme = is_listed("scheme", shown.split(' ').next()?)
        && (shown.contains(' ') || text[value.end..].starts_with(' '));
    if shown.is_empty() || is_reference(shown) || is_scheme || shown.starts_with('=') {
        return None;
    }
    if !quoted && sign == ":" && tail(word, 6).eq_ignore_ascii_case("cookie") && shown.contains('=')
    {
        value.end = run_end(text, start, |byte| !b"\r\n\"'".contains(&byte));
    }
    let assigns = matches!(sign, "=" | "=>" | ":=" | "%3D" | "%3d")
        || sign == ">" && text[value.end..].starts_with("</");
    let is_colon = matches!(sign, ":" | "：");
    let ends_line = text[value.end..]
        .chars()
        .next()
        .is_none_or(|c| "\r\n\"'".contains(c));
    let is_flag = sign.is_empty() && word.starts_with('-') && !shown.starts_with('-');
    let in_netrc = sign.is_empty()
        && word == "password"
        && tail(&text[..name.start], 64).contains("login ")
        && ends_line;
    let is_address = shown.contains("://") || shown.starts_with(['/', '~', '.']);
    let secret = match label {
        Label::Strong if assigns || is_flag || in_netrc || quoted && is_colon => true,
        Label::Strong => !is_address && (looks_drawn(shown) || is_colon && ends_line),
        Label::Weak if assigns && (in_query || word.ends_with("PASS")) => true,
        Label::Weak => {
            !is_address
                && looks_drawn(shown)
                && (assigns || is_colon || word.starts_with('-') || shown.len() >= 12)
        }
        Label::Vague => assigns && shown.len() >= 12 && looks_drawn(shown),
    };
    secret.then_some(value)
}

/// The value at `start` without its quotes, and whether it had any.
fn quoted_or_bare(text: &str, start: usize, stops: &[u8]) -> (Range<usize>, bool) {
    let bytes = text.as_bytes();
    let escaped = usize::from(bytes.get(start) == Some(&b'\\'));
    let Some(&quote @ (b'"' | b'\'' | b'`')) = bytes.get(start + escaped) else {
        return (value_at(text, start, stops), false);
    };
    let first = start + escaped + 1;
    let mut inside = text[first..].char_indices().map(|(at, c)| (first + at, c));
    let end = inside.find(|&(at, c)| {
        let closes = c == char::from(quote) && (escaped == 1 || bytes[at - 1] != b'\\');
        closes || c == '\n' || at - first >= VALUE_BYTES
    });
    let end = end.map_or(text.len(), |(at, _)| at);
    (
        first..first + text[first..end].trim_end_matches('\\').len(),
        true,
    )
}

/// The printable ASCII from `start` up to one of `stops`, or a word in another alphabet.
fn value_at(text: &str, start: usize, stops: &[u8]) -> Range<usize> {
    let ends = |c: char| match u8::try_from(c) {
        Ok(byte) if c.is_ascii() => !byte.is_ascii_graphic() || stops.contains(&byte),
        // Chinese has no spaces to end a value.
        _ => !c.is_alphabetic() || c >= '\u{2E80}',
    };
    let rest = &text[start..];
    let end = rest
        .char_indices()
        .find(|&(at, c)| at >= VALUE_BYTES || ends(c));
    start..start + end.map_or(rest.len(), |(at, _)| at)
}

/// Whether `value` only names a secret, as `$TOKEN` and `<password>` do. That is evidence to keep.
fn is_reference(value: &str) -> bool {
    let variable = value.strip_prefix('$').is_some_and(|name| {
        let is_capital = |byte: u8| byte.is_ascii_uppercase() || byte == b'_';
        name.starts_with(['(', '{'])
            || name.starts_with("env:")
            || name.len() > 1 && name.bytes().take(3).all(is_capital)
    });
    let blank = |open, close| {
        let name = value
            .strip_prefix(open)
            .and_then(|rest: &str| rest.split_once(close));
        name.is_some_and(|(name, _)| !name.contains(|c: char| c.is_ascii_digit()))
    };
    variable || blank('<', '>') || blank('{', '}') || value.starts_with(PLACEHOLDER)
}

/// Whether `value` is no word or small number: it has digits among letters, or scattered capitals.
fn looks_drawn(value: &str) -> bool {
    let value = value.trim_end_matches(['.', ',', ';', ':', ')', '!', '?']);
    let capitals = value.bytes().skip(1).filter(u8::is_ascii_uppercase).count();
    let mixed = capitals >= 3 && value.bytes().any(|byte| byte.is_ascii_lowercase());
    value.len() >= 6 && (mixed || value.bytes().any(|byte| byte.is_ascii_digit()))
}
