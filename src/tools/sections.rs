//! Reads the word lists under `data/`: `[heading]` lines, words between them, and `#` comments.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

/// The variant of an enum that our own data names.
pub(crate) fn named<T: Deserialize<'static>>(name: &'static str) -> T {
    T::deserialize(StrDeserializer::<Error>::new(name)).expect("the data names a known variant")
}

/// Each word of `data` with the heading that it stands under.
pub(crate) fn entries(data: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut heading = "";
    let lines = data.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(move |line| {
        let title = line
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        heading = title.unwrap_or(heading);
        let words = if title.is_some() { "" } else { line };
        words
            .split_ascii_whitespace()
            .map(move |word| (heading, word))
    })
}

/// Word lists by heading, for look-up by word.
pub(crate) struct Sections(Vec<(&'static str, &'static str)>);

impl Sections {
    pub(crate) fn new(data: &'static str) -> Self {
        let mut words: Vec<_> = entries(data)
            .map(|(heading, word)| (word, heading))
            .collect();
        words.sort_unstable_by_key(|&(word, _)| (word.len(), word));
        Self(words)
    }

    /// The headings that `word` stands under.
    pub(crate) fn headings(&self, word: &str) -> impl Iterator<Item = &'static str> {
        let first = self
            .0
            .partition_point(|&(known, _)| (known.len(), known) < (word.len(), word));
        let same = self.0[first..]
            .iter()
            .take_while(move |&&(known, _)| known == word);
        same.map(|&(_, heading)| heading)
    }

    pub(crate) fn has(&self, heading: &str, word: &str) -> bool {
        self.headings(word).any(|found| found == heading)
    }
}
