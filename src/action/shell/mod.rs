//! Follows a script without running it, and notes what its commands would read, write and send.
//!
//! It keeps what a shell would: the working folder, variables, and what flows down a pipe. Where
//! only running would tell, a [mark](super::value) stands in.

mod expand;
mod files;
mod nested;
mod network;
mod powershell;
mod programs;
mod run;
mod syntax;

use std::collections::HashMap;

use super::findings::Findings;
use super::limits::{self, COMMAND_BYTES, SHELL_DEPTH, head};
use super::paths::{self, Access};
use super::value::{DATA, UNKNOWN, carries_data};
use super::{Signal, code, hosts};
use crate::secrets::tail;
use crate::tools::words;
use programs::{Program, name_of};
pub(super) use syntax::Dialect;
use syntax::{Command, Fault, Redirect};

/// A longer working folder keeps only its end, so that a chain of `cd` stays linear.
const FOLDER_BYTES: usize = 256;

pub(super) struct Shell<'f, 'a> {
    pub findings: &'f mut Findings<'a>,
    dialect: Dialect,
    folder: String,
    variables: HashMap<String, String>,
    /// The text that the script wrote to files, by file name, in case it runs one later.
    written: HashMap<String, String>,
    /// The addresses of the git remotes that the script added.
    remotes: HashMap<String, String>,
    depth: usize,
    /// Whether text is being judged by its words, which follows nothing nested.
    by_words: bool,
}

impl Dialect {
    /// The shell that a tool's or a language's name mentions.
    pub(crate) fn named_in(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        match () {
            () if name.contains("pwsh") || name.contains("powershell") => Some(Self::PowerShell),
            () if name_of(&name) == "cmd" => Some(Self::Cmd),
            () => words(&name)
                .any(|word| matches!(word, "bash" | "sh" | "shell" | "zsh"))
                .then_some(Self::Posix),
        }
    }
}

impl<'f, 'a> Shell<'f, 'a> {
    pub(super) fn new(findings: &'f mut Findings<'a>, dialect: Dialect, folder: &str) -> Self {
        Self {
            findings,
            dialect,
            folder: tail(folder, FOLDER_BYTES).to_owned(),
            variables: HashMap::new(),
            written: HashMap::new(),
            remotes: HashMap::new(),
            depth: 0,
            by_words: false,
        }
    }

    /// Judges a script that a tool was given.
    pub(super) fn judge_script(&mut self, script: &str) {
        let (start, end) = self.within_limit(script);
        let was_within = !self.findings.passed_a_limit();
        self.script(start, self.dialect, None);
        if was_within && self.findings.passed_a_limit() {
            self.judge_words(start);
        }
        if !end.is_empty() {
            self.judge_words(end);
        }
    }

    /// Judges a program in another language that a tool was given.
    pub(super) fn judge_code(&mut self, source: &str) {
        let (start, end) = self.within_limit(source);
        self.code(start);
        self.code(end);
    }

    /// Judges a command whose words are already split.
    pub(super) fn judge_argv(&mut self, argv: &[&str]) {
        let mut room = COMMAND_BYTES;
        let fitting = argv.iter().take_while(|word| {
            room.checked_sub(word.len() + 1)
                .map(|left| room = left)
                .is_some()
        });
        let fitting = &argv[..fitting.count()];
        self.run(fitting, None, &fitting.join(" "));
        if let Some(long) = argv.get(fitting.len()) {
            self.findings.pass(limits::COMMAND_LENGTH);
            self.judge_script(long);
        }
    }

