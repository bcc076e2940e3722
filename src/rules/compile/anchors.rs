//! Chooses what the sweep and the gate look for on behalf of each pattern.
//!
//! A pattern cannot match without its required elements. The rarest of them is its anchor, which
//! the sweep finds. The others become tests, which the gate makes on the words around that place.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::classes::Classes;
use super::frequency::Frequency;
use super::phrase::{Anchor, Phrase};
use crate::alphabet::key::{self, SLOTS, Setting};
use crate::rules::tables::{ClassId, Members, Need, Role, Run, Step, Tables, Test, known};

/// The work for a word whose setting is looked at, as a share of the work for a pattern's tests.
const SETTING_WORK: f64 = 0.3;
/// Words of one pattern meet this many times more often than by chance.
const AFFINITY: f64 = 6.0;
/// What is assumed of an element that is known only by a mark or by a lone ideograph.
const VAGUE_FREQUENCY: Frequency = 0.01;

/// What is known of a class.
#[derive(Clone, Copy)]
struct Profile {
    /// The work that it makes as an anchor. `None` if the sweep cannot find every member.
    work: Option<f64>,
    /// Whether the gate can test for every member, and how many words then pass.
    is_testable: bool,
    frequency: Frequency,
    has_heads: bool,
    /// A byte that one of its marks or shapes must hold, or 0.
    byte: u8,
    /// The most units in a member, before its anchor and after it.
    units: usize,
    lead: usize,
    trail: usize,
}

#[derive(Default)]
struct Duties {
    checks: BTreeSet<u32>,
    flags: u8,
}

pub struct Anchors<'c> {
    classes: &'c Classes<'c>,
    profiles: Vec<Profile>,
    /// The tests of each pattern, by its anchor.
    checks: BTreeSet<(ClassId, Vec<Test>)>,
}

impl<'c> Anchors<'c> {
    pub fn new(classes: &'c Classes<'c>) -> Self {
        let profiles = (0..classes.all.len())
            .map(|id| profile(classes, id as ClassId))
            .collect();
        Self {
            classes,
            profiles,
            checks: BTreeSet::new(),
        }
    }

    fn of(&self, step: &Step) -> Profile {
        self.profiles[usize::from(step.class)]
    }

    /// The index of the required step that makes the least work as an anchor.
    fn anchor(&self, steps: &[Step]) -> Option<usize> {
        let required = steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.need == Need::Required);
        let works = required.filter_map(|(index, step)| Some((self.of(step).work?, index)));
        works
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, index)| index)
    }

    /// The required class of `steps` that the fewest sentences hold.
    pub fn rarest(&self, steps: &[Step]) -> ClassId {
        steps[self.anchor(steps).unwrap_or(0)].class
    }

    /// Makes sure that the gate passes every match of `steps`. False if it cannot.
    pub fn cover(&mut self, steps: &[Step]) -> bool {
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
            let words = f64::from(test.last - test.first + 1);
            let passes =
                (self.profiles[usize::from(test.class)].frequency * words * AFFINITY).min(1.0);
            passes + words / 40.0
        };
        tests.sort_by(|a, b| promise(a).total_cmp(&promise(b)));
        self.checks.insert((steps[anchor].class, tests));
        true
    }

    /// Where step `index` may stand, in words from the anchor.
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
        let farthest =
            (self.of(&steps[left]).trail + gaps + between + self.of(&steps[right]).lead + 1) as i16;
        let (first, last) = if index < anchor {
            (-farthest, -1)
        } else {
            (1, farthest)
        };
        let Profile {
            has_heads, byte, ..
        } = self.of(&steps[index]);
        Test {
            class: steps[index].class,
            first,
            last,
            has_heads,
            byte,
        }
    }

    /// Writes the gate's tables. `None` if there are more anchors than they can hold.
    pub fn build(self, tables: &mut Tables) -> Option<()> {
        let mut duties = BTreeMap::<u64, Duties>::new();
        let mut members = Vec::new();
        for (number, (anchor_class, tests)) in self.checks.iter().enumerate() {
            let start = tables.tests.len() as u32;
            tables.tests.to_mut().extend(tests);
            tables
                .checks
                .to_mut()
                .push(Run(start, start + tests.len() as u32));
            for anchor in self
                .classes
                .phrases_of(*anchor_class)
                .filter_map(|phrase| phrase.anchor.as_ref())
            {
                let key = anchor
                    .setting
                    .map_or(anchor.key, |setting| setting.around(anchor.key));
                for &key in anchor.pieces.iter().chain([&key]) {
                    duties.entry(key).or_default().checks.insert(number as u32);
                }
                duties.entry(anchor.key).or_default().flags |=
                    anchor.setting.map_or(0, Role::flag_of);
            }
        }
        let tested = tables.tests.iter().map(|test| test.class);
        for class in tested
            .chain(self.checks.iter().map(|&(anchor_class, _)| anchor_class))
            .collect::<BTreeSet<_>>()
        {
            self.classes
                .phrases_of(class)
                .for_each(|phrase| add_members(phrase, class, &mut members));
        }
        for word in self.classes.written(known::ROT13_GIVEAWAY) {
            let key = key::key_of(word.bytes().map(crate::alphabet::rot13));
            duties.entry(key).or_default().flags |= Role::ROT13;
        }
        members.sort_unstable();
        members.dedup();
        tables.members = Members::filter(&members).into();
        write_roles(duties, tables)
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
    members.extend(pieces.iter().chain([key]).map(|&key| (key, class)));
    members.push((*key, Members::ANY_CLASS));
    if let Some(Setting::WordBefore(neighbour) | Setting::WordAfter(neighbour)) = *setting {
        members.push((neighbour, Members::ANY_CLASS));
    }
}

