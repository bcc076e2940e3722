//! The table of programs in `data/programs.txt`, and the reading of their options.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use crate::tools::named;

/// How a program treats its operands.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    /// Has subcommands, and is otherwise a reader.
    Group,
    /// Runs its operands as a command.
    Wrapper,
    /// Joins its operands and runs them as a script.
    ShellLine,
    Xargs,
    StartProcess,
    Shell,
    Powershell,
    Cmd,
    Interpreter,
    /// Its operand is a program's source.
    Code,
    Cd,
    Assign,
    Alias,
    Read,
    For,
    Echo,
    /// Prints the paths that it is given, or those below them.
    List,
    /// Prints its operands as one path.
    Join,
    Find,
    /// Opens nothing, and prints something local.
    Inert,
    /// Opens nothing, and prints nothing that is private.
    Plain,
    Reader,
    /// Reads its operands, or else passes its input on.
    Filter,
    /// A filter whose first operand is a pattern or a program.
    Searcher,
    Tee,
    Writer,
    Remover,
    /// Writes its first operand.
    FirstWriter,
    Zip,
    Copy,
    Move,
    Tar,
    Dd,
    Patch,
    /// Changes an agent's settings.
    Configurer,
    Http,
    Wget,
    Httpie,
    Socket,
    Socat,
    Ssh,
    /// Takes `put` and `get` commands.
    FileSession,
    /// Asks the DNS for its operands.
    Lookup,
    RemoteCopy,
    Uploader,
    RegistryPush,
    GitPush,
    GitRemote,
    Downloader,
    ForgeApi,
    Messenger,
}

/// What an option means. The head of `data/programs.txt` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Role {
    Value,
    Reads,
    Writes,
    Into,
    Folder,
    Pattern,
    Script,
    Encoded,
    Code,
    Body,
    Form,
    Uploads,
    Header,
    Target,
    Via,
    Socket,
    Runs,
    InPlace,
    Idle,
    Serves,
    Unpacks,
    Named,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Style {
    Getopt,
    Long,
    Cmdlet,
}

pub(super) struct Program {
    pub kind: Kind,
    pub skips: usize,
    style: Style,
    options: Vec<(&'static str, Role)>,
}

/// What is assumed of a program that is not in the table.
pub(super) static UNLISTED: Program = Program {
    kind: Kind::Reader,
    skips: 0,
    style: Style::Long,
    options: Vec::new(),
};

/// One call names few programs, so a section's fields are read only when it is first asked for.
struct Table {
    names: HashMap<&'static str, usize>,
    sections: Vec<(&'static str, OnceLock<Program>)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table {
        names: HashMap::with_capacity(512),
        sections: Vec::new(),
    };
    for section in include_str!("../../../data/programs.txt")
        .split("\n[")
        .skip(1)
    {
        let (names, fields) = section.split_once(']').expect("a heading is closed");
        table
            .names
            .extend(names.split(' ').map(|name| (name, table.sections.len())));
        table.sections.push((fields, OnceLock::new()));
    }
    table
});

/// The name by which the table knows the program that `word` runs.
pub(super) fn name_of(word: &str) -> String {
    let name = word
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let name = name
        .trim_start_matches('@')
        .trim_end_matches(".exe")
        .trim_end_matches(".cmd");
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_versioned = matches!(
        unversioned,
        "python" | "pypy" | "pip" | "php" | "perl" | "ruby" | "lua"
    );
    (if is_versioned { unversioned } else { name }).to_owned()
}

/// A command's arguments, sorted into options and operands.
#[derive(Default)]
pub(super) struct Arguments<'a> {
    options: Vec<(Role, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    pub(super) fn values(&self, role: Role) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(move |option| option.0 == role)
            .map(|option| option.1)
    }

    pub(super) fn value(&self, role: Role) -> Option<&'a str> {
        self.values(role).last()
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.value(role).is_some()
    }

    /// Whether an option gives something to send.
    pub(super) fn has_body(&self) -> bool {
        self.has(Role::Body) || self.has(Role::Form) || self.has(Role::Uploads)
    }
}

