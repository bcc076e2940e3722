//! Sorts 64 bytes at a time into bit masks, and writes their key bytes.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use super::bits::{Column, Columns};
use crate::alphabet::key::{FOREIGN, WORD};
use crate::alphabet::wording::{HEAT_WORDS, HOT, MAX_WARMTH};
use crate::alphabet::{LEET_DIGITS, SOFT};
use crate::rules::tables::traits::{ANCHOR_IN_SETTING, MEMBER};
use crate::scan::simd::lanes::{BLOCK, fence, letters, load, only, top_bit, within};

/// Fills `row` of the columns that are about ASCII, and the key bytes as if all else were spaces.
#[inline(always)]
pub fn classify<S: Simd>(
    simd: S,
    block: &[u8; BLOCK],
    key_bytes: &mut [u8; BLOCK],
    columns: &mut Columns,
    row: usize,
) {
    for (lane, bytes, key_bytes) in vectors::<S>(block, key_bytes) {
        let bytes = load(simd, bytes);
        let (letter, digit) = (letters::<S>(bytes), within::<S>(bytes, b'0', b'9'));
        let upper = bytes & !0x20;
        // Each digit, `$`, `@` and `l` becomes the capital that it stands for, which has the flag of a word.
        const { assert!(WORD == 0x40) };
        let leet = S::u8s::block_splat(u8x16::from_slice(simd, &LEET_DIGITS)) & !0x20;
        let keys = only::<S>(letter, upper)
            ^ only::<S>(upper.simd_eq(b'L'), S::u8s::splat(simd, b'L' ^ b'I'))
            | only::<S>(digit, leet.swizzle_dyn_within_blocks(bytes & 0x0F))
            | only::<S>(bytes.simd_eq(b'@'), S::u8s::splat(simd, b'A'))
            | only::<S>(bytes.simd_eq(b'$'), S::u8s::splat(simd, b'S'));
        keys.store_slice(key_bytes);
        put::<S>(&mut columns.word, row, lane, top_bit::<S>(keys + keys));
        put::<S>(&mut columns.letter, row, lane, letter);
        put::<S>(
            &mut columns.base64,
            row,
            lane,
            letter | digit | (bytes | 0x04).simd_eq(b'/'),
        );
        put::<S>(&mut columns.tag, row, lane, bytes.simd_eq(b'<'));
        put::<S>(&mut columns.tag_end, row, lane, bytes.simd_eq(b'>'));
        put::<S>(&mut columns.non_ascii, row, lane, top_bit::<S>(bytes));
    }
}

/// Does the rest for a block that is not all ASCII.
#[inline(always)]
pub fn classify_non_ascii<S: Simd>(
    simd: S,
    block: &[u8; BLOCK],
    key_bytes: &mut [u8; BLOCK],
    columns: &mut Columns,
    row: usize,
) {
    for (lane, bytes, key_bytes) in vectors::<S>(block, key_bytes) {
        let bytes = load(simd, bytes);
        let caseless = bytes ^ only::<S>(bytes.simd_eq(0xD1), S::u8s::splat(simd, 1));
        let keys =
            load(simd, key_bytes) | only::<S>(top_bit::<S>(bytes), caseless & (0x1F | FOREIGN));
        keys.store_slice(key_bytes);
        put::<S>(
            &mut columns.narrow,
            row,
            lane,
            within::<S>(bytes, 0xC2, 0xDF),
        );
        put::<S>(&mut columns.wide, row, lane, within::<S>(bytes, 0xE0, 0xF4));
        put::<S>(
            &mut columns.markers,
            row,
            lane,
            within::<S>(bytes, SOFT, 0xFF),
        );
    }
}

/// The number, the bytes and the key bytes of each vector in a block.
#[inline(always)]
fn vectors<'b, S: Simd>(
    block: &'b [u8; BLOCK],
    key_bytes: &'b mut [u8; BLOCK],
) -> impl Iterator<Item = (usize, &'b [u8], &'b mut [u8])> {
    let pairs = block
        .chunks_exact(S::u8s::LEN)
        .zip(key_bytes.chunks_exact_mut(S::u8s::LEN));
    pairs
        .enumerate()
        .map(|(lane, (bytes, key_bytes))| (lane, bytes, key_bytes))
}

#[inline(always)]
fn put<S: Simd>(column: &mut Column, row: usize, lane: usize, mask: S::mask8s) {
    let len = S::u8s::LEN / 8;
    column[row][lane * len..][..len].copy_from_slice(&mask.to_bitmask().to_le_bytes()[..len]);
}

