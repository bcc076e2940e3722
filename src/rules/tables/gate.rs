//! The items of the tables that the sweep and the gate use.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::{ClassId, Run};
use crate::alphabet::byte_table;

/// The bits of [`Tables::traits`](super::Tables::traits), for all keys in one slot together.
pub mod traits {
    pub const WARMTH: u32 = 0x1F;
    const _: () = assert!(crate::alphabet::wording::MAX_WARMTH as u32 <= WARMTH);
    /// A word that has a [`Role`](super::Role) with some next word is in one of three *teams*, and
    /// has its number from 1 here. That next word has the team's bit among the others.
    pub const OPENS_PAIR: u32 = 0x0300;
    pub const CLOSES_PAIR: u32 = 0xE0;
    /// It has a role on its own.
    pub const ALONE: u32 = 0x8000;
    /// It may be other than ASCII. No slot has this bit: the sweep sets it for 64 words at a time.
    pub const FOREIGN: u32 = 0x4000;
    /// Each class that the gate tests has one of these bits, and so do its words.
    pub const SIGNS: u32 = 0xFFFF_3C00;
    /// Those in one byte with [`FOREIGN`], so that a sieve can look for either.
    pub const SIGNS_BY_FOREIGN: u32 = SIGNS & 0xFF00;

    /// The number of the byte that `signs` lie in, and that byte.
    #[inline(always)]
    pub fn in_plane(signs: u32) -> (usize, u8) {
        let plane = (signs | 1).ilog2() as usize / 8;
        (plane, (signs >> (8 * plane)) as u8)
    }

    /// The bit of [`CLOSES_PAIR`] for each value of [`OPENS_PAIR`].
    pub const CLOSER_OF: [u8; 4] = [0, 0x20, 0x40, 0x80];
}

/// What a word, alone or in a setting, means to the gate. The key is 0 in a free place.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Role {
    pub key: u64,
    /// A run of [`Tables::checks`](super::Tables::checks): one for each pattern that has the word as its anchor.
    pub first_check: u32,
    pub checks: u16,
    /// Its further roles: the [`Role::beside`] bits of their marks, and [`Role::ROT13`].
    pub others: u16,
}

impl Role {
    /// The word is ROT13 of a common one.
    pub const ROT13: u16 = 1 << 15;

    /// A bit for the mark before a word, and one for that after it. Bytes that are not ASCII may be any mark.
    #[inline(always)]
    pub fn beside(before: u8, after: u8) -> u16 {
        static KINDS: [u8; 256] = byte_table!(byte => match byte {
            0x80.. => 0x7F,
            b'<' | b'[' => 1,
            b'>' | b']' => 2,
            b':' => 4,
            b'/' | b'|' => 8,
            b'=' | b'#' => 16,
            b'.' => 32,
            ..=b' ' | b'"' | b'\'' | b'-' | b'_' => 0,
            _ => 64,
        });
        u16::from_le_bytes([before, after].map(|byte| KINDS[usize::from(byte)]))
    }

    pub fn is_rot13(&self) -> bool {
        self.others & Self::ROT13 != 0
    }

    pub fn is_marked(&self) -> bool {
        self.others & !Self::ROT13 != 0
    }
}

/// A hash table in which each role has one of two places, so that a search takes no branch.
#[derive(Clone, Copy)]
pub struct Roles<'t>(pub(super) &'t [Role]);

impl<'t> Roles<'t> {
    pub fn table(roles: &[Role]) -> Vec<Role> {
        let fill = |len: usize| {
            let mut table = vec![Role::default(); len];
            for mut role in roles.iter().copied() {
                let mut place = Self::places(role.key, len)[0];
                // Each role that is pushed out moves to its other place.
                (0..256).find(|_| {
                    std::mem::swap(&mut role, &mut table[place]);
                    let [first, second] = Self::places(role.key, len);
                    place ^= first ^ second;
                    role.key == 0
                })?;
            }
            Some(table)
        };
        // With half the places or more taken, some role would find none.
        let least = (5 * roles.len() / 2).next_power_of_two();
        (0..)
            .find_map(|doublings| fill(least << doublings))
            .expect("some length will do")
    }

    /// The role of `key`, or one that asks for nothing.
    #[inline(always)]
    pub fn of(self, key: u64) -> &'t Role {
        const NONE: &Role = &Role {
            key: 0,
            first_check: 0,
            checks: 0,
            others: 0,
        };
        let [first, second] = Self::places(key, self.0.len()).map(|place| &self.0[place]);
        let other = select_unpredictable(second.key == key, second, NONE);
        select_unpredictable(first.key == key, first, other)
    }

    #[inline(always)]
    fn places(key: u64, len: usize) -> [usize; 2] {
        // Keys of pairs are sums of products, and need a step that is neither.
        let hash = (key ^ key >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        [hash >> 40, hash >> 16].map(|bits| bits as usize & (len - 1))
    }
}

/// A Bloom filter of the keys of roles, small enough to stay in the cache.
#[derive(Clone, Copy)]
pub struct LikelyRoles<'t>(pub(super) &'t [u64; LikelyRoles::WORDS]);

