//! Sorts 64 bytes at a time into bit masks, and writes their key bytes.

use fearless_simd::prelude::*;

use super::bits::{Column, Columns};
use crate::alphabet::key::{FOREIGN, KEY_BYTE, WORD};
use crate::alphabet::{SOFT, is_base64_byte};
use crate::scan::simd::lanes::{
    BLOCK, fullwidth_marks, letters, load, look_up, only, top_bit, within,
};

/// Beside [`WORD`], the flags of a byte's *code*. Three masks are quicker to make than one for each kind of byte.
const BASE64_OR_CLOSE: u8 = 0x80;
const LETTER_OR_ANGLE: u8 = 0x20;
const FLAGS: u8 = BASE64_OR_CLOSE | LETTER_OR_ANGLE;

/// The codes of the 30 bytes from `$` on, in two tables that end in zero. A code is a key byte with flags.
const CODES: [[u8; 16]; 2] = {
    let (mut tables, mut index) = ([[0; 16]; 2], 0);
    while index < 30 {
        tables[index / 15][index % 15] = match b'$' + index as u8 {
            b'<' => LETTER_OR_ANGLE,
            b'>' => LETTER_OR_ANGLE | BASE64_OR_CLOSE,
            byte if is_base64_byte(byte) => KEY_BYTE[byte as usize] | BASE64_OR_CLOSE,
            byte => KEY_BYTE[byte as usize],
        };
        index += 1;
    }
    tables
};

/// Fills `row` of the columns that are about ASCII, and the key bytes as if all else were spaces.
///
/// It sets some bit of [`Columns::non_ascii`] if the block needs [`classify_non_ascii`].
#[inline(always)]
pub fn classify<S: Simd>(
    simd: S,
    block: &[u8; BLOCK],
    key_bytes: &mut [u8; BLOCK],
    columns: &mut Columns,
    row: usize,
) {
    let mut all = S::u8s::splat(simd, 0);
    for (lane, key_bytes) in key_bytes.chunks_exact_mut(S::u8s::LEN).enumerate() {
        let bytes = load(simd, &block[lane * S::u8s::LEN..]);
        let others = look_up(simd, &CODES[0], (bytes - b'$').min(15))
            | look_up(simd, &CODES[1], (bytes - (b'$' + 15)).min(15));
        // A letter needs only flags to become its code.
        const { assert!(WORD == 0x40) };
        let own = bytes | FLAGS;
        let is_l = own.simd_eq(b'l' | FLAGS);
        let own = is_l.select(S::u8s::splat(simd, b'i' | FLAGS), own);
        let codes = letters::<S>(bytes).select(own, others);
        (codes & !FLAGS).store_slice(key_bytes);
        put::<S>(&mut columns.base64_or_close, row, lane, top_bit::<S>(codes));
        put::<S>(&mut columns.word, row, lane, top_bit::<S>(codes + codes));
        let third_bits = (codes.bitcast::<S::u16s>() << 2).bitcast();
        put::<S>(
            &mut columns.letter_or_angle,
            row,
            lane,
            top_bit::<S>(third_bits),
        );
        all |= bytes;
    }
    columns.non_ascii[row] = top_bit::<S>(all).to_bitmask().to_le_bytes();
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
        let markers = within::<S>(bytes, SOFT, 0xFF);
        let non_ascii = top_bit::<S>(bytes) & !markers;
        let keys = only::<S>(non_ascii & !mark, caseless & (0x1F | FOREIGN));
        (load(simd, key_bytes) | keys).store_slice(key_bytes);
        put::<S>(&mut columns.non_ascii, row, lane, non_ascii);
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
        put::<S>(&mut columns.markers, row, lane, markers);
    }
}

#[inline(always)]
fn put<S: Simd>(column: &mut Column, row: usize, lane: usize, mask: S::mask8s) {
    let len = S::u8s::LEN / 8;
    column[row][lane * len..][..len].copy_from_slice(&mask.to_bitmask().to_le_bytes()[..len]);
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::alphabet::is_word_byte;
    use crate::alphabet::units::ascii_mark;
    use crate::scan::simd::masks::mask;
    use crate::scan::simd::testing::levels;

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
                let twins: [(&Column, Twin); 7] = [
                    (&columns.word, is_word_byte),
                    (&columns.base64_or_close, |byte| {
                        is_base64_byte(byte) || byte == b'>'
                    }),
                    (&columns.letter_or_angle, |byte| {
                        byte.is_ascii_alphabetic() || b"<>".contains(&byte)
                    }),
                    (&columns.non_ascii, |byte| (0x80..SOFT).contains(&byte)),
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
}
