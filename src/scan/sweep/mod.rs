//! The sweep: one pass over folded text that finds its words, encoded runs and disguises.
//!
//! It does a fixed, small amount of work for each block and each word, with no branch that depends
//! on the words. No automaton runs over every byte: at one state change a byte, the best of them
//! are slower than this whole scanner.

mod bits;
mod kernel;
mod sparse;
mod words;

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::buffer::Buffer;
use super::joints::{self, Joint};
use super::read::MIN_ASIDE;
use super::simd::lanes::BLOCK;
use super::simd::masks::set_bits;
use super::window::Window;
use crate::rules::tables::Tables;
use bits::{Columns, Findings};
pub use words::{Flag, MAX_WORDS, Words};

/// The most blocks in one sweep, with its margins.
const BLOCKS: usize = 256;
/// How much text on each side gives a sweep's first and last words their neighbours.
const MARGIN: usize = 2 * BLOCK;
/// The most bytes in one sweep.
pub const SPAN: usize = BLOCKS * BLOCK - 2 * MARGIN;
/// How many base64 characters in a row are tried as base64 and hex.
pub const ENCODED_RUN: usize = 20;
/// How many cuts in one sweep are judged. Any more are all read.
const MAX_CUTS: usize = 512;
/// Room for a key at any 16-bit offset, which spares the hottest loop a bounds check.
const KEY_ROOM: usize = (1 << 16) + 16;

/// Something other than a word that deserves a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Encoded,
    Blob,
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
    key_bytes: Buffer<u8>,
    pub words: Words,
    /// The places at which a word of running text may be cut.
    cuts: Vec<u16>,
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
            key_bytes,
            words: Words::new(),
            cuts: Vec::with_capacity(MAX_CUTS),
        })
    }

    /// Sweeps `own`, which is whole blocks of the window and at most [`SPAN`] bytes.
    ///
    /// `on_cut` gets each place at which a tag or an invisible character may hide a word.
    pub fn run(
        &mut self,
        level: Level,
        tables: &Tables,
        window: &Window,
        own: Range<usize>,
        carry: &mut Carry,
        mut on_cut: impl FnMut(usize),
    ) {
        let end = window.len.next_multiple_of(BLOCK).min(own.end + MARGIN);
        (self.stretch, self.own) = (own.start.saturating_sub(MARGIN)..end, own);
        let blocks = self.stretch.len() / BLOCK;
        dispatch!(level, simd => self.classify(simd, &window.bytes[self.stretch.start..], blocks));
        dispatch!(level, simd => self.columns.find(simd, blocks, &mut self.findings));
        let edges = self.trim_edges(window.len, carry.markup);
        carry.markup = self.follow_joints(window.text(), carry.markup, &mut on_cut);
        let key_bytes = self
            .key_bytes
            .first_chunk()
            .expect("the key bytes are made whole");
        let (words, findings) = (&mut self.words, &self.findings);
        dispatch!(level, _simd => words.list(self.stretch.clone(), findings, edges));
        dispatch!(level, _simd => words.look_up(tables, key_bytes, findings.is_ascii));
        if !findings.is_ascii {
            dispatch!(level, simd => words.bridge_gaps(simd, tables));
        }
        dispatch!(level, simd => words.weigh(simd, carry.heat));
        carry.heat = words.heat_before(self.own.end.saturating_sub(MARGIN));
        for at in self.cuts.drain(..).map(usize::from) {
            let is_allowed_for =
                words.allow_for_piece(at) && joints::hidden_traits(tables, window.text(), at) == 0;
            if !is_allowed_for && self.own.contains(&at) {
                on_cut(at);
            }
        }
    }

    #[inline(always)]
    fn classify<S: Simd>(&mut self, simd: S, text: &[u8], blocks: usize) {
        let (blocks, columns) = (blocks.min(BLOCKS), &mut self.columns);
        let (key_blocks, _) = self.key_bytes.as_chunks_mut();
        columns.clear(blocks);
        key_blocks[blocks][..16].fill(0);
        let whole = &text.as_chunks().0[..blocks];
        for index in 0..blocks {
            kernel::classify(
                simd,
                &whole[index],
                &mut key_blocks[index],
                columns,
                index + 1,
            );
        }
        self.findings.is_ascii = true;
        columns.non_ascii_blocks(simd, blocks).for_each(
            0..blocks,
            #[inline(always)]
            |index| {
                self.findings.is_ascii = false;
                if let Some(block) = text[index * BLOCK..].first_chunk() {
                    kernel::classify_non_ascii(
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
    fn follow_joints(
        &mut self,
        text: &[u8],
        markup: usize,
        mut on_cut: impl FnMut(usize),
    ) -> usize {
        let Range { start, end } = self.stretch;
        let next_start = self.own.end.saturating_sub(MARGIN);
        let mut markup_end = start + markup;
        let mut carried_to = markup_end;
        self.findings
            .joints
            .occupied
            .for_each(0..(end - start) / BLOCK, |block| {
                for bit in set_bits(u64::from_le_bytes(self.findings.joints.masks[block])) {
                    let at = start + block * BLOCK + bit;
                    let is_in_tag = at < markup_end;
                    let is_cut = match joints::judge(text, at) {
                        Joint::Harmless => false,
                        Joint::Cut => true,
                        // A tag inside a comment.
                        Joint::Tags { .. } if is_in_tag => true,
                        Joint::Tags { len, is_glued } => {
                            markup_end = at + len;
                            let offsets = at - start..markup_end.min(end) - start;
                            self.findings.drop_starts(offsets, len >= MIN_ASIDE);
                            if at < next_start {
                                carried_to = markup_end;
                            }
                            is_glued
                        }
                    };
                    if is_cut && !is_in_tag && self.cuts.len() < MAX_CUTS {
                        self.cuts.push(at as u16);
                    } else if is_cut && self.own.contains(&at) {
                        on_cut(at);
                    }
                }
            });
        carried_to.saturating_sub(next_start)
    }

    /// The part of the window that was asked for.
    pub fn own(&self) -> &Range<usize> {
        &self.own
    }

    /// Reports each oddity of one kind with its place in the text.
    #[inline(always)]
    pub fn oddities(&self, oddity: Oddity, mut report: impl FnMut(usize)) {
        let column = match oddity {
            Oddity::Encoded => &self.findings.encoded,
            Oddity::Blob => &self.findings.blobs,
            Oddity::Spelled => &self.findings.spelled,
        };
        let margin = (self.own.start - self.stretch.start) / BLOCK;
        column.for_each(margin..margin + self.own.len() / BLOCK, |offset| {
            report(self.stretch.start + offset)
        });
    }
}
