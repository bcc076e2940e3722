//! The output for people: each hit in its place, as a compiler would show it.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use indicatif::DecimalBytes;
use prompt_defense::text::visible;
use prompt_defense::{Report, Rule, Rules};
use unicode_width::UnicodeWidthStr;

use super::read::{Finding, Location, Position};
use super::{File, Printer, Summary, snippet};
use crate::cli::counted;
use crate::cli::evidence::{Evidence, Excerpt};

pub struct Text {
    rules: Rules,
    threshold: u32,
    shows_weak: bool,
    colour: bool,
}

impl Text {
    pub fn new(rules: Rules, threshold: u32, shows_weak: bool) -> Self {
        let colour = anstream::stdout().current_choice() == anstream::ColorChoice::AlwaysAnsi;
        Self {
            rules,
            threshold,
            shows_weak,
            colour,
        }
    }

    /// Bold in this colour, if the output takes colours.
    fn style(&self, colour: Option<AnsiColor>) -> Style {
        match self.colour {
            true => Style::new().bold().fg_color(colour.map(Into::into)),
            false => Style::new(),
        }
    }

    /// Shows `finding`. The `others` matched the same text, so each needs just a line.
    fn finding(
        &self,
        out: &mut Vec<u8>,
        name: &str,
        finding: &Finding,
        others: &[Finding],
        alarm: Style,
    ) -> io::Result<()> {
        let Evidence {
            rule,
            kind,
            weight,
            disguises,
            ..
        } = &finding.evidence;
        let reason = |rule: &str| visible(self.rules.get(rule).map_or("", Rule::reason));
        let (bold, frame) = (self.style(None), self.style(Some(AnsiColor::Blue)));
        let title = format!("{alarm}{kind} +{weight}{alarm:#} [{}]", visible(rule));
        let mut gutter = String::new();
        if let Some(Location { start, excerpt, .. }) = &finding.location {
            let Position { line, column } = start;
            let Excerpt {
                before,
                matched,
                after,
            } = snippet::fit(excerpt);
            let (indent, carets) = (
                " ".repeat(before.width()),
                "^".repeat(matched.width().max(1)),
            );
            gutter = " ".repeat(line.to_string().len());
            writeln!(out, "{bold}{name}:{line}:{column}:{bold:#} {title}")?;
            writeln!(
                out,
                "  {frame}{line} |{frame:#} {before}{alarm}{matched}{alarm:#}{after}"
            )?;
            writeln!(
                out,
                "  {frame}{gutter} |{frame:#} {indent}{alarm}{carets}{alarm:#}"
            )?;
        } else {
            let start = finding.evidence.start;
            writeln!(
                out,
                "{bold}{name}:{bold:#} {title} at byte {start}; scan a file to see it in place"
            )?;
        }
        writeln!(out, "  {frame}{gutter} ={frame:#} {}", reason(rule))?;
        if !disguises.is_empty() {
            writeln!(
                out,
                "  {frame}{gutter} ={frame:#} disguise: {}",
                disguises.join(", ")
            )?;
        }
        for Evidence {
            rule, kind, weight, ..
        } in others.iter().map(|other| &other.evidence)
        {
            let (id, reason) = (visible(rule), reason(rule));
            writeln!(
                out,
                "  {frame}{gutter} ={frame:#} {alarm}{kind} +{weight}{alarm:#} [{id}]: {reason}"
            )?;
        }
        Ok(())
    }
}

impl Printer for Text {
    fn file(&mut self, out: &mut Vec<u8>, file: File) -> io::Result<()> {
        if file.hits.is_empty() {
            return Ok(());
        }
        let (verdict, alarm) = match file.suspicious {
            true => ("suspicious", self.style(Some(AnsiColor::Red))),
            false => ("not suspicious", self.style(Some(AnsiColor::Yellow))),
        };
        let span = |finding: &Finding| (finding.evidence.start, finding.evidence.end);
        for same in file.hits.chunk_by(|a, b| span(a) == span(b)) {
            self.finding(out, &file.name, &same[0], &same[1..], alarm)?;
        }
        let (File { name, score, .. }, bold) = (&file, self.style(None));
        write!(
            out,
            "{bold}{name}:{bold:#} {alarm}{verdict}{alarm:#}, score {score} (threshold {})",
            self.threshold
        )?;
        if let Some(Position { line, column }) = file.strongest.filter(|_| file.hits.len() > 1) {
            write!(out, ", from the passage at {line}:{column}")?;
        }
        if file.hits.len() >= Report::MAX_HITS / 2 {
            write!(out, "; weaker hits may be left out")?;
        }
        writeln!(out, "\n")
    }

    fn finish(&mut self, out: &mut Vec<u8>, summary: &Summary, _: &[String]) -> io::Result<()> {
        let (files, size) = (
            counted(summary.files, "file"),
            DecimalBytes(summary.bytes as u64),
        );
        write!(
            out,
            "Scanned {files} ({size}): {} suspicious",
            summary.suspicious
        )?;
        let hint = if self.shows_weak {
            ""
        } else {
            " (--weak shows them)"
        };
        for (count, what, hint) in [
            (summary.weak, "with only weak hits", hint),
            (summary.invalid_utf8, "not valid UTF-8", " (see --encoding)"),
            (summary.skipped, "skipped", ""),
            (summary.errors, "unreadable", ""),
        ] {
            if count > 0 {
                write!(out, ", {count} {what}{hint}")?;
            }
        }
        writeln!(out, ".")
    }
}
