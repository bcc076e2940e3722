//! Private keys in PEM armour, whole or cut off at either end, also inside a string or a URL.

use memchr::memmem;

use super::{Found, escape_len, run_end, tail};

/// A shorter run of base64 is a word, unless it is a key's last line.
const LINE: usize = 16;

pub(super) fn find(text: &str, found: &mut impl FnMut(Found)) {
    let mut done = 0;
    for at in memmem::find_iter(text.as_bytes(), "PRIVATE") {
        if at < done {
            continue;
        }
        let rest = text[at + "PRIVATE".len()..].trim_start_matches([' ', '+']);
        let Some(rest) = rest.trim_start_matches("%20").strip_prefix("KEY") else {
            continue;
        };
        let rest = rest
            .strip_prefix(" BLOCK")
            .unwrap_or(rest)
            .trim_start_matches(' ');
        if !rest.starts_with("--") {
            continue;
        }
        let marker_end = text.len() - rest.trim_start_matches('-').len();
        let before = tail(&text[done..at], 32);
        let (begin, end) = (before.rfind("BEGIN"), before.rfind("END"));
        if begin > end {
            let body = body_after(text, marker_end);
            done = body.span.end.max(marker_end);
            found(body);
        } else if let Some(end) = end {
            // Only the lines that no beginning has claimed are left to look at.
            let marker = text[..at - before.len() + end]
                .trim_end_matches('-')
                .len()
                .max(done);
            found(body_before(text, done, marker));
            done = marker_end;
        }
    }
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=' | b'%')
}

fn body_after(text: &str, marker_end: usize) -> Found {
    let start = skip_breaks(text, marker_end);
    let (mut at, mut end, mut confirmed) = (start, start, false);
    loop {
        let rest = &text[at..];
        let headers = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"];
        if headers.iter().any(|header| rest.starts_with(header)) {
            end = run_end(text, at, |byte| !matches!(byte, b'\n' | b'\\'));
            at = skip_breaks(text, end);
            continue;
        }
        let line_end = run_end(text, at, is_base64);
        let next = skip_breaks(text, line_end);
        let after = text[next..].trim_start_matches('.').trim_start();
        let is_last = after.is_empty() || after.starts_with("--") || after.starts_with('=');
        let is_cut = rest.starts_with("MI") || confirmed && text[at..line_end].ends_with('=');
        let on_own_line = confirmed || text[marker_end..start].contains(['\n', '\\']);
        let is_key = line_end - at >= LINE || is_cut || is_last && on_own_line;
        if line_end == at || !is_key {
            return Found {
                span: start..end,
                confirmed,
            };
        }
        (at, end, confirmed) = (next, line_end, true);
    }
}

/// Skips what parts two lines of a key, as written in a file, a string literal or a quoted mail.
fn skip_breaks(text: &str, mut at: usize) -> usize {
    loop {
        at += match &text.as_bytes()[at..] {
            rest @ [b'\\', ..] => escape_len(rest).max(1),
            [b'+', b' ' | b'\r' | b'\n', ..] => 1,
            [
                b' ' | b'\t' | b'\r' | b'\n' | b'"' | b'\'' | b',' | b'>' | b'#',
                ..,
            ] => 1,
            _ => return at,
        };
    }
}

fn body_before(text: &str, floor: usize, marker: usize) -> Found {
    let lines = text.as_bytes()[floor..marker].iter().rev();
    let len = lines
        .take_while(|&&byte| is_base64(byte) || b"\r\n\\".contains(&byte))
        .count();
    let body = text[marker - len..marker].trim_ascii();
    let start = marker - text[marker - len..marker].trim_ascii_start().len();
    Found {
        span: start..start + body.len(),
        confirmed: body.len() >= 3 * LINE,
    }
}
