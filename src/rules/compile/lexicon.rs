//! Builds the tables that give each phrase and shape its classes.

use std::collections::{HashMap, HashSet};

use super::classes::Classes;
use crate::alphabet::key::SLOTS;
use crate::rules::tables::{ClassId, ClassSet, Entry, Need, Run, Tables, known};

pub fn build(classes: &Classes, tables: &mut Tables) {
    let mut of_phrase = vec![Vec::new(); classes.phrases.len()];
    let mut of_shape = vec![Vec::new(); known::SHAPES.into()];
    for (id, class) in classes.all.iter().enumerate() {
        class
            .phrases
            .iter()
            .for_each(|&phrase| of_phrase[phrase as usize].push(id as ClassId));
        class
            .shapes
            .iter()
            .for_each(|&shape| of_shape[usize::from(shape)].push(id as ClassId));
    }
    let required = tables
        .steps
        .iter()
        .filter(|step| step.need == Need::Required);
    let required: HashSet<_> = required.map(|step| step.class).collect();
    let mut memberships = Vec::<ClassId>::new();
    let mut runs = HashMap::new();
    let mut run_of = |ids: &[ClassId]| {
        *runs.entry(ids.to_vec()).or_insert_with(|| {
            let is_trigger =
                |id: ClassId| !tables.patterns_by_class[usize::from(id)].range().is_empty();
            let is_required = |id: ClassId| is_trigger(id) || required.contains(&id);
            let start = memberships.len();
            memberships.extend(ids);
            memberships[start..].sort_by_key(|&id| (!is_trigger(id), !is_required(id)));
            ClassSet {
                all: Run(start as u32, memberships.len() as u32),
                triggers: ids.iter().filter(|&&id| is_trigger(id)).count() as u16,
                required: ids.iter().filter(|&&id| is_required(id)).count() as u16,
            }
        })
    };
    tables.shape_classes = of_shape.iter().map(|ids| run_of(ids)).collect();

    let used = classes
        .phrases
        .iter()
        .zip(&of_phrase)
        .filter(|(_, ids)| !ids.is_empty());
    let mut prefixes = vec![0; SLOTS];
    let mut entries = Vec::new();
    let mut sizes_by_sound = HashMap::<u64, (usize, usize)>::new();
    for (phrase, ids) in used.clone() {
        phrase
            .prefixes
            .iter()
            .for_each(|&hash| prefixes[hash.slot()] |= phrase.flags_at(hash));
        let sizes = sizes_by_sound.entry(phrase.hash.sound).or_default();
        *sizes = add(*sizes, (1, ids.len()));
        entries.push(Entry {
            sound: phrase.hash.sound,
            spaces: phrase.spaces,
            seams: phrase.seams,
            splits: phrase.splits,
            spelling: phrase.hash.spelling,
            stem: phrase.stem,
            classes: run_of(ids),
        });
    }
    entries.sort_by_key(|entry| entry.sound);
    let first_in = |bucket| {
        entries.partition_point(|entry| entry.sound >> (64 - Tables::INDEX_BITS) < bucket) as u32
    };

    // The phrases that match at one unit are all starts of the longest of them.
    let nested = used.map(|(phrase, _)| {
        let starts = phrase
            .prefixes
            .iter()
            .filter_map(|hash| sizes_by_sound.get(&hash.sound));
        starts.copied().fold((0, 0), add)
    });
    let most = nested.fold((0, 0), |most, sizes| {
        (sizes.0.max(most.0), sizes.1.max(most.1))
    });
    tables.most_at_unit = of_shape.iter().map(|ids| (1, ids.len())).fold(most, add);
    tables.entry_index = (0..=1 << Tables::INDEX_BITS).map(first_in).collect();
    tables.entries = entries.into();
    tables.memberships = memberships.into();
    tables.prefixes = prefixes.into();
}

fn add(a: (usize, usize), b: (usize, usize)) -> (usize, usize) {
    (a.0 + b.0, a.1 + b.1)
}