impl Program {
    pub(super) fn find(name: &str) -> Option<&'static Self> {
        let (fields, program) = &TABLE.sections[*TABLE.names.get(name)?];
        Some(program.get_or_init(|| Self::read(fields)))
    }

    fn read(fields: &'static str) -> Self {
        let mut program = Self {
            kind: Kind::Reader,
            skips: 0,
            style: Style::Getopt,
            options: Vec::new(),
        };
        let lines = fields.lines().filter(|line| !line.starts_with('#'));
        for (field, words) in lines.filter_map(|line| line.split_once(' ')) {
            match field {
                "is" => program.kind = named(words),
                "style" => program.style = named(words),
                "skips" => program.skips = words.parse().expect("`skips` is a number"),
                _ => {
                    let role: Role = named(field);
                    program
                        .options
                        .extend(words.split(' ').map(|option| (option, role)));
                }
            }
        }
        program
    }

    pub(super) fn is_cmdlet(&self) -> bool {
        self.style == Style::Cmdlet && self.kind != Kind::Powershell
    }

    /// Moves the options at the start of `words` to `arguments`, and gives what follows them.
    pub(super) fn options<'w, 'a>(
        &self,
        mut words: &'w [&'a str],
        arguments: &mut Arguments<'a>,
    ) -> &'w [&'a str] {
        while let [word, rest @ ..] = words
            && word.len() > 1
            && word.starts_with('-')
            && *word != "--"
        {
            words = rest;
            if let Some((role, joined)) = self.option(word, arguments) {
                let value = joined.or_else(|| words.split_off_first().copied());
                arguments.options.push((role, value.unwrap_or_default()));
            }
        }
        words
    }

    /// Adds all of `words` to `arguments`. Options may follow operands.
    pub(super) fn arguments<'a>(&self, mut words: &[&'a str], arguments: &mut Arguments<'a>) {
        loop {
            match self.options(words, arguments) {
                [] => return,
                ["--", operands @ ..] => return arguments.operands.extend(operands),
                [operand, rest @ ..] => {
                    arguments.operands.push(operand);
                    words = rest;
                }
            }
        }
    }

    /// Notes the flags in `word`. If it ends in an option with a value, gives that option's role,
    /// and the value if it is joined to it.
    fn option<'a>(
        &self,
        word: &'a str,
        arguments: &mut Arguments<'a>,
    ) -> Option<(Role, Option<&'a str>)> {
        let mut valued = |role, joined| {
            let is_flag = matches!(
                role,
                Role::InPlace | Role::Idle | Role::Serves | Role::Unpacks | Role::Named
            );
            if is_flag {
                arguments.options.push((role, ""));
            }
            (!is_flag).then_some((role, joined))
        };
        let exact = |name: &str| {
            self.options
                .iter()
                .find(|option| option.0 == name)
                .map(|option| option.1)
        };
        if self.style == Style::Getopt && !word.starts_with("--") && exact(word).is_none() {
            return word.char_indices().skip(1).find_map(|(at, letter)| {
                let rest = &word[at + letter.len_utf8()..];
                let short = self
                    .options
                    .iter()
                    .find(|option| option.0[1..] == word[at..word.len() - rest.len()])?;
                valued(short.1, Some(rest).filter(|rest| !rest.is_empty()))
            });
        }
        let separator = if self.style == Style::Cmdlet {
            ':'
        } else {
            '='
        };
        let (name, joined) = word
            .split_once(separator)
            .map_or((word, None), |(name, value)| (name, Some(value)));
        let starts = |option: &&(&str, Role)| {
            option
                .0
                .get(..name.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(name))
        };
        match exact(name) {
            Some(role) => valued(role, joined),
            None if self.is_cmdlet() && name.eq_ignore_ascii_case("-whatif") => {
                valued(Role::Idle, None)
            }
            None if self.style == Style::Cmdlet => {
                valued(self.options.iter().find(starts)?.1, joined)
            }
            // What an unknown `--name=value` names may be a file.
            None => joined.map(|_| {
                (
                    if name.contains("clude") || name.contains("ignore") {
                        Role::Value
                    } else {
                        Role::Reads
                    },
                    joined,
                )
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Program, TABLE};

    #[test]
    fn every_section_is_well_formed_and_names_are_distinct() {
        assert!(TABLE.names.keys().all(|name| Program::find(name).is_some()));
        let headings = include_str!("../../../data/programs.txt")
            .lines()
            .filter(|line| line.starts_with('['));
        assert_eq!(
            headings.flat_map(|line| line.split(' ')).count(),
            TABLE.names.len()
        );
    }
}
