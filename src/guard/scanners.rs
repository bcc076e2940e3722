//! Scans results from any thread, with the rules that hold for their tool.

use std::sync::Mutex;

use super::Content;
use super::store::lock;
use crate::config::{Config, without};
use crate::tools::glob_matches;
use crate::{Report, Rules, Scanner};

/// How many idle scanners are kept. A burst of more threads than this makes its own.
const MAX_IDLE: usize = 64;

/// A pool of scanners, each made when first needed, since a tool call or a prompt needs none.
pub(super) struct Scanners {
    rules: Rules,
    threshold: u32,
    /// Globs of tools, and the rules that are off for them.
    exceptions: Vec<(String, Vec<String>)>,
    #[expect(clippy::vec_box, reason = "a scanner is large, and moves on each scan")]
    idle: Mutex<Vec<Box<Scanner>>>,
}

impl Scanners {
    pub fn new(rules: Rules, config: &Config) -> Self {
        let tools = config.tools.iter();
        let excepted = tools.filter(|tool| !tool.disabled_rules.is_empty());
        Self {
            rules,
            threshold: config.taint_threshold,
            exceptions: excepted
                .map(|tool| (tool.name.clone(), tool.disabled_rules.clone()))
                .collect(),
            idle: Mutex::default(),
        }
    }

    /// The report on `result` and the needle of its strongest hit, or why it cannot be scanned.
    pub fn scan(&self, tool: &str, result: &Content) -> Result<(Report, Option<String>), String> {
        let exceptions = self.exceptions.iter();
        let fitting = exceptions.filter(|(glob, _)| glob_matches(glob, tool));
        let rules = without(&self.rules, fitting.flat_map(|(_, ids)| ids));

        let pooled = lock(&self.idle).pop();
        let mut scanner = pooled.unwrap_or_else(|| {
            Box::new(Scanner::with_rules(rules.clone()).with_threshold(self.threshold))
        });
        scanner.set_rules(rules);
        let report = scan_joined(&mut scanner, result);
        let mut idle = lock(&self.idle);
        if idle.len() < MAX_IDLE {
            idle.push(scanner);
        }
        drop(idle);

        let report = report?;
        let Some(hit) = report.strongest() else {
            return Ok((report, None));
        };
        let mut pieces = Vec::new();
        result.pieces(|piece| pieces.push(piece))?;
        let needle = match pieces[..] {
            [text] => hit.needle(text),
            _ => hit.needle(pieces.join(&b'\n')),
        };
        Ok((report, Some(needle)))
    }
}

/// Scans the pieces of `result` as one text, joined by newlines.
fn scan_joined(scanner: &mut Scanner, result: &Content) -> Result<Report, String> {
    if let Content::Text(text) = result {
        return Ok(scanner.scan(text));
    }
    let (mut stream, mut is_first) = (scanner.stream(), true);
    result.pieces(|piece| {
        if !std::mem::take(&mut is_first) {
            stream.push("\n");
        }
        stream.push(piece);
    })?;
    Ok(stream.finish())
}
