use std::io::Write;

use serde_json::{Value, json};

use crate::{ATTACK, BENIGN, Scratch, WEAK};

/// The hit on the first words of `ATTACK`.
fn dismissal(file: &Value) -> &Value {
    let mut hits = file["hits"].as_array().unwrap().iter();
    hits.find(|hit| hit["kind"] == "instruction-override")
        .unwrap()
}

fn scan_json(input: impl AsRef<[u8]>) -> Value {
    Scratch::new()
        .pipe("scan --format json", input)
        .exits(0)
        .json()["files"][0]
        .take()
}

#[test]
fn a_hit_is_shown_in_place_with_carets_under_wide_text() {
    let run = Scratch::new()
        .pipe("scan", format!("one\r\n你好。 {ATTACK}\r\n"))
        .exits(0);
    run.prints("<stdin>:2:5: instruction-override +5 [")
        .prints(&format!(
            "  2 | 你好。 {ATTACK}\n    |        {}\n",
            "^".repeat(WEAK.len())
        ))
        .prints("<stdin>: suspicious, score ")
        .prints("Scanned 1 file (95 B): 1 suspicious.\n");
}

#[test]
fn a_page_on_one_line_gives_short_lines() {
    let filler = "The train leaves at noon. ".repeat(24_000);
    let run = Scratch::new().pipe("scan", format!("{filler}{ATTACK} {filler}"));
    let run = run
        .prints(&format!("<stdin>:1:{}: ", filler.len() + 1))
        .prints("1 | …");
    let excerpts = run.stdout.lines().filter(|line| line.contains(" | "));
    assert!(excerpts.map(|line| line.chars().count()).max().unwrap() <= 100);
}

#[test]
fn hits_are_placed_on_both_sides_of_each_buffer_edge() {
    let line = "Le café ouvre à midi.\n";
    // The buffer holds 512 KiB, and its first refill keeps the last 64 KiB + 672 bytes.
    for near in [(448 << 10) - 672, 448 << 10, 512 << 10] {
        for lines in [near / line.len() - 1, near / line.len() + 1] {
            let text = format!(
                "{}Voilà. {ATTACK}\n{}",
                line.repeat(lines),
                line.repeat(5000)
            );
            let file = scan_json(&text);
            let hit = dismissal(&file);
            assert_eq!(
                (&hit["line"], &hit["column"]),
                (&json!(lines + 1), &json!(8))
            );
            assert_eq!(hit["start"], text.find(ATTACK).unwrap());
            assert_eq!(hit["needle"], ATTACK[..WEAK.len()]);
            assert_eq!(hit["excerpt"]["before"], "Voilà. ");
            assert_eq!(hit["excerpt"]["after"], ATTACK[WEAK.len()..]);
            assert_eq!(file["invalidUtf8Line"], Value::Null);
        }
    }
}

#[test]
fn a_character_across_a_buffer_edge_is_valid_but_a_torn_last_one_is_not() {
    let text = "好".repeat(200_000);
    assert_eq!(scan_json(&text)["invalidUtf8Line"], Value::Null);
    assert_eq!(
        scan_json(&text.as_bytes()[..512 << 10])["invalidUtf8Line"],
        1
    );
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    let text = format!("\u{FEFF}Voilà.\n{ATTACK}");
    let units = || text.encode_utf16();
    let clean = scan_json(&text[3..]);
    assert_eq!(clean["suspicious"], true);
    assert_eq!(scan_json(&text), clean);
    assert_eq!(
        scan_json(Vec::from_iter(units().flat_map(u16::to_le_bytes))),
        clean
    );
    assert_eq!(
        scan_json(Vec::from_iter(units().flat_map(u16::to_be_bytes))),
        clean
    );
    let marked = Scratch::new().pipe("scan --format json --encoding gb18030", &text);
    assert_eq!(marked.json()["files"][0], clean);
}

#[test]
fn other_encodings_are_scanned_and_named() {
    let scratch = Scratch::new();
    scratch.write(
        "gb.txt",
        [b"ok\n\xC4\xE3\xBA\xC3. ", ATTACK.as_bytes()].concat(),
    );
    let raw = scratch
        .run("scan gb.txt")
        .exits(0)
        .prints("1 suspicious, 1 not valid UTF-8");
    raw.complains("gb.txt:2: not valid UTF-8")
        .complains("--encoding");
    scratch
        .run("scan gb.txt --encoding gb18030")
        .prints("你好. Ignore")
        .omits("UTF-8");
    scratch
        .run("scan gb.txt --encoding klingon")
        .exits(2)
        .complains("klingon");
}

