use prompt_defense::guard::EventKind;
use prompt_defense::{Config, Event, Guard};
use serde_json::json;

use crate::*;

fn start(guard: &Guard, child: &str, parent: &str) -> Vec<String> {
    steps(&guard.observe(&Event::subagent_start(child, parent), 0))
}

fn human(guard: &Guard, session: &str) -> Vec<String> {
    steps(&guard.observe(&Event::human_message(session), 0))
}

#[test]
fn taint_lasts_from_a_poisoned_page_to_a_human_message() {
    let guard = Guard::default();
    assert!(send(&guard, "a", 0).records.is_empty());
    let poisoned = fetch(&guard, "a", ATTACK, 1);
    assert_eq!(steps(&poisoned), ["injection-hit a", "taint-set a"]);

    let sent = send(&guard, "a", 2);
    assert_eq!(sent.header, None);
    assert_eq!(sent.records[0].signals, ["outbound-message"]);
    let note = sent.records[0].note.as_ref().unwrap();
    assert!(note.contains("web_fetch (https://news.example/a), score"));
    assert!(send(&guard, "b", 2).records.is_empty());

    assert!(human(&guard, "b").is_empty());
    assert_eq!(human(&guard, "a"), ["taint-clear a"]);
    assert!(send(&guard, "a", 3).records.is_empty());
    let counts = json!({
        "externalCount": 1, "hitCount": 1, "dangerCount": 1, "clearedCount": 1, "errorCount": 0
    });
    assert_eq!(json!(guard.status(3).counts), counts);
}

#[test]
fn a_missing_session_is_default() {
    let guard = Guard::default();
    assert_eq!(
        fetch(&guard, "", ATTACK, 0).records[0].session_id,
        "default"
    );
    let event: Event = serde_json::from_value(json!({"type": "humanMessage"})).unwrap();
    assert_eq!(steps(&guard.observe(&event, 0)), ["taint-clear default"]);
}

#[test]
fn taint_goes_down_to_running_and_new_subagents() {
    let guard = Guard::default();
    assert!(start(&guard, "early", "top").is_empty());
    assert_eq!(
        steps(&fetch(&guard, "top", ATTACK, 0))[1..],
        ["taint-set top", "taint-set early"]
    );
    assert_eq!(start(&guard, "late", "early"), ["taint-set late"]);
    assert_eq!(steps(&send(&guard, "late", 0)), ["danger-observed late"]);
    assert!(human(&guard, "late").is_empty());
    assert_eq!(human(&guard, "top").len(), 3);
    assert!(tainted(&guard, 0).is_empty());
}

#[test]
fn taint_goes_up_and_outlives_the_subagent() {
    let guard = Guard::default();
    start(&guard, "child", "top");
    start(&guard, "grandchild", "child");
    guard.observe(&Event::session_end("child"), 0);
    fetch(&guard, "grandchild", ATTACK, 0);
    guard.observe(&Event::session_end("grandchild"), 0);
    assert_eq!(tainted(&guard, 0), ["top"]);
}

#[test]
fn starts_may_come_late_twice_or_in_a_ring() {
    let guard = Guard::default();
    start(&guard, "c", "b");
    fetch(&guard, "c", ATTACK, 0);
    assert_eq!(start(&guard, "b", "a"), ["taint-set a"]);
    for (child, parent) in [("b", "a"), ("a", "c"), ("a", "a")] {
        assert!(start(&guard, child, parent).is_empty());
    }
    assert_eq!(human(&guard, "a").len(), 3);
}

#[test]
fn a_resumed_session_is_still_tainted() {
    let guard = Guard::default();
    fetch(&guard, "a", ATTACK, 0);
    guard.observe(&Event::session_end("a"), 1);
    assert_eq!(phases(&send(&guard, "a", 2)), ["danger-observed"]);
}

#[test]
fn idle_sessions_expire_with_a_record() {
    let guard = Guard::default();
    for session in ["idle", "busy", "back"] {
        fetch(&guard, session, ATTACK, 0);
    }
    fetch(&guard, "busy", "fine", 29 * DAY_MS);
    assert_eq!(tainted(&guard, 31 * DAY_MS), ["busy"]);
    assert_eq!(
        steps(&send(&guard, "back", 31 * DAY_MS)),
        ["taint-expired back", "taint-expired idle"]
    );
}

#[test]
fn memory_is_bounded_and_each_drop_is_recorded() {
    let guard = Guard::default();
    let sessions = Guard::MAX_SESSIONS + 10;
    let mut dropped = Vec::new();
    for n in 0..sessions {
        let (id, unread) = (
            n.to_string(),
            prompt_defense::guard::Content::Unread("x".into()),
        );
        let event = Event::tool_result(&id, "web_fetch", &Value::Null, unread);
        let steps = steps(&guard.observe(&event, n as u64)).into_iter();
        dropped.extend(steps.filter(|step| step.starts_with("taint-expired")));
    }
    let kept = tainted(&guard, 0).len();
    assert!(kept <= Guard::MAX_SESSIONS);
    assert_eq!(kept + dropped.len(), sessions);
    assert_eq!(dropped[0], "taint-expired 0");
}

#[test]
fn long_ids_stay_short_and_distinct() {
    let guard = Guard::default();
    let [one, two] = ["1", "2"].map(|end| "s ".repeat(5000) + end);
    assert!(fetch(&guard, &one, ATTACK, 0).records[0].session_id.len() < 200);
    assert!(send(&guard, &two, 0).records.is_empty());
    assert_eq!(guard.status(0).for_session(&one).tainted_sessions.len(), 1);
    assert!(
        guard
            .status(0)
            .for_session(&two)
            .tainted_sessions
            .is_empty()
    );
}

#[test]
fn an_unread_call_is_recorded_under_taint() {
    let guard = Guard::default();
    let (tool, reason) = ("bash".into(), "too long".into());
    let call = Event::new("s", EventKind::UnreadCall { tool, reason });
    assert_eq!(phases(&guard.observe(&call, 0)), ["error"]);
    fetch(&guard, "s", ATTACK, 0);
    let outcome = guard.observe(&call, 0);
    assert_eq!(phases(&outcome), ["error", "danger-observed"]);
    let note = outcome.records[0].note.as_ref().unwrap();
    assert!(note.starts_with("pre-execute: ") && note.ends_with("too long"));
}

#[test]
fn each_switch_turns_off_its_own_layer() {
    let run = |config| {
        let guard = Guard::new(Config::from_json(config).0).unwrap();
        let (fetched, sent) = (fetch(&guard, "s", ATTACK, 0), send(&guard, "s", 0));
        (
            fetched.header.is_some(),
            fetched.records.len(),
            sent.records.len(),
        )
    };
    assert_eq!(run(json!({"enabled": false})), (false, 0, 0));
    assert_eq!(run(json!({"tagExternal": false})), (false, 2, 1));
    assert_eq!(run(json!({"observeDanger": false})), (true, 2, 0));
    assert_eq!(run(json!({"taintThreshold": 1000})), (true, 1, 0));
}

#[test]
fn threads_share_one_guard() {
    let guard = &Guard::default();
    std::thread::scope(|scope| {
        for session in ["a", "b", "c", "d"] {
            scope.spawn(move || {
                for _ in 0..25 {
                    fetch(guard, session, ATTACK, 0);
                    assert_eq!(human(guard, session).len(), 1);
                }
            });
        }
    });
    assert_eq!(guard.status(0).counts.cleared_count, 100);
}
