//! The decoders: a text scores no less for being encoded.

use prompt_defense::Disguise;

use super::choice;
use super::codes::{ENCODINGS, ESCAPES};
use super::scanner::{assert_sound, report};

/// The lengths of text that are decoded, and decoded in one piece.
const LENGTHS: std::ops::Range<usize> = 24..1500;

/// What is suspicious when plain is suspicious in each code, and every report is sound.
pub fn decode(input: &[u8]) {
    // A control character ends a decoded text, and escapes are undone only so many times over.
    let is_kept = |c: &char| (!c.is_control() || *c == '\n') && !"\\%&\u{FFFD}".contains(*c);
    let text = String::from_utf8_lossy(input);
    let text: String = text.chars().filter(is_kept).collect();
    let plain = report(&text);
    let disguises = plain.hits().flat_map(|hit| hit.disguises().iter());
    let is_disguised = disguises.into_iter().any(|it| it != Disguise::HiddenMarkup);
    let must_show = plain.is_suspicious() && !is_disguised && LENGTHS.contains(&text.len());

    let choice = choice(input);
    for codes in [&ENCODINGS[..], &ESCAPES] {
        let (name, encode) = codes[choice % codes.len()];
        let encoded = " ".repeat(choice % 67) + &encode(&text);
        let found = report(&encoded);
        assert_sound(&found, encoded.as_bytes());
        let is_lost = must_show && !found.is_suspicious();
        assert!(!is_lost, "{plain:?} became {found:?} in {name}");
    }
}
