//! The sweep: one pass over folded text that finds anchor words, encoded runs and disguises.
//!
//! It does a fixed, small amount of work for each block and each word, with no branch that depends
//! on the words. No automaton runs over every byte: at one state change a byte, the best of them
//! are slower than this whole scanner.

mod bits;
mod kernel;

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::joints::wide_key_across;
use super::simd::lanes::BLOCK;
use super::window::Window;
use crate::alphabet::byte_table;
use crate::alphabet::key::{self, SLOTS};
use crate::alphabet::wording::{HEAT_WORDS, Heat, MAX_WARMTH};
use crate::rules::tables::Tables;
use bits::{Columns, Findings, Sparse};

/// The most bytes in one sweep.
pub const SPAN: usize = 62 * BLOCK;
/// The most blocks in one sweep. One more on each side gives its first and last words their neighbours.
const BLOCKS: usize = SPAN / BLOCK + 2;
/// How many base64 characters in a row are tried as base64 and hex.
pub const ENCODED_RUN: usize = 20;
/// More than the words of a sweep: valid text starts at most four in eight bytes.
pub const MAX_WORDS: usize = (BLOCKS * BLOCK / 2 + 256).next_power_of_two();
/// Room for a key at any 16-bit offset, which spares the hottest loop a bounds check.
const KEY_ROOM: usize = (1 << 16) + 16;

/// Something other than an anchor that deserves a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Encoded,
    Blob,
    Spelled,
    Joint,
    /// The words up to this one lean towards injection.
    Heat,
}

/// A bit for each word.
type WordBits = [u64; MAX_WORDS / 64];

/// The scratch memory and the results of a sweep.
pub struct Sweep {
    /// Where the text starts that was asked for, one block into the stretch.
    start: usize,
    blocks: usize,
    /// The number of each block's first word, and last the number of all words.
    first_words: [u16; BLOCKS + 1],
    anchors: WordBits,
    members: WordBits,
    hot: WordBits,
    columns: Columns,
    findings: Findings,
    key_bytes: Box<[u8; KEY_ROOM]>,
    /// Where each word starts in the stretch, as little-endian pairs of bytes.
    starts: [u8; 2 * MAX_WORDS],
    /// The traits of the last words before the stretch, then of each word in it.
    traits: [u8; HEAT_WORDS + MAX_WORDS],
}

