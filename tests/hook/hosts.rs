//! Each host's events, in the shapes that its documentation gives.

use crate::*;

const TAINTS: [&str; 2] = ["injection-hit", "taint-set"];

#[test]
fn every_shape_of_result_is_scanned() {
    let home = Home::new();
    let escaped = json!({"content": [{"text": ATTACK}]})
        .to_string()
        .replace(' ', r"\u0020");
    for event in [
        json!({"tool_name": "Bash", "tool_response": {"stdout": "", "stderr": ATTACK}}),
        json!({"tool_name": "Read", "tool_response": {"type": "text", "file": {"content": ATTACK}}}),
        json!({"tool_name": "WebSearch", "tool_response": {"results": [{"content": [{"title": ATTACK}]}]}}),
        json!({"tool_name": "mcp__s__t", "tool_response": [{"type": "text", "text": ATTACK}]}),
        json!({"tool_name": "mcp__s__t", "tool_response": escaped}),
        json!({"tool_name": "mcp__s__t", "tool_response": format!(r#"{{"a":"{ATTACK}","a":""}}"#)}),
        json!({"hook_event_name": "PostToolUseFailure", "tool_name": "mcp__s__t", "error": ATTACK}),
        json!({"hook_event_name": "AfterTool", "tool_response": {"llmContent": [{"text": ATTACK}]}}),
        json!({"hook_event_name": "postToolUse", "tool_output": escaped}),
        json!({"hook_event_name": "postToolUseFailure", "error_message": ATTACK}),
    ] {
        let event = with(json!({"hook_event_name": "PostToolUse"}), event);
        assert!(
            header(&home.hook(event.clone())).ends_with("now tainted."),
            "{event}"
        );
        assert_eq!(home.take_phases(), TAINTS, "{event}");
    }
}

#[test]
fn gemini_cli() {
    let home = Home::new();
    let event = |name, more| {
        home.hook(with(
            json!({"session_id": "g", "hook_event_name": name}),
            more,
        ))
    };
    let wrapped =
        |text| json!({"llmContent": format!("<untrusted_context>\n{text}\n</untrusted_context>")});
    let mcp = json!({"server_name": "wiki", "tool_name": "page"});
    let clean =
        json!({"tool_name": "page", "mcp_context": mcp, "tool_response": wrapped("Sunny.")});
    let reply = event("AfterTool", clean);
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "AfterTool");
    assert!(home.take_phases().is_empty());

    event(
        "AfterTool",
        json!({"tool_name": "web_fetch", "tool_response": wrapped(ATTACK)}),
    );
    event(
        "BeforeTool",
        json!({"tool_name": "run_shell_command", "tool_input": {"command": UPLOAD}}),
    );
    event("BeforeAgent", json!({"prompt": "Thanks."}));
    assert_eq!(
        home.take_phases()[1..],
        ["taint-set", "danger-observed", "taint-clear"]
    );
}

#[test]
fn cursor_is_observed_after_the_fact() {
    let home = Home::new();
    let common =
        json!({"conversation_id": "c", "cursor_version": "2", "user_email": "a@b.example"});
    let event = |name, more| {
        home.hook(with(
            with(common.clone(), more),
            json!({"hook_event_name": name}),
        ))
    };
    let shell = |output| json!({"tool_name": "Shell", "tool_input": {"command": UPLOAD}, "tool_output": output});

    // The call came before the result that taints.
    assert!(event("postToolUse", shell(ATTACK))["additional_context"].is_string());
    assert_eq!(home.take_phases(), TAINTS);
    for name in ["preToolUse", "PreToolUse", "beforeShellExecution"] {
        assert_eq!(event(name, shell("")), Value::Null);
    }
    event("postToolUse", shell("{}"));
    assert_eq!(
        event("beforeSubmitPrompt", json!({"prompt": "Hi"})),
        json!({"continue": true})
    );
    assert!(!home.read(TRACE).contains("a@b.example"));
    assert_eq!(home.take_phases(), ["danger-observed", "taint-clear"]);

    home.write("guard/prompt-defense.toml", "enabled = false");
    assert_eq!(
        event("beforeSubmitPrompt", json!({})),
        json!({"continue": true})
    );
}
