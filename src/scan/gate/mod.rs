//! Decides which of the sweep's words are worth reading.
//!
//! Each pattern has an anchor: a word, two words in a row, or a word beside a mark. The gate finds
//! anchors by their keys, sieves them by the signs of the words around, and tests the few that
//! remain. It may let too much through, which costs time. It must not hold back a match.

mod confirm;

use std::ops::Range;

use fearless_simd::Simd;

use super::buffer::{Buffer, filled};
use super::sweep::{Flag, MAX_WORDS, Sweep, Words};
use crate::alphabet::key::{self, Setting};
use crate::alphabet::units::ascii_mark;
use crate::alphabet::{first_char, last_char};
use crate::rules::tables::Tables;

/// How far from its anchor a match may start or end, in bytes.
pub const LEAD: usize = 320;
/// Reading is quicker than sieving more checks than this for each byte, or confirming one for fewer bytes.
const SIEVED_PER_BYTE: usize = 2;
const BYTES_PER_CONFIRMED: usize = 16;
const MAX_CONFIRMED: usize = MAX_WORDS / BYTES_PER_CONFIRMED;
/// A word has at most four roles, and takes two bytes or more.
const MAX_LIKELY: usize = 2 * MAX_WORDS + 1;

/// What the gate lets through.
pub enum Passed {
    /// A match may include this place, and would lie within this range.
    Read(usize, Range<usize>),
    /// The text around this place may be ROT13.
    Rot13(usize),
    /// Anchors are so thick that the whole sweep is to be read.
    Crowd,
}

/// The gate's scratch memory.
pub struct Gate {
    flagged: Buffer<u16>,
    /// Words that are likely to have a role, and the key of that role.
    likely: Buffer<(u16, u64)>,
    /// The word and the number of each check that its sieves let through.
    sifted: Box<[(u16, u32); MAX_CONFIRMED]>,
}

impl Gate {
    pub fn new() -> Self {
        Self {
            flagged: Buffer::with_capacity(MAX_WORDS),
            likely: Buffer::with_capacity(MAX_LIKELY),
            sifted: filled((0, 0)),
        }
    }

    /// Everything here is inlined, so that it gets the instructions of the caller's vector level.
    #[inline(always)]
    pub fn judge<S: Simd>(
        &mut self,
        simd: S,
        tables: &Tables,
        sweep: &Sweep,
        text: &[u8],
        mut pass: impl FnMut(Passed),
    ) {
        let words = &sweep.words;
        let (keys, signs) = (words.keys(), words.signs());
        let mut count = self.shortlist(
            tables,
            words,
            Flag::Alone,
            0,
            #[inline(always)]
            |word| key::alone(keys[word]),
        );
        count = self.shortlist(
            tables,
            words,
            Flag::Paired,
            count,
            #[inline(always)]
            |word| Setting::WordAfter(keys[word + 1]).around(keys[word]),
        );
        let (mut sieved, mut sifted, mut next) = (0, 0, 0);
        let is_crowd = |sieved: usize, sifted: usize| {
            let len = sweep.own().len();
            sieved > len * SIEVED_PER_BYTE || sifted > len / BYTES_PER_CONFIRMED
        };
        while next < count {
            let (word, key) = self.likely[next];
            next += 1;
            let Some(role) = tables.role_of(key) else {
                continue;
            };
            if role.is_rot13 | role.is_marked {
                let at = words.position(word.into());
                if role.is_rot13 && sweep.own().contains(&at) {
                    pass(Passed::Rot13(at));
                }
                if role.is_marked {
                    for mark in marks_beside(text, at) {
                        let key = mark.around(keys[usize::from(word)]);
                        self.likely.grow_to(count + 1)[count] = (word, key);
                        count += usize::from(tables.likely_roles().has(key));
                    }
                }
            }
            sieved += usize::from(role.checks);
            if !is_crowd(sieved, sifted) {
                let checks = &tables.checks[role.first_check as usize..][..role.checks.into()];
                for (number, check) in (role.first_check..).zip(checks) {
                    self.sifted[sifted % MAX_CONFIRMED] = (word, number);
                    let [first, second] = &check.sieves;
                    sifted +=
                        usize::from(signs.pass(simd, word, first) & signs.pass(simd, word, second));
                }
            }
        }
        if is_crowd(sieved, sifted) {
            return pass(Passed::Crowd);
        }
        for &(word, check) in &self.sifted[..sifted] {
            let check = &tables.checks[check as usize];
            let word = usize::from(word) + usize::from(check.is_second);
            let at = words.position(word);
            if sweep.own().contains(&at)
                && let Some(extent) = confirm::extent(tables, words, text, word, check)
            {
                pass(Passed::Read(at, extent));
            }
        }
    }

    /// Adds to the first `count` likely words those with this flag, and gives their new count.
    ///
    /// Most have no role. They go without a branch that could be guessed wrong.
    #[inline(always)]
    fn shortlist(
        &mut self,
        tables: &Tables,
        words: &Words,
        flag: Flag,
        mut count: usize,
        role_key: impl Fn(usize) -> u64,
    ) -> usize {
        let likely_roles = tables.likely_roles();
        let flagged = words.list_flagged(flag, &mut self.flagged);
        let likely = self.likely.grow_to(count + flagged.len());
        for &word in flagged {
            let key = role_key(word.into());
            likely[count] = (word, key);
            count += usize::from(likely_roles.has(key));
        }
        count
    }
}

/// The marks that touch the ASCII word at `at`. Any other character gives a setting that no word needs.
#[inline(always)]
fn marks_beside(text: &[u8], at: usize) -> [Setting; 2] {
    let (before, rest) = text.split_at(at.min(text.len()));
    let len = key::word_len(&rest[..rest.len().min(16)]);
    let mark = |c: Option<char>| {
        c.and_then(|c| {
            if c.is_ascii() {
                Some(c as u8)
            } else {
                ascii_mark(c)
            }
        })
        .unwrap_or(b' ')
    };
    [
        Setting::MarkBefore(mark(last_char(before))),
        Setting::MarkAfter(mark(first_char(&rest[len..]))),
    ]
}
