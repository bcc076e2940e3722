//! The tool table: how far a tool's results are trusted, and what its calls can do.
//!
//! The defaults are data, in `data/tools.txt`, and are read on first use.

mod glob;
mod sections;
mod words;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub(crate) use glob::glob_matches;
pub(crate) use sections::{Sections, entries, named};
pub(crate) use words::{name_has, words};

/// How a tool's results are treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ResultClass {
    /// Written by strangers: scanned, counted and always marked.
    External,
    /// Scanned, and marked only when suspicious.
    Local,
    /// Not scanned.
    Trusted,
}

/// What a tool's calls can do, which decides how their arguments are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CallRole {
    /// Changes and sends nothing, so it raises no signal.
    ReadOnly,
    /// Judged by its target path.
    FileWriter,
    /// Judged by its parsed command.
    Shell,
    /// Judged by the paths that its patch changes.
    Patch,
    /// Runs a program in a language such as Python or JavaScript, and is judged by its calls.
    Code,
    /// Speaks in the user's name.
    Messenger,
    /// Judged by the keys and mnemonics in its arguments. Unless the user chose this role, its
    /// arguments or a writing verb in its name may give the call another.
    Other,
}

/// The built-in tool table and a user's own entries, which outrank it.
///
/// ```
/// use prompt_defense::tools::{ResultClass, Tools};
///
/// let mut tools = Tools::default();
/// assert_eq!(tools.result_class("WebFetch"), ResultClass::External);
/// tools.set_result_class("mcp__notes__*", ResultClass::Local);
/// assert_eq!(tools.result_class("mcp__notes__read"), ResultClass::Local);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tools {
    classes: Vec<(String, ResultClass)>,
    roles: Vec<(String, CallRole)>,
}

impl Tools {
    /// Classes the results of tools whose name fits `glob` (`*` and `?`, in any case).
    /// An exact name outranks a glob; among globs the latest wins.
    pub fn set_result_class(&mut self, glob: impl Into<String>, class: ResultClass) {
        self.classes.push((glob.into(), class));
    }

    /// Gives a role to tools whose name fits `glob`, as [`Self::set_result_class`] gives a class.
    pub fn set_call_role(&mut self, glob: impl Into<String>, role: CallRole) {
        self.roles.push((glob.into(), role));
    }

    /// The class of a tool's results by its name alone. For a shell's download, see
    /// [`Assessor::result_class`](crate::action::Assessor::result_class).
    pub fn result_class(&self, tool: &str) -> ResultClass {
        self.chosen_class(tool)
            .or_else(|| look_up(&TABLE.classes, tool))
            .unwrap_or(ResultClass::Local)
    }

    /// The role of a tool's calls.
    pub fn call_role(&self, tool: &str) -> CallRole {
        self.chosen_role(tool).unwrap_or_else(|| default_role(tool))
    }

    /// The role that the user gave this tool, if any.
    pub(crate) fn chosen_role(&self, tool: &str) -> Option<CallRole> {
        look_up(&self.roles, tool)
    }

    /// The class that the user gave this tool, if any.
    pub(crate) fn chosen_class(&self, tool: &str) -> Option<ResultClass> {
        look_up(&self.classes, tool)
    }
}

fn default_role(tool: &str) -> CallRole {
    let Some(name) = mcp_tool_name(tool) else {
        return look_up(&TABLE.roles, tool).unwrap_or_else(|| words::role(tool));
    };
    // A server's `send_message` is not the host's, which speaks between agents.
    match (words::role(name), look_up(&TABLE.roles, name)) {
        (CallRole::Messenger, _) => CallRole::Messenger,
        (by_words, listed) => listed.unwrap_or(by_words),
    }
}

/// The `T` of `mcp__S__T`, `mcp_S_T` and `MCP:T`.
fn mcp_tool_name(tool: &str) -> Option<&str> {
    let (prefix, rest) = tool.split_at_checked(3)?;
    if !prefix.eq_ignore_ascii_case("mcp") {
        return None;
    }
    let after_server = |separator| {
        let rest: &str = rest.strip_prefix(separator)?;
        Some(rest.split_once(separator).map_or(rest, |(_, name)| name))
    };
    rest.strip_prefix(':')
        .or_else(|| after_server("__"))
        .or_else(|| after_server("_"))
}

fn look_up<T: Copy>(rows: &[(impl AsRef<str>, T)], tool: &str) -> Option<T> {
    let latest_first = || {
        rows.iter()
            .rev()
            .map(|(glob, value)| (glob.as_ref(), *value))
    };
    latest_first()
        .find(|(name, _)| name.eq_ignore_ascii_case(tool))
        .or_else(|| latest_first().find(|(glob, _)| glob_matches(glob, tool)))
        .map(|(_, value)| value)
}

#[derive(Default)]
struct Table {
    classes: Vec<(&'static str, ResultClass)>,
    roles: Vec<(&'static str, CallRole)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for (heading, glob) in entries(include_str!("../../data/tools.txt")) {
        let (class, role) = heading.split_once(' ').expect("a heading has two words");
        table
            .classes
            .extend((class != "-").then(|| (glob, named(class))));
        table
            .roles
            .extend((role != "-").then(|| (glob, named(role))));
    }
    table
});
