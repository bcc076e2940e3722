//! The fitted scorer: how much a sentence is worded like an injection, whatever the patterns say.

use std::ops::Range;

use super::shapes;
use crate::alphabet::key;
use crate::alphabet::units::{Unit, UnitKind};
use crate::alphabet::wording::{self, HOT, Heat, MAX_TERMS, WARM};
use crate::rules::tables::{Tables, known};

/// A shorter sentence is a title or a label.
const MIN_TERMS: usize = 4;
/// The bytes of a word that its term depends on.
type Spelling = ([u8; 8], usize);

pub struct Scorer {
    terms: Vec<u64>,
    /// The unit at which each term starts, and last the number of units.
    places: Vec<u16>,
}

impl Scorer {
    pub fn new(max_units: usize) -> Self {
        Self {
            terms: Vec::with_capacity(max_units + 1),
            places: Vec::with_capacity(max_units + 2),
        }
    }

    /// The score of the sentence's best part, and that part's text. `None` if no part gets warm.
    pub fn score(
        &mut self,
        tables: &Tables,
        text: &[u8],
        units: &[Unit],
    ) -> Option<(i32, Range<u32>)> {
        if units.len() < MIN_TERMS {
            return None;
        }
        let whole = peak_heat(tables, text, units);
        if whole < WARM {
            return None;
        }
        self.terms.clear();
        self.places.clear();
        terms(text, units, |term, unit| {
            self.terms.push(wording::term(term));
            self.places.push(unit as u16);
        });
        self.places.push(units.len() as u16);
        let scored = parts(self.terms.len()).filter_map(|part| {
            let units = &units[self.places[part.start].into()..self.places[part.end].into()];
            let heat = match part.len() == self.terms.len() {
                true => whole,
                false => peak_heat(tables, text, units),
            };
            (part.len() > MIN_TERMS && heat >= WARM).then(|| {
                let score = score(tables, &self.terms[part]);
                let most = if heat >= HOT.into() {
                    i32::MAX
                } else {
                    cue_score(tables)
                };
                (score.min(most), units[0].start..units[units.len() - 1].end)
            })
        });
        scored.max_by_key(|&(score, _)| score)
    }
}

/// The greatest heat in these units, as far as it matters: counting stops when they are hot.
fn peak_heat(tables: &Tables, text: &[u8], units: &[Unit]) -> u16 {
    let (mut heat, mut peak) = (Heat::default(), 0);
    for (word, len) in swept_words(text, units) {
        let slot = key::slot(key::key_of(word[..len].iter().copied()));
        if heat.add(tables.traits[slot] & wording::MAX_WARMTH) {
            return HOT.into();
        }
        peak = peak.max(heat.sum());
    }
    peak
}

/// The highest score that makes only a cue. The sweep passes over a sentence that is not hot, so
/// such a sentence may count only beside a hit, around which everything is read.
fn cue_score(tables: &Tables) -> i32 {
    let rules = tables.wording_rules.iter();
    let hits = rules.filter(|&&(rule, _)| !tables.rules[usize::from(rule)].is_cue());
    hits.map(|&(_, least)| i32::from(least) - 1)
        .min()
        .unwrap_or(i32::MAX)
}

/// The parts in which a sentence of so many terms is scored.
pub fn parts(terms: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = (0..terms.saturating_sub(MAX_TERMS / 2).max(1)).step_by(MAX_TERMS / 2);
    starts.map(move |start| start..terms.min(start + MAX_TERMS))
}

fn score(tables: &Tables, terms: &[u64]) -> i32 {
    // Saying a thing twice earns nothing.
    let mut seen = [0u64; 128];
    let mut sum = 0;
    wording::features(terms, |feature, _, _| {
        let (slot, check) = wording::place(feature);
        let [weight, expected] = tables.wording_weights[slot].to_le_bytes();
        let (word, bit) = (&mut seen[slot / 64 % 128], 1 << (slot % 64));
        let counts = check == expected && *word & bit == 0;
        *word |= bit * u64::from(counts);
        sum += i32::from(weight as i8) * i32::from(counts);
    });
    (sum as f32 * wording::length_factor(terms.len())) as i32
}

/// The word at unit `start`, with the pieces that a disguise cut off it, and how many units it has.
#[inline]
fn joined(text: &[u8], units: &[Unit], start: usize) -> (Spelling, usize) {
    let count = 1 + units[start + 1..]
        .iter()
        .take_while(|unit| unit.cost() == 0 && unit.kind == units[start].kind)
        .count();
    let (mut word, mut len) = ([0; 8], 0);
    for (slot, &byte) in word.iter_mut().zip(
        units[start..start + count]
            .iter()
            .flat_map(|unit| &text[unit.range()]),
    ) {
        (*slot, len) = (byte, len + 1);
    }
    ((word, len), count)
}

/// The words of a sentence as the sweep sees them: each wide character with the next.
pub fn swept_words<'a>(text: &'a [u8], units: &'a [Unit]) -> impl Iterator<Item = Spelling> + 'a {
    let mut index = 0;
    std::iter::from_fn(move || {
        loop {
            let unit = *units.get(index)?;
            let ((mut word, mut len), count) = joined(text, units, index);
            index += count;
            if unit.kind == UnitKind::Wide
                && let Some(next) = units
                    .get(index)
                    .filter(|next| next.kind == UnitKind::Wide && len == 3)
            {
                word[3..6].copy_from_slice(&text[next.range()][..3]);
                len = 6;
            }
            if !unit.is_mark() && (unit.kind != UnitKind::Word || key::is_swept(&word[..len])) {
                return Some((word, len));
            }
        }
    })
}

/// Reports each term of a sentence, as text, with the unit at which it starts.
pub fn terms(text: &[u8], units: &[Unit], mut report: impl FnMut(&[u8], usize)) {
    report(wording::START.as_bytes(), 0);
    let mut index = 0;
    while let Some(&unit) = units.get(index) {
        let ((word, len), count) = joined(text, units, index);
        let mut shape = None;
        if unit.kind == UnitKind::Word {
            shapes::find(text, units, index, |found, end| {
                shape = Some((found, end)).filter(|&(found, _)| count == 1 || found == known::URL)
            });
        }
        match (unit.kind, shape) {
            (UnitKind::Mark(mark), _) => report(&[mark], index),
            (_, Some((known::URL | known::HOST, _))) => report(b"<url>", index),
            (_, Some((known::EMAIL, _))) => report(b"<email>", index),
            (_, Some((known::NUMBER, _))) => report(b"<number>", index),
            (_, Some(_)) => report(b"<name>", index),
            (_, None) => report(&word[..len], index),
        }
        index = shape.map_or(index + count, |(_, end)| end);
    }
}
