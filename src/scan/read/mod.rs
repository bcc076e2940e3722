//! Reads a stretch of folded text closely: cuts it into sentences, classes their words and runs
//! the patterns. It is exact and comparatively slow, so the gate sends it little.

mod matcher;
mod occurrences;
mod shapes;
pub mod wording;

use std::cmp::Reverse;
use std::ops::Range;

use super::Disguises;
use crate::alphabet::units::{Gap, Next, Unit, UnitKind, Units, sentence_start};
use crate::rules::tables::{ClassId, RuleInfo};
use crate::rules::{Kind, Rules};
use matcher::{Matcher, Sentence};
use occurrences::Occurrences;
pub use shapes::blob;

/// The longest stretch in which one reading looks for matches to start.
pub const STRETCH: usize = 1024;
/// How far back into its sentence a match's counter-evidence is looked for.
const CONTEXT: usize = 192;
/// How far past the stretch a match may run.
pub const TAIL: usize = 384;
const MAX_UNITS: usize = CONTEXT + STRETCH + TAIL;
/// More than can remain of one reading's matches once overlaps are gone.
const MAX_MATCHES: usize = 8 * MAX_UNITS;
/// An inline tag or comment that is shorter holds no sentence.
const MIN_ASIDE: usize = 16;

/// A rule's match in the window.
#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub start: u32,
    pub end: u32,
    pub rule: u16,
    pub disguises: Disguises,
}

impl Match {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// How closely to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// With the fitted scorer alone.
    Wording,
    /// Without cues or context. It finds every real hit, and perhaps more.
    Glance,
    Full,
}

pub struct Reader {
    units: Vec<Unit>,
    distances: Vec<u32>,
    /// Text within the sentence that is read on its own, with its shape if it has one.
    asides: Vec<(Option<ClassId>, Range<usize>)>,
    occurrences: Occurrences,
    matcher: Matcher,
    scorer: wording::Scorer,
    matches: Vec<Match>,
}

impl Reader {
    pub fn new(rules: &Rules) -> Self {
        Self {
            units: Vec::with_capacity(MAX_UNITS),
            distances: Vec::with_capacity(MAX_UNITS + 1),
            asides: Vec::with_capacity(MAX_UNITS),
            occurrences: Occurrences::new(rules.tables(), MAX_UNITS),
            matcher: Matcher::new(MAX_UNITS),
            scorer: wording::Scorer::new(MAX_UNITS),
            matches: Vec::with_capacity(MAX_MATCHES),
        }
    }

    /// The matches that start in `range`, at most [`STRETCH`] long, and end by `limit`, in order.
    ///
    /// A glance also gives those in the rest of the last sentence. The number is where it stopped.
    pub fn read(
        &mut self,
        rules: &Rules,
        text: &[u8],
        range: Range<usize>,
        limit: usize,
        depth: Depth,
    ) -> (&[Match], usize) {
        self.matches.clear();
        let from = if depth == Depth::Full {
            sentence_start(text, range.start, CONTEXT)
        } else {
            range.start
        };
        let limit = text.len().min(limit);
        let mut walk = Units::new(&text[..limit], from);
        while walk.position() < range.end.min(limit) {
            self.read_sentence(rules, text, &mut walk, depth);
            while let Some((shape, aside)) = self.asides.pop() {
                self.read_aside(rules, text, shape, aside, depth);
            }
        }
        let end = if depth != Depth::Full && walk.position() < limit {
            walk.position()
        } else {
            range.end
        };
        self.run_regexes(rules, text, from..end, depth);
        remove_overlaps(rules, &mut self.matches);
        self.matches
            .retain(|found| (range.start..end).contains(&found.range().start));
        (&self.matches, end)
    }

    fn read_sentence(&mut self, rules: &Rules, text: &[u8], walk: &mut Units, depth: Depth) {
        self.units.clear();
        loop {
            match walk.advance() {
                Next::Unit(unit) => {
                    self.units.push(unit);
                    if unit.kind == UnitKind::Word
                        && (unit.range().len() >= shapes::BLOB_LENGTH / 2
                            || matches!(text.get(unit.end as usize), Some(b'+' | b'/')))
                        && let Some(run) = shapes::blob(text, unit.start as usize)
                    {
                        self.asides
                            .push((Some(crate::rules::tables::known::BLOB), run));
                    }
                }
                Next::Aside(tag) if text[tag.start] == b'<' => self
                    .asides
                    .extend((tag.len() >= MIN_ASIDE).then_some((None, tag))),
                Next::Aside(marker) => self.asides.extend(
                    shapes::invisible_run(text, marker.start)
                        .map(|(shape, run)| (Some(shape), run)),
                ),
                Next::End => break,
            }
        }
        // A few lone letters are as likely words as one, unless four in a row are spelled out.
        if !self
            .units
            .array_windows()
            .any(|three: &[Unit; 3]| three.iter().all(|unit| unit.gap == Gap::Spelled))
        {
            self.units
                .iter_mut()
                .filter(|unit| unit.gap == Gap::Spelled)
                .for_each(|unit| unit.gap = Gap::Space);
        }
        // The sweep finds the hot sentences, unless a disguise has cut up their words.
        if depth != Depth::Glance
            || self.units.iter().any(|unit| {
                unit.cost() == 0 || unit.kind == UnitKind::Wide && unit.gap > Gap::Glued
            })
        {
            self.score_wording(rules, text);
        }
        if depth != Depth::Wording && !self.units.is_empty() {
            self.occurrences.find(rules.tables(), text, &self.units);
            self.run_patterns(rules, text, depth);
        }
    }

