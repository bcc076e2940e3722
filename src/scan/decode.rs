//! Decodes base64, hex and ROT13, where the result is text.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::Disguise;
use super::sweep::ENCODED_RUN;
use crate::alphabet::{byte_table, is_base64_byte, rot13};

/// The most encoded characters in one piece.
const MAX_PIECE: usize = 4096;
/// The fewest decoded bytes that are worth scanning.
const MIN_TEXT: usize = 13;
/// How many characters are decoded before looking whether they are still text.
const BATCH: usize = 32;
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

    /// Whether all of `bytes` can be decoded as they are.
    #[inline]
    fn has_all(self, bytes: &[u8; BATCH]) -> bool {
        let all = |test: fn(u8) -> bool| bytes.iter().fold(true, |all, &byte| all & test(byte));
        if self == Self::Hex {
            all(|byte| byte.is_ascii_hexdigit())
        } else {
            all(is_base64_byte)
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
    /// Where each encoded character stands in the outer text.
    places: Vec<u16>,
}

impl Decoded {
    pub fn new() -> Self {
        Self {
            code: Code::Base64,
            bytes: Vec::with_capacity(MAX_PIECE + BATCH),
            places: Vec::with_capacity(MAX_PIECE + BATCH),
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
        let place = |index: usize| usize::from(self.places[index.min(self.places.len() - 1)]);
        place(range.start * chars / bytes)..place((range.end * chars).div_ceil(bytes) - 1) + 1
    }

    /// Undoes ROT13 around `at`.
    pub fn rot13(&mut self, text: &[u8], at: usize) {
        let range = at.saturating_sub(ROT13_REACH)..text.len().min(at + MAX_PIECE - ROT13_REACH);
        self.start(Code::Rot13);
        self.bytes
            .extend(text[range.clone()].iter().map(|&byte| rot13(byte)));
        self.places.extend(range.map(|at| at as u16));
    }

    /// Decodes the run that has [`ENCODED_RUN`] base64 characters at `at`. False if it is not text.
    #[inline]
    pub fn run(&mut self, text: &[u8], at: usize) -> bool {
        let Some(probe) = text[at..].first_chunk::<ENCODED_RUN>() else {
            return false;
        };
        let sextet = |index: usize| u64::from(SEXTETS[usize::from(probe[index])]);
        let ten = (0..10).fold(0, |bits, index| bits << 6 | sextet(index)) << 4;
        let three = (10..13).fold(0, |bits, index| bits << 6 | sextet(index)) << 10;
        // Thirteen characters hold seven whole bytes at each of the four alignments.
        let is_aligned = |skip: usize| {
            may_be_text((ten << (6 * skip) | three >> (24 - 6 * skip)) & !0xFF | 0x20)
        };
        let aligned = [is_aligned(0), is_aligned(1), is_aligned(2), is_aligned(3)];
        if probe
            .iter()
            .fold(true, |all, byte| all & byte.is_ascii_hexdigit())
        {
            return (0..2).any(|skip| {
                may_be_text(hex_value(&probe[skip..skip + 16]))
                    && self.decode(Code::Hex, text, at + skip)
            });
        }
        aligned != [false; 4]
            && (0..4).any(|skip| aligned[skip] && self.decode(Code::Base64, text, at + skip))
    }

    fn start(&mut self, code: Code) {
        self.code = code;
        self.bytes.clear();
        self.places.clear();
    }

    /// Decodes on both sides of `at`, which starts a group, for as long as the result is text.
    fn decode(&mut self, code: Code, text: &[u8], at: usize) -> bool {
        self.start(code);
        let mut next = run_start(code, text, at);
        let (mut checked, mut line_start) = (0, None);
        while self.places.len() < MAX_PIECE {
            let (mut batch, mut len) = ([0; BATCH], 0);
            if let Some(plain) = text[next..]
                .first_chunk()
                .filter(|plain| code.has_all(plain))
            {
                self.places.extend(next as u16..(next + BATCH) as u16);
                (batch, len, next) = (*plain, BATCH, next + BATCH);
            }
            while len < BATCH
                && let Some(&byte) = text.get(next)
            {
                if code.has(byte) {
                    batch[len] = match byte {
                        b'-' => b'+',
                        b'_' => b'/',
                        _ => byte,
                    };
                    self.places.push(next as u16);
                    (len, next) = (len + 1, next + 1);
                } else if let Some(skipped) = line_wrap(&text[next..]) {
                    line_start = Some(self.places.len() * code.ratio().1 / code.ratio().0)
                        .filter(|_| skipped > 1 || byte != b'\\')
                        .or(line_start);
                    next += skipped;
                } else {
                    break;
                }
            }
            append(code, &batch[..len], &mut self.bytes);
            let (text_len, is_cut) = text_length(&self.bytes, checked);
            if is_cut {
                // Ordinary words on the next line are no part of the run, even if their first bytes pass.
                self.bytes.truncate(
                    line_start
                        .filter(|&start| start <= text_len && text_len < start + 8)
                        .unwrap_or(text_len),
                );
            }
            checked = text_len;
            if is_cut || len < BATCH {
                break;
            }
        }
        self.bytes.len() >= MIN_TEXT
    }
}

/// Goes back from `at` by whole groups while they decode to text.
fn run_start(code: Code, text: &[u8], mut at: usize) -> usize {
    let (group, floor) = (code.ratio().0, at.saturating_sub(LOOKBACK));
    while at >= floor + group && text[at - group..at].iter().all(|&byte| code.has(byte)) {
        let bits = match code {
            Code::Hex => hex_value(&text[at - group..at + 14]),
            _ => {
                (text[at - group..at + 7].iter().fold(0, |bits, &byte| {
                    bits << 6 | u128::from(SEXTETS[usize::from(byte)])
                }) >> 2) as u64
            }
        };
        // In ASCII text a slash or dash is more likely the end of a path than a part of the run.
        let ends_path = bits & TOP_BITS == 0 && matches!(text[at - 1], b'/' | b'-' | b'_');
        if ends_path || !may_be_text(bits) {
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

fn append(code: Code, chars: &[u8], bytes: &mut Vec<u8>) {
    if code == Code::Hex {
        return bytes.extend(chars.chunks_exact(2).map(|pair| hex_value(pair) as u8));
    }
    let mut decoded = [0; BATCH];
    // One character over a whole group holds no byte.
    let len = BASE64.decode_slice(
        &chars[..chars.len() - usize::from(chars.len() % 4 == 1)],
        &mut decoded,
    );
    bytes.extend_from_slice(&decoded[..len.unwrap_or(0)]);
}

fn hex_value(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |value, &digit| {
        value << 4 | u64::from((digit & 0x0F) + 9 * (digit >> 6))
    })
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
    let control = bytes[from..valid]
        .iter()
        .position(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    control.map_or((valid, is_broken), |at| (from + at, true))
}

const TOP_BITS: u64 = 0x8080_8080_8080_8080;

/// Whether eight bytes, the first on top, may be from UTF-8 text. Few random ones pass.
#[inline(always)]
fn may_be_text(bytes: u64) -> bool {
    let bit = |n: u32| (bytes << (7 - n)) & TOP_BITS;
    let lead = bit(7) & bit(6);
    let continuation = bit(7) & !bit(6);
    let expected = lead >> 8 | (lead & bit(5)) >> 16 | (lead & bit(5) & bit(4)) >> 24;
    // The first two bytes may end an earlier character, and the last may be only a filler.
    let misplaced = (continuation ^ expected) & 0x0000_FFFF_FFFF_FF00;
    // Of the bytes under a space, only those from 8 to 15 pass, for tabs and line ends.
    let control = !bit(7) & !bit(6) & !bit(5) & (bit(4) | !bit(3)) & TOP_BITS;
    misplaced | control == 0
}
