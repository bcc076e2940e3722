//! From bit masks to the numbers of their set bits.

use crate::alphabet::byte_table;

/// The numbers of the set bits, the lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// For each byte of a mask and each of its values, the places of its first four bits.
static PLACES: [[u64; 256]; 8] = {
    let (mut tables, mut index) = ([[0; _]; _], 0);
    while index < 8 {
        tables[index] = byte_table!(bits => {
            let (mut bits, mut places, mut lane) = (bits, 0, 0);
            while bits != 0 && lane < 4 {
                places |= (8 * index as u64 + bits.trailing_zeros() as u64) << (16 * lane);
                (bits, lane) = (bits & (bits - 1), lane + 1);
            }
            places
        });
        index += 1;
    }
    tables
};

/// Lists the numbers of the set bits of `masks`, which start at `first`, and counts them.
///
/// It takes eight bits at a time without a branch, so at most four of each eight may be set.
/// `list` needs room for 64 more numbers, which are little-endian.
#[inline(always)]
pub fn list_spaced_bits(masks: &[[u8; 8]], first: usize, list: &mut [[u8; 2]]) -> usize {
    const EACH_LANE: u64 = 0x0001_0001_0001_0001;
    let (mut len, mut base) = (0, first as u64 * EACH_LANE);
    for mask in masks {
        let Some(room) = list[len..].first_chunk_mut::<64>() else {
            break;
        };
        let all = u64::from_le_bytes(*mask);
        for (index, &bits) in mask.iter().enumerate() {
            let earlier = (all & !(u64::MAX << (8 * index))).count_ones() as usize;
            let places = PLACES[index][usize::from(bits)] + base;
            room[earlier..][..4]
                .as_flattened_mut()
                .copy_from_slice(&places.to_le_bytes());
        }
        (len, base) = (len + all.count_ones() as usize, base + 64 * EACH_LANE);
    }
    len
}

/// Like [`list_spaced_bits`], for masks of which most have a few bits anywhere.
#[inline(always)]
pub fn list_few_bits(masks: &[[u8; 8]], first: usize, list: &mut [u16]) -> usize {
    let mut len = 0;
    for (index, &mask) in masks.iter().enumerate() {
        let (mut bits, base) = (u64::from_le_bytes(mask), (first + 64 * index) as u16);
        let end = len + bits.count_ones() as usize;
        for four in list[len..].as_chunks_mut::<4>().0 {
            for number in four {
                *number = base + bits.trailing_zeros() as u16;
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
        len = end;
    }
    len
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::simd::testing::noise;

    fn plain(masks: &[[u8; 8]], first: usize) -> Vec<u16> {
        let is_set = |bit: &usize| masks.as_flattened()[bit / 8] >> (bit % 8) & 1 != 0;
        (0..64 * masks.len())
            .filter(is_set)
            .map(|bit| (first + bit) as u16)
            .collect()
    }

    #[test]
    fn spaced_bits_are_listed_in_order() {
        let masks: Vec<_> = (0..200)
            .map(|turn| noise(turn) & !(noise(turn) << 1))
            .chain([0, u64::MAX / 3])
            .map(u64::to_le_bytes)
            .collect();
        let mut list = vec![[0; 2]; 64 * masks.len()];
        let len = list_spaced_bits(&masks, 128, &mut list);
        assert!(
            list[..len]
                .iter()
                .map(|&number| u16::from_le_bytes(number))
                .eq(plain(&masks, 128))
        );
    }

    #[test]
    fn any_bits_are_listed_in_order() {
        let masks: Vec<_> = (0..200)
            .map(|turn| noise(turn) >> (turn % 64))
            .chain([0, u64::MAX])
            .map(u64::to_le_bytes)
            .collect();
        let mut list = vec![0; 64 * masks.len()];
        let len = list_few_bits(&masks, 64, &mut list);
        assert_eq!(list[..len], plain(&masks, 64));
    }
}
