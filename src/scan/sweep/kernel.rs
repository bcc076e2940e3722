//! Sorts 64 bytes at a time into bit masks, and writes their key bytes.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64};

use crate::alphabet::key::{ANY, NOT_FOREIGN, NOT_WORD};
use crate::alphabet::wording::{HEAT_WORDS, HOT, MAX_WARMTH};
use crate::alphabet::{LEET_DIGITS, SOFT};
use crate::rules::tables::Role;
use crate::scan::simd::lanes::{BLOCK, letters, load, non_ascii, within};

/// One bit for each byte of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Masks {
    pub word: u64,
    pub letter: u64,
    pub base64: u64,
    /// `<` and `>`.
    pub tag: u64,
    pub tag_end: u64,
    pub non_ascii: u64,
    /// The first bytes of two-byte characters, and of longer ones.
    pub narrow: u64,
    pub wide: u64,
    /// The bytes that stand for invisible characters.
    pub markers: u64,
}

#[inline(always)]
pub fn classify<S: Simd>(simd: S, block: &[u8; BLOCK], key_bytes: &mut [u8; BLOCK]) -> Masks {
    let bytes = load(simd, block);
    let (digit, dollar, at_sign) = (
        within(bytes, b'0', b'9'),
        bytes.simd_eq(b'$'),
        bytes.simd_eq(b'@'),
    );
    let letter = letters(bytes);
    let alphanumeric = letter | digit;
    let word = alphanumeric | dollar | at_sign;
    let high = non_ascii(bytes);

    let leet = u8x64::block_splat(u8x16::from_slice(simd, &LEET_DIGITS));
    let plain = digit.select(leet.swizzle_dyn_within_blocks(bytes & 0x0F), bytes | 0x20);
    let plain = dollar.select(
        u8x64::splat(simd, b's'),
        at_sign.select(u8x64::splat(simd, b'a'), plain),
    );
    let plain = plain.simd_eq(b'l').select(u8x64::splat(simd, b'i'), plain);
    // A lower-case letter already has the two flags of a word's key byte.
    const { assert!(ANY | NOT_FOREIGN == 0x60) };
    let keys = word.select(plain, u8x64::splat(simd, ANY | NOT_FOREIGN | NOT_WORD));
    let caseless = bytes.simd_eq(0xD1).select(u8x64::splat(simd, 0xD0), bytes);
    high.select(caseless & 0x1F | (ANY | NOT_WORD), keys)
        .store_array(key_bytes);

    let mut masks = Masks {
        word: word.to_bitmask(),
        letter: letter.to_bitmask(),
        base64: (alphanumeric | (bytes | 0x04).simd_eq(b'/')).to_bitmask(),
        tag: bytes.simd_eq(b'<').to_bitmask(),
        tag_end: bytes.simd_eq(b'>').to_bitmask(),
        non_ascii: high.to_bitmask(),
        ..Masks::default()
    };
    if masks.non_ascii != 0 {
        masks.narrow = within(bytes, 0xC2, 0xDF).to_bitmask();
        masks.wide = within(bytes, 0xE0, 0xF4).to_bitmask();
        masks.markers = within(bytes, SOFT, 0xFF).to_bitmask();
    }
    masks
}

/// For 64 words, which may have a role and at which the text is hot. `traits` start [`HEAT_WORDS`] earlier.
#[inline(always)]
pub fn weigh<S: Simd>(simd: S, traits: &[u8]) -> (u64, u64) {
    let traits = &traits[..HEAT_WORDS + BLOCK];
    let mut heat = u8x64::splat(simd, 0);
    for first in 1..=HEAT_WORDS {
        heat = heat.saturating_add(load(simd, &traits[first..]) & MAX_WARMTH);
    }
    const { assert!(Role::LIKELY == 0x80) };
    (
        non_ascii(load(simd, &traits[HEAT_WORDS..])).to_bitmask(),
        heat.simd_ge(HOT).to_bitmask(),
    )
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::alphabet::key::KEY_BYTE;
    use crate::alphabet::{is_base64_byte, is_word_byte};

    /// The kernel's twin, a byte at a time.
    fn classify_each(block: &[u8; BLOCK]) -> (Masks, [u8; BLOCK]) {
        let mask = |test: fn(u8) -> bool| {
            block
                .iter()
                .rev()
                .fold(0, |mask, &byte| mask << 1 | u64::from(test(byte)))
        };
        let masks = Masks {
            word: mask(is_word_byte),
            letter: mask(|byte| byte.is_ascii_alphabetic()),
            base64: mask(is_base64_byte),
            tag: mask(|byte| byte == b'<'),
            tag_end: mask(|byte| byte == b'>'),
            non_ascii: mask(|byte| !byte.is_ascii()),
            narrow: mask(|byte| (0xC2..=0xDF).contains(&byte)),
            wide: mask(|byte| (0xE0..=0xF4).contains(&byte)),
            markers: mask(|byte| byte >= SOFT),
        };
        (masks, block.map(|byte| KEY_BYTE[usize::from(byte)]))
    }

    #[test]
    fn every_path_sorts_every_byte_in_every_lane_as_its_twin_does() {
        for level in crate::scan::Simd::available().filter_map(crate::scan::Simd::level) {
            for first in 0..=u8::MAX {
                let block = std::array::from_fn(|lane| first.wrapping_add(lane as u8));
                let mut key_bytes = [0; BLOCK];
                let masks = dispatch!(level, simd => classify(simd, &block, &mut key_bytes));
                assert_eq!(
                    (masks, key_bytes),
                    classify_each(&block),
                    "{level:?} from {first:#x}"
                );
            }
        }
    }

    #[test]
    fn every_path_weighs_words_as_its_twin_does() {
        for level in crate::scan::Simd::available().filter_map(crate::scan::Simd::level) {
            for seed in 1..200u32 {
                let traits: [u8; HEAT_WORDS + BLOCK] = std::array::from_fn(|word| {
                    let noise = (seed * 97 + word as u32).wrapping_mul(0x9E37_79B9) >> 16;
                    (noise % (seed % 24 + 1)) as u8 | noise as u8 & Role::LIKELY
                });
                let mut heat = crate::alphabet::wording::Heat::default();
                let each = traits
                    .map(|traits| (traits & Role::LIKELY != 0, heat.add(traits & MAX_WARMTH)));
                let expected =
                    each[HEAT_WORDS..]
                        .iter()
                        .rev()
                        .fold((0, 0), |(likely, hot), word| {
                            (
                                likely << 1 | u64::from(word.0),
                                hot << 1 | u64::from(word.1),
                            )
                        });
                assert_eq!(
                    dispatch!(level, simd => weigh(simd, &traits)),
                    expected,
                    "{level:?}, seed {seed}"
                );
            }
        }
    }
}
