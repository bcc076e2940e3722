//! Bit arithmetic on the masks: where words start, and where runs and disguises are.
//!
//! Each block is judged from its own masks and its neighbours', with no state carried along, so one
//! vector works on several blocks at once.

use std::ops::{BitAnd, BitOr};

use fearless_simd::prelude::*;

use super::{BLOCKS, ENCODED_RUN};

/// Room for the last vector of any width to run over.
const ROWS: usize = BLOCKS + 2 + 8;

/// A mask for each block, in little-endian bytes.
pub type Column = [[u8; 8]; ROWS];

/// Deep in a run, which is mostly an image, only every third block is tried for text.
static SELDOM_PROBED: Column = {
    let (mut column, mut row) = ([[u8::MAX; 8]; ROWS], 0);
    while row < ROWS {
        column[row] = [0; 8];
        row += 3;
    }
    column
};

/// The masks of a stretch of blocks, with an empty block on each side.
pub struct Columns {
    pub word: Column,
    pub letter: Column,
    pub base64: Column,
    /// `<` and `>`.
    pub tag: Column,
    pub tag_end: Column,
    pub non_ascii: Column,
    /// The first bytes of two-byte characters, and of longer ones.
    pub narrow: Column,
    pub wide: Column,
    /// The bytes that stand for invisible characters.
    pub markers: Column,
}

/// What the masks show, for each block.
pub struct Findings {
    /// The words that [`is_swept`](crate::alphabet::key::is_swept) takes, and wide characters.
    pub starts: Column,
    /// The [`ENCODED_RUN`]th byte of a run of base64 characters, and its first byte in later blocks.
    pub encoded: Sparse,
    /// The 64th byte of such a run.
    pub blobs: Sparse,
    /// The separator after a fourth lone letter.
    pub spelled: Sparse,
    /// The first tag after text, ASCII between wide characters, or a marker.
    pub joints: Sparse,
}

/// A column that is mostly empty.
pub struct Sparse {
    pub masks: Column,
    /// A bit for each mask that is not.
    pub occupied: u64,
}

impl Sparse {
    const EMPTY: Self = Self {
        masks: [[0; _]; _],
        occupied: 0,
    };
}

impl Findings {
    pub const EMPTY: Self = Self {
        starts: [[0; _]; _],
        encoded: Sparse::EMPTY,
        blobs: Sparse::EMPTY,
        spelled: Sparse::EMPTY,
        joints: Sparse::EMPTY,
    };
}

impl Columns {
    pub const EMPTY: Self = Self {
        word: [[0; _]; _],
        letter: [[0; _]; _],
        base64: [[0; _]; _],
        tag: [[0; _]; _],
        tag_end: [[0; _]; _],
        non_ascii: [[0; _]; _],
        narrow: [[0; _]; _],
        wide: [[0; _]; _],
        markers: [[0; _]; _],
    };

    /// Clears the rows that the kernels may leave alone in a stretch of so many `blocks`.
    #[inline(always)]
    pub fn clear(&mut self, blocks: usize) {
        for column in [&mut self.narrow, &mut self.wide, &mut self.markers] {
            column[..blocks + 2].fill([0; 8]);
        }
        for column in [
            &mut self.word,
            &mut self.letter,
            &mut self.base64,
            &mut self.tag,
            &mut self.tag_end,
            &mut self.non_ascii,
        ] {
            (column[1], column[blocks + 1]) = ([0; 8], [0; 8]);
        }
    }

    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, blocks: usize, findings: &mut Findings) {
        for sparse in [
            &mut findings.encoded,
            &mut findings.blobs,
            &mut findings.spelled,
            &mut findings.joints,
        ] {
            sparse.occupied = 0;
        }
        for block in (0..blocks.min(BLOCKS)).step_by(S::u64s::LEN) {
            let at = Rows { simd, block };
            let (word, letter, base64) = (
                at.bits(&self.word),
                at.bits(&self.letter),
                at.bits(&self.base64),
            );
            let (non_ascii, narrow, wide) = (
                at.bits(&self.non_ascii),
                at.bits(&self.narrow),
                at.bits(&self.wide),
            );

            let word_start = word.without(word.then(1));
            let narrow_start = narrow.without(narrow.then(2));
            let has_letter = letter.here | at.ahead(&self.letter, 1) | at.ahead(&self.letter, 2);
            at.store(
                &mut findings.starts,
                word_start.here & at.ahead(&self.word, 1) & has_letter
                    | narrow_start.here
                    | wide.here,
            );

            // A slash may be a digit of the run, or end the path before it.
            let (run, slashless_run) = (base64.encoded_runs(), (base64 & word).encoded_runs());
            let long_run = run.repeated(32 - ENCODED_RUN as u32).repeated(32);
            let probes = run.firsts_in_block() | slashless_run.firsts_in_block();
            at.note(
                &mut findings.encoded,
                probes & !(long_run.here & at.load(&SELDOM_PROBED, 0)),
            );
            at.note(&mut findings.blobs, long_run.without(long_run.then(1)).here);

            let after_lone =
                word_start.then(1).without(word) | narrow_start.then(2).without(non_ascii);
            // Lists of digits are common, so the first and the last of the four must be letters.
            let after_letter = after_lone & (letter | non_ascii).then(1);
            let spelled = after_lone.between(after_letter, 2)
                | after_lone.between(after_letter, 3)
                | after_lone.between(after_letter, 4);
            at.note(&mut findings.spelled, spelled);

            let (tag, markers) = (at.bits(&self.tag), at.bits(&self.markers));
            let text = (word | non_ascii).without(markers);
            let tag_after_text =
                tag.here & text.then(1).carried_to(text | tag | at.bits(&self.tag_end));
            let between_wide = wide.then(3).without(wide | word).here & !at.ahead(&self.word, 1);
            at.note(
                &mut findings.joints,
                tag_after_text | between_wide | markers.here,
            );
        }
    }
}

