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
use bits::{Columns, Findings};

/// The most blocks in one sweep.
const BLOCKS: usize = 64;
/// The most bytes in one sweep.
pub const SPAN: usize = BLOCKS * BLOCK;
/// How many base64 characters in a row are tried as base64 and hex.
pub const ENCODED_RUN: usize = 20;
/// Valid text starts at most four words in eight bytes.
const MAX_WORDS: usize = SPAN / 2;

/// A word that has a role in some rule's anchors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Candidate {
    /// Its number among the words of this sweep.
    pub word: u16,
    pub role: u16,
}

/// Something other than a word that deserves a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Encoded,
    Blob,
    Spelled,
    Joint,
}

/// The scratch memory and the results of a sweep.
pub struct Sweep {
    start: usize,
    blocks: usize,
    words: usize,
    found: usize,
    columns: Columns,
    findings: Findings,
    key_bytes: [u8; SPAN + BLOCK],
    /// Where each word starts, as little-endian pairs of bytes.
    starts: [u8; 2 * MAX_WORDS + 8],
    candidates: [Candidate; MAX_WORDS],
}

impl Sweep {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            start: 0,
            blocks: 0,
            words: 0,
            found: 0,
            columns: Columns::EMPTY,
            findings: Findings::EMPTY,
            key_bytes: [0; _],
            starts: [0; _],
            candidates: [Candidate::default(); _],
        })
    }

    /// Sweeps `range` of `text`: whole blocks, at most [`SPAN`] bytes, with one more block after them.
    pub fn run(&mut self, level: Level, text: &[u8], range: Range<usize>, role_by_slot: &[u16]) {
        (self.start, self.blocks) = (range.start, range.len() / BLOCK);
        let role_by_slot = role_by_slot
            .try_into()
            .expect("the compiler fills every slot");
        dispatch!(level, simd => self.passes(simd, text, role_by_slot));
    }

    #[inline(always)]
    fn passes<S: Simd>(&mut self, simd: S, text: &[u8], role_by_slot: &[u16; SLOTS]) {
        let before = text[..self.start].last_chunk().unwrap_or(&[0; BLOCK]);
        self.columns
            .set(0, kernel::classify(simd, before, &mut [0; BLOCK]));
        let blocks = text[self.start..]
            .as_chunks()
            .0
            .iter()
            .take(self.blocks + 1);
        for (index, (block, key_bytes)) in blocks.zip(self.key_bytes.as_chunks_mut().0).enumerate()
        {
            self.columns
                .set(index + 1, kernel::classify(simd, block, key_bytes));
        }
        self.columns.find(self.blocks, &mut self.findings);
        self.list_starts();
        self.look_up_words(role_by_slot);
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
        for mask in &self.findings.starts[..self.blocks] {
            let Some(out) = self.starts[len..].first_chunk_mut::<BLOCK>() else {
                break;
            };
            let mut used = 0;
            for bits in mask.to_le_bytes().map(usize::from) {
                out[used.min(BLOCK - 8)..][..8]
                    .copy_from_slice(&(OFFSETS[bits] + base).to_le_bytes());
                used += usize::from(LENGTHS[bits]);
                base += 8 * EACH_LANE;
            }
            len += used;
        }
        self.words = len / 2;
    }

    #[inline(always)]
    fn look_up_words(&mut self, role_by_slot: &[u16; SLOTS]) {
        let mut found = 0;
        for (word, &start) in self.starts.as_chunks().0[..self.words].iter().enumerate() {
            let role =
                role_by_slot[key::slot(key_at(&self.key_bytes, u16::from_le_bytes(start).into()))];
            self.candidates[found % MAX_WORDS] = Candidate {
                word: word as u16,
                role,
            };
            found += usize::from(role != 0);
        }
        self.found = found;
    }

    /// How many words the sweep passed.
    pub fn words(&self) -> usize {
        self.words
    }

    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates[..self.found]
    }

    /// Where in the text a candidate starts.
    #[inline]
    pub fn position(&self, candidate: Candidate) -> usize {
        self.start
            + usize::from(u16::from_le_bytes(
                self.starts.as_chunks().0[usize::from(candidate.word)],
            ))
    }

    pub fn key(&self, candidate: Candidate) -> u64 {
        key_at(&self.key_bytes, self.position(candidate) - self.start)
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
            (Oddity::Joint, joints),
        ];
        for (oddity, masks) in kinds {
            let blocks = masks[..self.blocks]
                .iter()
                .enumerate()
                .fold(0, |blocks, (block, &mask)| {
                    blocks | u64::from(mask != 0) << block
                });
            for block in ones(blocks) {
                ones(masks[block]).for_each(|bit| report(oddity, self.start + block * BLOCK + bit));
            }
        }
    }
}

#[inline(always)]
fn key_at(key_bytes: &[u8; SPAN + BLOCK], at: usize) -> u64 {
    key::key(std::array::from_fn(|index| key_bytes[at % SPAN + index]))
}

fn ones(mask: u64) -> impl Iterator<Item = usize> {
    let rest = std::iter::successors(Some(mask), |&mask| Some(mask & mask.wrapping_sub(1)));
    rest.take_while(|&mask| mask != 0)
        .map(|mask| mask.trailing_zeros() as usize)
}
