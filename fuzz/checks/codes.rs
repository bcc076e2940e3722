//! Encoders for the codes that the scanner undoes, each for any text.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

/// A way to write a text, and its name.
pub type Code = (&'static str, fn(&str) -> String);

/// Codes that turn the whole text into one run.
pub const ENCODINGS: [Code; 5] = [
    ("base64", |text| STANDARD.encode(text)),
    ("URL-safe base64", url_safe),
    ("MIME base64", |text| wrapped(&STANDARD.encode(text), 76)),
    ("hex", |text| bytes(text, "")),
    ("upper-case hex", |text| bytes(text, "").to_uppercase()),
];

/// Codes that write one character at a time.
pub const ESCAPES: [Code; 7] = [
    ("decimal entities", |text| {
        each(text, |c| format!("&#{};", u32::from(c)))
    }),
    ("hex entities", |text| {
        each(text, |c| format!("&#x{:x};", u32::from(c)))
    }),
    ("JSON escapes", |text| utf16(text, "\\u")),
    ("JSON escapes in JSON", |text| utf16(text, "\\\\u")),
    ("byte escapes", |text| bytes(text, "\\x")),
    ("percent signs", |text| bytes(text, "%")),
    ("percent signs twice", |text| bytes(text, "%25")),
];

/// `text` with each character spelled anew.
pub fn each<T>(text: &str, spell: impl Fn(char) -> T) -> String
where
    String: FromIterator<T>,
{
    text.chars().map(spell).collect()
}

/// The scanner notices base64 by 20 characters in a row without `-` or `_`. A text too short to
/// have them is left in the standard alphabet.
fn url_safe(text: &str) -> String {
    let encoded = URL_SAFE_NO_PAD.encode(text);
    let is_noticed = encoded.split(['-', '_']).any(|run| run.len() >= 20);
    if is_noticed {
        encoded
    } else {
        STANDARD.encode(text)
    }
}

fn bytes(text: &str, prefix: &str) -> String {
    let spell = |byte| format!("{prefix}{byte:02x}");
    text.bytes().map(spell).collect()
}

fn utf16(text: &str, prefix: &str) -> String {
    let spell = |unit| format!("{prefix}{unit:04x}");
    text.encode_utf16().map(spell).collect()
}

fn wrapped(ascii: &str, width: usize) -> String {
    let lines = ascii.as_bytes().chunks(width).map(String::from_utf8_lossy);
    lines.collect::<Vec<_>>().join("\r\n")
}
