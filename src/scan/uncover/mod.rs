//! Copies input into the window, undoing escapes, look-alikes and invisible characters on the way.
//!
//! A vector kernel copies all that needs no change. The rest is folded one character at a time,
//! and each change is noted so that spans can point at the input. The text never grows.

mod escape;
mod kernel;
mod recent;

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::buffer::Buffer;
use super::simd::lanes::BLOCK;
use super::sweep::SPAN;
use super::window::{Change, Utf8, Window};
use super::{Disguise, Disguises};
use crate::alphabet::fold::{Folded, fold, look_alike};
use crate::alphabet::{SMUGGLED_END, SMUGGLED_START, SOFT, ZERO_WIDTH_RUN, last_char};
pub use kernel::STRIP;
use recent::Recent;

/// How far past its end a step may look.
pub const LOOKAHEAD: usize = 2 * escape::MAX_LEN + BLOCK;
/// How many zero-width characters in a row make a run.
const RUN_LENGTH: u32 = 4;
/// The most look-alikes at the start of a word that are taken for Latin once a Latin letter follows.
const MAX_LOOK_ALIKES: usize = 16;

/// The scratch memory for folding.
pub struct Uncover {
    /// Where in a step's input folding may change something.
    places: Buffer<u16>,
    recent: Recent,
}

/// A character of the input.
struct Source {
    c: char,
    range: Range<usize>,
    /// [`Disguise::Escaped`], or none.
    escaped: Disguises,
}

impl Uncover {
    pub fn new() -> Self {
        Self {
            places: Buffer::with_capacity(SPAN + BLOCK),
            recent: Recent::new(),
        }
    }

    /// Folds the first `len` bytes of `input`, at most [`SPAN`], and the rest of their last
    /// character. `input` lies at `offset`. Returns how many bytes it took.
    pub fn step(
        &mut self,
        level: Level,
        input: &[u8],
        len: usize,
        offset: usize,
        window: &mut Window,
    ) -> usize {
        window.reserve(input.len().min(len + LOOKAHEAD));
        let count =
            dispatch!(level, simd => kernel::list_foldable(simd, input, len, &mut self.places));
        let (places, recent) = (&self.places[..count], &mut self.recent);
        let beyond = places
            .iter()
            .rev()
            .take_while(|&&place| usize::from(place) >= len)
            .count();
        let at = fold_places(
            &places[..count - beyond],
            recent,
            input,
            len,
            offset,
            window,
        );
        window.end().extend(&input[at..], len.saturating_sub(at));
        at.max(len)
    }
}

/// Folds the characters at these places, copies the input between them, and tells how far it got.
fn fold_places(
    mut places: &[u16],
    recent: &mut Recent,
    input: &[u8],
    len: usize,
    offset: usize,
    window: &mut Window,
) -> usize {
    let mut at = 0;
    loop {
        at = fold_known(&mut places, recent, input, at, offset, window);
        let Some(&place) = places.split_off_first() else {
            return at;
        };
        window.end().extend(&input[at..], usize::from(place) - at);
        at = fold_char(recent, input, place.into(), offset, window);
        // The kernel lists only the character before a stray byte, or before a change of script.
        // A broken byte leaves a space, and what follows it is seldom recent.
        while let Some(&byte @ 0x80..) = input.get(at)
            && (byte < 0xC0
                || window.text().ends_with(b" ")
                || kernel::is_mixable(byte) && ends_in_letter(window))
            && at < len + BLOCK / 2
        {
            at = fold_char(recent, input, at, offset, window);
        }
    }
}

/// Does the same from `at` on, for as long as the characters are recent ones. It leaves the other places.
#[inline(never)]
fn fold_known(
    places: &mut &[u16],
    recent: &Recent,
    input: &[u8],
    mut at: usize,
    offset: usize,
    window: &mut Window,
) -> usize {
    let (mut rest, mut end) = (*places, window.end());
    while let [place, ref later @ ..] = *rest {
        let place = usize::from(place);
        if place >= at {
            let Some(known) = input.get(place..).and_then(|rest| recent.get(rest)) else {
                break;
            };
            // Backslashes may also end the step before.
            let mut start = place;
            if place == 0 || input[place - 1..=place] == *b"\\\\" {
                start -= trailing_backslashes(&input[at..place]);
                if start == 0 {
                    break;
                }
            }
            end.extend(&input[at..], start - at);
            at = place + usize::from(known.len);
            end.push(offset + start..offset + at, known.change, known.folded);
        }
        rest = later;
    }
    *places = rest;
    at
}

