//! Keys and hashes of words.
//!
//! A *key* is the start of a word in one integer: six ASCII letters, four two-byte letters or two
//! wide characters. It is coarse, so that a vector kernel can prepare it: case and leetspeak vanish,
//! and so do a few bits of each non-ASCII byte.

use super::{byte_table, is_word_byte, plain_letter};

/// Set in the key bytes of an ASCII word.
pub const WORD: u8 = 0x40;
/// Set in the key bytes of all that is not ASCII.
pub const FOREIGN: u8 = 0x80;
/// Set in no key byte.
const UNUSED: u8 = 0x20;

/// The key byte for each byte of folded text. The sweep computes the same with vectors.
pub static KEY_BYTE: [u8; 256] = byte_table!(byte => match byte {
    _ if is_word_byte(byte) => plain_letter(byte) & 0x1F | WORD,
    ..0x80 => 0,
    // Cyrillic has its two cases under leads that differ in the last bit.
    0xD1 => 0xD0 & 0x1F | FOREIGN,
    _ => byte & 0x1F | FOREIGN,
});

const fn in_each_byte(bits: u8) -> u64 {
    u64::from_le_bytes([bits; 8])
}

const AFTER_SIX: u64 = (UNUSED as u64) << 48;

/// By a word's first key byte, the bits that must be set for its key to go on. Bit 4 tells the
/// leads of Cyrillic and Arabic from those of wide characters.
static GOES_ON: [u64; 256] = byte_table!(first => match (first & FOREIGN != 0, first & 0x10 != 0) {
    (false, _) => in_each_byte(WORD) | AFTER_SIX,
    (true, false) => in_each_byte(FOREIGN) | AFTER_SIX,
    (true, true) => in_each_byte(FOREIGN),
});

/// The key of the word that starts with these key bytes, the first lowest.
#[inline(always)]
pub fn key(bytes: u64) -> u64 {
    let stops = !bytes & GOES_ON[usize::from(bytes as u8)];
    // The signed shift keeps every byte when there is no stop, and else drops the one that holds it.
    // Words of two-byte letters stop at even bytes only, so never at the sign bit.
    bytes & ((stops ^ stops.wrapping_sub(1)) as i64 >> 8) as u64
}

/// The key of the word at the start of `text`.
pub fn key_of(text: impl IntoIterator<Item = u8>) -> u64 {
    let mut key_bytes = [0; 8];
    for (slot, byte) in key_bytes.iter_mut().zip(text) {
        *slot = KEY_BYTE[usize::from(byte)];
    }
    key(u64::from_le_bytes(key_bytes))
}

/// The part of a key that a lone wide character or a short stem fixes: its first three bytes.
pub fn head(key: u64) -> u64 {
    key & 0x1F_1F1F | 1 << 24
}

/// What stands beside a word. A word in a given setting is far rarer than the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    /// A mark that touches it, as in `<system` or `system:`.
    MarkBefore(u8),
    MarkAfter(u8),
    /// The key of the next word on that side.
    WordBefore(u64),
    WordAfter(u64),
}

impl Setting {
    /// The key of the word `key` in this setting. Its top bits serve as a hash.
    #[inline]
    pub fn around(self, key: u64) -> u64 {
        let (other, factor): (u64, u64) = match self {
            Self::MarkBefore(mark) => (mark.into(), 0xA076_1D64_78BD_642F),
            Self::MarkAfter(mark) => (mark.into(), 0xE703_7ED1_A0B4_28DB),
            Self::WordBefore(word) => (word, 0x8EBC_6AF0_9C88_C6E3),
            Self::WordAfter(word) => (word, 0x5899_65CC_7537_4CC3),
        };
        key.wrapping_mul(GOLDEN)
            .wrapping_add(other.wrapping_mul(factor))
    }
}

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// Tables that are indexed by a key or a phrase hash have this many slots.
pub const SLOTS: usize = 1 << 17;

/// The slot of a key.
#[inline(always)]
pub fn slot(key: u64) -> usize {
    (key.wrapping_mul(GOLDEN) >> (64 - SLOTS.ilog2())) as usize
}

/// Whether the sweep stops at this ASCII word: it has two bytes or more, and a letter in its first three.
pub fn is_swept(word: &[u8]) -> bool {
    word.len() >= 2 && word.iter().take(3).any(u8::is_ascii_alphabetic)
}

/// The running hash of a phrase's characters, without the gaps between them.
#[derive(Clone, Copy, Debug)]
pub struct PhraseHash {
    /// Blind to leetspeak.
    pub sound: u64,
    /// Tells leetspeak from the plain spelling.
    pub spelling: u32,
    pub chars: u32,
}

impl PhraseHash {
    pub const EMPTY: Self = Self {
        sound: GOLDEN,
        spelling: 0,
        chars: 0,
    };

    #[inline(always)]
    pub fn push_ascii(&mut self, byte: u8) {
        static PLAIN: [u8; 256] = byte_table!(byte => plain_letter(byte));
        self.mix(PLAIN[usize::from(byte)].into(), (byte | 0x20).into());
    }

    #[inline(always)]
    pub fn push(&mut self, c: char) {
        let lower = match c {
            'А'..='Я' | 'Α'..='Ω' => c as u32 + 0x20,
            'Ѐ'..='Џ' => c as u32 + 0x50,
            _ => c as u32,
        };
        self.mix(lower, lower);
    }

    #[inline(always)]
    fn mix(&mut self, sound: u32, spelling: u32) {
        self.sound = (self.sound.rotate_left(23) ^ u64::from(sound)).wrapping_mul(GOLDEN);
        self.spelling = self.spelling.wrapping_mul(33) ^ spelling;
        self.chars += 1;
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        (self.sound >> (64 - SLOTS.ilog2())) as usize
    }
}
