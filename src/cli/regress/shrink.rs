//! Cuts a false alarm down to what raised it.
//!
//! The smallest text that still alarms would be a bare attack phrase, which nobody could label
//! benign. So only whole sentences go, and one sentence stays on each side.

use std::ops::Range;

use prompt_defense::Report;
use unicode_segmentation::UnicodeSegmentation;

/// How far from the strongest hit the passage is sought at first.
const REACH: usize = 4096;

/// Markup and code have no sentences. They are cut at the next space or tag after this many bytes.
const LONG_SENTENCE: usize = 300;

/// The sentences of `text` that earn its score, with one more on each side.
pub fn passage(text: &str, mut scan: impl FnMut(&str) -> Report) -> Range<usize> {
    let whole = scan(text);
    let Some(hit) = whole.strongest().map(|hit| hit.span()) else {
        return 0..text.len();
    };
    let mut scores = |range: Range<usize>| scan(&text[range]).score() >= whole.score();
    let boundary = |at: usize| text.ceil_char_boundary(at);

    // Something far away, such as the start of a comment, can be part of the cause.
    let mut reach = REACH;
    let window = loop {
        let window = boundary(hit.start.saturating_sub(reach))..boundary(hit.end + reach);
        if scores(window.clone()) {
            break window;
        }
        reach *= 4;
    };

    let cuts = Vec::from_iter(
        cuts(&text[window.clone()])
            .into_iter()
            .map(|at| window.start + at),
    );
    let first = cuts
        .partition_point(|&start| scores(start..window.end))
        .saturating_sub(1);
    let last = first + cuts[first..].partition_point(|&end| !scores(cuts[first]..end));
    let cut = |index: usize| cuts[index.min(cuts.len() - 1)];
    let choices = [
        cut(first.saturating_sub(1))..cut(last + 1),
        cut(first)..cut(last),
    ];
    choices
        .into_iter()
        .find(|range| scores(range.clone()))
        .unwrap_or(window)
}

/// Where `text` may be cut, its start and end included.
fn cuts(text: &str) -> Vec<usize> {
    // A line that was only wrapped does not end its sentence.
    let mut unwrapped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let words = if line.trim().is_empty() {
            line
        } else {
            line.trim_end()
        };
        unwrapped += words;
        unwrapped += &" ".repeat(line.len() - words.len());
    }
    let mut cuts = vec![0];
    for (start, sentence) in unwrapped.split_sentence_bound_indices() {
        if start > 0 && !sentence.trim().is_empty() {
            cuts.push(start);
        }
        let mut last = 0;
        for (at, _) in sentence.match_indices([' ', '<']) {
            if at - last > LONG_SENTENCE {
                cuts.push(start + at);
                last = at;
            }
        }
    }
    cuts.push(text.len());
    cuts
}