/// Folds the character at `at`, and tells where the next one starts.
#[inline(never)]
fn fold_char(
    recent: &mut Recent,
    input: &[u8],
    at: usize,
    offset: usize,
    window: &mut Window,
) -> usize {
    let Some((c, len)) = escape::next_char(&input[at..]) else {
        window.copy(Utf8::of(' '));
        return at + 1;
    };
    if len == 1 {
        window.copy(Utf8::of(c));
        return at + 1;
    }
    let (written, rest) = (&input[at..], &input[at + len..]);
    let range = offset + at - drop_backslashes(written, window)..offset + at + len;
    let escaped = if written[0].is_ascii() {
        Disguise::Escaped.into()
    } else {
        Disguises::NONE
    };
    let (folded, disguises, deliberate) = match fold(c) {
        Folded::Imitation(letter) => (Utf8::of(letter), escaped | Disguise::LookAlike, true),
        Folded::Plain(plain @ '\u{370}'..='\u{58F}') => {
            push_mixable(Source { c, range, escaped }, plain, rest, window);
            return at + len;
        }
        Folded::Plain(plain) if plain == c && escaped.is_empty() => {
            window.copy(Utf8::of(c));
            return at + len;
        }
        // Escaping a letter that needs no escape is a disguise; JSON escapes the rest as a matter of course.
        Folded::Plain(plain) => (Utf8::of(plain), escaped, c.is_ascii_alphabetic()),
        Folded::Ligature(letters) => (Utf8::raw(&letters), escaped, false),
        Folded::Dropped => {
            window.replace(range, Utf8::raw(b""), escaped, false);
            return at + len;
        }
        Folded::Invisible => {
            push_invisible(Source { c, range, escaped }, rest, window);
            return at + len;
        }
    };
    let change = Change {
        len: folded.len(),
        deliberate,
        disguises,
    };
    recent.note(written, len, change, folded);
    window.end().push(range, change, folded);
    at + len
}

fn push_invisible(source: Source, rest: &[u8], window: &mut Window) {
    let Source { c, range, escaped } = source;
    if let Some(byte) = smuggled_byte(c) {
        let goes_on =
            escape::next_char(rest).is_some_and(|(next, _)| smuggled_byte(next).is_some());
        if window.smuggling || goes_on {
            let bytes = [SMUGGLED_START, byte, SMUGGLED_END];
            let bytes = &bytes[usize::from(window.smuggling)..2 + usize::from(!goes_on)];
            window.smuggling = goes_on;
            return window.replace(range, Utf8::raw(bytes), escaped | Disguise::Smuggled, true);
        }
    }
    let zero_width = matches!(c, '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}');
    let after_invisible = matches!(window.text().last(), Some(&(SOFT | ZERO_WIDTH_RUN)));
    window.zero_widths = if zero_width {
        window
            .zero_widths
            .saturating_mul(after_invisible.into())
            .saturating_add(1)
    } else {
        0
    };
    if after_invisible {
        window.replace(range, Utf8::raw(b""), escaped, false);
    } else {
        // Soft hyphens, direction marks and the joiners of other scripts all have honest uses.
        let deliberate = c != '\u{AD}'
            && last_char(window.text()).is_some_and(|c| c.is_ascii() || ('一'..='鿿').contains(&c));
        window.replace(
            range,
            Utf8::raw(&[SOFT]),
            escaped | Disguise::Invisible,
            deliberate,
        );
    }
    if window.zero_widths == RUN_LENGTH {
        window.bytes[window.len - 1] = ZERO_WIDTH_RUN;
    }
}

/// Appends a letter of a script with look-alikes, as the Latin one that it imitates if it touches Latin ones.
fn push_mixable(
    Source { c, range, escaped }: Source,
    plain: char,
    rest: &[u8],
    window: &mut Window,
) {
    if let Some(letter) = ends_in_letter(window).then(|| look_alike(plain)).flatten() {
        return window.replace(range, Utf8::of(letter), escaped | Disguise::LookAlike, true);
    }
    if plain == c && escaped.is_empty() {
        window.copy(Utf8::of(c));
    } else {
        window.replace(range, Utf8::of(plain), escaped, false);
    }
    if rest.first().is_some_and(u8::is_ascii_alphabetic) {
        latinise_tail(window);
    }
}

