//! The pipeline: fold, sweep, gate, read, score. Decoded text goes through it again, one layer down.
//!
//! The input is taken in steps whose ends depend on its bytes alone, and each stage looks a fixed
//! distance around. So a stream and a slice do the very same work, in the same fixed memory.

mod finds;
mod record;
mod wanted;

use std::ops::Range;

use fearless_simd::Level;

use super::decode::{Decoded, Guess};
use super::evidence::{Evidence, Found, PASSAGE};
use super::gate::{Gate, LEAD};
use super::read::{self, Depth, Reader};
use super::simd::lanes::BLOCK;
use super::sweep::{self, Carry, Sweep};
use super::uncover::{self, Uncover};
use super::window::{self, Window};
use super::{Disguise, Disguises, circumstance};
use crate::rules::Rules;
use finds::Find;
use wanted::Wanted;

/// How much input one step folds.
const STEP: usize = sweep::SPAN;
/// How much input a step needs at hand, unless the text ends sooner.
pub const STEP_INPUT: usize = STEP + uncover::LOOKAHEAD;
/// How far the sweep stays behind the folding, so that later stages can look ahead.
const AHEAD: usize = 1024;
/// How far the full reading stays behind the sweep, which may yet ask for this much before it.
const LAG: usize = (BLOCK + LEAD + PASSAGE).next_multiple_of(BLOCK);
/// How much of one decoded piece the next one repeats, so that no passage is cut.
const OVERLAP: usize = 768;

/// Where in plain ASCII the first strip, sweep and step end, and where the window first slides. For tests.
pub const SEAMS: [usize; 4] = [
    uncover::STRIP,
    STEP - AHEAD,
    STEP,
    window::CAPACITY / STEP * STEP,
];

/// What all layers share.
pub struct Tools {
    pub rules: Rules,
    pub level: Level,
    /// Read everything, whatever the sweep finds.
    pub exhaustive: bool,
    /// A rule to watch for, and whether it has matched.
    pub watched: Option<(u16, bool)>,
    pub uncover: Uncover,
    pub sweep: Box<Sweep>,
    pub gate: Gate,
    pub reader: Reader,
}

pub struct Layer {
    /// The encodings that this layer's text came through.
    encodings: Disguises,
    /// How much input has been folded.
    folded: usize,
    window: Window,
    carry: Carry,
    /// The places of the window up to which each stage is done.
    swept: usize,
    read: usize,
    decoded_to: usize,
    rotated_to: usize,
    scored_to: usize,
    /// The end and the weight of the last hit by wording.
    worded_to: usize,
    worded_weight: u8,
    glanced: Range<usize>,
    crowd: u32,
    /// What the last sweep asks to glance at, and to decode.
    finds: Vec<Find>,
    encoded: Vec<(u16, Guess)>,
    wanted: Wanted,
    decoded: Decoded,
    pub evidence: Evidence,
}

impl Layer {
    pub fn new(rules: &Rules) -> Self {
        Self {
            encodings: Disguises::NONE,
            folded: 0,
            window: Window::new(),
            carry: Carry::default(),
            swept: 0,
            read: 0,
            decoded_to: 0,
            rotated_to: 0,
            scored_to: 0,
            worded_to: 0,
            worded_weight: 0,
            glanced: 0..0,
            crowd: 0,
            finds: Vec::with_capacity(2 * sweep::SPAN),
            encoded: Vec::with_capacity(sweep::SPAN),
            wanted: Wanted::new(),
            decoded: Decoded::new(),
            evidence: Evidence::new(rules.iter().len()),
        }
    }

    /// Gets ready for a new text.
    pub fn restart(&mut self, encodings: Disguises) {
        (self.encodings, self.glanced, self.crowd) = (encodings, 0..0, 0);
        (
            self.folded,
            self.swept,
            self.read,
            self.decoded_to,
            self.rotated_to,
        ) = (0, 0, 0, 0, 0);
        self.wanted.clear();
        self.window.clear();
        (self.carry, self.scored_to, self.worded_to) = (Carry::default(), 0, 0);
        self.evidence.clear();
    }

