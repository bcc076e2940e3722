//! The words of a sweep, with their keys and what the rules know of them.
//!
//! The running text comes first, then the words of the inline tags in it. Each part lies between
//! *edges*: words that stand for whatever the sweep did not see, and so belong to every class.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::bits::Findings;
use super::{BLOCKS, KEY_ROOM, kernel};
use crate::alphabet::byte_table;
use crate::alphabet::key::{self, SLOTS};
use crate::alphabet::wording::{HEAT_WORDS, HOT};
use crate::rules::tables::{Sieve, Tables, traits};
use crate::scan::buffer::Buffer;
use crate::scan::simd::lanes::BLOCK;
use crate::scan::simd::masks::{list_few_bits, list_spaced_bits, set_bits};

/// More than the words of a sweep, of which each takes two bytes or more.
pub const MAX_WORDS: usize = Sieve::PLANE;
const _: () = assert!(MAX_WORDS >= BLOCKS * BLOCK);
/// Room for a sieve at any 16-bit place.
const PLANES_ROOM: usize = 4 * MAX_WORDS + 32;
/// The key of an edge.
const EDGE: u64 = u64::MAX;
/// The number of the first word. Those before it are one wide edge, as far as a sieve looks back.
const FIRST: usize = 64;

/// What the sweep can tell of all words at once.
#[derive(Clone, Copy)]
pub enum Flag {
    /// It may have a role on its own, or with the next word.
    Alone,
    Paired,
    /// The words up to it lean towards injection.
    Hot,
}

/// The warmth of the last words, the oldest first.
pub type Heat = [u8; HEAT_WORDS];

pub struct Words {
    /// Where the stretch starts in the window.
    origin: usize,
    /// The edges, and whether text lies beyond each.
    edges: [(usize, bool); 4],
    /// Where each word starts in the stretch.
    offsets: Buffer<[u8; 2]>,
    keys: Buffer<u64>,
    traits: Buffer<u32>,
    /// Each byte of the traits on its own, so that one vector holds it for many words.
    planes: Buffer<u8>,
    flags: [[[u8; 8]; MAX_WORDS / 64]; 3],
}

impl Words {
    pub fn new() -> Self {
        let mut planes = Buffer::with_capacity(PLANES_ROOM);
        planes.grow_to(PLANES_ROOM);
        Self {
            origin: 0,
            edges: [(0, false); _],
            offsets: Buffer::with_capacity(MAX_WORDS),
            keys: Buffer::with_capacity(MAX_WORDS),
            traits: Buffer::with_capacity(MAX_WORDS),
            planes,
            flags: [[[0; _]; _]; _],
        }
    }

    /// One more than the number of the last word.
    fn end(&self) -> usize {
        self.edges[3].0 + 1
    }

    fn groups(&self) -> Range<usize> {
        FIRST / 64..self.end().div_ceil(64).min(MAX_WORDS / 64 - 1)
    }

    #[inline(always)]
    pub(super) fn list(
        &mut self,
        stretch: Range<usize>,
        findings: &Findings,
        [first, last]: [Option<usize>; 2],
    ) {
        let starts = &findings.starts[..stretch.len() / BLOCK];
        self.offsets.grow_to(FIRST + stretch.len() / 2 + 2 * 64);
        let text_end = FIRST + list_spaced_bits(starts, 0, &mut self.offsets[FIRST..]);
        let mut tags_end = text_end + 2;
        findings.tag_starts.occupied.for_each(
            0..starts.len(),
            #[inline(always)]
            |block| {
                let starts = &findings.tag_starts.masks[block..=block];
                tags_end += list_spaced_bits(starts, block * BLOCK, &mut self.offsets[tags_end..]);
            },
        );
        let (opens, closes) = (first.is_some(), last.is_some());
        self.origin = stretch.start;
        self.edges = [
            (FIRST - 1, opens),
            (text_end, closes),
            (text_end + 1, opens),
            (tags_end, closes),
        ];
        let (first, last) = (first.unwrap_or(0), last.unwrap_or(stretch.len()));
        for ((edge, _), offset) in self.edges.into_iter().zip([first, last, 0, last]) {
            self.offsets[edge] = (offset as u16).to_le_bytes();
        }
    }

