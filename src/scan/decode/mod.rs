//! Decodes base64, hex and ROT13, where the result is text.

mod probe;

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::Disguise;
use super::simd::masks::set_bits;
use super::sweep::ENCODED_RUN;
use crate::alphabet::{byte_table, is_base64_byte, rot13, run_len};
pub use probe::{Guess, probe};
use probe::{TOP_BITS, hex_bytes, hex_value, unlike_text};

/// The most encoded characters in one piece.
const MAX_PIECE: usize = 4096;
/// The fewest decoded bytes that are worth scanning.
const MIN_TEXT: usize = 13;
/// How many characters are decoded before looking whether they are still text: first few, then many.
const FIRST_BATCH: usize = 32;
const BATCH: usize = 512;
/// How far before the probed place a run is followed.
const LOOKBACK: usize = 256;
/// How far before a telltale word ROT13 is undone.
const ROT13_REACH: usize = 320;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const NO_DIGIT: u8 = u8::MAX;

/// The value of each character in either base64 alphabet.
static SEXTETS: [u8; 256] = byte_table!(byte => match byte {
    b'A'..=b'Z' => byte - b'A',
    b'a'..=b'z' => byte - b'a' + 26,
    b'0'..=b'9' => byte - b'0' + 52,
    b'+' | b'-' => 62,
    b'/' | b'_' => 63,
    _ => NO_DIGIT,
});

/// A way of writing bytes as characters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Code {
    Base64,
    Hex,
    Rot13,
}

impl Code {
    /// How many characters make how many bytes.
    fn ratio(self) -> (usize, usize) {
        match self {
            Self::Base64 => (4, 3),
            Self::Hex => (2, 1),
            Self::Rot13 => (1, 1),
        }
    }

    /// How many of the first `bytes` can be decoded as they are.
    #[inline]
    fn plain_len(self, bytes: &[u8]) -> usize {
        if self == Self::Hex {
            run_len(bytes, |byte| byte.is_ascii_hexdigit())
        } else {
            run_len(bytes, is_base64_byte)
        }
    }

    fn has(self, byte: u8) -> bool {
        if self == Self::Hex {
            byte.is_ascii_hexdigit()
        } else {
            SEXTETS[usize::from(byte)] != NO_DIGIT
        }
    }
}

/// One decoded piece of text.
pub struct Decoded {
    code: Code,
    pub bytes: Vec<u8>,
    /// How many characters were decoded, and for each unbroken run of them its first's number and place.
    chars: usize,
    runs: Vec<(u16, u16)>,
    /// Whether the text may go on where the piece or the outer text ends.
    pub may_go_on: bool,
}

impl Decoded {
    pub fn new() -> Self {
        Self {
            code: Code::Base64,
            bytes: Vec::with_capacity(MAX_PIECE + BATCH),
            chars: 0,
            runs: Vec::with_capacity(MAX_PIECE + BATCH),
            may_go_on: false,
        }
    }

    pub fn disguise(&self) -> Disguise {
        match self.code {
            Code::Base64 => Disguise::Base64,
            Code::Hex => Disguise::Hex,
            Code::Rot13 => Disguise::Rot13,
        }
    }

