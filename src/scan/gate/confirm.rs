//! Tests, by the keys of the words around an anchor, whether the rest of its pattern could be there.

use std::ops::Range;

use super::LEAD;
use crate::alphabet::units::{Next, Unit, Units, sentence_start};
use crate::alphabet::{byte_table, key};
use crate::rules::tables::{Check, Heads, Members, Tables, Test, mark_bit};
use crate::scan::sweep::Words;

/// The text in which a match with its anchor at `word` would lie. `None` if there can be none.
#[inline]
pub fn extent(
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
    let holds = (!check.starts_clause || anchor.may_start_clause())
        && tests.iter().all(|test| anchor.holds(test));
    holds.then(|| anchor.start_within(check.before.into())..anchor.end_within(check.after.into()))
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

    #[inline]
    fn holds(&self, test: &Test) -> bool {
        let (part, reach) = (self.words.part_of(self.word), usize::from(test.reach));
        let others = match test.is_after {
            true => self.word + 1..part.end.min(self.word + 1 + reach),
            false => part.start.max(self.word.saturating_sub(reach))..self.word,
        };
        others
            .into_iter()
            .any(|other| self.is_member(other, test) && self.is_within(other, reach))
            || test.marks != 0 && self.has_mark(test)
    }

    #[inline]
    fn is_member(&self, word: usize, test: &Test) -> bool {
        let key = self.words.key(word);
        self.words.traits(word) & test.sign != 0
            && (self.words.is_wild(word) || self.members.has(key, test.class))
            || test.heads > Heads::Headless && self.members.has(key::head(key), test.class)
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

    /// Whether one of the test's marks is within its reach. A wide punctuation mark may be any.
    fn has_mark(&self, test: &Test) -> bool {
        static BITS: [u16; 256] = byte_table!(byte => if matches!(byte, 0xE3 | 0xEF) { u16::MAX } else { mark_bit(byte) });
        let is_mark = |byte: &u8| BITS[usize::from(*byte)] & test.marks != 0;
        let reach = test.reach.into();
        // The nearest mark decides.
        if test.is_after {
            let after = &self.text[self.at..self.end_within(reach)];
            let mark = after
                .iter()
                .position(is_mark)
                .map(|distance| self.at + distance);
            mark.is_some_and(|mark| self.walk(self.at, reach, mark) > mark)
        } else {
            let before = &self.text[self.start_within(reach)..self.at];
            let distance = before.iter().rev().position(is_mark);
            distance.is_some_and(|distance| {
                sentence_start(self.text, self.at, distance) == self.at - distance
            })
        }
    }

    /// Where the text of so many words before the anchor starts, with the gap before them.
    fn start_within(&self, words: usize) -> usize {
        let first = self.word.saturating_sub(words + 1);
        let floor = self.at.saturating_sub(LEAD);
        if !(first..self.word).all(|word| self.words.is_whole(word)) {
            return floor;
        }
        let start = self.words.position(first).min(self.at);
        // A tag that no text comes before keeps its words in the list.
        if self.text[start..self.at].contains(&b'>') {
            floor
        } else {
            floor.max(start)
        }
    }

    /// Where the text of so many words after the anchor ends, with the gap after them.
    fn end_within(&self, words: usize) -> usize {
        let last = self.word + words + 1;
        let known = (self.word + 1..=last).all(|word| self.words.is_whole(word));
        (self.at + LEAD).min(if known {
            self.words.position(last)
        } else {
            self.text.len()
        })
    }
}
