//! Bit arithmetic on the masks: where words start, and where runs and disguises are.
//!
//! Each block is judged from its own masks and its neighbours', with no state carried along, so one
//! vector works on several blocks at once.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::BLOCKS;
use super::rows::{Rows, all_set};
use super::sparse::{Blocks, Sparse, bits_within};
use crate::scan::simd::masks::{GROUP, list_bits, set_bits};

/// Room for the last vector of any width to run over.
const ROWS: usize = BLOCKS + 16;

/// A mask for each block, in little-endian bytes.
pub type Column = [[u8; 8]; ROWS];

/// Deep in a run, which is mostly an image, only every third block is tried for text.
const SELDOM_PROBED: u64 = 0x6DB6_DB6D_B6DB_6DB6;

/// The masks of a stretch of blocks, with an empty block on each side.
pub struct Columns {
    pub word: Column,
    /// The characters of base64, and `>`.
    pub base64_or_close: Column,
    /// The letters, `<` and `>`.
    pub letter_or_angle: Column,
    /// Without the markers.
    pub non_ascii: Column,
    /// The first bytes of two-byte characters, and of longer ones.
    pub narrow: Column,
    pub wide: Column,
    /// The bytes that stand for invisible characters.
    pub markers: Column,
}

/// What the masks show, for each block.
#[repr(C, align(64))]
pub struct Findings {
    /// The words that [are swept](crate::alphabet::key::AsciiWord::is_swept), and wide characters.
    pub starts: Column,
    /// Those of them that were taken out of the running text, as they are in inline tags.
    tag_starts: Column,
    /// A bit for each [`GROUP`] of blocks that may have some.
    tag_groups: u64,
    /// The [`ENCODED_RUN`](super::ENCODED_RUN)th byte of a run of base64 characters, and its first byte in later blocks.
    pub encoded: Sparse,
    /// The first block that such a run fills, with the half block before or after it.
    pub blobs: Blocks,
    /// The separator after a fourth lone letter.
    pub spelled: Sparse,
    /// The first tag after text, a marker, or a two-byte letter whose key runs on into a wide character.
    pub joints: Sparse,
}

impl Findings {
    pub const EMPTY: Self = Self {
        starts: [[0; _]; _],
        encoded: Sparse::EMPTY,
        blobs: Blocks::NONE,
        spelled: Sparse::EMPTY,
        joints: Sparse::EMPTY,
        tag_starts: [[0; _]; _],
        tag_groups: 0,
    };

    /// Takes the words that start at these offsets out of the running text, and may `keep` them apart.
    #[inline(always)]
    pub fn drop_starts(&mut self, offsets: Range<usize>, keep: bool) {
        for block in offsets.start / 64..offsets.end.div_ceil(64) {
            let within = bits_within(block, &offsets);
            let starts = u64::from_le_bytes(self.starts[block]);
            self.starts[block] = (starts & !within).to_le_bytes();
            let kept = if keep { starts & within } else { 0 };
            self.tag_starts[block] =
                (u64::from_le_bytes(self.tag_starts[block]) | kept).to_le_bytes();
            self.tag_groups |= u64::from(kept != 0) << (block % BLOCKS / GROUP);
        }
    }

    /// Moves the offsets of the words that were kept apart to `list`, and counts them.
    #[inline(always)]
    pub fn take_tag_starts<S: Simd>(&mut self, simd: S, list: &mut [u16]) -> usize {
        let mut len = 0;
        for group in set_bits(std::mem::take(&mut self.tag_groups)) {
            let masks = std::mem::take(&mut self.tag_starts.as_chunks_mut().0[group]);
            len += list_bits(simd, &[masks], 64 * GROUP * group, &mut list[len..]);
        }
        len
    }
}

