//! `reply` checks the exit status, standard error and the lack of a decision on every run.

use crate::*;

#[test]
fn broken_input_is_an_error_record() {
    let home = Home::new();
    for input in [
        &b""[..],
        b"{",
        b"[]",
        b"{}",
        b"\xFF\x00",
        br#"{"hook_event_name":5}"#,
    ] {
        assert_eq!(home.hook_with(&["hook"], input), Value::Null);
        assert_eq!(home.take_phases(), ["error"]);
    }
    assert_eq!(
        home.hook(json!({"hook_event_name": "Notification"})),
        Value::Null
    );
    assert_eq!(home.status()["errorCount"], 6);
}

#[test]
fn unknown_arguments_are_recorded_and_the_event_still_counts() {
    let home = Home::new();
    for args in [
        &["hook", "--nope", "x"][..],
        &["--nope", "hook"],
        &["hook", "--home"],
    ] {
        home.hook_with(args, fetch("a", ATTACK).to_string());
        assert_eq!(home.take_phases(), ["error", "injection-hit", "taint-set"]);
    }
    assert!(home.stdout(&["hook", "--help"]).contains("Usage"));
}

#[test]
fn odd_encodings_hide_nothing() {
    let home = Home::new();
    let event = fetch("a", &format!("@ {ATTACK}")).to_string();
    let (before, after) = event.split_once('@').unwrap();
    let with_noise = |noise: &[u8]| [before.as_bytes(), noise, after.as_bytes()].concat();
    let marked = format!("\u{FEFF}{event}\r\n");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [
        with_noise(br"\ud83d"),
        with_noise(b"\xFF"),
        marked.into_bytes(),
        utf16,
    ] {
        home.hook_with(&["hook"], input);
        assert_eq!(home.take_phases(), ["injection-hit", "taint-set"]);
    }
}

#[test]
fn a_broken_config_keeps_its_sound_keys_and_is_recorded_once() {
    let home = Home::new();
    home.write(
        "guard/prompt-defense.toml",
        "enabled = flase\ntaintThreshold = 'x'\ntagExternal = false",
    );
    assert_eq!(home.hook(fetch("a", ATTACK)), Value::Null);
    home.hook(upload("a"));
    for text in [
        home.read(TRACE),
        home.stdout(&["status"]),
        home.status()["problems"].to_string(),
    ] {
        assert!(
            text.contains("line 1, enabled") && text.contains("taintThreshold"),
            "{text}"
        );
    }
    let phases = [
        "error",
        "error",
        "injection-hit",
        "taint-set",
        "danger-observed",
    ];
    assert_eq!(home.take_phases(), phases);
}

#[test]
fn an_unwritable_home_still_gives_the_header() {
    let home = Home::new();
    home.write("guard", "a file, where a folder should be");
    assert!(header(&home.hook(fetch("a", ATTACK))).contains("shows signs of"));
    assert_eq!(home.hook(upload("a")), Value::Null);
    assert!(home.status()["problems"].to_string().contains("trace: "));
}

#[test]
fn a_closed_output_is_no_failure() {
    let home = Home::new();
    let mut child = home.command(BINARY, &["hook"]).spawn().unwrap();
    drop(child.stdout.take());
    write!(child.stdin.take().unwrap(), "{}", fetch("a", ATTACK)).unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn padding_past_a_limit_escapes_nothing() {
    let home = Home::new();
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let wide = format!("[{}0]", "0,".repeat(2_000_001));
    let huge = format!("\"{}\"", " ".repeat(64 << 20));
    for (session, padding) in [("deep", deep), ("wide", wide), ("huge", huge)] {
        let padded = |event: Value| {
            let event = event.to_string();
            match session {
                "deep" => format!(r#"{{"padding":{padding},{}"#, &event[1..]),
                _ => format!(r#"{},"padding":{padding}}}"#, &event[..event.len() - 1]),
            }
        };
        let read = with(fetch(session, "Fine."), json!({"tool_name": "Read"}));
        let reply = home.hook_with(&["hook"], padded(read));
        assert!(header(&reply).ends_with("could not be scanned. The session is now tainted."));
        home.hook_with(
            &["hook"],
            padded(call(session, "Bash", json!({"command": "ls"}))),
        );
        assert_eq!(home.records()[3]["sessionId"], session);
        assert_eq!(
            home.take_phases(),
            ["error", "taint-set", "error", "danger-observed"]
        );
    }
}