/// A bit for each of 64 words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Weighed {
    pub anchors: u64,
    pub members: u64,
    pub hot: u64,
}

/// Sorts 64 words by their traits, which start [`HEAT_WORDS`] earlier.
#[inline(always)]
pub fn weigh<S: Simd>(simd: S, traits: &[u8; HEAT_WORDS + BLOCK]) -> Weighed {
    let mut weighed = Weighed::default();
    for lane in (0..BLOCK).step_by(S::u8s::LEN) {
        let mut heat = S::u8s::splat(simd, 0);
        for back in 0..HEAT_WORDS {
            heat =
                heat.saturating_add(load(simd, &traits[lane + HEAT_WORDS - back..]) & MAX_WARMTH);
        }
        const { assert!(ANCHOR_IN_SETTING == 0x80 && MEMBER == 0x40) };
        let own = load(simd, &traits[lane + HEAT_WORDS..]);
        weighed.anchors |= top_bit::<S>(own).to_bitmask() << lane;
        weighed.members |= top_bit::<S>(own | (own + own)).to_bitmask() << lane;
        weighed.hot |= heat.simd_ge(HOT).to_bitmask() << lane;
    }
    fence(weighed)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::alphabet::key::KEY_BYTE;
    use crate::alphabet::wording::Heat;
    use crate::alphabet::{is_base64_byte, is_word_byte};

    /// What a column says of one byte.
    type Twin = fn(u8) -> bool;

    fn levels() -> impl Iterator<Item = Level> {
        crate::scan::Simd::available().filter_map(crate::scan::Simd::level)
    }

    fn mask<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> u64 {
        items
            .iter()
            .rev()
            .fold(0, |mask, &item| mask << 1 | u64::from(test(item)))
    }

    #[test]
    fn every_path_sorts_every_byte_in_every_lane_as_plain_code_does() {
        for level in levels() {
            for first in 0..=u8::MAX {
                let block = std::array::from_fn(|lane| first.wrapping_add(lane as u8));
                let (mut key_bytes, mut columns) = ([0; BLOCK], Columns::EMPTY);
                dispatch!(level, simd => classify(simd, &block, &mut key_bytes, &mut columns, 0));
                dispatch!(level, simd => classify_non_ascii(simd, &block, &mut key_bytes, &mut columns, 0));
                let twins: [(&Column, Twin); 9] = [
                    (&columns.word, is_word_byte),
                    (&columns.letter, |byte| byte.is_ascii_alphabetic()),
                    (&columns.base64, is_base64_byte),
                    (&columns.tag, |byte| byte == b'<'),
                    (&columns.tag_end, |byte| byte == b'>'),
                    (&columns.non_ascii, |byte| !byte.is_ascii()),
                    (&columns.narrow, |byte| (0xC2..=0xDF).contains(&byte)),
                    (&columns.wide, |byte| (0xE0..=0xF4).contains(&byte)),
                    (&columns.markers, |byte| byte >= SOFT),
                ];
                for (index, (column, twin)) in twins.into_iter().enumerate() {
                    assert_eq!(
                        u64::from_le_bytes(column[0]),
                        mask(&block, twin),
                        "{level:?}, column {index}, from {first:#x}"
                    );
                }
                assert_eq!(
                    key_bytes,
                    block.map(|byte| KEY_BYTE[usize::from(byte)]),
                    "{level:?} from {first:#x}"
                );
            }
        }
    }

    #[test]
    fn every_path_weighs_words_as_plain_code_does() {
        for level in levels() {
            for seed in 1..200u32 {
                let traits: [u8; HEAT_WORDS + BLOCK] = std::array::from_fn(|word| {
                    let noise = (seed * 97 + word as u32).wrapping_mul(0x9E37_79B9) >> 16;
                    (noise % (seed % 24 + 1)) as u8 | noise as u8 & (ANCHOR_IN_SETTING | MEMBER)
                });
                let mut heat = Heat::default();
                let hot = traits.map(|traits| heat.add(traits & MAX_WARMTH));
                let expected = Weighed {
                    anchors: mask(&traits[HEAT_WORDS..], |traits| {
                        traits & ANCHOR_IN_SETTING != 0
                    }),
                    members: mask(&traits[HEAT_WORDS..], |traits| traits >= MEMBER),
                    hot: mask(&hot[HEAT_WORDS..], |is_hot| is_hot),
                };
                assert_eq!(
                    dispatch!(level, simd => weigh(simd, &traits)),
                    expected,
                    "{level:?}, seed {seed}"
                );
            }
        }
    }
}
