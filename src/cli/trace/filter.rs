//! Which records to show.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, Zoned};
use prompt_defense::trace::Record;

#[derive(clap::Args)]
pub struct Filter {
    /// Only sessions whose id starts with this (repeatable)
    #[arg(long, value_name = "ID")]
    session: Vec<String>,

    /// Only this phase: injection-hit, taint-set, danger-observed, taint-clear, taint-expired or
    /// error. The start of a name will do (repeatable)
    #[arg(long, value_delimiter = ',')]
    phase: Vec<String>,

    /// Only this tool (repeatable)
    #[arg(long, value_name = "NAME")]
    tool: Vec<String>,

    /// Only records since a time (2027-01-31, "2027-01-31 14:00") or an age (30m, 2h, 7d)
    #[arg(long, value_name = "WHEN", value_parser = since_ms)]
    since: Option<u64>,
}

impl Filter {
    /// Whether every record fits.
    pub fn is_open(&self) -> bool {
        self.session.is_empty()
            && self.phase.is_empty()
            && self.tool.is_empty()
            && self.since.is_none()
    }

    pub fn fits(&self, record: &Record) -> bool {
        let any = |wanted: &[String], fits: &dyn Fn(&str) -> bool| {
            wanted.is_empty() || wanted.iter().any(|one| fits(one))
        };
        let tool = record.tool.as_deref().unwrap_or_default();
        any(&self.session, &|id| record.session_id.starts_with(id))
            && any(&self.phase, &|phase| {
                record.phase.as_str().starts_with(phase)
            })
            && any(&self.tool, &|name| tool.eq_ignore_ascii_case(name))
            && self.since.is_none_or(|since| record.at_ms >= since)
    }
}

fn since_ms(text: &str) -> Result<u64, &'static str> {
    let age = || Zoned::now().checked_sub(text.parse::<Span>()?.abs());
    let local = |_| text.parse::<DateTime>()?.to_zoned(TimeZone::system());
    let time = text
        .parse::<Timestamp>()
        .or_else(|_| age().or_else(local).map(|time| time.timestamp()))
        .map_err(|_| "expected a time such as 2027-01-31, or an age such as 2h")?;
    Ok(time.as_millisecond().try_into().unwrap_or(0))
}
