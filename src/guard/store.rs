//! Where sessions and counters are kept between events.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::log::Log;
use super::sessions::{Family, Table};
use super::{Counts, Guard, Status};

const PRUNE_EVERY_MS: u64 = 60 * 60 * 1000;

/// The seam between the guard's logic and its memory, which is on disk for hook processes.
pub(super) trait Store: Send + Sync {
    /// Runs `work` once on the family of the log's session, under a lock, and counts the log.
    fn update(&self, log: &mut Log, work: &mut dyn FnMut(&mut Family));

    /// Notes the digest of a standing fault, and tells whether it differs from the last one.
    fn is_new_fault(&self, digest: u64) -> bool;

    /// Fills in the counters and the tainted sessions.
    fn report(&self, now_ms: u64, status: &mut Status);
}

/// A store in this process.
#[derive(Debug, Default)]
pub(super) struct Memory(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    sessions: Table,
    counts: Counts,
    pruned_at_ms: u64,
    fault: u64,
}

impl Store for Memory {
    fn update(&self, log: &mut Log, work: &mut dyn FnMut(&mut Family)) {
        let state = &mut *lock(&self.0);
        work(&mut Family::visit(&mut state.sessions, log));
        if state.sessions.len() > Guard::MAX_SESSIONS
            || log.now_ms.abs_diff(state.pruned_at_ms) >= PRUNE_EVERY_MS
        {
            state.sessions.prune(Guard::MAX_SESSIONS, log);
            state.pruned_at_ms = log.now_ms;
        }
        state.counts += mem::take(&mut log.uncounted);
    }

    fn is_new_fault(&self, digest: u64) -> bool {
        mem::replace(&mut lock(&self.0).fault, digest) != digest
    }

    fn report(&self, now_ms: u64, status: &mut Status) {
        let state = lock(&self.0);
        status.counts = state.counts;
        status.tainted_sessions = state.sessions.tainted(now_ms).collect();
    }
}

/// Locks `mutex` even after a panic, which must not put the guard off duty.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
