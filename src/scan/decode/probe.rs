//! Tells from a few characters of a run whether it may decode to text, and from where.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x4, u64x4};

use crate::alphabet::key::in_each_byte;
use crate::scan::sweep::ENCODED_RUN;

/// How some text may be encoded. A number has a bit for each count of characters that may be skipped first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    Base64(u8),
    Hex(u8),
    Rot13,
}

/// Whether the [`ENCODED_RUN`] base64 characters that `text` starts with may decode to text.
#[inline(always)]
pub fn probe<S: Simd>(simd: S, text: &[u8]) -> Option<Guess> {
    let run = text.first_chunk::<ENCODED_RUN>()?;
    let (early, late) = (run.first_chunk()?, run.last_chunk()?);
    if all_hex(simd, early) & all_hex(simd, late) {
        let (first, last) = (hex_bytes(early), hex_value(&run[16..17]));
        // Hex has two alignments, and zeros are no text.
        let starts = u64x4::from_slice(simd, &[first, first << 4 | last, 0, 0]);
        let skips = unlike_text(starts).simd_eq(0).to_bitmask() as u8;
        return (skips != 0).then_some(Guess::Hex(skips));
    }
    // Sixteen characters hold eight whole bytes at each of the four alignments.
    let skips =
        Some(base64_skips(simd, early)).filter(|&skips| skips != 0)? & base64_skips(simd, late);
    (skips != 0).then_some(Guess::Base64(skips))
}

#[inline(always)]
fn base64_skips<S: Simd>(simd: S, chars: &[u8; 16]) -> u8 {
    let starts = aligned(sextets(u8x16::from_slice(simd, chars)));
    unlike_text(starts).simd_eq(0).to_bitmask() as u8
}

/// The values of base64 characters.
#[inline(always)]
fn sextets<S: Simd>(chars: u8x16<S>) -> u8x16<S> {
    // By the first hex digit; that of a slash is made one less, since it is also the plus's.
    let shifts = [0, 16, 19, 4, 191, 191, 185, 185, 0, 0, 0, 0, 0, 0, 0, 0];
    let row = (chars >> 4) + chars.simd_eq(b'/').to_vector().cast_unsigned();
    chars + u8x16::from_slice(chars.simd, &shifts).swizzle_dyn_within_blocks(row)
}

/// The first eight bytes, the first on top, that `sextets` hold after none to three of them.
#[inline(always)]
fn aligned<S: Simd>(sextets: u8x16<S>) -> u64x4<S> {
    let simd = sextets.simd;
    let pairs = sextets.swizzle_dyn_within_blocks(u8x16::from_fn(simd, |at| at as u8 ^ SWAP));
    let pairs: u16x8<S> = pairs.bitcast();
    let twelves: u32x4<S> = (pairs >> 8 << 6 | pairs & 0x3F).bitcast();
    let [a, b, c, d] = (*(twelves >> 16 << 12 | twelves & 0xFFF)).map(u64::from);
    let (first, rest) = (
        u64x4::splat(simd, a << 40 | b << 16),
        u64x4::splat(simd, c << 24 | d),
    );
    let skipped = u64x4::from_slice(simd, &[0, 6, 12, 18]);
    first << skipped | rest >> (u64x4::splat(simd, 32) - skipped)
}

/// What turns the number of a byte in a 32-bit lane into that of the byte which counts as much in big-endian order.
const SWAP: u8 = if cfg!(target_endian = "big") { 0 } else { 3 };

#[inline(always)]
fn all_hex<S: Simd>(simd: S, sixteen: &[u8; 16]) -> bool {
    let bytes = u8x16::from_slice(simd, sixteen);
    ((bytes - b'0').simd_le(9) | ((bytes | 0x20) - b'a').simd_le(5)).all_true()
}

/// [`hex_value`], eight digits at a time.
#[inline(always)]
pub fn hex_bytes(digits: &[u8; 16]) -> u64 {
    digits.as_chunks().0.iter().fold(0, |value, &eight| {
        let digits = u64::from_be_bytes(eight);
        let nibbles = (digits & in_each_byte(0x0F)) + 9 * (digits >> 6 & in_each_byte(1));
        let bytes = (nibbles | nibbles >> 4) & 0x00FF_00FF_00FF_00FF;
        let pairs = (bytes | bytes >> 8) & 0x0000_FFFF_0000_FFFF;
        value << 32 | (pairs | pairs >> 16) & 0xFFFF_FFFF
    })
}

pub fn hex_value(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |value, &digit| {
        value << 4 | u64::from((digit & 0x0F) + 9 * (digit >> 6))
    })
}

pub const TOP_BITS: u64 = 0x8080_8080_8080_8080;

/// Zero if eight bytes, the first on top, may be from UTF-8 text. Few random ones pass.
#[inline(always)]
pub fn unlike_text<B>(bytes: B) -> B
where
    B: Copy + Shl<u32, Output = B> + Shr<u32, Output = B> + Not<Output = B>,
    B: BitAnd<Output = B> + BitAnd<u64, Output = B> + BitOr<Output = B> + BitXor<Output = B>,
{
    // Each of these has one bit of each byte at its top.
    let (bit7, bit6, bit5, bit4, bit3) = (bytes, bytes << 1, bytes << 2, bytes << 3, bytes << 4);
    let (lead, continuation) = (bit7 & bit6, bit7 & !bit6);
    let expected = lead >> 8 | (lead & bit5) >> 16 | (lead & bit5 & bit4) >> 24;
    // The first two bytes may end an earlier character, and the last may be only a filler.
    let misplaced = (continuation ^ expected) & 0x0000_FFFF_FFFF_FF00;
    // Of the bytes under a space, only those from 8 to 15 pass, for tabs and line ends.
    let control = !(bit7 | bit6 | bit5) & (bit4 | !bit3);
    (misplaced | control) & TOP_BITS
}
