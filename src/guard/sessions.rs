//! How taint is set, shared, cleared and dropped.
//!
//! An agent and its sub-agents form one family. Text flows between them in ways that no tool
//! result shows, so they are tainted and cleared together. Each sub-agent, however deep, points
//! at the top agent, which lists them all. A session with no taint and no relative is not stored.

use std::collections::BTreeMap;
use std::{fmt, mem};

use serde::{Deserialize, Serialize};

use super::TaintedSession;
use super::log::Log;
use crate::trace::Phase;

const IDLE_DAYS: u64 = 30;
pub(super) const DAY_MS: u64 = 24 * 60 * 60 * 1000;

/// The result that tainted a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Taint {
    pub tool: String,
    pub score: u32,
    pub at_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tainted by {}", self.tool)?;
        if let Some(source) = &self.source {
            write!(f, " ({source})")?;
        }
        write!(f, ", score {}", self.score)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Session {
    seen_at_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    taint: Option<Taint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    subagents: Vec<String>,
}

impl Session {
    fn is_idle(&self, now_ms: u64) -> bool {
        now_ms.saturating_sub(self.seen_at_ms) > IDLE_DAYS * DAY_MS
    }

    fn record_drop(&self, id: &str, log: &mut Log) {
        let Some(taint) = &self.taint else { return };
        let note = if self.is_idle(log.now_ms) {
            format!("idle for {IDLE_DAYS} days; was {taint}")
        } else {
            format!("dropped to bound memory; was {taint}")
        };
        log.add(Phase::TaintExpired, id).note = Some(note);
    }
}

/// Sessions by their key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Table(BTreeMap<String, Session>);

impl Table {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Drops idle sessions and, past `capacity`, a tenth of the rest: those seen longest ago.
    pub fn prune(&mut self, capacity: usize, log: &mut Log) {
        self.0.retain(|id, session| {
            let idle = session.is_idle(log.now_ms);
            if idle {
                session.record_drop(id, log);
            }
            !idle
        });
        if self.len() <= capacity {
            return;
        }
        let mut by_age: Vec<_> = mem::take(&mut self.0).into_iter().collect();
        by_age.sort_by_key(|(id, session)| (session.seen_at_ms, id == log.session()));
        for (id, session) in by_age.drain(..by_age.len() - capacity * 9 / 10) {
            session.record_drop(&id, log);
        }
        self.0 = by_age.into_iter().collect();
    }

    pub fn tainted(&self, now_ms: u64) -> impl Iterator<Item = TaintedSession> {
        self.0.iter().filter_map(move |(id, session)| {
            let taint = session
                .taint
                .as_ref()
                .filter(|_| !session.is_idle(now_ms))?;
            Some(TaintedSession {
                session_id: id.clone(),
                tool: taint.tool.clone(),
                score: taint.score,
                at_ms: taint.at_ms,
            })
        })
    }
}

/// A store's sessions, while it is locked.
pub(super) trait Tables {
    /// The table in which the session `id` belongs.
    fn table(&mut self, id: &str) -> &mut Table;

    /// How old a session's time of last use may be, where changing it has a cost.
    fn slack_ms(&self) -> u64 {
        0
    }
}

impl Tables for Table {
    fn table(&mut self, _: &str) -> &mut Table {
        self
    }
}

/// The family of the session in which an event happened.
pub(super) struct Family<'a, 'l> {
    tables: &'a mut dyn Tables,
    log: &'a mut Log<'l>,
    id: &'l str,
    /// The top agent, if the session is a sub-agent.
    agent: Option<String>,
}

impl<'a, 'l> Family<'a, 'l> {
    /// Looks the session up, and notes that it and its agent are in use.
    pub fn visit(tables: &'a mut dyn Tables, log: &'a mut Log<'l>) -> Self {
        let mut family = Self {
            tables,
            id: log.session(),
            log,
            agent: None,
        };
        family.agent = family.touch(family.id);
        if let Some(agent) = family.agent.clone() {
            family.touch(&agent);
        }
        family
    }

    pub fn taint(&mut self) -> Option<&Taint> {
        self.tables.table(self.id).0.get(self.id)?.taint.as_ref()
    }

