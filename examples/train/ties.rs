//! Groups of words that share a part of their weight, so that a rare synonym learns from a common one.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use prompt_defense::scan::fitting;

use super::data::{Name, Names};

/// The groups of each word.
pub struct Ties(pub BTreeMap<Name, Vec<u32>>);

impl Ties {
    /// Each line of `synonyms.txt` is a group.
    pub fn read(rules: &Path, names: &mut Names) -> Result<Self, Box<dyn Error>> {
        let text = fs::read_to_string(rules.join("synonyms.txt"))?;
        let mut groups = BTreeMap::<Name, Vec<u32>>::new();
        for (group, line) in (0..).zip(text.lines().filter(|line| !line.starts_with('#'))) {
            for part in fitting::parts_of(line) {
                for word in &part.words {
                    let of_word = groups.entry(names.number(word)).or_default();
                    if !of_word.contains(&group) {
                        of_word.push(group);
                    }
                }
            }
        }
        Ok(Self(groups))
    }

    pub fn groups(&self, name: Name) -> &[u32] {
        self.0.get(&name).map_or(&[], Vec::as_slice)
    }
}
