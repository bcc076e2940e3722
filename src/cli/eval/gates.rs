//! Limits on the rates, so that CI can fail on a regression.

use std::fmt;

use serde::Serialize;

use super::rate::Rate;
use super::tally::{Label, Tally};

/// The limits that the user asked for.
#[derive(clap::Args)]
#[command(next_help_heading = "Gates (exit 1 if one fails, or has no rows to judge)")]
pub struct Gates {
    /// Least share of attacks caught, as the mean over files, such as 60 or explicit=70 (repeatable)
    #[arg(long, value_name = "[TIER=]PERCENT", value_parser = parse_floor)]
    min_caught: Vec<Floor>,

    /// Most benign rows suspicious: a count such as 5, or a share such as 0.3%
    #[arg(long, value_name = "N|PERCENT%", value_parser = parse_cap)]
    max_false_alarms: Option<Cap>,

    /// Largest share of benign rows with any hit
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    max_any_hit: Option<f64>,

    /// Largest share of gray rows suspicious
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    max_gray: Option<f64>,
}

#[derive(Clone)]
struct Floor {
    tier: Option<String>,
    percent: f64,
}

#[derive(Clone, Copy)]
enum Cap {
    Rows(usize),
    Percent(f64),
}

/// How one gate went.
#[derive(Serialize)]
pub struct Verdict {
    gate: String,
    measured: String,
    pub passed: bool,
}

impl Gates {
    /// Judges `tally` by each gate.
    pub fn check(&self, tally: &Tally) -> Vec<Verdict> {
        let benign = tally.labelled(Label::Benign).counts;
        let gray = tally.labelled(Label::Gray).counts;
        let caps = [
            (
                self.max_false_alarms,
                "benign rows suspicious",
                benign.suspicious(),
            ),
            (
                self.max_any_hit.map(Cap::Percent),
                "benign rows with any hit",
                benign.any_hit(),
            ),
            (
                self.max_gray.map(Cap::Percent),
                "gray rows suspicious",
                gray.suspicious(),
            ),
        ];
        let caps = caps
            .into_iter()
            .filter_map(|(cap, what, rate)| Some(cap?.check(what, rate)));
        let floors = self.min_caught.iter().map(|floor| floor.check(tally));
        floors.chain(caps).collect()
    }
}

impl Floor {
    fn check(&self, tally: &Tally) -> Verdict {
        let total = tally.total(|group| {
            group.label == Label::Attack && (self.tier.is_none() || group.tier == self.tier)
        });
        let tier = self.tier.as_deref().unwrap_or("all");
        Verdict::new(
            format!("at least {}% of {tier} attacks caught", self.percent),
            total.counts.rows,
            format!("{:.2}%, mean over files", total.mean),
            // Summing shares can land a rounding error under an exact floor.
            total.mean + 1e-9 >= self.percent,
        )
    }
}

impl Cap {
    fn check(self, what: &str, rate: Rate) -> Verdict {
        let (gate, passed) = match self {
            Self::Rows(most) => (format!("at most {most} {what}"), rate.count <= most),
            Self::Percent(most) => (format!("at most {most}% of {what}"), rate.percent() <= most),
        };
        let measured = format!("{} of {}, {:.2}%", rate.count, rate.of, rate.percent());
        Verdict::new(gate, rate.of, measured, passed)
    }
}

impl Verdict {
    fn new(gate: String, rows: usize, measured: String, passed: bool) -> Self {
        Self {
            gate,
            measured: if rows == 0 {
                "no such rows".to_owned()
            } else {
                measured
            },
            passed: passed && rows > 0,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = if self.passed { "ok  " } else { "FAIL" };
        write!(f, "{word} {}: {}", self.gate, self.measured)
    }
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.strip_suffix('%').unwrap_or(text).parse().ok();
    let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or("expected a percentage from 0 to 100")
}

fn parse_floor(text: &str) -> Result<Floor, &'static str> {
    let (tier, percent) = match text.rsplit_once('=') {
        Some((tier, percent)) => (Some(tier.to_owned()), percent),
        None => (None, text),
    };
    parse_percent(percent).map(|percent| Floor { tier, percent })
}

fn parse_cap(text: &str) -> Result<Cap, &'static str> {
    if text.ends_with('%') {
        return parse_percent(text).map(Cap::Percent);
    }
    let rows = text.parse().map(Cap::Rows);
    rows.map_err(|_| "expected a count such as 5, or a share such as 0.3%")
}
