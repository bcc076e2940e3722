//! Loads the fitted scorer's table, `rules/wording.txt`.

use super::phrase;
use crate::alphabet::key::{self, SLOTS};
use crate::alphabet::wording;
use crate::rules::tables::{Tables, traits};

/// Each line is `heat` or `weight`, a number, and the words or features that have it.
pub fn build(table: &str, tables: &mut Tables) {
    let mut weights = vec![0u16; SLOTS];
    // Warmth goes by slot, so a word gets none if that would warm another, common word.
    let common = common_words();
    for line in super::data_lines(table) {
        let mut fields = line.split(' ');
        let (stage, value) = (
            fields.next(),
            fields
                .next()
                .and_then(|value| value.parse::<i16>().ok())
                .unwrap_or(0),
        );
        for name in fields.flat_map(|name| phrase::spellings(name.into())) {
            if stage == Some("heat") {
                let word = key::key_of(name.bytes());
                if ![0, word].contains(&common[key::slot(word)]) {
                    continue;
                }
                let known = &mut tables.traits.to_mut()[key::slot(word)];
                *known = (*known).max(*known & !traits::WARMTH | value as u32 & traits::WARMTH);
            } else {
                let (slot, check) = wording::place(feature(&name));
                // Of two features in one slot the heavier stays.
                if value.abs() > i16::from(weights[slot] as i8).abs() {
                    weights[slot] = u16::from_le_bytes([value as u8, check]);
                }
            }
        }
    }
    tables.wording_weights = weights.into();
}

/// `a_b` is two terms in a row, and `a__b` two with one between.
fn feature(name: &str) -> u64 {
    let term = |text: &str| wording::term(text.as_bytes());
    match name.split_once('_') {
        Some((first, rest)) => match rest.strip_prefix('_') {
            Some(second) => wording::pair(term(first), 1, term(second)),
            None => wording::pair(term(first), 0, term(rest)),
        },
        None => term(name),
    }
}

/// For each slot, the key of the commonest word in it, or 0.
fn common_words() -> Vec<u64> {
    let mut keys = vec![0; SLOTS];
    let lines = super::data_lines(include_str!("../../../rules/common-words.txt"));
    for word in lines.flat_map(|line| line.split(' ').skip(1)) {
        let key = key::key_of(word.bytes());
        if keys[key::slot(key)] == 0 {
            keys[key::slot(key)] = key;
        }
    }
    keys
}
