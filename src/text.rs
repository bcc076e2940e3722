//! Text at the edges: decodes files, and makes scanned text safe to show. It must stay text on a
//! terminal, in a trace or in a header.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

/// The text of a whole file: UTF-8, or what its byte order mark says. Invalid bytes become U+FFFD.
///
/// ```
/// assert_eq!(prompt_defense::text::decode(b"\xFF\xFEo\0k\0"), "ok");
/// assert_eq!(prompt_defense::text::decode(b"\xEF\xBB\xBFok"), "ok");
/// ```
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether `c` is a control, direction or invisible character, which a reader would not see.
pub fn is_unseen(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') || crate::alphabet::fold::is_invisible(c)
}

/// `text` on one line, with each [unseen](is_unseen) character written as `\n` or `\u{200b}`.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unseen) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if is_unseen(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// Serialised `json` with each [unseen](is_unseen) character in its strings written as `\u200b`.
/// It parses to the same value.
pub fn visible_json(json: &str) -> Cow<'_, str> {
    // Below a space there is only layout: JSON already escapes those characters in strings.
    let is_raw = |c: char| c > '~' && is_unseen(c);
    if !json.contains(is_raw) {
        return Cow::Borrowed(json);
    }
    let mut shown = String::with_capacity(json.len() + 16);
    for c in json.chars() {
        if is_raw(c) {
            let mut units = [0; 2];
            shown.extend(
                c.encode_utf16(&mut units)
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The longest start of `text` that has whole graphemes and at most `max_chars` characters.
pub fn cut(text: &str, max_chars: usize) -> &str {
    let mut chars = 0;
    let end = text.grapheme_indices(true).find(|(_, grapheme)| {
        chars += grapheme.chars().count();
        chars > max_chars
    });
    &text[..end.map_or(text.len(), |(at, _)| at)]
}
