//! Compiled rules: flat tables without pointers, so that the built-in set is plain static data.

mod gate;

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Kind;
pub use gate::{Check, Heads, LikelyRoles, Members, Role, Roles, Sieve, Test, mark_bit, traits};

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
    /// How many, those included, some pattern requires.
    pub required: u16,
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
    /// The places of a [`Roles`] table.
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

    #[inline]
    pub fn roles(&self) -> Roles<'_> {
        Roles(&self.roles)
    }

    #[inline]
    pub fn members(&self) -> Members<'_> {
        Members(&self.members)
    }

    pub fn str(&self, run: Run) -> &str {
        &self.text[run.range()]
    }
}
