//! Sees prompt injection in what an AI agent's tools bring back. It observes and never blocks.

pub mod action;
mod alphabet;
pub mod config;
pub mod guard;
#[doc(hidden)]
pub mod json;
mod private_file;
pub mod rules;
pub mod scan;
pub mod secrets;
pub mod text;
pub mod tools;
pub mod trace;

pub use config::Config;
pub use guard::{Event, Guard, Monitor};
pub use rules::{Kind, Rule, RuleError, Rules};
pub use scan::{DEFAULT_THRESHOLD, Disguise, Disguises, Hit, Hits, Report, Scanner, Simd, Stream};

/// The version of this library.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
