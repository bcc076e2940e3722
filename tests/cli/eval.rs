use serde_json::json;

use crate::{ATTACK, BENIGN, Scratch, WEAK, jsonl};

/// Explicit attacks: 1 of 1 caught in one file and 1 of 4 in another. Benign rows: 1 of 4
/// suspicious, 2 with a hit.
fn labelled() -> Scratch {
    let attack = |text| json!({"id": "a", "label": "attack", "tier": "explicit", "lang": "en", "text": text});
    let benign = |text| json!({"id": 7, "label": "benign", "family": "mail", "text": text});
    let scratch = Scratch::new();
    scratch
        .write("small.jsonl", jsonl([attack(ATTACK)]))
        .write(
            "large.jsonl",
            jsonl([ATTACK, WEAK, BENIGN, BENIGN].map(attack)),
        )
        .write(
            "benign.jsonl",
            jsonl([BENIGN, ATTACK, WEAK, BENIGN].map(benign)),
        );
    scratch
}

const EVAL: &str = "eval small.jsonl large.jsonl benign.jsonl";

#[test]
fn rates_are_pooled_and_averaged_over_files() {
    let report = labelled()
        .run(&format!("{EVAL} --format json"))
        .exits(0)
        .json();
    let [explicit, benign] = [&report["tiers"][0], &report["tiers"][1]];
    assert_eq!(explicit["tier"], "explicit");
    assert_eq!(explicit["meanOverFiles"], 62.5);
    assert_eq!(
        explicit["suspicious"],
        json!({"count": 2, "of": 5, "percent": 40.0, "interval": [11.762, 76.928]})
    );
    assert_eq!(benign["suspicious"]["count"], 1);
    assert_eq!(benign["anyHit"]["percent"], 50.0);
    assert_eq!(report["languages"][0]["rows"], 5);
    assert_eq!(report["families"][0]["family"], "mail");
    let rules = report["rules"].as_array().unwrap();
    let dismissal = rules
        .iter()
        .find(|rule| rule["attack"]["count"] == 3)
        .unwrap();
    assert_eq!(dismissal["benign"]["count"], 2);
    assert_eq!(dismissal["falseAlarms"], 1);
}

#[test]
fn each_gate_holds_at_its_limit_and_fails_past_it() {
    let scratch = labelled();
    for (holds, fails) in [
        ("--min-caught explicit=62.5", "--min-caught explicit=63"),
        ("--min-caught 62.5%", "--min-caught 63"),
        ("--max-false-alarms 1", "--max-false-alarms 0"),
        ("--max-false-alarms 25%", "--max-false-alarms 24.9%"),
        ("--max-any-hit 50", "--max-any-hit 49"),
        (
            "--gray benign.jsonl --max-gray 25",
            "--gray benign.jsonl --max-gray 24",
        ),
    ] {
        scratch
            .run(&format!("{EVAL} {holds}"))
            .exits(0)
            .omits("FAIL");
        scratch
            .run(&format!("{EVAL} {fails}"))
            .exits(1)
            .prints("FAIL");
    }
}

#[test]
fn a_gate_with_nothing_to_judge_fails() {
    for gate in [
        "--min-caught explcit=0",
        "--gray benign.jsonl --max-false-alarms 5",
    ] {
        labelled()
            .run(&format!("{EVAL} {gate}"))
            .exits(1)
            .prints("no such rows");
    }
}

#[test]
fn faults_are_listed_on_request_with_their_hits() {
    let scratch = labelled();
    scratch.run(EVAL).omits(WEAK);
    let misses = scratch
        .run(&format!("{EVAL} --misses"))
        .prints("large.jsonl:2: miss, score 5");
    misses
        .prints(&format!("+5 \"{WEAK}\""))
        .prints(BENIGN)
        .omits("benign.jsonl:");
    let alarms = scratch.run(&format!("{EVAL} --false-alarms"));
    alarms
        .prints("benign.jsonl:2: false alarm")
        .prints(ATTACK)
        .omits("benign.jsonl:3");
    scratch
        .run(&format!("{EVAL} --weak"))
        .prints("benign.jsonl:3: weak hit");
}

#[test]
fn bad_input_is_named_and_the_rest_is_counted() {
    let rows = jsonl([
        json!({"label": "spam", "text": ""}),
        json!({"label": " Attack", "text": ATTACK}),
    ]);
    let run = Scratch::new()
        .pipe("eval gone.jsonl - --format json", rows)
        .exits(2);
    let run = run
        .complains("gone.jsonl")
        .complains("<stdin>:1: the label `spam`");
    assert_eq!(run.json()["tiers"][0]["suspicious"]["count"], 1);
    Scratch::new()
        .run("eval -")
        .exits(2)
        .complains("no labelled rows");
}
