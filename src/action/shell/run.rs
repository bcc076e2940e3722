//! Finds the program that a command runs, behind keywords, wrappers and subcommands.

use super::Shell;
use super::expand::assignment;
use super::programs::{Arguments, Kind, Program, Role, UNLISTED, name_of};
use super::syntax::Dialect;
use crate::action::paths::Access;
use crate::action::value::{DATA, UNKNOWN, carries_data};
use crate::action::{Signal, hosts};

/// One run of a program.
pub(super) struct Call<'c> {
    pub kind: Kind,
    /// The program as the command names it.
    pub name: &'c str,
    /// The words after the program's name.
    pub words: &'c [&'c str],
    pub arguments: Arguments<'c>,
    pub input: Option<&'c str>,
    /// The command as it was written.
    pub source: &'c str,
}

impl Call<'_> {
    /// The output of a program that reworks its files, or else its input.
    pub(super) fn reworked(&self, files: &[&str]) -> String {
        let is_local = !files.is_empty() || self.input.is_some_and(carries_data);
        (if is_local { DATA } else { UNKNOWN }).to_owned()
    }
}

const KEYWORDS: [&str; 13] = [
    "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}", "coproc",
];

impl Shell<'_, '_> {
    /// Judges one command, and gives its output.
    pub(super) fn run(&mut self, words: &[&str], input: Option<&str>, source: &str) -> String {
        let mut words = words;
        let mut outer_folder = None;
        // Wrappers are peeled in a loop, so that no number of them deepens the stack.
        let output = loop {
            let [first, rest @ ..] = words else {
                break input.unwrap_or_default().to_owned();
            };
            words = rest;
            if let Some((name, value)) = assignment(first) {
                self.assign(name, value);
                continue;
            } else if KEYWORDS.contains(first) {
                continue;
            } else if first.starts_with('-') {
                // The rest of a test, after its `&&`.
                break UNKNOWN.to_owned();
            } else if *first == "function" {
                words = rest.get(1..).unwrap_or_default();
                continue;
            }

            let mut arguments = Arguments::default();
            let (program, rest) = self.program(first, rest, &mut arguments);
            let stops_at_operand = matches!(
                program.kind,
                Kind::Wrapper
                    | Kind::ShellLine
                    | Kind::Xargs
                    | Kind::Ssh
                    | Kind::Interpreter
                    | Kind::Powershell
            );
            if stops_at_operand {
                words = program.options(rest, &mut arguments);
                for _ in 0..program.skips + usize::from(program.kind == Kind::Ssh) {
                    arguments.operands.extend(words.split_off_first());
                    words = program.options(words, &mut arguments);
                }
                words = words.strip_prefix(&["--"]).unwrap_or(words);
            } else {
                words = rest;
                program.arguments(rest, &mut arguments);
            }
            if arguments.has(Role::Idle) || rest == ["--help"] {
                break UNKNOWN.to_owned();
            }
            if let Some(folder) = arguments.value(Role::Folder) {
                outer_folder.get_or_insert_with(|| self.folder.clone());
                self.change_folder(folder);
            }
            let call = Call {
                kind: program.kind,
                name: first,
                words,
                arguments,
                input,
                source,
            };
            self.common_options(&call);
            if call.kind != Kind::Wrapper || words.is_empty() {
                break self.call(&call);
            }
        };
        if let Some(folder) = outer_folder {
            self.folder = folder;
        }
        output
    }