    pub fn set_taint(&mut self, taint: &Taint) {
        self.entry(self.id).taint = Some(taint.clone());
        self.record_taint(self.id, taint, None);
        self.spread(self.id, taint);
    }

    /// A sub-agent's prompts come from its agent, so they clear nothing.
    pub fn clear(&mut self) {
        if self.agent.is_some() {
            return;
        }
        for id in self.members() {
            if let Some(taint) = self.entry(&id).taint.take() {
                self.log.add(Phase::TaintClear, &id).note =
                    Some(format!("a human wrote; was {taint}"));
            }
        }
        self.forget_if_empty(self.id);
    }

    /// Brings this family into that of `parent`.
    pub fn join(&mut self, parent: &str) {
        let top = self.touch(parent).unwrap_or_else(|| parent.to_owned());
        if top == self.agent.as_deref().unwrap_or(self.id) {
            return;
        }
        self.touch(&top);
        let joining = self.members();
        for id in &joining {
            let session = self.entry(id);
            session.agent = Some(top.clone());
            session.subagents.clear();
        }
        let listed = &mut self.entry(&top).subagents;
        listed.extend(joining);
        // Sub-agents that never end are dropped from their table, and must leave the list too.
        let tidy = listed.len().is_power_of_two();
        self.agent = Some(top.clone());
        if tidy {
            self.members();
        }
        for from in [&top, self.id] {
            if let Some(taint) = self.entry(from).taint.clone() {
                return self.spread(from, &taint);
            }
        }
    }

    /// Forgets a sub-agent. Its agent has any taint already, and may yet get its answer.
    pub fn end(&mut self) {
        let Some(agent) = self.agent.take() else {
            return;
        };
        let id = self.id;
        self.tables.table(id).0.remove(id);
        self.entry(&agent).subagents.retain(|other| other != id);
        self.forget_if_empty(&agent);
    }

    fn spread(&mut self, from: &str, taint: &Taint) {
        for id in self.members() {
            if self.entry(&id).taint.is_none() {
                self.entry(&id).taint = Some(taint.clone());
                self.record_taint(&id, taint, Some(format!("passed from session {from}")));
            }
        }
    }

    fn record_taint(&mut self, id: &str, taint: &Taint, note: Option<String>) {
        let record = self.log.add(Phase::TaintSet, id);
        record.tool = Some(taint.tool.clone());
        record.score = Some(taint.score);
        record.source = taint.source.clone();
        record.note = note;
    }

    /// The top agent, then those of its sub-agents that are still stored.
    fn members(&mut self) -> Vec<String> {
        let top = self.agent.as_deref().unwrap_or(self.id).to_owned();
        let mut members = mem::take(&mut self.entry(&top).subagents);
        if self.agent.is_some() && !members.iter().any(|id| id == self.id) {
            members.push(self.id.to_owned());
        }
        members.retain(|id| {
            let session = self.tables.table(id).0.get(id);
            session.is_some_and(|session| session.agent.as_ref() == Some(&top))
        });
        self.entry(&top).subagents.clone_from(&members);
        members.insert(0, top);
        members
    }

    /// Marks a session as seen, or drops it if it was idle. Returns its top agent.
    fn touch(&mut self, id: &str) -> Option<String> {
        let slack_ms = self.tables.slack_ms();
        let table = &mut self.tables.table(id).0;
        let session = table.get_mut(id)?;
        if session.is_idle(self.log.now_ms) {
            table.remove(id)?.record_drop(id, self.log);
            return None;
        }
        if session.seen_at_ms.abs_diff(self.log.now_ms) >= slack_ms {
            session.seen_at_ms = self.log.now_ms;
        }
        session.agent.clone()
    }

    fn entry(&mut self, id: &str) -> &mut Session {
        let table = &mut self.tables.table(id).0;
        table.entry(id.to_owned()).or_insert_with(|| Session {
            seen_at_ms: self.log.now_ms,
            ..Session::default()
        })
    }

    fn forget_if_empty(&mut self, id: &str) {
        let session = self.entry(id);
        if session.taint.is_none() && session.agent.is_none() && session.subagents.is_empty() {
            self.tables.table(id).0.remove(id);
        }
    }
}
