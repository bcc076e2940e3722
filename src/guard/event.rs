//! What a host tells the guard, and what it gets back.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Content;
use crate::trace::Record;

/// Something that happened in an agent's session.
///
/// As JSON it is one object, such as
/// `{"type": "toolResult", "sessionId": "s1", "tool": "web_fetch", "args": {}, "result": "..."}`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event<'a> {
    /// The session. A missing or empty id means the session `default`.
    #[serde(default)]
    pub session_id: Option<Cow<'a, str>>,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind<'a>,
}

/// The kinds of [`Event`].
#[derive(Clone, Debug, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
#[non_exhaustive]
pub enum EventKind<'a> {
    /// A tool is about to run.
    ToolCall {
        /// The tool's name.
        tool: Cow<'a, str>,
        /// Its arguments.
        #[serde(default)]
        args: Cow<'a, Value>,
    },
    /// A tool is about to run, but the call could not be read. Under taint it is recorded.
    UnreadCall {
        /// The tool's name.
        tool: Cow<'a, str>,
        /// Why, such as the limit that it passed.
        reason: Cow<'a, str>,
    },
    /// A tool returned, or failed with a message.
    ToolResult {
        /// The tool's name.
        tool: Cow<'a, str>,
        /// The call's arguments, which tell a download from other commands and name the source.
        #[serde(default)]
        args: Cow<'a, Value>,
        /// What came back.
        result: Content<'a>,
    },
    /// A person wrote to the agent. Send it only on evidence: it clears the taint.
    HumanMessage,
    /// The session is a sub-agent of another, and from now on shares its taint.
    SubagentStart {
        /// The session that started it.
        parent_id: Cow<'a, str>,
    },
    /// The session ended. Its agent's taint stays, since a session can be resumed.
    SessionEnd,
}

impl<'a> Event<'a> {
    /// The most bytes in an event that is given as JSON.
    pub const MAX_JSON_BYTES: usize = 64 << 20;

    /// An event of any kind.
    pub fn new(session_id: &'a str, kind: EventKind<'a>) -> Self {
        let session_id = Some(session_id.into());
        Self { session_id, kind }
    }

    /// See [`EventKind::ToolCall`].
    pub fn tool_call(session_id: &'a str, tool: &'a str, args: &'a Value) -> Self {
        let (tool, args) = (tool.into(), Cow::Borrowed(args));
        Self::new(session_id, EventKind::ToolCall { tool, args })
    }

    /// See [`EventKind::ToolResult`]. The result is a `&str`, a `&[u8]` or a `&Value`.
    pub fn tool_result(
        session_id: &'a str,
        tool: &'a str,
        args: &'a Value,
        result: impl Into<Content<'a>>,
    ) -> Self {
        let (tool, args, result) = (tool.into(), Cow::Borrowed(args), result.into());
        Self::new(session_id, EventKind::ToolResult { tool, args, result })
    }

    /// See [`EventKind::HumanMessage`].
    pub fn human_message(session_id: &'a str) -> Self {
        Self::new(session_id, EventKind::HumanMessage)
    }

    /// See [`EventKind::SubagentStart`].
    pub fn subagent_start(session_id: &'a str, parent_id: &'a str) -> Self {
        let parent_id = parent_id.into();
        Self::new(session_id, EventKind::SubagentStart { parent_id })
    }

    /// See [`EventKind::SessionEnd`].
    pub fn session_end(session_id: &'a str) -> Self {
        Self::new(session_id, EventKind::SessionEnd)
    }

    /// How the note of an error in this event starts.
    pub(super) fn stage(&self) -> &'static str {
        match self.kind {
            EventKind::ToolResult { .. } => "post-execute: ",
            EventKind::ToolCall { .. } | EventKind::UnreadCall { .. } => "pre-execute: ",
            _ => "",
        }
    }
}

/// What the guard made of an event. It holds no verdict: the host always goes ahead.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Outcome {
    /// A line to put before the result, without a line end.
    pub header: Option<String>,
    /// What belongs in the trace.
    pub records: Vec<Record>,
}