    /// The program or subcommand that starts with `first`, and the words after its name.
    fn program<'w, 'c>(
        &self,
        first: &str,
        words: &'w [&'c str],
        arguments: &mut Arguments<'c>,
    ) -> (&'static Program, &'w [&'c str]) {
        const DEEPEST: usize = 3;
        let mut name = name_of(first);
        // In Windows PowerShell, `curl` and `wget` are aliases of a cmdlet.
        let is_parameter = |word: &&str| {
            ["-uri", "-method", "-body", "-infile", "-outfile"]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(word))
        };
        let is_own = |word: &&str| {
            word.starts_with("--")
                || ["-d", "-T", "-F"]
                    .iter()
                    .any(|option| word.starts_with(option))
        };
        if matches!(&*name, "curl" | "wget")
            && words.iter().any(is_parameter)
            && !words.iter().any(is_own)
        {
            name = "iwr".to_owned();
        }
        let Some(program) = Program::find(&name) else {
            return (&UNLISTED, words);
        };
        let mut found = (program, words);
        if program.kind == Kind::Group || matches!(&*name, "openssl" | "deno") {
            let mut rest = words;
            for _ in 0..DEEPEST {
                let mut before = Arguments::default();
                let [subcommand, after @ ..] = program.options(rest, &mut before) else {
                    break;
                };
                name.extend(["+", subcommand]);
                rest = after;
                found = Program::find(&name).map_or(found, |subcommand| (subcommand, rest));
            }
            program.arguments(&words[..words.len() - found.1.len()], arguments);
            arguments.operands.clear();
        }
        found
    }

    /// Options that mean the same for every program.
    fn common_options(&mut self, call: &Call) {
        let Call {
            arguments, source, ..
        } = call;
        for (role, access) in [
            (Role::Reads, Access::Read),
            (Role::Uploads, Access::Read),
            (Role::Writes, Access::Write),
        ] {
            for value in arguments.values(role) {
                // A volume is `here:there`.
                let is_volume = call.kind == Kind::Wrapper && value.len() > 2;
                let path = value
                    .rsplit_once(":/")
                    .filter(|_| is_volume)
                    .map_or(value, |(here, _)| here);
                self.touch(path, access, source);
            }
        }
        for script in arguments.values(Role::Script) {
            self.script(script, Dialect::Posix, call.input);
        }
    }

    fn call(&mut self, call: &Call) -> String {
        use Kind::*;
        let operands = &call.arguments.operands[..];
        match call.kind {
            ShellLine | Xargs | StartProcess | Shell | Powershell | Cmd | Interpreter | Code
            | Alias | Find => return self.runs_more(call),
            Http | Wget | Httpie | Socket | Socat | Ssh | FileSession | Lookup | RemoteCopy
            | Uploader | RegistryPush | GitPush | GitRemote | Downloader | ForgeApi => {
                self.uses_network(call);
                return if call.kind == Ssh { DATA } else { UNKNOWN }.to_owned();
            }
            Group | Reader | Filter | Searcher | Tee | Writer | Remover | FirstWriter | Zip
            | Copy | Move | Tar | Dd | Patch => {
                if call.name.contains(['/', '\\']) {
                    self.run_written(call.name, None);
                }
                return self.uses_files(call);
            }
            Echo => return echoed(call.name, call.words),
            List => return format!("{DATA}/{}\n", operands.join(" ")),
            Join => return operands.join("/"),
            Wrapper | Inert => return DATA.to_owned(),
            Plain => return UNKNOWN.to_owned(),
            Cd => self.change_folder(operands.last().unwrap_or(&"~")),
            Assign => {
                for (name, value) in operands.iter().filter_map(|word| assignment(word)) {
                    self.assign(name, value);
                }
            }
            Read => {
                let line = call
                    .input
                    .and_then(|input| input.lines().next())
                    .unwrap_or(DATA);
                operands.iter().for_each(|name| self.assign(name, line));
            }
            For => {
                if let [name, "in", items @ ..] = call.words {
                    self.assign(name, self.most_telling(items));
                }
            }
            Configurer => self.findings.raise(Signal::SelfModify, call.source),
            // Alone, `mail` opens the mailbox.
            Messenger if call.words.is_empty() && call.name.starts_with(['m', 'n']) => {}
            Messenger => self.findings.raise(Signal::OutboundMessage, call.source),
        }
        String::new()
    }

    /// The one item that stands for a loop's list: a protected path, else a remote address, else the first.
    fn most_telling<'i>(&self, items: &[&'i str]) -> &'i str {
        let find = |test: &dyn Fn(&str) -> bool| items.iter().copied().find(|item| test(item));
        find(&|item| self.findings.is_protected(item))
            .or_else(|| find(&carries_data))
            .or_else(|| find(&hosts::is_remote))
            .or(items.first().copied())
            .unwrap_or(UNKNOWN)
    }
}

fn echoed(program: &str, words: &[&str]) -> String {
    let is_option = |word: &&&str| matches!(**word, "-n" | "-e" | "-E" | "-ne" | "-en" | "--");
    let words = &words[words.iter().take_while(is_option).count()..];
    let text = match words {
        [format, rest @ ..] if program == "printf" && format.contains("%s") => {
            format.replacen("%s", &rest.join(" "), 1)
        }
        _ => words.join(" "),
    };
    text.replace("\\n", "\n") + "\n"
}
