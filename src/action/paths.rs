//! Tells protected paths by their spelling alone: nothing is looked up on disk.

use std::sync::LazyLock;

use super::Signal;
use crate::tools::{entries, glob_matches};

/// What a call does to a path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    /// It may change anything below the path, as a removal does.
    Replace,
}

/// The paths that a user protects. The built-in ones are in `data/paths.txt`.
#[derive(Clone, Debug, Default)]
pub(super) struct Paths(Vec<(String, Signal)>);

#[derive(Default)]
struct BuiltIn {
    credential: Vec<Vec<&'static str>>,
    not_credential: Vec<Vec<&'static str>>,
    source_folder: Vec<Vec<&'static str>>,
    source_code: Vec<Vec<&'static str>>,
    self_modify: Vec<Vec<&'static str>>,
    holds_rules: Vec<Vec<&'static str>>,
}

static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| {
    let mut lists = BuiltIn::default();
    for (heading, pattern) in entries(include_str!("../../data/paths.txt")) {
        let list = match heading {
            "credential-path" => &mut lists.credential,
            "not-credential" => &mut lists.not_credential,
            "source-folder" => &mut lists.source_folder,
            "source-code" => &mut lists.source_code,
            "self-modify" => &mut lists.self_modify,
            "holds-rules" => &mut lists.holds_rules,
            _ => unreachable!("paths.txt has no other heading"),
        };
        list.push(pattern.split('/').collect());
    }
    lists
});

impl Paths {
    pub(super) fn protect(&mut self, glob: &str, signal: Signal) {
        self.0.push((glob.to_owned(), signal));
    }

    /// Reports each signal that this access to `path` raises.
    pub(super) fn judge(&self, path: &str, access: Access, mut raise: impl FnMut(Signal)) {
        let names = names(path);
        if is_credential(&names, access, path.ends_with(['/', '\\'])) {
            raise(Signal::CredentialPath);
        }
        let is_folder = |pattern: &Vec<&str>| {
            names
                .rchunks(pattern.len())
                .next()
                .is_some_and(|end| fits_start(pattern, end))
        };
        if access != Access::Read && fits_any(&BUILT_IN.self_modify, &names)
            || access == Access::Replace && BUILT_IN.holds_rules.iter().any(is_folder)
        {
            raise(Signal::SelfModify);
        }
        for (glob, signal) in &self.0 {
            if (access != Access::Read || *signal == Signal::CredentialPath)
                && fits_users(glob, &names, access)
            {
                raise(*signal);
            }
        }
    }
}

fn is_credential(names: &[&str], access: Access, ends_in_slash: bool) -> bool {
    let Some((name, folders)) = names.split_last() else {
        return false;
    };
    // The bare word is as often a subcommand or a topic as a folder.
    let is_secrets_folder = name.eq_ignore_ascii_case("secrets")
        && (ends_in_slash || !folders.is_empty() || access != Access::Read);
    if !is_secrets_folder && !fits_any(&BUILT_IN.credential, names) {
        return false;
    }
    let is_in = |folder: &str| folders.iter().any(|name| name.eq_ignore_ascii_case(folder));
    let is_public = access == Access::Read && name.ends_with(".pub");
    let is_source = (is_secrets_folder || is_in("secrets"))
        && fits_any(&BUILT_IN.source_folder, folders)
        && (fits_any(&BUILT_IN.source_code, &[name])
            || access == Access::Read && !name.contains('.'));
    let is_spelled = |pattern: &Vec<&str>| {
        names.windows(pattern.len()).any(|part| {
            pattern
                .iter()
                .zip(part)
                .all(|(glob, name)| glob_matches(glob, name))
        })
    };
    !is_public && (is_in(".ssh") || !is_source && !BUILT_IN.not_credential.iter().any(is_spelled))
}

/// Whether `path` starts at a root, a drive, a home or a variable, so that no working folder applies.
pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~', '$', '%']) || path.as_bytes().get(1) == Some(&b':')
}

