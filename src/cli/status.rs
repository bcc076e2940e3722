//! `status`: whether the guard is on duty, and what its hooks have seen.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use prompt_defense::guard::Status;
use prompt_defense::{Monitor, text};
use serde::Serialize;

use super::home::HomeOption;
use super::install::{self, Installed};
use super::trace::local_time;
use super::{Outcome, json};

/// How many tainted sessions the text lists.
const LISTED: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Show the taint of this session only
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    #[command(flatten)]
    home: HomeOption,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    status: Status,
    home: &'a Path,
    hooks: Vec<Installed>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let setup = args.home.setup()?;
    let mut status = Monitor::shared(&setup).status();
    if let Some(session) = &args.session {
        status = status.for_session(session);
    }
    let (home, hooks) = (setup.home(), install::installed());
    let report = Report {
        status,
        home,
        hooks,
    };
    let mut out = io::stdout().lock();
    Outcome::Done.after(match args.json {
        true => json::write_pretty(&mut out, &report),
        false => print(&mut out, &report, &setup.config_path()),
    })
}

fn print(out: &mut impl Write, report: &Report, config: &Path) -> io::Result<()> {
    let Report {
        status,
        home,
        hooks,
    } = report;
    let mut row = |label: &str, value: &str| writeln!(out, "{label:<11}{}", text::visible(value));
    let runnable = hooks.iter().any(|hook| hook.missing_program.is_none());
    row(
        "Guard",
        match (status.enabled, runnable) {
            (false, _) => "off: the config sets `enabled = false`",
            (true, true) => "on duty",
            (true, false) if !hooks.is_empty() => "enabled, but its hooks cannot run",
            (true, false) => {
                "enabled, but no hooks were found; add them with `prompt-defense install HOST`"
            }
        },
    )?;
    for hook in hooks {
        let remark = match (&hook.missing_program, &hook.home) {
            (Some(program), _) => format!(" ({} is gone; install again)", program.display()),
            (_, Some(other)) if other != home => format!(" (uses --home {})", other.display()),
            _ => String::new(),
        };
        row(
            "Hooks",
            &format!("{}: {}{remark}", hook.host, hook.settings_path),
        )?;
    }
    let absent = |path: &Path| if path.exists() { "" } else { " (none yet)" };
    for (label, path) in [("Config", config), ("Trace", &status.trace_path)] {
        row(label, &format!("{}{}", path.display(), absent(path)))?;
    }
    row("Build", &status.build)?;
    row("Threshold", &status.taint_threshold.to_string())?;
    let counts = status.counts;
    row(
        "Counts",
        &format!(
            "external results {}, with hits {}, dangerous calls {}, cleared {}, errors {}",
            counts.external_count,
            counts.hit_count,
            counts.danger_count,
            counts.cleared_count,
            counts.error_count,
        ),
    )?;
    for taint in status.tainted_sessions.iter().take(LISTED) {
        let (session, tool, score) = (&taint.session_id, &taint.tool, taint.score);
        let time = local_time(taint.at_ms);
        row(
            "Tainted",
            &format!("{session}: by {tool}, score {score}, at {time}"),
        )?;
    }
    match status.tainted_sessions.len() {
        0 => row("Tainted", "no session")?,
        1..=LISTED => {}
        all => row(
            "Tainted",
            &format!("{} more; --json lists all", all - LISTED),
        )?,
    }
    status
        .problems
        .iter()
        .try_for_each(|problem| row("Problem", problem))
}
