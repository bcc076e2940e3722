//! The pipeline: fold, sweep, gate, read, score. Decoded text goes through it again, one layer down.
//!
//! The input is taken in steps whose ends depend on its bytes alone, and each stage looks a fixed
//! distance around. So a stream and a slice do the very same work, in the same fixed memory.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::decode::Decoded;
use super::evidence::{Evidence, Force, Found, PASSAGE};
use super::gate::{Gate, LEAD, Passed};
use super::joints::{self, Markup};
use super::read::{self, Depth, Match, Reader};
use super::simd::lanes::BLOCK;
use super::sweep::{self, ENCODED_RUN, Oddity, Sweep};
use super::uncover::{self, Uncover};
use super::window::{self, Window};
use super::{Disguise, Disguises, circumstance};
use crate::alphabet::units::sentence_start;
use crate::alphabet::wording::Heat;
use crate::rules::tables::Circumstance;
use crate::rules::{Kind, Rules};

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
/// After this many finds in close succession, glancing first is a waste.
const CROWD: u32 = 4;

/// A place that a match may include, and the part of the window that it would lie in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Find {
    at: u16,
    start: u16,
    end: u16,
}

impl Find {
    fn new(at: usize, extent: Range<usize>) -> Self {
        Self {
            at: at as u16,
            start: extent.start.max(at.saturating_sub(LEAD)) as u16,
            end: extent.end.min(at + LEAD) as u16,
        }
    }
}

/// What all layers share.
pub struct Tools {
    pub rules: Rules,
    pub level: Level,
    /// Read everything, whatever the sweep finds.
    pub exhaustive: bool,
    /// A rule to watch for, and whether it has matched.
    pub watched: Option<(u16, bool)>,
    pub sweep: Box<Sweep>,
    pub shortlist: Box<[u16; sweep::MAX_WORDS]>,
    pub reader: Reader,
}

pub struct Layer {
    /// The encodings that this layer's text came through.
    encodings: Disguises,
    /// How much input has been folded.
    folded: usize,
    uncover: Uncover,
    window: Window,
    heat: Heat,
    /// The places of the window up to which each stage is done.
    swept: usize,
    read: usize,
    decoded_to: usize,
    rotated_to: usize,
    scored_to: usize,
    glanced: Range<usize>,
    crowd: u32,
    /// What the last sweep asks to glance at, and to decode.
    finds: Vec<Find>,
    encoded: Vec<(u16, bool)>,
    /// For each block of the window, whether it is to be read in full.
    wanted: [bool; window::CAPACITY / BLOCK + 1],
    decoded: Decoded,
    pub evidence: Evidence,
}

impl Layer {
    pub fn new(rules: &Rules) -> Self {
        Self {
            encodings: Disguises::NONE,
            folded: 0,
            uncover: Uncover::default(),
            window: Window::new(),
            heat: Heat::default(),
            swept: 0,
            read: 0,
            decoded_to: 0,
            rotated_to: 0,
            scored_to: 0,
            glanced: 0..0,
            crowd: 0,
            finds: Vec::with_capacity(2 * sweep::SPAN),
            encoded: Vec::with_capacity(sweep::SPAN),
            wanted: [false; _],
            decoded: Decoded::new(),
            evidence: Evidence::new(rules.iter().len()),
        }
    }