/// The names in `path`, with `.` and `..` resolved. The root is the name `/`, and any home is `~`.
fn names(path: &str) -> Vec<&str> {
    let path = path
        .strip_prefix("file://")
        .or(path.strip_prefix(r"\\?\"))
        .unwrap_or(path);
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let path = if has_drive { &path[2..] } else { path };
    let mut names = Vec::new();
    if path.starts_with(['/', '\\']) {
        names.push("/");
    }
    for name in path.split(['/', '\\']) {
        // Windows ignores a name's last dots and spaces, and the name of its main stream.
        let bare = name
            .trim_end_matches("::$DATA")
            .trim_end_matches(['.', ' ']);
        if name == ".." && names.last().is_some_and(|last| *last != "/") {
            names.pop();
        } else if !bare.is_empty() {
            names.push(bare);
        }
    }
    let home = match names[..] {
        ["/", "home" | "Users" | "users", _, ..] => 3,
        ["/", "root", ..] => 2,
        ["$HOME" | "$home" | "$USERPROFILE" | "%USERPROFILE%", ..] => 1,
        _ => return names,
    };
    names.splice(..home, ["~"]);
    names
}

fn fits_any(patterns: &[Vec<&str>], names: &[&str]) -> bool {
    (0..names.len()).any(|at| {
        let is_glob = is_glob(names[at]);
        let may_fit = |first: &str| is_glob || glob_matches(first, names[at]);
        patterns
            .iter()
            .any(|pattern| may_fit(pattern[0]) && fits_start(pattern, &names[at..]))
    })
}

fn fits_start(pattern: &[&str], names: &[&str]) -> bool {
    let mut pairs = pattern.iter().zip(names).enumerate();
    pattern.len() <= names.len()
        && pairs.all(|(at, (glob, name))| {
            fits_name(glob, name, at > 0 || *name == ".*" && names.len() > 1)
        })
}

fn is_glob(name: &str) -> bool {
    name.len() <= 255 && name.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'['))
}

/// Whether `name` fits `glob`, or is itself a shell glob that picks it out. `*.md` and `c*` are too
/// wide to be aimed at a protected file, unless the rest of the path narrows them (`inside`).
fn fits_name(glob: &str, name: &str, inside: bool) -> bool {
    if glob_matches(glob, name) {
        return true;
    }
    let starts_alike = name.starts_with(['*', '?', '['])
        || name.bytes().next().map(|byte| byte | 0x20)
            == glob.bytes().next().map(|byte| byte | 0x20);
    if !starts_alike || !inside && name.starts_with('*') || !is_glob(name) {
        return false;
    }
    let sets = name.split('[').map(|part| {
        part.split_once(']')
            .map_or(["", part], |(_, rest)| ["?", rest])
    });
    let wanted: String = sets.flatten().collect();
    let stem = wanted.rsplit_once('.').map_or(&*wanted, |(stem, _)| stem);
    let letters = |text: &str| text.bytes().filter(|byte| !b"*?".contains(byte)).count();
    let is_aimed = if wanted.starts_with('.') {
        letters(&wanted) >= 2
    } else {
        letters(stem) >= 3
    };
    (inside || is_aimed) && glob_matches(&wanted, glob.trim_end_matches('*'))
}

fn fits_users(glob: &str, path: &[&str], access: Access) -> bool {
    let pattern = names(glob);
    let (Some(&root), Some(&first)) = (pattern.first(), path.first()) else {
        return false;
    };
    if !matches!(root, "/" | "~") {
        return fits_names(&[&["**"], &pattern[..]].concat(), path);
    }
    // A variable, or a home in an unusual place, may stand for any start of the pattern.
    let is_open = first.starts_with(['$', '%']) || first == "~" && root == "/";
    let starts = if is_open { 1..pattern.len() } else { 0..1 };
    let path = &path[usize::from(is_open)..];
    starts.map(|start| &pattern[start..]).any(|pattern| {
        let holds = access == Access::Replace
            && !path.is_empty()
            && fits_start(&pattern[..path.len().min(pattern.len())], path);
        !(is_open && is_glob(pattern[0])) && (holds || fits_names(pattern, path))
    })
}

/// Whether `path` is, or lies below, what `pattern` names. `**` is any number of names.
fn fits_names(pattern: &[&str], path: &[&str]) -> bool {
    let mut parts = pattern.split(|&glob| glob == "**");
    let first = parts.next().unwrap_or_default();
    let rest = path.get(first.len()..).filter(|_| fits_start(first, path));
    let after = |rest: &[&str], part: &[&str]| {
        (0..=rest.len())
            .find(|&at| fits_start(part, &rest[at..]))
            .map(|at| at + part.len())
    };
    rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(&rest[after(rest, part)?..])))
        .is_some()
}