    /// Takes as many steps through `input` as it allows, all if it `is_last`. Returns how much they took.
    pub fn feed(
        &mut self,
        inner: &mut [Self],
        tools: &mut Tools,
        input: &[u8],
        is_last: bool,
    ) -> usize {
        let mut rest = input;
        while rest.len() >= STEP_INPUT || is_last && !rest.is_empty() {
            self.make_room();
            let step = &rest[..rest.len().min(STEP_INPUT)];
            let taken = tools.uncover.step(
                tools.level,
                step,
                step.len().min(STEP),
                self.folded,
                &mut self.window,
            );
            self.folded += taken;
            rest = &rest[taken..];
            if !rest.is_empty() {
                self.sweep_to(
                    inner,
                    tools,
                    self.window.len.saturating_sub(AHEAD) / BLOCK * BLOCK,
                    rest,
                );
                self.read_to(tools, self.swept.saturating_sub(LAG));
            }
        }
        if is_last {
            self.window.pad();
            self.sweep_to(inner, tools, self.window.len.next_multiple_of(BLOCK), input);
            self.read_to(tools, self.swept);
        }
        input.len() - rest.len()
    }

    fn make_room(&mut self) {
        if self.window.len + STEP_INPUT <= window::CAPACITY {
            return;
        }
        let count = self.read - circumstance::LOOKBACK;
        self.window.slide(count);
        self.wanted.slide(count);
        for place in [
            &mut self.swept,
            &mut self.read,
            &mut self.decoded_to,
            &mut self.rotated_to,
            &mut self.scored_to,
            &mut self.worded_to,
            &mut self.glanced.start,
            &mut self.glanced.end,
        ] {
            *place = place.saturating_sub(count);
        }
    }

    fn sweep_to(&mut self, inner: &mut [Self], tools: &mut Tools, end: usize, upcoming: &[u8]) {
        while self.swept < end {
            let range = self.swept..end.min(self.swept + sweep::SPAN);
            self.swept = range.end;
            self.collect_finds(tools, range.clone(), upcoming);
            if tools.exhaustive {
                self.wanted.add(range);
            }
            finds::sort(&mut self.finds);
            for index in 0..self.finds.len() {
                self.glance(tools, self.finds[index]);
            }
            self.score_hot_sentences(tools);
            if let Some((next, deeper)) = inner.split_first_mut() {
                for index in 0..self.encoded.len() {
                    self.decode(next, deeper, tools, self.encoded[index]);
                }
            }
        }
    }

    /// Records the hits that start before `end`, in order.
    fn read_to(&mut self, tools: &mut Tools, end: usize) {
        while let Some(blob) = self.wanted.take_lone_blob(self.read..end) {
            self.read_wanted(tools, blob.range().start / BLOCK * BLOCK);
            self.record(&tools.rules, &mut tools.watched, &blob);
        }
        self.read_wanted(tools, end);
    }

    /// Reads in full what is wanted before `end`.
    fn read_wanted(&mut self, tools: &mut Tools, end: usize) {
        while self.read < end
            && let Some(stretch) = self.wanted.first_stretch(self.read..end)
        {
            self.read = stretch.end;
            let (text, limit) = (self.window.text(), stretch.end + read::TAIL);
            let (matches, _) = tools
                .reader
                .read(&tools.rules, text, stretch, limit, Depth::Full);
            for found in matches {
                self.record(&tools.rules, &mut tools.watched, found);
            }
        }
        self.read = self.read.max(end);
    }

    /// Decodes the text at `at`, scans the result in the `next` layer, and takes in its evidence.
    fn decode(
        &mut self,
        next: &mut Self,
        deeper: &mut [Self],
        tools: &mut Tools,
        (at, guess): (u16, Guess),
    ) {
        let is_rot13 = guess == Guess::Rot13;
        let (text, at) = (self.window.text(), usize::from(at));
        let done_to = if is_rot13 {
            &mut self.rotated_to
        } else {
            &mut self.decoded_to
        };
        // ROT13 twice is the text itself.
        let is_done = at < *done_to || is_rot13 && self.encodings.contains(Disguise::Rot13);
        if is_done || !self.decoded.run(text, at, guess) {
            return;
        }
        let piece = self.decoded.source(0..self.decoded.bytes.len());
        let may_go_on = is_rot13 || self.decoded.may_go_on && piece.len() > OVERLAP + BLOCK;
        *done_to = if may_go_on {
            piece.end.saturating_sub(OVERLAP).max(at + OVERLAP / 2)
        } else {
            piece.end
        };
        next.restart(self.encodings | self.decoded.disguise());
        next.feed(deeper, tools, &self.decoded.bytes, true);
        self.evidence.absorb(&next.evidence, |found| {
            let Range { start, end } = self
                .window
                .source(self.decoded.source(found.start..found.end));
            Found {
                start,
                end,
                ..found
            }
        });
    }
}
