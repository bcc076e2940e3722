//! A guard on duty: joined to the clock and the trace file.

use std::fs::File;
use std::io::ErrorKind;
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use serde_json::Value;

use super::disk::Disk;
use super::log::{NOTE_CHARS, digest, excerpt};
use super::sessions::DAY_MS;
use super::store::{Memory, Store, lock};
use super::{Content, Event, EventKind, Guard, Outcome, Status, catch};
use crate::config::Setup;
use crate::json;
use crate::trace::Trace;

/// A [`Guard`] that reads the clock and writes the trace. Nothing in it fails or panics: each
/// fault is counted and recorded, and the host goes ahead.
///
/// ```
/// use prompt_defense::{Config, Monitor, config::Setup};
///
/// # let home = tempfile::tempdir()?;
/// # let home = home.path();
/// let monitor = Monitor::new(&Setup::new(home, Config::default()));
/// let event = r#"{"type": "toolResult", "tool": "web_search", "result": ["Sunny, 21 degrees"]}"#;
/// assert!(monitor.observe_json(event).header.is_some());
/// assert_eq!(monitor.status().counts.external_count, 1);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Monitor {
    guard: Guard,
    trace: Trace,
    config_errors: Vec<String>,
    /// Why the latest write to the trace failed, if it did.
    trace_fault: Mutex<Option<String>>,
}

impl Monitor {
    /// A monitor whose taint and counters live in this process.
    pub fn new(setup: &Setup) -> Self {
        Self::with_store(setup, Memory::default())
    }

    /// A monitor whose taint and counters live in the home, shared with every process that uses it.
    pub fn shared(setup: &Setup) -> Self {
        Self::with_store(setup, Disk::new(setup.state_folder()))
    }

    fn with_store(setup: &Setup, store: impl Store + 'static) -> Self {
        let (config, rules) = (setup.config().clone(), setup.rules().clone());
        Self {
            trace: Trace::new(&config.trace_path),
            guard: Guard::assemble(config, rules, setup.assessor(), store),
            config_errors: setup.errors().iter().map(ToString::to_string).collect(),
            trace_fault: Mutex::default(),
        }
    }

    /// False when the config switches the guard off, and a host need not call it at all.
    pub fn is_enabled(&self) -> bool {
        self.guard.config.enabled
    }

    /// Takes in an event, and appends its records to the trace.
    ///
    /// What is faulty in the config is recorded too, once a day.
    pub fn observe(&self, event: &Event) -> Outcome {
        let outcome = self.guard.observe(event, now_ms());
        self.write(event.session_id.as_deref(), event.stage(), outcome)
    }

    /// Like [`observe`](Self::observe), for an [`Event`] as JSON.
    ///
    /// Invalid UTF-8 and lone surrogates are read as U+FFFD. A result that is past a limit or
    /// unreadable is still marked and taints, and such a call is recorded under taint.
    pub fn observe_json(&self, event: impl AsRef<[u8]>) -> Outcome {
        let event = event.as_ref();
        if !self.is_enabled() {
            return Outcome::default();
        }
        let reason = if event.len() > Event::MAX_JSON_BYTES {
            format!("the event is over {} MiB", Event::MAX_JSON_BYTES >> 20)
        } else {
            match catch(|| json::parse::<Event>(event).map_err(|error| error.to_string())) {
                Ok(Ok(event)) => return self.observe(&event),
                Ok(Err(reason)) | Err(reason) => reason,
            }
        };
        let found = json::salvage(event, &["type", "sessionId", "tool"], |all| all.len() == 3);
        let field = |key| found.get(key).map_or("", String::as_str);
        let (session, tool, reason) = (field("sessionId"), field("tool"), reason.into());
        self.observe(&match field("type") {
            "toolResult" => {
                Event::tool_result(session, tool, &Value::Null, Content::Unread(reason))
            }
            "toolCall" => {
                let tool = tool.into();
                Event::new(session, EventKind::UnreadCall { tool, reason })
            }
            _ => return self.record_error(session, &format!("the event was not read: {reason}")),
        })
    }

    /// Counts and records a failure in the code that connects the host. The note is redacted.
    pub fn record_error(&self, session_id: &str, note: &str) -> Outcome {
        self.write(
            Some(session_id),
            "",
            self.errors(Some(session_id), "", &[note]),
        )
    }

    /// The counters and all tainted sessions. For an agent, see [`Status::for_session`].
    pub fn status(&self) -> Status {
        let mut status = self.guard.status(now_ms());
        let trace_fault = lock(&self.trace_fault).clone().or_else(|| {
            let opened = File::options()
                .read(true)
                .append(true)
                .open(self.trace.path());
            let error = opened.err().filter(|e| e.kind() != ErrorKind::NotFound)?;
            Some(self.trace_note(&error))
        });
        let problems = self.config_errors.iter().chain(&trace_fault);
        let problems = problems.map(|problem| excerpt(problem, NOTE_CHARS));
        status.problems.splice(..0, problems);
        status
    }

    fn write(&self, session: Option<&str>, stage: &str, mut outcome: Outcome) -> Outcome {
        if self.config_errors_are_due() {
            let errors = self.errors(session, "", &self.config_errors);
            outcome.records.splice(..0, errors.records);
        }
        if outcome.records.is_empty() {
            return outcome;
        }
        let written = self.trace.try_append(&outcome.records);
        let fault = written.err().map(|error| self.trace_note(&error));
        if let Some(fault) = &fault {
            let error = self.errors(session, stage, &[fault]);
            outcome.records.extend(error.records);
        }
        *lock(&self.trace_fault) = fault;
        outcome
    }

    /// A hook reads the config for each event, and must not fill the trace with one typo.
    fn config_errors_are_due(&self) -> bool {
        let today = || digest(&self.config_errors.concat()) ^ (now_ms() / DAY_MS);
        !self.config_errors.is_empty()
            && self.is_enabled()
            && self.guard.store.is_new_fault(today())
    }

    fn errors(&self, session: Option<&str>, stage: &str, notes: &[impl AsRef<str>]) -> Outcome {
        self.guard.logged(session, stage, now_ms(), |log| {
            for note in notes {
                log.error(note.as_ref());
            }
            None
        })
    }

    fn trace_note(&self, error: &std::io::Error) -> String {
        format!("trace: {}: {error}", self.trace.path().display())
    }
}

fn now_ms() -> u64 {
    UNIX_EPOCH
        .elapsed()
        .map_or(0, |since| since.as_millis() as u64)
}
