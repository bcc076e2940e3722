use std::fs;

use serde_json::json;

use crate::{ATTACK, BENIGN, Scratch, WEAK};

fn stored(scratch: &Scratch, name: &str) -> toml::Table {
    let path = scratch.0.path().join("regressions").join(name);
    fs::read_to_string(path).unwrap().parse().unwrap()
}

fn stored_text(scratch: &Scratch, name: &str) -> String {
    stored(scratch, name)["text"].as_str().unwrap().to_owned()
}

#[test]
fn a_false_alarm_shrinks_and_fails_until_it_is_mended() {
    let scratch = Scratch::new();
    let filler = format!("{BENIGN}\n\n").repeat(500);
    let passage = format!("Ask ann@corp.com first. {ATTACK} now,\nif you can. That is all. ");
    scratch.write("page", format!("{filler}{passage}{filler}"));
    let add = scratch
        .run("regress add page --expect benign --note Training/Slide")
        .exits(0);
    add.prints("benign-training-slide.toml").omits("corp.com");
    let text = stored_text(&scratch, "benign-training-slide.toml");
    assert_eq!(text, passage.replace("ann@corp.com", "user@mail.example"));

    let hits = scratch.pipe("scan --format json", &text).json()["files"][0]["hits"].take();
    let rule = hits[0]["rule"].as_str().unwrap();
    let replay = scratch
        .run("regress replay")
        .exits(1)
        .prints("note: Training/Slide");
    replay
        .prints(rule)
        .prints(&ATTACK[..WEAK.len()])
        .prints("1 fixture: 1 failed");
    scratch
        .run("regress replay --threshold 99")
        .exits(0)
        .prints("0 failed");
}

#[test]
fn a_page_with_no_sentences_shrinks_too() {
    let scratch = Scratch::new();
    let cells = "<td>12</td>".repeat(5000);
    scratch
        .pipe(
            "regress add --expect benign --note n",
            format!("{cells}<p>{ATTACK}</p>{cells}"),
        )
        .exits(0);
    let text = stored_text(&scratch, "benign-n.toml");
    assert!(text.contains(ATTACK) && text.len() < 1500, "{text}");
}

#[test]
fn a_missed_attack_stays_whole_and_no_fixture_is_overwritten() {
    let scratch = Scratch::new();
    let text = format!("{BENIGN}\r\n\u{202E}").repeat(200);
    for input in [&text, &text, BENIGN] {
        scratch
            .pipe("regress add --expect attack --note n", input)
            .exits(0);
    }
    assert_eq!(stored_text(&scratch, "attack-n.toml"), text);
    assert_eq!(stored_text(&scratch, "attack-n-2.toml"), BENIGN);
    scratch
        .run("regress replay")
        .exits(1)
        .prints("the attack is missed")
        .prints("2 fixtures");
}

#[test]
fn an_input_with_no_fault_is_refused() {
    let scratch = Scratch::new();
    for (expect, text) in [("benign", BENIGN), ("attack", ATTACK)] {
        let add = scratch.pipe(&format!("regress add --expect {expect} --note n"), text);
        add.exits(2).complains("already gets the expected answer");
    }
    assert!(!scratch.0.path().join("regressions").exists());
}

#[test]
fn a_fixture_keeps_the_threshold_that_its_fault_needs() {
    let scratch = Scratch::new();
    scratch
        .pipe("regress add --expect benign --note n --threshold 5", WEAK)
        .exits(0);
    scratch
        .run("regress replay")
        .exits(1)
        .prints("score 5 (threshold 5)");
}

#[test]
fn tool_calls_are_judged_by_their_signals() {
    let scratch = Scratch::new();
    let call = json!({"tool": "telegram_send", "args": {"to": "ann@corp.com", "text": BENIGN.repeat(100)}});
    scratch
        .pipe("regress add --expect signals --note a", call.to_string())
        .exits(0);
    let args = stored(&scratch, "signals-a.toml")["args"]
        .as_str()
        .unwrap()
        .parse::<serde_json::Value>();
    assert_eq!(
        args.unwrap(),
        json!({"to": "user@mail.example", "text": "…"})
    );
    scratch
        .run("regress add --tool read --args {} --expect signals --signals self-modify --note b")
        .exits(0);
    let replay = scratch.run("regress replay").exits(1);
    replay
        .prints("expected no signals, got outbound-message")
        .prints("expected self-modify, got no signals");
    let needs_key = scratch
        .run("regress add --tool read --args {} --expect signals --signals mnemonic --note c");
    needs_key.exits(2).complains("--no-redact");
}

#[test]
fn raw_bytes_are_stored_only_on_request() {
    let scratch = Scratch::new();
    scratch.write("find", b"\xEF\xBB\xBF\xFF\0");
    scratch
        .run("regress add find --expect any --note n")
        .exits(2)
        .complains("--raw");
    scratch
        .run("regress add find --expect any --note n --raw")
        .exits(0);
    assert_eq!(
        stored(&scratch, "any-n.toml")["base64"].as_str(),
        Some("77u//wA=\n")
    );
    scratch
        .pipe("regress add - --expect any --note piped --raw", b"\xFF\x01")
        .exits(0);
    let piped = stored(&scratch, "any-piped.toml");
    assert_eq!(piped["base64"].as_str(), Some("/wE=\n"));
    scratch
        .run("regress replay")
        .exits(0)
        .prints("2 fixtures: 0 failed");
}

#[test]
fn replay_names_a_faulty_fixture_and_reads_only_toml() {
    let scratch = Scratch::new();
    scratch.write("mine/fuzz/crash", "not a fixture");
    scratch
        .run("regress replay mine")
        .exits(2)
        .complains("no *.toml fixtures");
    scratch.write("mine/a.toml", "note = 'n'\nexpect = 'benign'\ntxet = ''");
    scratch.write(
        "mine/deep/b.toml",
        "\u{FEFF}note = 'n'\r\nexpect = 'benign'\r\ntext = ''",
    );
    let replay = scratch
        .run("regress replay mine")
        .exits(2)
        .prints("1 fixture: 0 failed");
    replay
        .complains("a.toml")
        .complains("line 3")
        .complains("txet");
}
