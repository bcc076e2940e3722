//! The masks of several blocks in one vector, and shifts that reach into their neighbours.

use std::ops::{BitAnd, BitOr};

use fearless_simd::prelude::*;

use super::bits::Column;
use super::sparse::Sparse;
use super::{BLOCKS, ENCODED_RUN};
use crate::scan::simd::lanes::little_endian;

/// Sets every bit of each mask that has them all, and clears the other masks.
#[inline(always)]
pub fn all_set<S: Simd>(masks: S::u64s) -> S::u64s {
    masks.simd_eq(u64::MAX).to_vector().cast_unsigned()
}

/// The blocks that one vector holds.
#[derive(Clone, Copy)]
pub struct Rows<S> {
    pub simd: S,
    pub block: usize,
}

impl<S: Simd> Rows<S> {
    /// Those that cover the `group`th 64 of so many `blocks`.
    #[inline(always)]
    pub fn of_group(simd: S, group: usize, blocks: usize) -> impl Iterator<Item = Self> {
        let firsts = (64 * group..blocks.min(64 * group + 64)).step_by(S::u64s::LEN);
        // This changes no number, but spares the bounds checks.
        firsts.map(move |block| Self {
            simd,
            block: block % BLOCKS / S::u64s::LEN * S::u64s::LEN,
        })
    }

    /// The masks that start `offset` bytes into the row before each block's.
    #[inline(always)]
    pub fn load(self, column: &Column, offset: usize) -> S::u64s {
        let bytes = &column.as_flattened()[8 * self.block + offset..][..S::u8s::LEN];
        little_endian(S::u8s::from_slice(self.simd, bytes).bitcast())
    }

    #[inline(always)]
    pub fn store(self, column: &mut Column, masks: S::u64s) {
        let bytes: S::u8s = little_endian(masks).bitcast();
        bytes.store_slice(column[self.block..][..S::u64s::LEN].as_flattened_mut());
    }

    /// The bits of these blocks in their group of 64.
    #[inline(always)]
    pub fn place(self, blocks: S::mask64s) -> u64 {
        blocks.to_bitmask() << (self.block % 64)
    }

    /// Stores `masks`, and [places](Self::place) those that are not empty.
    #[inline(always)]
    pub fn note(self, sparse: &mut Sparse, masks: S::u64s) -> u64 {
        self.store(&mut sparse.masks, masks);
        self.place(masks.simd_ne(0))
    }

    /// The places `count` bytes after those of `column`.
    #[inline(always)]
    pub fn behind(self, column: &Column, count: u32) -> S::u64s {
        self.load(column, 8) << count | self.load(column, 7) >> (8 - count)
    }

    #[inline(always)]
    pub fn bits(self, column: &Column) -> Bits<S> {
        Bits {
            early: self.load(column, 4),
            late: self.load(column, 8),
        }
    }

    /// The places `count` bytes before those of `column`.
    #[inline(always)]
    pub fn ahead(self, column: &Column, count: u32) -> S::u64s {
        self.load(column, 8) >> count | self.load(column, 9) << (8 - count)
    }
}

/// A block's mask as two that overlap: from half a block before it, and from its start.
///
/// Only the upper half of each counts. The lower is what shifts carry in, up to 32 places.
#[derive(Clone, Copy)]
pub struct Bits<S: Simd> {
    pub early: S::u64s,
    pub late: S::u64s,
}

impl<S: Simd> Bits<S> {
    #[inline(always)]
    pub fn mask(self) -> S::u64s {
        self.early >> 32 | self.late & (u64::MAX << 32)
    }

    /// The places `count` bytes after these.
    #[inline(always)]
    pub fn then(self, count: u32) -> Self {
        Self {
            early: self.early << count,
            late: self.late << count,
        }
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self {
            early: self.early & !other.early,
            late: self.late & !other.late,
        }
    }

    /// The places that have another `stride` bytes before them.
    #[inline(always)]
    fn repeated(self, stride: u32) -> Self {
        self & self.then(stride)
    }

    /// The places at which a run is [`ENCODED_RUN`] bytes long or longer.
    #[inline(always)]
    pub fn encoded_runs(self) -> S::u64s {
        let sixteen = self.repeated(1).repeated(2).repeated(4).repeated(8);
        sixteen.repeated(ENCODED_RUN as u32 - 16).mask()
    }

    /// The places two to four bytes after these, where the next letter of a spelled word may be.
    #[inline(always)]
    pub fn spread(self) -> Self {
        self.then(2) | self.then(3) | self.then(4)
    }
}

impl<S: Simd> BitAnd for Bits<S> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self {
            early: self.early & other.early,
            late: self.late & other.late,
        }
    }
}

impl<S: Simd> BitOr for Bits<S> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self {
            early: self.early | other.early,
            late: self.late | other.late,
        }
    }
}
