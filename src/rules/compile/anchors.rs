//! Chooses what the sweep and the gate look for on behalf of each pattern.
//!
//! A pattern cannot match without its required elements. The rarest of them is its anchor, which
//! the sweep finds. The others become tests, which the gate makes on the words around that place.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::classes::Classes;
use super::frequency::Frequency;
use super::phrase::{Anchor, Phrase};
use super::profile::{Profile, edge, lead, profile, units};
use crate::alphabet::key::{self, SLOTS, Setting};
use crate::rules::tables::{
    Check, ClassId, Members, Need, Role, Run, Step, Tables, Test, known, traits,
};

/// A word that is this common is looked at only beside the words that its pattern puts next to it.
const COMMON: Frequency = 40e-6;
/// Words of one pattern meet this many times more often than by chance.
const AFFINITY: f64 = 6.0;

#[derive(Default)]
struct Duties {
    checks: BTreeSet<u32>,
    flags: u8,
    traits: u8,
}

/// The check of one pattern. Distances are from the edges of the anchor's phrase.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Plan {
    anchor: ClassId,
    tests: Vec<Test>,
    before: usize,
    after: usize,
    starts_clause: bool,
    spans_code: bool,
    /// What must stand beside the anchor, if that is known.
    settings: Vec<Setting>,
}

pub struct Anchors<'c> {
    classes: &'c Classes<'c>,
    profiles: Vec<Profile>,
    plans: BTreeSet<Plan>,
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
            Some(if self.has_neighbours(steps, index) {
                in_settings
            } else {
                alone
            })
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
        let tested = (0..steps.len()).filter(|&index| {
            index != anchor
                && steps[index].need == Need::Required
                && self.of(&steps[index]).is_testable
        });
        let mut tests: Vec<_> = tested
            .map(|index| self.test(&steps, anchor, index))
            .collect();
        // The test that is quickest to fail comes first.
        let promise = |test: &Test| {
            let words = f64::from(test.reach);
            let passes =
                (self.profiles[usize::from(test.class)].frequency * words * AFFINITY).min(1.0);
            passes + words / 40.0
        };
        tests.sort_by(|a, b| promise(a).total_cmp(&promise(b)));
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
            has_heads,
            marks,
            ..
        } = self.of(&steps[index]);
        let reach = gaps + between + if index < anchor { trail } else { lead } + 1;
        Test {
            class: steps[index].class,
            is_after: index > anchor,
            reach: reach as u16,
            has_heads,
            marks,
        }
    }

    /// Writes the gate's tables. `None` if there are more anchors than they can hold.
    pub fn build(self, tables: &mut Tables) -> Option<()> {
        let mut duties = BTreeMap::<u64, Duties>::new();
        let mut members = Vec::new();
        for plan in &self.plans {
            let mut numbers = HashMap::new();
            for phrase in self.classes.phrases_of(plan.anchor) {
                let Some(anchor) = &phrase.anchor else {
                    continue;
                };
                let (lead, trail) = (lead(phrase), units(phrase) - anchor.unit - 1);
                let number = *numbers
                    .entry((lead, trail))
                    .or_insert_with(|| plan.add_check(lead, trail, tables));
                let is_worth_a_setting = units(phrase) == 1 && anchor.word_frequency >= COMMON;
                let settings = if is_worth_a_setting && !plan.settings.is_empty() {
                    &plan.settings[..]
                } else {
                    anchor.setting.as_slice()
                };
                if settings.is_empty() {
                    let duties = duties.entry(anchor.key).or_default();
                    duties.checks.insert(number);
                    duties.traits = traits::ANCHOR;
                }
                for (key, setting) in settings
                    .iter()
                    .map(|&setting| (anchor.key, setting))
                    .chain(anchor.pieces.iter().copied())
                {
                    duties
                        .entry(setting.around(key))
                        .or_default()
                        .checks
                        .insert(number);
                    let duties = duties.entry(key).or_default();
                    (duties.flags, duties.traits) = (
                        duties.flags | Role::flag_of(setting),
                        duties.traits | traits::ANCHOR_IN_SETTING,
                    );
                    if let Setting::WordBefore(neighbour) | Setting::WordAfter(neighbour) = setting
                    {
                        members.push((neighbour, Members::ANY_CLASS));
                    }
                }
            }
        }
        members.extend(
            self.classes
                .phrases_of(known::LEAD_IN)
                .map(|phrase| (phrase.last_key, Members::LEADS_IN)),
        );
        let tested = tables.tests.iter().map(|test| test.class);
        for class in tested
            .chain(self.plans.iter().map(|plan| plan.anchor))
            .collect::<BTreeSet<_>>()
        {
            self.classes
                .phrases_of(class)
                .for_each(|phrase| add_members(phrase, class, &mut members));
        }
        for word in self.classes.written(known::ROT13_GIVEAWAY) {
            let key = key::key_of(word.bytes().map(crate::alphabet::rot13));
            let duties = duties.entry(key).or_default();
            (duties.flags, duties.traits) =
                (duties.flags | Role::ROT13, duties.traits | traits::ANCHOR);
        }
        members.sort_unstable();
        members.dedup();
        tables.members = Members::filter(&members).into();
        write_roles(duties, tables)?;
        for &(key, _) in members
            .iter()
            .filter(|&&(_, class)| class == Members::ANY_CLASS)
        {
            let rank = &mut tables.traits.to_mut()[key::slot(key)];
            *rank = traits::MEMBER.max(*rank);
        }
        Some(())
    }
}