fn write_roles(duties: BTreeMap<u64, Duties>, tables: &mut Tables) -> Option<()> {
    let mut roles = vec![Role::default(); (2 * duties.len() + 1).next_power_of_two()];
    let (mut checks, mut traits, mut firsts) = (Vec::new(), vec![0; SLOTS], HashMap::new());
    for (
        key,
        Duties {
            checks: numbers,
            flags,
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
        traits[key::slot(key)] = Role::LIKELY;
    }
    (tables.roles, tables.checks, tables.traits) = (roles.into(), checks.into(), traits.into());
    Some(())
}

fn profile(classes: &Classes, id: ClassId) -> Profile {
    let shapes = &classes.all[usize::from(id)].shapes;
    let phrases = classes.phrases_of(id);
    let mut anchors: Vec<_> = phrases
        .clone()
        .filter_map(|phrase| phrase.anchor.as_ref())
        .collect();
    let unanchored = phrases.clone().filter(|phrase| phrase.anchor.is_none());
    let has_heads = unanchored.clone().any(|phrase| phrase.head.is_some());

    let shape_byte = |&shape: &ClassId| match shape {
        known::EMAIL => Some(b'@'),
        known::IDENTIFIER => Some(b'_'),
        _ => None,
    };
    let bytes: BTreeSet<_> = shapes
        .iter()
        .map(shape_byte)
        .chain(
            unanchored
                .clone()
                .filter(|phrase| phrase.head.is_none())
                .map(|_| None),
        )
        .collect();
    let byte = if bytes.len() > 1 {
        None
    } else {
        bytes.first().copied().unwrap_or(Some(0))
    };

    // The sweep reports these runs by itself.
    let is_swept = |shape: &ClassId| {
        matches!(
            *shape,
            known::BLOB | known::ZERO_WIDTH_RUN | known::SMUGGLED_TEXT
        )
    };
    let is_findable = unanchored.clone().next().is_none() && shapes.iter().all(is_swept);
    anchors.sort_by_key(|anchor| (anchor.key, anchor.setting));
    anchors.dedup_by_key(|anchor| (anchor.key, anchor.setting));
    let in_settings: Frequency = anchors.iter().map(|anchor| anchor.frequency).sum();
    anchors.dedup_by_key(|anchor| anchor.key);
    let words: Frequency = anchors.iter().map(|anchor| anchor.word_frequency).sum();

    let shape_units = shapes.iter().map(|&shape| match shape {
        known::URL => 24,
        known::COMMA | known::NUMBER => 1,
        _ => 8,
    });
    let shape_units = shape_units.max().unwrap_or(0);
    // A word that a gap cuts is two.
    let units = |phrase: &Phrase| {
        phrase.units
            + usize::from(
                phrase
                    .anchor
                    .as_ref()
                    .is_some_and(|anchor| !anchor.pieces.is_empty()),
            )
    };
    let lead = |phrase: &Phrase| phrase.anchor.as_ref().map_or(0, |anchor| anchor.unit);
    let most = |measure: &dyn Fn(&Phrase) -> usize| {
        phrases
            .clone()
            .map(measure)
            .max()
            .unwrap_or(0)
            .max(shape_units)
    };
    Profile {
        work: is_findable.then_some(in_settings + words * SETTING_WORK),
        is_testable: byte.is_some(),
        frequency: words
            + if has_heads || byte != Some(0) {
                VAGUE_FREQUENCY
            } else {
                0.0
            },
        has_heads,
        byte: byte.unwrap_or(0),
        units: most(&units),
        lead: most(&lead),
        trail: most(&|phrase| units(phrase) - lead(phrase) - 1),
    }
}
