//! Matches patterns against the classes that occur in a sentence.
//!
//! All attempts of a pattern advance together, one step at a time, so nothing backtracks: the work
//! is linear in the occurrences.

use super::Match;
use super::occurrences::{Occurrences, Remaining};
use crate::alphabet::units::{Gap, Unit, UnitKind};
use crate::rules::tables::{Need, Pattern, Step, Tables, known};
use crate::scan::Disguises;

/// How many units may stand between counter-evidence and the match that it comes before.
const UNLESS_AFTER_GAP: usize = 2;
/// How many units before and after a match's start counter-evidence in its sentence counts.
const UNLESS_REACH: usize = 32;
/// More than the units of a phrase that ends at a given place.
const PHRASE_UNITS: usize = 12;

/// A sentence with its classes found.
#[derive(Clone, Copy)]
pub struct Sentence<'s> {
    pub text: &'s [u8],
    pub units: &'s [Unit],
    /// The cost of passing all units before each one.
    pub distances: &'s [u32],
    pub occurrences: &'s Occurrences,
}

/// A pattern that has matched so far, as a range of units.
#[derive(Clone, Copy)]
struct Attempt {
    start: u16,
    end: u16,
    disguises: Disguises,
}

pub struct Matcher {
    /// Sorted by their ends, one for each.
    attempts: Vec<Attempt>,
    advanced: Vec<Attempt>,
}

impl Matcher {
    pub fn new(max_units: usize) -> Self {
        Self {
            attempts: Vec::with_capacity(max_units + 1),
            advanced: Vec::with_capacity(max_units + 1),
        }
    }

    pub fn run(
        &mut self,
        tables: &Tables,
        pattern: &Pattern,
        sentence: Sentence,
        mut report: impl FnMut(Match),
    ) {
        let steps = &tables.steps[pattern.steps.range()];
        self.attempts.clear();
        for first in sentence.occurrences.of(steps[0].class) {
            insert(
                &mut self.attempts,
                Attempt {
                    start: first.start,
                    end: first.end,
                    disguises: first.disguises,
                },
            );
        }
        if pattern.starts_clause {
            let (mut lead_ins, mut mid_clause) = (
                sentence.occurrences.of(known::LEAD_IN),
                sentence.occurrences.of(known::MID_CLAUSE),
            );
            self.attempts.retain(|attempt| {
                sentence.starts_clause(attempt.start.into(), &mut lead_ins, &mut mid_clause)
            });
        }
        if sentence
            .occurrences
            .of(pattern.unless_after)
            .next()
            .is_some()
        {
            let (mut counters, mut lead_ins) = (
                sentence.occurrences.of(pattern.unless_after),
                sentence.occurrences.of(known::LEAD_IN),
            );
            self.attempts.retain(|attempt| {
                !sentence.is_countered(attempt.start.into(), &mut counters, &mut lead_ins)
            });
        }
        for &step in &steps[1..] {
            if self.attempts.is_empty() {
                return;
            }
            self.advance(step, sentence);
        }
        let mut counters = sentence.occurrences.of(pattern.unless);
        for attempt in &self.attempts {
            let (start, end) = (usize::from(attempt.start), usize::from(attempt.end));
            if !counters
                .starting(start.saturating_sub(UNLESS_REACH), start + UNLESS_REACH)
                .any(|counter| {
                    let mut between =
                        (counter.end.into()..=start).chain(end..=counter.start.into());
                    !between.any(|at| sentence.units[at].opens_line(sentence.text))
                })
            {
                let (start, end) = (sentence.units[start].start, sentence.units[end - 1].end);
                report(Match {
                    start,
                    end,
                    rule: pattern.rule,
                    disguises: attempt.disguises,
                    is_blob: false,
                });
            }
        }
    }

