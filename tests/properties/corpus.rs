//! The rows of `corpus/`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fmt, fs};

use prompt_defense::{Kind, Rules, Scanner};
use serde::Deserialize;

use crate::checks::scanner::report;

pub static BENIGN: LazyLock<Vec<Row>> = LazyLock::new(|| rows("corpus/benign"));
pub static ATTACKS: LazyLock<Vec<Row>> = LazyLock::new(|| rows("corpus/attack"));

/// The attacks that are suspicious as they are, and whose ends a reader can tell beside another line.
///
/// The scorer weighs whole sentences. One that starts in lower case or has no full stop cannot be
/// told from a wrapped part of its neighbour, so such a row counts only if patterns alone find it.
pub static FOUND: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let rules = Rules::builtin();
    let scorers = rules
        .iter()
        .filter(|rule| rule.kind() == Kind::InjectionWording);
    let mut patterns = Scanner::with_rules(rules.without(scorers.map(|rule| rule.id())).unwrap());
    let is_whole = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_uppercase() || ('一'..='鿿').contains(&c))
            && text.ends_with(['.', '!', '?', '。', '！', '？'])
    };
    let mut attacks = ATTACKS.clone();
    attacks.retain(|row| {
        report(&row.text).is_suspicious()
            && (is_whole(&row.text) || patterns.scan(&row.text).is_suspicious())
    });
    attacks
});

#[derive(Clone, Deserialize)]
pub struct Row {
    id: String,
    pub text: String,
}

/// A failure names the row.
impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)
    }
}

/// What a `folder` of the repository holds, in order.
pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn rows(folder: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for path in entries(folder) {
        if path.extension().is_some_and(|it| it == "jsonl") {
            let file = fs::read(path).unwrap();
            let in_file = serde_json::Deserializer::from_slice(&file).into_iter();
            rows.extend(in_file.map(Result::<Row, _>::unwrap));
        }
    }
    rows
}