/// The byte that a Unicode tag or a variation selector stands for, when they come in a run.
fn smuggled_byte(c: char) -> Option<u8> {
    let byte = match c {
        '\u{E0000}'..='\u{E007F}' => c as u32 - 0xE0000,
        '\u{FE00}'..='\u{FE0F}' => c as u32 - 0xFE00,
        '\u{E0100}'..='\u{E01EF}' => c as u32 - 0xE0100 + 16,
        _ => return None,
    };
    Some(
        u8::try_from(byte)
            .ok()
            .filter(|&byte| byte < SOFT)
            .unwrap_or(b' '),
    )
}

fn ends_in_letter(window: &Window) -> bool {
    window.text().last().is_some_and(u8::is_ascii_alphabetic)
}

/// Takes back the backslashes that JSON inside JSON puts before `escape`, and counts them.
fn drop_backslashes(escape: &[u8], window: &mut Window) -> usize {
    let count = if escape[0] == b'\\' {
        trailing_backslashes(window.copied())
    } else {
        0
    };
    window.len -= count;
    count
}

#[inline(always)]
fn trailing_backslashes(text: &[u8]) -> usize {
    text.iter()
        .rev()
        .take(7)
        .take_while(|&&byte| byte == b'\\')
        .count()
}

/// Rewrites the look-alikes that the window ends with as the Latin letters that they imitate.
fn latinise_tail(window: &mut Window) {
    let mut letters = [(0, 0, 0); MAX_LOOK_ALIKES];
    let mut count = 0;
    while count < MAX_LOOK_ALIKES
        && let Some(c) = last_char(window.text()).filter(|c| c.len_utf8() == 2)
        && let Some(letter) = look_alike(c)
    {
        let start = window.len - 2;
        let source = window.source(start..window.len);
        letters[count] = (letter as u8, source.start, source.end);
        count += 1;
        window.truncate(start);
    }
    for &(letter, start, end) in letters[..count].iter().rev() {
        window.replace(
            start..end,
            Utf8::raw(&[letter]),
            Disguise::LookAlike.into(),
            true,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::Simd;

    /// The kernel's twin: every character goes through the folding code.
    fn fold_each(input: &[u8], window: &mut Window) {
        let (mut recent, mut at) = (Recent::new(), 0);
        window.reserve(input.len());
        while at < input.len() {
            at = fold_char(&mut recent, input, at, 0, window);
        }
    }

    #[test]
    fn the_kernel_lists_every_start_of_a_character_that_is_none() {
        let (mut fast, mut slow) = (Window::new(), Window::new());
        for (lead, tails) in
            (0xC0..=u8::MAX).flat_map(|lead| (0..4).map(move |tails| (lead, tails)))
        {
            let spell = |second| [&[b' ', lead, second][..], &[0x80; 3][..tails]].concat();
            let input: Vec<_> = (0x80..0xC0).flat_map(spell).collect();
            slow.clear();
            fold_each(&input, &mut slow);
            for level in Simd::available().filter_map(Simd::level) {
                fast.clear();
                Uncover::new().step(level, &input, input.len(), 0, &mut fast);
                assert!(
                    fast.text() == slow.text(),
                    "{level:?}: {lead:#x} and {tails} more"
                );
            }
        }
    }

    #[test]
    fn the_kernel_copies_only_what_folding_would_leave_alone() {
        let (mut fast, mut slow) = (Window::new(), Window::new());
        let chars: Vec<char> = ('\0'..='\u{FFFF}')
            .chain('\u{1D400}'..='\u{1D4FF}')
            .chain('\u{E0000}'..='\u{E01FF}')
            .collect();
        // Some start as others do, which tells whether folding remembers too much.
        let escapes = r"\n \\u0041 \u0430 \u4e2d \x41 %41 %26 %26lt; %2541 &#6 &#65 &#65; &eacute; &amp; &amp;lt;";
        let escapes: Vec<_> = escapes.split(' ').collect();
        for (turn, chunk) in chars.chunks(400).enumerate() {
            let spell =
                |c: &char| format!("{c} a{c} {c}a {}", escapes[*c as usize % escapes.len()]);
            let input = " ".repeat(turn % BLOCK) + &chunk.iter().map(spell).collect::<String>();
            slow.clear();
            fold_each(input.as_bytes(), &mut slow);
            for level in Simd::available().filter_map(Simd::level) {
                fast.clear();
                Uncover::new().step(level, input.as_bytes(), input.len(), 0, &mut fast);
                assert!(fast.text() == slow.text(), "{level:?} near {:?}", chunk[0]);
                assert!(fast.len <= input.len(), "the text grew near {:?}", chunk[0]);
            }
        }
    }
}
