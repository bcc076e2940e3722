//! What PowerShell has beyond commands: assignments, values, hash tables and .NET calls.

use super::Shell;
use super::expand::assignment;
use super::programs::name_of;
use super::syntax::{Command, Part, Word};
use crate::action::value::DATA;

impl Shell<'_, '_> {
    /// Judges one statement, whose expanded words are `words`, and gives its output.
    pub(super) fn statement(
        &mut self,
        command: &Command,
        words: &[&str],
        input: Option<&str>,
    ) -> String {
        let is_method = |pair: &[Part]| matches!(pair, [Part::Text(name), Part::Commands(_)] if name.contains("::") || name.starts_with('.'));
        let calls_method = command
            .words
            .iter()
            .any(|word| !word.quoted && word.parts.windows(2).any(is_method));
        if calls_method {
            self.code(command.source);
        }

        // The name is taken from the source, since a variable's own value has replaced it in `words`.
        let (name, after) = command.source.split_once('=').unwrap_or_default();
        let (name, mut words) = (name.trim_end(), words.to_vec());
        let is_name = |name: &str| {
            name.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"$_:'\"-".contains(&byte))
        };
        let assigns = !after.is_empty() && !name.is_empty() && is_name(name);
        if assigns && !words.is_empty() {
            let is_joined = command.source[name.len()..].starts_with('=');
            words.drain(..usize::from(!is_joined && words.len() > 1));
            words[0] = words[0].split_once('=').map_or("", |(_, value)| value);
            words.retain(|word| !word.is_empty());
        }

        let is_value = |word: &Word| {
            word.quoted || word.parts.iter().any(|part| !matches!(part, Part::Text(_)))
        };
        let output = match words[..] {
            [_] if calls_method => DATA.to_owned(),
            [_] | [_, "+", ..] if command.words.last().is_some_and(is_value) => {
                words.iter().filter(|word| **word != "+").copied().collect()
            }
            _ => self.cmdlet(&words, input, command.source),
        };
        match name.strip_prefix('$') {
            _ if !assigns => output,
            Some(variable) => {
                self.assign(variable.rsplit(':').next().unwrap_or_default(), &output);
                String::new()
            }
            // A hash table's value is its entries, one a line.
            None => format!("{name}={output}\n"),
        }
    }

    fn cmdlet(&mut self, words: &[&str], input: Option<&str>, source: &str) -> String {
        let mut spread: Vec<String> = Vec::new();
        for word in words {
            let table = word
                .strip_prefix('@')
                .and_then(|name| self.variables.get(&name.to_ascii_lowercase()));
            match table {
                Some(table) if self.findings.spend(table.len()) => {
                    let entries = table.lines().filter_map(assignment);
                    spread.extend(
                        entries.flat_map(|(name, value)| [format!("-{name}"), value.to_owned()]),
                    );
                }
                _ if word.contains([' ', '{', '=']) || word.contains("://") => {
                    spread.push((*word).to_owned())
                }
                _ => spread.extend(word.split(',').map(str::to_owned)),
            }
        }
        // These take their paths from the pipeline.
        if let ([name], Some(paths)) = (words, input)
            && matches!(
                &*name_of(name),
                "gc" | "get-content" | "cat" | "remove-item" | "rm"
            )
        {
            spread.push(paths.trim_end().to_owned());
        }
        self.run(
            &spread.iter().map(String::as_str).collect::<Vec<_>>(),
            input,
            source,
        )
    }
}
