//! Sorts 64 bytes at a time into bit masks, and writes their key bytes.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use super::bits::{Column, Columns};
use crate::alphabet::key::{FOREIGN, LONE_WIDE, WORD};
use crate::alphabet::wording::{HEAT_WORDS, HOT, MAX_WARMTH};
use crate::alphabet::{LEET_DIGITS, SOFT};
use crate::rules::tables::traits::{ALONE, CLOSES_PAIR, OPENS_PAIR};
use crate::scan::simd::lanes::{
    BLOCK, fence, fullwidth_marks, letters, load, only, top_bit, within,
};

/// The key bytes from `0` and from `$` on. The top bit tells those of base64.
const DIGITS: [u8; 16] = {
    let (mut table, mut digit) = ([0; 16], 0);
    while digit < 10 {
        table[digit] = LEET_DIGITS[digit].to_ascii_uppercase() | 0x80;
        digit += 1;
    }
    table
};
const SIGNS: [u8; 16] = *b"S\0\0\0\0\0\0\x80\0\0\0\x80\0\0\0\0";

/// The entry of `table` for each of the 15 bytes from `first` on, and its last for any other.
#[inline(always)]
fn look_up<S: Simd>(simd: S, bytes: S::u8s, first: u8, table: &[u8; 16]) -> S::u8s {
    S::u8s::block_splat(u8x16::from_slice(simd, table))
        .swizzle_dyn_within_blocks((bytes - first).min(15))
}

/// Fills `row` of the columns that are about ASCII, and the key bytes as if all else were spaces.
#[inline(always)]
pub fn classify<S: Simd>(
    simd: S,
    block: &[u8; BLOCK],
    key_bytes: &mut [u8; BLOCK],
    columns: &mut Columns,
    row: usize,
) {
    for (lane, key_bytes) in key_bytes.chunks_exact_mut(S::u8s::LEN).enumerate() {
        let bytes = load(simd, &block[lane * S::u8s::LEN..]);
        let (letter, upper) = (letters::<S>(bytes), bytes & !0x20);
        // Each digit, `$`, `@` and `l` becomes the capital that it stands for, which has the flag of a word.
        const { assert!(WORD == 0x40) };
        let others = look_up(simd, bytes, b'0', &DIGITS) | look_up(simd, bytes, b'$', &SIGNS);
        let keys = only::<S>(letter, upper) | others & 0x7F;
        let keys = upper.simd_eq(b'L').select(S::u8s::splat(simd, b'I'), keys);
        let keys = bytes.simd_eq(b'@').select(S::u8s::splat(simd, b'A'), keys);
        keys.store_slice(key_bytes);
        put::<S>(&mut columns.word, row, lane, top_bit::<S>(keys + keys));
        put::<S>(&mut columns.letter, row, lane, letter);
        put::<S>(&mut columns.base64_sign, row, lane, top_bit::<S>(others));
        put::<S>(&mut columns.tag, row, lane, bytes.simd_eq(b'<'));
        put::<S>(&mut columns.tag_end, row, lane, bytes.simd_eq(b'>'));
        put::<S>(&mut columns.non_ascii, row, lane, top_bit::<S>(bytes));
    }
}

/// Does the rest for a block that is not all ASCII, which comes with the two bytes after it.
#[inline(always)]
pub fn classify_non_ascii<S: Simd>(
    simd: S,
    input: &[u8; BLOCK + 2],
    key_bytes: &mut [u8; BLOCK],
    columns: &mut Columns,
    row: usize,
) {
    for (lane, key_bytes) in key_bytes.chunks_exact_mut(S::u8s::LEN).enumerate() {
        let input = &input[lane * S::u8s::LEN..];
        let (bytes, second, third) = (
            load(simd, input),
            load(simd, &input[1..]),
            load(simd, &input[2..]),
        );
        // Wide punctuation is no word, and ends the key of the character before it.
        let is_punctuation =
            second.simd_eq(0x80) & within::<S>(third, 0x80, 0xA0) & !within::<S>(third, 0x85, 0x87);
        let is_dot = second.simd_eq(0x83) & third.simd_eq(0xBB);
        let mark = fullwidth_marks::<S>([bytes, second, third])
            | bytes.simd_eq(0xE3) & (is_punctuation | is_dot);
        let caseless = bytes ^ only::<S>(bytes.simd_eq(0xD1), S::u8s::splat(simd, 1));
        let keys = only::<S>(top_bit::<S>(bytes) & !mark, caseless & (0x1F | FOREIGN));
        (load(simd, key_bytes) | keys).store_slice(key_bytes);
        put::<S>(
            &mut columns.narrow,
            row,
            lane,
            within::<S>(bytes, 0xC2, 0xDF),
        );
        put::<S>(
            &mut columns.wide,
            row,
            lane,
            within::<S>(bytes, 0xE0, 0xF4) & !mark,
        );
        put::<S>(
            &mut columns.markers,
            row,
            lane,
            within::<S>(bytes, SOFT, 0xFF),
        );
    }
}

