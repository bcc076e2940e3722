//! Turns the events of Claude Code, Codex, Gemini CLI and Cursor into the guard's, and words the reply.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use prompt_defense::guard::{Content, EventKind, MARKER};
use prompt_defense::{Event, Monitor, json};
use serde_json::{Map, Value, json};

/// The values of `source` that stand for the user, or for the program through which they write.
const HUMAN_SOURCES: [&str; 2] = ["user", "sdk"];

/// What hosts put in the prompts that they write themselves, or relay from another agent.
const MACHINE_TAGS: [&str; 11] = [
    "<agent-message",
    "<codex_internal_context",
    "<task-notification",
    "<subagent_notification",
    "<teammate-message",
    "<cross-session-message",
    "<scheduled-task",
    "<channel source=",
    "<hook_prompt",
    "<hook_context",
    MARKER,
];

/// Where the hosts put a tool's result or its failure.
const RESULT_KEYS: [&str; 4] = ["tool_response", "tool_output", "error", "error_message"];

/// What must be known of an unreadable event to mark, taint and record all the same.
const ENVELOPE_KEYS: [&str; 5] = [
    "hook_event_name",
    "tool_name",
    "session_id",
    "conversation_id",
    "cursor_version",
];

#[derive(PartialEq)]
enum Moment {
    BeforeTool,
    AfterTool,
    Prompt,
    Other,
}

/// One event, as a host sent it.
#[derive(Default)]
pub struct HostEvent {
    fields: Map<String, Value>,
    /// Why only the envelope was read, if so.
    unread: Option<String>,
}

impl HostEvent {
    pub fn read(input: impl Read) -> Self {
        let mut decoding = DecodeReaderBytesBuilder::new();
        let mut input = decoding.strip_bom(true).utf8_passthru(true).build(input);
        // Room for most events, in pages that cost nothing until they are written.
        let mut bytes = Vec::with_capacity(1 << 20);
        let mut limited = input.by_ref().take(Event::MAX_JSON_BYTES as u64 + 1);
        let parsed = match limited.read_to_end(&mut bytes) {
            Ok(0) => Err("standard input is empty".to_owned()),
            Ok(..=Event::MAX_JSON_BYTES) => json::parse(&bytes).map_err(|error| error.to_string()),
            Ok(_) => Err(format!("over {} MiB", Event::MAX_JSON_BYTES >> 20)),
            Err(error) => Err(error.to_string()),
        };
        let reason = match parsed {
            Ok(Value::Object(fields)) => return Self::unpacked(fields),
            Ok(_) => "not a JSON object".to_owned(),
            Err(reason) => reason,
        };
        let envelope = json::salvage(bytes.chain(input), &ENVELOPE_KEYS, |found| {
            let has = |key| found.contains_key(key);
            let session = match found.get("hook_event_name") {
                Some(name) if is_cursors(name) => has("conversation_id"),
                Some(_) => has("conversation_id") || has("session_id"),
                None => false,
            };
            session && has("tool_name")
        });
        let fields = envelope.into_iter();
        Self {
            fields: fields
                .map(|(key, text)| (key.into(), text.into()))
                .collect(),
            unread: Some(reason),
        }
    }

    /// Parses the JSON that Cursor and MCP servers put inside strings.
    fn unpacked(mut fields: Map<String, Value>) -> Self {
        // Gemini CLI repeats the result for its screen; the model sees only `llmContent`.
        if let Some(Value::Object(response)) = fields.get_mut("tool_response")
            && response.contains_key("llmContent")
            && response.contains_key("returnDisplay")
        {
            response.shift_remove("returnDisplay");
        }
        for key in ["tool_input", "tool_response", "tool_output"] {
            if let Some(field) = fields.get_mut(key)
                && let Some(value) = field.as_str().and_then(json::embedded)
            {
                *field = value;
            }
        }
        let unread = None;
        Self { fields, unread }
    }

    pub fn session(&self) -> &str {
        let id = self.text("conversation_id").or(self.text("session_id"));
        id.unwrap_or_default()
    }

