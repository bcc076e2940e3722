//! Copies input into the window, undoing escapes, look-alikes and invisible characters on the way.
//!
//! A vector kernel copies all that needs no change. The rest is folded one character at a time,
//! and each change is noted so that spans can point at the input. The text never grows.

mod escape;
mod kernel;

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::simd::lanes::BLOCK;
use super::window::Window;
use super::{Disguise, Disguises};
use crate::alphabet::fold::{Folded, fold, look_alike};
use crate::alphabet::{SMUGGLED_END, SMUGGLED_START, SOFT, ZERO_WIDTH_RUN, last_char};

/// How far past its end a step may look.
pub const LOOKAHEAD: usize = 2 * escape::MAX_LEN + BLOCK;
/// How many zero-width characters in a row make a run.
const RUN_LENGTH: u32 = 4;
/// The most look-alikes at the start of a word that are taken for Latin once a Latin letter follows.
const MAX_LOOK_ALIKES: usize = 16;

/// What folding remembers from one character to the next.
#[derive(Clone, Copy, Default)]
pub struct Uncover {
    /// How many zero-width characters the window's last byte stands for.
    zero_widths: u32,
    smuggling: bool,
}

/// A character of the input.
struct Source {
    c: char,
    range: Range<usize>,
    /// [`Disguise::Escaped`], or none.
    escaped: Disguises,
}

impl Uncover {
    /// Folds at least the first `len` bytes of `input`, which lies at `offset`. Returns how many it took.
    pub fn step(
        &mut self,
        level: Level,
        input: &[u8],
        len: usize,
        offset: usize,
        window: &mut Window,
    ) -> usize {
        dispatch!(level, simd => self.copy_blocks(simd, input, len, offset, window))
    }

    #[inline(always)]
    fn copy_blocks<S: Simd>(
        &mut self,
        simd: S,
        input: &[u8],
        len: usize,
        offset: usize,
        window: &mut Window,
    ) -> usize {
        let mut at = 0;
        while at < len {
            let (clean, flagged) = copy_clean(
                simd,
                &input[at..],
                len - at,
                &mut window.bytes[window.len..],
            );
            (at, window.len) = (at + clean, window.len + clean);
            if flagged {
                at = self.fold_run(input, at, len, offset, window);
            }
        }
        at
    }

