//! The words of a sweep, with their keys and what the rules know of them.
//!
//! The running text comes first, then the words of the inline tags in it. Each part lies between
//! *edges*: words that stand for whatever the sweep did not see, and so belong to every class.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::bits::Findings;
use super::{BLOCKS, KEY_ROOM, word_kernels};
use crate::alphabet::key::{self, SLOTS};
use crate::alphabet::wording::{self, HEAT_WORDS, HOT};
use crate::rules::tables::{Sieve, Tables, traits};
use crate::scan::buffer::Buffer;
use crate::scan::simd::lanes::BLOCK;
use crate::scan::simd::masks::{GROUP, GROUP_ROOM, list_bits, set_bits};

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
    /// It may have a role on its own, or with the word before.
    Alone,
    Paired,
    /// It is warm, and the words up to it may be hot.
    Hot,
}

/// The warmth of the last words, the oldest first.
pub type Heat = [u8; HEAT_WORDS];

pub struct Words {
    /// Where the stretch starts in the window.
    origin: usize,
    /// The edges, and whether text lies beyond each.
    edges: [(usize, bool); 4],
    has_pieces: bool,
    /// For each group of 64 words, whether all are ASCII.
    are_ascii: [bool; MAX_WORDS / 64],
    /// Where each word starts in the stretch.
    offsets: Buffer<u16>,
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
            has_pieces: false,
            are_ascii: [true; _],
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
    pub(super) fn list<S: Simd>(
        &mut self,
        simd: S,
        stretch: Range<usize>,
        findings: &mut Findings,
        [first, last]: [Option<usize>; 2],
    ) {
        let groups = stretch.len().div_ceil(GROUP * BLOCK);
        let offsets = self
            .offsets
            .grow_to(FIRST + stretch.len() / 2 + 2 * GROUP_ROOM);
        let starts = &findings.starts.as_chunks().0[..groups];
        let text_end = FIRST + list_bits(simd, starts, 0, &mut offsets[FIRST..]);
        let in_tags = &mut offsets[text_end + 2..];
        let tags_end = text_end + 2 + findings.take_tag_starts(simd, in_tags);
        let (opens, closes) = (first.is_some(), last.is_some());
        (self.origin, self.has_pieces) = (stretch.start, false);
        self.edges = [
            (FIRST - 1, opens),
            (text_end, closes),
            (text_end + 1, opens),
            (tags_end, closes),
        ];
        let (first, last) = (first.unwrap_or(0), last.unwrap_or(stretch.len()));
        for ((edge, _), offset) in self.edges.into_iter().zip([first, last, 0, last]) {
            self.offsets[edge] = offset as u16;
        }
    }

