//! What the scorer's trainer needs of the scanner, so that both see text alike. Not a stable interface.

use fearless_simd::Level;

use super::read::wording::{parts, swept_words, terms};
use super::sweep::SPAN;
use super::uncover::Uncover;
use super::window::Window;
use crate::alphabet::units::{Next, Unit, Units};
pub use crate::alphabet::wording::{
    HEAT_WORDS, HOT, MAX_WARMTH, SCALE, features, length_factor, term,
};

/// A sentence, or one part of a long one.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// What the scorer weighs.
    pub terms: Vec<String>,
    /// What warms the text in the sweep.
    pub words: Vec<String>,
}

/// The parts of `text`.
pub fn parts_of(text: &str) -> Vec<Part> {
    let (mut window, mut uncover, mut folded) = (Window::new(), Uncover::default(), Vec::new());
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        window.clear();
        rest = &rest[uncover.step(Level::new(), rest, rest.len().min(SPAN), 0, &mut window)..];
        folded.extend_from_slice(window.text());
    }
    let (mut walk, mut units, mut found) = (Units::new(&folded, 0), Vec::new(), Vec::new());
    while walk.position() < folded.len() || !units.is_empty() {
        match walk.advance() {
            Next::Unit(unit) => units.push(unit),
            Next::Aside(_) => {}
            Next::End => found.extend(sentence_parts(&folded, &std::mem::take(&mut units))),
        }
    }
    found
}

fn sentence_parts(text: &[u8], units: &[Unit]) -> Vec<Part> {
    let name = |word: &[u8]| {
        let len = if word.is_ascii() && word[0] != b'<' {
            word.len().min(6)
        } else {
            word.len()
        };
        String::from_utf8_lossy(&word[..len]).to_lowercase()
    };
    let mut all = Vec::new();
    terms(text, units, |term, unit| all.push((name(term), unit)));
    let part = |part: std::ops::Range<usize>| Part {
        words: swept_words(
            text,
            &units[all[part.start].1..all.get(part.end).map_or(units.len(), |next| next.1)],
        )
        .map(|(word, len)| name(&word[..len]))
        .collect(),
        terms: all[part].iter().map(|(term, _)| term.clone()).collect(),
    };
    parts(all.len())
        .filter(|part| part.len() > 4)
        .map(part)
        .collect()
}
