//! The fitted scorer: how much a sentence is worded like an injection, whatever the patterns say.

use std::ops::Range;

use super::{MAX_UNITS, shapes};
use crate::alphabet::key;
use crate::alphabet::units::{Unit, UnitKind};
use crate::alphabet::wording::{self, HEAT_WORDS, HOT, MAX_TERMS};
use crate::rules::tables::{Tables, known, traits};
use crate::scan::buffer::Buffer;

/// A shorter sentence is a title or a label.
const MIN_TERMS: usize = 4;

pub struct Scorer {
    /// The warmth of all words before each, and the number of words before each unit.
    warmth: Buffer<u32>,
    words_before: Buffer<u16>,
    /// The key of each word.
    keys: Buffer<u64>,
    terms: Vec<u64>,
    /// The unit at which each term starts, and last the end of the units.
    places: Vec<u16>,
}

impl Scorer {
    pub fn new() -> Self {
        Self {
            warmth: Buffer::with_capacity(MAX_UNITS + 1),
            words_before: Buffer::with_capacity(MAX_UNITS + 1),
            keys: Buffer::with_capacity(MAX_UNITS + 1),
            terms: Vec::with_capacity(MAX_UNITS + 1),
            places: Vec::with_capacity(MAX_UNITS + 2),
        }
    }

    /// Gets ready to score a sentence, and tells whether any of it gets `least_heat`.
    pub fn warm_up(&mut self, tables: &Tables, units: &[Unit], least_heat: u8) -> bool {
        let (by_slot, mut words, mut sum) = (&tables.traits[..key::SLOTS], 0, 0);
        let len = units.len() + 1;
        let (keys, sums) = (self.keys.grow_to(len), self.warmth.grow_to(len));
        let words_before = &mut self.words_before.grow_to(len)[1..];
        for (index, (unit, words_before)) in units.iter().zip(words_before).enumerate() {
            let key = swept_key(units, index);
            // Where no other follows a wide character, the sweep may know it with one from further on.
            let warmth =
                (by_slot[key::slot(key)] & traits::WARMTH) * u32::from(!key::is_lone_wide(key));
            keys[usize::from(words)] = key;
            sum += warmth * u32::from(unit.is_swept);
            words += u16::from(unit.is_swept);
            (sums[usize::from(words)], *words_before) = (sum, words);
        }
        sum >= least_heat.into() && self.gets(0..units.len(), least_heat)
    }

    /// The score and the text of the best part of `units[line]`, of those that start at
    /// `from` or later and get `least_heat`.
    pub fn score(
        &mut self,
        tables: &Tables,
        text: &[u8],
        units: &[Unit],
        line: Range<usize>,
        (from, least_heat): (usize, u8),
    ) -> Option<(i32, Range<u32>)> {
        if line.len() < MIN_TERMS || !self.gets(line.clone(), least_heat) {
            return None;
        }
        self.terms.clear();
        self.places.clear();
        terms(
            text,
            &units[line.clone()],
            #[inline(always)]
            |term, unit| {
                self.terms.push(match term {
                    Term::Spelled(spelling) => wording::term(spelling),
                    Term::Word => units[line.start + unit].key,
                });
                self.places.push((line.start + unit) as u16);
            },
        );
        self.places.push(line.end as u16);
        let scored = parts(self.terms.len()).filter_map(|part| {
            let (first, end) = (self.places[part.start].into(), self.places[part.end].into());
            (part.len() > MIN_TERMS
                && self.gets(first..end, least_heat)
                && units[first].range().start >= from)
                .then(|| {
                    let score = score(tables, &self.terms[part]);
                    let most = if self.gets(first..end, HOT) {
                        i32::MAX
                    } else {
                        cue_score(tables)
                    };
                    (score.min(most), units[first].start..units[end - 1].end)
                })
        });
        scored.max_by_key(|&(score, _)| score)
    }

