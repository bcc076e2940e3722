//! From what the sweep finds to the parts of the window that are read in full.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{Layer, Tools};
use crate::alphabet::units::sentence_start;
use crate::rules::Rules;
use crate::scan::evidence::PASSAGE;
use crate::scan::gate::{Gate, LEAD, Passed};
use crate::scan::joints::{self, Markup};
use crate::scan::read::{self, Depth, Match};
use crate::scan::simd::lanes::BLOCK;
use crate::scan::sweep::{ENCODED_RUN, Oddity};

/// After this many finds in close succession, glancing first is a waste.
const CROWD: u32 = 4;

/// A place that a match may include, and the part of the window that it would lie in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Find {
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

impl Layer {
    /// Sweeps `range`, and notes what is to be glanced at or decoded.
    pub(super) fn collect_finds(&mut self, tools: &mut Tools, range: Range<usize>) {
        let (tables, text) = (tools.rules.tables(), self.window.text());
        tools.sweep.run(
            tools.level,
            tables,
            &self.window,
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
            Passed::Crowd(at) => want(
                &mut self.wanted,
                at.saturating_sub(LEAD + PASSAGE)..range.end + PASSAGE,
            ),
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
    pub(super) fn glance(&mut self, tools: &mut Tools, find: Find) {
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

    pub(super) fn want(&mut self, range: Range<usize>) {
        want(&mut self.wanted, range);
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
