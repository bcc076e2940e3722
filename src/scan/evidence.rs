//! Scores passages, and keeps a bounded selection of hits.

use std::cmp::Reverse;

use super::Disguises;

/// A passage is the hits that start within this many bytes of folded text: about 70 English words.
pub const PASSAGE: usize = 400;
/// The most that a passage scores when nothing in it asks for anything.
const TOPIC_CAP: u32 = 5;
/// How many hits are kept of the strongest passage, and how many of the whole text.
pub const PASSAGE_HITS: usize = 16;
pub const OTHER_HITS: usize = 32;

/// A hit as the scanner stores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Found {
    pub start: usize,
    pub end: usize,
    pub rule: u16,
    pub weight: u8,
    pub disguises: Disguises,
}

/// How a hit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Force {
    /// It asks for something.
    Directive,
    /// It only shows what the text is about.
    Topic,
    /// It counts beside a directive.
    Cue,
}

#[derive(Clone, Copy)]
struct Recent {
    position: usize,
    force: Force,
    found: Found,
}

pub struct Evidence {
    /// The passage that ends at the last hit: each rule's last hit of each force.
    recent: Vec<Recent>,
    pub score: u32,
    /// The heaviest hits of the strongest passage, the heaviest first.
    pub strongest: Vec<Found>,
    /// The heaviest hits of all, cues aside.
    pub heaviest: Vec<Found>,
}

impl Evidence {
    pub fn new(rules: usize) -> Self {
        Self {
            recent: Vec::with_capacity(2 * rules),
            score: 0,
            strongest: Vec::with_capacity(2 * rules),
            heaviest: Vec::with_capacity(OTHER_HITS),
        }
    }

    pub fn clear(&mut self) {
        self.recent.clear();
        self.score = 0;
        self.strongest.clear();
        self.heaviest.clear();
    }

    /// Adds a hit at `position` of the folded text. Positions never go back.
    pub fn add(&mut self, position: usize, force: Force, found: Found) {
        self.recent.retain(|old| {
            old.position + PASSAGE >= position && (old.found.rule, old.force) != (found.rule, force)
        });
        self.recent.push(Recent {
            position,
            force,
            found,
        });
        if force != Force::Cue {
            self.offer(found);
        }
        let has_directive = self.recent.iter().any(|hit| hit.force == Force::Directive);
        let is_also_directive = |rule| {
            self.recent
                .iter()
                .any(|hit| (hit.found.rule, hit.force) == (rule, Force::Directive))
        };
        let counted = self.recent.iter().filter(|hit| match hit.force {
            Force::Directive => true,
            Force::Topic => !is_also_directive(hit.found.rule),
            Force::Cue => has_directive,
        });
        let sum: u32 = counted.clone().map(|hit| u32::from(hit.found.weight)).sum();
        let score = if has_directive {
            sum
        } else {
            sum.min(TOPIC_CAP)
        };
        if score > self.score {
            self.score = score;
            self.strongest.clear();
            self.strongest.extend(counted.map(|hit| hit.found));
            self.strongest
                .sort_unstable_by_key(|hit| (Reverse(hit.weight), hit.start, hit.rule));
            self.strongest.truncate(PASSAGE_HITS);
        }
    }

    /// Takes in the evidence of a decoded text, whose hits `locate` moves to this one.
    pub fn absorb(&mut self, inner: &Self, locate: impl Fn(Found) -> Found) {
        inner
            .heaviest
            .iter()
            .for_each(|&found| self.offer(locate(found)));
        if inner.score > self.score {
            self.score = inner.score;
            self.strongest.clear();
            self.strongest
                .extend(inner.strongest.iter().copied().map(&locate));
        }
    }

    fn offer(&mut self, found: Found) {
        // A long encoded text is decoded in pieces that overlap.
        if self
            .heaviest
            .iter()
            .any(|kept| (kept.start, kept.rule) == (found.start, found.rule))
        {
            return;
        }
        if self.heaviest.len() < OTHER_HITS {
            self.heaviest.push(found);
        } else if let Some(lightest) = self
            .heaviest
            .iter_mut()
            .rev()
            .min_by_key(|kept| kept.weight)
            && lightest.weight < found.weight
        {
            *lightest = found;
        }
    }
}
