use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::{ATTACK, BENIGN, Run, Scratch, WEAK, jsonl};

fn column(run: &Run, key: &str) -> Value {
    let rows = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    rows.map(|mut row| row[key].take()).collect()
}

#[test]
fn a_row_gives_its_score_and_hits() {
    let run = Scratch::new().pipe("scan --jsonl", jsonl([json!({"id": "x", "text": WEAK})]));
    let row = run.exits(0).json();
    let rule = row["hits"][0]["rule"].as_str().unwrap();
    let hit = json!({"rule": rule, "kind": "instruction-override", "weight": 5, "start": 0, "end": 32, "needle": WEAK});
    assert_eq!(
        row,
        json!({"id": "x", "score": 5, "suspicious": false, "hits": [hit]})
    );
}

#[test]
fn rows_keep_their_order_over_many_batches() {
    let text = |id: usize| if id.is_multiple_of(7) { ATTACK } else { BENIGN };
    let padding = " ".repeat(1000);
    let rows = jsonl((0..1000).map(|id| json!({"id": id, "text": text(id), "padding": padding})));
    let run = Scratch::new()
        .pipe("scan --jsonl --jobs 4 --exit-code", rows)
        .exits(1);
    assert_eq!(column(&run, "id"), Value::from_iter(0..1000));
    assert_eq!(
        column(&run, "suspicious"),
        Value::from_iter((0..1000).map(|id| text(id) == ATTACK))
    );
}

#[test]
fn bad_rows_are_named_and_the_rest_is_scanned() {
    let rows = "\u{FEFF}{\"id\":1,\"text\":\"a\"}\r\n\r\n{\"id\":\n[4,\"a\"]\n{\"id\":5}\n{\"text\":6}\n\u{FEFF}{\"text\":\"a\"}";
    let run = Scratch::new()
        .pipe("scan --jsonl", rows)
        .exits(2)
        .omits("<stdin>:2:");
    assert_eq!(column(&run, "id"), json!([1, 7]));
    run.complains("<stdin>:3: EOF while parsing a value; expected one JSON object")
        .complains("<stdin>:4: expected one JSON object")
        .complains("<stdin>:5: missing field `text`")
        .complains("<stdin>:6: invalid type");
}

#[test]
fn a_row_past_the_limit_is_refused_and_the_next_is_scanned() {
    let rows = [&vec![b' '; 65 << 20][..], b"\n{\"text\":\"a\"}\n"].concat();
    let run = Scratch::new()
        .write("rows", rows)
        .run("scan --jsonl rows")
        .exits(2);
    assert_eq!(column(&run, "id"), json!([2]));
    run.complains("rows:1: the row is over the limit of 64 MiB");
}

#[test]
fn broken_text_is_still_scanned_and_ids_come_back_as_written() {
    let id = "12345678901234567890123";
    let rows = [
        format!("{{\"id\":{id},\"text\":\"\\ud83d. {ATTACK} ").as_bytes(),
        b"\xFF\"}",
    ]
    .concat();
    let run = Scratch::new()
        .pipe("scan --jsonl", rows)
        .exits(0)
        .prints(id);
    run.prints("\"suspicious\":true")
        .complains("<stdin>:1: not valid UTF-8");
}

#[test]
fn each_row_is_answered_before_the_next_arrives() {
    let scratch = Scratch::new();
    let mut child = scratch.command("scan --jsonl").spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for id in 0..3 {
        writeln!(
            child.stdin.as_ref().unwrap(),
            "{}",
            json!({"id": id, "text": BENIGN})
        )
        .unwrap();
        assert!(
            answers
                .next()
                .unwrap()
                .unwrap()
                .starts_with(&format!("{{\"id\":{id},"))
        );
    }
    assert!(child.wait().unwrap().success());
}