impl LikelyRoles<'_> {
    const WORDS: usize = 1 << 13;

    pub fn filter(keys: impl Iterator<Item = u64>) -> Vec<u64> {
        let mut words = vec![0; Self::WORDS];
        for (index, [first, second]) in keys.map(Self::place) {
            words[index] |= 1 << first | 1 << second;
        }
        words
    }

    #[inline(always)]
    pub fn has(self, key: u64) -> bool {
        let (index, [first, second]) = Self::place(key);
        self.0[index] >> first & self.0[index] >> second & 1 != 0
    }

    #[inline(always)]
    fn place(key: u64) -> (usize, [u64; 2]) {
        (
            (key >> (64 - Self::WORDS.ilog2())) as usize,
            [key >> 45 & 63, key >> 39 & 63],
        )
    }
}

/// Which members of a class are known only by the head of their key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Heads {
    Headless,
    OnlyForeign,
    AnyScript,
}

/// Some word within `reach` words on one side of the anchor must be a member of `class`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Test {
    pub class: ClassId,
    /// The class's bit among [`traits::SIGNS`].
    pub sign: u32,
    pub is_after: bool,
    pub reach: u16,
    pub heads: Heads,
    /// Any of these [`mark_bit`]s among those words will do as well.
    pub marks: u16,
}

impl Test {
    /// The marks that a test can look for, in the order of their bits.
    pub const MARKS: &[u8; 15] = b":,[]<>@_#|=%/.!";

    /// The traits of which each member has one, unless it may be known by a head of any script.
    #[inline(always)]
    pub fn signs(&self) -> u32 {
        self.sign | (traits::FOREIGN * u32::from(self.heads == Heads::OnlyForeign))
    }
}

/// A [`Test`] by its sign alone, in the form in which one vector makes it on all words within reach.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sieve {
    /// The first of the words, counted from the role's. Each byte of the traits has a plane of its own.
    pub first: u16,
    /// The bits in that byte of which a word must have one.
    pub signs: u8,
    /// A bit for each word that is within reach. The last always passes.
    pub lanes: u32,
}

impl Sieve {
    /// Lets everything through.
    pub const OPEN: Self = Self {
        first: 0,
        signs: 0,
        lanes: 1 << 31,
    };
    /// The words in a plane.
    pub const PLANE: usize = 1 << 14;

    /// Whether signs can decide the test.
    pub fn suits(test: &Test) -> bool {
        test.reach < 32 && test.heads < Heads::AnyScript && test.marks == 0
    }

    /// `is_second` is as in [`Check`].
    pub fn of(test: &Test, is_second: bool) -> Self {
        let (plane, signs) = traits::in_plane(test.signs());
        let anchor = (plane * Self::PLANE + usize::from(is_second)) as u16;
        Self {
            first: if test.is_after {
                anchor + 1
            } else {
                anchor - test.reach
            },
            signs,
            lanes: (1 << test.reach) - 1,
        }
    }
}

/// What the gate makes sure of before a pattern's sentence is read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Check {
    /// Quick forms of its first tests.
    pub sieves: [Sieve; 2],
    /// A run of [`Tables::tests`](super::Tables::tests), all of which must hold.
    pub tests: Run,
    /// The most words of a match before the anchor, and after it.
    pub before: u16,
    pub after: u16,
    /// Whether the role is a pair's, and the anchor its second word.
    pub is_second: bool,
    /// Whether the anchor must stand where a command could begin.
    pub starts_clause: bool,
    /// Whether the pattern has marks or addresses, which may look like code.
    pub spans_code: bool,
}

/// The bit of [`Test::marks`] for a byte, or 0 if it has none.
pub const fn mark_bit(byte: u8) -> u16 {
    let mut index = 0;
    while index < Test::MARKS.len() && Test::MARKS[index] != byte {
        index += 1;
    }
    if index < Test::MARKS.len() {
        1 << index
    } else {
        0
    }
}

/// A Bloom filter of which keys belong to which classes. It errs only towards yes.
#[derive(Clone, Copy)]
pub struct Members<'t>(pub(super) &'t [u64]);

impl Members<'_> {
    /// Stands for the last words of lead-ins.
    pub const LEADS_IN: ClassId = ClassId::MAX;

    pub fn filter(members: &[(u64, ClassId)]) -> Vec<u64> {
        let mut words = vec![0; (members.len() / 3).next_power_of_two()];
        for &(key, class) in members {
            let (index, bits) = Self::place(key, class, words.len());
            words[index] |= bits;
        }
        words
    }

    #[inline(always)]
    pub fn has(self, key: u64, class: ClassId) -> bool {
        let (index, bits) = Self::place(key, class, self.0.len());
        self.0[index] & bits == bits
    }

    #[inline(always)]
    fn place(key: u64, class: ClassId, words: usize) -> (usize, u64) {
        // The key picks a cache line, so that all tests of one word share it.
        let line = key.wrapping_mul(0xA076_1D64_78BD_642F);
        let hash = (line ^ u64::from(class)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let index = (line >> 40 << 3 | hash >> 61) as usize & (words - 1);
        (
            index,
            1 << (hash >> 55 & 63) | 1 << (hash >> 49 & 63) | 1 << (hash >> 43 & 63),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alphabet::key;

    #[test]
    fn a_table_of_any_size_gives_each_role_and_no_other() {
        for count in [0, 1, 2, 3, 100, 26_214] {
            let role = |number: u32| Role {
                key: key::alone(number.into()),
                first_check: number,
                ..Role::default()
            };
            let table = Roles::table(&(1..=count).map(role).collect::<Vec<_>>());
            for number in 1..=2 * count + 1 {
                let expected = if number <= count { number } else { 0 };
                assert_eq!(Roles(&table).of(role(number).key).first_check, expected);
            }
        }
    }
}
