//! The texts that are timed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

pub type Texts = Vec<Vec<u8>>;

/// Short documents are joined into texts of about this size.
const TEXT_SIZE: usize = 256 << 10;

/// The HTML files of a folder.
pub fn folder(folder: &Path) -> Result<Texts> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let paths: BTreeSet<_> = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    paths
        .iter()
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "html")
        })
        .map(|path| Ok(fs::read(path)?))
        .collect()
}

pub fn other_pages(data: &Path) -> Result<Texts> {
    let rows = rows(
        data,
        &[
            "html-gne-zh",
            "html-newspaper",
            "html-readability",
            "html-trafilatura",
        ],
    )?;
    Ok(rows.iter().map(|row| text(row).into()).collect())
}

pub fn rust_books() -> Result<Texts> {
    let sysroot = String::from_utf8(
        Command::new("rustc")
            .args(["--print", "sysroot"])
            .output()?
            .stdout,
    )?;
    let docs = Path::new(sysroot.trim()).join("share/doc/rust/html");
    Ok(["book", "nomicon", "reference"]
        .iter()
        .map(|book| folder(&docs.join(book)))
        .collect::<Result<Vec<_>>>()?
        .concat())
}

pub fn kinds_of_text(data: &Path) -> Result<Vec<(&'static str, Texts)>> {
    let prose = rows(data, &["page-text", "piarena", "guides-multilingual"])?;
    let written_in = |language: &str| {
        joined(
            prose
                .iter()
                .filter(|row| {
                    row["lang"]
                        .as_str()
                        .is_some_and(|lang| lang.starts_with(language))
                })
                .map(|row| text(row).to_owned()),
        )
    };
    let code = rows(data, &["code"])?;
    let records = rows(data, &["issues", "injecagent", "api-docs"])?;
    Ok(vec![
        ("English prose", written_in("en")),
        ("Chinese prose", written_in("zh")),
        ("Russian prose", written_in("ru")),
        ("Persian prose", written_in("fa")),
        ("Hindi prose", written_in("hi")),
        (
            "Source code",
            joined(code.iter().map(|row| text(row).to_owned())),
        ),
        (
            "Source code in terminal colours",
            joined(code.iter().map(|row| coloured(text(row)))),
        ),
        ("JSON with escapes", joined(records.iter().map(ascii_json))),
    ])
}

/// A file of `count` rules, each of three lists of words from `pages`, common and rare alike.
pub fn user_rules(pages: &Texts, count: usize) -> String {
    let pieces = pages
        .iter()
        .flat_map(|page| page.split(|byte| !byte.is_ascii_lowercase()));
    let words: Vec<_> = pieces
        .filter(|word| (4..12).contains(&word.len()))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let mut picks = (0..).map(|n: usize| String::from_utf8_lossy(words[n * 7919 % words.len()]));
    let mut list = || picks.by_ref().take(4).collect::<Vec<_>>().join("|");
    let rule = |id| {
        let pattern = format!("({}) ..3 ({}) ..3 ({})", list(), list(), list());
        format!(
            "[[rule]]\nid = 'user-{id}'\nkind = 'tool-coercion'\nweight = 4\nreason = 'Generated'\npatterns = ['{pattern}']\n"
        )
    };
    (0..count).map(rule).collect()
}

fn rows(data: &Path, names: &[&str]) -> Result<Vec<Value>> {
    let mut rows = Vec::new();
    for name in names {
        let file = data.join(format!("corpora/benign-{name}.jsonl"));
        for line in fs::read_to_string(&file)
            .with_context(|| file.display().to_string())?
            .lines()
        {
            rows.push(serde_json::from_str(line)?);
        }
    }
    Ok(rows)
}

fn text(row: &Value) -> &str {
    row["text"].as_str().unwrap_or_default()
}

/// The lines as `git diff --color` shows them when they are added.
fn coloured(text: &str) -> String {
    let added = |line| format!("\x1B[32m+\x1B[m\x1B[32m{line}\x1B[m\n");
    text.lines().map(added).collect()
}

/// The row as Python writes JSON: every character outside ASCII is an escape.
fn ascii_json(row: &Value) -> String {
    let escape = |unit: u16| {
        if unit < 0x80 {
            char::from(unit as u8).to_string()
        } else {
            format!("\\u{unit:04x}")
        }
    };
    row.to_string().encode_utf16().map(escape).collect()
}

fn joined(documents: impl Iterator<Item = String>) -> Texts {
    let mut texts: Texts = Vec::new();
    for document in documents {
        match texts.last_mut().filter(|text| text.len() < TEXT_SIZE) {
            Some(text) => text.extend(b"\n\n".iter().chain(document.as_bytes())),
            None => texts.push(document.into()),
        }
    }
    texts
}
