//! Resolves word lists and pattern elements to classes of phrases.

use std::collections::HashMap;

use super::phrase::{self, Phrase};
use super::source::{Place, RuleError};
use super::syntax;
use crate::rules::tables::{ClassId, known};

/// How deep word lists may include one another.
const MAX_DEPTH: usize = 16;
/// The most phrases in all classes together.
const MAX_MEMBERS: usize = 2_000_000;

/// A set of phrases and shapes.
#[derive(Clone, Default)]
pub struct Class {
    /// Sorted indices of [`Classes::phrases`].
    pub phrases: Vec<u32>,
    pub shapes: Vec<ClassId>,
}

#[derive(Default)]
pub struct Classes<'s> {
    pub all: Vec<Class>,
    pub phrases: Vec<Phrase>,
    written: Vec<String>,
    phrase_ids: HashMap<String, u32>,
    lists: HashMap<&'s str, Vec<(&'s str, Place<'s>)>>,
    resolved: HashMap<&'s str, Class>,
    ids: HashMap<String, ClassId>,
    members: usize,
}

impl<'s> Classes<'s> {
    /// Adds to the list `name`. Lists of one name in several files are one list.
    pub fn add_list(
        &mut self,
        name: &'s str,
        list: &'s str,
        place: Place<'s>,
    ) -> Result<(), RuleError> {
        if shape(name).is_some() {
            return Err(place.error(format!("`@{name}` is built in and cannot be a word list")));
        }
        self.lists.entry(name).or_default().push((list, place));
        Ok(())
    }

    /// Gives the known classes their ids and checks every list, once all have been added.
    pub fn seal(&mut self) -> Result<(), RuleError> {
        let mut names: Vec<_> = self
            .lists
            .iter()
            .map(|(&name, parts)| (name, parts[0].1))
            .collect();
        names.sort_unstable_by_key(|&(name, _)| name);
        for (name, place) in names {
            self.named(name, place, 0)?;
        }
        for name in known::NAMES {
            let listed = self.resolved.get(name).cloned().unwrap_or_default();
            self.ids
                .insert(format!("@{name}"), self.all.len() as ClassId);
            self.all.push(Class {
                shapes: shape(name).into_iter().collect(),
                ..listed
            });
        }
        Ok(())
    }

    pub fn allow_splits(&mut self, name: &str, place: Place<'s>) -> Result<(), RuleError> {
        for index in self.named(name, place, 0)?.phrases {
            let phrase = &mut self.phrases[index as usize];
            if phrase.splits == 0 {
                phrase.allow_splits(&self.written[index as usize]);
            }
        }
        Ok(())
    }

    /// The class for an element of a pattern, or for a list written in place.
    pub fn id(&mut self, list: &str, place: Place<'s>) -> Result<ClassId, RuleError> {
        if let Some(&id) = self.ids.get(list) {
            return Ok(id);
        }
        let class = self.gather(&[(list, place)], 0)?;
        if class.phrases.is_empty() && class.shapes.is_empty() {
            return Err(place.error(format!(
                "`{list}` holds no word; write `@comma` for a comma"
            )));
        }
        let id = ClassId::try_from(self.all.len())
            .map_err(|_| place.error("the rules have too many different elements"))?;
        self.all.push(class);
        self.ids.insert(list.to_owned(), id);
        Ok(id)
    }

    fn named(&mut self, name: &str, place: Place<'s>, depth: usize) -> Result<Class, RuleError> {
        if let Some(shape) = shape(name) {
            return Ok(Class {
                phrases: Vec::new(),
                shapes: vec![shape],
            });
        }
        if let Some(class) = self.resolved.get(name) {
            return Ok(class.clone());
        }
        let fault = |message: String| place.find(&format!("@{name}")).error(message);
        if depth > MAX_DEPTH {
            return Err(fault(format!("the word list `{name}` includes itself")));
        }
        let (&name, parts) = self
            .lists
            .get_key_value(name)
            .ok_or_else(|| fault(format!("there is no word list `{name}`")))?;
        let class = self.gather(&parts.clone(), depth + 1)?;
        self.resolved.insert(name, class.clone());
        Ok(class)
    }

    fn gather(&mut self, lists: &[(&str, Place<'s>)], depth: usize) -> Result<Class, RuleError> {
        let mut class = Class::default();
        for &(list, place) in lists {
            for item in syntax::items(list) {
                let fault = |message| place.find(item).error(message);
                for alternative in syntax::alternatives(item).map_err(fault)? {
                    let before = class.phrases.len();
                    if let Some(name) = alternative.strip_prefix('@') {
                        let included = self.named(name, place, depth)?;
                        class.phrases.extend(included.phrases);
                        class.shapes.extend(included.shapes);
                    } else {
                        for spelling in phrase::spellings(alternative) {
                            class.phrases.push(self.phrase(spelling).map_err(fault)?);
                        }
                    }
                    self.members += class.phrases.len() - before;
                    if self.members > MAX_MEMBERS {
                        return Err(fault(format!(
                            "the word lists hold more than {MAX_MEMBERS} phrases in all"
                        )));
                    }
                }
            }
        }
        class.phrases.sort_unstable();
        class.phrases.dedup();
        class.shapes.sort_unstable();
        class.shapes.dedup();
        Ok(class)
    }

    fn phrase(&mut self, written: String) -> Result<u32, String> {
        if let Some(&index) = self.phrase_ids.get(&written) {
            return Ok(index);
        }
        let index = self.phrases.len() as u32;
        self.phrases.push(Phrase::new(&written)?);
        self.written.push(written.clone());
        self.phrase_ids.insert(written, index);
        Ok(index)
    }

    pub fn phrases_of(&self, class: ClassId) -> impl Iterator<Item = &Phrase> + Clone {
        self.all[usize::from(class)]
            .phrases
            .iter()
            .map(|&index| &self.phrases[index as usize])
    }

    pub fn written(&self, class: ClassId) -> impl Iterator<Item = &str> {
        self.all[usize::from(class)]
            .phrases
            .iter()
            .map(|&index| self.written[index as usize].as_str())
    }
}

fn shape(name: &str) -> Option<ClassId> {
    (0..known::SHAPES).find(|&shape| known::NAMES[usize::from(shape)] == name)
}
