//! The options that choose rules and a threshold.

use std::path::PathBuf;

use anyhow::Result;
use prompt_defense::{DEFAULT_THRESHOLD, Rules, Scanner, text};

use super::input::{self, Decoding};

/// Which rules are in use.
#[derive(clap::Args)]
pub struct RuleOptions {
    /// Add the rules of this TOML file (repeatable)
    #[arg(id = "rules", long, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Switch this rule off (repeatable)
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    disable: Vec<String>,
}

impl RuleOptions {
    /// Compiles the rules.
    pub fn load(&self) -> Result<Rules> {
        let mut files = Vec::new();
        for path in &self.files {
            let bytes = Decoding::default().open(path)?.read_all()?;
            files.push((input::shown(path), text::decode(&bytes).into_owned()));
        }
        let rules = match files.is_empty() {
            true => Rules::builtin(),
            false => Rules::with_files(files.iter().map(|(name, toml)| (&**name, &**toml)))?,
        };
        Ok(rules.without(self.disable.iter().map(String::as_str))?)
    }
}

/// How text is scored.
#[derive(clap::Args)]
pub struct ScannerOptions {
    #[command(flatten)]
    rules: RuleOptions,

    /// The score at which text is suspicious
    #[arg(long, value_name = "SCORE", default_value_t = DEFAULT_THRESHOLD)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub threshold: u32,
}

impl ScannerOptions {
    /// A scanner with these rules and this threshold.
    pub fn scanner(&self) -> Result<Scanner> {
        Ok(Scanner::with_rules(self.rules.load()?).with_threshold(self.threshold))
    }
}
