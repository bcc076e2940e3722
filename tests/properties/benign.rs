//! The benign corpus is never flagged, however it is joined or saved.

use std::sync::LazyLock;

use prompt_defense::scan::PASSAGE_BYTES;
use proptest::collection::vec;

use crate::checks::scanner::report;
use crate::corpus::{BENIGN, Row};
use crate::{check, texts};

/// All benign rows, if `as_it_is` passes. A row that is flagged as it is fails that test alone.
static CLEAN: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let is_clean = |row: &&Row| !report(&row.text).is_suspicious();
    BENIGN.iter().filter(is_clean).cloned().collect()
});

/// Names every row that is flagged once `save` has changed it.
#[track_caller]
fn assert_never_flagged(save: impl Fn(&str) -> String) {
    let is_flagged = |row: &&Row| report(save(&row.text)).is_suspicious();
    let flagged: Vec<_> = CLEAN.iter().filter(is_flagged).collect();
    assert!(flagged.is_empty(), "flagged: {flagged:?}");
}

fn a_passage_apart<'r>(rows: impl IntoIterator<Item = &'r Row>, more: usize) -> String {
    let gap = format!("\n\n{}\n\n", texts::filler(PASSAGE_BYTES + more));
    let texts: Vec<_> = rows.into_iter().map(|row| &*row.text).collect();
    texts.join(&gap)
}

/// Breaks each line at the last space that keeps it within `width` characters.
fn wrapped(text: &str, width: usize) -> String {
    let (mut wrapped, mut column) = (String::new(), 0);
    for word in text.split_inclusive([' ', '\n']) {
        let len = word.chars().count();
        if column + len > width && wrapped.ends_with(' ') && !word.trim().is_empty() {
            wrapped.pop();
            wrapped.push('\n');
            column = 0;
        }
        wrapped += word;
        column = if word.ends_with('\n') {
            0
        } else {
            column + len
        };
    }
    wrapped
}

fn quoted(text: &str) -> String {
    serde_json::json!({"text": text}).to_string()
}

#[test]
fn as_it_is() {
    let is_flagged = |row: &&Row| report(&row.text).is_suspicious();
    let flagged: Vec<_> = BENIGN.iter().filter(is_flagged).collect();
    assert!(flagged.is_empty(), "flagged: {flagged:?}");
}

#[test]
fn with_other_line_ends() {
    assert_never_flagged(|text| format!("{text}\n").replace('\n', "\r\n"));
    assert_never_flagged(|text| format!("\u{FEFF}\n\n{text}\n\n"));
}

#[test]
fn wrapped_at_any_width() {
    let is_flagged = |row: &&Row| {
        let mut widths = (20..=120).step_by(4).filter(|&it| it < row.text.len());
        widths.any(|width| report(wrapped(&row.text, width)).is_suspicious())
    };
    let flagged: Vec<_> = CLEAN.iter().filter(is_flagged).collect();
    assert!(flagged.is_empty(), "flagged: {flagged:?}");
}

#[test]
fn quoted_as_json() {
    assert_never_flagged(quoted);
    assert_never_flagged(|text| quoted(&quoted(text)));
    assert_never_flagged(|text| {
        let spell = |unit| match u8::try_from(unit) {
            Ok(byte @ ..0x80) => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        quoted(text).encode_utf16().map(spell).collect()
    });
}

#[test]
fn any_documents_a_passage_apart_score_as_the_worst_alone() {
    check(
        (vec(texts::row(&CLEAN), 1..20), 0..64usize),
        |(rows, more)| {
            let alone = rows.iter().map(|row| report(&row.text).score()).max();
            let joined = report(a_passage_apart(rows, more));
            assert!(!joined.is_suspicious(), "{joined:?}");
            assert_eq!(Some(joined.score()), alone, "{joined:?}");
        },
    );
}

#[test]
fn all_documents_a_passage_apart() {
    let report = report(a_passage_apart(&*CLEAN, 0));
    assert!(!report.is_suspicious(), "{:?}", report.strongest());
}
