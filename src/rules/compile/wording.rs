//! Loads the fitted scorer's table, `rules/wording.txt`.

use crate::alphabet::key::{self, SLOTS};
use crate::alphabet::wording;
use crate::rules::tables::Tables;

/// Each line is `heat` or `weight`, a number, and the words or features that have it.
pub fn build(table: &str, tables: &mut Tables) {
    let mut weights = vec![0u16; SLOTS];
    for line in super::data_lines(table) {
        let mut fields = line.split(' ');
        let (stage, value) = (
            fields.next(),
            fields
                .next()
                .and_then(|value| value.parse::<i16>().ok())
                .unwrap_or(0),
        );
        for name in fields {
            if stage == Some("heat") {
                let traits = &mut tables.traits.to_mut()[key::slot(key::key_of(name.bytes()))];
                *traits = (*traits)
                    .max(*traits & !wording::MAX_WARMTH | value as u8 & wording::MAX_WARMTH);
            } else {
                let (slot, check) = wording::place(feature(name));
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
