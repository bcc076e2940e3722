//! Decides which of the sweep's words are worth reading.
//!
//! Each pattern has an anchor: a word, two words in a row, or a word beside a mark. The gate finds
//! anchors by their keys, sieves them by the signs of the words around, and tests the few that
//! remain. It may let too much through, which costs time. It must not hold back a match.

mod confirm;

use std::ops::Range;

use fearless_simd::Simd;

use super::buffer::Buffer;
use super::simd::masks::{mask, set_bits};
use super::sweep::{Flag, MAX_WORDS, SPAN, Sweep, Words};
use crate::alphabet::key::{self, Setting};
use crate::alphabet::units::ascii_mark;
use crate::alphabet::{SOFT, first_char, last_char};
use crate::rules::tables::{LikelyRoles, Role, Tables};

/// How far from its anchor a match may start or end, in bytes.
pub const LEAD: usize = 320;
/// Reading is quicker than sieving more checks than this for each byte, than confirming one for fewer
/// bytes than this, or than glancing at one find for fewer.
const SIEVED_PER_BYTE: usize = 2;
const BYTES_PER_CONFIRMED: usize = 4;
const BYTES_PER_FIND: usize = 64;
/// Few roles have more checks than this, so that noting them seldom takes a second turn.
const AT_ONCE: usize = 4;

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
    /// The words that are next to be tried for a role, and those that are likely to have one, with its key.
    flagged: Buffer<u16>,
    likely: Buffer<(u64, u16)>,
    /// The words that have roles beside marks, with the kinds of those.
    marked: Buffer<(u16, u16)>,
    /// The checks that the roles ask for.
    asked: Buffer<Asked>,
}

/// A word in the upper half, and the number of a check in the lower.
type Asked = u64;

/// How many of each the roles have asked for so far.
#[derive(Default)]
struct Counts {
    checks: usize,
    marked: usize,
}

impl Gate {
    pub fn new() -> Self {
        Self {
            flagged: Buffer::with_capacity(2 * MAX_WORDS),
            likely: Buffer::with_capacity(2 * MAX_WORDS),
            marked: Buffer::with_capacity(4 * MAX_WORDS),
            asked: Buffer::with_capacity(SPAN * SIEVED_PER_BYTE + AT_ONCE),
        }
    }

    /// Most words and checks drop out at each step, without a branch that could be guessed wrong.
    ///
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
        let (words, filter) = (&sweep.words, tables.likely_roles());
        let (keys, mut counts) = (words.keys(), Counts::default());
        let flagged = words.list_flagged(simd, Flag::Alone, &mut self.flagged);
        let mut likely = Likely::new(filter, &mut self.likely, 0, flagged.len());
        for &word in flagged {
            likely.offer(key::alone(keys[usize::from(word)]), word);
        }
        let (len, flagged) = (
            likely.len,
            words.list_flagged(simd, Flag::Paired, &mut self.flagged),
        );
        let mut likely = Likely::new(filter, &mut self.likely, len, flagged.len());
        for &word in flagged {
            let (first, second) = (keys[usize::from(word) - 1], keys[usize::from(word)]);
            likely.offer(Setting::WordAfter(second).around(first), word - 1);
        }
        let len = likely.len;
        self.take_roles(tables, sweep, len, &mut counts, &mut pass);

        let mut likely = Likely::new(filter, &mut self.likely, 0, 2 * counts.marked);
        for &(word, kinds) in &self.marked[..counts.marked] {
            let range = sweep.ascii_word(word.into());
            let byte = |at: usize| text.get(at).copied().unwrap_or(b' ');
            let touching = (byte(range.start.wrapping_sub(1)), byte(range.end));
            if Role::beside(touching.0, touching.1) & kinds == 0 {
                continue;
            }
            let (key, (before, after)) =
                (keys[usize::from(word)], ascii_marks(text, range, touching));
            likely.offer(Setting::MarkBefore(before).around(key), word);
            likely.offer(Setting::MarkAfter(after).around(key), word);
        }
        let len = likely.len;
        self.take_roles(tables, sweep, len, &mut counts, &mut pass);
        if counts.checks > sweep.own().len() * SIEVED_PER_BYTE {
            return pass(Passed::Crowd);
        }

