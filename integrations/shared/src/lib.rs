//! What the Node, Python and C bindings have in common: scanners that any thread can use, reports
//! with offsets in the caller's units, and JSON in place of Rust's types.

mod guard;
mod report;
mod scanner;
mod stream;

use std::panic::{self, AssertUnwindSafe};

pub use guard::{Assessor, Guard, Payload};
pub use prompt_defense::VERSION;
pub use report::{Hit, Report, Unit};
pub use scanner::{Scanner, Settings};
pub use stream::Stream;

/// A value, or a message for the caller.
pub type Result<T> = std::result::Result<T, String>;

/// Runs `work`, and turns a panic into an error. The panic's message may quote scanned text, so it
/// is left out.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| "prompt-defense panicked; please report this".to_owned())
}

fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| error.to_string())
}

fn tripwire(input: &[u8]) {
    assert!(!(cfg!(feature = "tripwire") && input.starts_with(b"TRIPWIRE")));
}