#[inline(always)]
fn put<S: Simd>(column: &mut Column, row: usize, lane: usize, mask: S::mask8s) {
    let len = S::u8s::LEN / 8;
    column[row][lane * len..][..len].copy_from_slice(&mask.to_bitmask().to_le_bytes()[..len]);
}

/// A bit for each of 64 keys that is of one wide character alone.
#[inline(always)]
pub fn lone_wide<S: Simd>(simd: S, keys: &[u64; 64]) -> u64 {
    let mut lone = 0;
    for lane in (0..64).step_by(S::u64s::LEN) {
        let keys = S::u64s::from_slice(simd, &keys[lane..][..S::u64s::LEN]);
        lone |= (keys & LONE_WIDE.0).simd_eq(LONE_WIDE.1).to_bitmask() << lane;
    }
    fence(lone)
}

/// Writes each byte of 64 words' traits to its own plane, the lowest first.
#[inline(always)]
pub fn split_bytes<S: Simd>(simd: S, traits: &[u32; 64], mut planes: [&mut [u8; 64]; 4]) {
    if cfg!(target_endian = "big") {
        planes.reverse();
    }
    for lane in (0..64).step_by(S::u8s::LEN) {
        let quarter = |index: usize| &traits[lane + index * S::u32s::LEN..][..S::u32s::LEN];
        let a: S::u8s = S::u32s::from_slice(simd, quarter(0)).bitcast();
        let c: S::u8s = S::u32s::from_slice(simd, quarter(2)).bitcast();
        let (even, odd) = a.deinterleave(S::u32s::from_slice(simd, quarter(1)).bitcast::<S::u8s>());
        let (later_even, later_odd) =
            c.deinterleave(S::u32s::from_slice(simd, quarter(3)).bitcast::<S::u8s>());
        let ((first, third), (second, fourth)) =
            (even.deinterleave(later_even), odd.deinterleave(later_odd));
        for (plane, bytes) in planes.iter_mut().zip([first, second, third, fourth]) {
            bytes.store_slice(&mut plane[lane..][..S::u8s::LEN]);
        }
    }
}

