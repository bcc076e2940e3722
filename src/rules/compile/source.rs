//! The rule file format, and errors that point into a file.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use toml::Spanned;

use crate::rules::Kind;
use crate::rules::tables::Circumstance;

/// Why a rule set was refused. For a fault in a file, it shows the file's name and the line.
#[derive(Clone, Debug)]
pub struct RuleError(pub(crate) String);

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for RuleError {}

/// The largest rule file, in bytes.
const MAX_FILE: usize = 8 << 20;

/// A rule file's name and text.
#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub name: &'s str,
    pub text: &'s str,
    pub builtin: bool,
}

impl<'s> Source<'s> {
    pub fn parse(self) -> Result<File, RuleError> {
        if self.text.len() > MAX_FILE {
            return Err(self
                .at(0)
                .error(format!("a rule file holds at most {} MiB", MAX_FILE >> 20)));
        }
        toml::from_str(self.text).map_err(|error| {
            self.at(error.span().map_or(0, |span| span.start))
                .error(error.message())
        })
    }

    fn at(self, offset: usize) -> Place<'s> {
        Place {
            source: self,
            offset,
        }
    }

    pub fn place_of<T>(self, value: &Spanned<T>) -> Place<'s> {
        self.at(value.span().start)
    }
}

/// A place in a rule file.
#[derive(Clone, Copy)]
pub struct Place<'s> {
    source: Source<'s>,
    offset: usize,
}

impl Place<'_> {
    /// The place of `item` in the value that starts here.
    pub fn find(self, item: &str) -> Self {
        let ahead = self
            .source
            .text
            .get(self.offset..)
            .and_then(|rest| rest.find(item));
        Self {
            offset: self.offset + ahead.unwrap_or(0),
            ..self
        }
    }

    pub fn error(self, message: impl fmt::Display) -> RuleError {
        const SHOWN_CHARS: usize = 160;
        let Source { name, text, .. } = self.source;
        let number = text
            .bytes()
            .take(self.offset)
            .filter(|&byte| byte == b'\n')
            .count()
            + 1;
        let line = text.lines().nth(number - 1).unwrap_or_default().trim();
        let line: String = line.chars().take(SHOWN_CHARS).collect();
        let printable = |text: String| text.replace(char::is_control, " ");
        RuleError(format!(
            "{}\n  {number} | {}",
            printable(format!("{name}:{number}: {message}")),
            printable(line)
        ))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct File {
    /// Classes whose long words are still recognised when a gap cuts them.
    #[serde(default)]
    pub splittable: Vec<Spanned<String>>,
    #[serde(default)]
    pub words: BTreeMap<Spanned<String>, Spanned<String>>,
    #[serde(default)]
    pub rule: Vec<RuleSource>,
    #[serde(default)]
    pub extend: Vec<RuleSource>,
}

/// A `[[rule]]`, or an `[[extend]]`, which leaves out all that describes the rule as a whole.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RuleSource {
    pub id: Spanned<String>,
    pub kind: Option<Kind>,
    pub weight: Option<Spanned<u8>>,
    pub reason: Option<String>,
    #[serde(default)]
    pub topic: bool,
    #[serde(default)]
    pub command: bool,
    pub when: Option<Circumstance>,
    pub wording: Option<i16>,
    #[serde(default)]
    pub patterns: Vec<Spanned<String>>,
    pub regex: Option<Spanned<String>>,
    pub unless: Option<Spanned<String>>,
    pub unless_after: Option<Spanned<String>>,
    #[serde(default)]
    pub examples: Vec<String>,
    #[serde(default)]
    pub counter_examples: Vec<String>,
}
