//! Turns a written word or phrase into what the scanner looks for.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::frequency::{self, Frequency};
use crate::alphabet::fold::{Folded, fold};
use crate::alphabet::key::{self, PhraseHash, Setting};
use crate::alphabet::units::{Gap, Next, Unit, UnitKind, Units};
use crate::rules::tables::prefix;

/// The longest phrase, in characters: one for each bit of its masks.
const MAX_CHARS: u32 = 63;
/// The shortest word that may be split.
const SPLITTABLE_LETTERS: usize = 6;

/// A place in a phrase that the sweep can find.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub key: u64,
    pub setting: Option<Setting>,
    /// One for each way that a gap may cut the word.
    pub pieces: Vec<Piece>,
    /// How many units of the phrase come before it.
    pub unit: usize,
    /// Of the word in its setting, and of the word anywhere.
    pub frequency: Frequency,
    pub word_frequency: Frequency,
}

/// The rarer piece of a cut word, with the other as its setting.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub key: u64,
    pub frequency: Frequency,
    pub setting: Setting,
}

#[derive(Debug)]
pub struct Phrase {
    pub hash: PhraseHash,
    /// The hash after each character.
    pub prefixes: Vec<PhraseHash>,
    /// Bit `n` is set if a unit starts after `n` characters.
    joints: u64,
    pub spaces: u64,
    pub seams: u64,
    pub splits: u64,
    pub stem: bool,
    pub units: usize,
    /// Its rarest place, if the sweep can find any.
    pub anchor: Option<Anchor>,
    /// The head of its first word's key, if it starts with a word that the sweep stops at.
    pub head: Option<u64>,
    pub starts_foreign: bool,
    /// Its first mark, and the key of its last unit.
    pub mark: Option<u8>,
    pub last_key: u64,
    /// The key of each word that the sweep stops at, where the phrase alone fixes it.
    pub keys: Vec<Option<u64>>,
    /// Whether it holds a mark that no gap may pass.
    pub has_barrier: bool,
}

impl Phrase {
    pub fn new(written: &str) -> Result<Self, String> {
        let stem = written.ends_with('*');
        let text = folded(written.trim_end_matches('*'));
        let units = units(&text).ok_or(format!(
            "`{written}` is empty, or holds an HTML tag or the end of a sentence"
        ))?;
        let words = swept_words(&text, &units, stem);
        let mut phrase = Self {
            hash: PhraseHash::EMPTY,
            prefixes: Vec::new(),
            joints: 0,
            spaces: 0,
            seams: 0,
            splits: 0,
            stem,
            units: units.len(),
            head: (units[0].range().len() >= 3 && units[0].is_swept)
                .then(|| key::head(key::key_of(text[units[0].range()].bytes()))),
            starts_foreign: !text[units[0].range()].is_ascii(),
            mark: units.iter().find_map(|unit| {
                if let UnitKind::Mark(mark) = unit.kind {
                    Some(mark)
                } else {
                    None
                }
            }),
            has_barrier: units.iter().any(|unit| unit.cost() == Unit::BARRIER),
            last_key: key::key_of(text[units[units.len() - 1].range()].bytes()),
            anchor: anchor(&units, &words),
            keys: words
                .iter()
                .map(|(_, keyed)| keyed.map(|(key, _)| key))
                .collect(),
        };
        for (index, &unit) in units.iter().enumerate() {
            if let Some(before) = index.checked_sub(1).map(|before| units[before]) {
                phrase.join(before, unit);
            }
            let is_stem = stem && index + 1 == units.len();
            phrase
                .spell(&text, unit, is_stem)
                .map_err(|fault| format!("`{written}` {fault}"))?;
        }
        Ok(phrase)
    }

    fn join(&mut self, before: Unit, unit: Unit) {
        let joint = 1 << self.hash.chars;
        self.joints |= joint;
        let is_word = |unit: Unit| matches!(unit.kind, UnitKind::Word | UnitKind::ForeignWord);
        match (
            unit.gap > Gap::Glued,
            [before, unit].map(|unit| unit.kind == UnitKind::Wide),
        ) {
            (true, _) if is_word(before) && is_word(unit) => self.spaces |= joint,
            (false, [true, true]) => self.splits |= joint,
            (false, [false, false]) => {}
            _ => self.seams |= joint,
        }
    }

