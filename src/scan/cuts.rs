//! Decides whether a gap that the sweep found may be cutting up a rule's words.

use std::ops::Range;

use super::gate::LEAD;
use crate::alphabet::key::{self, KEY_LETTERS, PhraseHash, Setting};
use crate::alphabet::units::{Gap, Next, Unit, UnitKind, Units};
use crate::alphabet::{
    SMUGGLED_END, SMUGGLED_START, SOFT, ZERO_WIDTH_RUN, first_char, is_word_byte,
};
use crate::rules::tables::{Tables, prefix, traits};

/// Whether the joint at `at`, which is no tag, may hide a word or is evidence itself.
pub fn char_cuts(text: &[u8], at: usize) -> bool {
    if text[at] != SOFT {
        return text[at] < SMUGGLED_END;
    }
    // Read outwards, a two-byte letter has its lead second before the marker, and first after it.
    let (before, after) = (text[..at].iter().rev(), text[at + 1..].iter());
    let ascii = [
        leading(before.clone(), is_word_byte),
        leading(after.clone(), is_word_byte),
    ];
    let is_lead = |byte| matches!(byte, 0xC2..0xE0);
    let foreign = [
        leading(before.skip(1).step_by(2), is_lead),
        leading(after.step_by(2), is_lead),
    ];
    // A lone letter may be one of a word that is spelled out.
    [ascii, foreign]
        .iter()
        .any(|sides| sides.contains(&1) || !sides.contains(&0))
}

/// How many of the first two `bytes` pass `test` in a row.
fn leading<'t>(bytes: impl Iterator<Item = &'t u8>, test: impl Fn(u8) -> bool) -> usize {
    bytes.take(2).take_while(|&&byte| test(byte)).count()
}

/// Whether the inline tags at `tags`, which leave no gap, stand inside a word.
#[inline]
pub fn tags_cut(text: &[u8], tags: Range<usize>) -> bool {
    // Wide characters join across any gap, which the sweep allows for.
    let (before, after) = (&text[..tags.start], &text[tags.end..]);
    let ends_piece = matches!(before, [.., 0xC2..0xE0, _] | [.., SOFT])
        || before.last().is_some_and(|&byte| is_word_byte(byte));
    // A number makes no word with another, or with one of another script.
    let is_foreign = matches!(after[0], 0xC2..0xE0);
    ends_piece
        && (is_foreign || is_word_byte(after[0]))
        && !(is_number(before.iter().rev()) && (is_foreign || is_number(after.iter())))
}

/// Whether `bytes` start with a word of digits alone.
fn is_number<'t>(bytes: impl Iterator<Item = &'t u8> + Clone) -> bool {
    let after_digits = bytes.clone().take(16).find(|byte| !byte.is_ascii_digit());
    bytes.take(1).all(u8::is_ascii_digit)
        && after_digits.is_some_and(|&byte| byte.is_ascii() && !is_word_byte(byte))
}

/// Whether something other than a tag comes last before `at`.
pub fn follows_text(text: &[u8], at: usize) -> bool {
    let before = text[at.saturating_sub(LEAD)..at].trim_ascii_end();
    before.last().is_some_and(|&byte| byte != b'>')
}

