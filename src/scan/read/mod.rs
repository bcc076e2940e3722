//! Reads a stretch of folded text closely: cuts it into sentences, classes their words and runs
//! the patterns. It is exact and comparatively slow, so the gate sends it little.

mod gaps;
mod matcher;
mod occurrences;
mod overlaps;
mod shapes;
pub mod wording;

use std::ops::Range;

use super::Disguises;
use crate::alphabet::markup::{MAX_TAG, comment_end, tag_around};
use crate::alphabet::units::{Gap, Next, Unit, UnitKind, Units, sentence_start};
use crate::alphabet::wording::{HOT, WARM};
use crate::rules::Rules;
use crate::rules::tables::{ClassId, Need, RuleInfo, known};
use matcher::{Matcher, Sentence};
use occurrences::Occurrences;
use overlaps::{MAX_MATCHES, keep, remove_overlaps};
pub use shapes::blob;

/// The longest stretch in which one reading looks for matches to start.
pub const STRETCH: usize = 2048;
/// How far back into its sentence a match's counter-evidence is looked for.
const CONTEXT: usize = 192;
/// How far past the stretch a match may run.
pub const TAIL: usize = 384;
const MAX_UNITS: usize = CONTEXT + MAX_TAG + STRETCH + TAIL;
/// In a sentence that is too long to score at once, how far on it is scored again.
const LONG_SENTENCE_STEP: usize = 160;
/// An inline tag or comment that is shorter holds no sentence.
pub const MIN_ASIDE: usize = 16;

/// A rule's match in the window.
#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub start: u32,
    pub end: u32,
    pub rule: u16,
    pub disguises: Disguises,
    /// It is a long run of base64, on which the words around have no bearing.
    pub is_blob: bool,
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
    /// Where the stretch starts. Wording that starts earlier is left to the reading before, which
    /// may have seen other parts of a long sentence.
    start: usize,
    units: Vec<Unit>,
    distances: Vec<u32>,
    /// Text within the sentence that is read on its own, with its shape if it has one.
    asides: Vec<(Option<ClassId>, Range<usize>)>,
    occurrences: Occurrences,
    /// The numbers of the patterns whose required classes all occur in the sentence.
    possible: Vec<usize>,
    matcher: Matcher,
    scorer: wording::Scorer,
    matches: Vec<Match>,
}

impl Reader {
    pub fn new(rules: &Rules) -> Self {
        Self {
            start: 0,
            units: Vec::with_capacity(MAX_UNITS),
            distances: Vec::with_capacity(MAX_UNITS + 1),
            asides: Vec::with_capacity(MAX_UNITS),
            occurrences: Occurrences::new(rules.tables(), MAX_UNITS),
            possible: Vec::with_capacity(rules.tables().patterns.len()),
            matcher: Matcher::new(MAX_UNITS),
            scorer: wording::Scorer::new(),
            matches: Vec::with_capacity(MAX_MATCHES),
        }
    }

    /// The matches that start in `range`, at most [`STRETCH`] long, and end by `limit`, in order.
    ///
    /// Short of a full reading, it is about the last byte of `range`: it also gives the matches in the
    /// rest of that sentence, but none in a tag that the byte is not in. The number is how far it saw all.
    pub fn read(
        &mut self,
        rules: &Rules,
        text: &[u8],
        range: Range<usize>,
        limit: usize,
        depth: Depth,
    ) -> (&[Match], usize) {
        self.matches.clear();
        self.start = range.start;
        let from = if depth == Depth::Full {
            // From inside a tag, the sentence around it would be out of sight.
            sentence_start(
                text,
                tag_around(text, range.start).unwrap_or(range.start),
                CONTEXT,
            )
        } else {
            range.start
        };
        // A comment is read without its last byte, so another that opens in it stays unclosed.
        let comment = (depth != Depth::Full).then(|| comment_end(text, from));
        let comment = comment.flatten().filter(|&end| range.end < end);
        let limit = limit.min(comment.map_or(text.len(), |end| end - 1));
        let mut walk = Units::new(&text[..limit], from);
        let mut unread = usize::MAX;
        while walk.position() < range.end.min(limit) {
            self.read_sentence(rules, text, &mut walk, depth);
            while let Some((shape, aside)) = self.asides.pop() {
                let is_wanted = match depth {
                    Depth::Full => aside.end > range.start && aside.start < range.end,
                    _ => shape.is_some() || aside.contains(&(range.end - 1)),
                };
                if is_wanted {
                    self.read_aside(rules, text, shape, aside, depth);
                } else if aside.start >= range.end {
                    unread = unread.min(aside.start);
                }
            }
        }
        let end = if depth != Depth::Full && walk.position() < limit {
            walk.position()
        } else {
            range.end
        };
        self.run_regexes(rules, text, from..end, depth);
        remove_overlaps(rules, &mut self.matches);
        let starts = range.start..if depth == Depth::Full { end } else { limit };
        self.matches
            .retain(|found| starts.contains(&found.range().start));
        let is_long = depth == Depth::Wording && end == range.end;
        let seen = end + LONG_SENTENCE_STEP * usize::from(is_long);
        (&self.matches, seen.min(unread))
    }

