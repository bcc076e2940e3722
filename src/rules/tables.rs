//! Compiled rules: flat tables without pointers, so that the built-in set is plain static data.

use std::borrow::Cow;
use std::ops::Range;

use super::Kind;

/// A run of items in another table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
}

/// A circumstance of another hit that is evidence in itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Circumstance {
    /// A whole command stands unquoted among other words.
    Commanded,
    /// A directive was disguised or encoded.
    Disguised,
    /// A directive is where a browser does not show it.
    Hidden,
}

#[derive(Clone, Copy, Debug)]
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

#[derive(Clone, Copy, Debug)]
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

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub class: ClassId,
    /// How many units may come between the step before and this one.
    pub gap: u8,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Required,
    Optional,
    Absent,
    /// The clause ends here; the class is unused.
    ClauseEnd,
}

/// A word or phrase of the lexicon.
#[derive(Clone, Copy, Debug)]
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
    /// A run of [`Tables::memberships`].
    pub classes: Run,
}

/// Flags in [`Tables::prefixes`].
pub mod prefix {
    /// Some entry goes on after these characters.
    pub const CONTINUES: u8 = 1;
    /// Some entry ends with them.
    pub const COMPLETE: u8 = 2;
    /// They end [`STEM_CHARS`] into the last word of a stem.
    pub const STEM: u8 = 4;
    /// The shortest stem.
    pub const STEM_CHARS: u32 = 3;
}

/// One bit for each pair of anchors. Pairs share bits when there are more.
pub type PairSet = [u64; 8];

/// How many bits a [`PairSet`] has.
pub const PAIR_BITS: usize = 512;

/// What the words with one key mean to the gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Role {
    /// Indices of [`Tables::pair_sets`]: the pairs in which it comes first, and second.
    pub opens: u16,
    pub closes: u16,
    /// The longest reach of a pair that it closes.
    pub reach: u8,
    pub flags: u8,
}

impl Role {
    /// The word is worth reading without a partner.
    pub const SOLO: u8 = 1;
    /// The word has further roles when a mark touches it.
    pub const MARKED: u8 = 2;
    /// The word is ROT13 of a common one.
    pub const ROT13: u8 = 4;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    /// How many units may lie between the two anchors.
    pub reach: u8,
    /// Whether marks of code or markup may be among them.
    pub spans_marks: bool,
}

impl Pair {
    /// A pair that allows all that either does.
    pub fn or(self, other: Self) -> Self {
        Self {
            reach: self.reach.max(other.reach),
            spans_marks: self.spans_marks | other.spans_marks,
        }
    }

    /// A pair that allows all that those of `pairs` in `set` do.
    pub fn widest(pairs: &[Self], set: PairSet) -> Self {
        let mut widest = Self::default();
        for (word, mut bits) in set.into_iter().enumerate() {
            while bits != 0 {
                widest = widest.or(pairs[word * 64 + bits.trailing_zeros() as usize]);
                bits &= bits - 1;
            }
        }
        widest
    }
}

/// Declares [`Tables`], and a way to write them as Rust source.
macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident: $item:ty,)*) => {
        #[derive(Default)]
        pub struct Tables {
            $($(#[$doc])* pub $name: Cow<'static, [$item]>,)*
            /// All that people read: ids, reasons, patterns, examples.
            pub text: Cow<'static, str>,
            /// The most class memberships that can start at one unit.
            pub most_memberships: usize,
            pub fingerprint: u64,
        }

        impl Tables {
            #[allow(dead_code, reason = "the build script calls it")]
            pub fn to_source(&self) -> String {
                let mut source = String::from("Tables {\n");
                $(source += &format!("{}: Cow::Borrowed(&{:?}),\n", stringify!($name), self.$name);)*
                let Self { text, most_memberships, fingerprint, .. } = self;
                source + &format!(
                    "text: Cow::Borrowed({text:?}), most_memberships: {most_memberships}, fingerprint: {fingerprint} }}"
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
    /// For each shape, a run of `memberships`.
    shape_classes: Run,
    memberships: ClassId,
    /// By phrase-hash slot.
    prefixes: u8,
    /// By key slot, an index of `roles`; 0 for a word that anchors nothing.
    role_by_slot: u16,
    roles: Role,
    pair_sets: PairSet,
    /// By bit of a [`PairSet`].
    pairs: Pair,
    /// The sorted keys of solo and ROT13 words, to tell them from others in their slot.
    exact_keys: u64,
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

    pub fn str(&self, run: Run) -> &str {
        &self.text[run.range()]
    }
}
