//! The assessor and the monitor, with JSON in place of Rust's types.

use std::path::Path;

use prompt_defense::config::{Setup, find_home};
use prompt_defense::guard::{Content, EventKind, Outcome};
use prompt_defense::{Event, Monitor, action, json};
use serde_json::{Value, json};

use crate::{Result, catch, to_json, tripwire};

/// A call's arguments or its result, as a binding hands them over.
#[derive(Clone, Copy)]
pub enum Payload<'a> {
    /// A string or bytes.
    Text(&'a [u8]),
    /// Any other value, as JSON.
    Json(&'a [u8]),
    /// Why the value could not be written as JSON.
    Unread(&'a [u8]),
}

impl<'a> Payload<'a> {
    /// `data` in the `form` that a binding names: `text`, `json` or `unread`.
    pub fn new(form: &str, data: &'a [u8]) -> Self {
        match form {
            "text" => Self::Text(data),
            "json" => Self::Json(data),
            _ => Self::Unread(data),
        }
    }

    fn value(self) -> Result<Value> {
        match self {
            Self::Text(text) => Ok(String::from_utf8_lossy(text).into()),
            Self::Json(json) if json.len() > Event::MAX_JSON_BYTES => Err(format!(
                "it is over {} MiB as JSON",
                Event::MAX_JSON_BYTES >> 20
            )),
            Self::Json(json) => catch(|| {
                tripwire(json.strip_prefix(b"[\"").unwrap_or_default());
                json::parse(json).map_err(|error| error.to_string())
            })?,
            Self::Unread(reason) => Err(String::from_utf8_lossy(reason).into()),
        }
    }
}

/// Judges tool calls.
pub struct Assessor(action::Assessor);

impl Assessor {
    /// An assessor for this config, a JSON object.
    pub fn new(config: &[u8]) -> Result<Self> {
        // The home only adds the guard's own files to the protected paths.
        let home = find_home(None).unwrap_or_default();
        Ok(Self(strict(setup(&home, Some(config))?)?.assessor()))
    }

    /// The assessment of a call, as JSON.
    pub fn assess(&self, tool: &str, args: Payload) -> Result<String> {
        let args = args.value().map_err(|error| format!("args: {error}"))?;
        let found = catch(|| self.0.assess(tool, &args))?;
        to_json(
            &json!({"signals": found.signals, "evidence": found.evidence, "limit": found.limit}),
        )
    }
}

/// A monitor. Each event gives its outcome as JSON, or `None` if that is empty.
pub struct Guard(Monitor);

impl Guard {
    /// A guard with this config, a JSON object, or else with the config file in its home.
    ///
    /// A `lenient` one records faults in the config and goes on. A `shared` one keeps its state in
    /// the home.
    pub fn new(
        home: Option<&Path>,
        config: Option<&[u8]>,
        lenient: bool,
        shared: bool,
    ) -> Result<Self> {
        let setup = setup(&find_home(home).map_err(|e| e.to_string())?, config)?;
        let setup = if lenient { setup } else { strict(setup)? };
        let monitor = if shared {
            Monitor::shared
        } else {
            Monitor::new
        };
        catch(|| Self(monitor(&setup)))
    }

    /// False when the config switches the guard off.
    pub fn is_enabled(&self) -> bool {
        self.0.is_enabled()
    }

    /// A tool is about to run.
    pub fn tool_call(&self, session: &str, tool: &str, args: Payload) -> Option<String> {
        match args.value() {
            Ok(args) => self.observe(&Event::tool_call(session, tool, &args)),
            Err(reason) => {
                let (tool, reason) = (tool.into(), reason.into());
                self.observe(&Event::new(session, EventKind::UnreadCall { tool, reason }))
            }
        }
    }

    /// A tool returned.
    pub fn tool_result(
        &self,
        session: &str,
        tool: &str,
        args: Payload,
        result: Payload,
    ) -> Option<String> {
        let result = match result {
            Payload::Text(text) => Content::from(text),
            _ => match result.value() {
                Ok(value) => Content::Structured(std::borrow::Cow::Owned(value)),
                Err(reason) => Content::Unread(reason.into()),
            },
        };
        // Arguments that cannot be read were recorded with the call. The result is still scanned.
        let args = args.value().unwrap_or_default();
        self.observe(&Event::tool_result(session, tool, &args, result))
    }

    /// A person wrote to the agent.
    pub fn human_message(&self, session: &str) -> Option<String> {
        self.observe(&Event::human_message(session))
    }

    /// The session is a sub-agent of `parent`.
    pub fn subagent_start(&self, session: &str, parent: &str) -> Option<String> {
        self.observe(&Event::subagent_start(session, parent))
    }

    /// The session ended.
    pub fn session_end(&self, session: &str) -> Option<String> {
        self.observe(&Event::session_end(session))
    }

    /// The code that connects the host failed.
    pub fn record_error(&self, session: &str, note: &str) -> Option<String> {
        unless_empty(&self.0.record_error(session, note))
    }

    /// The status as JSON, with the taint of one session or of all.
    pub fn status(&self, session: Option<&str>) -> Result<String> {
        let status = catch(|| self.0.status())?;
        to_json(&match session {
            Some(session) => status.for_session(session),
            None => status,
        })
    }

    fn observe(&self, event: &Event) -> Option<String> {
        unless_empty(&self.0.observe(event))
    }
}

fn unless_empty(outcome: &Outcome) -> Option<String> {
    (*outcome != Outcome::default()).then(|| json!(outcome).to_string())
}

fn setup(home: &Path, config: Option<&[u8]>) -> Result<Setup> {
    let config = config.map(json::parse).transpose();
    let config = config.map_err(|error| format!("config: {error}"))?;
    catch(|| match config {
        Some(config) => Setup::from_json(home, config),
        None => Setup::load(home),
    })
}

fn strict(setup: Setup) -> Result<Setup> {
    let errors = Vec::from_iter(setup.errors().iter().map(ToString::to_string));
    match errors.is_empty() {
        true => Ok(setup),
        false => Err(errors.join("\n")),
    }
}
