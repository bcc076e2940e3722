//! Users' regexes. They run on folded text, and may allocate.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::RuleError;
use super::compile::RegexSource;
use crate::alphabet::fold::{Folded, fold};

/// The longest match that a regex may have, in bytes.
const MAX_MATCH: usize = 960;

#[derive(Debug, Serialize, Deserialize)]
pub struct RegexRule {
    pub rule: u16,
    #[serde(serialize_with = "write", deserialize_with = "read")]
    regex: Regex,
    /// The longest match, in bytes.
    max_len: usize,
}

impl RegexRule {
    pub fn new(RegexSource { rule, text, place }: RegexSource) -> Result<Self, RuleError> {
        let parsed = regex_syntax::ParserBuilder::new()
            .case_insensitive(true)
            .utf8(false)
            .build()
            .parse(text);
        let parsed = parsed.map_err(|error| match error {
            regex_syntax::Error::Parse(error) => {
                place.error(format!("bad regex: {}", error.kind()))
            }
            regex_syntax::Error::Translate(error) => {
                place.error(format!("bad regex: {}", error.kind()))
            }
            error => place.error(error),
        })?;
        let max_len = parsed.properties().maximum_len().filter(|&len| len <= MAX_MATCH).ok_or_else(|| {
            place.error(format!("a regex must match at most {MAX_MATCH} bytes: write `{{1,20}}` for `+` and `{{0,20}}` for `*`"))
        })?;
        if parsed.properties().minimum_len() == Some(0) {
            return Err(place.error("a regex must not match the empty text"));
        }
        if let Some(c) = text.chars().find(|&c| fold(c) != Folded::Plain(c)) {
            return Err(place.error(format!(
                "a regex sees text without accents, styles or symbols, so it would never find {c:?}: write the plain letter"
            )));
        }
        let regex = build(text).map_err(|error| place.error(error))?;
        Ok(Self {
            rule,
            regex,
            max_len,
        })
    }

    /// The matches in `text` that start in `range`.
    pub fn find<'a>(
        &'a self,
        text: &'a [u8],
        range: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        // A few bytes more than the longest match, for `\b` and `$` to look at.
        let text = &text[..text.len().min(range.end + self.max_len + 4)];
        let find_at = move |at: usize| {
            self.regex
                .find_at(text, at.min(text.len()))
                .map(|found| found.range())
        };
        std::iter::successors(find_at(range.start), move |last| find_at(last.end))
            .take_while(move |found| found.start < range.end)
    }
}

fn build(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).case_insensitive(true).build()
}

fn write<S: Serializer>(regex: &Regex, serializer: S) -> Result<S::Ok, S::Error> {
    regex.as_str().serialize(serializer)
}

fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    build(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}