    fn spell(&mut self, text: &str, unit: Unit, is_stem: bool) -> Result<(), String> {
        let start = self.hash.chars;
        for c in text[unit.range()].chars() {
            match unit.kind {
                UnitKind::Word => self.hash.push_ascii(c as u8),
                UnitKind::Mark(mark) => self.hash.push(mark.into()),
                UnitKind::ForeignWord | UnitKind::Wide => self.hash.push(c),
            }
            self.prefixes.push(self.hash);
        }
        if self.hash.chars > MAX_CHARS {
            return Err(format!("is longer than {MAX_CHARS} characters"));
        }
        if is_stem && self.hash.chars < start + prefix::STEM_CHARS {
            return Err(format!(
                "needs {} letters before `*`; Chinese, Japanese, Korean and Hindi words need no `*`",
                prefix::STEM_CHARS
            ));
        }
        Ok(())
    }

    /// What the hash of a start of this phrase tells a reader who gets there.
    pub fn flags_at(&self, start: PhraseHash) -> u8 {
        let last_word = u64::BITS - 1 - (self.joints | 1).leading_zeros();
        let stem = if self.stem && start.chars == last_word + prefix::STEM_CHARS {
            prefix::STEM
        } else {
            0
        };
        let is_set = |mask: u64| mask >> start.chars & 1 != 0;
        stem | match () {
            () if start.chars == self.hash.chars => prefix::complete(start),
            () if is_set(self.joints) => prefix::continues(start),
            () if is_set(self.splits) => prefix::continues(start) | prefix::INSIDE,
            () => prefix::INSIDE,
        }
    }

    /// Lets a gap cut a long ASCII word into two pieces of at least two letters.
    pub fn allow_splits(&mut self, written: &str) {
        let is_long_word = written.len() >= SPLITTABLE_LETTERS
            && written.bytes().all(|byte| byte.is_ascii_alphabetic());
        let Some(anchor) = self.anchor.as_mut().filter(|_| is_long_word) else {
            return;
        };
        for len in 2..written.len() - 1 {
            self.splits |= 1 << len;
            let (first, rest) = written.as_bytes().split_at(len);
            let [first, rest] = [first, rest].map(|piece| {
                let key = key::key_of(piece.iter().copied());
                (key, frequency::of(key, piece))
            });
            let ((key, frequency), setting) = if first.1 <= rest.1 {
                (first, Setting::WordAfter(rest.0))
            } else {
                (rest, Setting::WordBefore(first.0))
            };
            let piece = Piece {
                key,
                frequency,
                setting,
            };
            anchor
                .pieces
                .extend((first.0 != anchor.key).then_some(piece));
        }
    }
}

fn folded(written: &str) -> String {
    let mut text = String::with_capacity(written.len());
    for c in written.chars() {
        match fold(c) {
            Folded::Dropped | Folded::Invisible => {}
            Folded::Plain(c) | Folded::Imitation(c) => text.push(c),
            Folded::Ligature(letters) => text.extend(letters.map(char::from)),
        }
    }
    text
}

fn units(text: &str) -> Option<Vec<Unit>> {
    let mut walk = Units::new(text.as_bytes(), 0);
    let mut units = Vec::new();
    while !text[walk.position()..]
        .trim_end_matches([' ', '"', '\''])
        .is_empty()
    {
        let Next::Unit(unit) = walk.advance() else {
            return None;
        };
        units.push(unit);
    }
    Some(units).filter(|units| !units.is_empty())
}

/// The unit of a word that the sweep stops at, with its key and frequency if the phrase fixes them.
type SweptWord = (usize, Option<(u64, Frequency)>);

fn swept_words(text: &str, units: &[Unit], stem: bool) -> Vec<SweptWord> {
    let swept = (0..units.len()).filter(|&index| units[index].is_swept);
    swept
        .map(|index| {
            (
                index,
                keyed_word(text, units, index, stem && index + 1 == units.len()),
            )
        })
        .collect()
}

