//! Writes the gate's tables: which keys are anchors, and what is checked around each.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::anchors::Plan;
use super::classes::Classes;
use super::frequency::{Frequency, PHRASE_SHARE};
use super::phrase::Phrase;
use super::profile::{lead, units};
use super::signs::{self, Tested};
use super::teams;
use crate::alphabet::key::{self, SLOTS, Setting};
use crate::alphabet::rot13;
use crate::rules::tables::{
    self, Check, ClassId, Heads, LikelyRoles, Members, Role, Run, Sieve, Tables, Test, known,
    traits,
};

/// A word that is this common is looked at only beside the words that its pattern puts next to it.
const COMMON: Frequency = 40e-6;

#[derive(Default)]
struct Duties {
    checks: BTreeSet<u32>,
    others: u16,
}

/// Where an anchor stands: the units of its phrase on each side, and whether it is the second of a pair.
type Stance = (usize, usize, bool);

struct Roles {
    duties: BTreeMap<u64, Duties>,
    traits: Vec<u32>,
    pairs: Vec<(u64, u64)>,
    checks: Vec<Check>,
    tests: Vec<Test>,
    tested: BTreeMap<ClassId, Tested>,
}

/// `None` if there are more anchors than the tables can hold.
pub fn build(classes: &Classes, plans: &BTreeSet<Plan>, tables: &mut Tables) -> Option<()> {
    let mut roles = Roles {
        duties: BTreeMap::new(),
        traits: vec![0; SLOTS],
        pairs: Vec::new(),
        checks: Vec::new(),
        tests: Vec::new(),
        tested: BTreeMap::new(),
    };
    plans.iter().for_each(|plan| roles.add_plan(classes, plan));
    for word in classes.written(known::ROT13_GIVEAWAY) {
        roles
            .duties_of(key::key_of(word.bytes().map(rot13)), None)
            .others |= Role::ROT13;
    }
    let lead_ins = classes.phrases_of(known::LEAD_IN);
    let mut members: Vec<_> = lead_ins
        .map(|phrase| (phrase.last_key, Members::LEADS_IN))
        .collect();
    for (&id, class) in &mut roles.tested {
        class.keys.extend(classes.phrases_of(id).flat_map(keys));
        let heads = classes
            .phrases_of(id)
            .filter(|phrase| phrase.anchor.is_none());
        let heads = heads.filter_map(|phrase| phrase.head);
        members.extend(class.keys.keys().copied().chain(heads).map(|key| (key, id)));
    }
    tables.members = Members::filter(&members).into();
    roles.add_sieves();
    teams::assign(&roles.pairs, &mut roles.traits);
    roles.write(tables)
}

/// The keys by which the gate knows that a phrase may be there.
fn keys(phrase: &Phrase) -> impl Iterator<Item = (u64, Frequency)> {
    phrase.anchor.iter().flat_map(|anchor| {
        let pieces = anchor
            .pieces
            .iter()
            .map(|piece| (piece.key, piece.frequency));
        pieces.chain([(anchor.key, anchor.word_frequency)])
    })
}

impl Roles {
    fn add_plan(&mut self, classes: &Classes, plan: &Plan) {
        let (mut numbers, mut frequency) = (HashMap::new(), 0.0);
        for phrase in classes.phrases_of(plan.anchor) {
            let Some(anchor) = &phrase.anchor else {
                continue;
            };
            let is_worth_a_setting = units(phrase) == 1 && anchor.word_frequency >= COMMON;
            let settings = if is_worth_a_setting && !plan.settings.is_empty() {
                frequency += anchor.frequency * PHRASE_SHARE;
                &plan.settings[..]
            } else {
                frequency += anchor.frequency;
                anchor.setting.as_slice()
            };
            let whole = settings
                .iter()
                .copied()
                .map(Some)
                .chain(settings.is_empty().then_some(None));
            let pieces = anchor
                .pieces
                .iter()
                .map(|piece| (piece.key, Some(piece.setting)));
            for (key, setting) in whole.map(|setting| (anchor.key, setting)).chain(pieces) {
                let is_second = matches!(setting, Some(Setting::WordBefore(_)));
                let stance = (lead(phrase), units(phrase) - anchor.unit - 1, is_second);
                let number = *numbers
                    .entry(stance)
                    .or_insert_with(|| self.add_check(plan, stance));
                self.duties_of(key, setting).checks.insert(number);
            }
        }
        for test in &plan.tests {
            let class = self.tested.entry(test.class).or_default();
            class.looks += frequency * f64::from(test.reach);
            class.has_foreign_heads = test.heads == Heads::OnlyForeign;
        }
    }