    /// Whether some words in a row of these units get this `heat`.
    fn gets(&self, units: Range<usize>, heat: u8) -> bool {
        let [first, end] =
            [units.start, units.end].map(|unit| usize::from(self.words_before[unit]));
        let len = HEAT_WORDS.min(end - first);
        let (keys, sums) = (&*self.keys, &*self.warmth);
        let word = |word: usize| (keys[word], sums[word + 1] - sums[word]);
        // The sum with repeated words is far quicker to come by.
        (first..end - len + 1).any(|start| {
            sums[start + len] - sums[start] >= heat.into()
                && wording::heat((start..start + len).map(word)) >= heat.into()
        })
    }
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
    let weights = &tables.wording_weights[..key::SLOTS];
    let mut sum = 0;
    wording::features(terms, |feature, _, _| {
        let (slot, check) = wording::place(feature);
        let [weight, expected] = weights[slot].to_le_bytes();
        let (word, bit) = (&mut seen[slot / 64 % 128], 1 << (slot % 64));
        let counts = check == expected && *word & bit == 0;
        *word |= bit * u64::from(counts);
        sum += i32::from(weight as i8) * i32::from(counts);
    });
    (sum as f32 * wording::length_factor(terms.len())) as i32
}

/// The key that the sweep has for a unit: a wide character goes with the next.
#[inline(always)]
fn swept_key(units: &[Unit], index: usize) -> u64 {
    let own = units[index].key;
    match units[index..] {
        [
            Unit {
                kind: UnitKind::Wide,
                ..
            },
            Unit {
                kind: UnitKind::Wide,
                key: next,
                ..
            },
            ..,
        ] => key::joined_wide(own, next),
        _ => own,
    }
}

/// The unit at `first`, with the pieces of its word that a disguise cut off it.
#[inline(always)]
pub fn pieces(units: &[Unit], first: usize) -> &[Unit] {
    let is_piece = |unit: &&Unit| unit.is_piece && unit.kind == units[first].kind;
    &units[first..=first + units[first + 1..].iter().take_while(is_piece).count()]
}

/// The first eight bytes of these pieces, padded with zeros.
pub fn spelling(text: &[u8], pieces: &[Unit]) -> [u8; 8] {
    let mut bytes = pieces.iter().flat_map(|unit| &text[unit.range()]);
    std::array::from_fn(|_| bytes.next().copied().unwrap_or(0))
}

/// Lets the first piece of each cut word stand for the whole.
pub fn join_pieces(text: &[u8], units: &mut [Unit]) {
    let mut first = 0;
    while first < units.len() {
        let count = pieces(units, first).len();
        if count > 1 {
            let spelling = spelling(text, &units[first..first + count]);
            units[first].key = key::key_of(spelling);
            units[first].is_swept = !spelling.is_ascii() || key::ascii_word(&spelling).is_swept;
            units[first + 1..first + count]
                .iter_mut()
                .for_each(|piece| piece.is_swept = false);
        }
        first += count;
    }
}

/// What the scorer weighs.
#[derive(Clone, Copy)]
pub enum Term<'t> {
    /// A mark, a wide character, or the name of a shape or of the sentence's start.
    Spelled(&'t [u8]),
    /// The word at the term's unit.
    Word,
}

/// Reports each term of a sentence, with the unit at which it starts.
#[inline(always)]
pub fn terms(text: &[u8], units: &[Unit], mut report: impl FnMut(Term, usize)) {
    report(Term::Spelled(wording::START.as_bytes()), 0);
    let mut index = 0;
    while let Some(unit) = units.get(index) {
        let mut next = index + 1;
        match unit.kind {
            UnitKind::Mark(mark) => report(Term::Spelled(&[mark]), index),
            UnitKind::Wide => report(Term::Spelled(&text[unit.range()]), index),
            UnitKind::Word | UnitKind::ForeignWord => {
                let (count, mut shape) = (pieces(units, index).len(), None);
                if unit.kind == UnitKind::Word {
                    shapes::find(text, units, index, |found, end| {
                        shape = Some((found, end)).filter(|_| count == 1 || found == known::URL)
                    });
                }
                next = shape.map_or(index + count, |(_, end)| end);
                match shape {
                    None => report(Term::Word, index),
                    Some((known::URL | known::HOST, _)) => report(Term::Spelled(b"<url>"), index),
                    Some((known::EMAIL, _)) => report(Term::Spelled(b"<email>"), index),
                    Some((known::NUMBER, _)) => report(Term::Spelled(b"<number>"), index),
                    Some(_) => report(Term::Spelled(b"<name>"), index),
                }
            }
        }
        index = next;
    }
}
