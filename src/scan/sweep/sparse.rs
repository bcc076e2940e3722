//! Columns of which most masks are empty, and which blocks hold the others.

use std::ops::Range;

use super::BLOCKS;
use super::bits::Column;
use crate::scan::simd::masks::{list_few_bits, set_bits};

/// A column that is mostly empty.
#[repr(C, align(64))]
pub struct Sparse {
    pub masks: Column,
    /// The masks that are not.
    pub occupied: Blocks,
}

/// A set of blocks.
#[derive(Clone, Copy)]
pub struct Blocks([u64; BLOCKS / 64]);

impl Blocks {
    pub const NONE: Self = Self([0; _]);

    /// Sets which of the `group`th 64 blocks it has.
    #[inline(always)]
    pub fn set(&mut self, group: usize, bits: u64) {
        self.0[group] = bits;
    }

    /// Reports the blocks that lie in `range`.
    #[inline(always)]
    pub fn for_each(self, range: Range<usize>, mut report: impl FnMut(usize)) {
        for group in range.start / 64..range.end.min(BLOCKS).div_ceil(64) {
            for bit in set_bits(self.0[group] & bits_within(group, &range)) {
                report(64 * group + bit);
            }
        }
    }
}

/// The bits of the `group`th mask whose numbers lie in `range`, which must touch it.
#[inline(always)]
pub fn bits_within(group: usize, range: &Range<usize>) -> u64 {
    u64::MAX << range.start.saturating_sub(64 * group)
        & u64::MAX >> (64 * group + 64).saturating_sub(range.end)
}

impl Sparse {
    pub const EMPTY: Self = Self {
        masks: [[0; _]; _],
        occupied: Blocks::NONE,
    };

    /// Lists the offset of each set bit in these blocks, and counts them. `list` needs room for 64 more.
    #[inline(always)]
    pub fn list(&self, blocks: Range<usize>, first: usize, list: &mut [u16]) -> usize {
        let mut len = 0;
        self.occupied.for_each(
            blocks,
            #[inline(always)]
            |block| {
                len += list_few_bits(
                    u64::from_le_bytes(self.masks[block]),
                    first + 64 * block,
                    &mut list[len..],
                );
            },
        );
        len
    }
}
