//! Programs that run other commands: shells, interpreters, `eval`, `xargs` and `find`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

use super::expand::assignment;
use super::programs::{Kind, Role, name_of};
use super::run::Call;
use super::{Dialect, Shell};
use crate::action::paths::Access;
use crate::action::value::DATA;

impl Shell<'_, '_> {
    pub(super) fn runs_more(&mut self, call: &Call) -> String {
        let Call {
            words,
            input,
            source,
            ..
        } = *call;
        match call.kind {
            Kind::ShellLine if name_of(call.name) == "wsl" => {
                // Windows may have split the line already, or left that to Linux.
                self.nested(source, |shell| shell.run(words, input, source));
                let is_split = words.iter().skip(1).any(|word| word.contains(' '));
                return if is_split {
                    DATA.to_owned()
                } else {
                    self.script(&words.join(" "), Dialect::Posix, input)
                };
            }
            Kind::ShellLine if words.is_empty() => {
                return self.script(input.unwrap_or_default(), self.dialect, None);
            }
            Kind::ShellLine => return self.script(&words.join(" "), self.dialect, input),
            Kind::Alias => {
                for (_, script) in words.iter().filter_map(|word| assignment(word)) {
                    self.script(script, self.dialect, None);
                }
            }
            Kind::Shell => return self.posix_shell(call),
            Kind::Powershell => {
                for encoded in call.arguments.values(Role::Encoded) {
                    let bytes = decode_base64(encoded).unwrap_or_default();
                    let script = encoding_rs::UTF_16LE.decode(&bytes).0;
                    self.findings.find_keys(&script, "an encoded command");
                    self.script(&script, Dialect::PowerShell, input);
                }
                match words {
                    [] | ["-"] => self.script(input.unwrap_or_default(), Dialect::PowerShell, None),
                    _ => self.script(&words.join(" "), Dialect::PowerShell, input),
                };
            }
            Kind::Cmd => {
                let is_switch = |word: &&&str| word.starts_with('/') && word.len() <= 6;
                let line = &words[words.iter().take_while(is_switch).count()..];
                self.script(&line.join(" "), Dialect::Cmd, input);
            }
            Kind::StartProcess => {
                let line = call.arguments.operands.iter().copied();
                let is_argument_list = |word: &&str| {
                    word.len() > 2 && "-argumentlist".starts_with(&word.to_ascii_lowercase())
                };
                let line: Vec<_> = match words.iter().position(is_argument_list) {
                    Some(at) => line
                        .take(1)
                        .chain(words[at + 1..].iter().copied())
                        .collect(),
                    None => words.to_vec(),
                };
                self.script(&line.join(" "), Dialect::Cmd, None);
            }
            Kind::Code => call
                .arguments
                .operands
                .iter()
                .for_each(|code| self.code(code)),
            Kind::Interpreter => self.interpreter(call),
            Kind::Xargs => return self.xargs(call),
            _ => return self.find(call),
        }
        DATA.to_owned()
    }

