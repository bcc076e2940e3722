//! Writes the rates as tables or as JSON.

use std::io::{self, Write};

use prompt_defense::text::visible;
use serde_json::{Value, json};

use super::gates::Verdict;
use super::rate::rounded;
use super::tally::{Breakdown, Counts, Group, Label, Tally};
use super::{Args, Fault, Listed, Results};
use crate::cli::evidence::Excerpt;
use crate::cli::table::Table;

/// Writes the details first, so that the totals and gates stay on the screen.
pub fn text(
    out: &mut impl Write,
    results: &Results,
    verdicts: &[Verdict],
    args: &Args,
) -> io::Result<()> {
    let tally = &results.tally;
    for listed in &results.listed {
        write_listed(out, listed)?;
    }
    let tables = [
        Some(rule_table(tally)),
        args.families
            .then(|| breakdown_table("family", &tally.families)),
        Some(breakdown_table("language", &tally.languages)),
        Some(breakdown_table("file", &tally.files)),
        Some(tier_table(tally)),
    ];
    for table in tables.iter().flatten().filter(|table| !table.is_empty()) {
        writeln!(out, "{table}")?;
    }
    let threshold = results.threshold;
    writeln!(
        out,
        "Threshold {threshold}. In brackets: 95% Wilson intervals."
    )?;
    verdicts
        .iter()
        .try_for_each(|verdict| writeln!(out, "{verdict}"))
}

fn write_listed(out: &mut impl Write, listed: &Listed) -> io::Result<()> {
    let fault = match (listed.fault, listed.label) {
        (Fault::Miss, _) => "miss",
        (Fault::FalseAlarm, Label::Gray) => "gray alarm",
        (Fault::FalseAlarm, _) => "false alarm",
        (Fault::WeakHit, _) => "weak hit",
    };
    let Listed {
        file, line, score, ..
    } = listed;
    write!(out, "{file}:{line}: {fault}, score {score}")?;
    match &listed.id {
        Value::Null => writeln!(out)?,
        id => writeln!(out, ", id {}", visible(&id.to_string()))?,
    }
    if let Some(text) = &listed.text {
        writeln!(out, "  | {}", visible(text))?;
    }
    for hit in &listed.hits {
        writeln!(out, "  {}", hit.evidence)?;
        if listed.text.is_none() {
            let Excerpt {
                before,
                matched,
                after,
            } = &hit.excerpt;
            writeln!(
                out,
                "    | {}",
                visible(&format!("{before}{matched}{after}"))
            )?;
        }
    }
    writeln!(out)
}

fn cells(counts: Counts) -> [String; 3] {
    [
        counts.rows.to_string(),
        counts.suspicious().to_string(),
        counts.any_hit().to_string(),
    ]
}

fn breakdown_table(title: &str, breakdown: &Breakdown) -> Table {
    let mut table = Table::new([title, "label", "rows", "suspicious", "any hit"], 2..5);
    for ((group, name), counts) in breakdown {
        table.add(
            [name.clone(), group.to_string()]
                .into_iter()
                .chain(cells(*counts)),
        );
    }
    table
}

fn tier_table(tally: &Tally) -> Table {
    let titles = [
        "label",
        "files",
        "mean over files",
        "rows",
        "suspicious",
        "any hit",
    ];
    let mut table = Table::new(titles, 1..6);
    for (group, total) in tally.tiers() {
        let own = [
            group.to_string(),
            total.files.to_string(),
            format!("{:.2}%", total.mean),
        ];
        table.add(own.into_iter().chain(cells(total.counts)));
    }
    table
}

fn rule_table(tally: &Tally) -> Table {
    let titles = [
        "rule",
        "hits attack rows",
        "hits benign rows",
        "gray rows",
        "false alarms",
    ];
    let mut table = Table::new(titles, 1..5);
    for rates in tally.rule_rates() {
        let [attack, benign] = [rates.attack, rates.benign].map(|rate| match rate.of {
            0 => "-".to_owned(),
            _ => rate.to_string(),
        });
        let [gray, alarms] = [rates.gray.count, rates.false_alarms].map(|count| count.to_string());
        table.add([rates.rule.to_owned(), attack, benign, gray, alarms]);
    }
    table
}

/// Writes one document with every breakdown.
pub fn json(out: &mut impl Write, results: &Results, verdicts: &[Verdict]) -> io::Result<()> {
    let tally = &results.tally;
    let entry = |group: &Group, counts: Counts| {
        json!({
            "label": group.label,
            "tier": group.tier,
            "rows": counts.rows,
            "suspicious": counts.suspicious(),
            "anyHit": counts.any_hit(),
        })
    };
    let entries = |key: &str, breakdown: &Breakdown| {
        Value::from_iter(breakdown.iter().map(|((group, name), counts)| {
            let mut entry = entry(group, *counts);
            entry[key] = json!(name);
            entry
        }))
    };
    let tiers = tally.tiers().into_iter().map(|(group, total)| {
        let mut entry = entry(group, total.counts);
        entry["files"] = json!(total.files);
        entry["meanOverFiles"] = json!(rounded(total.mean));
        entry
    });
    let document = json!({
        "threshold": results.threshold,
        "tiers": Value::from_iter(tiers),
        "files": entries("file", &tally.files),
        "languages": entries("lang", &tally.languages),
        "families": entries("family", &tally.families),
        "rules": Vec::from_iter(tally.rule_rates()),
        "gates": verdicts,
        "listed": results.listed,
    });
    crate::cli::json::write_pretty(out, &document)
}
