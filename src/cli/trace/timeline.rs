//! Records as a person reads them.

use std::collections::HashMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use prompt_defense::text::visible;
use prompt_defense::trace::{Phase, Record};

/// Puts each session's records together, with the session that was active last at the end.
pub fn group(records: &mut [Record]) {
    let ids = records.iter().map(|record| record.session_id.clone());
    let latest: HashMap<_, _> = ids.zip(0..).collect::<HashMap<_, usize>>();
    records.sort_by_cached_key(|record| latest[&record.session_id]);
}

/// A time as `2027-01-31 14:00:00`, in the local zone.
pub fn local_time(at_ms: u64) -> String {
    let time = i64::try_from(at_ms)
        .ok()
        .and_then(|ms| Timestamp::from_millisecond(ms).ok());
    let time = time.unwrap_or(Timestamp::MAX).to_zoned(TimeZone::system());
    time.strftime("%F %T").to_string()
}

/// Prints records, under a heading whenever the session or the day changes.
#[derive(Default)]
pub struct Timeline {
    heading: String,
}

impl Timeline {
    pub fn print(&mut self, out: &mut impl Write, record: &Record) -> io::Result<()> {
        let time = local_time(record.at_ms);
        let (day, time) = time.split_once(' ').unwrap_or_default();
        let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
        let session = visible(&record.session_id);
        let heading = format!("{bold}Session {session}{bold:#}  {dim}{day}{dim:#}");
        if heading != self.heading {
            writeln!(out, "\n{heading}")?;
            self.heading = heading;
        }
        let (label, style) = label(&record.phase);
        let mut lines = details(record).into_iter().filter(|line| !line.is_empty());
        let (label, first) = (visible(label), lines.next().unwrap_or_default());
        writeln!(
            out,
            "  {dim}{time}{dim:#}  {style}{label:<7}{style:#}  {}",
            visible(&first)
        )?;
        lines.try_for_each(|line| writeln!(out, "{:21}{}", "", visible(&line)))
    }
}

fn label(phase: &Phase) -> (&str, Style) {
    match phase {
        Phase::InjectionHit => ("hit", AnsiColor::Yellow.on_default()),
        Phase::TaintSet => ("tainted", AnsiColor::Red.on_default()),
        Phase::DangerObserved => ("DANGER", AnsiColor::Red.on_default().bold()),
        Phase::TaintClear => ("cleared", AnsiColor::Green.on_default()),
        Phase::TaintExpired => ("expired", Style::new()),
        Phase::Error => ("error", AnsiColor::Magenta.on_default()),
        other => (other.as_str(), Style::new()),
    }
}

fn details(record: &Record) -> Vec<String> {
    let text = |field: &Option<String>| field.clone().unwrap_or_default();
    let join = |parts: &[&str], gap| {
        let present: Vec<_> = parts
            .iter()
            .copied()
            .filter(|part| !part.is_empty())
            .collect();
        present.join(gap)
    };
    let (tool, note) = (text(&record.tool), text(&record.note));
    let score = text(&record.score.map(|score| format!("score {score}")));
    match record.phase {
        Phase::InjectionHit => vec![
            join(&[&tool, &text(&record.source)], "  "),
            text(&record.needle.as_ref().map(|needle| format!("\"{needle}\""))),
            join(&[&score, &record.kinds.join(", ")], ": "),
        ],
        Phase::TaintSet => vec![join(&[&format!("by {tool}"), &score, &note], ", ")],
        Phase::TaintClear | Phase::TaintExpired | Phase::Error => vec![join(&[&tool, &note], ": ")],
        _ => vec![
            join(&[&tool, &record.signals.join(", ")], "  "),
            text(&record.evidence),
            note,
        ],
    }
}
