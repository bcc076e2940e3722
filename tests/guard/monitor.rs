use std::fs;

use prompt_defense::Monitor;
use prompt_defense::config::Setup;
use serde_json::json;
use tempfile::TempDir;

use crate::*;

fn setup(config: Value) -> (TempDir, Setup) {
    let home = tempfile::tempdir().unwrap();
    let setup = Setup::from_json(home.path(), config);
    (home, setup)
}

fn fetched(session: &str, result: &str) -> String {
    format!(r#"{{"result":{result},"type":"toolResult","sessionId":"{session}","tool":"read"}}"#)
}

fn poisoned(session: &str) -> String {
    fetched(session, &json!(ATTACK).to_string())
}

#[test]
fn lone_surrogates_and_invalid_utf8_hide_nothing() {
    let (_home, setup) = setup(json!({}));
    let monitor = Monitor::new(&setup);
    for noise in [&br"\ud83d"[..], br"\udc00\ud83d\ude00\\ud800", b"\xFF\xC3"] {
        let mut event = fetched("s", &format!("\"@ {ATTACK}\"")).into_bytes();
        let at = event.iter().position(|&byte| byte == b'@').unwrap();
        event.splice(at..=at, noise.iter().copied());
        assert_eq!(
            phases(&monitor.observe_json(event)),
            ["injection-hit", "taint-set"]
        );
    }
}

#[test]
fn an_unreadable_result_still_taints_its_own_session() {
    let (_home, setup) = setup(json!({}));
    let monitor = Monitor::new(&setup);
    for result in ["[".repeat(100_000) + &"]".repeat(100_000), "1e999".into()] {
        let outcome = monitor.observe_json(fetched("deep", &result));
        assert_eq!(steps(&outcome), ["error deep", "taint-set deep"]);
        assert!(outcome.header.is_some());
    }
    assert_eq!(steps(&monitor.observe_json("[")), ["error default"]);
    assert_eq!(monitor.status().counts.error_count, 3);
}

#[test]
fn a_failed_write_is_counted_and_changes_nothing_else() {
    let (home, setup) = setup(json!({"tracePath": "file/trace.jsonl"}));
    fs::write(home.path().join("file"), "").unwrap();
    let monitor = Monitor::new(&setup);
    assert!(monitor.observe_json(poisoned("s")).header.is_some());
    let status = monitor.status();
    assert_eq!(
        (status.counts.error_count, status.tainted_sessions.len()),
        (1, 1)
    );
    assert!(status.problems[0].starts_with("trace: "));

    fs::remove_file(home.path().join("file")).unwrap();
    monitor.observe_json(poisoned("s"));
    assert!(monitor.status().problems.is_empty());
}

#[test]
fn a_monitor_that_is_off_makes_no_files() {
    let (home, setup) = setup(json!({"enabled": false, "typo": 1}));
    let monitor = Monitor::shared(&setup);
    assert_eq!(monitor.observe_json(poisoned("s")), Outcome::default());
    assert_eq!(monitor.record_error("s", "oops"), Outcome::default());
    assert!(!monitor.status().enabled);
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[test]
fn both_stores_give_the_same_records() {
    let (_home, setup) = setup(json!({}));
    let in_memory = Monitor::new(&setup);
    let mut seed = 7_u32;
    let mut pick = |n: u32| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 16) % n
    };
    for _ in 0..400 {
        let kinds = [
            "toolResult",
            "toolCall",
            "humanMessage",
            "subagentStart",
            "sessionEnd",
        ];
        let event = json!({
            "type": kinds[pick(5) as usize],
            "sessionId": pick(6).to_string(),
            "parentId": pick(6).to_string(),
            "tool": "telegram_send",
            "result": ATTACK,
        });
        let on_disk = Monitor::shared(&setup).observe_json(event.to_string());
        assert_eq!(
            steps(&on_disk),
            steps(&in_memory.observe_json(event.to_string()))
        );
    }
    let counts = Monitor::shared(&setup).status().counts;
    assert_eq!(counts, in_memory.status().counts);
    assert!(counts.danger_count > 0 && counts.cleared_count > 0 && counts.error_count == 0);
}

#[test]
fn stored_state_expires_and_damaged_state_is_replaced() {
    let (home, setup) = setup(json!({}));
    let state = home.path().join("prompt-defense-state");
    fs::create_dir(&state).unwrap();
    let old = json!({"seenAtMs": 1, "taint": {"tool": "t", "score": 9, "atMs": 1}, "later": 1});
    let sessions = json!({"sessions": {"old": old}}).to_string();
    fs::write(state.join("sessions-000.json"), sessions).unwrap();
    fs::write(state.join("sessions-001.json"), "{\"sess").unwrap();
    fs::write(state.join("counters.json"), "?".repeat(500)).unwrap();

    let monitor = Monitor::shared(&setup);
    let next = || steps(&monitor.observe(&Event::human_message("s")));
    assert_eq!(next(), ["taint-expired old", "error s"]);
    assert_eq!(next(), ["error s"]);
    assert!(next().is_empty() && monitor.status().problems.is_empty());
}

#[test]
fn damaged_counters_hide_no_tainted_session() {
    let (home, setup) = setup(json!({}));
    let monitor = Monitor::shared(&setup);
    monitor.observe(&Event::tool_result("s", "web_fetch", &json!({}), ATTACK));
    fs::write(home.path().join("prompt-defense-state/counters.json"), "x").unwrap();
    let status = monitor.status();
    assert_eq!(
        (status.problems.len(), status.tainted_sessions.len()),
        (1, 1)
    );
}

#[test]
fn a_full_state_file_drops_its_oldest_sessions_with_a_record() {
    let (home, setup) = setup(json!({}));
    let state = home.path().join("prompt-defense-state");
    fs::create_dir(&state).unwrap();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let taint = json!({"tool": "t", "score": 9, "atMs": now});
    let session = |age: u64| {
        (
            age.to_string(),
            json!({"seenAtMs": now - age, "taint": taint}),
        )
    };
    let sessions = json!({"sessions": Value::Object((0..65).map(session).collect())});
    fs::write(state.join("sessions-000.json"), sessions.to_string()).unwrap();

    let monitor = Monitor::shared(&setup);
    let dropped = steps(&monitor.observe(&Event::human_message("s")));
    assert_eq!(dropped[0], "taint-expired 64");
    assert_eq!(dropped.len() + monitor.status().tainted_sessions.len(), 65);
}
