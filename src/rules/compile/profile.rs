//! What the sweep and the gate can know of a class, and at what cost.

use super::classes::Classes;
use super::frequency::{Frequency, PHRASE_SHARE};
use super::phrase::Phrase;
use crate::rules::tables::{ClassId, Heads, known, mark_bit};

/// The work for a word whose setting is looked at, as a share of the work for a pattern's tests.
const SETTING_WORK: f64 = 0.15;
/// What is assumed of an element that is known only by a mark or by a lone ideograph.
const VAGUE_FREQUENCY: Frequency = 0.01;

/// What is known of a class.
#[derive(Clone, Copy)]
pub struct Profile {
    /// The work that it makes as an anchor, alone and when a neighbour is known. `None` if the sweep
    /// cannot find every member.
    pub work: Option<(f64, f64)>,
    /// Whether its members' last words have known keys, and their first, and whether all have words.
    pub has_fixed_edge: [bool; 2],
    pub always_has_word: bool,
    /// Whether the gate can test for every member, and how many words then pass.
    pub is_testable: bool,
    pub frequency: Frequency,
    pub heads: Heads,
    /// Whether a member may hold what no gap crosses.
    pub has_code: bool,
    /// The marks by which its members without a key are known.
    pub marks: u16,
    /// The most units in a member, before its anchor and after it.
    pub units: usize,
    pub lead: usize,
    pub trail: usize,
}

pub fn profile(classes: &Classes, id: ClassId) -> Profile {
    let shapes = &classes.all[usize::from(id)].shapes;
    let phrases = classes.phrases_of(id);
    let mut anchors: Vec<_> = phrases
        .clone()
        .filter_map(|phrase| phrase.anchor.as_ref())
        .collect();
    let unanchored = phrases.clone().filter(|phrase| phrase.anchor.is_none());
    let heads = unanchored.clone().filter(|phrase| phrase.head.is_some());
    let heads = heads.map(|phrase| {
        if phrase.starts_foreign {
            Heads::OnlyForeign
        } else {
            Heads::AnyScript
        }
    });
    let heads = heads.max().unwrap_or(Heads::Headless);

    let shape_mark = |&shape: &ClassId| match shape {
        known::EMAIL => mark_bit(b'@'),
        known::IDENTIFIER => mark_bit(b'_'),
        known::COMMA => mark_bit(b','),
        known::URL => mark_bit(b':') | mark_bit(b'.'),
        known::HOST => mark_bit(b'.'),
        _ => 0,
    };
    let keyless = unanchored.clone().filter(|phrase| phrase.head.is_none());
    let marks: Vec<_> = shapes
        .iter()
        .map(shape_mark)
        .chain(keyless.map(|phrase| phrase.mark.map_or(0, mark_bit)))
        .collect();

    // The sweep reports these runs by itself.
    let is_swept = |shape: &ClassId| {
        matches!(
            *shape,
            known::BLOB | known::ZERO_WIDTH_RUN | known::SMUGGLED_TEXT
        )
    };
    let is_findable = unanchored.clone().next().is_none() && shapes.iter().all(is_swept);
    anchors.sort_by_key(|anchor| (anchor.key, anchor.setting));
    anchors.dedup_by_key(|anchor| (anchor.key, anchor.setting));
    let in_settings: Frequency = anchors.iter().map(|anchor| anchor.frequency).sum();
    anchors.dedup_by_key(|anchor| anchor.key);
    let words: Frequency = anchors.iter().map(|anchor| anchor.word_frequency).sum();

    let shape_units = shapes.iter().map(|&shape| match shape {
        known::COMMA | known::NUMBER => 1,
        _ => known::SHAPE_UNITS,
    });
    let shape_units = shape_units.max().unwrap_or(0);
    let most = |measure: &dyn Fn(&Phrase) -> usize| {
        phrases
            .clone()
            .map(measure)
            .max()
            .unwrap_or(0)
            .max(shape_units)
    };
    Profile {
        work: is_findable.then_some((
            in_settings + words * SETTING_WORK,
            in_settings * PHRASE_SHARE + words * SETTING_WORK,
        )),
        has_fixed_edge: [false, true].map(|is_first| {
            shapes.iter().all(|&shape| shape == known::COMMA)
                && phrases
                    .clone()
                    .all(|phrase| edge(phrase, is_first) != Some(None))
        }),
        always_has_word: shapes.is_empty() && phrases.clone().all(|phrase| !phrase.keys.is_empty()),
        is_testable: !marks.contains(&0),
        frequency: words
            + if heads > Heads::Headless || !marks.is_empty() {
                VAGUE_FREQUENCY
            } else {
                0.0
            },
        heads,
        has_code: shapes.contains(&known::URL) || phrases.clone().any(|phrase| phrase.has_barrier),
        marks: marks.iter().fold(0, |all, mark| all | mark),
        units: most(&units),
        lead: most(&lead),
        trail: most(&|phrase| {
            units(phrase) - phrase.anchor.as_ref().map_or(0, |anchor| anchor.unit) - 1
        }),
    }
}

/// The first or the last word of a phrase, if it has one, as its key, if that is known.
pub fn edge(phrase: &Phrase, is_first: bool) -> Option<Option<u64>> {
    // A gap may cut the word, which leaves another at its edge.
    let is_whole = units(phrase) == phrase.units;
    (if is_first {
        phrase.keys.first()
    } else {
        phrase.keys.last()
    })
    .map(|key| key.filter(|_| is_whole))
}

/// The most units that a phrase takes. A word that a gap cuts is two.
pub fn units(phrase: &Phrase) -> usize {
    phrase.units
        + usize::from(
            phrase
                .anchor
                .as_ref()
                .is_some_and(|anchor| !anchor.pieces.is_empty()),
        )
}

/// The most units of a phrase before its anchor, which may be the second piece of a cut word.
pub fn lead(phrase: &Phrase) -> usize {
    phrase.anchor.as_ref().map_or(0, |anchor| anchor.unit) + units(phrase) - phrase.units
}
