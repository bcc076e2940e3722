//! Tests, by the keys of the words around an anchor, whether the rest of its pattern could be there.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::LEAD;
use crate::alphabet::key;
use crate::alphabet::units::{Next, Unit, Units, sentence_start};
use crate::rules::tables::{Check, Heads, Members, Tables, Test};
use crate::scan::simd::masks::set_bits;
use crate::scan::sweep::Words;

/// The text in which a match with its anchor at `word` would lie. `None` if there can be none.
#[inline(always)]
pub fn extent<S: Simd>(
    simd: S,
    tables: &Tables,
    words: &Words,
    text: &[u8],
    word: usize,
    check: &Check,
) -> Option<Range<usize>> {
    let anchor = Anchor {
        members: tables.members(),
        words,
        text,
        check,
        word,
        at: words.position(word),
    };
    let tests = &tables.tests[check.tests.range()];
    if check.starts_clause && !anchor.may_start_clause() {
        return None;
    }
    // Walking the text is dear, so all tests are first made by the count of words alone.
    for walks in [false, true] {
        for test in tests {
            if !anchor.holds(simd, test, walks) {
                return None;
            }
        }
    }
    Some(anchor.start_within(check.before.into())..anchor.end_within(check.after.into()))
}

struct Anchor<'a> {
    members: Members<'a>,
    words: &'a Words,
    text: &'a [u8],
    check: &'a Check,
    word: usize,
    at: usize,
}

