//! Reads a tool's role from the words of its name, for tools that the table does not list.

use std::sync::LazyLock;

use super::{CallRole, Sections};

static WORDS: LazyLock<Sections> =
    LazyLock::new(|| Sections::new(include_str!("../../data/tool-words.txt")));

pub(super) fn role(name: &str) -> CallRole {
    let mut found = Vec::new();
    for word in words(name) {
        for heading in WORDS.headings(&word.to_ascii_lowercase()) {
            if !found.contains(&heading) {
                found.push(heading);
            }
        }
    }
    let has = |heading| found.contains(&heading);
    let (reads, writes) = (has("reads"), has("writes"));
    let speaks = has("sends")
        || !reads && has("may-send")
        || !reads && writes && has("speech")
        || !reads && !has("reports") && has("bare-speech");
    // `create_pull_request` is speech, though `send_request` is not.
    let speech = match has("drafts") {
        true => has("sends"),
        false => !has("not-speech") || has("speech"),
    };

    // In `get_workflow_run`, the run is a thing.
    let runs = has("runs")
        && !words(name)
            .last()
            .is_some_and(|last| last.eq_ignore_ascii_case("run"));

    if writes && has("files") && !has("sends") {
        CallRole::FileWriter
    } else if speaks && speech && (has("sends") || !has("fetches") && !has("tidies")) {
        CallRole::Messenger
    } else if has("runs") && has("programs") && !has("shells") {
        CallRole::Code
    } else if has("runs") && has("commands") || has("shells") && !reads && !has("reports") {
        CallRole::Shell
    } else if (reads || has("reports")) && !(speaks || writes || runs || has("fetches")) {
        CallRole::ReadOnly
    } else {
        CallRole::Other
    }
}

/// Whether a word of `name` stands under `heading` in `data/tool-words.txt`.
pub(crate) fn name_has(name: &str, heading: &str) -> bool {
    words(name).any(|word| WORDS.has(heading, &word.to_ascii_lowercase()))
}

/// The words of a name in snake, kebab, dotted or camel case.
pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .flat_map(|mut rest| {
            std::iter::from_fn(move || {
                let mut pairs = rest.as_bytes().windows(2);
                let hump = pairs
                    .position(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
                let word;
                (word, rest) = rest.split_at(hump.map_or(rest.len(), |at| at + 1));
                (!word.is_empty()).then_some(word)
            })
        })
}
