//! What the guard has seen so far.

use std::ops::AddAssign;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::log::session_key;
use crate::trace::Phase;

/// Whether the guard is on duty, and what it has seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Status {
    /// Whether the guard is switched on.
    pub enabled: bool,
    /// The score that taints.
    pub taint_threshold: u32,
    /// The trace file.
    pub trace_path: PathBuf,
    /// The library's version and the rule set's hash.
    pub build: String,
    /// The counters, over all sessions.
    #[serde(flatten)]
    pub counts: Counts,
    /// The tainted sessions, the latest first.
    pub tainted_sessions: Vec<TaintedSession>,
    /// What is wrong now: faulty config keys, or state and trace files that cannot be used.
    pub problems: Vec<String>,
}

impl Status {
    /// The status to show an agent, which may see only its own session's taint.
    pub fn for_session(mut self, session_id: &str) -> Self {
        let key = session_key(Some(session_id));
        self.tainted_sessions
            .retain(|taint| taint.session_id == key);
        self
    }
}

/// A session that is tainted, and by what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TaintedSession {
    /// The session.
    pub session_id: String,
    /// The tool whose result last tainted it.
    pub tool: String,
    /// That result's score.
    pub score: u32,
    /// When, in milliseconds since the Unix epoch.
    pub at_ms: u64,
}

/// How often each thing has happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Counts {
    /// Results of external tools.
    pub external_count: u64,
    /// Results with at least one hit.
    pub hit_count: u64,
    /// Dangerous calls under taint.
    pub danger_count: u64,
    /// Sessions cleared by a human's message.
    pub cleared_count: u64,
    /// Failures of our own, failed writes to the trace among them.
    pub error_count: u64,
}

impl Counts {
    pub(super) fn count(&mut self, phase: &Phase) {
        match phase {
            Phase::InjectionHit => self.hit_count += 1,
            Phase::DangerObserved => self.danger_count += 1,
            Phase::TaintClear => self.cleared_count += 1,
            Phase::Error => self.error_count += 1,
            _ => {}
        }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.external_count = self.external_count.saturating_add(more.external_count);
        self.hit_count = self.hit_count.saturating_add(more.hit_count);
        self.danger_count = self.danger_count.saturating_add(more.danger_count);
        self.cleared_count = self.cleared_count.saturating_add(more.cleared_count);
        self.error_count = self.error_count.saturating_add(more.error_count);
    }
}