impl Anchor<'_> {
    /// False for a lower-case word in the middle of a clause or of a name.
    #[inline]
    fn may_start_clause(&self) -> bool {
        match self.text[..=self.at] {
            [.., last, b' ' | b'-' | b'_', b'a'..=b'z'] if last.is_ascii_alphanumeric() => {
                // A lead-in may end in a lone letter, which the sweep passes over.
                self.words.is_wild(self.word - 1)
                    || self
                        .members
                        .has(self.words.key(self.word - 1), Members::LEADS_IN)
                    || !self.text[..self.at - 2]
                        .last()
                        .is_some_and(u8::is_ascii_alphanumeric)
            }
            [.., b'.' | b'/' | b'#', b'a'..=b'z'] => false,
            _ => true,
        }
    }

    #[inline(always)]
    fn holds<S: Simd>(&self, simd: S, test: &Test, walks: bool) -> bool {
        let counts = |other| !walks || self.is_within(other, test.reach.into());
        self.has_member(simd, test, counts)
            || self
                .nearest_mark(simd, test)
                .is_some_and(|mark| !walks || self.reaches(test, mark))
    }

    /// Whether a word that `counts` may be of the test's class, among as many as it reaches.
    #[inline(always)]
    fn has_member<S: Simd>(&self, simd: S, test: &Test, counts: impl Fn(usize) -> bool) -> bool {
        let (part, reach) = (self.words.part_of(self.word), usize::from(test.reach));
        let Range { mut start, end } = match test.is_after {
            true => self.word + 1..part.end.min(self.word + 1 + reach),
            false => part.start.max(self.word.saturating_sub(reach))..self.word,
        };
        while start < end {
            let likely = match test.heads {
                Heads::AnyScript => u32::MAX,
                _ => self.words.signs().find(simd, start, test.signs()),
            };
            for other in set_bits(u64::from(likely) & ((1 << (end - start).min(32)) - 1)) {
                if self.is_member(start + other, test) && counts(start + other) {
                    return true;
                }
            }
            start += 32;
        }
        false
    }

    #[inline(always)]
    fn is_member(&self, word: usize, test: &Test) -> bool {
        let key = self.words.key(word);
        self.words.is_wild(word)
            | (self.words.traits(word) & test.sign != 0) & self.members.has(key, test.class)
            | (test.heads > Heads::Headless && self.members.has(key::head(key), test.class))
    }

    /// Whether the word `other` is in the anchor's sentence, at most `reach` units away.
    fn is_within(&self, other: usize, reach: usize) -> bool {
        let other = self.words.position(other);
        let (first, last) = (self.at.min(other), self.at.max(other));
        self.walk(first, reach, last) > last
    }

    /// How far a match can get in `reach` units after the one at `start`. It stops looking past `limit`.
    fn walk(&self, start: usize, reach: usize, limit: usize) -> usize {
        let (mut walk, mut distance) = (Units::new(self.text, start), 0);
        loop {
            let reached = walk.position();
            if reached > limit {
                return reached;
            }
            match walk.advance() {
                Next::Unit(unit) => {
                    distance += match unit.cost() {
                        Unit::BARRIER if self.check.spans_code => 1,
                        cost => cost as usize,
                    };
                    if distance > reach + 1 {
                        return unit.start as usize;
                    }
                }
                Next::Aside(_) => {}
                Next::End => return walk.position(),
            }
        }
    }

    /// The nearest of the test's marks, among as many words as it reaches. A wide punctuation mark may be any.
    #[inline(always)]
    fn nearest_mark<S: Simd>(&self, simd: S, test: &Test) -> Option<usize> {
        if test.marks == 0 {
            return None;
        }
        if test.is_after {
            let end = self.end_within(test.reach.into());
            for start in (self.at..end).step_by(32) {
                let found = marks_in(simd, &self.text[start..], test.marks);
                if found != 0 {
                    return Some(start + found.trailing_zeros() as usize)
                        .filter(|&mark| mark < end);
                }
            }
        } else {
            let (floor, mut end) = (self.start_within(test.reach.into()), self.at);
            while end > floor {
                let start = end.saturating_sub(32);
                let found = marks_in(simd, &self.text[start..end], test.marks);
                if found != 0 {
                    return Some(start + found.ilog2() as usize).filter(|&mark| mark >= floor);
                }
                end = start;
            }
        }
        None
    }

    fn reaches(&self, test: &Test, mark: usize) -> bool {
        if test.is_after {
            self.walk(self.at, test.reach.into(), mark) > mark
        } else {
            sentence_start(self.text, self.at, self.at - mark - 1) == mark + 1
        }
    }

    /// Where the text of so many words before the anchor starts, with the gap before them.
    fn start_within(&self, words: usize) -> usize {
        let first = self.word.saturating_sub(words + 1);
        let floor = self.at.saturating_sub(LEAD);
        if !self.words.are_whole(first..self.word) {
            return floor;
        }
        let start = self.words.position(first).min(self.at);
        // A tag that no text comes before keeps its words in the list.
        if memchr::memchr(b'>', &self.text[start..self.at]).is_some() {
            floor
        } else {
            floor.max(start)
        }
    }

    /// Where the text of so many words after the anchor ends, with the gap after them.
    fn end_within(&self, words: usize) -> usize {
        let last = self.word + words + 1;
        let known = self.words.are_whole(self.word + 1..last + 1);
        (self.at + LEAD).min(if known {
            self.words.position(last)
        } else {
            self.text.len()
        })
    }
}

/// A bit for each of the first 32 bytes that is one of these [`Test::MARKS`], or may start a wide mark.
#[inline(always)]
fn marks_in<S: Simd>(simd: S, text: &[u8], mut marks: u16) -> u32 {
    let bytes = match text.first_chunk::<32>() {
        Some(bytes) => u8x32::from_slice(simd, bytes),
        None => u8x32::from_fn(simd, |at| text.get(at).copied().unwrap_or(0)),
    };
    let mut found = (bytes.simd_eq(0xE3) | bytes.simd_eq(0xEF)).to_bitmask();
    while let Some(&mark) = Test::MARKS.get(marks.trailing_zeros() as usize) {
        found |= bytes.simd_eq(mark).to_bitmask();
        marks &= marks - 1;
    }
    found as u32
}