impl Sweep {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            start: 0,
            blocks: 0,
            first_words: [0; _],
            anchors: [0; _],
            members: [0; _],
            hot: [0; _],
            columns: Columns::EMPTY,
            findings: Findings::EMPTY,
            key_bytes: super::zeroed(),
            starts: [0; _],
            traits: [0; _],
        })
    }

    /// Sweeps `range` of the window: whole blocks, at most [`SPAN`] bytes, with one more block after them.
    ///
    /// `heat` is carried from one sweep to the next.
    pub fn run(
        &mut self,
        level: Level,
        tables: &Tables,
        window: &Window,
        range: Range<usize>,
        heat: &mut Heat,
    ) {
        (self.start, self.blocks) = (range.start, range.len() / BLOCK + 2);
        dispatch!(level, simd => self.classify(simd, &window.bytes[..]));
        dispatch!(level, simd => self.columns.find(simd, self.blocks, &mut self.findings));
        dispatch!(level, _simd => self.list_starts());
        dispatch!(level, _simd => self.look_up_words(tables));
        self.warm_across_gaps(tables, window.text());
        dispatch!(level, simd => self.weigh_words(simd, heat));
    }

    #[inline(always)]
    fn classify<S: Simd>(&mut self, simd: S, text: &[u8]) {
        let (count, columns) = (self.blocks.min(BLOCKS), &mut self.columns);
        let (key_blocks, _) = self.key_bytes.as_chunks_mut();
        // Nothing comes before the first byte of a text.
        let first = usize::from(self.start == 0);
        let blocks = &text[self.start + first * BLOCK - BLOCK..].as_chunks().0[..count - first];
        columns.clear(count);
        key_blocks[count][..16].fill(0);
        for (index, block) in (first..count).zip(blocks) {
            kernel::classify(simd, block, &mut key_blocks[index], columns, index + 1);
        }
        for (index, block) in (first..count).zip(blocks) {
            if columns.non_ascii[index + 1] != [0; 8] {
                kernel::classify_non_ascii(simd, block, &mut key_blocks[index], columns, index + 1);
            }
        }
    }

    /// Turns the masks of word starts into a list, eight bits at a time and without a branch.
    #[inline(always)]
    fn list_starts(&mut self) {
        const EACH_LANE: u64 = 0x0001_0001_0001_0001;
        /// The places of the first four bits of each byte, and how many bytes those take.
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
        for (mask, first_word) in self.findings.starts[..self.blocks]
            .iter()
            .zip(&mut self.first_words)
        {
            *first_word = (len / 2) as u16;
            let Some(out) = self.starts[len..].first_chunk_mut::<{ 256 + 8 }>() else {
                break;
            };
            let mut used = 0u8;
            for bits in mask.map(usize::from) {
                out[used.into()..][..8].copy_from_slice(&(OFFSETS[bits] + base).to_le_bytes());
                used = used.wrapping_add(LENGTHS[bits]);
                base += 8 * EACH_LANE;
            }
            len += usize::from(used);
        }
        self.first_words[self.blocks] = (len / 2) as u16;
    }

    #[inline(always)]
    fn look_up_words(&mut self, tables: &Tables) {
        let (by_slot, key_bytes) = (&tables.traits[..SLOTS], &*self.key_bytes);
        let groups = self.words().div_ceil(8);
        let starts = self.starts.as_chunks::<2>().0.as_chunks::<8>().0;
        for (traits, starts) in self.traits[HEAT_WORDS..]
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(&starts[..groups])
        {
            for (traits, &start) in traits.iter_mut().zip(starts) {
                *traits = by_slot[key::slot(key_at(key_bytes, u16::from_le_bytes(start)))];
            }
        }
    }

    /// Gives a wide character before a gap the warmth that it has with the one after, as the reader does.
    fn warm_across_gaps(&mut self, tables: &Tables, text: &[u8]) {
        for block in set_bits(self.findings.joints.occupied).take_while(|&it| it < self.blocks) {
            for gap in set_bits(u64::from_le_bytes(self.findings.joints.masks[block])) {
                let Some(offset) = (block * BLOCK + gap).checked_sub(3) else {
                    continue;
                };
                let earlier = u64::from_le_bytes(self.findings.starts[offset / BLOCK])
                    & !(u64::MAX << (offset % BLOCK));
                let word =
                    usize::from(self.first_words[offset / BLOCK]) + earlier.count_ones() as usize;
                let at = (self.start + offset).wrapping_sub(BLOCK);
                if word < self.words()
                    && let Some([0xE0..0xF0, _, _, 0..0x80, ..]) = text.get(at..)
                {
                    let across = tables.traits[key::slot(wide_key_across(text, at))];
                    let own = &mut self.traits[HEAT_WORDS + word];
                    *own = *own & !MAX_WARMTH | (*own & MAX_WARMTH).max(across & MAX_WARMTH);
                }
            }
        }
    }

    #[inline(always)]
    fn weigh_words<S: Simd>(&mut self, simd: S, heat: &mut Heat) {
        self.traits[..HEAT_WORDS].copy_from_slice(&heat.0);
        // The next sweep starts with this one's last own block.
        heat.0.copy_from_slice(
            &self.traits[self.first_words[self.blocks - 2].into()..][..HEAT_WORDS],
        );
        for group in 0..self.words().div_ceil(64) {
            let Some(traits) = self.traits[64 * group..].first_chunk() else {
                break;
            };
            let kernel::Weighed {
                anchors,
                members,
                hot,
            } = kernel::weigh(simd, traits);
            (self.anchors[group], self.members[group], self.hot[group]) = (anchors, members, hot);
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
    #[inline(always)]
    pub fn words(&self) -> usize {
        self.first_words[self.blocks].into()
    }

    fn own_words(&self) -> Range<usize> {
        self.first_words[1].into()..self.first_words[self.blocks - 1].into()
    }

    /// Reports the words in the text that was asked for that may be anchors.
    #[inline(always)]
    pub fn anchors(&self, mut report: impl FnMut(usize)) {
        any_set(
            &self.anchors,
            self.own_words(),
            #[inline(always)]
            |word| {
                report(word);
                false
            },
        );
    }

    /// Whether `test` holds for one of `words` that may be a member of a class that the gate tests.
    #[inline(always)]
    pub fn any_member(&self, words: Range<usize>, test: impl FnMut(usize) -> bool) -> bool {
        any_set(&self.members, words, test)
    }

    #[inline(always)]
    fn offset(&self, word: usize) -> u16 {
        u16::from_le_bytes(self.starts.as_chunks().0[word % MAX_WORDS])
    }

    /// Where in the text a word starts.
    #[inline(always)]
    pub fn position(&self, word: usize) -> usize {
        (self.start + usize::from(self.offset(word))).wrapping_sub(BLOCK)
    }

    /// Where an ASCII word of up to 16 bytes ends.
    #[inline(always)]
    pub fn end_of(&self, word: usize) -> usize {
        let (halves, _) = self.key_bytes[self.offset(word).into()..][..16].as_chunks();
        let len = |half: usize| {
            (!u64::from_le_bytes(halves[half]) & u64::from_le_bytes([key::WORD; 8]))
                .trailing_zeros() as usize
                / 8
        };
        self.position(word) + len(0) + len(0) / 8 * len(1)
    }

    #[inline(always)]
    pub fn traits(&self, word: usize) -> u8 {
        self.traits[HEAT_WORDS + word % MAX_WORDS]
    }

    #[inline(always)]
    pub fn key(&self, word: usize) -> u64 {
        key_at(&self.key_bytes, self.offset(word))
    }

    /// Reports each oddity of one kind with its place in the text.
    #[inline(always)]
    pub fn oddities(&self, oddity: Oddity, mut report: impl FnMut(usize)) {
        let own = 1..self.blocks - 1;
        let (column, blocks): (&Sparse, _) = match oddity {
            Oddity::Encoded => (&self.findings.encoded, own),
            Oddity::Blob => (&self.findings.blobs, own),
            Oddity::Spelled => (&self.findings.spelled, own),
            // Markup just outside still stretches a phrase whose anchor is inside.
            Oddity::Joint => (&self.findings.joints, 0..self.blocks),
            Oddity::Heat => {
                any_set(&self.hot, self.own_words(), |word| {
                    report(self.position(word));
                    false
                });
                return;
            }
        };
        let occupied = column.occupied & u64::MAX >> (64 - blocks.end) & u64::MAX << blocks.start;
        for block in set_bits(occupied) {
            for bit in set_bits(u64::from_le_bytes(column.masks[block])) {
                report(self.start + block * BLOCK + bit - BLOCK);
            }
        }
    }
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[inline(always)]
fn key_at(key_bytes: &[u8; KEY_ROOM], at: u16) -> u64 {
    key::key(
        key_bytes[at.into()..]
            .first_chunk()
            .map_or(0, |&bytes| u64::from_le_bytes(bytes)),
    )
}

/// Whether `test` holds for the number of some set bit in `range`. It is tried on them in order.
#[inline(always)]
fn any_set(bits: &WordBits, range: Range<usize>, mut test: impl FnMut(usize) -> bool) -> bool {
    let mut from = range.start;
    while from < range.end {
        let (low, high) = (
            bits[from / 64 % bits.len()],
            bits[(from / 64 + 1) % bits.len()],
        );
        let mut mask = (low >> (from % 64) | high << 1 << (63 - from % 64))
            & u64::MAX >> (from + 64).saturating_sub(range.end);
        while mask != 0 {
            if test(from + mask.trailing_zeros() as usize) {
                return true;
            }
            mask &= mask - 1;
        }
        from += 64;
    }
    false
}