    #[inline(always)]
    pub(super) fn look_up<S: Simd>(
        &mut self,
        simd: S,
        tables: &Tables,
        key_bytes: &[u8; KEY_ROOM],
    ) {
        let end = self.end();
        let groups = self.groups();
        let keys = self.keys.grow_to(end + 128).as_chunks_mut::<64>().0;
        let traits = self.traits.grow_to(end + 128).as_chunks_mut::<64>().0;
        let by_slot: &[_; SLOTS] = tables
            .traits
            .first_chunk()
            .expect("the compiler fills the table");
        let mut was_ascii = true;
        // Making keys keeps the vector units busy, so meanwhile the group before is looked up.
        for group in groups.clone() {
            let ([earlier, keys], traits) = (
                keys[group - 1..].first_chunk_mut().expect("there is room"),
                &mut traits[group - 1],
            );
            let offsets: &[_; 65] = self.offsets[64 * group..]
                .first_chunk()
                .expect("there is room");
            let own = offsets.first_chunk().expect("it is longer");
            let mut look_up = |word: usize| traits[word] = by_slot[key::slot(earlier[word])];
            self.are_ascii[group] =
                was_ascii && word_kernels::ascii_keys(simd, key_bytes, own, keys, &mut look_up);
            if self.are_ascii[group] {
                continue;
            }
            let lone = word_kernels::keys(simd, key_bytes, own, keys, look_up);
            self.are_ascii[group] = lone.is_none();
            was_ascii = lone.is_none();
            // The reader joins a wide character before a gap with the one after the gap.
            for word in set_bits(lone.unwrap_or(0)) {
                let next = key::first_eight(&key_bytes[offsets[word + 1].into()..]);
                keys[word] = key::joined_wide(keys[word], next);
            }
        }
        for (traits, &key) in traits[groups.end - 1].iter_mut().zip(&keys[groups.end - 1]) {
            *traits = by_slot[key::slot(key)];
        }
        self.traits[end..][..64].fill(0);
        for (edge, is_open) in self.edges {
            self.keys[edge] = EDGE;
            self.traits[edge] = if is_open { traits::SIGNS } else { 0 };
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
        let mut scales = word_kernels::Scales::new(simd, heat);
        let halves = 2 * groups.start..2 * groups.end;
        for (half, traits) in halves.clone().zip(&self.traits.as_chunks().0[halves]) {
            let planes =
                [&mut *low, second, third, high].map(|plane| &mut plane.as_chunks_mut().0[half]);
            let is_foreign = !self.are_ascii[half / 2];
            let flags = scales.weigh(word_kernels::split_bytes(simd, traits, is_foreign, planes));
            for (column, bits) in self.flags.iter_mut().zip(flags) {
                column.as_flattened_mut().as_chunks_mut().0[half] = bits.to_le_bytes();
            }
        }
        for column in &mut self.flags {
            column[groups.end..][..GROUP].fill([0; 8]);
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
        let first = word + 1 - HEAT_WORDS;
        let warmth: &[u8; HEAT_WORDS] = self.planes[first..]
            .first_chunk()
            .expect("the planes are made whole");
        let warmth = warmth.map(|low| low & traits::WARMTH as u8);
        let warm = (0..HEAT_WORDS).fold(0u16, |warm, index| {
            warm | u16::from(warmth[index] != 0) << index
        });
        let words = set_bits(warm.into()).map(|index| match first + index {
            // The words of the last sweep have neither a key nor a place here.
            word @ ..FIRST => (word as u64, warmth[index].into()),
            word => (
                self.key(word),
                u32::from(warmth[index]) * u32::from(self.position(word) >= start),
            ),
        });
        wording::heat(words) >= HOT.into()
    }

    /// Makes `word` and the one before, which lie on both sides of a cut, belong to every class, as edges do.
    ///
    /// They are pieces of a cut word, and put the words around them further apart than they are. False
    /// if that is not enough, since those might be hot with the whole word, which has this `warmth`.
    /// `cuts` are the places of all cuts, in order.
    pub fn allow_for_pieces(&mut self, word: usize, warmth: u32, cuts: &[u16]) -> bool {
        self.has_pieces = true;
        for piece in [word - 1, word] {
            self.traits[piece] |= traits::SIGNS;
            for (plane, signs) in traits::SIGNS.to_le_bytes().into_iter().enumerate() {
                self.planes[plane * MAX_WORDS + piece] |= signs;
            }
        }
        // Each cut may add a word, up to one for every other.
        let (first, last) = (
            word - 2 * HEAT_WORDS,
            self.edges[1].0.min(word + 2 * HEAT_WORDS),
        );
        let cuts_before =
            |word: usize| cuts.partition_point(|&cut| usize::from(cut) < self.position(word));
        let near = cuts_before(last) - if first < FIRST { 0 } else { cuts_before(first) };
        let len = HEAT_WORDS + near.clamp(1, HEAT_WORDS);
        let of = |word: usize| u32::from(self.planes[word]) & traits::WARMTH;
        let mut heat = (word - len..word).map(of).sum::<u32>() + warmth;
        let mut most = heat;
        for next in word..last.min(word + len) {
            heat = heat + of(next) - of(next - len);
            most = most.max(heat);
        }
        // Later cuts count it too.
        let sum = (of(word - 1) + warmth).min(traits::WARMTH);
        self.planes[word - 1] = self.planes[word - 1] & !(traits::WARMTH as u8) | sum as u8;
        most < HOT.into()
    }

    /// The first word of running text from the place `at` on.
    pub(super) fn first_word_from(&self, at: usize) -> usize {
        let offsets = &self.offsets[FIRST..self.edges[1].0];
        FIRST + offsets.partition_point(|&offset| self.origin + usize::from(offset) < at)
    }

    /// Lists the words that have a flag. It suits one that many have.
    #[inline(always)]
    pub fn list_flagged<'l, S: Simd>(
        &self,
        simd: S,
        flag: Flag,
        list: &'l mut Buffer<u16>,
    ) -> &'l [u16] {
        let (list, groups) = (list.grow_to(self.end() + GROUP_ROOM), self.groups());
        let flags = self.flags[flag as usize][groups.start..].as_chunks().0;
        let len = list_bits(simd, &flags[..groups.len().div_ceil(GROUP)], FIRST, list);
        &list[..len]
    }

    /// The first word from `first` on that has a flag that few have.
    #[inline]
    pub fn next_flagged(&self, flag: Flag, first: usize) -> Option<usize> {
        let (flags, first) = (
            &self.flags[flag as usize][..self.groups().end],
            first.max(FIRST),
        );
        let later = u64::from_le_bytes(*flags.get(first / 64)?) >> (first % 64);
        if later != 0 {
            return Some(first + later.trailing_zeros() as usize);
        }
        let group = (first / 64 + 1..flags.len()).find(|&group| flags[group] != [0; 8])?;
        Some(64 * group + u64::from_le_bytes(flags[group]).trailing_zeros() as usize)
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

    /// Whether these words lie between two edges, and none is a piece.
    #[inline(always)]
    pub fn are_whole(&self, mut words: Range<usize>) -> bool {
        let part = self.part_of(words.start);
        part.start < words.start
            && words.end < part.end
            && !(self.has_pieces && words.any(|word| self.is_wild(word)))
    }

    /// Where in the window a word starts.
    #[inline(always)]
    pub fn position(&self, word: usize) -> usize {
        self.origin + usize::from(self.offsets[word])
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
    /// A bit for each of the 32 words from `first` on that has one of these `signs`, which lie in one byte.
    #[inline(always)]
    pub fn find<S: Simd>(self, simd: S, first: usize, signs: u32) -> u32 {
        let (plane, signs) = traits::in_plane(signs);
        let bytes = u8x32::from_slice(simd, &self.0[plane * MAX_WORDS + first % MAX_WORDS..][..32]);
        (bytes & signs).simd_ne(0).to_bitmask() as u32
    }

    /// Whether some word that `sieve` looks at from `word` has its sign.
    #[inline(always)]
    pub fn pass<S: Simd>(self, simd: S, word: u16, sieve: &Sieve) -> bool {
        let bytes = u8x32::from_slice(simd, &self.0[word.wrapping_add(sieve.first).into()..][..32]);
        (!(bytes & sieve.signs).simd_eq(0).to_bitmask() as u32 | Sieve::OPEN.lanes) & sieve.lanes
            != 0
    }
}
