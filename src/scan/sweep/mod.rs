//! The sweep: one pass over folded text that finds anchor words, encoded runs and disguises.
//!
//! It does a fixed, small amount of work for each block and each word, with no branch that depends
//! on the words. No automaton runs over every byte: at one state change a byte, the best of them
//! are slower than this whole scanner.

mod bits;
mod kernel;

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::simd::lanes::BLOCK;
use crate::alphabet::byte_table;
use crate::alphabet::key::{self, SLOTS};
use crate::alphabet::wording::{HEAT_WORDS, Heat};
use crate::rules::tables::Tables;
use bits::{Columns, Findings};

/// The most bytes in one sweep.
pub const SPAN: usize = 64 * BLOCK;
/// The most blocks in one sweep. One more on each side gives its first and last words their neighbours.
const BLOCKS: usize = SPAN / BLOCK + 2;
/// Room for all blocks. A power of two, so that masking an index proves it in bounds.
const ROOM: usize = (BLOCKS * BLOCK).next_power_of_two();
/// How many base64 characters in a row are tried as base64 and hex.
pub const ENCODED_RUN: usize = 20;
/// Valid text starts at most four words in eight bytes.
const MAX_WORDS: usize = ROOM / 2;

/// Something other than a word that deserves a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Encoded,
    Blob,
    Spelled,
    Joint,
    /// The words before this place lean towards injection.
    Heat,
}

/// The scratch memory and the results of a sweep.
pub struct Sweep {
    /// Where the text starts that was asked for, one block into the stretch.
    start: usize,
    blocks: usize,
    /// The words of the whole stretch, and which of them are in the text that was asked for.
    words: usize,
    own_words: Range<usize>,
    /// A bit for each own word: whether it may have a role, and whether the text is hot there.
    likely: [u64; MAX_WORDS / BLOCK],
    hot: [u64; MAX_WORDS / BLOCK],
    columns: Columns,
    findings: Findings,
    key_bytes: [u8; ROOM + 8],
    /// Where each word starts in the stretch, as little-endian pairs of bytes.
    starts: [u8; 2 * MAX_WORDS + BLOCK],
    /// The traits of the last words of the sweep before, then of each own word.
    traits: [u8; HEAT_WORDS + MAX_WORDS + BLOCK],
}