impl Plan {
    /// Adds the check for an anchor with so many units of its phrase on each side, and gives its number.
    fn add_check(&self, lead: usize, trail: usize, tables: &mut Tables) -> u32 {
        let start = tables.tests.len() as u32;
        let reach = |test: Test| test.reach + if test.is_after { trail } else { lead } as u16;
        tables
            .tests
            .to_mut()
            .extend(self.tests.iter().map(|&test| Test {
                reach: reach(test),
                ..test
            }));
        let check = Check {
            tests: Run(start, tables.tests.len() as u32),
            before: (self.before + lead) as u16,
            after: (self.after + trail) as u16,
            starts_clause: self.starts_clause && lead == 0,
            spans_code: self.spans_code,
        };
        tables.checks.to_mut().push(check);
        tables.checks.len() as u32 - 1
    }
}

fn add_members(phrase: &Phrase, class: ClassId, members: &mut Vec<(u64, ClassId)>) {
    let Some(Anchor {
        key,
        setting,
        pieces,
        ..
    }) = &phrase.anchor
    else {
        return members.extend(phrase.head.map(|head| (head, class)));
    };
    let keys = pieces.iter().map(|&(piece, _)| piece).chain([*key]);
    members.extend(keys.flat_map(|key| [(key, class), (key, Members::ANY_CLASS)]));
    if let Some(Setting::WordBefore(neighbour) | Setting::WordAfter(neighbour)) = *setting {
        members.push((neighbour, Members::ANY_CLASS));
    }
}

fn write_roles(duties: BTreeMap<u64, Duties>, tables: &mut Tables) -> Option<()> {
    let mut roles = vec![Role::default(); (2 * duties.len() + 1).next_power_of_two()];
    let (mut checks, mut traits_by_slot, mut firsts) = (Vec::new(), vec![0; SLOTS], HashMap::new());
    let mut in_settings = vec![0; Tables::SETTING_WORDS];
    for (
        key,
        Duties {
            checks: numbers,
            flags,
            traits,
        },
    ) in duties
    {
        let count = u16::try_from(numbers.len()).ok()?;
        let first_check = *firsts.entry(numbers).or_insert_with_key(|numbers| {
            checks.extend(numbers.iter().map(|&check| tables.checks[check as usize]));
            (checks.len() - numbers.len()) as u32
        });
        let place = (Tables::home_of(key, roles.len())..roles.len())
            .chain(0..)
            .find(|&place| roles[place].key == 0)?;
        roles[place] = Role {
            key,
            first_check,
            checks: count,
            flags,
        };
        traits_by_slot[key::slot(key)] |= traits;
        if traits == 0 {
            let (index, bit) = Tables::setting_bit(key);
            in_settings[index] |= 1 << bit;
        }
    }
    (tables.roles, tables.checks, tables.traits) =
        (roles.into(), checks.into(), traits_by_slot.into());
    tables.in_settings = in_settings.into();
    Some(())
}
