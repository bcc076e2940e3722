//! Finds the files under the paths that the user named.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use globset::{Glob, GlobSet};
use walkdir::{DirEntry, WalkDir};

use crate::cli::input::{self, STDIN};

/// Something that the walk met.
pub enum Entry {
    File(PathBuf),
    /// What is not scanned, and why.
    Skipped(String),
}

/// Paths to scan. Dot-files and files that git ignores are included, since an agent reads them too.
#[derive(Clone)]
pub struct Walk {
    roots: Vec<PathBuf>,
    excluded: GlobSet,
}

impl Walk {
    /// A walk over `roots`, or over standard input if there are none.
    pub fn new(roots: &[PathBuf], excluded: &[Glob]) -> Result<Self> {
        Ok(Self {
            roots: if roots.is_empty() {
                vec![STDIN.into()]
            } else {
                roots.to_vec()
            },
            excluded: GlobSet::new(excluded)?,
        })
    }

    /// Whether there is just one input.
    pub fn is_single(&self) -> bool {
        matches!(&self.roots[..], [root] if !is_folder(root))
    }

    /// Whether standard input is among the inputs.
    pub fn has_stdin(&self) -> bool {
        self.roots.iter().any(|root| root == Path::new(STDIN))
    }

    /// The roots in the order given, each folder sorted by name.
    pub fn entries(&self) -> impl Iterator<Item = Result<Entry>> + Send {
        self.roots.iter().flat_map(|root| {
            // A named path is read whatever it is, so that a pipe such as `<(curl ...)` works.
            let (file, folder) = match is_folder(root) {
                true => (None, Some(self.folder(root))),
                false => (Some(Ok(Entry::File(root.clone()))), None),
            };
            file.into_iter().chain(folder.into_iter().flatten())
        })
    }

    /// The size of all the files, if it can be known.
    pub fn total_bytes(&self) -> Option<u64> {
        let sizes = self.entries().filter_map(|entry| match entry {
            Ok(Entry::File(path)) => Some(fs::metadata(path).ok()?.len()),
            _ => None,
        });
        (!self.has_stdin())
            .then(|| sizes.sum())
            .filter(|&total| total > 0)
    }

    fn folder(&self, root: &Path) -> impl Iterator<Item = Result<Entry>> + Send {
        let walk = WalkDir::new(root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        let walk = walk.filter_entry(move |entry| !self.excludes(entry, root));
        walk.filter_map(|entry| match entry {
            Ok(entry) => classify(entry).map(Ok),
            Err(error) => {
                let path = input::shown(error.path().unwrap_or(root));
                let cause = error
                    .io_error()
                    .map_or_else(|| error.to_string(), ToString::to_string);
                Some(Err(anyhow!("{path}: {cause}")))
            }
        })
    }

    fn excludes(&self, entry: &DirEntry, root: &Path) -> bool {
        let path = entry.path();
        let mut names = [entry.file_name().as_ref(), path]
            .into_iter()
            .chain(path.strip_prefix(root));
        !self.excluded.is_empty() && names.any(|name| self.excluded.is_match(name))
    }
}

fn is_folder(root: &Path) -> bool {
    root != Path::new(STDIN) && root.is_dir()
}

/// A stranger's folder may link to `/` or hold a pipe that never ends, so only files are read.
fn classify(entry: DirEntry) -> Option<Entry> {
    if entry.file_type().is_dir() {
        return None;
    }
    if entry.file_type().is_file() || entry.path().is_file() {
        return Some(Entry::File(entry.into_path()));
    }
    let why = match entry.path().is_dir() {
        true => "it links to a folder; name it to scan it",
        false => "it is not a regular file",
    };
    Some(Entry::Skipped(format!(
        "{}: not scanned, since {why}",
        input::shown(entry.path())
    )))
}