    #[inline(always)]
    pub(super) fn look_up(&mut self, tables: &Tables, key_bytes: &[u8; KEY_ROOM], is_ascii: bool) {
        let end = self.end();
        self.keys.grow_to(end + 64);
        self.traits.grow_to(end + 64);
        if is_ascii {
            self.look_up_with::<true>(tables, key_bytes);
        } else {
            self.look_up_with::<false>(tables, key_bytes);
        }
        self.traits[end..][..64].fill(0);
        for (edge, is_open) in self.edges {
            self.keys[edge] = EDGE;
            self.traits[edge] = if is_open { traits::SIGNS } else { 0 };
        }
    }

    #[inline(always)]
    fn look_up_with<const IS_ASCII: bool>(&mut self, tables: &Tables, key_bytes: &[u8; KEY_ROOM]) {
        static SCRIPTS: [u32; 256] =
            byte_table!(first => if first & key::FOREIGN == 0 { 0 } else { traits::FOREIGN });
        let by_slot = &tables.traits[..SLOTS];
        let eights = FIRST / 8..self.end().div_ceil(8);
        let offsets = &self.offsets.as_chunks::<8>().0[eights.clone()];
        let keys = &mut self.keys.as_chunks_mut::<8>().0[eights.clone()];
        let traits = &mut self.traits.as_chunks_mut::<8>().0[eights];
        for ((offsets, keys), traits) in offsets.iter().zip(keys).zip(traits) {
            for index in 0..8 {
                let bytes = key_bytes[u16::from_le_bytes(offsets[index]).into()..].first_chunk();
                let bytes = bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes));
                keys[index] = if IS_ASCII {
                    key::ascii_key(bytes)
                } else {
                    key::key(bytes)
                };
                traits[index] = by_slot[key::slot(keys[index])];
                if !IS_ASCII {
                    traits[index] |= SCRIPTS[usize::from(bytes as u8)];
                }
            }
        }
    }

    /// Keys a wide character before a gap with the one after the gap, since the reader joins them.
    #[inline(always)]
    pub(super) fn bridge_gaps<S: Simd>(&mut self, simd: S, tables: &Tables) {
        for group in self.groups() {
            let lone = kernel::lone_wide(simd, &self.keys.as_chunks().0[group]);
            for word in set_bits(lone).map(|bit| 64 * group + bit) {
                if word + 1 < self.end()
                    && let Some(key) = key::joined_wide(self.keys[word], self.keys[word + 1])
                {
                    let joined = tables.traits[key::slot(key)];
                    let warmth = (joined & traits::WARMTH).max(self.traits[word] & traits::WARMTH);
                    (self.keys[word], self.traits[word]) =
                        (key, joined & !traits::WARMTH | warmth | traits::FOREIGN);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn weigh<S: Simd>(&mut self, simd: S, heat: Heat) {
        let groups = self.groups();
        let ([low, second, third, high], _) = self.planes.as_chunks_mut::<MAX_WORDS>() else {
            unreachable!("there are four planes");
        };
        [_, second[FIRST - 1], third[FIRST - 1], high[FIRST - 1]] =
            self.traits[FIRST - 1].to_le_bytes();
        low[FIRST - HEAT_WORDS..FIRST].copy_from_slice(&heat);
        for group in groups.clone() {
            let planes =
                [&mut *low, second, third, high].map(|plane| &mut plane.as_chunks_mut().0[group]);
            kernel::split_bytes(simd, &self.traits.as_chunks().0[group], planes);
        }
        for group in groups {
            let (low, second) = (
                low[64 * group - HEAT_WORDS..].first_chunk(),
                &second.as_chunks().0[group],
            );
            if let Some(low) = low {
                for (column, bits) in self.flags.iter_mut().zip(kernel::weigh(simd, low, second)) {
                    column[group] = bits.to_le_bytes();
                }
            }
        }
    }

    /// The warmth of the last words of running text before the place `at`.
    pub(super) fn heat_before(&self, at: usize) -> Heat {
        let next = self.first_word_from(at);
        let warmth = &self.planes[next - HEAT_WORDS..next];
        std::array::from_fn(|word| warmth[word] & traits::WARMTH as u8)
    }

    /// Whether the words up to `word` are hot without those that start before the place `start`.
    pub fn is_hot_since(&self, word: usize, start: usize) -> bool {
        let warmth = |word: usize| {
            // The words of the last sweep have no place here.
            let counts = word < FIRST || self.position(word) >= start;
            (u32::from(self.planes[word]) & traits::WARMTH) * u32::from(counts)
        };
        (word + 1 - HEAT_WORDS..=word).map(warmth).sum::<u32>() >= HOT.into()
    }

    /// Makes the first word of running text after the place `at` belong to every class, as an edge does.
    ///
    /// It is the piece of a cut word, so it puts the words around it further apart than they are.
    /// False if that is not enough, since they might be hot without it.
    pub fn allow_for_piece(&mut self, at: usize) -> bool {
        let word = self.first_word_from(at);
        self.traits[word] |= traits::SIGNS;
        for (plane, signs) in traits::SIGNS.to_le_bytes().into_iter().enumerate() {
            self.planes[plane * MAX_WORDS + word] |= signs;
        }
        let around = &self.planes[word - 2 * HEAT_WORDS..self.end().min(word + 2 * HEAT_WORDS)];
        around
            .iter()
            .map(|&low| u32::from(low) & traits::WARMTH)
            .sum::<u32>()
            < HOT.into()
    }

    fn first_word_from(&self, at: usize) -> usize {
        let offsets = &self.offsets[FIRST..self.edges[1].0];
        FIRST
            + offsets.partition_point(|&offset| {
                self.origin + usize::from(u16::from_le_bytes(offset)) < at
            })
    }

    /// Lists the words that have a flag. It suits one that many have.
    #[inline(always)]
    pub fn list_flagged<'l>(&self, flag: Flag, list: &'l mut Buffer<u16>) -> &'l [u16] {
        let list = list.grow_to(self.end());
        let len = list_few_bits(&self.flags[flag as usize][self.groups()], FIRST, list);
        &list[..len]
    }

    /// The words that have a flag that few have.
    #[inline(always)]
    pub fn flagged(&self, flag: Flag) -> impl Iterator<Item = usize> {
        self.groups().flat_map(move |group| {
            set_bits(u64::from_le_bytes(self.flags[flag as usize][group]))
                .map(move |bit| 64 * group + bit)
        })
    }

    #[inline(always)]
    pub fn signs(&self) -> Signs<'_> {
        Signs(
            self.planes
                .first_chunk()
                .expect("the planes are made whole"),
        )
    }

    #[inline(always)]
    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// The words of the same part as `word`, with its edges.
    #[inline(always)]
    pub fn part_of(&self, word: usize) -> Range<usize> {
        let part = 2 * usize::from(word > self.edges[1].0);
        self.edges[part].0..self.edges[part + 1].0 + 1
    }

    /// False for an edge, and for a number past the last word.
    pub fn is_word(&self, word: usize) -> bool {
        word < self.end() && self.key(word) != EDGE
    }

    /// Whether it stands for any word: it is an edge with text beyond it, or the piece of a cut word.
    #[inline(always)]
    pub fn is_wild(&self, word: usize) -> bool {
        self.traits(word) & traits::SIGNS == traits::SIGNS
    }

    /// Whether it is neither an edge nor a piece.
    #[inline(always)]
    pub fn is_whole(&self, word: usize) -> bool {
        self.key(word) != EDGE && !self.is_wild(word)
    }

    /// Where in the window a word starts.
    #[inline(always)]
    pub fn position(&self, word: usize) -> usize {
        self.origin + usize::from(u16::from_le_bytes(self.offsets[word]))
    }

    #[inline(always)]
    pub fn key(&self, word: usize) -> u64 {
        self.keys[word]
    }

    #[inline(always)]
    pub fn traits(&self, word: usize) -> u32 {
        self.traits[word]
    }
}

/// The signs of all words, as sieves take them.
#[derive(Clone, Copy)]
pub struct Signs<'w>(&'w [u8; PLANES_ROOM]);

impl Signs<'_> {
    /// Whether some word that `sieve` looks at from `word` has its sign.
    #[inline(always)]
    pub fn pass<S: Simd>(self, simd: S, word: u16, sieve: &Sieve) -> bool {
        let bytes = u8x32::from_slice(simd, &self.0[word.wrapping_add(sieve.first).into()..][..32]);
        (!(bytes & sieve.signs).simd_eq(0).to_bitmask() as u32 | Sieve::OPEN.lanes) & sieve.lanes
            != 0
    }
}
