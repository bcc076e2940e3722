//! Finds, 64 bytes at a time, the input that cannot be copied as it is.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x32, u8x32, u8x64, u32x16};

use crate::scan::buffer::Buffer;
use crate::scan::simd::lanes::{BLOCK, fence, fullwidth_marks, letters, load, look_up, within};
use crate::scan::simd::masks::{list_few_bits, set_bits};

/// A block and the three bytes after it.
const REACH: usize = BLOCK + 3;
/// How much input is looked over at a time: a block for each bit of a mask.
pub const STRIP: usize = 64 * BLOCK;

/// Lists the places at which folding may change the first `len` bytes of `input`, and counts them.
///
/// It may list too much. Its twin is folding every character, which the tests compare it with.
/// Each pass has few branches that depend on the text, and looks closer at fewer blocks than the last.
#[inline(always)]
pub fn list_foldable<S: Simd>(
    simd: S,
    input: &[u8],
    len: usize,
    places: &mut Buffer<u16>,
) -> usize {
    let mut count = 0;
    for start in (0..len).step_by(STRIP) {
        let strip = &input[start
            ..input
                .len()
                .min(len.next_multiple_of(BLOCK))
                .min(start + STRIP)];
        let (escaped, non_ascii) = doubtful_blocks(simd, strip);
        let (mut masks, mut padded) = ([0; 64], [0; REACH]);
        for block in set_bits(escaped) {
            masks[block] = escapes(simd, reach(&input[start + block * BLOCK..], &mut padded));
        }
        for block in set_bits(non_ascii) {
            masks[block] |=
                foldable_chars(simd, reach(&input[start + block * BLOCK..], &mut padded));
        }
        let mut occupied = 0u64;
        for lane in (0..64).step_by(S::u64s::LEN) {
            occupied |= S::u64s::from_slice(simd, &masks[lane..][..S::u64s::LEN])
                .simd_ne(0)
                .to_bitmask()
                << lane;
        }
        let places = places.grow_to(count + BLOCK * occupied.count_ones() as usize);
        for block in set_bits(occupied) {
            count += list_few_bits(masks[block], start + block * BLOCK, &mut places[count..]);
        }
    }
    count
}

/// The first block of `input` with the bytes after it. At the end of a text, zeros stand for those.
#[inline(always)]
fn reach<'b>(input: &'b [u8], padded: &'b mut [u8; REACH]) -> &'b [u8; REACH] {
    input.first_chunk().unwrap_or_else(|| {
        padded.fill(0);
        padded[..input.len()].copy_from_slice(input);
        padded
    })
}

/// A bit for each block that holds an introducer, and for each that is not all ASCII.
///
/// A last block that is not whole has both.
#[inline(always)]
fn doubtful_blocks<S: Simd>(simd: S, strip: &[u8]) -> (u64, u64) {
    let (blocks, rest) = strip.as_chunks::<BLOCK>();
    let mut found = [[0u32; 2]; 64];
    let ((fours, others), (found_fours, _)) = (blocks.as_chunks::<4>(), found.as_chunks_mut::<4>());
    for (blocks, found) in fours.iter().zip(found_fours) {
        for index in 0..4 {
            found[index] = doubts(simd, &blocks[index]);
        }
    }
    for (block, found) in others.iter().zip(&mut found[4 * fours.len()..]) {
        *found = doubts(simd, block);
    }
    let last = u64::from(!rest.is_empty()) << (blocks.len() % 64);
    let (mut escaped_bits, mut non_ascii_bits) = (last, last);
    for (eight, found) in fence(&found).as_flattened().chunks_exact(16).enumerate() {
        let (early, late) = u32x16::from_slice(simd, found).split();
        let (escaped, non_ascii) = early.deinterleave(late);
        escaped_bits |= escaped.simd_ne(0).to_bitmask() << (8 * eight);
        non_ascii_bits |= non_ascii.simd_ne(0).to_bitmask() << (8 * eight);
    }
    (escaped_bits, non_ascii_bits)
}

/// Other than zero if the block holds an introducer, and if it is not all ASCII.
#[inline(always)]
fn doubts<S: Simd>(simd: S, block: &[u8; BLOCK]) -> [u32; 2] {
    let (low, high) = u8x64::from_slice(simd, block).split();
    let escaped = introducers(low) | introducers(high);
    let non_ascii = (low | high).cast_signed().simd_lt(0);
    [escaped.to_bitmask() as u32, non_ascii.to_bitmask() as u32]
}

/// The bytes that may start an escape. Each has a last digit of its own, so one look-up finds them all.
#[inline(always)]
fn introducers<S: Simd>(bytes: u8x32<S>) -> mask8x32<S> {
    look_up(
        bytes.simd,
        b"\x01\0\0\0\0%&\0\0\0\0\x1B\\\0\0\0",
        bytes & 0x0F,
    )
    .simd_eq(bytes)
}

/// Each introducer, and the bytes that may come after it: those whose first hex digit is in one
/// list, and whose last is in the other.
const OPENINGS: [(u8, &[u8], &[u8]); 8] = [
    (b'%', &[3], &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]),
    (b'%', &[4, 6], &[1, 2, 3, 4, 5, 6]),
    (b'\\', &[7], &[2, 4, 5, 8]),
    (b'\\', &[6], &[14]),
    (b'\\', &[5], &[5]),
    (
        b'&',
        &[4, 5, 6, 7],
        &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    ),
    (b'&', &[2], &[3]),
    (0x1B, &[5], &[11]),
];

