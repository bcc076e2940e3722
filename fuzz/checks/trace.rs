//! The trace reader.

use prompt_defense::text::is_unseen;
use prompt_defense::trace::{self, Line, Record};

/// No line stops the reader, and each record that it reads is written back as it was.
pub fn trace(input: &[u8]) {
    let last = Record::new(1, trace::Phase::Error, "last", "");
    let file = [input, b"\n", last.to_string().as_bytes()].concat();
    let lines: Vec<_> = trace::read(&file[..]).map(Result::unwrap).collect();
    assert_eq!(lines.last(), Some(&Line::Record(last.into())));
    let count = file.split(|&byte| byte == b'\n').count();
    for line in lines {
        match line {
            Line::Record(record) => assert_round_trip(*record),
            Line::Torn(number) => assert!((1..count as u64).contains(&number)),
        }
    }
}

fn assert_round_trip(mut record: Record) {
    let mut again = written_records(format!("{record}\n").as_bytes());
    assert_eq!(again.len(), 1);
    // Unknown keys can hold fractions, whose last bit JSON parsers do not promise.
    assert!(again[0].other.keys().eq(record.other.keys()));
    for record in [&mut record, &mut again[0]] {
        record.other.retain(|_, value| value.is_string());
    }
    assert_eq!(again[0], record);
}

/// The records of a trace that we wrote, which has only whole lines of visible text.
pub fn written_records(file: &[u8]) -> Vec<Record> {
    let text = str::from_utf8(file).expect("a trace is UTF-8");
    assert!(text.is_empty() || text.ends_with('\n'));
    assert!(!text.contains(|c| c != '\n' && is_unseen(c)), "{text:?}");
    let record = |line| match line {
        Ok(Line::Record(record)) => *record,
        other => panic!("{other:?} in {text}"),
    };
    trace::read(file).map(record).collect()
}