/// The warmth of the words that the pieces around the cut at `at` may make.
///
/// `None` if the cut may hide an anchor from the sweep, whose last word before it has `last_key`.
pub fn hidden_warmth(tables: &Tables, text: &[u8], at: usize, last_key: u64) -> Option<u32> {
    let before = &text[at.saturating_sub(LEAD)..at];
    let letters = before.iter().rev().take_while(|&&byte| is_word_byte(byte));
    let pairs = before
        .rchunks_exact(2)
        .take_while(|pair| matches!(pair, [0xC2..0xE0, _]));
    let (kind, len, key_len) = match letters.count() {
        0 => (UnitKind::ForeignWord, 2 * pairs.count(), size_of::<u64>()),
        len => (UnitKind::Word, len, KEY_LETTERS),
    };
    if len == 0 || matches!(text[at], ZERO_WIDTH_RUN | SMUGGLED_START) {
        return None;
    }
    let (mut word, mut known) = ([0; 2 * size_of::<u64>()], len.min(key_len));
    word[..known].copy_from_slice(&text[at - len..][..known]);
    let mut walk = Units::new(&text[..text.len().min(at + LEAD)], at - len);
    walk.advance();
    let (mut warmth, mut pieces) = (0, 1);
    loop {
        let piece = match walk.advance() {
            Next::Unit(piece) if (piece.kind, piece.gap) == (kind, Gap::Soft) => piece,
            Next::Aside(_) => continue,
            // Without a second piece, the cut may hide a mark from the word, or be between two scripts.
            _ => return (pieces > 1).then_some(warmth),
        };
        let is_new = known < key_len;
        if is_new {
            let bytes = &text[piece.range()][..piece.range().len().min(key_len)];
            word[known..][..bytes.len()].copy_from_slice(bytes);
            known += bytes.len();
        }
        pieces += 1;
        let key = key::key_of_start(&word, known);
        let (traits, role) = (
            tables.traits[key::slot(key)],
            tables.roles().of(key::alone(key)),
        );
        // The sweep has a key that the first piece fills, but not the word or the mark that comes next.
        let is_anchor = role.is_marked()
            || is_new && (role.checks > 0 || role.is_rot13() || traits & traits::CLOSES_PAIR != 0);
        // Later pieces cost a pattern's gap nothing, so the word before them may pair with the next too.
        if is_anchor || may_pair(tables, key, &walk) || may_pair(tables, last_key, &walk) {
            return None;
        }
        warmth = warmth.max(u32::from(is_new) * (traits & traits::WARMTH));
    }
}

/// Whether the word `key` may have a role with the next word of `walk`.
fn may_pair(tables: &Tables, key: u64, walk: &Units) -> bool {
    if tables.traits[key::slot(key)] & traits::OPENS_PAIR == 0 {
        return false;
    }
    let mut walk = walk.clone();
    loop {
        match walk.advance() {
            Next::Unit(next) if next.is_swept => {
                let pair = Setting::WordAfter(next.key).around(key);
                // That word may be cut too.
                return next.kind == UnitKind::Wide
                    || tables.likely_roles().has(pair)
                    || matches!(
                        walk.advance(),
                        Next::Aside(_) | Next::Unit(Unit { gap: Gap::Soft, .. })
                    );
            }
            Next::End => return false,
            _ => {}
        }
    }
}

/// Whether the four lone letters before `at` begin some phrase, and are parted as spelled letters are.
pub fn may_be_spelled(tables: &Tables, text: &[u8], at: usize) -> bool {
    let is_letter = |at: &usize| is_word_byte(text[*at]) || (0xC0..SOFT).contains(&text[*at]);
    let (mut starts, mut letters) = ((at.saturating_sub(16)..at).rev().filter(is_letter), [0; 4]);
    let parts = |byte: u8| b" .-_*/|:#!+~\n\t\xF8".contains(&byte);
    for index in (0..letters.len()).rev() {
        match starts.next() {
            Some(start) if index == 0 || start > 0 && parts(text[start - 1]) => {
                letters[index] = start
            }
            _ => return false,
        }
    }
    // The path of a drawing is full of lone letters and digits, unevenly spaced.
    let [first, second, third, fourth] = letters;
    let is_even = second - first == third - second && third - second == fourth - third;
    if !is_even && (text[second].is_ascii_digit() || text[third].is_ascii_digit()) {
        return false;
    }
    let mut walk = Units::new(text, first);
    let is_joined = |next: Next| match next {
        Next::Unit(unit) => matches!(unit.gap, Gap::Spelled | Gap::Soft),
        Next::Aside(_) => true,
        Next::End => false,
    };
    let mut hash = PhraseHash::EMPTY;
    let mut letters = letters.into_iter().filter_map(|at| first_char(&text[at..]));
    let begins_phrase = letters.all(|letter| {
        if letter.is_ascii() {
            hash.push_ascii(letter as u8)
        } else {
            hash.push(letter)
        }
        tables.prefixes[hash.slot()] & !prefix::STEM != 0
    });
    begins_phrase
        && matches!(walk.advance(), Next::Unit(_))
        && (0..3).all(|_| is_joined(walk.advance()))
}