    /// Gets ready for a new text.
    pub fn restart(&mut self, encodings: Disguises) {
        (self.encodings, self.uncover, self.glanced, self.crowd) =
            (encodings, Uncover::default(), 0..0, 0);
        (
            self.folded,
            self.swept,
            self.read,
            self.decoded_to,
            self.rotated_to,
        ) = (0, 0, 0, 0, 0);
        self.wanted.fill(false);
        self.window.clear();
        (self.heat, self.scored_to) = (Heat::default(), 0);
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
            let taken = self.uncover.step(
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
                );
                self.read_to(tools, self.swept.saturating_sub(LAG));
            }
        }
        if is_last {
            self.window.pad();
            self.sweep_to(inner, tools, self.window.len.next_multiple_of(BLOCK));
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
        self.wanted.copy_within(count / BLOCK.., 0);
        self.wanted
            .iter_mut()
            .rev()
            .take(count / BLOCK)
            .for_each(|wanted| *wanted = false);
        for place in [
            &mut self.swept,
            &mut self.read,
            &mut self.decoded_to,
            &mut self.rotated_to,
            &mut self.scored_to,
            &mut self.glanced.start,
            &mut self.glanced.end,
        ] {
            *place = place.saturating_sub(count);
        }
    }

    fn sweep_to(&mut self, inner: &mut [Self], tools: &mut Tools, end: usize) {
        while self.swept < end {
            let range = self.swept..end.min(self.swept + sweep::SPAN);
            self.swept = range.end;
            self.collect_finds(tools, range.clone());
            if tools.exhaustive {
                self.want(range);
            }
            self.finds.sort_unstable();
            for index in 0..self.finds.len() {
                self.glance(tools, self.finds[index]);
            }
            if let Some((next, deeper)) = inner.split_first_mut() {
                for index in 0..self.encoded.len() {
                    self.decode(next, deeper, tools, self.encoded[index]);
                }
            }
        }
    }

    fn collect_finds(&mut self, tools: &mut Tools, range: Range<usize>) {
        let (tables, text) = (tools.rules.tables(), self.window.text());
        tools.sweep.run(
            tools.level,
            tables,
            &self.window.bytes[..],
            range.clone(),
            &mut self.heat,
        );
        let (finds, encoded) = (&mut self.finds, &mut self.encoded);
        finds.clear();
        encoded.clear();
        let sweep = &*tools.sweep;
        let mut find = |at: usize| finds.push(Find::new(at, 0..text.len()));
        let mut markup = Markup::new(range.start);
        sweep.oddities(Oddity::Encoded, |at| {
            encoded.push(((at + 1 - ENCODED_RUN) as u16, false))
        });
        sweep.oddities(Oddity::Blob, |at| {
            let start = at + 1 - BLOCK;
            (start..at)
                .find(|&at| text[at].is_ascii_alphanumeric())
                .filter(|&word| read::blob(text, word).is_some())
                .into_iter()
                .for_each(&mut find);
        });
        sweep.oddities(Oddity::Spelled, |at| {
            if at <= text.len() && joints::may_be_spelled(tables, text, at) {
                find(at - 1);
            }
        });
        sweep.oddities(Oddity::Joint, |at| {
            if at < text.len()
                && joints::may_hide_word(tables, text, at, &mut markup)
                && range.contains(&at)
            {
                find(at);
            }
        });
        sweep.oddities(Oddity::Heat, |at| {
            if at >= self.scored_to {
                let stretch = sentence_start(text, at, LEAD)..at + 1;
                let (matches, end) =
                    tools
                        .reader
                        .read(&tools.rules, text, stretch, at + LEAD, Depth::Wording);
                self.scored_to = if end == at + 1 { at + BLOCK } else { end };
                want_passages(&mut self.wanted, &tools.rules, matches);
            }
        });
        let gate = Gate::new(tables, sweep, text, markup);
        let pass = |passed| match passed {
            Passed::Read(at, extent) => finds.push(Find::new(at, extent)),
            Passed::Rot13(at) => encoded.push((at as u16, true)),
        };
        dispatch!(tools.level, _simd => gate.judge(&mut tools.shortlist, pass));
        for regex in tools
            .rules
            .regexes()
            .iter()
            .filter(|regex| !tables.rules[usize::from(regex.rule)].is_cue())
        {
            for found in regex.find(text, range.clone()) {
                want(
                    &mut self.wanted,
                    found.start.saturating_sub(PASSAGE)..found.start + PASSAGE,
                );
            }
        }
    }

    /// Looks whether a find is a hit. If so, asks for it to be read, and for a directive its passage too.
    fn glance(&mut self, tools: &mut Tools, find: Find) {
        let (text, at) = (self.window.text(), usize::from(find.at));
        if self.crowd >= CROWD && self.glanced.contains(&at) {
            return;
        }
        let start = sentence_start(text, at, at - usize::from(find.start));
        if self.glanced.start <= start && at < self.glanced.end {
            return;
        }
        self.crowd = if at < self.glanced.end + 2 * BLOCK {
            self.crowd + 1
        } else {
            0
        };
        if self.crowd >= CROWD {
            self.glanced = at..at + BLOCK;
            return self.want(at.saturating_sub(LEAD + PASSAGE)..at + BLOCK + PASSAGE);
        }
        let (matches, end) = tools.reader.read(
            &tools.rules,
            text,
            start..at + 1,
            find.end.into(),
            Depth::Glance,
        );
        self.glanced = start..end;
        want_passages(&mut self.wanted, &tools.rules, matches);
    }

    fn want(&mut self, range: Range<usize>) {
        want(&mut self.wanted, range);
    }

    /// Reads in full what is wanted before `end`.
    fn read_to(&mut self, tools: &mut Tools, end: usize) {
        while self.read < end {
            let blocks = &self.wanted[self.read / BLOCK..end / BLOCK];
            let skipped = blocks.iter().take_while(|&&wanted| !wanted).count();
            let count = blocks[skipped..]
                .iter()
                .take(read::STRETCH / BLOCK)
                .take_while(|&&wanted| wanted)
                .count();
            let start = self.read + skipped * BLOCK;
            self.read = start + count * BLOCK;
            if count > 0 {
                let (matches, _) = tools.reader.read(
                    &tools.rules,
                    self.window.text(),
                    start..self.read,
                    self.read + read::TAIL,
                    Depth::Full,
                );
                for found in matches {
                    self.record(&tools.rules, &mut tools.watched, found);
                }
            }
        }
    }

    /// Adds a match to the evidence, and with it what its circumstances add.
    fn record(&mut self, rules: &Rules, watched: &mut Option<(u16, bool)>, found: &Match) {
        let (text, range, infos) = (self.window.text(), found.range(), &rules.tables().rules);
        let info = &infos[usize::from(found.rule)];
        let (edits, deliberate) = self.window.disguises(range.clone());
        let force = match info.is_cue() {
            true => Force::Cue,
            false if info.topic || circumstance::is_quoted(text, range.clone()) => Force::Topic,
            false => Force::Directive,
        };
        let is_worded = force == Force::Directive && info.kind != Kind::EncodedPayload;
        let is_hidden = is_worded && circumstance::is_hidden(text, range.start);
        let mut disguises = found.disguises | self.encodings;
        let is_disguised = deliberate || !disguises.is_empty();
        disguises |= edits;
        if is_hidden {
            disguises |= Disguise::HiddenMarkup;
        }
        let Range { start, end } = self.window.source(range.clone());
        let mut add = |rule: u16, force| {
            let weight = infos[usize::from(rule)].weight;
            self.evidence.add(
                self.window.base + range.start,
                force,
                Found {
                    start,
                    end,
                    rule,
                    weight,
                    disguises,
                },
            );
            watched
                .iter_mut()
                .for_each(|(id, seen)| *seen |= *id == rule);
        };
        add(found.rule, force);
        for &(rule, circumstance) in rules
            .tables()
            .circumstances
            .iter()
            .filter(|(rule, _)| is_worded && rules.is_on(*rule))
        {
            let holds = match circumstance {
                // On its own, the stock phrase of an override is more often a title or a search query.
                Circumstance::Commanded if info.kind == Kind::InstructionOverride => {
                    info.command && circumstance::has_other_words(text, range.clone())
                }
                Circumstance::Commanded => info.command,
                Circumstance::Disguised => is_disguised,
                Circumstance::Hidden => is_hidden,
            };
            if holds {
                add(rule, Force::Cue);
            }
        }
    }

    /// Decodes the text at `at`, scans the result in the `next` layer, and takes in its evidence.
    fn decode(
        &mut self,
        next: &mut Self,
        deeper: &mut [Self],
        tools: &mut Tools,
        (at, is_rot13): (u16, bool),
    ) {
        let (text, at) = (self.window.text(), usize::from(at));
        let done_to = if is_rot13 {
            &mut self.rotated_to
        } else {
            &mut self.decoded_to
        };
        // ROT13 twice is the text itself.
        if at < *done_to || is_rot13 && self.encodings.contains(Disguise::Rot13) {
            return;
        } else if is_rot13 {
            self.decoded.rot13(text, at);
        } else if !self.decoded.run(text, at) {
            return;
        }
        let piece = self.decoded.source(0..self.decoded.bytes.len());
        let may_go_on = is_rot13 || piece.len() > OVERLAP + BLOCK;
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

/// Asks for each match to be read in full, and for a directive its passage too.
fn want_passages(wanted: &mut [bool], rules: &Rules, matches: &[Match]) {
    for found in matches {
        let reach = if rules.tables().rules[usize::from(found.rule)].topic {
            0
        } else {
            PASSAGE
        };
        want(
            wanted,
            found.range().start.saturating_sub(reach)..found.range().start + reach,
        );
    }
}

/// Marks the blocks that hold `range` or its end.
fn want(wanted: &mut [bool], range: Range<usize>) {
    let last = (range.end / BLOCK).min(wanted.len() - 1);
    wanted[range.start / BLOCK..=last].fill(true);
}