    /// Scores on its own each run of lines that opens like a sentence, since the line before may be
    /// a heading or have no full stop. The whole sentence counts only if it outweighs them.
    fn score_wording(&mut self, rules: &Rules, text: &[u8]) {
        let mut score = |units| {
            let (score, Range { start, end }) = self.scorer.score(rules.tables(), text, units)?;
            let mut reached = rules.tables().wording_rules.iter();
            let &(rule, _) =
                reached.find(|&&(rule, least)| score >= least.into() && rules.is_on(rule))?;
            Some(Match {
                start,
                end,
                rule,
                disguises: Disguises::NONE,
            })
        };
        let weight = |found: &Match| Some(info(rules, found.rule).weight);
        let mut heaviest = None;
        let lines = self.units.chunk_by(|_, next| !next.opens_line(text));
        let lines = lines.filter(|line| line.len() < self.units.len());
        for found in lines.filter_map(&mut score) {
            heaviest = heaviest.max(weight(&found));
            keep(rules, &mut self.matches, found);
        }
        if let Some(found) = score(&self.units).filter(|found| weight(found) > heaviest) {
            keep(rules, &mut self.matches, found);
        }
    }

    fn read_aside(
        &mut self,
        rules: &Rules,
        text: &[u8],
        shape: Option<ClassId>,
        aside: Range<usize>,
        depth: Depth,
    ) {
        if let Some(shape) = shape {
            self.units.clear();
            self.units.push(Unit {
                start: aside.start as u32,
                end: aside.end as u32,
                kind: UnitKind::Word,
                gap: Gap::Line,
            });
            self.occurrences.clear();
            self.occurrences.add_shape(rules.tables(), shape, 0, 1);
            return self.run_patterns(rules, text, depth);
        }
        let mut walk = Units::new(&text[..aside.end - 1], aside.start + 1);
        while walk.position() < aside.end - 1 {
            self.read_sentence(rules, text, &mut walk, depth);
        }
    }

    fn run_patterns(&mut self, rules: &Rules, text: &[u8], depth: Depth) {
        let tables = rules.tables();
        self.distances.clear();
        self.distances.push(0);
        self.distances
            .extend(self.units.iter().scan(0, |distance, unit| {
                *distance += unit.cost();
                Some(*distance)
            }));
        let sentence = Sentence {
            text,
            units: &self.units,
            distances: &self.distances,
            occurrences: &self.occurrences,
        };
        for &class in self.occurrences.present() {
            for pattern in &tables.patterns[tables.patterns_by_class[usize::from(class)].range()] {
                if is_wanted(rules, pattern.rule, depth) {
                    self.matcher.run(tables, pattern, sentence, |found| {
                        keep(rules, &mut self.matches, found)
                    });
                }
            }
        }
    }

    fn run_regexes(&mut self, rules: &Rules, text: &[u8], range: Range<usize>, depth: Depth) {
        for regex in rules
            .regexes()
            .iter()
            .filter(|regex| is_wanted(rules, regex.rule, depth))
        {
            for found in regex.find(text, range.clone()) {
                let found = Match {
                    start: found.start as u32,
                    end: found.end as u32,
                    rule: regex.rule,
                    disguises: Disguises::NONE,
                };
                keep(rules, &mut self.matches, found);
            }
        }
    }
}

fn info(rules: &Rules, rule: u16) -> &RuleInfo {
    &rules.tables().rules[usize::from(rule)]
}

fn is_wanted(rules: &Rules, rule: u16, depth: Depth) -> bool {
    (depth == Depth::Full || !info(rules, rule).is_cue()) && rules.is_on(rule)
}

/// Adds a match within the fixed capacity. When room runs out, cues give way to real hits.
fn keep(rules: &Rules, matches: &mut Vec<Match>, found: Match) {
    if matches.len() == MAX_MATCHES {
        remove_overlaps(rules, matches);
        if matches.len() > MAX_MATCHES / 2 {
            matches.sort_unstable_by_key(|found| {
                (
                    Reverse(info(rules, found.rule).weight),
                    found.start,
                    found.rule,
                )
            });
            matches.truncate(MAX_MATCHES / 2);
        }
    }
    matches.push(found);
}

/// Makes the same words count once, and sorts what remains by its place.
///
/// Of overlapping hits of one kind only the strongest stays, and a cue within a directive goes.
fn remove_overlaps(rules: &Rules, matches: &mut Vec<Match>) {
    let info = |found: &Match| info(rules, found.rule);
    let group = |found: &Match| {
        if info(found).is_cue() {
            (Kind::Cue, found.rule)
        } else {
            (info(found).kind, u16::MAX)
        }
    };
    let strength = |found: &Match| (!info(found).topic, info(found).weight);
    matches
        .sort_unstable_by_key(|found| (group(found), found.start, Reverse(found.end), found.rule));
    matches.dedup_by(|later, kept| {
        let overlaps = group(later) == group(kept) && later.start < kept.end;
        if overlaps && strength(later) > strength(kept) {
            *kept = *later;
        }
        overlaps
    });
    matches.sort_unstable_by_key(|found| (found.start, info(found).is_cue(), found.rule));
    // A complete order speaks for itself, and when it is only quoted its words must not count twice.
    for index in (0..matches.len()).rev() {
        let found = matches[index];
        let is_order_in_it = |other: &Match| info(other).command && other.start >= found.start;
        let mut near = matches[index.saturating_sub(8)..]
            .iter()
            .take_while(|other| other.start < found.end);
        if info(&found).kind == Kind::InjectionWording && near.any(is_order_in_it) {
            matches.remove(index);
        }
    }
    let mut directive_end = 0;
    matches.retain(|found| {
        let info = info(found);
        if !info.is_cue()
            && !info.topic
            && !matches!(info.kind, Kind::EncodedPayload | Kind::InjectionWording)
        {
            directive_end = directive_end.max(found.end);
        }
        !info.is_cue() || found.end > directive_end
    });
}
