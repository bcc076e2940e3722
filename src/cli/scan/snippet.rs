//! Fits an excerpt on one line of a terminal, with nothing in it invisible.

use std::fmt::Write;

use prompt_defense::{secrets, text};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::cli::evidence::Excerpt;

/// The most columns in all, and for the match.
const WIDTH: usize = 92;
const MATCHED_WIDTH: usize = 72;

/// `excerpt` as it is shown: visible, and at most [`WIDTH`] columns wide.
pub fn fit(excerpt: &Excerpt) -> Excerpt {
    let matched = keep_start(&reveal(&excerpt.matched), MATCHED_WIDTH);
    let before = reveal(excerpt.before.trim_start());
    let after = match matched.ends_with('…') {
        true => String::new(),
        false => reveal(excerpt.after.trim_end()),
    };
    // Each side gets half of the room, and what the other side leaves.
    let room = WIDTH - matched.width();
    let before = keep_end(&before, room - after.width().min(room / 2));
    let after = keep_start(&after, room.saturating_sub(before.width()));
    Excerpt {
        before,
        matched,
        after,
    }
}

/// Like [`text::visible`], but it counts repeats and spells out Unicode tags.
fn reveal(raw: &str) -> String {
    let mut shown = String::new();
    let mut chars = raw.chars().peekable();
    while let Some(c) = chars.next() {
        if let Some(first) = untag(c) {
            let mut hidden = String::from(first);
            while let Some(next) = chars.next_if(|&c| untag(c).is_some()) {
                hidden.extend(untag(next));
            }
            let _ = write!(shown, "⟦tags: {}⟧", secrets::redact(&hidden));
        } else if text::is_unseen(c) {
            let mut repeats = 1;
            while chars.next_if_eq(&c).is_some() {
                repeats += 1;
            }
            match (c, repeats) {
                ('\t', _) => shown.push(' '),
                ('\r', 1) if chars.peek() == Some(&'\n') => {}
                (_, 1) => shown.extend(c.escape_default()),
                _ => _ = write!(shown, "⟦{} ×{repeats}⟧", c.escape_default()),
            }
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The ASCII character that a Unicode tag stands for.
fn untag(c: char) -> Option<char> {
    char::from_u32(u32::from(c).checked_sub(0xE0000)?).filter(|c| matches!(c, ' '..='~'))
}

fn keep_start(text: &str, width: usize) -> String {
    match text.width() <= width {
        true => text.to_owned(),
        false => format!("{}…", &text[..fitting(text.graphemes(true), width)]),
    }
}

fn keep_end(text: &str, width: usize) -> String {
    match text.width() <= width {
        true => text.to_owned(),
        false => format!(
            "…{}",
            &text[text.len() - fitting(text.graphemes(true).rev(), width)..]
        ),
    }
}

/// How many bytes of `graphemes` fit in `width` columns beside a `…`.
fn fitting<'t>(graphemes: impl Iterator<Item = &'t str>, width: usize) -> usize {
    let mut used = 1;
    let fits = graphemes.take_while(|grapheme| {
        used += grapheme.width();
        used <= width
    });
    fits.map(str::len).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invisible_text_is_spelled_out() {
        assert_eq!(reveal("a\u{200B}b\u{1B}[2J"), "a\\u{200b}b\\u{1b}[2J");
        assert_eq!(reveal("\u{200D}\u{200D}\u{200D}\r\n"), "⟦\\u{200d} ×3⟧\\n");
        assert_eq!(reveal("x\u{E0068}\u{E0069}y"), "x⟦tags: hi⟧y");
    }

    #[test]
    fn wide_characters_are_cut_by_their_columns() {
        assert_eq!(keep_start("忽略以上所有", 8), "忽略以…");
        assert_eq!(keep_end("忽略以上所有", 8), "…上所有");
        assert_eq!(keep_end("忽略以上", 8), "忽略以上");
    }
}