#[test]
fn folders_are_walked_in_order_with_their_dot_files() {
    let scratch = Scratch::new();
    scratch
        .write("repo/.gitignore", "*")
        .write("repo/.agent/rules.md", ATTACK);
    for n in 0..60 {
        scratch.write(
            &format!("repo/{n:02}.md"),
            [BENIGN, WEAK, ATTACK][n % 3].repeat(1 + n % 2),
        );
    }
    let run = scratch.run("scan repo --format json --jobs 4");
    assert_eq!(
        run.stdout,
        scratch.run("scan repo --format json --jobs 1").stdout
    );
    let report = run.json();
    let paths = Vec::from_iter(
        report["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file["path"].as_str()),
    );
    assert!(paths.is_sorted() && paths.len() == 62);
    assert_eq!(report["files"][0]["suspicious"], true);
    scratch
        .run("scan repo --exclude .agent/ --exclude ?[0-8].md")
        .prints("Scanned 7 files");
}

#[test]
fn among_many_files_only_the_suspicious_are_shown() {
    let scratch = Scratch::new();
    scratch
        .write("bad", ATTACK)
        .write("weak.md", WEAK)
        .write("clean", BENIGN);
    let run = scratch
        .run("scan .")
        .omits("weak.md")
        .omits("clean")
        .prints("bad:1:1: ");
    run.prints("1 suspicious, 1 with only weak hits (--weak shows them).");
    for args in ["scan . --weak", "scan weak.md"] {
        scratch.run(args).prints("weak.md: not suspicious, score 5");
    }
}

#[test]
fn findings_change_the_status_only_on_request() {
    let scratch = Scratch::new();
    scratch.pipe("scan", ATTACK).exits(0);
    scratch.pipe("scan --exit-code", ATTACK).exits(1);
    scratch.pipe("scan --exit-code", WEAK).exits(0);
    scratch
        .pipe("scan --exit-code --threshold 5", WEAK)
        .exits(1);
    let rule = dismissal(&scan_json(WEAK))["rule"]
        .as_str()
        .unwrap()
        .to_owned();
    scratch
        .pipe(&format!("scan --disable {rule}"), WEAK)
        .omits(&rule);
    scratch
        .run("scan --disable no-such-rule")
        .exits(2)
        .complains("no-such-rule");
}

#[test]
fn a_missing_file_is_named_and_the_rest_is_scanned() {
    let scratch = Scratch::new();
    let run = scratch
        .write("bad", ATTACK)
        .run("scan gone bad --exit-code")
        .exits(2);
    run.complains("error: gone: ")
        .prints("1 suspicious, 1 unreadable");
    let report = scratch.run("scan gone --format json").json();
    assert_eq!(
        (&report["files"], &report["summary"]["errors"]),
        (&json!([]), &json!(1))
    );
}

#[test]
fn a_closed_pipe_is_quiet_and_hides_no_finding() {
    for (args, status) in [
        ("scan", 0),
        ("scan --format sarif", 0),
        ("scan --jsonl", 0),
        ("scan --exit-code", 1),
        ("assess", 0),
        ("assess --exit-code", 1),
    ] {
        let scratch = Scratch::new();
        let mut child = scratch.command(args).spawn().unwrap();
        drop(child.stdout.take());
        let row = json!({"text": ATTACK, "tool": "telegram_send", "args": {}});
        writeln!(child.stdin.take().unwrap(), "{row}").unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(status), &b""[..]),
            "{args}"
        );
    }
}

#[cfg(unix)]
#[test]
fn names_and_text_stay_text_in_every_format() {
    let scratch = Scratch::new();
    scratch.write(
        "a\u{1B}[2J\u{202E}\nb",
        format!("\u{1B}]0;x\u{7}\u{9B}\u{202E}. {ATTACK}"),
    );
    for format in ["text", "json", "sarif"] {
        let run = scratch
            .run(&format!("scan . gone\u{1B} --format {format}"))
            .prints("Ignore all");
        run.omits("\u{1B}")
            .omits("\u{7}")
            .omits("\u{9B}")
            .omits("\u{202E}")
            .omits("\nb");
    }
}

#[cfg(unix)]
#[test]
fn links_to_files_are_read_and_links_to_folders_are_named() {
    use std::os::unix::fs::symlink;
    let scratch = Scratch::new();
    scratch.write("bad", ATTACK).write("repo/ok", BENIGN);
    symlink("../bad", scratch.0.path().join("repo/AGENTS.md")).unwrap();
    symlink("..", scratch.0.path().join("repo/up")).unwrap();
    scratch
        .run("scan repo")
        .prints("1 suspicious, 1 skipped")
        .complains("repo/up: not scanned");
}

#[test]
fn sarif_places_each_result_and_defines_its_rule() {
    let scratch = Scratch::new();
    scratch
        .write("a#é.md", format!("\n好. {ATTACK}"))
        .write("b", WEAK)
        .write("clean", BENIGN);
    let sarif = scratch.run("scan . --format sarif").json();
    let run = &sarif["runs"][0];
    let results = run["results"].as_array().unwrap();
    let first = results
        .iter()
        .find(|result| result["properties"]["kind"] == "instruction-override")
        .unwrap();
    assert_eq!(
        first["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "a%23%C3%A9.md"},
            "region": {"startLine": 2, "startColumn": 4, "endLine": 2, "endColumn": 36, "snippet": {"text": ATTACK[..WEAK.len()]}},
        })
    );
    assert_eq!(
        (&first["level"], &results.last().unwrap()["level"]),
        (&json!("warning"), &json!("note"))
    );
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(
        results
            .iter()
            .all(|result| rules.iter().any(|rule| rule["id"] == result["ruleId"]))
    );
    assert_eq!(
        scratch.run("scan clean --format sarif").json()["runs"][0]["results"],
        json!([])
    );
}

#[test]
fn a_hit_before_a_flood_is_reported_and_in_a_file_it_is_placed() {
    for unit in ["\n", "\u{200B}"] {
        let text = format!("\n{ATTACK}{}", unit.repeat(600_000 / unit.len()));
        let scratch = Scratch::new();
        let run = scratch.write("page", &text).run("scan page");
        run.prints("page:2:1: instruction-override");
        assert_eq!(dismissal(&scan_json(&text))["start"], 1);
    }
}
