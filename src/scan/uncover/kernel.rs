//! Finds, 64 bytes at a time, the input that cannot be copied as it is.

use fearless_simd::prelude::*;

use crate::scan::simd::lanes::{BLOCK, letters, load, non_ascii, within};

/// A block and the two bytes after it.
pub const REACH: usize = BLOCK + 2;

/// A bit for each byte of the block at which folding may change something.
///
/// It may flag too much. Its twin is folding every character, which the tests compare it with.
#[inline(always)]
pub fn needs_folding<S: Simd>(simd: S, input: &[u8; REACH]) -> u64 {
    let (bytes, second) = (load(simd, input), load(simd, &input[1..]));
    let introducer = bytes.simd_eq(b'\\') | within(bytes, b'%', b'&');
    let body = letters(second) | within(second, b'0', b'9') | second.simd_eq(b'#');
    let escapes = introducer & body;
    if !(escapes | non_ascii(second) | non_ascii(bytes)).any_true() {
        return 0;
    }
    let third = load(simd, &input[2..]);
    let fullwidth_mark =
        second.simd_eq(0xBC) & (within(third, 0x81, 0x8F) | within(third, 0x9A, 0x9F));
    let foldable = within(bytes, 0xC2, 0xCD)
        | within(bytes, 0xE1, 0xE2)
        | bytes.simd_eq(0xEA) & within(second, 0x9C, 0x9F)
        | within(bytes, 0xEF, 0xFF) & !(bytes.simd_eq(0xEF) & fullwidth_mark);
    let blank =
        bytes.simd_eq(0xE3) & (second.simd_eq(0x80) & third.simd_eq(0x80) | second.simd_eq(0x85));
    let arabic = bytes.simd_eq(0xD8) & within(second, 0x80, 0xA6)
        | bytes.simd_eq(0xD9) & (second.simd_eq(0x80) | within(second, 0x8B, 0xBF));
    let mixed_scripts =
        letters(bytes) & within(second, 0xCD, 0xD6) | within(bytes, 0xCE, 0xD6) & letters(third);
    (escapes | foldable | blank | arabic | mixed_scripts).to_bitmask()
}
