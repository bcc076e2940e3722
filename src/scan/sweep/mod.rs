//! The sweep: one pass over folded text that finds its words, encoded runs and disguises.
//!
//! It does a fixed, small amount of work for each block and each word, with no branch that depends
//! on the words. No automaton runs over every byte: at one state change a byte, the best of them
//! are slower than this whole scanner.

mod bits;
mod byte_kernels;
mod joints;
mod names;
mod rows;
mod sparse;
mod word_kernels;
mod words;

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::buffer::Buffer;
use super::cuts;
use super::read::MIN_ASIDE;
use super::simd::lanes::{BLOCK, prefetch};
use super::window::Window;
use crate::alphabet::{key, markup};
use crate::rules::tables::Tables;
use bits::{Columns, Findings};
use names::Names;
pub use words::{Flag, MAX_WORDS, Words};

/// The most blocks in one sweep, with its margins.
const BLOCKS: usize = 256;
/// How much text on each side gives a sweep's first and last words their neighbours.
const MARGIN: usize = 2 * BLOCK;
/// The most bytes in one sweep.
pub const SPAN: usize = BLOCKS * BLOCK - 2 * MARGIN;
/// How many base64 characters in a row are tried as base64 and hex.
pub const ENCODED_RUN: usize = 20;
/// How many cuts in one sweep are judged.
const MAX_CUTS: usize = 1024;
/// Room for a key at any 16-bit offset, which spares the hottest loop a bounds check.
const KEY_ROOM: usize = (1 << 16) + 16;

/// Something other than a word that deserves a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Encoded,
    Spelled,
}

/// What one sweep hands on to the next, about the start of that one's margin.
#[derive(Clone, Copy, Default)]
pub struct Carry {
    heat: words::Heat,
    /// How many bytes there belong to inline tags that opened earlier.
    markup: usize,
}

/// The scratch memory and the results of a sweep.
pub struct Sweep {
    /// The part of the window that was asked for, and the same with its margins.
    own: Range<usize>,
    stretch: Range<usize>,
    columns: Columns,
    findings: Findings,
    names: Names,
    key_bytes: Buffer<u8>,
    pub words: Words,
    /// The places at which a word of running text may be cut.
    cuts: Vec<u16>,
    /// Room for a list of any places.
    places: Buffer<u16>,
}

impl Sweep {
    pub fn new() -> Box<Self> {
        let mut key_bytes = Buffer::with_capacity(KEY_ROOM);
        key_bytes.grow_to(KEY_ROOM);
        Box::new(Self {
            own: 0..0,
            stretch: 0..0,
            columns: Columns::EMPTY,
            findings: Findings::EMPTY,
            names: Names::NONE,
            key_bytes,
            words: Words::new(),
            cuts: Vec::with_capacity(MAX_CUTS),
            places: Buffer::with_capacity((BLOCKS + 1) * BLOCK),
        })
    }

    /// Sweeps `own`, which is whole blocks of the window and at most [`SPAN`] bytes.
    ///
    /// `on_cut` gets each place at which a tag or an invisible character may hide a word. False if there
    /// are too many to judge, so that all must be read. Meanwhile the `upcoming` input is fetched from memory.
    pub fn run(
        &mut self,
        level: Level,
        tables: &Tables,
        (window, upcoming): (&Window, &[u8]),
        own: Range<usize>,
        carry: &mut Carry,
        mut on_cut: impl FnMut(usize),
    ) -> bool {
        let end = window.len.next_multiple_of(BLOCK).min(own.end + MARGIN);
        (self.stretch, self.own) = (own.start.saturating_sub(MARGIN)..end, own);
        let blocks = self.stretch.len() / BLOCK;
        self.cuts.clear();
        dispatch!(level, simd => self.classify(simd, &window.bytes[self.stretch.start..], blocks, upcoming));
        dispatch!(level, simd => self.columns.find(simd, blocks, &mut self.findings));
        let edges = self.trim_edges(window.len, carry.markup);
        carry.markup =
            dispatch!(level, simd => self.follow_joints(simd, window, carry.markup, &mut on_cut));
        let key_bytes = self
            .key_bytes
            .first_chunk()
            .expect("the key bytes are made whole");
        let (words, findings) = (&mut self.words, &mut self.findings);
        dispatch!(level, simd => words.list(simd, self.stretch.clone(), findings, edges));
        dispatch!(level, simd => words.look_up(simd, tables, key_bytes));
        dispatch!(level, simd => words.weigh(simd, carry.heat));
        carry.heat = words.heat_before(self.own.end.saturating_sub(MARGIN));
        if self.cuts.len() == MAX_CUTS {
            return false;
        }
        for at in self.cuts.iter().map(|&at| usize::from(at)) {
            let word = words.first_word_from(at);
            let warmth = cuts::hidden_warmth(tables, window.text(), at, words.key(word - 1));
            let is_allowed_for =
                words.allow_for_pieces(word, warmth.unwrap_or(0), &self.cuts) && warmth.is_some();
            if !is_allowed_for && self.own.contains(&at) {
                on_cut(at);
            }
        }
        true
    }

