//! Finds, 64 bytes at a time, the input that cannot be copied as it is.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use crate::scan::buffer::Buffer;
use crate::scan::simd::lanes::{
    BLOCK, fence, fullwidth_marks, letters, load, prefetch, top_bit, within,
};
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
            count += list_few_bits(
                &[masks[block].to_le_bytes()],
                start + block * BLOCK,
                &mut places[count..],
            );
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
    let (mut escaped, mut non_ascii) = ([0; 64], [0; 64]);
    for (block, (escaped, non_ascii)) in blocks.iter().zip(escaped.iter_mut().zip(&mut non_ascii)) {
        prefetch(simd, block.as_ptr().wrapping_add(STRIP));
        let (mut found, mut all) = (S::u8s::splat(simd, 0), S::u8s::splat(simd, 0));
        for lane in (0..BLOCK).step_by(S::u8s::LEN) {
            let bytes = load(simd, &block[lane..]);
            found |= introducers(simd, bytes).to_vector().cast_unsigned();
            all |= bytes;
        }
        *escaped = u8::from(top_bit::<S>(found).any_true());
        *non_ascii = u8::from(top_bit::<S>(all).any_true());
    }
    let last = u64::from(!rest.is_empty()) << (blocks.len() % 64);
    let (mut escaped_bits, mut non_ascii_bits) = (last, last);
    for lane in (0..64).step_by(S::u8s::LEN) {
        escaped_bits |= load(simd, &escaped[lane..]).simd_eq(1).to_bitmask() << lane;
        non_ascii_bits |= load(simd, &non_ascii[lane..]).simd_eq(1).to_bitmask() << lane;
    }
    (escaped_bits, non_ascii_bits)
}

/// The bytes that may start an escape. Each has a last digit of its own, so one look-up finds them all.
#[inline(always)]
fn introducers<S: Simd>(simd: S, bytes: S::u8s) -> S::mask8s {
    let table = u8x16::from_slice(simd, b"\x01\0\0\0\0%&\0\0\0\0\x1B\\\0\0\0");
    S::u8s::block_splat(table)
        .swizzle_dyn_within_blocks(bytes & 0x0F)
        .simd_eq(bytes)
}

/// A bit for each byte of the block that may start an escape.
#[inline(always)]
fn escapes<S: Simd>(simd: S, input: &[u8; REACH]) -> u64 {
    let mut escapes = 0;
    for lane in (0..BLOCK).step_by(S::u8s::LEN) {
        let (bytes, second) = (load(simd, &input[lane..]), load(simd, &input[lane + 1..]));
        let body = within::<S>(second, b'0', b'z') ^ second.simd_eq(b'\\') | second.simd_eq(b'#');
        escapes |= (introducers(simd, bytes) & body).to_bitmask() << lane;
    }
    fence(escapes)
}

/// Whether this byte starts a letter of a script that has look-alikes of Latin ones.
#[inline(always)]
pub fn is_mixable(byte: u8) -> bool {
    matches!(byte, 0xCD..=0xD6)
}

/// A bit for each byte of the block that is [`foldable`].
#[inline(always)]
fn foldable_chars<S: Simd>(simd: S, input: &[u8; REACH]) -> u64 {
    // The letter before a look-alike has a bit, but not in a block that is all ASCII.
    let mut chars = u64::from(is_mixable(input[0]));
    for lane in (0..BLOCK).step_by(S::u8s::LEN) {
        chars |= foldable(simd, &input[lane..]).to_bitmask() << lane;
    }
    fence(chars)
}

/// The first bytes of the characters outside ASCII that may fold, and letters next to another script.
#[inline(always)]
fn foldable<S: Simd>(simd: S, input: &[u8]) -> S::mask8s {
    let (bytes, second, third) = (
        load(simd, input),
        load(simd, &input[1..]),
        load(simd, &input[2..]),
    );
    let latin_and_signs = within::<S>(bytes, 0xC2, 0xCD)
        | within::<S>(bytes, 0xE1, 0xE2)
        | bytes.simd_eq(0xEA) & within::<S>(second, 0x9C, 0x9F)
        | within::<S>(bytes, 0xEE, 0xFF) & !fullwidth_marks::<S>([bytes, second, third]);
    let blank =
        bytes.simd_eq(0xE3) & (second.simd_eq(0x80) & third.simd_eq(0x80) | second.simd_eq(0x85));
    let arabic = bytes.simd_eq(0xD8) & within::<S>(second, 0x80, 0xA6)
        | bytes.simd_eq(0xD9) & (second.simd_eq(0x80) | within::<S>(second, 0x8B, 0xBF));
    let mixed_scripts = letters::<S>(bytes) & within::<S>(second, 0xCD, 0xD6)
        | within::<S>(bytes, 0xCE, 0xD6) & letters::<S>(third);
    // A character with too few bytes or too many would spoil a key, so the odd ones become spaces.
    let has_third = within::<S>(third, 0x80, 0xBF);
    let has_fourth = within::<S>(load(simd, &input[3..]), 0x80, 0xBF);
    let broken = within::<S>(bytes, 0xC0, 0xFF)
        & (!within::<S>(second, 0x80, 0xBF)
            | has_third ^ within::<S>(bytes, 0xE0, 0xFF)
            | has_third & has_fourth);
    latin_and_signs | blank | arabic | mixed_scripts | broken
}
