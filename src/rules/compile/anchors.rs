//! Chooses what the sweep looks for on behalf of each pattern.
//!
//! A pattern cannot match without its required elements, so it is enough to find one rare element,
//! or two in order and within reach. The choice with the least expected work wins.

use std::collections::{BTreeMap, HashMap};

use super::classes::Classes;
use super::frequency::Frequency;
use super::phrase::{Anchor, Phrase};
use crate::alphabet::key::{self, SLOTS};
use crate::rules::tables::{ClassId, Need, PAIR_BITS, Pair, PairSet, Role, Step, Tables, known};

/// The work for a word in the gate, as a share of the work for reading a sentence.
const GATE_WORK: f64 = 0.01;
/// Words of one pattern meet this many times more often than by chance.
const AFFINITY: f64 = 12.0;
/// The share of a word's uses that are in one given phrase.
const PHRASE_SHARE: f64 = 0.05;
/// The farthest that two anchors may be apart, in units.
const MAX_REACH: usize = 48;
/// The most units in a URL or another shape that a pair may reach across.
const SHAPE_UNITS: usize = 24;

/// What a class costs as an anchor.
#[derive(Clone, Copy)]
struct Profile {
    /// `None` if the sweep cannot find every member.
    frequency: Option<Frequency>,
    solo_work: Option<f64>,
    units: usize,
    has_barrier: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Choice {
    Solo(ClassId),
    Pair(ClassId, ClassId),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Duties {
    opens: PairSet,
    closes: PairSet,
    flags: u8,
}

pub struct Anchors<'c> {
    classes: &'c Classes<'c>,
    profiles: Vec<Profile>,
    chosen: BTreeMap<Choice, Pair>,
    duties: BTreeMap<usize, Duties>,
    exact_keys: Vec<u64>,
    pairs: Vec<Pair>,
}

impl<'c> Anchors<'c> {
    pub fn new(classes: &'c Classes<'c>) -> Self {
        let profiles = (0..classes.all.len())
            .map(|id| profile(classes, id as ClassId))
            .collect();
        Self {
            classes,
            profiles,
            chosen: BTreeMap::new(),
            duties: BTreeMap::new(),
            exact_keys: Vec::new(),
            pairs: Vec::new(),
        }
    }

    /// The required class of `steps` that the fewest sentences hold.
    pub fn rarest(&self, steps: &[Step]) -> ClassId {
        let frequency =
            |class: ClassId| self.profiles[usize::from(class)].frequency.unwrap_or(0.01);
        let required = steps
            .iter()
            .filter(|step| step.need == Need::Required)
            .map(|step| step.class);
        required
            .min_by(|&a, &b| frequency(a).total_cmp(&frequency(b)))
            .unwrap_or(steps[0].class)
    }

