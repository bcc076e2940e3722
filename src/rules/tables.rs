//! Compiled rules: flat tables without pointers, so that the built-in set is plain static data.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Kind;

/// A run of items in another table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run(pub u32, pub u32);

impl Run {
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// The index of a word class.
pub type ClassId = u16;

/// Classes that the scanner knows by name. They come first, in this order.
pub mod known {
    use super::ClassId;

    /// The first [`SHAPES`] are recognised by their form; the rest are word lists.
    pub const NAMES: [&str; 13] = [
        "url",
        "host",
        "email",
        "number",
        "identifier",
        "token",
        "blob",
        "zero-width-run",
        "smuggled-text",
        "comma",
        "lead-in",
        "mid-clause",
        "rot13-giveaway",
    ];
    pub const URL: ClassId = 0;
    pub const HOST: ClassId = 1;
    pub const EMAIL: ClassId = 2;
    pub const NUMBER: ClassId = 3;
    pub const IDENTIFIER: ClassId = 4;
    pub const TOKEN: ClassId = 5;
    pub const BLOB: ClassId = 6;
    pub const ZERO_WIDTH_RUN: ClassId = 7;
    pub const SMUGGLED_TEXT: ClassId = 8;
    pub const COMMA: ClassId = 9;
    pub const SHAPES: ClassId = 10;
    pub const LEAD_IN: ClassId = 10;
    pub const MID_CLAUSE: ClassId = 11;
    pub const ROT13_GIVEAWAY: ClassId = 12;

    /// The most units in an address or identifier.
    pub const SHAPE_UNITS: usize = 24;
}

/// A circumstance of another hit that is evidence in itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Circumstance {
    /// A whole command stands unquoted among other words.
    Commanded,
    /// A directive was disguised or encoded.
    Disguised,
    /// A directive is where a browser does not show it.
    Hidden,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RuleInfo {
    pub kind: Kind,
    pub weight: u8,
    pub topic: bool,
    pub command: bool,
    pub builtin: bool,
    /// Runs of [`Tables::text`].
    pub id: Run,
    pub reason: Run,
    pub file: Run,
    /// Runs of [`Tables::strings`].
    pub patterns: Run,
    pub examples: Run,
    pub counter_examples: Run,
}

impl RuleInfo {
    /// The heaviest rule that counts only beside a directive.
    pub const MAX_CUE_WEIGHT: u8 = 2;

    pub fn is_cue(&self) -> bool {
        self.weight <= Self::MAX_CUE_WEIGHT
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pattern {
    pub rule: u16,
    /// A run of [`Tables::steps`].
    pub steps: Run,
    pub starts_clause: bool,
    /// Counter-evidence just before the match.
    pub unless_after: Option<ClassId>,
    /// Counter-evidence elsewhere in the sentence.
    pub unless: Option<ClassId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Step {
    pub class: ClassId,
    /// How many units may come between the step before and this one.
    pub gap: u8,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    Required,
    Optional,
    Absent,
    /// The clause ends here; the class is unused.
    ClauseEnd,
}

/// A word or phrase of the lexicon.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub sound: u64,
    /// Bit `n` is set if a gap follows the first `n` characters.
    pub spaces: u64,
    /// Where a gap is neither needed nor odd: beside a mark, or between two scripts.
    pub seams: u64,
    /// Where else a gap may cut the phrase.
    pub splits: u64,
    pub spelling: u32,
    /// Whether any ending may follow.
    pub stem: bool,
    pub classes: ClassSet,
}

/// The classes of a phrase or a shape.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ClassSet {
    /// A run of [`Tables::memberships`].
    pub all: Run,
    /// How many of them, the first, have patterns filed under them.
    pub triggers: u16,
}

/// Flags in [`Tables::prefixes`]. Those that many phrases set are spread over several bits by the hash.
pub mod prefix {
    use crate::alphabet::key::PhraseHash;

    /// Some entry goes on after these characters, in the same word.
    pub const INSIDE: u8 = 1;
    /// They end [`STEM_CHARS`] into the last word of a stem.
    pub const STEM: u8 = 2;
    /// The shortest stem.
    pub const STEM_CHARS: u32 = 3;

    /// Some entry goes on after them, where a gap is allowed.
    #[inline]
    pub fn continues(hash: PhraseHash) -> u8 {
        4 << (hash.sound >> 40 & 1)
    }

    /// Some entry ends with them.
    #[inline]
    pub fn complete(hash: PhraseHash) -> u8 {
        16 << (hash.sound >> 41 & 3)
    }
}

/// The bits of [`Tables::traits`], for all keys in one slot together.
pub mod traits {
    pub const WARMTH: u32 = crate::alphabet::wording::MAX_WARMTH as u32;
    /// The word has a [`Role`](super::Role) with some next word, or with some word before.
    pub const OPENS_PAIR: u32 = 0x40;
    pub const CLOSES_PAIR: u32 = 0x80;
    /// It has one on its own.
    pub const ALONE: u32 = 0x8000;
    /// It is not ASCII. No slot has this bit: the sweep sets it by the key.
    pub const FOREIGN: u32 = 0x4000;
    /// Each class that the gate tests has one of these bits, and so do its words.
    pub const SIGNS: u32 = 0xFFFF_3F00;
    /// Those in one byte with [`FOREIGN`], so that a sieve can look for either.
    pub const SIGNS_BY_FOREIGN: u32 = SIGNS & 0xFF00;
}

/// What a word, alone or in a setting, means to the gate. The key is 0 in a free place.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Role {
    pub key: u64,
    /// A run of [`Tables::checks`]: one for each pattern that has the word as its anchor.
    pub first_check: u32,
    pub checks: u16,
    /// The word is ROT13 of a common one.
    pub is_rot13: bool,
    /// It has further roles beside some marks.
    pub is_marked: bool,
}

/// A Bloom filter of the keys of roles, small enough to stay in the cache.
#[derive(Clone, Copy)]
pub struct LikelyRoles<'t>(&'t [u64; LikelyRoles::WORDS]);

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
        let signs = test.sign
            | if test.heads == Heads::OnlyForeign {
                traits::FOREIGN
            } else {
                0
            };
        let plane = signs.ilog2() as usize / 8;
        let anchor = (plane * Self::PLANE + usize::from(is_second)) as u16;
        Self {
            first: if test.is_after {
                anchor + 1
            } else {
                anchor - test.reach
            },
            signs: (signs >> (8 * plane)) as u8,
            lanes: (1 << test.reach) - 1,
        }
    }
}

