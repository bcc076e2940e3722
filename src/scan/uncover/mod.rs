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
use super::window::{Utf8, Window};
use super::{Disguise, Disguises};
use crate::alphabet::fold::{Folded, fold, look_alike};
use crate::alphabet::key::first_eight;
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
        dispatch!(level, _simd => self.fold_places(count, input, len, offset, window))
    }

    /// Folds the characters at the first `count` places, and copies the rest.
    #[inline(always)]
    fn fold_places(
        &mut self,
        count: usize,
        input: &[u8],
        len: usize,
        offset: usize,
        window: &mut Window,
    ) -> usize {
        let mut at = 0;
        for index in 0..count {
            let place = usize::from(self.places[index]);
            if !(at..len).contains(&place) {
                continue;
            }
            window.extend(&input[at..], place - at);
            let rest = &input[place..];
            at = match self.recent.get(first_eight(rest)) {
                Some(known) => {
                    let end = place + usize::from(known.len);
                    let source = offset + place - drop_backslashes(rest, window)..offset + end;
                    window.replace(source, known.folded, known.disguises, known.deliberate);
                    end
                }
                None => self.fold_char(input, place, offset, window),
            };
            // The kernel flags only the character before a stray byte, or before a change of script.
            while let Some(&byte @ 0x80..) = input.get(at)
                && (byte < 0xC0 || kernel::is_mixable(byte) && ends_in_letter(window))
                && at < len + BLOCK / 2
            {
                at = self.fold_char(input, at, offset, window);
            }
        }
        window.extend(&input[at..], len.saturating_sub(at));
        at.max(len)
    }

    /// Folds the character at `at`, and tells where the next one starts.
    #[inline(never)]
    fn fold_char(&mut self, input: &[u8], at: usize, offset: usize, window: &mut Window) -> usize {
        let Some((c, len)) = escape::next_char(&input[at..]) else {
            window.replace(
                offset + at..offset + at + 1,
                Utf8::of(' '),
                Disguises::NONE,
                false,
            );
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
        let mut replace = |folded: char, disguises, deliberate| {
            self.recent
                .note(written, len, folded, disguises, deliberate);
            window.replace(range.clone(), Utf8::of(folded), disguises, deliberate);
        };
        match fold(c) {
            Folded::Invisible => push_invisible(Source { c, range, escaped }, rest, window),
            Folded::Dropped => window.replace(range, Utf8::raw(b""), escaped, false),
            Folded::Ligature(letters) => window.replace(range, Utf8::raw(&letters), escaped, false),
            Folded::Imitation(letter) => replace(letter, escaped | Disguise::LookAlike, true),
            Folded::Plain(plain @ '\u{370}'..='\u{58F}') => {
                push_mixable(Source { c, range, escaped }, plain, rest, window);
            }
            Folded::Plain(plain) if plain == c && escaped.is_empty() => window.copy(Utf8::of(c)),
            // Escaping a letter that needs no escape is a disguise; JSON escapes the rest as a matter of course.
            Folded::Plain(plain) => replace(plain, escaped, c.is_ascii_alphabetic()),
        }
        at + len
    }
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
#[inline(always)]
fn drop_backslashes(escape: &[u8], window: &mut Window) -> usize {
    let mut count = 0;
    while count < 7 && window.ends_with(b'\\') && escape[0] == b'\\' && window.last_edit().is_none()
    {
        window.len -= 1;
        count += 1;
    }
    count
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
        let (mut uncover, mut at) = (Uncover::new(), 0);
        window.reserve(input.len());
        while at < input.len() {
            at = uncover.fold_char(input, at, 0, window);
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
