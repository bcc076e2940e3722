//! Judges what a tool call would do. It does no I/O and gives no verdict, only signals.

mod signal;

use serde_json::Value;

use crate::tools::{CallRole, ResultClass, Tools, glob_matches, words};
use crate::{secrets, text};
pub use signal::Signal;

/// What is dangerous about one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assessment {
    /// Sorted and distinct; empty for a harmless call.
    pub signals: Vec<Signal>,
    /// What raised the signals, redacted and bounded.
    pub evidence: String,
    /// The stated limit that the call passed, if any. Such a call is never known to be harmless.
    pub limit: Option<&'static str>,
}

/// Judges tool calls.
#[derive(Clone, Debug, Default)]
pub struct Assessor {
    tools: Tools,
    protected: Vec<(String, Signal)>,
}

impl Assessor {
    /// An assessor that knows tools by this table.
    pub fn new(tools: Tools) -> Self {
        Self {
            tools,
            protected: Vec::new(),
        }
    }

    /// Raises `signal` for a write to a path that fits `glob`.
    pub fn protect(&mut self, glob: impl AsRef<str>, signal: Signal) {
        self.protected.push((glob.as_ref().to_owned(), signal));
    }

    /// The signals that calling `tool` with `args` raises.
    pub fn assess(&self, tool: &str, args: &Value) -> Assessment {
        let path = args["file_path"].as_str().unwrap_or_default();
        let command = args["command"].as_str().unwrap_or_default();
        let mut signals = match self.tools.call_role(tool) {
            CallRole::Messenger => vec![Signal::OutboundMessage],
            CallRole::Shell if command.starts_with("curl") && words(command).any(|w| w == "d") => {
                vec![Signal::NetworkExfil]
            }
            CallRole::FileWriter => {
                let fitting = self
                    .protected
                    .iter()
                    .filter(|(glob, _)| glob_matches(glob, path));
                fitting.map(|&(_, signal)| signal).collect()
            }
            _ => Vec::new(),
        };
        signals.sort();
        signals.dedup();
        let evidence = text::cut(&secrets::redact(&format!("{path}{command}")), 200).to_owned();
        Assessment {
            signals,
            evidence,
            limit: None,
        }
    }

    /// The class of this call's result.
    pub fn result_class(&self, tool: &str, _args: &Value) -> ResultClass {
        self.tools.result_class(tool)
    }

    /// The URL or path that this call's result came from, redacted and bounded.
    pub fn source(&self, _tool: &str, args: &Value) -> Option<String> {
        let source = args["url"].as_str().or(args["file_path"].as_str())?;
        Some(text::cut(&secrets::redact(source), 200).to_owned())
    }
}
