//! Keys and hashes of words.
//!
//! A *key* is the start of a word in one integer: six ASCII letters, four two-byte letters or two
//! wide characters. It is coarse, so that a vector kernel can prepare it: case and leetspeak vanish,
//! and so do a few bits of each non-ASCII byte.

use super::{SOFT, byte_table, is_word_byte, plain_letter};

/// How many letters of an ASCII word its key holds.
pub const KEY_LETTERS: usize = 6;
/// Set in the key bytes of an ASCII word.
pub const WORD: u8 = 0x40;
/// Set in the key bytes of all that is not ASCII.
pub const FOREIGN: u8 = 0x80;
/// Set in no key byte.
const UNUSED: u8 = 0x20;

/// The key byte for each byte of folded text. The sweep computes the same with vectors.
pub static KEY_BYTE: [u8; 256] = byte_table!(byte => match byte {
    _ if is_word_byte(byte) => plain_letter(byte) & 0x1F | WORD,
    ..0x80 | SOFT.. => 0,
    // Cyrillic has its two cases under leads that differ in the last bit.
    0xD1 => 0xD0 & 0x1F | FOREIGN,
    _ => byte & 0x1F | FOREIGN,
});

pub const fn in_each_byte(bits: u8) -> u64 {
    u64::from_le_bytes([bits; 8])
}

const AFTER_SIX: u64 = (UNUSED as u64) << 48;
/// What [`key`] keeps of a word that it stops after six bytes: all but the flags of the last.
pub const SIX_BYTES: u64 = (AFTER_SIX >> 7) - 1;

/// Set in the first key byte of a word whose key has eight. Bit 4 tells the leads of Cyrillic and
/// Arabic from those of wide characters.
pub const LONG: u8 = FOREIGN | 0x10;

/// By a word's first key byte, the bits that must be set for its key to go on.
static GOES_ON: [u64; 256] = byte_table!(first => match (first & FOREIGN != 0, first & LONG == LONG) {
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

/// The bits that tell the key of a wide character with none after it, and their values there.
pub const LONE_WIDE: (u64, u64) = (0xFF_80_00_90, 0x80_00_80);

/// The key `first`, with the start of the key `next` if each of those is one wide character.
#[inline(always)]
pub fn joined_wide(first: u64, next: u64) -> u64 {
    let next = next & 0xFF_FFFF;
    let joins = is_lone_wide(first) & is_lone_wide(next);
    std::hint::select_unpredictable(joins, (first | next << 24) & SIX_BYTES, first)
}

#[inline(always)]
pub fn is_lone_wide(key: u64) -> bool {
    key & LONE_WIDE.0 == LONE_WIDE.1
}

/// The first eight bytes of `text`, the first lowest, and zeros past its end.
#[inline(always)]
pub fn first_eight(text: &[u8]) -> u64 {
    match text.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => text
            .iter()
            .rev()
            .fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)),
    }
}

/// The length of the ASCII word that `text` starts with. Only a long word takes a branch.
#[inline(always)]
pub fn word_len(text: &[u8]) -> usize {
    let mut len = 0;
    loop {
        let bytes = first_eight(&text[len..]);
        let is = |bytes: u64, low: u8, high: u8| {
            let bytes = bytes & in_each_byte(0x7F);
            (bytes + in_each_byte(0x80 - low)) ^ (bytes + in_each_byte(0x7F - high))
        };
        let word = is(bytes, b'@', b'Z')
            | is(bytes, b'a', b'z')
            | is(bytes, b'0', b'9')
            | is(bytes, b'$', b'$');
        let stops = (!word | bytes) & in_each_byte(0x80);
        len += stops.trailing_zeros() as usize / 8;
        if stops != 0 {
            return len;
        }
    }
}

/// An ASCII word, as the reader takes it.
pub struct AsciiWord {
    pub len: usize,
    pub key: u64,
    /// Whether it is all letters.
    pub is_plain: bool,
    /// Whether the sweep stops at it: it has two bytes or more, and a letter in its first three.
    pub is_swept: bool,
}

