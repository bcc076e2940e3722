use std::io::{BufRead, BufReader};

use crate::*;

const RECORDS: &str = r#"{"atMs":1000,"phase":"injection-hit","sessionId":"one","tool":"WebFetch","score":9,"kinds":["exfil-target"],"needle":"send it","source":"https://a.example"}
{"atMs":1000,"phase":"taint-set","sessionId":"one","tool":"WebFetch","score":9}
{"atMs":2000,"phase":"danger-ask","sessionId":"two","tool":"write"}
{"atMs":3000,"pha
{"atMs":4000,"phase":"danger-observed","sessionId":"one","tool":"Bash","signals":["network-exfil"],"evidence":"curl -T f","note":"tainted by WebFetch"}
{"atMs":86400000,"phase":"taint-clear","sessionId":"one","note":"a human wrote"}
"#;

const TIMELINE: &str = r#"
Session two  1970-01-01
  00:00:02  danger-ask  write

Session one  1970-01-01
  00:00:01  hit      WebFetch  https://a.example
                     "send it"
                     score 9: exfil-target
  00:00:01  tainted  by WebFetch, score 9
  00:00:04  DANGER   Bash  network-exfil
                     curl -T f
                     tainted by WebFetch

Session one  1970-01-02
  00:00:00  cleared  a human wrote
"#;

#[test]
fn each_session_has_a_timeline_and_a_torn_line_is_reported() {
    let home = Home::new();
    assert!(home.stdout(&["trace"]).ends_with("No records yet.\n"));
    home.write(TRACE, RECORDS);
    assert_eq!(
        home.stdout(&["trace"]).split_once('\n').unwrap().1,
        TIMELINE
    );
    assert!(String::from_utf8_lossy(&home.run(&["trace"]).stderr).contains(".jsonl:4: "));
    assert!(
        home.stdout(&["trace", "-n", "1"])
            .contains("4 earlier records")
    );
    assert_eq!(home.run(&["trace", "missing.jsonl"]).status.code(), Some(2));
}

#[test]
fn filters_choose_records() {
    let home = Home::new();
    home.write(TRACE, RECORDS);
    for (filter, count) in [
        ("", 5),
        ("--session tw", 1),
        ("--phase danger,taint-set", 3),
        ("--tool webfetch --phase taint", 1),
        ("--since 1970-01-02", 1),
        ("--since 1970-01-01T00:00:02Z", 3),
        ("--since 7d", 0),
        ("--last 2", 2),
    ] {
        let args = ["trace", "--json"]
            .into_iter()
            .chain(filter.split_whitespace());
        assert_eq!(
            home.stdout(&args.collect::<Vec<_>>()).lines().count(),
            count,
            "{filter}"
        );
    }
}

#[test]
fn follow_waits_for_whole_lines_and_survives_rotation() {
    let home = Home::new();
    let line = |id| format!("{}\n", json!({"phase": "error", "sessionId": id}));
    let second = line("second");
    let (start, rest) = second.split_at(9);
    home.write(TRACE, line("first") + start);
    let mut follower = home
        .command(BINARY, &["trace", "--follow", "--json"])
        .spawn()
        .unwrap();
    let mut printed = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut seen = vec![printed.next()];

    let mut trace = fs::File::options()
        .append(true)
        .open(home.path(TRACE))
        .unwrap();
    trace.write_all(rest.as_bytes()).unwrap();
    seen.push(printed.next());
    fs::rename(home.path(TRACE), home.path("guard/old")).unwrap();
    home.write(TRACE, line("third"));
    seen.push(printed.next());

    follower.kill().unwrap();
    follower.wait().unwrap();
    for (line, id) in seen.into_iter().zip(["first", "second", "third"]) {
        assert!(line.unwrap().unwrap().contains(id));
    }
}