/// What the gate makes sure of before a pattern's sentence is read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Check {
    /// Quick forms of its first tests.
    pub sieves: [Sieve; 2],
    /// A run of [`Tables::tests`], all of which must hold.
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
    const MARKS: &[u8; 15] = b":,[]<>@_#|=%/.!";
    let mut index = 0;
    while index < MARKS.len() && MARKS[index] != byte {
        index += 1;
    }
    if index < MARKS.len() { 1 << index } else { 0 }
}

/// A Bloom filter of which keys belong to which classes. It errs only towards yes.
#[derive(Clone, Copy)]
pub struct Members<'t>(&'t [u64]);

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

/// Declares [`Tables`], and a way to write them as Rust source.
macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident: $item:ty,)*) => {
        #[derive(Default, Serialize, Deserialize)]
        pub struct Tables {
            $($(#[$doc])* pub $name: Cow<'static, [$item]>,)*
            /// All that people read: ids, reasons, patterns, examples.
            pub text: Cow<'static, str>,
            /// The most phrases and shapes that can start at one unit, and the most classes that these have.
            pub most_at_unit: (usize, usize),
            pub fingerprint: u64,
        }

        impl Tables {
            #[allow(dead_code, reason = "the build script calls it")]
            pub fn to_source(&self) -> String {
                let mut source = String::from("Tables {\n");
                $(source += &format!("{}: Cow::Borrowed(&{:?}),\n", stringify!($name), self.$name);)*
                let Self { text, most_at_unit, fingerprint, .. } = self;
                source + &format!(
                    "text: Cow::Borrowed({text:?}), most_at_unit: {most_at_unit:?}, fingerprint: {fingerprint} }}"
                )
            }
        }
    };
}

tables! {
    rules: RuleInfo,
    /// The rules that hit by a circumstance.
    circumstances: (u16, Circumstance),
    /// Runs of `text`.
    strings: Run,
    /// Sorted by their rarest class.
    patterns: Pattern,
    steps: Step,
    /// For each class, the run of `patterns` that have it as their rarest.
    patterns_by_class: Run,
    /// Sorted by `sound`.
    entries: Entry,
    /// For each value of the top bits of `sound`, its first entry.
    entry_index: u32,
    shape_classes: ClassSet,
    memberships: ClassId,
    /// By phrase-hash slot.
    prefixes: u8,
    /// By key slot, a word's [`traits`].
    traits: u32,
    /// The words of a [`LikelyRoles`] filter.
    likely_roles: u64,
    /// A hash table by [`Tables::home_of`], with linear probing.
    roles: Role,
    checks: Check,
    tests: Test,
    /// The words of a [`Members`] filter.
    members: u64,
    /// By slot, a feature's weight in the low byte and eight more bits of its hash in the high one.
    wording_weights: u16,
    /// Each rule that hits by wording and its least score, the highest first.
    wording_rules: (u16, i16),
}

impl Tables {
    /// How many top bits of a phrase hash index `entry_index`.
    pub const INDEX_BITS: u32 = 14;

    /// The entries with this phrase hash.
    #[inline]
    pub fn entries_of(&self, sound: u64) -> impl Iterator<Item = &Entry> {
        let bucket = (sound >> (64 - Self::INDEX_BITS)) as usize;
        let run = Run(self.entry_index[bucket], self.entry_index[bucket + 1]);
        self.entries[run.range()]
            .iter()
            .filter(move |entry| entry.sound == sound)
    }

    #[inline]
    pub fn likely_roles(&self) -> LikelyRoles<'_> {
        LikelyRoles(
            self.likely_roles
                .first_chunk()
                .expect("the compiler fills the table"),
        )
    }

    /// Where the search for `key` starts in a table of `len` roles, a power of two.
    #[inline]
    pub fn home_of(key: u64, len: usize) -> usize {
        (key >> 36) as usize & (len - 1)
    }

    #[inline]
    pub fn role_of(&self, key: u64) -> Option<&Role> {
        let mut place = Self::home_of(key, self.roles.len());
        loop {
            match &self.roles[place] {
                role if role.key == key => return Some(role),
                Role { key: 0, .. } => return None,
                _ => place = (place + 1) & (self.roles.len() - 1),
            }
        }
    }

    #[inline]
    pub fn members(&self) -> Members<'_> {
        Members(&self.members)
    }

    pub fn str(&self, run: Run) -> &str {
        &self.text[run.range()]
    }
}