    /// Makes sure that the sweep finds every match of `steps`. False if it cannot.
    pub fn cover(&mut self, steps: &[Step]) -> bool {
        let mut options = Vec::new();
        for (index, first) in steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.need == Need::Required)
        {
            let a = self.profiles[usize::from(first.class)];
            options.extend(
                a.solo_work
                    .map(|work| (work, Choice::Solo(first.class), Pair::default())),
            );
            let (mut reach, mut spans_marks) = (a.units - 1, a.has_barrier);
            for second in steps[index + 1..]
                .iter()
                .filter(|step| matches!(step.need, Need::Required | Need::Optional))
            {
                let b = self.profiles[usize::from(second.class)];
                reach += usize::from(second.gap) + b.units;
                spans_marks |= b.has_barrier;
                if let (Some(fa), Some(fb), Need::Required, ..=MAX_REACH) =
                    (a.frequency, b.frequency, second.need, reach)
                {
                    let work =
                        (fa * fb * reach as f64 * AFFINITY).min(fa.min(fb)) + (fa + fb) * GATE_WORK;
                    options.push((
                        work,
                        Choice::Pair(first.class, second.class),
                        Pair {
                            reach: reach as u8 - 1,
                            spans_marks,
                        },
                    ));
                }
            }
        }
        let best = options.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, choice, pair)| widen(self.chosen.entry(choice).or_default(), pair))
            .is_some()
    }

    /// Writes the gate's tables. `None` if there are more anchors than they can hold.
    pub fn build(mut self, tables: &mut Tables) -> Option<()> {
        let classes = self.classes;
        for (choice, pair) in std::mem::take(&mut self.chosen) {
            match choice {
                Choice::Solo(class) => self.find_alone(classes.phrases_of(class)),
                Choice::Pair(first, second) => {
                    let rarest = |class| classes.phrases_of(class).map(|phrase| &phrase.anchors[0]);
                    self.find_pair(rarest(first), rarest(second), pair);
                }
            }
        }
        for word in classes.written(known::ROT13_GIVEAWAY) {
            let key = key::key_of(word.bytes().map(crate::alphabet::rot13));
            self.duties.entry(key::slot(key)).or_default().flags |= Role::ROT13;
            self.exact_keys.push(key);
        }
        self.write(tables)
    }

    /// A phrase of several words is found by two of them, and a single word by itself.
    fn find_alone<'p>(&mut self, phrases: impl Iterator<Item = &'p Phrase>) {
        let (mut firsts, mut seconds, mut pair) = (Vec::new(), Vec::new(), Pair::default());
        for phrase in phrases {
            if let [a, b, ..] = &phrase.anchors[..] {
                let (first, second) = if a.unit < b.unit { (a, b) } else { (b, a) };
                widen(
                    &mut pair,
                    Pair {
                        reach: (second.unit - first.unit - 1) as u8,
                        spans_marks: phrase.has_barrier,
                    },
                );
                firsts.push(first);
                seconds.push(second);
            } else {
                let keys = self.assign(&phrase.anchors[0], |duties| duties.flags |= Role::SOLO);
                self.exact_keys.extend(keys);
            }
        }
        if !firsts.is_empty() {
            self.find_pair(firsts.into_iter(), seconds.into_iter(), pair);
        }
    }

    fn find_pair<'p>(
        &mut self,
        firsts: impl Iterator<Item = &'p Anchor>,
        seconds: impl Iterator<Item = &'p Anchor>,
        pair: Pair,
    ) {
        let bit = self.pairs.len() % PAIR_BITS;
        self.pairs.push(pair);
        widen(&mut self.pairs[bit], pair);
        for anchor in firsts {
            self.assign(anchor, |duties| duties.opens[bit / 64] |= 1 << (bit % 64));
        }
        for anchor in seconds {
            self.assign(anchor, |duties| duties.closes[bit / 64] |= 1 << (bit % 64));
        }
    }

    /// Gives a duty to each key of `anchor`, and returns those keys.
    fn assign(&mut self, anchor: &Anchor, duty: impl Fn(&mut Duties)) -> Vec<u64> {
        let mut keys = anchor.pieces.clone();
        keys.push(anchor.mark.map_or(anchor.key, |(side, mark)| {
            self.duties.entry(key::slot(anchor.key)).or_default().flags |= Role::MARKED;
            key::marked(anchor.key, side, mark)
        }));
        keys.iter()
            .for_each(|&key| duty(self.duties.entry(key::slot(key)).or_default()));
        keys
    }

    fn write(mut self, tables: &mut Tables) -> Option<()> {
        let mut sets = Interner::new(PairSet::default());
        let mut roles = Interner::new(Role::default());
        let mut role_by_slot = vec![0; SLOTS];
        self.pairs.resize(PAIR_BITS, Pair::default());
        for (&slot, duties) in &self.duties {
            let reach = Pair::widest(&self.pairs, duties.closes).reach;
            let (opens, closes) = (sets.index(duties.opens)?, sets.index(duties.closes)?);
            role_by_slot[slot] = roles.index(Role {
                opens,
                closes,
                reach,
                flags: duties.flags,
            })?;
        }
        self.exact_keys.sort_unstable();
        self.exact_keys.dedup();
        tables.role_by_slot = role_by_slot.into();
        tables.roles = roles.values.into();
        tables.pair_sets = sets.values.into();
        tables.pairs = self.pairs.into();
        tables.exact_keys = self.exact_keys.into();
        Some(())
    }
}

fn widen(pair: &mut Pair, other: Pair) {
    *pair = pair.or(other);
}

fn profile(classes: &Classes, id: ClassId) -> Profile {
    let shapes = &classes.all[usize::from(id)].shapes;
    let phrases = classes.phrases_of(id);
    // The sweep reports these runs by itself, though not as partners of a word.
    let swept = |shape: &ClassId| {
        matches!(
            *shape,
            known::BLOB | known::ZERO_WIDTH_RUN | known::SMUGGLED_TEXT
        )
    };
    let rarest: Option<Vec<_>> = phrases
        .clone()
        .map(|phrase| phrase.anchors.first())
        .collect();
    let frequency = rarest.filter(|_| shapes.is_empty()).map(|mut anchors| {
        anchors.sort_by_key(|anchor| anchor.key);
        anchors.dedup_by_key(|anchor| anchor.key);
        anchors.iter().map(|anchor| anchor.frequency).sum()
    });
    let solo_work = phrases.clone().map(|phrase| match &phrase.anchors[..] {
        [] => None,
        [only] => Some(only.frequency),
        [a, b, ..] => Some(a.frequency * PHRASE_SHARE + b.frequency * GATE_WORK),
    });
    let shape_units = |&shape: &ClassId| {
        if shape == known::COMMA {
            1
        } else {
            SHAPE_UNITS
        }
    };
    let split_units = |phrase: &Phrase| {
        phrase.units
            + usize::from(
                phrase
                    .anchors
                    .iter()
                    .any(|anchor| !anchor.pieces.is_empty()),
            )
    };
    Profile {
        frequency,
        solo_work: solo_work
            .sum::<Option<f64>>()
            .filter(|_| shapes.iter().all(swept)),
        units: phrases
            .clone()
            .map(split_units)
            .chain(shapes.iter().map(shape_units))
            .max()
            .unwrap_or(1),
        has_barrier: shapes.contains(&known::URL)
            || phrases.clone().any(|phrase| phrase.has_barrier),
    }
}

/// Numbers distinct values with 16 bits.
struct Interner<T> {
    values: Vec<T>,
    indices: HashMap<T, usize>,
}

impl<T: Copy + Eq + std::hash::Hash> Interner<T> {
    fn new(zero: T) -> Self {
        Self {
            values: vec![zero],
            indices: HashMap::from([(zero, 0)]),
        }
    }

    fn index(&mut self, value: T) -> Option<u16> {
        let index = self.indices.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        u16::try_from(*index).ok()
    }
}
