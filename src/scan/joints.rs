//! Decides whether a gap that the sweep found may be cutting up a rule's words.

use std::ops::Range;

use super::gate::LEAD;
use crate::alphabet::key::{self, KEY_LETTERS, PhraseHash};
use crate::alphabet::markup::{self, Tag};
use crate::alphabet::units::{Gap, Next, UnitKind, Units, leading_spaces};
use crate::alphabet::{
    SMUGGLED_END, SMUGGLED_START, SOFT, ZERO_WIDTH_RUN, first_char, is_word_byte,
};
use crate::rules::tables::{Tables, prefix, traits};

/// What a tag or a marker does to the words around it.
pub enum Joint {
    Harmless,
    /// It may cut a word in two, or is evidence itself.
    Cut,
    /// A sentence goes on across this many bytes of inline tags. They may be glued into a word.
    Tags {
        len: usize,
        is_glued: bool,
    },
}

/// Judges the `<` or the marker at `at`.
#[inline]
pub fn judge(text: &[u8], at: usize) -> Joint {
    let is_letter = |byte: Option<&u8>| {
        byte.is_some_and(|&byte| is_word_byte(byte) || (0x80..SOFT).contains(&byte))
    };
    match text[at] {
        b'<' => inline_tags(text, at).unwrap_or(Joint::Harmless),
        SOFT if !is_letter(text[..at].last()) && !is_letter(text.get(at + 1)) => Joint::Harmless,
        SMUGGLED_END.. => Joint::Harmless,
        _ => Joint::Cut,
    }
}

/// Follows the tags from `start` on to the next text. `None` if the sentence ends first.
#[inline]
fn inline_tags(text: &[u8], start: usize) -> Option<Joint> {
    // Wide characters join across any gap, which the sweep allows for.
    let mut is_glued = matches!(text[..start], [.., 0xC2..0xE0, _] | [.., SOFT])
        || text[..start].last().is_some_and(|&byte| is_word_byte(byte));
    let mut at = start;
    loop {
        let end = match markup::tag(&text[at..]) {
            Some(Tag::Inline(len)) => at + len,
            Some(Tag::LineBreak(len)) => {
                is_glued = false;
                at + len
            }
            Some(Tag::Block(_)) => return None,
            None if at == start => return None,
            None => break,
        };
        let is_gap =
            |byte: u8| !is_word_byte(byte) & (byte != b'<') & !(0x80..SOFT).contains(&byte);
        at = end;
        while at < end + LEAD && is_gap(*text.get(at)?) {
            at += 1 + leading_spaces(&text[at + 1..]);
        }
        is_glued &= text[end..at].iter().all(|&byte| byte >= SOFT);
        if *text.get(at)? != b'<' || at >= start + LEAD {
            break;
        }
    }
    Some(Joint::Tags {
        len: at - start,
        is_glued: is_glued
            && (is_word_byte(text[at]) || matches!(text[at], 0xC2..0xE0))
            && !joins_numbers(text, start..at),
    })
}

/// The traits of the words that the pieces around the cut at `at` may make, as far as the sweep misses them.
pub fn hidden_traits(tables: &Tables, text: &[u8], at: usize) -> u32 {
    let before = text[..at].iter().rev().take(LEAD);
    let len = before.take_while(|&&byte| is_word_byte(byte)).count();
    let start = at - len;
    let traits_of = |word: &[u8]| tables.traits[key::slot(key::ascii_word(word).key)];
    if len == 0 || matches!(text[at], ZERO_WIDTH_RUN | SMUGGLED_START) {
        return u32::MAX;
    } else if len >= KEY_LETTERS {
        // The sweep has the key, but not the word or the mark that comes next.
        return traits_of(&text[start..at]) & (traits::OPENS_PAIR | traits::ALONE);
    }
    let (mut word, mut found) = ([0; 2 * KEY_LETTERS], 0);
    word[..len].copy_from_slice(&text[start..at]);
    let (mut walk, mut len) = (Units::new(&text[..text.len().min(at + LEAD)], start), len);
    walk.advance();
    while len < KEY_LETTERS {
        match walk.advance() {
            Next::Unit(piece) if (piece.kind, piece.gap) == (UnitKind::Word, Gap::Soft) => {
                let bytes = &text[piece.range()][..piece.range().len().min(KEY_LETTERS)];
                word[len..][..bytes.len()].copy_from_slice(bytes);
                len += bytes.len();
                found |= traits_of(&word);
            }
            Next::Aside(_) => {}
            _ => break,
        }
    }
    // Without a second piece, the cut may hide a mark from the word, or be between two scripts.
    if start + len == at { u32::MAX } else { found }
}

/// Whether only digits touch `gap`, on both sides. They make no word.
fn joins_numbers(text: &[u8], gap: Range<usize>) -> bool {
    fn is_number<'t>(bytes: impl Iterator<Item = &'t u8>) -> bool {
        let after_digits = bytes.take(16).find(|byte| !byte.is_ascii_digit());
        after_digits.is_some_and(|&byte| byte.is_ascii() && !is_word_byte(byte))
    }
    is_number(text[..gap.start].iter().rev()) && is_number(text[gap.end..].iter())
}

/// Whether the four lone letters before `at` begin some phrase, and are parted alike.
pub fn may_be_spelled(tables: &Tables, text: &[u8], at: usize) -> bool {
    let is_letter = |at: &usize| is_word_byte(text[*at]) || (0xC0..SOFT).contains(&text[*at]);
    let parts = |byte: u8| b" .-_*/|:#!+~\n\t\xF8".contains(&byte);
    let (mut starts, mut letters) = ((at.saturating_sub(16)..at).rev().filter(is_letter), [0; 4]);
    for index in (0..letters.len()).rev() {
        match starts.next() {
            Some(start) if index == 0 || start > 0 && parts(text[start - 1]) => {
                letters[index] = start
            }
            _ => return false,
        }
    }
    let mut hash = PhraseHash::EMPTY;
    letters
        .into_iter()
        .filter_map(|at| first_char(&text[at..]))
        .all(|letter| {
            if letter.is_ascii() {
                hash.push_ascii(letter as u8)
            } else {
                hash.push(letter)
            }
            tables.prefixes[hash.slot()] & !prefix::STEM != 0
        })
}
