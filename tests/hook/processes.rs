//! Processes that share one home. They are copies of this test binary, since starting a hook for
//! each of thousands of events would be slow.

use std::process::Child;
use std::{env, thread, time::Duration};

use prompt_defense::config::{Setup, find_home};
use prompt_defense::trace::{self, Line};
use prompt_defense::{Event, Monitor};

use crate::*;

/// Makes one `danger-observed` record for each of `$EVENTS`.
#[test]
#[ignore = "run by the other tests, as a process of its own"]
fn writer() {
    let Ok(events) = env::var("EVENTS") else {
        return;
    };
    let monitor = Monitor::shared(&Setup::load(find_home(None).unwrap()));
    for _ in 0..events.parse().unwrap() {
        let outcome = monitor.observe(&Event::tool_call("a", "telegram_send", &Value::Null));
        assert_eq!(outcome.records.len(), 1);
    }
}

fn start_writer(home: &Home, events: u32) -> Child {
    let args = ["--ignored", "--exact", "processes::writer"];
    let mut command = home.command(env::current_exe().unwrap(), &args);
    command.env("EVENTS", events.to_string()).spawn().unwrap()
}

#[test]
fn eight_writers_leave_whole_lines_and_exact_counters() {
    let home = Home::new();
    home.hook(fetch("a", ATTACK));
    home.take_phases();
    for writer in [(); 8].map(|()| start_writer(&home, 1000)) {
        assert!(writer.wait_with_output().unwrap().status.success());
    }
    assert_eq!(home.records().len(), 8000);
    let status = home.status();
    assert_eq!([&status["dangerCount"], &status["errorCount"]], [8000, 0]);
}

#[test]
fn after_a_kill_the_next_event_works_and_earlier_records_remain() {
    let home = Home::new();
    home.hook(fetch("a", ATTACK));
    for round in 0..12 {
        let before = home.read(TRACE);
        let mut writer = start_writer(&home, 100_000);
        while home.read(TRACE).len() == before.len() && writer.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        thread::sleep(Duration::from_micros(round * 137));
        writer.kill().unwrap();
        writer.wait().unwrap();

        home.hook(upload("a"));
        let after = home.read(TRACE);
        assert!(after.starts_with(&before));
        let last = trace::read(after.as_bytes()).last().unwrap().unwrap();
        assert!(matches!(last, Line::Record(record) if record.signals == ["network-exfil"]));
    }
    assert_eq!(home.status()["errorCount"], 0);
}