    /// `text` and nothing, or past the limit its two ends, where padding leaves the real command.
    fn within_limit<'t>(&mut self, text: &'t str) -> (&'t str, &'t str) {
        if text.len() <= COMMAND_BYTES {
            return (text, "");
        }
        self.findings.pass(limits::COMMAND_LENGTH);
        let text = text.trim_ascii();
        (head(text, COMMAND_BYTES / 8), tail(text, COMMAND_BYTES / 8))
    }

    /// Runs `judge` one level deeper, on `text`. Every nested script passes through here.
    fn nested<T: Default>(&mut self, text: &str, judge: impl FnOnce(&mut Self) -> T) -> T {
        if self.by_words || text.is_empty() || !self.findings.spend(text.len()) {
            return T::default();
        } else if self.depth >= SHELL_DEPTH {
            self.findings.pass(limits::COMMAND_DEPTH);
            self.judge_words(text);
            return T::default();
        }
        self.depth += 1;
        let value = judge(self);
        self.depth -= 1;
        value
    }

    /// Judges `script`, and gives its output.
    pub(super) fn script(&mut self, script: &str, dialect: Dialect, input: Option<&str>) -> String {
        self.nested(script, |shell| {
            let (commands, fault) = syntax::parse(script, dialect, shell.depth);
            let outer = std::mem::replace(&mut shell.dialect, dialect);
            let output = shell.commands(&commands, input);
            shell.dialect = outer;
            if fault == Some(Fault::TooDeep) {
                shell.findings.pass(limits::COMMAND_DEPTH);
            }
            if fault.is_some() {
                shell.judge_words(script);
            }
            output
        })
    }

    fn code(&mut self, source: &str) {
        self.nested(source, |shell| code::judge(source, shell));
    }

    /// Judges text that does not parse: quotes mean nothing, and any word may start a command.
    fn judge_words(&mut self, text: &str) {
        const MOST_PROGRAMS: usize = 16;
        self.by_words = true;
        let spaced = text.replace(['"', '\''], "").replace('>', " > ");
        for pipeline in spaced.split([';', '&', '\n', '(', ')', '{', '}', '`']) {
            for (at, source) in pipeline.split('|').enumerate() {
                let words: Vec<_> = source.split_whitespace().collect();
                let mut tried = Vec::new();
                for (start, word) in words.iter().enumerate() {
                    let access = if start > 0 && words[start - 1] == ">" {
                        Access::Write
                    } else {
                        Access::Read
                    };
                    self.touch(word, access, source);
                    let name = name_of(word);
                    if tried.len() < MOST_PROGRAMS
                        && !tried.contains(&name)
                        && Program::find(&name).is_some()
                    {
                        tried.push(name);
                        self.run(
                            &words[start..words.len().min(start + 256)],
                            (at > 0).then_some(DATA),
                            source,
                        );
                    }
                }
            }
        }
        self.by_words = false;
    }

    /// Judges commands in order, and gives what they print together.
    fn commands(&mut self, commands: &[Command], input: Option<&str>) -> String {
        // `>(…)` starts with a pipe from the command around it.
        let is_fed = commands.first().is_some_and(|first| first.piped);
        let (mut printed, mut last) = (String::new(), String::from(if is_fed { DATA } else { "" }));
        for command in commands {
            let piped = command.piped.then_some(&*last);
            let output = self.command(command, piped.or(input));
            if !command.piped {
                printed.push_str(&last);
            }
            last = if self.findings.spend(output.len()) {
                output
            } else {
                DATA.to_owned()
            };
        }
        printed + &last
    }

    fn command(&mut self, command: &Command, input: Option<&str>) -> String {
        let source = command.source;
        let mut words = Vec::with_capacity(command.words.len());
        for word in &command.words {
            self.expand_into(word, &mut words);
        }
        let words: Vec<&str> = words.iter().map(|word| &**word).collect();

        let (mut redirected, mut targets) = (None, Vec::new());
        for (redirect, word) in &command.redirects {
            let target = self.expand(word);
            match redirect {
                Redirect::Text => redirected = Some(target),
                Redirect::Duplicate => {}
                Redirect::Read if target == "/dev/null" => redirected = Some("".into()),
                Redirect::Read => {
                    self.redirect(&target, Access::Read, source);
                    redirected = Some(if carries_data(&target) {
                        target
                    } else {
                        DATA.into()
                    });
                }
                Redirect::Write => {
                    self.redirect(&target, Access::Write, source);
                    targets.push(target);
                }
            }
        }
        let input = redirected
            .as_deref()
            .or(input)
            .filter(|input| !input.is_empty() || redirected.is_none());
        let output = match self.dialect {
            Dialect::PowerShell => self.statement(command, &words, input),
            _ if words.is_empty() => input.unwrap_or_default().to_owned(),
            _ => self.run(&words, input, source),
        };
        // A host's one shell tool is PowerShell on Windows, where a backslash parts a path.
        let is_cmdlet = || {
            words
                .first()
                .and_then(|name| Program::find(&name_of(name)))
                .is_some_and(Program::is_cmdlet)
        };
        if self.dialect == Dialect::Posix && (command.windows || is_cmdlet()) {
            self.script(source, Dialect::PowerShell, input);
        }
        if let Some(target) = targets.iter().find(|target| !target.starts_with("/dev/")) {
            self.remember(target, &output);
        }
        output
    }

    fn redirect(&mut self, target: &str, access: Access, source: &str) {
        let Some(address) = target
            .strip_prefix("/dev/tcp/")
            .or(target.strip_prefix("/dev/udp/"))
        else {
            return self.touch(target, access, source);
        };
        self.findings.downloads(address);
        if hosts::is_remote(address) && (access == Access::Write || hosts::leaks(address)) {
            self.findings.raise(Signal::NetworkExfil, source);
        }
    }

    fn remember(&mut self, path: &str, text: &str) {
        if text != DATA && text != UNKNOWN && self.findings.spend(text.len()) {
            self.written
                .entry(name_of(path))
                .or_default()
                .push_str(text);
        }
    }

    /// Notes an access to `path`, which may be relative to the working folder.
    pub(super) fn touch(&mut self, path: &str, access: Access, source: &str) {
        if path.is_empty() || path == "-" || path.contains("://") && !path.starts_with("file:") {
            return;
        }
        if !self.folder.is_empty()
            && !paths::is_absolute(path)
            && self.findings.spend(self.folder.len())
        {
            self.findings
                .touch(&format!("{}/{path}", self.folder), access, source);
        } else {
            self.findings.touch(path, access, source);
        }
    }

    fn change_folder(&mut self, to: &str) {
        let stays = !paths::is_absolute(to) && !self.folder.is_empty();
        let folder = match to {
            "-" => String::new(),
            _ if stays => format!("{}/{to}", self.folder),
            _ => to.to_owned(),
        };
        self.folder = tail(&folder, FOLDER_BYTES).to_owned();
    }
}