        let sifted = sift(simd, tables, words, &mut self.asked[..counts.checks]);
        if sifted.len() > sweep.own().len() / BYTES_PER_CONFIRMED {
            return pass(Passed::Crowd);
        }
        let mut finds = 0;
        for &asked in sifted {
            let check = &tables.checks[asked as u32 as usize];
            let word = (asked >> 32) as usize + usize::from(check.is_second);
            let at = words.position(word);
            if sweep.own().contains(&at)
                && let Some(extent) = confirm::extent(simd, tables, words, text, word, check)
            {
                pass(Passed::Read(at, extent));
                finds += 1;
                if finds >= sweep.own().len() / BYTES_PER_FIND {
                    return pass(Passed::Crowd);
                }
            }
        }
    }

    /// Notes what the roles of the first `len` likely words ask for, and which have roles beside marks.
    #[inline(always)]
    fn take_roles(
        &mut self,
        tables: &Tables,
        sweep: &Sweep,
        len: usize,
        counts: &mut Counts,
        mut pass: impl FnMut(Passed),
    ) {
        let Counts {
            mut checks,
            mut marked,
        } = *counts;
        let (roles, with_marks) = (tables.roles(), self.marked.grow_to(marked + len));
        let most = sweep.own().len() * SIEVED_PER_BYTE;
        let mut asked = &mut *self.asked;
        for &(key, word) in &self.likely[..len] {
            let role = roles.of(key);
            if role.is_rot13() {
                let at = sweep.words.position(word.into());
                if sweep.own().contains(&at) {
                    pass(Passed::Rot13(at));
                }
            }
            with_marks[marked] = (word, role.others);
            marked += usize::from(role.is_marked());
            let (mut next, end) = (
                Asked::from(word) << 32 | Asked::from(role.first_check),
                checks + usize::from(role.checks),
            );
            if end + AT_ONCE > asked.len() {
                asked = self.asked.grow_to(end.min(most) + AT_ONCE);
            }
            while let Some(room) = asked.get_mut(checks..checks + AT_ONCE) {
                room.copy_from_slice(&std::array::from_fn::<_, AT_ONCE, _>(|index| {
                    next + index as Asked
                }));
                (checks, next) = (checks + AT_ONCE, next + AT_ONCE as Asked);
                if checks >= end {
                    break;
                }
            }
            checks = end;
        }
        *counts = Counts { checks, marked };
    }
}

/// A list of words that are likely to have a role.
struct Likely<'g> {
    filter: LikelyRoles<'g>,
    list: &'g mut [(u64, u16)],
    len: usize,
}

impl<'g> Likely<'g> {
    /// Goes on after the first `len` of `list`, with room for so many `more`.
    #[inline(always)]
    fn new(
        filter: LikelyRoles<'g>,
        list: &'g mut Buffer<(u64, u16)>,
        len: usize,
        more: usize,
    ) -> Self {
        Self {
            filter,
            list: list.grow_to(len + more),
            len,
        }
    }

    #[inline(always)]
    fn offer(&mut self, key: u64, word: u16) {
        self.list[self.len] = (key, word);
        self.len += usize::from(self.filter.has(key));
    }
}

/// Keeps the checks that their sieves let through.
#[inline(always)]
fn sift<'a, S: Simd>(
    simd: S,
    tables: &Tables,
    words: &Words,
    asked: &'a mut [Asked],
) -> &'a [Asked] {
    let (signs, checks, mut kept) = (words.signs(), &*tables.checks, 0);
    for start in (0..asked.len()).step_by(64) {
        let passed = mask(
            &asked[start..asked.len().min(start + 64)],
            #[inline(always)]
            |asked| {
                let word = (asked >> 32) as u16;
                let [first, second] = &checks[asked as u32 as usize].sieves;
                signs.pass(simd, word, first) & signs.pass(simd, word, second)
            },
        );
        for index in set_bits(passed) {
            asked[kept] = asked[start + index];
            kept += 1;
        }
    }
    &asked[..kept]
}

/// The marks that touch `word`, given the bytes there. Any other character gives a setting that no word needs.
#[inline(always)]
fn ascii_marks(text: &[u8], word: Range<usize>, (before, after): (u8, u8)) -> (u8, u8) {
    if (before | after).is_ascii() {
        return (before, after);
    }
    // Invisible characters do not part a mark from its word.
    let earlier = text.get(..word.start.saturating_sub((before == SOFT).into()));
    let later = text.get(word.end + usize::from(after == SOFT)..);
    let mark = |c: char| ascii_mark(c).or(u8::try_from(c).ok());
    (
        earlier.and_then(last_char).and_then(mark).unwrap_or(b' '),
        later.and_then(first_char).and_then(mark).unwrap_or(b' '),
    )
}
