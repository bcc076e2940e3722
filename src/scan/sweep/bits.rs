//! Bit arithmetic on the masks: where words start, and where runs and disguises are.
//!
//! Each block is judged from its own masks and its neighbours', with no state carried along. The
//! loop is then free to work on several blocks at once.

use super::kernel::Masks;
use super::{BLOCKS, ENCODED_RUN};

/// The masks of a stretch of blocks, with one more block on each side.
pub struct Columns {
    word: Column,
    base64: Column,
    tag: Column,
    non_ascii: Column,
    narrow: Column,
    wide: Column,
    markers: Column,
}

type Column = [u64; BLOCKS + 2];

/// What the masks show, for each block.
pub struct Findings {
    /// Words of two or more bytes, and wide characters.
    pub starts: [u64; BLOCKS],
    /// The [`ENCODED_RUN`]th byte of a run of base64 characters, and its first byte in later blocks.
    pub encoded: [u64; BLOCKS],
    /// A place at most 64 bytes into a base64 run of at least 64.
    pub blobs: [u64; BLOCKS],
    /// The separator after a fourth lone letter.
    pub spelled: [u64; BLOCKS],
    /// A tag after a letter, ASCII between wide characters, or a marker.
    pub joints: [u64; BLOCKS],
}

impl Findings {
    pub const EMPTY: Self = Self {
        starts: [0; _],
        encoded: [0; _],
        blobs: [0; _],
        spelled: [0; _],
        joints: [0; _],
    };
}

/// A mask over two blocks. Shifts carry from `before` into `here`, and spoil only low bits of `before`.
#[derive(Clone, Copy)]
struct Bits {
    before: u64,
    here: u64,
}

impl Bits {
    /// The places `count` bytes after these.
    #[inline(always)]
    fn then(self, count: u32) -> Self {
        Self {
            before: self.before << count,
            here: self.here << count | self.before >> (64 - count),
        }
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self {
            before: self.before & other.before,
            here: self.here & other.here,
        }
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self {
            before: self.before | other.before,
            here: self.here | other.here,
        }
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self {
            before: self.before & !other.before,
            here: self.here & !other.here,
        }
    }

    /// The places that have another `stride` bytes before them.
    #[inline(always)]
    fn repeated(self, stride: u32) -> Self {
        self.and(self.then(stride))
    }
}

impl Columns {
    pub const EMPTY: Self = Self {
        word: [0; _],
        base64: [0; _],
        tag: [0; _],
        non_ascii: [0; _],
        narrow: [0; _],
        wide: [0; _],
        markers: [0; _],
    };

    #[inline(always)]
    pub fn set(&mut self, index: usize, masks: Masks) {
        self.word[index] = masks.word;
        self.base64[index] = masks.base64;
        self.tag[index] = masks.tag;
        self.non_ascii[index] = masks.non_ascii;
        self.narrow[index] = masks.narrow;
        self.wide[index] = masks.wide;
        self.markers[index] = masks.markers;
    }

    #[inline(always)]
    pub fn find(&self, blocks: usize, findings: &mut Findings) {
        for block in 0..blocks.min(BLOCKS) {
            let bits = |column: &Column| Bits {
                before: column[block],
                here: column[block + 1],
            };
            // The places `count` bytes before those of `column`.
            let ahead = |column: &Column, count: u32| {
                column[block + 1] >> count | column[block + 2] << (64 - count)
            };
            let (word, base64, non_ascii) =
                (bits(&self.word), bits(&self.base64), bits(&self.non_ascii));
            let (narrow, wide) = (bits(&self.narrow), bits(&self.wide));

            let word_start = word.without(word.then(1));
            let narrow_start = narrow.without(narrow.then(2));
            findings.starts[block] =
                word_start.here & ahead(&self.word, 1) | narrow_start.here | wide.here;

            const { assert!(ENCODED_RUN == 1 + 1 + 2 + 4 + 8 + 4) };
            let first_long = |run: Bits| {
                let long = run
                    .repeated(1)
                    .repeated(2)
                    .repeated(4)
                    .repeated(8)
                    .repeated(4)
                    .here;
                long & !(long << 1)
            };
            // A slash may be a digit of the run, or end the path before it.
            findings.encoded[block] = first_long(base64) | first_long(word.and(base64));

            // A run of 120 covers two aligned halves of a block in a row; the first two stand for it.
            let full = |half: u64| u64::from(half as u32 == u32::MAX);
            let halves = [
                base64.before,
                base64.before >> 32,
                base64.here,
                base64.here >> 32,
            ]
            .map(full);
            findings.blobs[block] =
                !halves[0] & halves[1] & halves[2] | (!halves[1] & halves[2] & halves[3]) << 32;

            let after_lone = word_start
                .then(1)
                .without(word)
                .or(narrow_start.then(2).without(non_ascii));
            let four_in_a_row = |stride| after_lone.repeated(stride).repeated(2 * stride).here;
            findings.spelled[block] = four_in_a_row(2) | four_in_a_row(3) | four_in_a_row(4);

            let after_wide = wide.then(3).without(wide).without(word).here;
            // A gap between wide characters may be of any length.
            let wide_may_follow = !ahead(&self.word, 1);
            let after_letter = word.then(1).here | narrow.then(2).here | after_wide;
            findings.joints[block] = self.tag[block + 1] & after_letter
                | after_wide & wide_may_follow
                | self.markers[block + 1];
        }
    }
}
