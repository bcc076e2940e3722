//! Turns a written word or phrase into what the scanner looks for.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::frequency::{self, Frequency};
use crate::alphabet::fold::{Folded, fold};
use crate::alphabet::key::{self, PhraseHash, Side};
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
    pub mark: Option<(Side, u8)>,
    /// The keys of the word's first piece, when a gap cuts it.
    pub pieces: Vec<u64>,
    pub unit: usize,
    pub frequency: Frequency,
}

#[derive(Debug)]
pub struct Phrase {
    pub hash: PhraseHash,
    /// The hash after each character, and what it tells a reader who gets there.
    pub prefixes: Vec<(PhraseHash, u8)>,
    pub spaces: u64,
    pub seams: u64,
    pub splits: u64,
    pub stem: bool,
    pub units: usize,
    /// Whether it holds a mark that no gap may pass.
    pub has_barrier: bool,
    /// The rarest first.
    pub anchors: Vec<Anchor>,
}

impl Phrase {
    pub fn new(written: &str) -> Result<Self, String> {
        let stem = written.ends_with('*');
        let text = folded(written.trim_end_matches('*'));
        let units = units(&text).ok_or(format!(
            "`{written}` is empty, or holds an HTML tag or the end of a sentence"
        ))?;
        let mut phrase = Self {
            hash: PhraseHash::EMPTY,
            prefixes: Vec::new(),
            spaces: 0,
            seams: 0,
            splits: 0,
            stem,
            units: units.len(),
            has_barrier: units.iter().any(|unit| unit.cost() == Unit::BARRIER),
            anchors: Vec::new(),
        };
        for (index, &unit) in units.iter().enumerate() {
            if let Some(before) = index.checked_sub(1).map(|before| units[before]) {
                phrase.join(before, unit);
            }
            let is_stem = stem && index + 1 == units.len();
            phrase
                .spell(&text, unit, is_stem)
                .map_err(|fault| format!("`{written}` {fault}"))?;
            phrase.anchors.extend(anchor(&text, &units, index, is_stem));
        }
        if let Some((_, flags)) = phrase.prefixes.last_mut() {
            *flags = *flags & !prefix::CONTINUES | prefix::COMPLETE;
        }
        phrase
            .anchors
            .sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
        Ok(phrase)
    }

    fn join(&mut self, before: Unit, unit: Unit) {
        let joint = 1 << self.hash.chars;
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
            let opens_stem = is_stem && self.hash.chars == start + prefix::STEM_CHARS;
            self.prefixes.push((
                self.hash,
                prefix::CONTINUES | if opens_stem { prefix::STEM } else { 0 },
            ));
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

    /// Lets gaps cut a long ASCII word, wherever the first piece is no common word itself.
    pub fn allow_splits(&mut self, written: &str) {
        if written.len() < SPLITTABLE_LETTERS
            || !written.bytes().all(|byte| byte.is_ascii_alphabetic())
        {
            return;
        }
        for anchor in &mut self.anchors {
            for len in 2..written.len() {
                let piece = key::key_of(written.bytes().take(len));
                if piece == anchor.key {
                    self.splits |= 1 << len;
                } else if !frequency::is_common(piece) {
                    self.splits |= 1 << len;
                    anchor.pieces.push(piece);
                }
            }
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

fn anchor(text: &str, units: &[Unit], index: usize, is_stem: bool) -> Option<Anchor> {
    let unit = units[index];
    let glued_next = units.get(index + 1).filter(|next| next.gap == Gap::Glued);
    let end = match unit.kind {
        UnitKind::Mark(_) => return None,
        // The sweep passes over words of one letter.
        UnitKind::Word if unit.range().len() == 1 => return None,
        UnitKind::Wide => glued_next.filter(|next| next.kind == UnitKind::Wide)?.end,
        UnitKind::Word | UnitKind::ForeignWord => unit.end,
    };
    let word = &text.as_bytes()[unit.start as usize..end as usize];
    let key = key::key_of(word.iter().copied());
    // A stem that is shorter than a key has a different key with each ending.
    if is_stem && key != key::key_of(word.iter().cycle().copied()) {
        return None;
    }
    let glued_before = index
        .checked_sub(1)
        .filter(|_| unit.gap == Gap::Glued)
        .map(|before| &units[before]);
    let mark = [(Side::Before, glued_before), (Side::After, glued_next)]
        .into_iter()
        .find_map(|(side, touching)| match (unit.kind, touching?.kind) {
            (UnitKind::Word, UnitKind::Mark(mark)) => Some((side, mark)),
            _ => None,
        });
    let frequency = frequency::of(key, word)
        * if mark.is_some() {
            frequency::MARKED_SHARE
        } else {
            1.0
        };
    Some(Anchor {
        key,
        mark,
        pieces: Vec::new(),
        unit: index,
        frequency,
    })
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