    /// Tells the monitor what happened, and returns the header if there is one.
    pub fn observe(&self, monitor: &Monitor) -> Option<String> {
        let (session, moment) = (self.session(), self.moment());
        let fault = |reason| {
            monitor.record_error(session, &format!("hook: the event was not read: {reason}"));
        };
        match (moment, &self.unread) {
            // Cursor's calls are observed after the fact, and must not count twice.
            (Moment::BeforeTool, _) if self.is_cursor() => {}
            (Moment::BeforeTool, _) => self.observe_call(monitor),
            (Moment::AfterTool, _) => {
                if self.is_cursor() {
                    self.observe_call(monitor);
                }
                let tool = self.tool();
                let event = Event::tool_result(session, &tool, self.args(), self.result());
                return monitor.observe(&event).header;
            }
            (_, Some(reason)) => fault(reason.as_str()),
            (Moment::Prompt, None) if self.is_human() => {
                monitor.observe(&Event::human_message(session));
            }
            _ if self.name().is_empty() => fault("it has no hook_event_name"),
            _ => {}
        }
        None
    }

    /// What to print. It never holds a decision, but for the constant that Cursor requires.
    pub fn reply(&self, header: Option<String>) -> Option<Value> {
        match (self.is_cursor(), self.moment()) {
            (true, Moment::Prompt) => Some(json!({"continue": true})),
            (true, _) => Some(json!({"additional_context": header?})),
            (false, _) => Some(json!({"hookSpecificOutput": {
                "hookEventName": self.name(),
                "additionalContext": header?,
            }})),
        }
    }

    fn observe_call(&self, monitor: &Monitor) {
        let tool = self.tool();
        let args = Cow::Borrowed(self.args());
        let call = match self.unread.as_deref().map(Cow::Borrowed) {
            Some(reason) => EventKind::UnreadCall { tool, reason },
            None => EventKind::ToolCall { tool, args },
        };
        monitor.observe(&Event::new(self.session(), call));
    }

    fn moment(&self) -> Moment {
        match self.name() {
            "PreToolUse" | "BeforeTool" | "preToolUse" => Moment::BeforeTool,
            "PostToolUse" | "PostToolUseFailure" | "AfterTool" => Moment::AfterTool,
            "postToolUse" | "postToolUseFailure" => Moment::AfterTool,
            "UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt" => Moment::Prompt,
            _ => Moment::Other,
        }
    }

    /// Cursor also runs the hooks in Claude Code's settings.
    fn is_cursor(&self) -> bool {
        is_cursors(self.name()) || self.fields.contains_key("cursor_version")
    }

    fn is_human(&self) -> bool {
        let prompt = self.text("prompt").unwrap_or_default();
        let source = self.text("source");
        self.text("agent_id").is_none()
            && source.is_none_or(|source| HUMAN_SOURCES.contains(&source))
            && (source == Some("user") || !MACHINE_TAGS.iter().any(|tag| prompt.contains(tag)))
    }

    fn tool(&self) -> Cow<'_, str> {
        let tool = self.text("tool_name").unwrap_or("unknown");
        // With `mcp_context` it is an MCP tool, whatever its name.
        let server = self.field("mcp_context")["server_name"].as_str();
        match server.filter(|_| !tool.starts_with("mcp_")) {
            Some(server) => format!("mcp__{server}__{tool}").into(),
            None => tool.into(),
        }
    }

    fn result(&self) -> Content<'_> {
        if let Some(reason) = &self.unread {
            return Content::Unread(reason.into());
        }
        let parts = RESULT_KEYS.into_iter().map(|key| self.field(key));
        let parts: Vec<_> = parts.filter(|part| !part.is_null()).collect();
        match parts[..] {
            [only] => only.into(),
            _ => Content::Structured(Cow::Owned(parts.into_iter().cloned().collect())),
        }
    }

    fn args(&self) -> &Value {
        self.field("tool_input")
    }

    fn name(&self) -> &str {
        self.text("hook_event_name").unwrap_or_default()
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.field(key).as_str().filter(|text| !text.is_empty())
    }

    fn field(&self, key: &str) -> &Value {
        self.fields.get(key).unwrap_or(&Value::Null)
    }
}

/// Only Cursor starts its events' names in lower case.
fn is_cursors(event_name: &str) -> bool {
    event_name.starts_with(char::is_lowercase)
}