    fn posix_shell(&mut self, call: &Call) -> String {
        let operands = &call.arguments.operands[..];
        let options = call
            .words
            .iter()
            .take_while(|word| Some(*word) != operands.first());
        let has = |flag| {
            options
                .clone()
                .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(flag))
        };
        match operands {
            [script, parameters @ ..] if has('c') => {
                for (number, value) in parameters.iter().take(10).enumerate() {
                    self.assign(&number.to_string(), value);
                }
                return self.script(script, Dialect::Posix, call.input);
            }
            [file, rest @ ..] if !has('s') && !matches!(*file, "-" | "/dev/stdin") => {
                self.run_written(file, Some(Kind::Shell));
                // `bash <(echo …)` is given the script itself.
                if file.contains(' ') {
                    self.script(file, Dialect::Posix, None);
                }
                self.read_all(&[&[*file], rest].concat(), call.source);
            }
            _ => return self.script(call.input.unwrap_or_default(), Dialect::Posix, None),
        }
        DATA.to_owned()
    }

    fn interpreter(&mut self, call: &Call) {
        call.arguments
            .values(Role::Code)
            .for_each(|code| self.code(code));
        if matches!(&*name_of(call.name), "perl" | "ruby" | "php") {
            let in_backticks = call
                .arguments
                .values(Role::Code)
                .flat_map(|code| code.split('`').skip(1).step_by(2));
            for script in in_backticks {
                self.script(script, Dialect::Posix, None);
            }
        }
        match call.words {
            ["venv" | "virtualenv", ..] => {}
            files if call.arguments.has(Role::InPlace) => {
                self.touch_all(files, Access::Write, call.source);
            }
            files if call.arguments.has(Role::Code) => self.read_all(files, call.source),
            [] | ["-", ..] => self.code(call.input.unwrap_or_default()),
            [file, ..] => {
                self.run_written(file, Some(Kind::Interpreter));
                self.read_all(call.words, call.source);
            }
        }
    }

    /// Judges a file that this script wrote and now runs, with a program of this kind or by itself.
    pub(super) fn run_written(&mut self, path: &str, runner: Option<Kind>) {
        // Taken out, so that a file that runs itself is judged once.
        let Some(text) = self.written.remove(&name_of(path)) else {
            return;
        };
        let first_line = text.lines().next().unwrap_or_default();
        let is_code = first_line.starts_with("#!") && Dialect::named_in(first_line).is_none();
        if runner.map_or(is_code, |kind| kind == Kind::Interpreter) {
            self.code(&text);
        } else {
            self.script(
                &text,
                Dialect::named_in(first_line)
                    .filter(|_| first_line.starts_with("#!"))
                    .unwrap_or(self.dialect),
                None,
            );
        }
    }

    fn xargs(&mut self, call: &Call) -> String {
        let items = call.input.unwrap_or(DATA).trim();
        let joined = call
            .source
            .contains(" -i")
            .then_some("{}")
            .filter(|blank| call.words.iter().any(|word| word.contains(blank)));
        match call
            .arguments
            .value(Role::Pattern)
            .or(joined)
            .filter(|blank| !blank.is_empty())
        {
            Some(blank) => self.run_filled(call.words, blank, items, call.source),
            None if call.words.is_empty() => items.to_owned(),
            None => {
                let words: Vec<_> = call
                    .words
                    .iter()
                    .copied()
                    .chain(items.split_whitespace())
                    .collect();
                self.nested(&words.join(" "), |shell| {
                    shell.run(&words, None, call.source)
                })
            }
        }
    }

    /// Runs `words` with `item` in place of each `blank`.
    fn run_filled(&mut self, words: &[&str], blank: &str, item: &str, source: &str) -> String {
        let blanks: usize = words.iter().map(|word| word.matches(blank).count()).sum();
        let item = if self.findings.spend(blanks.saturating_mul(item.len())) {
            item
        } else {
            DATA
        };
        let filled: Vec<_> = words.iter().map(|word| word.replace(blank, item)).collect();
        let words: Vec<_> = filled.iter().map(String::as_str).collect();
        self.nested(&words.join(" "), |shell| shell.run(&words, None, source))
    }

    /// `find` opens nothing itself. Its output is one path that stands for all that it finds.
    fn find(&mut self, call: &Call) -> String {
        let root = call
            .words
            .iter()
            .find(|word| !matches!(**word, "-L" | "-H" | "-P"))
            .filter(|word| !word.starts_with('-'));
        let is_wanted = |at: usize| {
            matches!(call.words[at], "-name" | "-iname" | "-path")
                && !(at > 0 && matches!(call.words[at - 1], "!" | "-not"))
                && call.words.get(at + 2) != Some(&"-prune")
        };
        let names = (1..call.words.len())
            .filter(|&at| is_wanted(at - 1))
            .map(|at| call.words[at]);
        let name = names
            .clone()
            .find(|name| self.findings.is_protected(name))
            .or(names.clone().next());
        let found = format!(
            "{}/{DATA}/{}",
            root.unwrap_or(&"."),
            name.unwrap_or_default()
        );
        if call.words.contains(&"-delete") {
            self.touch(&found, Access::Write, call.source);
        }
        let actions = call
            .words
            .split(|word| matches!(*word, "-exec" | "-execdir" | "-ok" | "-okdir"));
        for action in actions.skip(1) {
            let words = action
                .split(|word| matches!(*word, ";" | "+"))
                .next()
                .unwrap_or_default();
            self.run_filled(words, "{}", &found, call.source);
        }
        found + "\n"
    }
}

pub(super) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD_NO_PAD
        .decode(text.replace(['\n', '\r', ' ', '='], ""))
        .ok()
}
