//! Chooses what the sweep and the gate look for on behalf of each pattern.
//!
//! A pattern cannot match without its required elements. The rarest of them is its anchor, which
//! the sweep finds. The others become tests, which the gate makes on the words around that place.

use std::collections::BTreeSet;

use super::classes::Classes;
use super::profile::{Profile, edge, profile};
use crate::alphabet::key::Setting;
use crate::rules::tables::{ClassId, Need, Sieve, Step, Test, known};

/// Words of one pattern meet this many times more often than by chance.
const AFFINITY: f64 = 6.0;
/// How many times more work it is to confirm a check than to sieve it.
const CONFIRM_WORK: f64 = 12.0;

/// The check of one pattern. Distances are from the edges of the anchor's phrase.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Plan {
    pub anchor: ClassId,
    pub tests: Vec<Test>,
    pub before: usize,
    pub after: usize,
    pub starts_clause: bool,
    pub spans_code: bool,
    /// What must stand beside the anchor, if that is known.
    pub settings: Vec<Setting>,
}

pub struct Anchors<'c> {
    classes: &'c Classes<'c>,
    profiles: Vec<Profile>,
    pub plans: BTreeSet<Plan>,
}

impl<'c> Anchors<'c> {
    pub fn new(classes: &'c Classes<'c>) -> Self {
        let profiles = (0..classes.all.len())
            .map(|id| profile(classes, id as ClassId))
            .collect();
        Self {
            classes,
            profiles,
            plans: BTreeSet::new(),
        }
    }

    fn of(&self, step: &Step) -> Profile {
        self.profiles[usize::from(step.class)]
    }

    /// The index of the required step that makes the least work as an anchor.
    fn anchor(&self, steps: &[Step]) -> Option<usize> {
        let work = |index: usize| {
            let (alone, in_settings) = self
                .of(&steps[index])
                .work
                .filter(|_| steps[index].need == Need::Required)?;
            let frequency = if self.has_neighbours(steps, index) {
                in_settings
            } else {
                alone
            };
            let tests = self.tests(steps, index);
            let sieves = tests.iter().filter(|test| Sieve::suits(test)).take(2);
            Some(
                frequency
                    * (1.0 + CONFIRM_WORK * sieves.map(|test| self.passes(test)).product::<f64>()),
            )
        };
        let works = (0..steps.len()).filter_map(|index| Some((work(index)?, index)));
        works
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, index)| index)
    }

    fn has_neighbours(&self, steps: &[Step], index: usize) -> bool {
        [false, true]
            .into_iter()
            .any(|is_after| self.touching(steps, index, is_after).is_some())
    }

    /// The steps on one side of step `index` of which one holds the very next word, if that is certain.
    fn touching<'s>(&self, steps: &'s [Step], index: usize, is_after: bool) -> Option<&'s [Step]> {
        for distance in 1.. {
            let other = if is_after {
                index + distance
            } else {
                index.checked_sub(distance)?
            };
            let (step, profile) = steps.get(other).map(|step| (step, self.of(step)))?;
            if steps[other + usize::from(!is_after)].gap > 0
                || !profile.has_fixed_edge[usize::from(is_after)]
            {
                return None;
            }
            if step.need == Need::Required && profile.always_has_word {
                return Some(if is_after {
                    &steps[index + 1..=other]
                } else {
                    &steps[other..index]
                });
            }
        }
        None
    }

    /// The settings of which a word at step `index` must be in one; none if that is not known.
    fn settings(&self, steps: &[Step], index: usize) -> Vec<Setting> {
        let frequency = |steps: &[Step]| {
            steps
                .iter()
                .map(|step| self.of(step).frequency)
                .sum::<f64>()
        };
        let sides = [false, true]
            .into_iter()
            .filter_map(|is_after| Some((self.touching(steps, index, is_after)?, is_after)));
        let Some((steps, is_after)) =
            sides.min_by(|a, b| frequency(a.0).total_cmp(&frequency(b.0)))
        else {
            return Vec::new();
        };
        let phrases = steps
            .iter()
            .flat_map(|step| self.classes.phrases_of(step.class));
        let keys: BTreeSet<_> = phrases
            .filter_map(|phrase| edge(phrase, is_after).flatten())
            .collect();
        keys.into_iter()
            .map(if is_after {
                Setting::WordAfter
            } else {
                Setting::WordBefore
            })
            .collect()
    }

    /// The required class of `steps` that the fewest sentences hold.
    pub fn rarest(&self, steps: &[Step]) -> ClassId {
        let required = steps.iter().filter(|step| step.need == Need::Required);
        required
            .min_by(|a, b| self.of(a).frequency.total_cmp(&self.of(b).frequency))
            .unwrap_or(&steps[0])
            .class
    }

    /// Makes sure that the gate passes every match of `steps`. False if it cannot.
    pub fn cover(&mut self, steps: &[Step], starts_clause: bool) -> bool {
        let steps: Vec<_> = steps
            .iter()
            .copied()
            .filter(|step| matches!(step.need, Need::Required | Need::Optional))
            .collect();
        let Some(anchor) = self.anchor(&steps) else {
            return false;
        };
        let tests = self.tests(&steps, anchor);
        let gap = |step: &Step| usize::from(step.gap);
        let before: usize = steps[..anchor]
            .iter()
            .map(|step| self.of(step).units)
            .chain(steps[1..=anchor].iter().map(gap))
            .sum();
        // A lead-in is part of what must be read.
        let before =
            before + usize::from(starts_clause) * self.profiles[usize::from(known::LEAD_IN)].units;
        let after = steps[anchor + 1..]
            .iter()
            .map(|step| gap(step) + self.of(step).units)
            .sum();
        let spans_code = steps.iter().any(|step| self.of(step).has_code);
        self.plans.insert(Plan {
            anchor: steps[anchor].class,
            tests,
            before,
            after,
            starts_clause: starts_clause && anchor == 0,
            spans_code,
            settings: self.settings(&steps, anchor),
        });
        true
    }

    /// The tests around step `anchor`, the quickest to fail first.
    fn tests(&self, steps: &[Step], anchor: usize) -> Vec<Test> {
        let tested = (0..steps.len()).filter(|&index| {
            index != anchor
                && steps[index].need == Need::Required
                && self.of(&steps[index]).is_testable
        });
        let mut tests: Vec<_> = tested
            .map(|index| self.test(steps, anchor, index))
            .collect();
        let promise = |test: &Test| self.passes(test) + f64::from(test.reach) / 100.0;
        tests.sort_by(|a, b| promise(a).total_cmp(&promise(b)));
        tests
    }

    /// How likely a test is to hold in ordinary text.
    fn passes(&self, test: &Test) -> f64 {
        (self.profiles[usize::from(test.class)].frequency * f64::from(test.reach) * AFFINITY)
            .min(1.0)
    }

    /// Where step `index` may stand, in words from the anchor's phrase.
    fn test(&self, steps: &[Step], anchor: usize, index: usize) -> Test {
        let (left, right) = (anchor.min(index), anchor.max(index));
        let gaps: usize = steps[left..=right]
            .iter()
            .skip(1)
            .map(|step| usize::from(step.gap))
            .sum();
        let between: usize = steps[left..right]
            .iter()
            .skip(1)
            .map(|step| self.of(step).units)
            .sum();
        let Profile {
            lead,
            trail,
            heads,
            marks,
            ..
        } = self.of(&steps[index]);
        let reach = gaps + between + if index < anchor { trail } else { lead } + 1;
        Test {
            class: steps[index].class,
            is_after: index > anchor,
            reach: reach as u16,
            heads,
            marks,
            sign: 0,
        }
    }
}
