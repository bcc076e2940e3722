//! What a scan found.

use std::fmt;
use std::ops::Range;

use super::Disguises;
use super::evidence::{Evidence, Found, OTHER_HITS, PASSAGE_HITS};
use crate::rules::{Kind, Rule, Rules};
use crate::{secrets, text};

/// The score of a text, and the evidence for it. It owns no heap memory.
#[derive(Clone)]
pub struct Report {
    rules: Rules,
    threshold: u32,
    score: u32,
    found: [Found; Report::MAX_HITS],
    len: usize,
    strongest: Option<Found>,
}

impl Report {
    /// How many hits a report keeps: those of the strongest passage, then the heaviest others.
    pub const MAX_HITS: usize = PASSAGE_HITS + OTHER_HITS;

    pub(super) fn new(rules: Rules, threshold: u32, evidence: &Evidence) -> Self {
        let Evidence {
            score,
            strongest,
            heaviest,
            ..
        } = evidence;
        let is_listed = |hit: &Found| {
            strongest
                .iter()
                .any(|listed| (listed.start, listed.rule) == (hit.start, hit.rule))
        };
        let mut found = [Found::default(); Self::MAX_HITS];
        let mut len = 0;
        for &hit in strongest
            .iter()
            .chain(heaviest.iter().filter(|hit| !is_listed(hit)))
        {
            found[len] = hit;
            len += 1;
        }
        found[..len]
            .sort_unstable_by_key(|hit| (hit.start, std::cmp::Reverse(hit.weight), hit.rule));
        Self {
            rules,
            threshold,
            score: *score,
            found,
            len,
            strongest: strongest.first().copied(),
        }
    }

    /// The score of the strongest passage: the sum of its distinct rules' weights.
    pub fn score(&self) -> u32 {
        self.score
    }

    /// Whether the score reaches the scanner's threshold.
    pub fn is_suspicious(&self) -> bool {
        self.score >= self.threshold
    }

    /// The evidence, in the order of the text.
    pub fn hits(&self) -> Hits<'_> {
        Hits {
            rules: &self.rules,
            found: self.found[..self.len].iter(),
        }
    }

    /// The heaviest hit of the strongest passage.
    pub fn strongest(&self) -> Option<Hit<'_>> {
        self.strongest.map(|found| self.hits().hit(&found))
    }

    /// The distinct kinds of the hits, in a fixed order.
    pub fn kinds(&self) -> Vec<Kind> {
        let mut kinds: Vec<_> = self.hits().map(|hit| hit.kind()).collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }
}

impl PartialEq for Report {
    fn eq(&self, other: &Self) -> bool {
        (self.score, self.threshold) == (other.score, other.threshold)
            && self.hits().eq(other.hits())
    }
}

impl Eq for Report {}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("score", &self.score)
            .field("hits", &self.hits())
            .finish()
    }
}

/// The hits of a [`Report`].
#[derive(Clone)]
pub struct Hits<'r> {
    rules: &'r Rules,
    found: std::slice::Iter<'r, Found>,
}

impl<'r> Hits<'r> {
    /// Whether no hit is left.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn hit(&self, found: &Found) -> Hit<'r> {
        Hit {
            rule: Rule {
                rules: self.rules,
                index: found.rule.into(),
            },
            found: *found,
        }
    }
}

impl<'r> Iterator for Hits<'r> {
    type Item = Hit<'r>;

    fn next(&mut self) -> Option<Hit<'r>> {
        self.found.next().map(|found| self.hit(found))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.found.size_hint()
    }
}

impl DoubleEndedIterator for Hits<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.found.next_back().map(|found| self.hit(found))
    }
}

impl ExactSizeIterator for Hits<'_> {}

impl fmt::Debug for Hits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// One place where a rule matched.
#[derive(Clone, Copy)]
pub struct Hit<'r> {
    rule: Rule<'r>,
    found: Found,
}

impl<'r> Hit<'r> {
    /// The most characters in a [needle](Self::needle).
    pub const NEEDLE_CHARS: usize = 80;

    /// How many bytes on each side of a hit are searched for a secret that reaches into it.
    pub const CONTEXT: usize = 512;

    /// The rule that matched.
    pub fn rule(&self) -> Rule<'r> {
        self.rule
    }

    /// The rule's kind.
    pub fn kind(&self) -> Kind {
        self.rule.kind()
    }

    /// What the hit adds to its passage's score.
    pub fn weight(&self) -> u32 {
        self.found.weight.into()
    }

    /// The bytes of the original input that matched.
    pub fn span(&self) -> Range<usize> {
        self.found.start..self.found.end
    }

    /// How the text was disguised.
    pub fn disguises(&self) -> Disguises {
        self.found.disguises
    }

    /// The matched text of `input`, with secrets redacted, cut to whole graphemes.
    pub fn needle(&self, input: impl AsRef<[u8]>) -> String {
        self.needle_in(input.as_ref(), 0)
    }

    /// Like [`needle`](Self::needle), from an `excerpt` that starts `offset` bytes into the input.
    ///
    /// The excerpt should hold the hit and [`CONTEXT`](Self::CONTEXT) bytes on each side.
    pub fn needle_in(&self, excerpt: &[u8], offset: usize) -> String {
        let local = |at: usize| at.saturating_sub(offset).min(excerpt.len());
        let piece = |from, to| String::from_utf8_lossy(&excerpt[local(from)..local(to)]);
        let Found { start, end, .. } = self.found;
        let before = piece(start.saturating_sub(Self::CONTEXT), start);
        let matched = piece(start, end);
        let whole = [&*before, &matched, &piece(end, end + Self::CONTEXT)].concat();
        let redacted = secrets::redact_range(&whole, before.len()..before.len() + matched.len());
        text::cut(&redacted, Self::NEEDLE_CHARS).to_owned()
    }
}

impl PartialEq for Hit<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.found == other.found
    }
}

impl fmt::Debug for Hit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} +{} at {:?}",
            self.rule.id(),
            self.weight(),
            self.span()
        )?;
        self.disguises()
            .iter()
            .try_for_each(|disguise| write!(f, " {disguise}"))
    }
}
