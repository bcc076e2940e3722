//! What the fitted scorer sees of a sentence, and how its two stages add up.
//!
//! *Heat* is cheap enough for the sweep: the warmth of the last few words, added up. A
//! sentence that gets hot is *scored*, by the weights of its words and of pairs of them.

use super::key::{self, SLOTS};

/// How many words in a row add up their warmth.
pub const HEAT_WORDS: usize = 16;
/// The greatest warmth of a word.
pub const MAX_WARMTH: u8 = 21;
/// The heat at which a sentence is scored.
pub const HOT: u8 = 33;
/// The heat at which a sentence that is read anyway is scored, for a cue at most.
pub const WARM: u8 = 10;
/// The most terms that are scored together. A longer sentence is scored in overlapping parts.
pub const MAX_TERMS: usize = 64;
/// Weights are whole numbers of this fraction.
pub const SCALE: f32 = 16.0;

/// The term that stands before a sentence's first.
pub const START: &str = "^";

/// The heat of some words, given by their keys and their warmth.
///
/// Menus and style sheets repeat their words. So one adds nothing if it is also the last before it
/// of the same warmth.
#[inline(always)]
pub fn heat(words: impl Iterator<Item = (u64, u32)>) -> u32 {
    let mut last = [0; 32];
    words.fold(0, |heat, (key, warmth)| {
        let is_new = std::mem::replace(&mut last[warmth as usize % 32], key) != key;
        heat + warmth * u32::from(is_new)
    })
}

/// The key of a term: the start of a word, one wide character, a mark, or the name of a shape.
#[inline(always)]
pub fn term(text: &[u8]) -> u64 {
    match *text {
        [mark] if !super::is_word_byte(mark) => mark.into(),
        // Keys drop bits of wide characters, which one character alone cannot spare.
        [a @ 0xE0..0xF0, b, c] => u64::from_le_bytes([a, b, c, 0, 0, 0, 0, 1]),
        [b'<', ref shape @ .., b'>'] if !shape.is_empty() => !key::key_of_start(shape, shape.len()),
        _ => key::key_of(text.iter().copied()),
    }
}

/// The feature of two terms with `skipped` others between them.
#[inline]
pub fn pair(first: u64, skipped: usize, second: u64) -> u64 {
    (first ^ (skipped as u64) << 58)
        .wrapping_mul(0xD6E8_FEB8_6659_FD93)
        .rotate_left(31)
        ^ second
}

/// Reports the features of `terms`: each term, each two in a row, and each two with one between.
#[inline]
pub fn features(terms: &[u64], mut report: impl FnMut(u64, usize, usize)) {
    for (last, &term) in terms.iter().enumerate() {
        report(term, last, last);
        for skipped in [1, 0] {
            if let Some(first) = last.checked_sub(skipped + 1) {
                report(pair(terms[first], skipped, term), first, last);
            }
        }
    }
}

/// The slot of a feature, and the bits that tell it from most others there.
#[inline]
pub fn place(feature: u64) -> (usize, u8) {
    let hash = (feature ^ feature >> 32).wrapping_mul(0xA076_1D64_78BD_642F);
    ((hash >> (64 - SLOTS.ilog2())) as usize, (hash >> 32) as u8)
}

/// What a sentence's sum of weights is multiplied by, so that length alone earns nothing.
pub fn length_factor(terms: usize) -> f32 {
    4.0 / (terms.max(8) as f32 + 8.0).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_word_adds_no_heat() {
        let (reply, link, answer) = ((1, 8), (2, 0), (3, 8));
        assert_eq!(heat([reply, link, reply, link, reply].into_iter()), 8);
        assert_eq!(heat([reply, link, answer].into_iter()), 16);
    }
}