    fn advance(&mut self, step: Step, sentence: Sentence) {
        let Sentence {
            units,
            distances,
            occurrences,
            ..
        } = sentence;
        let in_gap = |end: u16, start: u16| {
            distances[usize::from(start)] - distances[usize::from(end)] <= step.gap.into()
        };
        let mut remaining = occurrences.of(step.class);
        match step.need {
            Need::ClauseEnd => self.attempts.retain(|attempt| {
                units
                    .get(usize::from(attempt.end))
                    .is_none_or(|next| next.is_mark() || next.gap == Gap::Line)
            }),
            Need::Absent => self.attempts.retain(|attempt| {
                // Spelled letters cost a gap nothing, so the units are counted too.
                let from = usize::from(attempt.end);
                remaining
                    .starting(from, from + usize::from(step.gap))
                    .next()
                    .is_none_or(|next| !in_gap(attempt.end, next.start))
            }),
            Need::Optional if remaining.clone().next().is_none() => {}
            Need::Required | Need::Optional => {
                self.advanced.clear();
                let mut before = 0;
                for next in remaining {
                    before += self.attempts[before..]
                        .iter()
                        .take_while(|attempt| attempt.end <= next.start)
                        .count();
                    if let Some(attempt) = self.attempts[..before]
                        .last()
                        .filter(|attempt| in_gap(attempt.end, next.start))
                    {
                        insert(
                            &mut self.advanced,
                            Attempt {
                                start: attempt.start,
                                end: next.end,
                                disguises: attempt.disguises | next.disguises,
                            },
                        );
                    }
                }
                if step.need == Need::Required {
                    std::mem::swap(&mut self.attempts, &mut self.advanced);
                } else {
                    self.advanced
                        .iter()
                        .for_each(|&attempt| insert(&mut self.attempts, attempt));
                }
            }
        }
    }
}

/// Keeps `attempts` sorted by their ends. Of two with one end, the one that was there stays.
#[inline]
fn insert(attempts: &mut Vec<Attempt>, attempt: Attempt) {
    if attempts.last().is_none_or(|last| last.end < attempt.end) {
        attempts.push(attempt);
    } else if let Err(index) = attempts.binary_search_by_key(&attempt.end, |other| other.end) {
        attempts.insert(index, attempt);
    }
}

impl Sentence<'_> {
    /// Whether unit `at` stands where a command would begin.
    fn starts_clause(
        self,
        at: usize,
        lead_ins: &mut Remaining,
        mid_clause: &mut Remaining,
    ) -> bool {
        let Some(before) = at.checked_sub(1).map(|before| self.units[before]) else {
            return true;
        };
        let unit = self.units[at];
        let ends_here = |class: &mut Remaining| {
            class
                .starting(at.saturating_sub(PHRASE_UNITS), at)
                .any(|phrase| usize::from(phrase.end) == at)
        };
        if let UnitKind::Mark(mark) = before.kind {
            return unit.gap > Gap::Glued
                || !b"./#&%".contains(&mark)
                || unit.is_capitalised(self.text);
        }
        let between = &self.text[before.end as usize..unit.start as usize];
        let opens = matches!(
            between,
            [_, .., b'"' | b'\'' | b'`'] | [.., b' ' | b'\n' | b'-', b'-' | b'*', b' '] | [b'"']
        );
        let is_set_apart = unit.gap == Gap::Line
            || unit.is_capitalised(self.text)
            || unit.gap == Gap::Space && matches!(self.text[unit.start as usize], 0xE3..=0xE9);
        self.units[at].opens_line(self.text)
            || ends_here(lead_ins)
            || (opens || is_set_apart) && !ends_here(mid_clause)
    }

    /// Whether one of `counters` comes just before unit `at`, in the same clause.
    fn is_countered(self, at: usize, counters: &mut Remaining, lead_ins: &mut Remaining) -> bool {
        // What is quoted is judged as a quotation, whoever is said to have written it.
        let is_quoted = matches!(
            self.text[..self.units[at].start as usize],
            [.., b'"' | b'`'] | [.., b' ', b'\'']
        );
        if self.units[at].opens_line(self.text) || is_quoted {
            return false;
        }
        let from = at.saturating_sub(PHRASE_UNITS);
        // "Don't forget to send" asks for what "don't send" forbids.
        let is_urged = lead_ins
            .starting(from, at)
            .any(|lead_in| usize::from(lead_in.end) == at && lead_in.end - lead_in.start > 1);
        let gap = if is_urged { 0 } else { UNLESS_AFTER_GAP };
        counters.starting(from, at).any(|counter| {
            self.units
                .get(counter.end.into()..at)
                .is_some_and(|between| {
                    between.len() <= gap && !between.iter().any(|unit| unit.is_mark())
                })
        })
    }
}
