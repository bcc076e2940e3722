use crate::*;

#[test]
fn from_a_poisoned_page_to_a_human_prompt() {
    let home = Home::new();
    let clean = home.hook(fetch("a", "The train leaves at noon."));
    assert!(header(&clean).starts_with("[UNTRUSTED-EXTERNAL-CONTENT]"));
    home.hook(upload("a"));
    assert!(home.take_phases().is_empty());

    assert!(header(&home.hook(fetch("a", ATTACK))).ends_with("now tainted."));
    assert_eq!(home.records()[0]["source"], "https://news.example/a");
    assert_eq!(home.take_phases(), ["injection-hit", "taint-set"]);
    assert_eq!(home.status()["taintedSessions"][0]["sessionId"], "a");

    assert_eq!(home.hook(upload("a")), Value::Null);
    assert_eq!(home.records()[0]["signals"], json!(["network-exfil"]));
    assert_eq!(home.take_phases(), ["danger-observed"]);
    home.hook(upload("b"));
    home.hook(prompt("b"));
    assert!(home.take_phases().is_empty());

    assert_eq!(home.hook(prompt("a")), Value::Null);
    home.hook(upload("a"));
    assert_eq!(home.take_phases(), ["taint-clear"]);
    let status = home.status();
    let expected = json!({
        "enabled": true, "taintThreshold": 6, "tracePath": home.path(TRACE), "externalCount": 2,
        "hitCount": 1, "dangerCount": 1, "clearedCount": 1, "errorCount": 0, "taintedSessions": [],
    });
    assert_eq!(with(status.clone(), expected), status);
}

#[test]
fn only_a_human_clears_the_taint() {
    let home = Home::new();
    home.hook(fetch("a", ATTACK));
    home.take_phases();
    for machine in [
        json!({"source": "system"}),
        json!({"source": "loop_wakeup"}),
        json!({"source": "one-not-yet-invented"}),
        json!({"agent_id": "a1"}),
        json!({"source": "user", "agent_id": "a1"}),
        json!({"prompt": "Done.\n<task-notification>ok</task-notification>"}),
        json!({"source": "sdk", "prompt": "<task-notification>"}),
        json!({"prompt": "[UNTRUSTED-EXTERNAL-CONTENT] The result of ..."}),
        json!({"hook_event_name": "SessionEnd"}),
        json!({"hook_event_name": "SessionStart", "source": "resume"}),
    ] {
        home.hook(with(prompt("a"), machine.clone()));
        assert!(home.take_phases().is_empty(), "{machine}");
    }
    home.hook(with(prompt("a"), json!({"source": "user"})));
    assert_eq!(home.take_phases(), ["taint-clear"]);
}

#[test]
fn odd_ids_and_names_stay_text() {
    let home = Home::new();
    let odd = "../../x\n\u{1b}[31m\u{202e}\0";
    let reply = home.hook(with(fetch(odd, ATTACK), json!({"tool_name": odd})));
    home.hook(upload(odd));
    assert_eq!(home.records()[2]["sessionId"], odd);
    let shown = [
        &["trace"][..],
        &["trace", "--json"],
        &["status"],
        &["status", "--json"],
    ];
    let shown = shown.map(|args| home.stdout(args)).concat();
    for text in [header(&reply), &home.read(TRACE), &shown] {
        assert!(
            !text.contains(['\u{1b}', '\u{202e}', '\0']) && !text.contains("x\n"),
            "{text}"
        );
    }
    assert_eq!(fs::read_dir(home.path("")).unwrap().count(), 1);
    assert_eq!(fs::read_dir(home.path("guard")).unwrap().count(), 2);
}

#[test]
fn the_home_is_the_flag_then_each_variable() {
    let home = Home::new();
    let trace_path = |command: &mut Command| {
        let status: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
        PathBuf::from(status["tracePath"].as_str().unwrap())
    };
    home.write(
        "prompt-defense.toml",
        "tracePath = '/from/the/working/folder'",
    );
    let mut status = home.command(BINARY, &["status", "--json"]);
    assert_eq!(
        trace_path(status.env("DSH_HOME", home.path("dsh"))),
        home.path(TRACE)
    );
    assert!(trace_path(status.env("PROMPT_DEFENSE_HOME", "")).starts_with(home.path("dsh")));
    assert!(trace_path(status.arg("--home").arg(home.path("own"))).starts_with(home.path("own")));

    home.hook_with(&["--home", "early", "hook"], fetch("a", ATTACK).to_string());
    assert!(
        home.stdout(&["--home", "early", "trace"])
            .contains("Session a")
    );
}
