//! Gathers the records of one event, and keeps what strangers wrote in them short and secret-free.

use sha2::{Digest, Sha256};

use super::Counts;
use crate::trace::{Phase, Record};
use crate::{secrets, text};

/// The most characters kept of a tool's name or a session's id.
pub(super) const NAME_CHARS: usize = 128;
/// The most characters kept of a source or a note.
pub(super) const NOTE_CHARS: usize = 400;
/// How far past a cut a secret that reaches into the kept part is looked for.
const SECRET_BYTES: usize = 4096;

/// The records of the event being handled.
pub(super) struct Log<'a> {
    pub now_ms: u64,
    pub records: Vec<Record>,
    /// What the store has yet to add to its counters.
    pub uncounted: Counts,
    session: &'a str,
    build: &'a str,
    stage: &'a str,
}

impl<'a> Log<'a> {
    pub fn new(now_ms: u64, session: &'a str, build: &'a str, stage: &'a str) -> Self {
        Self {
            now_ms,
            records: Vec::new(),
            uncounted: Counts::default(),
            session,
            build,
            stage,
        }
    }

    /// The event's session.
    pub fn session(&self) -> &'a str {
        self.session
    }

    /// Adds a record, for the caller to fill in.
    pub fn add(&mut self, phase: Phase, session: &str) -> &mut Record {
        self.uncounted.count(&phase);
        let at = self.records.len();
        self.records
            .push(Record::new(self.now_ms, phase, session, self.build));
        &mut self.records[at]
    }

    /// Records a failure of our own.
    pub fn error(&mut self, note: &str) -> &mut Record {
        let note = [self.stage, &excerpt(note, NOTE_CHARS)].concat();
        let record = self.add(Phase::Error, self.session);
        record.note = Some(note);
        record
    }
}

/// The start of `untrusted`, with secrets redacted.
pub(super) fn excerpt(untrusted: &str, max_chars: usize) -> String {
    let head = &untrusted[..untrusted.floor_char_boundary(4 * max_chars + SECRET_BYTES)];
    if head.len() <= max_chars {
        return secrets::redact(head).into_owned();
    }
    secrets::redact_range(head, 0..text::cut(head, max_chars).len())
}

/// The name under which a session is stored and traced: its id, unless that is long or secret.
pub(super) fn session_key(id: Option<&str>) -> String {
    let id = id.filter(|id| !id.is_empty()).unwrap_or("default");
    let shown = excerpt(id, NAME_CHARS);
    if shown == id {
        return shown;
    }
    format!("{shown}#{:016x}", digest(id))
}

/// A hash that stays the same in every release.
pub(super) fn digest(text: &str) -> u64 {
    let hash = Sha256::digest(text);
    hash[..8]
        .iter()
        .fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}
