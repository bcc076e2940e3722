//! Expands words as far as that is possible without running anything.

use std::borrow::Cow;

use super::Shell;
use super::syntax::{Dialect, Part, Word};
use crate::action::value::{DATA, SECRET};
use crate::secrets::is_secret_name;

/// The most words that braces make of one.
const ALTERNATIVES: usize = 32;

impl Shell<'_, '_> {
    /// Adds the words that `word` becomes.
    pub(super) fn expand_into<'w>(&mut self, word: &'w Word, words: &mut Vec<Cow<'w, str>>) {
        let text = self.expand(word);
        let is_computed = word.parts.iter().any(|part| !matches!(part, Part::Text(_)));
        let is_assignment =
            matches!(word.parts.first(), Some(Part::Text(start)) if assignment(start).is_some());
        let is_array = matches!(&word.parts[..], [.., Part::Variable(_, operation)] if operation.literal() == "[@]");
        if self.dialect == Dialect::PowerShell || word.quoted && !is_array || is_assignment {
            words.push(text);
        } else if is_computed {
            words.extend(text.split_whitespace().map(|field| field.to_owned().into()));
        } else if let Some((before, items, after)) = braces(&text)
            && self
                .findings
                .spend(text.len() * items.split(',').take(ALTERNATIVES).count())
        {
            words.extend(
                items
                    .splitn(ALTERNATIVES, ',')
                    .map(|item| [before, item, after].concat().into()),
            );
        } else {
            words.push(text);
        }
    }

    pub(super) fn expand<'w>(&mut self, word: &'w Word) -> Cow<'w, str> {
        if let [Part::Text(text)] = &word.parts[..] {
            return Cow::Borrowed(text);
        }
        let mut text = String::new();
        for part in &word.parts {
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Commands(commands) => {
                    self.depth += 1;
                    text.push_str(self.commands(commands, None).trim_end());
                    self.depth -= 1;
                }
                Part::Variable(name, operation) => {
                    let operation = self.expand(operation);
                    self.variable(name, &operation, &mut text);
                }
            }
        }
        text.into()
    }

    fn variable(&mut self, name: &str, operation: &str, text: &mut String) {
        let default = [":-", ":=", "-", "="]
            .iter()
            .find_map(|sign| operation.strip_prefix(sign));
        match self.variables.get(&name.to_ascii_lowercase()) {
            Some(value) if self.findings.spend(value.len()) => text.push_str(value),
            Some(_) => text.push_str(DATA),
            None if name == "IFS" => text.push(' '),
            None if name == "PWD" => text.push('.'),
            None if is_secret_name(name) => text.extend([SECRET, name]),
            None => text.extend(default.map_or(["$", name], |default| ["", default])),
        }
    }

    pub(super) fn assign(&mut self, name: &str, value: &str) {
        if self.findings.spend(value.len()) {
            self.variables
                .insert(name.to_ascii_lowercase(), value.to_owned());
        }
    }
}

/// The name and value of `name=value`.
pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    let end = word
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|&end| end > 0)?;
    Some((
        &word[..end],
        word[end..]
            .strip_prefix('=')
            .or(word[end..].strip_prefix("+="))?,
    ))
}

/// The parts of `before{a,b}after`.
fn braces(word: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = word.split_once('{')?;
    let (items, after) = rest.split_once('}')?;
    items.contains(',').then_some((before, items, after))
}
