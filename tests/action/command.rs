//! The `assess` command.

use std::fs;
use std::process::Command;

use serde_json::json;

const SEND: &str = r#"{"id":"a","tool":"telegram_send","args":{"text":"hi"}}"#;
const SENT: &str = "{\"id\":\"a\",\"signals\":[\"outbound-message\"]}\n";

/// The exit status, standard output and standard error for `rows` on standard input.
fn assess(rows: impl AsRef<[u8]>, config: &str, options: &[&str]) -> (i32, String, String) {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("prompt-defense.toml"), config).unwrap();
    fs::write(home.path().join("rows"), rows).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_prompt-defense"))
        .arg("assess")
        .args(options)
        .env("PROMPT_DEFENSE_HOME", home.path())
        .stdin(fs::File::open(home.path().join("rows")).unwrap())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[test]
fn findings_change_the_status_only_on_request() {
    assert_eq!(assess(SEND, "", &[]), (0, SENT.into(), String::new()));
    assert_eq!(assess(SEND, "", &["--exit-code"]).0, 1);
}

#[test]
fn a_bad_row_is_named_and_the_rest_goes_on() {
    let deep = format!(r#"{{"tool":"a","args":{}}}"#, "[".repeat(100_000));
    let (status, out, errors) =
        assess(format!("{{\n\n{{\"tool\":\"a\"}}\n{deep}\n{SEND}"), "", &[]);
    assert_eq!((status, &*out), (2, SENT));
    for message in [
        "<stdin>:1:",
        "<stdin>:3: missing field `args`",
        "<stdin>:4: recursion limit",
    ] {
        assert!(errors.contains(message), "{errors}");
    }
}

#[test]
fn utf16_with_crlf_gives_the_same_rows() {
    let text = format!("\u{FEFF}{SEND}\r\n\r\n");
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(assess(bytes, "", &[]).1, SENT);
}

#[test]
fn a_row_says_which_limit_it_passed() {
    let row = json!({"tool": "bash", "args": {"command": "$(".repeat(99)}});
    let answer = "{\"id\":1,\"signals\":[],\"limit\":\"command depth (16 levels)\"}\n";
    assert_eq!(assess(row.to_string(), "", &[]).1, answer);
}

#[test]
fn the_config_adds_paths_and_evidence_names_them() {
    let row = r#"{"id":7,"tool":"write","args":{"path":"a/policy.md"}}"#;
    let answer = "{\"id\":7,\"signals\":[\"self-modify\"],\"evidence\":\"a/policy.md\"}\n";
    assert_eq!(
        assess(row, "protectedPaths = ['policy.md']", &["--evidence"]).1,
        answer
    );
}
