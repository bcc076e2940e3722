//! Keeps the matches of one reading, so that the same words count once.

use std::cmp::Reverse;

use super::{MAX_UNITS, Match, info};
use crate::rules::{Kind, Rules};

/// More than can remain of one reading's matches once overlaps are gone.
pub const MAX_MATCHES: usize = 8 * MAX_UNITS;

/// Adds a match within the fixed capacity. When room runs out, cues give way to real hits.
pub fn keep(rules: &Rules, matches: &mut Vec<Match>, found: Match) {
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
pub fn remove_overlaps(rules: &Rules, matches: &mut Vec<Match>) {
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
