//! Gives each class that the gate tests a *sign*: one bit of its words' traits.
//!
//! There are far more classes than bits. Those that share a bit pass for one another in a sieve, so
//! each class gets the bit at which that is least often the case.

use std::collections::{BTreeMap, HashMap};

use super::frequency::Frequency;
use crate::rules::tables::{ClassId, traits};

/// A class that the gate tests.
#[derive(Default)]
pub struct Tested {
    /// The keys by which its members are known.
    pub keys: BTreeMap<u64, Frequency>,
    /// How many words are looked at for it, as a share of all words.
    pub looks: Frequency,
    pub has_foreign_heads: bool,
}

/// The sign of each class, and the signs of each key.
pub fn assign(classes: &BTreeMap<ClassId, Tested>) -> (HashMap<ClassId, u32>, HashMap<u64, u32>) {
    let weight = |class: &Tested| class.looks * class.keys.values().sum::<Frequency>();
    let mut order: Vec<_> = classes
        .iter()
        .map(|(&id, class)| (weight(class), id, class))
        .collect();
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    // For each bit, the share of words that have it, and how many are looked at for it.
    let (mut shares, mut looks) = ([0.0; 32], [0.0; 32]);
    let (mut of_class, mut of_key) = (HashMap::new(), HashMap::<u64, u32>::new());
    for (_, id, class) in order {
        let mut gains = [0.0; 32];
        for (key, frequency) in &class.keys {
            let signs = of_key.get(key).copied().unwrap_or(0);
            for (bit, gain) in gains.iter_mut().enumerate() {
                *gain += frequency * f64::from(!signs >> bit & 1);
            }
        }
        let passes =
            |bit: usize| looks[bit] * gains[bit] + class.looks * (shares[bit] + gains[bit]);
        let signs = if class.has_foreign_heads {
            traits::SIGNS_BY_FOREIGN
        } else {
            traits::SIGNS
        };
        let bits = (0..32).filter(|bit| signs >> bit & 1 != 0);
        let best = bits.min_by(|&a, &b| passes(a).total_cmp(&passes(b)));
        let bit = best.expect("some bits are signs");
        shares[bit] += gains[bit];
        looks[bit] += class.looks;
        of_class.insert(id, 1 << bit);
        for &key in class.keys.keys() {
            *of_key.entry(key).or_default() |= 1 << bit;
        }
    }
    (of_class, of_key)
}
