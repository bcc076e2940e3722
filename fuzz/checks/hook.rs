//! Events from hosts and bindings. The monitor's home is a temporary folder.

#[path = "../../src/cli/hook/event.rs"]
mod event;

use std::fs;

use prompt_defense::config::Setup;
use prompt_defense::guard::MARKER;
use prompt_defense::text::is_unseen;
use prompt_defense::{Config, Event, Monitor};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::ATTACK;
use super::trace::written_records;
use event::HostEvent;

/// In a tainted session, any event gets a reply without a decision and leaves a sound trace.
pub fn hook(input: &[u8]) {
    let home = TempDir::new().expect("a temporary folder");
    let setup = Setup::new(home.path(), Config::default());
    let monitor = Monitor::new(&setup);
    let event = HostEvent::read(input);
    let taint = Event::tool_result(event.session(), "web_fetch", &Value::Null, ATTACK);
    monitor.observe(&taint);
    assert_eq!(monitor.status().tainted_sessions.len(), 1);

    if let Some(reply) = event.reply(event.observe(&monitor)) {
        assert_no_decision(&reply);
    }
    if let Some(header) = monitor.observe_json(input).header {
        assert_header(&header);
    }
    let trace = fs::read(&setup.config().trace_path).expect("the taint was recorded");
    for record in written_records(&trace) {
        let note = record.note.unwrap_or_default();
        let fault = note.rsplit("-execute: ").next().unwrap_or_default();
        assert!(!fault.starts_with("panic"), "{note}");
    }
}

/// Asserts that a hook's `reply` is one of the three that decide nothing.
pub fn assert_no_decision(reply: &Value) {
    let specific = &reply["hookSpecificOutput"];
    let neutral = if let Some(header) = specific["additionalContext"].as_str() {
        assert_header(header);
        let name = specific["hookEventName"].as_str();
        json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": header}})
    } else if let Some(header) = reply["additional_context"].as_str() {
        assert_header(header);
        json!({"additional_context": header})
    } else {
        json!({"continue": true})
    };
    assert_eq!(*reply, neutral, "a reply holds more than a header");
}

/// Asserts that `header` is one short, visible line.
pub fn assert_header(header: &str) {
    assert!(header.starts_with(MARKER), "{header:?}");
    assert!(!header.contains(is_unseen), "{header:?}");
    assert!(header.chars().count() < 500, "{header:?}");
}