    fn read_sentence(&mut self, rules: &Rules, text: &[u8], walk: &mut Units, depth: Depth) {
        self.units.clear();
        let (mut walk, outer_walk, mut has_cuts) = (walk.clone(), walk, false);
        loop {
            match walk.advance() {
                Next::Unit(unit) => {
                    self.units.push(unit);
                    has_cuts |= matches!(unit.gap, Gap::Soft | Gap::Spelled);
                    if unit.kind == UnitKind::Word
                        && depth != Depth::Wording
                        && (unit.range().len() >= shapes::BLOB_LENGTH / 2
                            || matches!(text.get(unit.end as usize), Some(b'+' | b'/')))
                        && let Some(run) = shapes::blob(text, unit.start as usize)
                    {
                        self.asides.push((Some(known::BLOB), run));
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
        *outer_walk = walk;
        if has_cuts {
            self.join_pieces(text);
        }
        // A glance scores too, as a disguise may have hidden the heat from the sweep.
        let least_heat = if depth == Depth::Full { WARM } else { HOT };
        if self.scorer.warm_up(rules.tables(), &self.units, least_heat) {
            self.score_wording(rules, text, least_heat);
        }
        if depth != Depth::Wording && !self.units.is_empty() {
            self.occurrences.find(rules.tables(), text, &self.units);
            self.run_patterns(rules, text, depth, false);
        }
    }

    fn join_pieces(&mut self, text: &[u8]) {
        // A few lone letters are as likely words as one, unless four in a row are spelled out.
        let is_spelled = |unit: &Unit| unit.gap == Gap::Spelled;
        if !self
            .units
            .array_windows()
            .any(|three: &[Unit; 3]| three.iter().all(is_spelled))
        {
            for index in 1..self.units.len() {
                let (before, unit) = (self.units[index - 1].range().end, &mut self.units[index]);
                if is_spelled(unit) {
                    let is_new_line = text[before..unit.range().start].contains(&b'\n');
                    unit.gap = if is_new_line { Gap::Line } else { Gap::Space };
                    unit.is_piece = false;
                }
            }
        }
        wording::join_pieces(text, &mut self.units);
    }

    /// Scores on its own each run of lines that opens like a sentence, since the line before may be
    /// a heading or have no full stop. The whole sentence counts only if it outweighs them.
    fn score_wording(&mut self, rules: &Rules, text: &[u8], least_heat: u8) {
        let mut score = |line| {
            let (score, Range { start, end }) = self.scorer.score(
                rules.tables(),
                text,
                &self.units,
                line,
                (self.start, least_heat),
            )?;
            let mut reached = rules.tables().wording_rules.iter();
            let &(rule, _) =
                reached.find(|&&(rule, least)| score >= least.into() && rules.is_on(rule))?;
            Some(Match {
                start,
                end,
                rule,
                disguises: Disguises::NONE,
                is_blob: false,
            })
        };
        let weight = |found: &Match| Some(info(rules, found.rule).weight);
        let mut heaviest = None;
        let lines = self.units.chunk_by(|_, next| !next.opens_line(text));
        let lines = lines.scan(0, |end, line| {
            Some(std::mem::replace(end, *end + line.len())..*end)
        });
        let lines = lines.filter(|line| line.len() < self.units.len());
        for found in lines.filter_map(&mut score) {
            heaviest = heaviest.max(weight(&found));
            keep(rules, &mut self.matches, found);
        }
        // Marks that are left over from the line before, such as the end of some JSON, are no part of it.
        let marks = self.units.iter().take_while(|unit| unit.is_mark()).count();
        let is_apart = self
            .units
            .get(marks)
            .is_some_and(|unit| unit.opens_line(text));
        let whole = if is_apart { marks } else { 0 }..self.units.len();
        if let Some(found) = score(whole).filter(|found| weight(found) > heaviest) {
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
            self.units.push(Unit::of_run(aside));
            self.occurrences.clear();
            self.occurrences.add_shape(rules.tables(), shape, 0, 1);
            return self.run_patterns(rules, text, depth, shape == known::BLOB);
        }
        let mut walk = Units::new(&text[..aside.end - 1], aside.start + 1);
        while walk.position() < aside.end - 1 {
            self.read_sentence(rules, text, &mut walk, depth);
        }
    }

    fn run_patterns(&mut self, rules: &Rules, text: &[u8], depth: Depth, is_blob: bool) {
        let tables = rules.tables();
        self.possible.clear();
        for &class in self.occurrences.triggers() {
            let numbers = tables.patterns_by_class[usize::from(class)].range();
            self.possible.extend(numbers.filter(|&number| {
                let pattern = &tables.patterns[number];
                let mut steps = tables.steps[pattern.steps.range()].iter();
                steps.all(|step| step.need != Need::Required || self.occurrences.has(step.class))
                    && is_wanted(rules, pattern.rule, depth)
            }));
        }
        if self.possible.is_empty() {
            return;
        }
        let patterns = self.possible.iter().map(|&number| &tables.patterns[number]);
        let classes = patterns.clone().flat_map(|pattern| {
            let steps = tables.steps[pattern.steps.range()].iter();
            steps
                .map(|step| step.class)
                .chain(pattern.unless)
                .chain(pattern.unless_after)
        });
        self.occurrences
            .link(tables, classes.chain([known::LEAD_IN, known::MID_CLAUSE]));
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
        for pattern in patterns {
            self.matcher.run(tables, pattern, sentence, |found| {
                keep(rules, &mut self.matches, Match { is_blob, ..found })
            });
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
                    is_blob: false,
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
