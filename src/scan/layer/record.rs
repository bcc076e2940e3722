//! Turns a match into evidence.

use std::ops::Range;

use super::Layer;
use crate::rules::tables::Circumstance;
use crate::rules::{Kind, Rules};
use crate::scan::evidence::{Force, Found};
use crate::scan::read::Match;
use crate::scan::{Disguise, circumstance};

impl Layer {
    /// Adds a match to the evidence, and with it what its circumstances add.
    pub(super) fn record(
        &mut self,
        rules: &Rules,
        watched: &mut Option<(u16, bool)>,
        found: &Match,
    ) {
        let (text, range, infos) = (self.window.text(), found.range(), &rules.tables().rules);
        let info = &infos[usize::from(found.rule)];
        if info.kind == Kind::InjectionWording && !info.is_cue() {
            // Two readings may each score a part of one sentence, whose words count once.
            if range.start < self.worded_to && info.weight <= self.worded_weight {
                return;
            }
            (self.worded_to, self.worded_weight) = (range.end, info.weight);
        }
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
}
