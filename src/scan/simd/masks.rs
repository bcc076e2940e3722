//! From bit masks to the numbers of their set bits.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u8x32, u16x16, u32x8};

use super::lanes::{fence, little_endian};

/// The numbers of the set bits, the lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// A bit for each of at most 64 items that passes `test`.
///
/// Unlike with a list that grows, no test has to wait for the one before it.
#[inline(always)]
pub fn mask<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> u64 {
    let mut mask = 0;
    for &item in items.iter().rev() {
        mask = 2 * mask + u64::from(test(item));
    }
    mask
}

/// Writes the numbers of the set bits of one mask, which start at `first`, and counts them.
///
/// It suits a few bits, as it writes four without a branch. `list` needs room for 64.
#[inline(always)]
pub fn list_few_bits(mut bits: u64, first: usize, list: &mut [u16]) -> usize {
    let count = bits.count_ones() as usize;
    for four in list[..64].as_chunks_mut::<4>().0 {
        for number in four {
            *number = (first + bits.trailing_zeros() as usize) as u16;
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}

/// How many masks [`list_bits`] takes at a time, and how many numbers it may write for them.
pub const GROUP: usize = 4;
pub const GROUP_ROOM: usize = 64 * GROUP + 32;

/// Lists the numbers of the set bits of `masks`, which start at `first`, and counts them.
///
/// Each half of a mask has a lane, which gives up its lowest bit in each turn. `list` needs
/// [`GROUP_ROOM`] after the numbers of any earlier group.
#[inline(always)]
pub fn list_bits<S: Simd>(
    simd: S,
    masks: &[[[u8; 8]; GROUP]],
    first: usize,
    list: &mut [u16],
) -> usize {
    let (mut len, mut base) = (0, u16x16::splat(simd, first as u16));
    for masks in masks {
        let bytes = u8x32::from_slice(simd, masks.as_flattened());
        let mut bits: u32x8<S> = little_endian(bytes.bitcast());
        let room: &mut [_; GROUP_ROOM] = list[len..].first_chunk_mut().expect("the list has room");
        let earliest = take_eight(&mut bits, base);
        // A half with few bits writes over the start of the next, so the first round goes last.
        if !bits.simd_eq(0).all_true() {
            let second = take_eight(&mut bits, base);
            if !bits.simd_eq(0).all_true() {
                let third = take_eight(&mut bits, base);
                put(take_eight(&mut bits, base), masks, &mut room[24..]);
                put(third, masks, &mut room[16..]);
            }
            put(second, masks, &mut room[8..]);
        }
        len += put(earliest, masks, room);
        base += 64 * GROUP as u16;
    }
    len
}

/// Writes eight numbers for each half of a mask after all those of the halves before. Counts the bits.
#[inline(always)]
fn put<S: Simd>(numbers: [u16x16<S>; 4], masks: &[[u8; 8]; GROUP], room: &mut [u16]) -> usize {
    let mut len = 0;
    for (numbers, mask) in numbers.into_iter().zip(fence(masks)) {
        let ((low, high), bits) = (numbers.split(), u64::from_le_bytes(*mask));
        low.store_slice(&mut room[len..][..8]);
        high.store_slice(&mut room[len + (bits as u32).count_ones() as usize..][..8]);
        len += bits.count_ones() as usize;
    }
    len
}

/// Clears the lowest eight bits of each lane, and gives their numbers lane by lane.
#[inline(always)]
fn take_eight<S: Simd>(bits: &mut u32x8<S>, base: u16x16<S>) -> [u16x16<S>; 4] {
    let lanes: [u8; 32] = std::array::from_fn(|at| (at / 8 * 32) as u8);
    let lanes = u8x32::from_slice(bits.simd, &lanes) - 127;
    let (early, late) = take_four(bits).interleave(take_four(bits));
    let (a, b) = (little_endian(early).bitcast::<u8x32<S>>() + lanes).widen();
    let (c, d) = (little_endian(late).bitcast::<u8x32<S>>() + (lanes + 128)).widen();
    [a + base, b + base, c + base, d + base]
}

/// Clears the lowest four bits of each lane, and gives their exponents as floats in a byte each.
#[inline(always)]
fn take_four<S: Simd>(bits: &mut u32x8<S>) -> u32x8<S> {
    let mut floats = [*bits; 4];
    for float in &mut floats {
        let rest = *bits & (*bits - 1);
        let lowest: i32x8<S> = (*bits ^ rest).bitcast();
        (*float, *bits) = (lowest.to_float::<f32x8<S>>().bitcast(), rest);
    }
    // The top bit makes a sign, which spoils the next byte; but no bit comes after it.
    floats[0] >> 23 | floats[1] >> 15 | floats[2] >> 7 | floats[3] << 1
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::scan::simd::testing::{levels, noise};

    #[test]
    fn every_path_lists_bits_of_any_density_in_order() {
        let masks: Vec<_> = (0..398)
            .map(|turn| {
                (0..turn / 80).fold(noise(turn), |bits, more| bits & noise(turn << (more + 9)))
            })
            .chain([0, u64::MAX])
            .map(u64::to_le_bytes)
            .collect();
        let is_set = |bit: &usize| masks.as_flattened()[bit / 8] >> (bit % 8) & 1 != 0;
        let expected = (0..64 * masks.len()).filter(is_set);
        let expected: Vec<_> = expected.map(|bit| 64 + bit as u16).collect();
        for level in levels() {
            let mut list = vec![0; 64 * masks.len() + GROUP_ROOM];
            let len = dispatch!(level, simd => list_bits(simd, masks.as_chunks().0, 64, &mut list));
            assert_eq!(list[..len], expected, "{level:?}");
        }
    }
}