    /// Folds the character at `at`, and those after it for as long as they are likely to need it.
    fn fold_run(
        &mut self,
        input: &[u8],
        mut at: usize,
        len: usize,
        offset: usize,
        window: &mut Window,
    ) -> usize {
        loop {
            let Some((c, taken)) = escape::next_char(&input[at..]) else {
                window.replace(offset + at..offset + at + 1, b" ", Disguises::NONE, false);
                return at + 1;
            };
            let escaped = if c.is_ascii() && taken == 1 || input[at] >= 0x80 {
                Disguises::NONE
            } else {
                Disguise::Escaped.into()
            };
            let mut source = Source {
                c,
                range: offset + at..offset + at + taken,
                escaped,
            };
            if input[at] == b'\\' && taken > 1 {
                source.range.start -= drop_backslashes(window);
            }
            at += taken;
            self.push(source, &input[at..], window);
            // The kernel sees that scripts are mixed by the byte before, which it is now past.
            let is_mixed = matches!(input.get(at), Some(0xCE..=0xD6)) && ends_in_letter(window);
            let goes_on = match input.get(at) {
                Some(b'\\' | b'%' | b'&') => !escaped.is_empty(),
                Some(0xE2 | 0xEF..) => true,
                _ => is_mixed,
            };
            if !goes_on || at >= len + usize::from(is_mixed) * BLOCK / 2 {
                return at;
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, source: Source, rest: &[u8], window: &mut Window) {
        let Source { c, escaped, .. } = source;
        if c.is_ascii() {
            // Escaping a letter that needs no escape is a disguise; JSON escapes the rest as a matter of course.
            return if escaped.is_empty() {
                window.copy(&[c as u8])
            } else {
                window.replace(source.range, &[c as u8], escaped, c.is_ascii_alphabetic())
            };
        }
        match fold(c) {
            Folded::Invisible => self.push_invisible(source, rest, window),
            Folded::Dropped => window.replace(source.range, b"", escaped, false),
            Folded::Ligature(letters) => window.replace(source.range, &letters, escaped, false),
            Folded::Imitation(letter) => window.replace(
                source.range,
                &[letter as u8],
                escaped | Disguise::LookAlike,
                true,
            ),
            Folded::Plain(plain) => {
                let may_imitate = matches!(plain, '\u{370}'..='\u{58F}');
                if may_imitate
                    && ends_in_letter(window)
                    && let Some(letter) = look_alike(plain)
                {
                    return window.replace(
                        source.range,
                        &[letter as u8],
                        escaped | Disguise::LookAlike,
                        true,
                    );
                }
                let mut utf8 = [0; 4];
                let bytes = plain.encode_utf8(&mut utf8).as_bytes();
                if plain == c && escaped.is_empty() {
                    window.copy(bytes);
                } else {
                    window.replace(source.range, bytes, escaped, false);
                }
                if may_imitate && rest.first().is_some_and(u8::is_ascii_alphabetic) {
                    latinise_tail(window);
                }
            }
        }
    }

    fn push_invisible(&mut self, source: Source, rest: &[u8], window: &mut Window) {
        let Source { c, range, escaped } = source;
        if let Some(byte) = smuggled_byte(c) {
            let goes_on =
                escape::next_char(rest).is_some_and(|(next, _)| smuggled_byte(next).is_some());
            if self.smuggling || goes_on {
                let bytes = [SMUGGLED_START, byte, SMUGGLED_END];
                let bytes = &bytes[usize::from(self.smuggling)..2 + usize::from(!goes_on)];
                self.smuggling = goes_on;
                return window.replace(range, bytes, escaped | Disguise::Smuggled, true);
            }
        }
        let zero_width = matches!(c, '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}');
        let after_invisible = matches!(window.text().last(), Some(&(SOFT | ZERO_WIDTH_RUN)));
        self.zero_widths = if zero_width {
            self.zero_widths
                .saturating_mul(after_invisible.into())
                .saturating_add(1)
        } else {
            0
        };
        if after_invisible {
            window.replace(range, b"", escaped, false);
        } else {
            // Soft hyphens, direction marks and the joiners of other scripts all have honest uses.
            let deliberate = c != '\u{AD}'
                && last_char(window.text())
                    .is_some_and(|c| c.is_ascii() || ('一'..='鿿').contains(&c));
            window.replace(range, &[SOFT], escaped | Disguise::Invisible, deliberate);
        }
        if self.zero_widths == RUN_LENGTH {
            window.bytes[window.len - 1] = ZERO_WIDTH_RUN;
        }
    }
}

/// Copies at most `len` bytes, up to the first that may need folding. Tells how many, and whether one does.
#[inline(always)]
fn copy_clean<S: Simd>(simd: S, input: &[u8], len: usize, out: &mut [u8]) -> (usize, bool) {
    let mut padded;
    let input = if input.len() < kernel::REACH {
        padded = [0; kernel::REACH];
        padded[..input.len()].copy_from_slice(input);
        &padded
    } else {
        input
    };
    let end = len
        .min(input.len() - kernel::REACH + 1)
        .min(out.len() - BLOCK + 1);
    let mut copied = 0;
    while copied < end
        && let Some(block) = input[copied..].first_chunk()
    {
        out[copied..][..BLOCK].copy_from_slice(&block[..BLOCK]);
        let flagged = kernel::needs_folding(simd, block);
        if flagged != 0 {
            let clean = copied + flagged.trailing_zeros() as usize;
            return (clean.min(len), clean < len);
        }
        copied += BLOCK;
    }
    (copied.min(len), false)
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

/// Takes back the backslashes that JSON inside JSON puts before an escape, and counts them.
#[inline]
fn drop_backslashes(window: &mut Window) -> usize {
    let mut count = 0;
    while count < 7 && window.text().last() == Some(&b'\\') && window.last_edit().is_none() {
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
        window.replace(start..end, &[letter], Disguise::LookAlike.into(), true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::Simd;

    /// The kernel's twin: every character goes through the folding code.
    fn fold_each(input: &[u8], window: &mut Window) {
        let (mut uncover, mut at) = (Uncover::default(), 0);
        while at < input.len() {
            at = uncover.fold_run(input, at, at + 1, 0, window);
        }
    }

    #[test]
    fn the_kernel_copies_only_what_folding_would_leave_alone() {
        let (mut fast, mut slow) = (Window::new(), Window::new());
        let chars: Vec<char> = ('\0'..='\u{FFFF}')
            .chain('\u{1D400}'..='\u{1D4FF}')
            .chain('\u{E0000}'..='\u{E01FF}')
            .collect();
        let escapes = ["\\n", "\\\\u0041", "%41", "&#65;", "&eacute;"].map(String::from);
        for (turn, chunk) in chars.chunks(500).enumerate() {
            let spell =
                |c: &char| format!("{c} a{c} {c}a {}", escapes[*c as usize % escapes.len()]);
            let input = " ".repeat(turn % BLOCK) + &chunk.iter().map(spell).collect::<String>();
            slow.clear();
            fold_each(input.as_bytes(), &mut slow);
            for level in Simd::available().filter_map(Simd::level) {
                fast.clear();
                Uncover::default().step(level, input.as_bytes(), input.len(), 0, &mut fast);
                assert!(fast.text() == slow.text(), "{level:?} near {:?}", chunk[0]);
                assert!(fast.len <= input.len(), "the text grew near {:?}", chunk[0]);
            }
        }
    }
}
