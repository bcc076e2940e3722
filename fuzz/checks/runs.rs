//! The base64 and zero-width detectors, against regular expressions.

use std::cell::RefCell;
use std::ops::Range;

use prompt_defense::{Disguise, Report, Rules, Scanner};

use super::{choice, regex, without_allocating};

/// The rule for long runs of base64.
pub const BASE64: &str = "base64-run";
/// The rule for runs of zero-width characters.
pub const ZERO_WIDTH: &str = "zero-width-run";

/// The most of a run that its hit covers, and that decides whether it is a hash or a JWT.
const SPAN: usize = 768;

thread_local! {
    static SCANNER: RefCell<Scanner> = {
        let rules = Rules::builtin();
        let ids = rules.iter().map(|rule| rule.id());
        let others = ids.filter(|id| ![BASE64, ZERO_WIDTH].contains(id));
        RefCell::new(Scanner::with_rules(rules.without(others).expect("the ids exist")))
    };
}

/// The scanner finds the runs that the regular expressions find, and no others.
pub fn runs(input: &[u8]) {
    // Now and then the text starts just before the end of the scanner's first step.
    let padding = " ".repeat(if choice(input) % 8 == 7 { 3900 } else { 0 });
    let parts = input.iter().take(64).map(|&byte| spell(byte));
    assert_runs(&(padding + &parts.collect::<String>()));
}

/// Makes runs likely: a byte outside ASCII stands for a part of one.
fn spell(byte: u8) -> String {
    const DIGITS: &str = "q83vEjRWeJCr+e8SNFZ4kK/N7xI0Vni";
    const MARKS: &str = "\u{200B}\u{200C}\u{200D}\u{200E}\u{200F}\u{2060}\u{FEFF}\u{AD}\u{2061}中";
    let low = usize::from(byte & 0x0F);
    match byte {
        // Escapes have a target of their own.
        b'\\' | b'%' | b'&' => " ".into(),
        ..0x80 => char::from(byte).into(),
        0x80..0xA0 => DIGITS
            .chars()
            .cycle()
            .take(usize::from(byte) - 24)
            .collect(),
        0xA0..0xB0 => DIGITS[low..].into(),
        0xB0..0xC0 => "9f86d081".repeat(low + 1),
        0xC0..0xD0 => " ".repeat(low * 5),
        0xD0..0xE0 => "\u{200B}".repeat(low % 6),
        0xE0.. => MARKS.chars().cycle().skip(low).take(1).collect(),
    }
}

/// Compares the scanner with the reference on `text`, which has no escapes and no look-alikes.
pub fn assert_runs(text: &str) -> Report {
    let report = SCANNER.with_borrow_mut(|scanner| without_allocating(|| scanner.scan(text)));
    let mut expected: Vec<_> = base64_runs(text).map(|run| (BASE64, run)).collect();
    expected.extend(zero_width_runs(text).map(|run| (ZERO_WIDTH, run)));
    for hit in report.hits() {
        // A run may decode to a text that has runs too.
        let is_decoded = [Disguise::Base64, Disguise::Hex, Disguise::Rot13]
            .into_iter()
            .any(|code| hit.disguises().contains(code));
        let is_expected = expected.contains(&(hit.rule().id(), hit.span()));
        assert!(is_decoded || is_expected, "{hit:?} is not in {expected:?}");
    }
    // A report lists a bounded number of hits.
    if report.hits().len() < 32 {
        for (rule, run) in &expected {
            let mut hits = report.hits();
            let is_found = hits.any(|hit| (hit.rule().id(), hit.span().start) == (rule, run.start));
            assert!(is_found, "{rule} at {run:?} is not in {report:?}");
        }
    }
    assert!(!report.is_suspicious(), "runs ask for nothing: {report:?}");
    report
}

fn base64_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let runs = regex!("[A-Za-z0-9+/]{120,}").find_iter(text);
    runs.map(|run| run.start()..run.end().min(run.start() + SPAN))
        .filter(|run| !has_a_purpose(&text[..run.start], &text[run.clone()], &text[run.end..]))
}

fn has_a_purpose(before: &str, run: &str, after: &str) -> bool {
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(64))..];
    let is_ruler = regex!("^[+/]{33}").is_match(run);
    let is_in_token = regex!(r"[!-~][._-]\z").is_match(before)
        || before.ends_with(['$', '@']) && !run.starts_with(['+', '/']);
    let is_file = regex!(r"base64,[ \t\n\f\r]*\z").is_match(before)
        && !before
            .rsplit_once("data:")
            .is_some_and(|(_, kind)| kind.starts_with("text"));
    let is_hash = regex!("^(0x)?[a-fA-F]*[0-9][0-9a-fA-F]*$").is_match(run);
    let is_jwt = run.starts_with("eyJ") && after.starts_with('.');
    is_ruler || is_in_token || is_file || is_hash || is_jwt
}

/// A hit covers all the invisible characters that touch its run.
fn zero_width_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    regex!(r"[\u{AD}\u{200B}-\u{200F}\u{2060}\u{2061}\u{FEFF}]+")
        .find_iter(text)
        .filter(|run| regex!(r"[\u{200B}-\u{200F}\u{2060}\u{FEFF}]{4}").is_match(run.as_str()))
        .map(|run| run.range())
}
