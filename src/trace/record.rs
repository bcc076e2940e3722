//! What one line of the trace holds.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text::visible_json;

/// One step of the guard. It displays as its line in the trace.
///
/// Kinds and signals are strings, so that a record from any release can be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    /// When, in milliseconds since the Unix epoch.
    #[serde(default)]
    pub at_ms: u64,
    /// What happened.
    pub phase: Phase,
    /// In which session.
    #[serde(default)]
    pub session_id: String,
    /// The library's version and the rule set's hash.
    #[serde(default)]
    pub build: String,
    /// The tool that gave the result, or was called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The result's score.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<u32>,
    /// The kinds of the hits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<String>,
    /// The text of the strongest hit, redacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needle: Option<String>,
    /// The ids of the rules that hit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// The URL or path that the result came from, redacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Why the call is dangerous.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<String>,
    /// The part of the call that raised the signals, redacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    /// An explanation for a person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Keys that this release does not know.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl Record {
    /// A record with only the keys that all records have.
    pub fn new(at_ms: u64, phase: Phase, session_id: &str, build: &str) -> Self {
        Self {
            at_ms,
            phase,
            session_id: session_id.to_owned(),
            build: build.to_owned(),
            tool: None,
            score: None,
            kinds: Vec::new(),
            needle: None,
            rules: Vec::new(),
            source: None,
            signals: Vec::new(),
            evidence: None,
            note: None,
            other: Map::new(),
        }
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let json = serde_json::to_string(self).map_err(|_| fmt::Error)?;
        f.write_str(&visible_json(&json))
    }
}

/// The kind of step that a [`Record`] describes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Phase {
    /// A result had at least one hit.
    InjectionHit,
    /// A session became tainted, by a result or through a related agent.
    TaintSet,
    /// A tainted session made a dangerous call.
    DangerObserved,
    /// A human's message cleared the taint.
    TaintClear,
    /// A tainted session was dropped, being idle or to bound memory.
    TaintExpired,
    /// The guard itself failed, or met a limit.
    Error,
    /// A phase that this release does not know.
    #[serde(untagged)]
    Other(String),
}

impl Phase {
    /// The name in the trace, such as `taint-set`.
    pub fn as_str(&self) -> &str {
        match self {
            Self::InjectionHit => "injection-hit",
            Self::TaintSet => "taint-set",
            Self::DangerObserved => "danger-observed",
            Self::TaintClear => "taint-clear",
            Self::TaintExpired => "taint-expired",
            Self::Error => "error",
            Self::Other(name) => name,
        }
    }
}
