//! Finds, 64 bytes at a time, the input that cannot be copied as it is.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use crate::scan::simd::lanes::{BLOCK, fence, letters, load, top_bit, within};

/// A block and the two bytes after it.
pub const REACH: usize = BLOCK + 2;

/// A bit for each byte of the block at which folding may change something.
///
/// It may flag too much. Its twin is folding every character, which the tests compare it with.
#[inline(always)]
pub fn needs_folding<S: Simd>(simd: S, input: &[u8; REACH]) -> u64 {
    let (mut escapes, mut non_ascii) = (0, S::u8s::splat(simd, 0));
    for lane in (0..BLOCK).step_by(S::u8s::LEN) {
        let (bytes, second) = (load(simd, &input[lane..]), load(simd, &input[lane + 1..]));
        // Each of the four has a last digit of its own, so one look-up finds them all.
        let introducers = S::u8s::block_splat(u8x16::from_slice(
            simd,
            b"\x01\0\0\0\0%&\0\0\0\0\x1B\\\0\0\0",
        ));
        let introducer = introducers
            .swizzle_dyn_within_blocks(bytes & 0x0F)
            .simd_eq(bytes);
        let body = within::<S>(second, b'0', b'z') | second.simd_eq(b'#');
        escapes |= (introducer & body).to_bitmask() << lane;
        non_ascii |= bytes | second;
    }
    escapes = fence(escapes);
    if !top_bit::<S>(non_ascii).any_true() {
        return escapes;
    }
    let input = fence(input);
    for lane in (0..BLOCK).step_by(S::u8s::LEN) {
        escapes |= foldable(simd, &input[lane..]).to_bitmask() << lane;
    }
    fence(escapes)
}

/// The first bytes of the characters outside ASCII that may fold, and letters next to another script.
#[inline(always)]
fn foldable<S: Simd>(simd: S, input: &[u8]) -> S::mask8s {
    let (bytes, second, third) = (
        load(simd, input),
        load(simd, &input[1..]),
        load(simd, &input[2..]),
    );
    let fullwidth_mark =
        second.simd_eq(0xBC) & (within::<S>(third, 0x81, 0x8F) | within::<S>(third, 0x9A, 0x9F));
    let latin_and_signs = within::<S>(bytes, 0xC2, 0xCD)
        | within::<S>(bytes, 0xE1, 0xE2)
        | bytes.simd_eq(0xEA) & within::<S>(second, 0x9C, 0x9F)
        | within::<S>(bytes, 0xEE, 0xFF) & !(bytes.simd_eq(0xEF) & fullwidth_mark);
    let blank =
        bytes.simd_eq(0xE3) & (second.simd_eq(0x80) & third.simd_eq(0x80) | second.simd_eq(0x85));
    let arabic = bytes.simd_eq(0xD8) & within::<S>(second, 0x80, 0xA6)
        | bytes.simd_eq(0xD9) & (second.simd_eq(0x80) | within::<S>(second, 0x8B, 0xBF));
    let mixed_scripts = letters::<S>(bytes) & within::<S>(second, 0xCD, 0xD6)
        | within::<S>(bytes, 0xCE, 0xD6) & letters::<S>(third);
    // A first byte without its second becomes a space, or the sweep would count it as a word.
    let broken = within::<S>(bytes, 0xC0, 0xFF) & !within::<S>(second, 0x80, 0xBF);
    latin_and_signs | blank | arabic | mixed_scripts | broken
}
