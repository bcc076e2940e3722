//! How often a word turns up in ordinary text. Refit the scorer when the list changes.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::alphabet::key;

/// A share of all words.
pub type Frequency = f64;

/// The share of a word's uses in which one given mark touches it.
pub const MARKED_SHARE: Frequency = 0.03;
/// The share of a word's uses that are in one given phrase.
pub const PHRASE_SHARE: Frequency = 0.06;
/// The share of two wide characters' uses in which one given character is beside them.
pub const OVERLAP_SHARE: Frequency = 0.25;

/// How much of the work for an anchor is done for another word in its slot too.
const LODGER_SHARE: Frequency = 0.15;

static COMMON: LazyLock<HashMap<u64, Frequency>> = LazyLock::new(|| {
    let mut common = HashMap::new();
    for line in super::data_lines(include_str!("../../../rules/common-words.txt")) {
        let mut words = line.split_whitespace();
        let per_million: Frequency = words
            .next()
            .and_then(|count| count.parse().ok())
            .unwrap_or_default();
        for word in words {
            *common.entry(key::key_of(word.bytes())).or_default() += per_million / 1e6;
        }
    }
    common
});

/// How much likelier than most a neighbour of this frequency is.
pub fn likelihood(neighbour: Frequency) -> f64 {
    (neighbour / 1e-3).sqrt().clamp(0.25, 4.0)
}

/// The frequency of `word`, which has this key. Another word in its slot counts for a little.
pub fn of(key: u64, word: &[u8]) -> Frequency {
    let own = COMMON.get(&key).copied().unwrap_or(match word.len() {
        ..=2 => 20e-6,
        3..=4 => 5e-6,
        _ => 2e-6,
    });
    own.max(LODGER_SHARE * in_slot(key))
}

/// The frequency of the commonest listed word in the slot of `key`.
pub fn in_slot(key: u64) -> Frequency {
    static BY_SLOT: LazyLock<HashMap<usize, Frequency>> = LazyLock::new(|| {
        let mut by_slot = HashMap::new();
        for (&key, &frequency) in &*COMMON {
            let most = by_slot.entry(key::slot(key)).or_insert(frequency);
            *most = frequency.max(*most);
        }
        by_slot
    });
    BY_SLOT.get(&key::slot(key)).copied().unwrap_or(0.0)
}