impl Columns {
    pub const EMPTY: Self = Self {
        word: [[0; _]; _],
        base64_or_close: [[0; _]; _],
        letter_or_angle: [[0; _]; _],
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
            &mut self.base64_or_close,
            &mut self.letter_or_angle,
            &mut self.non_ascii,
        ] {
            column[blocks + 1] = [0; 8];
        }
        // Text may come before the stretch, so its first tag is a joint.
        self.non_ascii[0] = (1u64 << 63).to_le_bytes();
    }

    /// How many base64 characters the block before this one ends with.
    pub fn base64_before(&self, block: usize) -> usize {
        let mask = |column: &Column| u64::from_le_bytes(column[block]);
        let angles = mask(&self.letter_or_angle) & !mask(&self.word);
        (mask(&self.base64_or_close) & !angles).leading_ones() as usize
    }

    /// Those of the first `blocks`, and perhaps of the next few, that are not all ASCII.
    #[inline(always)]
    pub fn non_ascii_blocks<S: Simd>(&self, simd: S, blocks: usize) -> Blocks {
        let mut found = Blocks::NONE;
        for group in 0..blocks.min(BLOCKS).div_ceil(64) {
            let mut non_ascii = 0;
            for at in Rows::of_group(simd, group, blocks) {
                non_ascii |= at.place(at.load(&self.non_ascii, 8).simd_ne(0));
            }
            found.set(group, non_ascii);
        }
        found
    }

    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, blocks: usize, findings: &mut Findings) {
        let (mut was_full, mut was_lone) = (0, 0);
        for group in 0..blocks.min(BLOCKS).div_ceil(64) {
            let rows = || Rows::of_group(simd, group, blocks);
            let (mut encoded, mut full, mut astride) = (0, 0, 0);
            for at in rows() {
                let word = at.bits(&self.word);
                let angles = at.bits(&self.letter_or_angle).without(word);
                let base64 = at.bits(&self.base64_or_close).without(angles);
                // A slash may be a digit of the run, or end the path before it.
                let (run, slashless_run) = (base64.encoded_runs(), (base64 & word).encoded_runs());
                encoded |= at.note(
                    &mut findings.encoded,
                    run & !(run << 1) | slashless_run & !(slashless_run << 1),
                );
                full |= at.place(base64.late.simd_eq(u64::MAX));
                astride |= at.place(base64.early.simd_eq(u64::MAX));
            }
            findings
                .encoded
                .occupied
                .set(group, encoded & !(full & astride & SELDOM_PROBED));
            findings.blobs.set(
                group,
                astride & !(full << 1 | was_full >> 63) | full & !astride,
            );
            was_full = full;

            let (mut lone, mut joints) = (0, 0);
            for at in rows() {
                let (starts, has_lone_letters) = self.starts(at);
                at.store(&mut findings.starts, starts);
                lone |= at.place(has_lone_letters);
                joints |= at.note(&mut findings.joints, self.joints(at));
            }
            // Two of four lone letters lie in the block of the last, or in the one before.
            let (mut doubtful, mut spelled) = (lone | lone << 1 | was_lone >> 63, 0);
            while doubtful != 0 {
                let first = doubtful.trailing_zeros() as usize;
                let at = Rows {
                    simd,
                    block: 64 * (group % (BLOCKS / 64)) + first.min(64 - S::u64s::LEN),
                };
                spelled |= at.note(&mut findings.spelled, self.spelled(at));
                doubtful &= !(((1 << S::u64s::LEN) - 1) << first);
            }
            was_lone = lone;
            findings.spelled.occupied.set(group, spelled);
            findings.joints.occupied.set(group, joints);
        }
        findings.starts[blocks..][..GROUP].fill([0; 8]);
    }

    /// The starts of words, and whether a block has two words of one character, of which one is a letter.
    #[inline(always)]
    fn starts<S: Simd>(&self, at: Rows<S>) -> (S::u64s, S::mask64s) {
        let (letter, later) = (self.letters(at, 8), self.letters(at, 9));
        let has_letter = letter | letter >> 1 | letter >> 2 | (later | later << 1) << 6;
        let (ascii, goes_on) = (
            at.load(&self.word, 8) & !at.behind(&self.word, 1),
            at.ahead(&self.word, 1),
        );
        let narrow = at.load(&self.narrow, 8) & !at.behind(&self.narrow, 2);
        let starts = ascii & goes_on & has_letter | narrow | at.load(&self.wide, 8);
        let lone = ascii & !goes_on | narrow & !(at.load(&self.non_ascii, 8) >> 2);
        let has_lone_letters =
            (lone & (lone - 1)).simd_ne(0) & (lone & (letter | narrow)).simd_ne(0);
        // Words are two bytes or more apart, even in broken text, so there is room for them.
        (starts & !(starts << 1), has_lone_letters)
    }

    #[inline(always)]
    fn spelled<S: Simd>(&self, at: Rows<S>) -> S::u64s {
        let (word, narrow, non_ascii) = (
            at.bits(&self.word),
            at.bits(&self.narrow),
            at.bits(&self.non_ascii),
        );
        let after_lone = word.without(word.then(1)).then(1).without(word)
            | narrow.without(narrow.then(2)).then(2).without(non_ascii);
        // Lists of digits are common, so the first and the last of the four must be letters.
        let after_letter = after_lone & (at.bits(&self.letter_or_angle) | non_ascii).then(1);
        let second = after_letter.spread() & after_lone;
        let spelled = (second.spread() & after_lone).spread();
        (spelled & after_letter).mask()
    }

    #[inline(always)]
    fn joints<S: Simd>(&self, at: Rows<S>) -> S::u64s {
        let (text_before, stops_before) = self.text_and_stops(at, 0);
        let (text, stops) = self.text_and_stops(at, 8);
        // An addition carries each place after text on to the next stop. Text may come before a block that has no stop.
        let carried_in = text_before
            | !stops_before & !((text_before << 1) + !stops_before)
            | all_set::<S>(!stops_before);
        let after_text = (text << 1 | carried_in >> 63) + !stops;
        let before_wide = at.load(&self.narrow, 8) & at.ahead(&self.wide, 2);
        after_text & self.tags(at, 8) | at.load(&self.markers, 8) | before_wide
    }

    #[inline(always)]
    fn letters<S: Simd>(&self, at: Rows<S>, offset: usize) -> S::u64s {
        at.load(&self.letter_or_angle, offset) & at.load(&self.word, offset)
    }

    #[inline(always)]
    fn tags<S: Simd>(&self, at: Rows<S>, offset: usize) -> S::u64s {
        at.load(&self.letter_or_angle, offset) & !at.load(&self.base64_or_close, offset)
    }

    /// The bytes of words, and those together with `<` and `>`. A `<` with no word after it is no tag, so it counts as text.
    #[inline(always)]
    fn text_and_stops<S: Simd>(&self, at: Rows<S>, offset: usize) -> (S::u64s, S::u64s) {
        let text = at.load(&self.word, offset) | at.load(&self.non_ascii, offset);
        (
            text | self.tags(at, offset),
            text | at.load(&self.letter_or_angle, offset),
        )
    }
}