    /// Makes the sweep flag `key` in this setting, or anywhere.
    fn duties_of(&mut self, key: u64, setting: Option<Setting>) -> &mut Duties {
        match setting {
            None => self.traits[key::slot(key)] |= traits::ALONE,
            Some(Setting::MarkBefore(mark)) => {
                self.duties_of(key, None).others |= Role::beside(mark, b' ')
            }
            Some(Setting::MarkAfter(mark)) => {
                self.duties_of(key, None).others |= Role::beside(b' ', mark)
            }
            Some(Setting::WordBefore(first)) => self.pairs.push((first, key)),
            Some(Setting::WordAfter(second)) => self.pairs.push((key, second)),
        }
        let role_key = setting.map_or(key::alone(key), |setting| setting.around(key));
        self.duties.entry(role_key).or_default()
    }

    fn add_check(&mut self, plan: &Plan, (lead, trail, is_second): Stance) -> u32 {
        let start = self.tests.len() as u32;
        self.tests.extend(plan.tests.iter().map(|&test| Test {
            reach: test.reach + if test.is_after { trail } else { lead } as u16,
            ..test
        }));
        self.checks.push(Check {
            sieves: [Sieve::OPEN; 2],
            tests: Run(start, self.tests.len() as u32),
            before: (plan.before + lead) as u16,
            after: (plan.after + trail) as u16,
            is_second,
            starts_clause: plan.starts_clause && lead == 0,
            spans_code: plan.spans_code,
        });
        self.checks.len() as u32 - 1
    }

    /// Gives the tested classes their signs, and each check its first tests as sieves.
    fn add_sieves(&mut self) {
        let (of_class, of_key) = signs::assign(&self.tested);
        for (key, signs) in of_key {
            self.traits[key::slot(key)] |= signs;
        }
        for test in &mut self.tests {
            test.sign = of_class[&test.class];
        }
        for check in &mut self.checks {
            let tests = self.tests[check.tests.range()].iter();
            let sieves = tests
                .filter(|test| Sieve::suits(test))
                .map(|test| Sieve::of(test, check.is_second));
            check
                .sieves
                .iter_mut()
                .zip(sieves)
                .for_each(|(slot, sieve)| *slot = sieve);
        }
    }

    fn write(self, tables: &mut Tables) -> Option<()> {
        let mut roles = Vec::new();
        let (mut checks, mut firsts) = (Vec::new(), HashMap::new());
        tables.likely_roles = LikelyRoles::filter(self.duties.keys().copied()).into();
        for (key, duties) in self.duties {
            let count = u16::try_from(duties.checks.len()).ok()?;
            let first_check = *firsts.entry(duties.checks).or_insert_with_key(|numbers| {
                checks.extend(numbers.iter().map(|&check| self.checks[check as usize]));
                (checks.len() - numbers.len()) as u32
            });
            roles.push(Role {
                key,
                first_check,
                checks: count,
                others: duties.others,
            });
        }
        (tables.roles, tables.checks) = (tables::Roles::table(&roles).into(), checks.into());
        (tables.tests, tables.traits) = (self.tests.into(), self.traits.into());
        Some(())
    }
}
