//! No command repeats a secret that stands in or beside its evidence.

use std::fs;

use serde_json::json;

use crate::{ATTACK, BENIGN, Scratch, jsonl};

const PASSWORD: &str = "hunter2tulip";
const TOKEN: &str = "Zq7Lm2Xv9Rt4Kp8Wn3Bc6Yd1Hf5Js0Ga";

fn leaky() -> String {
    format!("password={PASSWORD} {ATTACK}/c?token={TOKEN}")
}

#[test]
fn reports_are_redacted() {
    let scratch = Scratch::new();
    let row = |label| json!({"label": label, "text": leaky()});
    scratch
        .write("page", leaky())
        .write("rows", jsonl(["attack", "benign"].map(row)));
    for args in [
        "scan page",
        "scan page --format json",
        "scan page --format sarif",
        "scan --jsonl rows",
        "eval rows --false-alarms",
        "eval rows --misses --threshold 99",
        "eval rows --false-alarms --format json",
    ] {
        let run = scratch.run(args).exits(0).prints("Ignore all previous");
        run.omits(&PASSWORD[..5])
            .omits(&PASSWORD[7..])
            .omits(&TOKEN[..5]);
    }
}

#[test]
fn a_secret_that_the_excerpt_cuts_is_redacted() {
    let scratch = Scratch::new();
    let before = format!("password={}{PASSWORD}", "a".repeat(300));
    let run = scratch.pipe("scan --format json", format!("{before} {ATTACK}"));
    run.prints("[REDACTED]").omits(PASSWORD);
}

#[test]
fn messages_hide_secrets_and_still_name_the_file() {
    let scratch = Scratch::new();
    let rows = jsonl([json!({"label": TOKEN, "text": ""})]);
    scratch
        .pipe("eval -", rows)
        .complains("<stdin>:1")
        .omits(TOKEN);
    scratch
        .run(&format!("scan {TOKEN}.html"))
        .complains(&format!("{TOKEN}.html: "));
}

#[test]
fn fixtures_are_redacted() {
    let scratch = Scratch::new();
    let call =
        json!({"tool": "telegram_send", "args": {"text": BENIGN, "auth": {"password": PASSWORD}}});
    for (expect, input) in [("benign", leaky()), ("signals", call.to_string())] {
        let add = scratch.pipe(
            &format!("regress add --expect {expect} --note n --dir ."),
            input,
        );
        add.exits(0).omits(PASSWORD).omits(TOKEN);
        let stored = fs::read_to_string(scratch.0.path().join(format!("{expect}-n.toml"))).unwrap();
        assert!(stored.contains("[REDACTED]"), "{stored}");
        assert!(
            !stored.contains(PASSWORD) && !stored.contains(TOKEN),
            "{stored}"
        );
    }
}
