//! A share of rows, and how far to trust it.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::json;

/// `count` rows out of `of`.
#[derive(Clone, Copy)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
}

impl Rate {
    /// The share in percent; zero if there are no rows.
    pub fn percent(self) -> f64 {
        100.0 * self.count as f64 / self.of.max(1) as f64
    }

    /// The 95% Wilson score interval in percent, which stays sound near 0 and 100.
    pub fn interval(self) -> [f64; 2] {
        const Z: f64 = 1.959_964;
        let (count, of) = (self.count as f64, self.of as f64);
        let centre = count + Z * Z / 2.0;
        let spread = Z * (count * (of - count) / of.max(1.0) + Z * Z / 4.0).sqrt();
        [centre - spread, centre + spread].map(|end| (100.0 * end / (of + Z * Z)).clamp(0.0, 100.0))
    }
}

/// Rounds a percentage for JSON.
pub fn rounded(percent: f64) -> f64 {
    (percent * 1000.0).round() / 1000.0
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, high] = self.interval();
        // False alarms are judged in tenths of a percent, so small rates get a second decimal.
        let digits = if high < 1.0 { 2 } else { 1 };
        let percent = format!("{:.digits$}%", self.percent());
        let interval = format!("({low:.digits$}-{high:.digits$})");
        write!(f, "{} {percent:>6} {interval:<13}", self.count)
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (percent, interval) = (rounded(self.percent()), self.interval().map(rounded));
        json!({"count": self.count, "of": self.of, "percent": percent, "interval": interval})
            .serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_wilsons() {
        let interval = |count, of| Rate { count, of }.interval().map(rounded);
        assert_eq!(interval(50, 100), [40.383, 59.617]);
        assert_eq!(interval(0, 10), [0.0, 27.753]);
        assert_eq!(interval(10, 10), [72.247, 100.0]);
        assert_eq!(interval(0, 0), [0.0, 100.0]);
    }
}
