//! From what the sweep finds to the parts of the window that are read in full.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{Layer, Tools};
use crate::alphabet::units::sentence_start;
use crate::scan::cuts;
use crate::scan::decode::{self, Guess};
use crate::scan::gate::{LEAD, Passed};
use crate::scan::read::{self, Depth};
use crate::scan::simd::lanes::BLOCK;
use crate::scan::sweep::{ENCODED_RUN, Flag, Oddity};

/// After this many finds in close succession, glancing first is a waste.
const CROWD: u32 = 4;

/// With more finds than this in a sweep, looking for others is a waste too.
const MAX_FINDS: usize = 256;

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

/// Puts finds in the order of the text, and makes those at one place one.
pub fn sort(finds: &mut Vec<Find>) {
    finds.sort_unstable();
    finds.dedup_by(|later, kept| {
        if later.at == kept.at {
            kept.end = kept.end.max(later.end);
        }
        later.at == kept.at
    });
}

impl Layer {
    /// Sweeps `range`, and notes what is to be glanced at or decoded.
    pub(super) fn collect_finds(
        &mut self,
        tools: &mut Tools,
        range: Range<usize>,
        upcoming: &[u8],
    ) {
        let (tables, text) = (tools.rules.tables(), self.window.text());
        let (finds, encoded) = (&mut self.finds, &mut self.encoded);
        finds.clear();
        encoded.clear();
        let find = |at: usize| finds.push(Find::new(at, 0..text.len()));
        let mut is_crowded = !tools.sweep.run(
            tools.level,
            tables,
            (&self.window, upcoming),
            range.clone(),
            &mut self.carry,
            find,
        );
        let sweep = &mut *tools.sweep;
        dispatch!(tools.level, simd => for at in sweep.oddities(Oddity::Encoded) {
            let start = at + 1 - ENCODED_RUN;
            if let Some(guess) = decode::probe(simd, &text[start..]) {
                encoded.push((start as u16, guess));
            }
        });
        sweep.blobs(|start| {
            let word = (start..text.len().min(start + 2 * BLOCK))
                .find(|&at| text[at].is_ascii_alphanumeric());
            if let Some(word) = word.filter(|&word| read::blob(text, word).is_some()) {
                finds.push(Find::new(word, start..word + BLOCK));
            }
        });
        for at in sweep.oddities(Oddity::Spelled) {
            is_crowded |= finds.len() > MAX_FINDS;
            if is_crowded {
                break;
            }
            if at <= text.len() && cuts::may_be_spelled(tables, text, at) {
                finds.push(Find::new(at - 1, 0..text.len()));
            }
        }
        let pass = |passed| match passed {
            Passed::Read(at, extent) => finds.push(Find::new(at, extent)),
            Passed::Rot13(at) => encoded.push((at as u16, Guess::Rot13)),
            Passed::Crowd => is_crowded = true,
        };
        dispatch!(tools.level, simd => tools.gate.judge(simd, tables, sweep, text, pass));
        if is_crowded {
            finds.clear();
            self.wanted.add_around(range.clone());
        }
        for regex in tools
            .rules
            .regexes()
            .iter()
            .filter(|regex| !tables.rules[usize::from(regex.rule)].is_cue())
        {
            for found in regex.find(text, range.clone()) {
                self.wanted.add_passage(found.start);
            }
        }
    }

    /// Scores the sentences in which the last sweep found heat. Asks for those that hit to be read.
    pub(super) fn score_hot_sentences(&mut self, tools: &mut Tools) {
        let (text, words) = (self.window.text(), &tools.sweep.words);
        let (mut scored, mut searched_from, mut start) = (0..self.scored_to, 0, 0);
        let hot = std::iter::successors(words.next_flagged(Flag::Hot, 0), |word| {
            words.next_flagged(Flag::Hot, word + 1)
        });
        for word in hot.filter(|&word| words.is_word(word)) {
            let at = words.position(word);
            if !tools.sweep.own().contains(&at) || scored.contains(&at) {
                continue;
            }
            if self.wanted.has_around(at..at) {
                scored = at..(at + 1).next_multiple_of(BLOCK);
                continue;
            }
            // A later word's sentence starts no earlier, which spares most of them the search.
            if at >= searched_from && !words.is_hot_since(word, start) {
                continue;
            }
            (searched_from, start) = (at, sentence_start(text, at, LEAD));
            if !words.is_hot_since(word, start) {
                continue;
            }
            let stretch = start..at + 1;
            let (matches, end) =
                tools
                    .reader
                    .read(&tools.rules, text, stretch, at + LEAD, Depth::Wording);
            scored = at..end;
            self.scored_to = self.scored_to.max(scored.end);
            self.wanted.add_matches(&tools.rules, matches);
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
            return self.wanted.add_around(at..at + BLOCK);
        }
        let (matches, end) = tools.reader.read(
            &tools.rules,
            text,
            start..at + 1,
            find.end.into(),
            Depth::Glance,
        );
        self.glanced = start..end;
        self.wanted.add_matches(&tools.rules, matches);
    }
}