/// A bit for each of the [`OPENINGS`], by the introducer's last digit and by each digit of the next byte.
const BY_DIGIT: [[u8; 16]; 3] = {
    let (mut tables, mut index) = ([[0; 16]; 3], 0);
    while index < 3 * OPENINGS.len() {
        let (introducer, firsts, lasts) = OPENINGS[index / 3];
        let own = [introducer & 0x0F];
        let mut digits: &[u8] = [&own, firsts, lasts][index % 3];
        while let [digit, rest @ ..] = digits {
            tables[index % 3][*digit as usize] |= 1 << (index / 3);
            digits = rest;
        }
        index += 1;
    }
    tables
};

/// A bit for each byte of the block that may start an escape.
#[inline(always)]
fn escapes<S: Simd>(simd: S, input: &[u8; REACH]) -> u64 {
    let mut escapes = 0;
    for lane in [0, 32] {
        let bytes = u8x32::from_slice(simd, &input[lane..][..32]);
        let second = u8x32::from_slice(simd, &input[lane + 1..][..32]);
        let openings = look_up(simd, &BY_DIGIT[0], bytes & 0x0F)
            & look_up(simd, &BY_DIGIT[1], second >> 4)
            & look_up(simd, &BY_DIGIT[2], second & 0x0F);
        escapes |= (introducers(bytes) & openings.simd_ne(0)).to_bitmask() << lane;
    }
    fence(escapes)
}

/// Whether this byte starts a letter of a script that has look-alikes of Latin ones.
#[inline(always)]
pub const fn is_mixable(byte: u8) -> bool {
    matches!(byte, 0xCD..=0xD6)
}

/// A bit for each byte of the block that is [`foldable`].
#[inline(always)]
fn foldable_chars<S: Simd>(simd: S, input: &[u8; REACH]) -> u64 {
    // The letter before a look-alike has a bit, but not in a block that is all ASCII.
    let (mut chars, mut alphabets) = (u64::from(is_mixable(input[0])), 0);
    for lane in (0..BLOCK).step_by(S::u8s::LEN) {
        chars |= foldable(simd, &input[lane..]).to_bitmask() << lane;
        alphabets |= within::<S>(load(simd, &input[lane + 1..]), 0xCD, 0xD9).to_bitmask();
    }
    if fence(alphabets) != 0 || matches!(input[0], 0xCD..=0xD9) {
        for lane in (0..BLOCK).step_by(S::u8s::LEN) {
            chars |= foldable_in_alphabets(simd, &input[lane..]).to_bitmask() << lane;
        }
    }
    fence(chars)
}

/// The first bytes of the characters outside ASCII that may fold, but for [`foldable_in_alphabets`].
#[inline(always)]
fn foldable<S: Simd>(simd: S, input: &[u8]) -> S::mask8s {
    let [bytes, second, third] = [
        load(simd, input),
        load(simd, &input[1..]),
        load(simd, &input[2..]),
    ];
    let latin_and_signs = within::<S>(bytes, 0xC0, 0xCD)
        | within::<S>(bytes, 0xE1, 0xE2)
        | bytes.simd_eq(0xEA) & within::<S>(second, 0x9C, 0x9F)
        | bytes.simd_ge(0xEE) & !fullwidth_marks::<S>([bytes, second, third]);
    let blank =
        bytes.simd_eq(0xE3) & (second.simd_eq(0x80) & third.simd_eq(0x80) | second.simd_eq(0x85));
    // A character with too few bytes or too many would spoil a key, so the odd ones become spaces.
    let (has_third, has_fourth) = (
        continues::<S>(third),
        continues::<S>(load(simd, &input[3..])),
    );
    let broken = bytes.simd_ge(0xC0)
        & (!continues::<S>(second) | has_third ^ bytes.simd_ge(0xE0) | has_third & has_fourth);
    // So do a surrogate and a character in too long a form, which the reader takes for none.
    let wrong_lead = second
        .simd_ge(0xA0)
        .select(S::u8s::splat(simd, 0xED), S::u8s::splat(simd, 0xE0));
    latin_and_signs | blank | broken | bytes.simd_eq(wrong_lead)
}

/// Arabic that may fold, and letters next to another script.
#[inline(always)]
fn foldable_in_alphabets<S: Simd>(simd: S, input: &[u8]) -> S::mask8s {
    let [bytes, second, third] = [
        load(simd, input),
        load(simd, &input[1..]),
        load(simd, &input[2..]),
    ];
    let arabic = bytes.simd_eq(0xD8) & within::<S>(second, 0x80, 0xA6)
        | bytes.simd_eq(0xD9) & (second.simd_eq(0x80) | within::<S>(second, 0x8B, 0xBF));
    let mixed_scripts = letters::<S>(bytes) & within::<S>(second, 0xCD, 0xD6)
        | within::<S>(bytes, 0xCE, 0xD6) & letters::<S>(third);
    arabic | mixed_scripts
}

/// The bytes that go on with a character.
#[inline(always)]
fn continues<S: Simd>(bytes: S::u8s) -> S::mask8s {
    bytes.cast_signed().simd_lt(0xC0u8 as i8)
}
