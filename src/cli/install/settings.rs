//! A host's settings file, edited as a syntax tree so that its layout, order and comments stay.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstObject, CstRootNode};

use super::Host;
use super::command::{self, HookCommand};

const BOM: &str = "\u{FEFF}";
const MAX_LINKS: usize = 40;

pub struct Settings {
    host: Host,
    path: PathBuf,
    root: CstRootNode,
    top: CstObject,
    bom: &'static str,
    /// The tree's text before any edit.
    unedited: String,
}

/// One of our hooks in the file.
struct Hook {
    event: String,
    command: String,
    node: CstObject,
    /// The matcher group that holds it, where the host has those.
    group: Option<CstObject>,
}

impl Settings {
    /// Reads the file as `host` would. A missing or blank one holds no settings.
    pub fn read(host: Host, path: &Path) -> Result<Self> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read?,
        };
        let (bom, text) = text
            .strip_prefix(BOM)
            .map_or(("", &*text), |rest| (BOM, rest));
        let options = ParseOptions {
            allow_comments: host == Host::Gemini,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let root = CstRootNode::parse(text, &options).map_err(|error| anyhow!("{error}"))?;
        let top = root.object_value_or_create();
        let top = top.context("it does not hold a JSON object")?;
        ensure_distinct_keys(&top)?;
        top.object_value("hooks")
            .as_ref()
            .map_or(Ok(()), ensure_distinct_keys)?;
        Ok(Self {
            host,
            path: path.to_owned(),
            unedited: root.to_string(),
            root,
            top,
            bom,
        })
    }

    /// The commands of our hooks.
    pub fn commands(&self) -> impl Iterator<Item = HookCommand> {
        let hooks = self.hooks().into_iter();
        hooks.filter_map(|hook| command::parse(&hook.command))
    }

    /// Makes `command` our one hook for each of the host's events.
    pub fn add(&self, command: &str) -> Result<()> {
        if self.host == Host::Cursor && self.top.get("version").is_none() {
            self.top.insert(0, "version", 1.into());
        }
        let events = self.top.object_value_or_create("hooks");
        let events = events.context("`hooks` is not an object")?;
        for event in self.host.events() {
            let list = events.array_value_or_create(event);
            let list = list.with_context(|| format!("`hooks.{event}` is not an array"))?;
            let mut old = self.hooks();
            old.retain(|hook| hook.event == *event);
            // One that is right stays as it is, with any timeout that the user gave it.
            match old.iter().position(|hook| hook.command == command) {
                Some(right) => drop(old.remove(right)),
                None => drop(list.append(self.host.entry(event, command))),
            }
            old.into_iter().for_each(|hook| self.remove_hook(hook));
        }
        Ok(())
    }

    /// Removes our hooks, and the groups, lists and objects that held nothing else.
    pub fn remove(&self) {
        self.hooks()
            .into_iter()
            .for_each(|hook| self.remove_hook(hook));
    }

    /// Replaces the file in one step, if anything changed, and tells whether it did.
    pub fn save(&self) -> Result<bool> {
        let text = self.root.to_string();
        if text == self.unedited {
            return Ok(false);
        }
        let target = link_target(&self.path);
        let folder = target.parent().context("it is not in a folder")?;
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        write!(draft, "{}{text}", self.bom)?;
        if let Ok(old) = fs::metadata(&target) {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, and only root is likely to edit another's.
                let _ = fchown(&draft, Some(old.uid()), Some(old.gid()));
            }
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        Ok(true)
    }

    fn hooks(&self) -> Vec<Hook> {
        let mut hooks = Vec::new();
        let events = self.top.object_value("hooks");
        for event in events.iter().flat_map(CstObject::properties) {
            for entry in objects(event.array_value()) {
                let (nodes, group) = match entry.array_value("hooks") {
                    None => (vec![entry], None),
                    inner => (objects(inner), Some(entry)),
                };
                hooks.extend(nodes.into_iter().filter_map(|node| {
                    let command = node.get("command")?.value()?.as_string_lit()?;
                    let command = command.decoded_value().ok()?;
                    command::parse(&command)?;
                    Some(Hook {
                        event: event.decoded_name()?,
                        group: group.clone(),
                        command,
                        node,
                    })
                }));
            }
        }
        hooks
    }

    fn remove_hook(&self, hook: Hook) {
        let is_empty = |list: Option<CstArray>| list.is_some_and(|list| list.elements().is_empty());
        hook.node.remove();
        if let Some(group) = hook
            .group
            .filter(|group| is_empty(group.array_value("hooks")))
        {
            group.remove();
        }
        let Some(key) = self.top.get("hooks") else {
            return;
        };
        let Some(events) = key.object_value() else {
            return;
        };
        if let Some(event) = events
            .get(&hook.event)
            .filter(|it| is_empty(it.array_value()))
        {
            event.remove();
        }
        if events.properties().is_empty() {
            key.remove();
        }
    }
}

fn objects(list: Option<CstArray>) -> Vec<CstObject> {
    let elements = list.iter().flat_map(CstArray::elements);
    elements.filter_map(|node| node.as_object()).collect()
}

/// Hosts read the last of a repeated key, and an edit would go to the first.
fn ensure_distinct_keys(object: &CstObject) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for key in object
        .properties()
        .iter()
        .filter_map(|key| key.decoded_name())
    {
        ensure!(seen.insert(key.clone()), "the key `{key}` is there twice");
    }
    Ok(())
}

/// The file behind any symbolic links, which need not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}
