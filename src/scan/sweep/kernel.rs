//! Sorts 64 bytes at a time into bit masks, and writes their key bytes.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64};

use crate::alphabet::key::{ANY, NOT_FOREIGN, NOT_WORD};
use crate::alphabet::{LEET_DIGITS, SOFT};
use crate::scan::simd::lanes::{BLOCK, letters, load, non_ascii, within};

/// One bit for each byte of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Masks {
    pub word: u64,
    pub base64: u64,
    pub tag: u64,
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
    let alphanumeric = letters(bytes) | digit;
    let word = alphanumeric | dollar | at_sign;
    let high = non_ascii(bytes);

    let leet = u8x64::block_splat(u8x16::from_fn(simd, |digit| {
        *LEET_DIGITS.get(digit).unwrap_or(&0)
    }));
    let all = |byte| u8x64::splat(simd, byte);
    let plain = digit.select(leet.swizzle_dyn_within_blocks(bytes & 0x0F), bytes | 0x20);
    let plain = dollar.select(all(b's'), at_sign.select(all(b'a'), plain));
    let plain = plain.simd_eq(b'l').select(all(b'i'), plain);
    // A lower-case letter already has the two flags of a word's key byte.
    const { assert!(ANY | NOT_FOREIGN == 0x60) };
    let mut keys = word.select(plain, all(ANY | NOT_FOREIGN | NOT_WORD));

    let mut masks = Masks {
        word: word.to_bitmask(),
        base64: (alphanumeric | (bytes | 0x04).simd_eq(b'/')).to_bitmask(),
        tag: bytes.simd_eq(b'<').to_bitmask(),
        non_ascii: high.to_bitmask(),
        ..Masks::default()
    };
    if masks.non_ascii != 0 {
        let caseless = bytes.simd_eq(0xD1).select(all(0xD0), bytes);
        keys = high.select(caseless & 0x1F | (ANY | NOT_WORD), keys);
        masks.narrow = within(bytes, 0xC2, 0xDF).to_bitmask();
        masks.wide = within(bytes, 0xE0, 0xF4).to_bitmask();
        masks.markers = within(bytes, SOFT, 0xFF).to_bitmask();
    }
    keys.store_slice(key_bytes);
    masks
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
            base64: mask(is_base64_byte),
            tag: mask(|byte| byte == b'<'),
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
}