    #[inline(always)]
    fn classify<S: Simd>(&mut self, simd: S, text: &[u8], blocks: usize, upcoming: &[u8]) {
        let (blocks, columns) = (blocks.min(BLOCKS), &mut self.columns);
        let (key_blocks, _) = self.key_bytes.as_chunks_mut();
        columns.clear(blocks);
        key_blocks[blocks][..16].fill(0);
        let whole = &text.as_chunks().0[..blocks];
        for index in 0..blocks {
            prefetch(simd, upcoming.as_ptr().wrapping_add(index * BLOCK));
            byte_kernels::classify(
                simd,
                &whole[index],
                &mut key_blocks[index],
                columns,
                index + 1,
            );
        }
        columns.non_ascii_blocks(simd, blocks).for_each(
            0..blocks,
            #[inline(always)]
            |index| {
                if let Some(block) = text[index * BLOCK..].first_chunk() {
                    byte_kernels::classify_non_ascii(
                        simd,
                        block,
                        &mut key_blocks[index],
                        columns,
                        index + 1,
                    );
                }
            },
        );
    }

    /// Drops the words that the stretch may have cut. Gives the offset of each edge that has text beyond it.
    fn trim_edges(&mut self, text_len: usize, markup: usize) -> [Option<usize>; 2] {
        let (len, findings) = (self.stretch.len(), &mut self.findings);
        let first = (self.stretch.start > 0).then(|| {
            findings.drop_starts(0..3, false);
            findings.drop_starts(0..markup.min(len), true);
            markup.min(len)
        });
        let last = (self.stretch.end < text_len).then(|| {
            findings.drop_starts(len - 8..len, false);
            len - 8
        });
        [first, last]
    }

    /// Takes the words of inline tags out of the sentences that run across them, as the reader does.
    ///
    /// `markup`, and the result for the next sweep, are as in [`Carry`].
    #[inline(always)]
    fn follow_joints<S: Simd>(
        &mut self,
        simd: S,
        window: &Window,
        markup: usize,
        mut on_cut: impl FnMut(usize),
    ) -> usize {
        let Range { start, end } = self.stretch;
        let next_start = self.own.end.saturating_sub(MARGIN);
        let mut markup_end = start + markup;
        let mut carried_to = markup_end;
        let places = self.places.grow_to(end - start + BLOCK);
        let count = self
            .findings
            .joints
            .list(0..(end - start) / BLOCK, start, places);
        let text = window.text();
        for at in places[..count].iter().map(|&at| usize::from(at)) {
            let is_in_tag = at < markup_end;
            let is_cut = if text[at] != b'<' {
                cuts::char_cuts(text, at)
            } else if is_in_tag {
                // It is inside a comment, or was taken for a joint since a block before it is blank.
                cuts::follows_text(text, at) && markup::inline_end(text, at).is_some()
            } else if let Some((next, is_glued)) = joints::follow(simd, &mut self.names, window, at)
            {
                markup_end = next;
                let offsets = at - start..next.min(end) - start;
                self.findings.drop_starts(offsets, next - at >= MIN_ASIDE);
                if at < next_start {
                    carried_to = next;
                }
                is_glued && cuts::tags_cut(text, at..next)
            } else {
                false
            };
            if is_cut && !is_in_tag && self.cuts.len() < MAX_CUTS {
                self.cuts.push(at as u16);
            } else if is_cut && is_in_tag && self.own.contains(&at) {
                on_cut(at);
            }
        }
        carried_to.saturating_sub(next_start)
    }

    /// The part of the window that was asked for.
    pub fn own(&self) -> &Range<usize> {
        &self.own
    }

    /// Where in the window the ASCII word with this number is, as far as its first 16 bytes.
    #[inline(always)]
    pub fn ascii_word(&self, word: usize) -> Range<usize> {
        let start = self.words.position(word);
        let offset = (start - self.stretch.start) % (BLOCKS * BLOCK);
        let bits =
            key::first_eight(&self.columns.word.as_flattened()[8 + offset / 8..]) >> (offset % 8);
        start..start + (!bits | 1 << 16).trailing_zeros() as usize
    }

    fn own_blocks(&self) -> Range<usize> {
        let margin = (self.own.start - self.stretch.start) / BLOCK;
        margin..margin + self.own.len() / BLOCK
    }

    /// Reports where each long base64 run starts, if that is at most a block before the first that it fills.
    pub fn blobs(&self, mut report: impl FnMut(usize)) {
        self.findings.blobs.for_each(self.own_blocks(), |block| {
            report(self.stretch.start + block * BLOCK - self.columns.base64_before(block))
        });
    }

    /// The places of the oddities of one kind.
    #[inline(always)]
    pub fn oddities(&mut self, oddity: Oddity) -> impl Iterator<Item = usize> {
        let column = match oddity {
            Oddity::Encoded => &self.findings.encoded,
            Oddity::Spelled => &self.findings.spelled,
        };
        let count = column.list(self.own_blocks(), self.stretch.start, &mut self.places);
        self.places[..count].iter().map(|&at| at.into())
    }
}
