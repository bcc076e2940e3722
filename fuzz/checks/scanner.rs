//! The scanner: sound reports, no allocation, and the same answer by every route.

use std::cell::RefCell;

use prompt_defense::scan::SEAMS;
use prompt_defense::{DEFAULT_THRESHOLD, Hit, Report, Scanner, Simd};
use unicode_segmentation::UnicodeSegmentation;

use super::{choice, without_allocating};

thread_local! {
    /// One for each path, the portable one first. They are reused, so stale state shows too.
    static SCANNERS: RefCell<Vec<Scanner>> = RefCell::new(
        Simd::available().filter_map(|simd| Scanner::new().with_simd(simd)).collect(),
    );
}

/// The report is sound, and is the same on every SIMD path.
pub fn scan(input: &[u8]) {
    let portable = SCANNERS.with_borrow_mut(|scanners| {
        let portable = without_allocating(|| scanners[0].scan(input));
        for (scanner, simd) in scanners.iter_mut().zip(Simd::available()).skip(1) {
            let report = without_allocating(|| scanner.scan(input));
            assert_eq!(report, portable, "{simd:?} differs from the portable path");
        }
        portable
    });
    assert_sound(&portable, input);
}

/// The sweep misses nothing that running every rule at every word finds, and invents nothing.
pub fn sweep(input: &[u8]) {
    // A short text is read whole at the gate's first find, which would hide the lack of others.
    let padded = [input, &[b' '; 1200]].concat();
    for text in [input, &padded] {
        with_scanner(|scanner| assert_same_as_reference(scanner, text));
    }
}

/// The input, laid across a seam of the scanner's, gives the same report in pieces as whole.
pub fn stream(input: &[u8]) {
    let choice = choice(input);
    let edge = SEAMS[choice % SEAMS.len()];
    let mut text = vec![b' '; edge.saturating_sub(choice / 4 % (input.len() + 1))];
    text.extend_from_slice(input);
    text.resize(text.len() + choice % 3 * SEAMS[2] / 2, b' ');
    let sizes = input.iter().rev().take(8);
    let sizes: Vec<_> = sizes.map(|&byte| usize::from(byte % 128).pow(2)).collect();
    assert_same_in_pieces(&text, &sizes);
}

/// Lends this thread's fastest scanner.
pub fn with_scanner<T>(work: impl FnOnce(&mut Scanner) -> T) -> T {
    SCANNERS.with_borrow_mut(|scanners| work(scanners.last_mut().expect("one path is portable")))
}

/// The report on `input`, made without allocating.
pub fn report(input: impl AsRef<[u8]>) -> Report {
    with_scanner(|scanner| without_allocating(|| scanner.scan(input.as_ref())))
}

/// Asserts that a scan and the exhaustive reference agree.
pub fn assert_same_as_reference(scanner: &mut Scanner, input: &[u8]) {
    let (swept, reference) = (scanner.scan(input), scanner.scan_exhaustively(input));
    assert_eq!(swept, reference, "the sweep differs from the reference");
}

/// Asserts that `text`, cut into pieces of these `sizes` in turn, gives the report of the whole.
pub fn assert_same_in_pieces(text: &[u8], sizes: &[usize]) {
    let whole = report(text);
    let streamed = with_scanner(|scanner| {
        without_allocating(|| {
            let (mut stream, mut rest) = (scanner.stream(), text);
            for &size in sizes.iter().chain(&[1]).cycle() {
                let Some((piece, after)) = rest.split_at_checked(size) else {
                    break;
                };
                stream.push(piece);
                rest = after;
            }
            stream.push(rest);
            assert!(stream.report().score() <= whole.score(), "the score fell");
            stream.finish()
        })
    });
    assert_eq!(streamed, whole, "pieces of {sizes:?} differ from the whole");
    assert_spans(&whole, text);
}

/// Asserts that `report` agrees with itself and with `input`.
pub fn assert_sound(report: &Report, input: &[u8]) {
    let weights = || report.hits().map(|hit| hit.weight());
    assert_eq!(report.is_suspicious(), report.score() >= DEFAULT_THRESHOLD);
    assert_eq!(report.score() == 0, report.hits().is_empty(), "{report:?}");
    assert_eq!(report.score() == 0, report.strongest().is_none());
    assert!(weights().max().unwrap_or(0).min(5) <= report.score());
    if report.hits().len() < 16 {
        assert!(report.score() <= weights().sum(), "unexplained: {report:?}");
    }
    assert_spans(report, input);
    // A needle costs more than a scan, so two stand for all.
    let sample = report
        .strongest()
        .into_iter()
        .chain(report.hits().next_back());
    sample.for_each(|hit| assert_needle(hit, input));
}

fn assert_spans(report: &Report, input: &[u8]) {
    assert!(report.hits().is_sorted_by_key(|hit| hit.span().start));
    let text = str::from_utf8(input);
    for span in report.hits().map(|hit| hit.span()) {
        assert!(!span.is_empty() && span.end <= input.len(), "{report:?}");
        let cuts_a_character = text.is_ok_and(|text| text.get(span).is_none());
        assert!(!cuts_a_character, "a span cuts a character: {report:?}");
    }
}

fn assert_needle(hit: Hit, input: &[u8]) {
    let needle = hit.needle(input);
    assert!(needle.chars().count() <= Hit::NEEDLE_CHARS, "{needle:?}");
    let matched = String::from_utf8_lossy(&input[hit.span()]);
    // What comes before a redaction is as it was. The cut may fall inside the placeholder.
    if !needle.contains('[') {
        let (kept, whole) = (needle.graphemes(true), matched.graphemes(true));
        let is_whole = kept.clone().eq(whole.take(kept.count()));
        assert!(is_whole, "{needle:?} is not whole graphemes of {matched:?}");
    }
}
