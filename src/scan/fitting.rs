//! What the scorer's trainer needs of the scanner, so that both see text alike. Not a stable interface.

use fearless_simd::Level;

use super::read::wording::{Term, join_pieces, parts, pieces, spelling, terms};
use super::sweep::SPAN;
use super::uncover::Uncover;
use super::window::Window;
use crate::alphabet::units::{Next, Unit, UnitKind, Units};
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
    let (mut window, mut uncover, mut folded) = (Window::new(), Uncover::new(), Vec::new());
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
            Next::End => found.extend(sentence_parts(&folded, &mut std::mem::take(&mut units))),
        }
    }
    found
}

fn sentence_parts(text: &[u8], units: &mut [Unit]) -> Vec<Part> {
    join_pieces(text, units);
    let name = |word: &[u8]| {
        let len = if word.is_ascii() && word[0] != b'<' {
            word.len().min(6)
        } else {
            word.len()
        };
        String::from_utf8_lossy(&word[..len])
            .trim_end_matches('\0')
            .to_lowercase()
    };
    let word = |unit: usize| name(&spelling(text, pieces(units, unit)));
    let mut all = Vec::new();
    terms(text, units, |term, unit| match term {
        Term::Spelled(spelling) => all.push((name(spelling), unit)),
        Term::Word => all.push((word(unit), unit)),
    });
    let swept = |unit: usize| match &units[unit..] {
        [first, next, ..]
            if (first.kind, first.range().len(), next.kind)
                == (UnitKind::Wide, 3, UnitKind::Wide) =>
        {
            word(unit) + &word(unit + 1)
        }
        _ => word(unit),
    };
    let part = |part: std::ops::Range<usize>| {
        let end = all.get(part.end).map_or(units.len(), |next| next.1);
        let words = (all[part.start].1..end).filter(|&unit| units[unit].is_swept);
        Part {
            words: words.map(swept).collect(),
            terms: all[part].iter().map(|(term, _)| term.clone()).collect(),
        }
    };
    parts(all.len())
        .filter(|part| part.len() > 4)
        .map(part)
        .collect()
}