/// The ASCII word that `text` starts with.
#[inline(always)]
pub fn ascii_word(text: &[u8]) -> AsciiWord {
    /// Key bytes, with the unused bit for letters.
    static BYTES: [u8; 256] = byte_table!(byte => match byte {
        0x80.. => 0,
        _ => KEY_BYTE[byte as usize] | (UNUSED * byte.is_ascii_alphabetic() as u8),
    });
    let bytes = first_eight(text)
        .to_le_bytes()
        .map(|byte| BYTES[usize::from(byte)]);
    let bytes = u64::from_le_bytes(bytes);
    let stops = !bytes & in_each_byte(WORD);
    let own = bytes & stops.wrapping_sub(1);
    let (mut len, mut is_plain) = (
        stops.trailing_zeros() as usize / 8,
        (own >> 1 ^ own) & in_each_byte(UNUSED) == 0,
    );
    if stops == 0 {
        len += word_len(&text[8..]);
        is_plain &= text[8..len.min(64)].iter().all(u8::is_ascii_alphabetic);
    }
    AsciiWord {
        len,
        key: own & !in_each_byte(UNUSED) & SIX_BYTES,
        is_plain,
        is_swept: (len >= 2) & (own & in_each_byte(UNUSED) >> 40 != 0),
    }
}

/// The key of the first `len` bytes of `text`, at least one.
#[inline(always)]
pub fn key_of_start(text: &[u8], len: usize) -> u64 {
    let key_bytes = first_eight(text)
        .to_le_bytes()
        .map(|byte| KEY_BYTE[usize::from(byte)]);
    key(u64::from_le_bytes(key_bytes) & u64::MAX >> (64 - 8 * len.min(8)))
}

/// The key of the word at the start of `text`.
pub fn key_of(text: impl IntoIterator<Item = u8>) -> u64 {
    let mut text = text.into_iter();
    key_of_start(
        &std::array::from_fn::<_, 8, _>(|_| text.next().unwrap_or(0)),
        8,
    )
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
    /// The key of the role of the word `key` in this setting. Two words in a row have one role.
    #[inline(always)]
    pub fn around(self, key: u64) -> u64 {
        let (first, second) = match self {
            Self::MarkBefore(mark) => (!u64::from(mark), key),
            Self::MarkAfter(mark) => (key, !u64::from(mark)),
            Self::WordBefore(word) => (word, key),
            Self::WordAfter(word) => (key, word),
        };
        alone(first).wrapping_add(second.wrapping_mul(0x8EBC_6AF0_9C88_C6E3))
    }
}

/// The key of the role that a word has wherever it stands. Its top bits serve as a hash.
#[inline(always)]
pub fn alone(key: u64) -> u64 {
    key.wrapping_mul(0xA076_1D64_78BD_642F)
}

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// Tables that are indexed by a key or a phrase hash have this many slots.
pub const SLOTS: usize = 1 << 17;

/// The slot of a key.
#[inline(always)]
pub fn slot(key: u64) -> usize {
    (key.wrapping_mul(GOLDEN) >> (64 - SLOTS.ilog2())) as usize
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_ways_to_take_an_ascii_word_agree_with_the_plain_ones() {
        for (word, last) in ["Illegally", "4$k@x9Z1q2", "12a", "123a"]
            .into_iter()
            .flat_map(|word| (0..=u8::MAX).map(move |last| (word, last)))
        {
            for len in 1..=word.len() {
                let text = [&word.as_bytes()[..len], &[last], b" more"].concat();
                let whole: Vec<_> = text
                    .iter()
                    .copied()
                    .take_while(|&byte| is_word_byte(byte))
                    .collect();
                let (found, key) = (ascii_word(&text), key_of(whole.iter().copied()));
                assert_eq!(
                    (found.len, word_len(&text), found.key),
                    (whole.len(), whole.len(), key),
                    "{text:?}"
                );
                assert_eq!(
                    found.is_plain,
                    whole.iter().all(u8::is_ascii_alphabetic),
                    "{text:?}"
                );
                let is_swept =
                    whole.len() >= 2 && whole.iter().take(3).any(u8::is_ascii_alphabetic);
                assert_eq!(found.is_swept, is_swept, "{text:?}");
            }
        }
    }

    #[test]
    fn two_wide_characters_have_one_key_with_or_without_a_gap() {
        let key = |word: &str| key_of(word.bytes());
        assert_eq!(joined_wide(key("忽"), key("略以")), key("忽略"));
        assert_eq!(joined_wide(key("忽"), key("ai")), key("忽"));
    }
}
