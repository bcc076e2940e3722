//! `--format sarif`: SARIF 2.1.0, for code scanning services and editors.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use prompt_defense::{Rule, Rules, VERSION};
use serde_json::{Value, json};

use super::read::{Finding, Location};
use super::{File, Printer, Summary};
use crate::cli::input::STDIN;
use crate::cli::json::write;

const HEAD: &str = concat!(
    r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","#,
    r#""runs":[{"columnKind":"unicodeCodePoints","results":["#,
);

/// What is escaped in one segment of a URI's path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Writes the results as they come, and the rules that they cite after them.
pub struct Sarif {
    rules: Rules,
    cited: BTreeSet<String>,
}

impl Sarif {
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            cited: BTreeSet::new(),
        }
    }

    fn result(&self, file: &File, finding: &Finding) -> Value {
        let Finding { evidence, location } = finding;
        let mut region =
            json!({"byteOffset": evidence.start, "byteLength": evidence.end - evidence.start});
        if let Some(Location { start, end, .. }) = location {
            region = json!({"startLine": start.line, "startColumn": start.column});
            if let Some(end) = end {
                region["endLine"] = json!(end.line);
                region["endColumn"] = json!(end.column);
            }
            region["snippet"] = json!({"text": evidence.needle});
        }
        // Viewers turn `[text](target)` in a message into a link, so scanned text stays out of it.
        let reason = self.rules.get(&evidence.rule).map_or("", Rule::reason);
        let verdict = if file.suspicious {
            "suspicious"
        } else {
            "not suspicious"
        };
        let message = format!(
            "{} (weight {}; the file scores {} and is {verdict})",
            reason.trim_end_matches('.'),
            evidence.weight,
            file.score
        );
        json!({
            "ruleId": evidence.rule,
            "level": if file.suspicious { "warning" } else { "note" },
            "message": {"text": message},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&file.path)}, "region": region}}],
            "properties": {"kind": evidence.kind, "weight": evidence.weight, "disguises": evidence.disguises, "score": file.score},
        })
    }
}

impl Printer for Sarif {
    fn file(&mut self, out: &mut Vec<u8>, file: File) -> io::Result<()> {
        for finding in &file.hits {
            writeln!(out, "{}", if self.cited.is_empty() { HEAD } else { "," })?;
            write(out, &self.result(&file, finding))?;
            self.cited.insert(finding.evidence.rule.clone());
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>, _: &Summary, errors: &[String]) -> io::Result<()> {
        let rules = self
            .cited
            .iter()
            .filter_map(|id| self.rules.get(id))
            .map(|rule| {
                json!({
                    "id": rule.id(),
                    "shortDescription": {"text": rule.reason()},
                    "properties": {"tags": ["security", "prompt-injection", rule.kind()]},
                })
            });
        let driver =
            json!({"name": "prompt-defense", "version": VERSION, "rules": Value::from_iter(rules)});
        let notes = errors
            .iter()
            .map(|error| json!({"level": "error", "message": {"text": error}}));
        let invocation = json!({
            "executionSuccessful": errors.is_empty(),
            "toolExecutionNotifications": Value::from_iter(notes),
        });
        let head = if self.cited.is_empty() { HEAD } else { "" };
        write!(out, "{head}\n],\"tool\":")?;
        write(out, &json!({"driver": driver}))?;
        write!(out, ",\"invocations\":")?;
        write(out, &[invocation])?;
        writeln!(out, "}}]}}")
    }
}

/// A relative reference for a relative path, and a `file:` URI for an absolute one.
fn uri(path: &Path) -> String {
    if path == Path::new(STDIN) {
        return "stdin".to_owned();
    }
    let path = path.strip_prefix(".").unwrap_or(path);
    let segments = path
        .as_os_str()
        .as_encoded_bytes()
        .split(|&byte| byte == b'/' || byte == MAIN_SEPARATOR as u8);
    let segments: Vec<_> = segments
        .map(|segment| percent_encode(segment, ESCAPED).to_string())
        .collect();
    let joined = segments.join("/");
    match path.is_absolute() {
        true if joined.starts_with('/') => format!("file://{joined}"),
        // A Windows drive keeps its colon.
        true => format!("file:///{}", joined.replacen("%3A", ":", 1)),
        false => joined,
    }
}