/// The blocks that one vector holds.
#[derive(Clone, Copy)]
struct Rows<S> {
    simd: S,
    block: usize,
}

impl<S: Simd> Rows<S> {
    #[inline(always)]
    fn load(self, column: &Column, offset: usize) -> S::u64s {
        little_endian::<S>(
            S::u8s::from_slice(
                self.simd,
                column[self.block + offset..][..S::u64s::LEN].as_flattened(),
            )
            .bitcast(),
        )
    }

    #[inline(always)]
    fn store(self, column: &mut Column, masks: S::u64s) {
        let bytes: S::u8s = little_endian::<S>(masks).bitcast();
        bytes.store_slice(column[self.block..][..S::u64s::LEN].as_flattened_mut());
    }

    #[inline(always)]
    fn note(self, sparse: &mut Sparse, masks: S::u64s) {
        self.store(&mut sparse.masks, masks);
        sparse.occupied |= masks.simd_ne(0).to_bitmask() << self.block;
    }

    #[inline(always)]
    fn bits(self, column: &Column) -> Bits<S> {
        Bits {
            before: self.load(column, 0),
            here: self.load(column, 1),
        }
    }

    /// The places `count` bytes before those of `column`.
    #[inline(always)]
    fn ahead(self, column: &Column, count: u32) -> S::u64s {
        self.load(column, 1) >> count | self.load(column, 2) << (64 - count)
    }
}

#[inline(always)]
fn little_endian<S: Simd>(masks: S::u64s) -> S::u64s {
    if cfg!(target_endian = "big") {
        masks.swap_bytes()
    } else {
        masks
    }
}

/// A mask over two blocks. Shifts carry from `before` into `here`, and spoil only low bits of `before`.
#[derive(Clone, Copy)]
struct Bits<S: Simd> {
    before: S::u64s,
    here: S::u64s,
}

impl<S: Simd> Bits<S> {
    /// The places `count` bytes after these.
    #[inline(always)]
    fn then(self, count: u32) -> Self {
        Self {
            before: self.before << count,
            here: self.here << count | self.before >> (64 - count),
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
        self & self.then(stride)
    }

    /// The places at which a run is [`ENCODED_RUN`] bytes long or longer.
    #[inline(always)]
    fn encoded_runs(self) -> Self {
        self.repeated(1)
            .repeated(2)
            .repeated(4)
            .repeated(8)
            .repeated(ENCODED_RUN as u32 - 16)
    }

    /// For each of these places, the first of `stops` at or after it. An addition carries it there.
    #[inline(always)]
    fn carried_to(self, stops: Self) -> S::u64s {
        let carried_out = (!stops.before & !((self.before & !stops.before) + !stops.before)) >> 63;
        let starts = self.here | carried_out;
        (((starts & !stops.here) + !stops.here) | starts) & stops.here
    }

    #[inline(always)]
    fn firsts_in_block(self) -> S::u64s {
        self.here & !(self.here << 1)
    }

    /// The last of four places `stride` apart: two of `ends` with two of these between them.
    #[inline(always)]
    fn between(self, ends: Self, stride: u32) -> S::u64s {
        (ends.repeated(3 * stride) & self.repeated(stride).then(stride)).here
    }
}

impl<S: Simd> BitAnd for Bits<S> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self {
            before: self.before & other.before,
            here: self.here & other.here,
        }
    }
}

impl<S: Simd> BitOr for Bits<S> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self {
            before: self.before | other.before,
            here: self.here | other.here,
        }
    }
}