fn anchor(units: &[Unit], words: &[SweptWord]) -> Option<Anchor> {
    let mut anchors = Vec::new();
    for (number, &(index, keyed)) in words.iter().enumerate() {
        let Some((key, word_frequency)) = keyed else {
            continue;
        };
        let mark = |index: usize, gap_of: usize| match (units.get(index)?.kind, units[gap_of].gap) {
            (UnitKind::Mark(mark), Gap::Glued) => Some(mark),
            _ => None,
        };
        // The gate finds the end of short words only.
        let is_ascii = units[index].kind == UnitKind::Word && units[index].range().len() <= 16;
        // Wide keys overlap, so one goes with the next more often than two words do.
        let phrase_share = if units[index].kind == UnitKind::Wide {
            frequency::OVERLAP_SHARE
        } else {
            frequency::PHRASE_SHARE
        };
        let neighbour = |number: usize, setting: fn(u64) -> Setting| match words.get(number) {
            Some(&(_, Some((key, frequency)))) => (
                Some(setting(key)),
                phrase_share * frequency::likelihood(frequency),
            ),
            _ => (None, 0.0),
        };
        let settings = [
            (
                mark(index.wrapping_sub(1), index)
                    .filter(|_| is_ascii)
                    .map(Setting::MarkBefore),
                frequency::MARKED_SHARE,
            ),
            (
                units
                    .get(index + 1)
                    .and_then(|_| mark(index + 1, index + 1))
                    .filter(|_| is_ascii)
                    .map(Setting::MarkAfter),
                frequency::MARKED_SHARE,
            ),
            neighbour(number.wrapping_sub(1), Setting::WordBefore),
            neighbour(number + 1, Setting::WordAfter),
        ];
        let settings = settings
            .into_iter()
            .filter(|(setting, _)| setting.is_some())
            .chain([(None, 1.0)]);
        anchors.extend(settings.map(|(setting, share)| Anchor {
            key,
            setting,
            pieces: Vec::new(),
            unit: index,
            frequency: word_frequency * share,
            word_frequency,
        }));
    }
    anchors
        .into_iter()
        .min_by(|a, b| a.frequency.total_cmp(&b.frequency))
}

/// The key and frequency of the word at unit `index`, if the text after the phrase cannot change them.
fn keyed_word(text: &str, units: &[Unit], index: usize, is_stem: bool) -> Option<(u64, Frequency)> {
    let unit = units[index];
    let end = match unit.kind {
        UnitKind::Wide => {
            units
                .get(index + 1)
                .filter(|next| (next.gap, next.kind) == (Gap::Glued, UnitKind::Wide))?
                .end
        }
        _ => unit.end,
    };
    let word = &text.as_bytes()[unit.start as usize..end as usize];
    let key = key::key_of(word.iter().copied());
    let is_fixed = !is_stem || key == key::key_of(word.iter().cycle().copied());
    is_fixed.then(|| (key, frequency::of(key, word)))
}

/// `written`, and its spellings in Traditional Chinese characters.
pub fn spellings(written: String) -> Vec<String> {
    const MAX_TRADITIONAL: usize = 8;
    static TRADITIONAL: LazyLock<HashMap<char, &str>> = LazyLock::new(|| {
        let groups = super::data_lines(include_str!("../../../rules/traditional.txt"))
            .flat_map(str::split_whitespace);
        groups
            .filter_map(|group| {
                group
                    .chars()
                    .next()
                    .map(|simple| (simple, &group[simple.len_utf8()..]))
            })
            .collect()
    });
    if written.is_ascii() || !written.chars().any(|c| TRADITIONAL.contains_key(&c)) {
        return vec![written];
    }
    let mut spellings = vec![String::new()];
    for (at, c) in written.char_indices() {
        let forms = TRADITIONAL
            .get(&c)
            .copied()
            .unwrap_or(&written[at..at + c.len_utf8()]);
        let longer = forms
            .chars()
            .flat_map(|form| spellings.iter().map(move |start| format!("{start}{form}")));
        spellings = longer.take(MAX_TRADITIONAL).collect();
    }
    spellings.push(written);
    spellings
}
