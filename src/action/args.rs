//! Reads a call's JSON arguments, whatever the host calls them.

use std::fmt::Write;

use serde_json::Value;

use super::findings::CONTEXT_BYTES;
use super::limits::{JSON_DEPTH, head};
use crate::tools::words;

/// Visits each string with the key that it stands under. An object's keys are visited as strings
/// under the key [`KEY`]. Returns false if something was nested too deep to visit.
pub(super) fn each_string<'v>(args: &'v Value, visit: &mut impl FnMut(&'v str, &'v str)) -> bool {
    walk(args, "", 0, visit)
}

pub(super) const KEY: &str = "a key";

fn walk<'v>(
    value: &'v Value,
    key: &'v str,
    depth: usize,
    visit: &mut impl FnMut(&'v str, &'v str),
) -> bool {
    let mut whole = true;
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(_) | Value::Object(_) if depth == JSON_DEPTH => return false,
        Value::Array(items) => {
            for item in items {
                whole &= walk(item, key, depth + 1, visit);
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                visit(KEY, key);
                whole &= walk(value, key, depth + 1, visit);
            }
        }
        _ => {}
    }
    whole
}

/// The first of `keys` that `args` has a value for.
pub(super) fn field<'v>(args: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    keys.iter()
        .find_map(|key| args.get(key).filter(|value| !value.is_null()))
}

/// The strings of an array, or the value itself if it is one.
pub(super) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

/// Whether a key such as `file_path`, `targetFile` or `destination` names a path.
pub(super) fn is_path_key(key: &str) -> bool {
    const ENDINGS: [&str; 15] = [
        "path",
        "paths",
        "file",
        "files",
        "filename",
        "filepath",
        "dir",
        "directory",
        "folder",
        "notebook",
        "uri",
        "destination",
        "dest",
        "dst",
        "target",
    ];
    let last = words(head(key, 64)).last().unwrap_or_default();
    ENDINGS
        .iter()
        .any(|ending| ending.eq_ignore_ascii_case(last))
        || matches!(
            key,
            "source" | "src" | "from" | "to" | "file_name" | "fileName"
        )
}

/// The start of the arguments as `key: "value"` pairs. Unlike JSON, it has no escapes to hide a secret.
pub(super) fn summary(args: &Value) -> String {
    let (mut summary, mut last_key) = (String::new(), None);
    each_string(args, &mut |key, text| {
        if key == KEY || summary.len() > CONTEXT_BYTES {
            return;
        }
        // A list's items run together, so that a phrase given word by word is still redacted.
        let key = head(key, 64).trim_end_matches(char::is_numeric);
        if last_key == Some(key) {
            summary.pop();
            summary.push(' ');
        } else {
            let comma = if summary.is_empty() { "" } else { ", " };
            let _ = write!(summary, "{comma}{key}: \"");
        }
        let _ = write!(summary, "{}\"", head(text, CONTEXT_BYTES));
        last_key = Some(key);
    });
    summary
}
