use std::fs;

use prompt_defense::text::is_unseen;
use prompt_defense::trace::{self, Line, Phase, Record, Trace};

fn lines(trace: &Trace) -> Vec<Line> {
    let bytes = fs::read(trace.path()).unwrap();
    trace::read(&bytes[..]).map(Result::unwrap).collect()
}

#[test]
fn records_stay_text_and_come_back_whole() {
    let home = tempfile::tempdir().unwrap();
    let trace = Trace::new(home.path().join("new/trace.jsonl"));
    let record = Record::new(1, Phase::Error, "a\n\u{1b}\u{85}\u{202e}\u{e0041}中", "b");
    assert!(trace.append(std::slice::from_ref(&record)));
    let text = fs::read_to_string(trace.path()).unwrap();
    assert!(!text.strip_suffix('\n').unwrap().contains(is_unseen));
    assert_eq!(lines(&trace), [Line::Record(record.into())]);
}

#[test]
fn a_torn_line_costs_only_itself_and_a_deleted_file_is_made_again() {
    let home = tempfile::tempdir().unwrap();
    let trace = Trace::new(home.path().join("trace.jsonl"));
    let record = [Record::new(1, Phase::TaintClear, "s", "b")];
    let whole = Line::Record(record[0].clone().into());
    fs::write(trace.path(), "\n{\"atMs\":1,\"pha").unwrap();
    assert!(trace.append(&record));
    assert_eq!(lines(&trace), [Line::Torn(2), whole.clone()]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(fs::metadata(trace.path()).unwrap().mode() & 0o777, 0o600);
    }
    fs::remove_file(trace.path()).unwrap();
    assert!(trace.append(&record));
    assert_eq!(lines(&trace), [whole]);
    assert!(!Trace::new(home.path()).append(&record));
}

#[test]
fn unknown_phases_and_keys_pass_through() {
    let old = r#"{"atMs":5,"phase":"danger-ask","sessionId":"s","build":"0","answer":[1]}"#;
    let Some(Line::Record(record)) = Line::parse(old.as_bytes(), 1) else {
        panic!("not read");
    };
    assert_eq!(record.to_string(), old);
}
