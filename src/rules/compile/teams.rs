//! Puts the first words of pairs in teams, so that the sweep flags few neighbours that are no pair.

use std::collections::{BTreeMap, BTreeSet};

use super::frequency::{self, Frequency};
use crate::alphabet::key::{self, SLOTS};
use crate::rules::tables::traits::{CLOSER_OF, OPENS_PAIR};

/// What is assumed of a word that is not listed.
const RARE: Frequency = 5e-6;

/// Sets the traits of the words of `pairs`. The commonest choose first, where they cause the fewest flags.
pub fn assign(pairs: &[(u64, u64)], traits: &mut [u32]) {
    let mut shares: Vec<Frequency> = vec![0.0; SLOTS];
    let mut seconds = BTreeMap::<usize, BTreeSet<usize>>::new();
    for &(first, second) in pairs {
        for key in [first, second] {
            shares[key::slot(key)] = frequency::in_slot(key).max(RARE);
        }
        seconds
            .entry(key::slot(first))
            .or_default()
            .insert(key::slot(second));
    }
    let mut firsts: Vec<_> = seconds.into_iter().collect();
    let weight = |(first, seconds): &(usize, BTreeSet<usize>)| {
        shares[*first]
            + seconds
                .iter()
                .map(|&second| shares[second])
                .sum::<Frequency>()
    };
    firsts.sort_by_cached_key(|first| std::cmp::Reverse(weight(first).to_bits()));
    // For each team, the share of words that open its pairs, and of those that close them.
    let (mut openers, mut closers) = ([0.0; 4], [0.0; 4]);
    for (first, seconds) in firsts {
        let gains = CLOSER_OF.map(|bit| {
            let new = seconds
                .iter()
                .filter(|&&second| traits[second] & u32::from(bit) == 0);
            new.map(|&second| shares[second]).sum::<Frequency>()
        });
        let flags = |team: usize| {
            openers[team] * gains[team] + shares[first] * (closers[team] + gains[team])
        };
        let team = (1..CLOSER_OF.len()).min_by(|&a, &b| flags(a).total_cmp(&flags(b)));
        let team = team.expect("there are teams");
        openers[team] += shares[first];
        closers[team] += gains[team];
        traits[first] |= (team as u32) << OPENS_PAIR.trailing_zeros();
        for second in seconds {
            traits[second] |= u32::from(CLOSER_OF[team]);
        }
    }
}