impl Sweep {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            start: 0,
            blocks: 0,
            words: 0,
            own_words: 0..0,
            likely: [0; _],
            hot: [0; _],
            columns: Columns::EMPTY,
            findings: Findings::EMPTY,
            key_bytes: [0; _],
            starts: [0; _],
            traits: [0; _],
        })
    }

    /// Sweeps `range` of `text`: whole blocks, at most [`SPAN`] bytes, with one more block after them.
    ///
    /// `heat` is carried from one sweep to the next.
    pub fn run(
        &mut self,
        level: Level,
        tables: &Tables,
        text: &[u8],
        range: Range<usize>,
        heat: &mut Heat,
    ) {
        (self.start, self.blocks) = (range.start, range.len() / BLOCK + 2);
        dispatch!(level, simd => self.classify(simd, text));
        dispatch!(level, _simd => self.list_starts());
        dispatch!(level, _simd => self.look_up_words(tables));
        dispatch!(level, simd => self.weigh_words(simd, heat));
    }

    #[inline(always)]
    fn classify<S: Simd>(&mut self, simd: S, text: &[u8]) {
        let (key_blocks, _) = self.key_bytes.as_chunks_mut();
        let before = text[..self.start].last_chunk().unwrap_or(&[0; BLOCK]);
        self.columns
            .set(1, kernel::classify(simd, before, &mut key_blocks[0]));
        let blocks = text[self.start..].as_chunks().0;
        for (index, block) in (1..self.blocks.min(BLOCKS)).zip(blocks) {
            self.columns.set(
                index + 1,
                kernel::classify(simd, block, &mut key_blocks[index]),
            );
        }
        key_blocks[self.blocks][..8].fill(key::KEY_BYTE[0]);
        self.columns.set(self.blocks + 1, kernel::Masks::default());
        self.columns.find(simd, self.blocks, &mut self.findings);
    }

    /// Turns the masks of word starts into a list, eight bits at a time and without a branch.
    #[inline(always)]
    fn list_starts(&mut self) {
        const EACH_LANE: u64 = 0x0001_0001_0001_0001;
        static OFFSETS: [u64; 256] = byte_table!(bits => {
            let (mut bits, mut offsets, mut lane) = (bits, 0, 0);
            while bits != 0 && lane < 4 {
                offsets |= (bits.trailing_zeros() as u64) << (16 * lane);
                (bits, lane) = (bits & (bits - 1), lane + 1);
            }
            offsets
        });
        static LENGTHS: [u8; 256] = byte_table!(bits => if bits.count_ones() < 4 { 2 * bits.count_ones() as u8 } else { 8 });

        let (mut len, mut base) = (0, 0);
        for (block, mask) in self.findings.starts[..self.blocks].iter().enumerate() {
            if block == 1 {
                self.own_words.start = len / 2;
            }
            self.own_words.end = len / 2;
            let out = &mut self.starts[len % (2 * MAX_WORDS)..][..BLOCK];
            let mut used = 0;
            for bits in mask.to_le_bytes().map(usize::from) {
                out[used..][..8].copy_from_slice(&(OFFSETS[bits] + base).to_le_bytes());
                used += usize::from(LENGTHS[bits]);
                base += 8 * EACH_LANE;
            }
            len += used;
        }
        self.words = len / 2;
    }

    #[inline(always)]
    fn look_up_words(&mut self, tables: &Tables) {
        let by_slot = &tables.traits[..SLOTS];
        let starts = &self.starts.as_chunks().0[self.own_words.clone()];
        for (traits, &start) in self.traits[HEAT_WORDS..].iter_mut().zip(starts) {
            *traits = by_slot[key::slot(key_at(&self.key_bytes, u16::from_le_bytes(start).into()))];
        }
    }

    #[inline(always)]
    fn weigh_words<S: Simd>(&mut self, simd: S, heat: &mut Heat) {
        let count = self.own_words.len();
        self.traits[..HEAT_WORDS].copy_from_slice(&heat.0);
        heat.0.copy_from_slice(&self.traits[count..][..HEAT_WORDS]);
        for group in 0..count.div_ceil(BLOCK) {
            let (likely, hot) = kernel::weigh(simd, &self.traits[group * BLOCK..]);
            let real = u64::MAX >> ((group + 1) * BLOCK).saturating_sub(count);
            (self.likely[group], self.hot[group]) = (likely & real, hot & real);
        }
    }

    /// Where the text that was asked for starts, and ends.
    pub fn start(&self) -> usize {
        self.start
    }

    pub fn end(&self) -> usize {
        self.start + (self.blocks - 2) * BLOCK
    }

    /// How many words there are, with those of the blocks on each side.
    pub fn words(&self) -> usize {
        self.words
    }

    /// Reports the number of each own word that may have a role.
    #[inline(always)]
    pub fn likely_words(&self, mut report: impl FnMut(usize)) {
        set_bits(
            &self.likely[..self.own_words.len().div_ceil(BLOCK)],
            |word| report(self.own_words.start + word),
        );
    }

    #[inline]
    fn offset(&self, word: usize) -> usize {
        u16::from_le_bytes(self.starts.as_chunks().0[word % MAX_WORDS]).into()
    }

    /// Where in the text a word starts.
    #[inline]
    pub fn position(&self, word: usize) -> usize {
        self.start + self.offset(word) - BLOCK
    }

    #[inline]
    pub fn key(&self, word: usize) -> u64 {
        key_at(&self.key_bytes, self.offset(word))
    }

    /// Reports each oddity with its place in the text.
    #[inline]
    pub fn oddities(&self, mut report: impl FnMut(Oddity, usize)) {
        let Findings {
            encoded,
            blobs,
            spelled,
            joints,
            ..
        } = &self.findings;
        let kinds = [
            (Oddity::Encoded, encoded),
            (Oddity::Blob, blobs),
            (Oddity::Spelled, spelled),
        ];
        for (oddity, masks) in kinds {
            set_bits(&masks[1..self.blocks - 1], |at| {
                report(oddity, self.start + at)
            });
        }
        // Markup just outside still stretches a phrase whose anchor is inside.
        for (half, masks) in joints[..self.blocks].chunks(64).enumerate() {
            set_bits(masks, |at| {
                report(Oddity::Joint, self.start + 64 * BLOCK * half + at - BLOCK)
            });
        }
        set_bits(&self.hot[..self.own_words.len().div_ceil(BLOCK)], |word| {
            report(Oddity::Heat, self.position(self.own_words.start + word))
        });
    }
}

#[inline(always)]
fn key_at(key_bytes: &[u8; ROOM + 8], at: usize) -> u64 {
    key::key(*key_bytes[at % ROOM..].first_chunk().unwrap_or(&[0; 8]))
}

/// Reports the number of each set bit in at most 64 masks.
#[inline(always)]
fn set_bits(masks: &[u64], mut report: impl FnMut(usize)) {
    if masks.iter().fold(0, |any, mask| any | mask) == 0 {
        return;
    }
    let occupied = masks
        .iter()
        .rev()
        .fold(0, |occupied, &mask| occupied << 1 | u64::from(mask != 0));
    for index in ones(occupied) {
        ones(masks[index]).for_each(|bit| report(64 * index + bit));
    }
}

fn ones(mask: u64) -> impl Iterator<Item = usize> {
    let rest = std::iter::successors(Some(mask), |&mask| Some(mask & mask.wrapping_sub(1)));
    rest.take_while(|&mask| mask != 0)
        .map(|mask| mask.trailing_zeros() as usize)
}
