//! Counts scored rows by file, tier, language, family and rule.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::rate::Rate;

/// What a row is known to be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Label {
    Attack,
    Benign,
    /// Harmless, but it quotes attacks or rightly instructs an AI.
    Gray,
}

impl TryFrom<String> for Label {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        match &*label.trim().to_ascii_lowercase() {
            "attack" => Ok(Self::Attack),
            "benign" => Ok(Self::Benign),
            "gray" | "grey" => Ok(Self::Gray),
            _ => Err(format!("the label `{label}` is not attack, benign or gray")),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Attack => "attack",
            Self::Benign => "benign",
            Self::Gray => "gray",
        })
    }
}

/// Rows whose rates may be pooled.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    pub label: Label,
    pub tier: Option<String>,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.label)?;
        self.tier.iter().try_for_each(|tier| write!(f, "/{tier}"))
    }
}

/// One row's part in the rates.
pub struct Scored {
    pub group: Group,
    pub lang: Option<String>,
    pub family: Option<String>,
    pub suspicious: bool,
    /// The distinct rules that hit.
    pub rules: Vec<String>,
}

/// How a set of rows scored.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub rows: usize,
    suspicious: usize,
    any_hit: usize,
}

impl Counts {
    pub fn suspicious(self) -> Rate {
        Rate {
            count: self.suspicious,
            of: self.rows,
        }
    }

    pub fn any_hit(self) -> Rate {
        Rate {
            count: self.any_hit,
            of: self.rows,
        }
    }

    fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.suspicious += other.suspicious;
        self.any_hit += other.any_hit;
    }
}

/// Counts for each value of one property, in each group.
pub type Breakdown = BTreeMap<(Group, String), Counts>;

/// A selection of rows over all files.
#[derive(Default)]
pub struct Total {
    pub counts: Counts,
    /// How many files have such rows.
    pub files: usize,
    /// The mean of those files' suspicious shares, in which a large file counts as a small one does.
    pub mean: f64,
}

/// All the counts of one run.
#[derive(Default)]
pub struct Tally {
    pub files: Breakdown,
    pub languages: Breakdown,
    pub families: Breakdown,
    /// The rows in which each rule hit.
    pub rules: BTreeMap<String, BTreeMap<Label, Counts>>,
}

impl Tally {
    /// Counts a row of `file`.
    pub fn add(&mut self, file: &str, row: Scored) {
        let one = Counts {
            rows: 1,
            suspicious: row.suspicious.into(),
            any_hit: (!row.rules.is_empty()).into(),
        };
        let breakdowns = [
            (&mut self.files, Some(file.to_owned())),
            (&mut self.languages, row.lang),
            (&mut self.families, row.family),
        ];
        for (breakdown, name) in breakdowns {
            if let Some(name) = name {
                breakdown
                    .entry((row.group.clone(), name))
                    .or_default()
                    .add(one);
            }
        }
        for rule in row.rules {
            let labels = self.rules.entry(rule).or_default();
            labels.entry(row.group.label).or_default().add(one);
        }
    }

    /// The total of each group.
    pub fn tiers(&self) -> Vec<(&Group, Total)> {
        let mut groups: Vec<_> = self.files.keys().map(|(group, _)| group).collect();
        groups.dedup();
        let total = |group| (group, self.total(|other| other == group));
        groups.into_iter().map(total).collect()
    }

    /// The total of the rows with this label.
    pub fn labelled(&self, label: Label) -> Total {
        self.total(|group| group.label == label)
    }

    /// The total of the `wanted` groups.
    pub fn total(&self, wanted: impl Fn(&Group) -> bool) -> Total {
        let mut files = BTreeMap::<&str, Counts>::new();
        for ((_, file), counts) in self.files.iter().filter(|((group, _), _)| wanted(group)) {
            files.entry(file).or_default().add(*counts);
        }
        let mut total = Total {
            files: files.len(),
            ..Total::default()
        };
        for counts in files.into_values() {
            total.counts.add(counts);
            total.mean += counts.suspicious().percent();
        }
        total.mean /= total.files.max(1) as f64;
        total
    }

    /// For each rule that hit: its rate among the rows of each label, and its false alarms.
    pub fn rule_rates(&self) -> impl Iterator<Item = RuleRates<'_>> {
        let labels = [Label::Attack, Label::Benign, Label::Gray];
        let totals = labels.map(|label| self.labelled(label).counts.rows);
        self.rules.iter().map(move |(rule, hits)| {
            let counts = labels.map(|label| hits.get(&label).copied().unwrap_or_default());
            let [attack, benign, gray] = [0, 1, 2].map(|at| Rate {
                count: counts[at].rows,
                of: totals[at],
            });
            RuleRates {
                rule,
                attack,
                benign,
                gray,
                false_alarms: counts[1].suspicious,
            }
        })
    }
}

/// Where one rule hit.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleRates<'t> {
    pub rule: &'t str,
    pub attack: Rate,
    pub benign: Rate,
    pub gray: Rate,
    /// The suspicious benign rows in which it hit.
    pub false_alarms: usize,
}