    /// The outer text that became `range` of the decoded bytes.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        let (chars, bytes) = self.code.ratio();
        self.place(range.start * chars / bytes)
            ..self.place((range.end * chars).div_ceil(bytes) - 1) + 1
    }

    /// Where the character with this number stands in the outer text, or else the last.
    fn place(&self, index: usize) -> usize {
        let index = index.min(self.chars - 1);
        let (first, place) = self.runs[self
            .runs
            .partition_point(|&(first, _)| usize::from(first) <= index)
            - 1];
        usize::from(place) + index - usize::from(first)
    }

    fn take(&mut self, places: Range<usize>) {
        self.runs.push((self.chars as u16, places.start as u16));
        self.chars += places.len();
    }

    /// Decodes the text at `at`. False if the guess gives no text.
    pub fn run(&mut self, text: &[u8], at: usize, guess: Guess) -> bool {
        let (code, skips) = match guess {
            Guess::Base64(skips) => (Code::Base64, skips),
            Guess::Hex(skips) => (Code::Hex, skips),
            Guess::Rot13 => {
                let range =
                    at.saturating_sub(ROT13_REACH)..text.len().min(at + MAX_PIECE - ROT13_REACH);
                self.start(Code::Rot13);
                self.bytes
                    .extend(text[range.clone()].iter().map(|&byte| rot13(byte)));
                self.take(range);
                return true;
            }
        };
        set_bits(skips.into()).any(|skip| self.decode(code, text, at + skip))
    }

    fn start(&mut self, code: Code) {
        self.code = code;
        self.bytes.clear();
        self.runs.clear();
        (self.chars, self.may_go_on) = (0, true);
    }

    /// Decodes on both sides of `at`, which starts a group, for as long as the result is text.
    fn decode(&mut self, code: Code, text: &[u8], at: usize) -> bool {
        self.start(code);
        let mut next = run_start(code, text, at);
        let mut checked = 0;
        let (mut batch, mut room) = ([0; BATCH], FIRST_BATCH);
        while self.chars < MAX_PIECE {
            let mut len = 0;
            while len < room
                && let Some(&byte) = text.get(next)
            {
                let plain = code.plain_len(&text[next..text.len().min(next + room - len)]);
                if plain > 0 {
                    batch[len..][..plain].copy_from_slice(&text[next..][..plain]);
                    self.take(next..next + plain);
                    (len, next) = (len + plain, next + plain);
                } else if code.has(byte) {
                    batch[len] = if byte == b'-' { b'+' } else { b'/' };
                    self.take(next..next + 1);
                    (len, next) = (len + 1, next + 1);
                } else if let Some(skipped) = line_wrap(&text[next..]) {
                    next += skipped;
                } else {
                    break;
                }
            }
            self.append(&batch[..len]);
            let (text_len, is_cut) = text_length(&self.bytes, checked);
            let ends_as_word = len % code.ratio().0 != 0
                && text.get(next).is_some_and(|byte| b" ,:;.!?".contains(byte));
            if is_cut || ends_as_word {
                // Ordinary words on the next line are no part of the run, even if their first bytes pass.
                self.bytes
                    .truncate(self.line_start_near(text, text_len).unwrap_or(text_len));
            }
            checked = text_len;
            if is_cut || len < room {
                self.may_go_on = !is_cut && next + 2 * ENCODED_RUN > text.len();
                break;
            }
            room = BATCH.min(4 * room).min(MAX_PIECE - self.chars);
        }
        self.bytes.len() >= MIN_TEXT
    }

    fn append(&mut self, chars: &[u8]) {
        if self.code == Code::Hex {
            return self
                .bytes
                .extend(chars.chunks_exact(2).map(|pair| hex_value(pair) as u8));
        }
        // One character over a whole group holds no byte. All are of the alphabet, so this cannot fail.
        let chars = &chars[..chars.len() - usize::from(chars.len() % 4 == 1)];
        let _ = BASE64.decode_vec(chars, &mut self.bytes);
    }

    /// The decoded byte at which a line of `text` starts, if that is at `end` or fewer than eight before.
    fn line_start_near(&self, text: &[u8], end: usize) -> Option<usize> {
        let (chars, bytes) = self.code.ratio();
        let last = self.chars.min(((end + 1) * chars).div_ceil(bytes));
        let starts = (1..last)
            .rev()
            .map(|index| (index * bytes / chars, self.place(index - 1)));
        let mut near = starts.take_while(|&(start, _)| end < start + 8);
        near.find(|&(_, before)| matches!(text[before + 1], b'\r' | b'\n'))
            .map(|(start, _)| start)
    }
}

/// Goes back from `at` by whole groups while they decode to text.
fn run_start(code: Code, text: &[u8], mut at: usize) -> usize {
    let (group, floor) = (code.ratio().0, at.saturating_sub(LOOKBACK));
    // The first eight bytes from so many groups before `at`, if these may be text.
    let text_from = |at: usize, groups: usize| {
        let start = at
            .checked_sub(groups * group)
            .filter(|&start| start >= floor)?;
        let bits = match code {
            _ if !text[start..at].iter().all(|&byte| code.has(byte)) => return None,
            Code::Hex => hex_bytes(text[start..].first_chunk()?),
            _ => {
                let sextets = text[start..start + 11]
                    .iter()
                    .map(|&byte| SEXTETS[usize::from(byte)]);
                (sextets.fold(0, |bits, sextet| bits << 6 | u128::from(sextet)) >> 2) as u64
            }
        };
        (unlike_text(bits) == 0).then_some(bits)
    };
    while let Some(bits) = text_from(at, 1) {
        // In ASCII text a slash or dash is more likely the end of a path, unless more text comes before it.
        let may_end_path = bits & TOP_BITS == 0 && matches!(text[at - 1], b'/' | b'-' | b'_');
        if may_end_path && text_from(at, 3).is_none_or(|bits| bits & TOP_BITS != 0) {
            break;
        }
        at -= group;
    }
    at
}

/// The length of the line end, with the next line's indent, or of the JSON backslash that `text` starts with.
fn line_wrap(text: &[u8]) -> Option<usize> {
    let rest = match text {
        [b'\\', b'/', ..] => return Some(1),
        [b'\r', b'\n', rest @ ..] | [b'\n', rest @ ..] => rest,
        _ => return None,
    };
    let indent = rest
        .iter()
        .take(16)
        .take_while(|byte| matches!(byte, b' ' | b'\t' | b'>'))
        .count();
    rest.get(indent)
        .filter(|&&byte| Code::Base64.has(byte))
        .map(|_| text.len() - rest.len() + indent)
}

/// How much of `bytes` is text, given that the first `checked` are, and whether something else follows.
fn text_length(bytes: &[u8], checked: usize) -> (usize, bool) {
    // A piece may start in the middle of a character.
    let from = checked.max(
        bytes
            .iter()
            .take(3)
            .take_while(|&&byte| byte & 0xC0 == 0x80)
            .count(),
    );
    let (valid, is_broken) = match str::from_utf8(&bytes[from..]) {
        Ok(_) => (bytes.len(), false),
        Err(error) => (from + error.valid_up_to(), error.error_len().is_some()),
    };
    let is_text = |byte: u8| {
        (byte >= b' ') & (byte != 0x7F)
            | (byte == b'\t')
            | (byte == b'\n')
            | (byte == 0x0C)
            | (byte == b'\r')
    };
    let len = from + run_len(&bytes[from..valid], is_text);
    (len, is_broken || len < valid)
}