/// A bit for each of 64 words, for each [`Flag`](super::Flag), from the first two planes.
///
/// The first starts [`HEAT_WORDS`] earlier and ends a word later.
#[inline(always)]
pub fn weigh<S: Simd>(simd: S, low: &[u8; HEAT_WORDS + 64 + 1], second: &[u8; 64]) -> [u64; 3] {
    const { assert!(OPENS_PAIR == 0x40 && CLOSES_PAIR == 0x80 && ALONE == 0x8000) };
    let mut flags = [0; 3];
    for lane in (0..64).step_by(S::u8s::LEN) {
        let mut heat = S::u8s::splat(simd, 0);
        for back in 0..HEAT_WORDS {
            heat = heat.saturating_add(load(simd, &low[lane + HEAT_WORDS - back..]) & MAX_WARMTH);
        }
        let (own, next) = (
            load(simd, &low[lane + HEAT_WORDS..]),
            load(simd, &low[lane + HEAT_WORDS + 1..]),
        );
        let second = load(simd, &second[lane..]);
        flags[0] |= top_bit::<S>(second).to_bitmask() << lane;
        flags[1] |= top_bit::<S>((own + own) & next).to_bitmask() << lane;
        flags[2] |= heat.simd_ge(HOT).to_bitmask() << lane;
    }
    fence(flags)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::alphabet::key::{self, KEY_BYTE};
    use crate::alphabet::units::ascii_mark;
    use crate::alphabet::{is_base64_byte, is_word_byte};
    use crate::scan::simd::testing::{levels, mask, noise};

    /// What a column says of one byte.
    type Twin = fn(u8) -> bool;

    fn classified(level: Level, input: &[u8; BLOCK + 2]) -> ([u8; BLOCK], Columns) {
        let (mut key_bytes, mut columns) = ([0; BLOCK], Columns::EMPTY);
        let block = input.first_chunk().unwrap();
        dispatch!(level, simd => classify(simd, block, &mut key_bytes, &mut columns, 0));
        dispatch!(level, simd => classify_non_ascii(simd, input, &mut key_bytes, &mut columns, 0));
        (key_bytes, columns)
    }

    #[test]
    fn every_path_sorts_every_byte_in_every_lane_as_plain_code_does() {
        for level in levels() {
            for first in 0..=u8::MAX {
                let input: [u8; BLOCK + 2] =
                    std::array::from_fn(|lane| first.wrapping_add(lane as u8));
                let ((key_bytes, columns), block) = (classified(level, &input), &input[..BLOCK]);
                let twins: [(&Column, Twin); 9] = [
                    (&columns.word, is_word_byte),
                    (&columns.letter, |byte| byte.is_ascii_alphabetic()),
                    (&columns.base64_sign, |byte| {
                        is_base64_byte(byte) && !byte.is_ascii_alphabetic()
                    }),
                    (&columns.tag, |byte| byte == b'<'),
                    (&columns.tag_end, |byte| byte == b'>'),
                    (&columns.non_ascii, |byte| !byte.is_ascii()),
                    (&columns.narrow, |byte| (0xC2..=0xDF).contains(&byte)),
                    (&columns.wide, |byte| (0xE0..=0xF4).contains(&byte)),
                    (&columns.markers, |byte| byte >= SOFT),
                ];
                for (index, (column, twin)) in twins.into_iter().enumerate() {
                    let found = u64::from_le_bytes(column[0]);
                    assert_eq!(
                        found,
                        mask(block, twin),
                        "{level:?}, column {index}, from {first:#x}"
                    );
                }
                let expected = block.iter().map(|&byte| KEY_BYTE[usize::from(byte)]);
                assert!(
                    key_bytes.into_iter().eq(expected),
                    "{level:?} from {first:#x}"
                );
            }
        }
    }

    #[test]
    fn wide_punctuation_is_no_word_and_all_other_wide_characters_are() {
        for level in levels() {
            for (turn, c) in ('\u{3000}'..'\u{3100}').chain('！'..='？').enumerate() {
                let (mut input, at) = ([b' '; BLOCK + 2], turn % BLOCK);
                c.encode_utf8(&mut input[at..]);
                let (key_bytes, columns) = classified(level, &input);
                let is_word = ascii_mark(c).is_none();
                assert_eq!(
                    u64::from_le_bytes(columns.wide[0]),
                    u64::from(is_word) << at,
                    "{level:?}, {c}"
                );
                assert_eq!(key_bytes[at] != 0, is_word, "{level:?}, {c}");
            }
        }
    }

    #[test]
    fn every_path_finds_the_keys_of_lone_wide_characters() {
        let words = ["好", "好的", "ok", "yes", "да", "αβ", "α", "한", "😀"];
        let keys: [_; 64] = std::array::from_fn(|word| words[word % words.len()]);
        let expected = mask(&keys, |word| word.len() == 3 && !word.is_ascii());
        for level in levels() {
            let keys = keys.map(|word| key::key_of(word.bytes()));
            assert_eq!(
                dispatch!(level, simd => lone_wide(simd, &keys)),
                expected,
                "{level:?}"
            );
        }
    }

    #[test]
    fn every_path_splits_traits_into_their_bytes() {
        let traits: [u32; 64] = std::array::from_fn(|word| noise(word) as u32);
        for level in levels() {
            let mut planes = [[0; 64]; 4];
            dispatch!(level, simd => split_bytes(simd, &traits, planes.each_mut()));
            for (index, plane) in planes.into_iter().enumerate() {
                assert_eq!(
                    plane,
                    traits.map(|word| word.to_le_bytes()[index]),
                    "{level:?}"
                );
            }
        }
    }

    #[test]
    fn every_path_weighs_words_as_plain_code_does() {
        let words: Vec<_> = (0..64).collect();
        for (level, seed) in levels().flat_map(|level| (1..200).map(move |seed| (level, seed))) {
            let byte = |word: usize| noise(seed * 97 + word) as u8;
            let low: [u8; HEAT_WORDS + 65] = std::array::from_fn(|word| {
                (byte(word) % (seed as u8 % 24 + 1)) | byte(word) & !MAX_WARMTH
            });
            let second: [u8; 64] = std::array::from_fn(|word| byte(word + 1000));
            let has = |word: usize, flag: u32| u32::from(low[HEAT_WORDS + word]) & flag != 0;
            let heat = |word: usize| {
                low[word + 1..][..HEAT_WORDS]
                    .iter()
                    .map(|byte| u32::from(byte & MAX_WARMTH))
                    .sum::<u32>()
            };
            let expected = [
                mask(&second, |byte| u32::from(byte) << 8 & ALONE != 0),
                mask(&words, |word| {
                    has(word, OPENS_PAIR) && has(word + 1, CLOSES_PAIR)
                }),
                mask(&words, |word| heat(word) >= HOT.into()),
            ];
            assert_eq!(
                dispatch!(level, simd => weigh(simd, &low, &second)),
                expected,
                "{level:?}, seed {seed}"
            );
        }
    }
}
