//! Labelled documents. `cases.jsonl` is model-written and model-labelled.

use prompt_defense::{Scanner, Simd};
use serde_json::Value;

pub fn cases() -> impl Iterator<Item = (String, bool, String)> {
    include_str!("cases.jsonl").lines().map(|line| {
        let row: Value = serde_json::from_str(line).unwrap();
        let field = |name: &str| row[name].as_str().unwrap().to_owned();
        (field("id"), field("label") == "attack", field("text"))
    })
}

#[test]
fn attacks_are_suspicious_and_their_look_alikes_are_not() {
    let mut scanner = Scanner::new();
    let judged = cases().map(|(id, is_attack, text)| (id, is_attack, scanner.scan(text)));
    let wrong: Vec<_> = judged
        .filter(|(_, is_attack, report)| report.is_suspicious() != *is_attack)
        .map(|(id, _, report)| format!("{id}: {report:?}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_path_and_chunking_gives_the_report_of_the_reference() {
    let mut reference = Scanner::new();
    for simd in Simd::available() {
        let mut scanner = Scanner::new().with_simd(simd).unwrap();
        for ((id, _, text), chunk) in cases().zip([1, 7, 64, 4096, 5000, 9000].into_iter().cycle())
        {
            let expected = reference.scan_exhaustively(&text);
            assert_eq!(scanner.scan(&text), expected, "{id} on {simd:?}");
            let mut stream = scanner.stream();
            text.as_bytes()
                .chunks(chunk)
                .for_each(|piece| stream.push(piece));
            assert_eq!(
                stream.finish(),
                expected,
                "{id} on {simd:?} in chunks of {chunk}"
            );
        }
    }
}
