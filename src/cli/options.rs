//! The options that choose rules and a threshold.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use prompt_defense::config::{Setup, find_home};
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

    /// Use the rule files, disabled rules and threshold of the config in this folder. Without this
    /// option, no config is read
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
}

impl RuleOptions {
    /// Compiles the rules.
    pub fn load(&self) -> Result<Rules> {
        self.added_to(self.setup()?.as_ref())
    }

    /// The config of `--home`. A fault is refused, since the scores would not be those asked for.
    fn setup(&self) -> Result<Option<Setup>> {
        let Some(home) = &self.home else {
            return Ok(None);
        };
        let home = find_home(Some(home))?;
        ensure!(home.is_dir(), "{}: no such folder", input::shown(&home));
        let setup = Setup::load(home);
        let errors = Vec::from_iter(setup.errors().iter().map(ToString::to_string));
        ensure!(errors.is_empty(), "{}", errors.join("\n"));
        Ok(Some(setup))
    }

    fn added_to(&self, setup: Option<&Setup>) -> Result<Rules> {
        let config = setup
            .map(|setup| setup.config().clone())
            .unwrap_or_default();
        let rules = match setup {
            Some(setup) if self.files.is_empty() => setup.rules().clone(),
            _ => compile(config.rule_files.iter().chain(&self.files))?,
        };
        let off = config.disabled_rules.iter().chain(&self.disable);
        Ok(rules.without(off.map(String::as_str))?)
    }
}

/// The built-in rules and those of `paths`. A file that is named twice counts once.
fn compile<'p>(paths: impl Iterator<Item = &'p PathBuf>) -> Result<Rules> {
    let mut files: Vec<(String, String)> = Vec::new();
    for path in paths {
        let bytes = Decoding::default().open(path)?.read_all()?;
        let toml = text::decode(&bytes).into_owned();
        if files.iter().all(|(_, earlier)| *earlier != toml) {
            files.push((input::shown(path), toml));
        }
    }
    Ok(Rules::with_files(
        files.iter().map(|(name, toml)| (&**name, &**toml)),
    )?)
}

/// How text is scored.
#[derive(clap::Args)]
pub struct ScannerOptions {
    #[command(flatten)]
    rules: RuleOptions,

    /// The score at which text is suspicious [default: 6, or that of --home]
    #[arg(long, value_name = "SCORE", value_parser = clap::value_parser!(u32).range(1..))]
    threshold: Option<u32>,
}

impl ScannerOptions {
    /// A scanner with these rules, and the threshold that it has.
    pub fn scanner(&self) -> Result<(Scanner, u32)> {
        let setup = self.rules.setup()?;
        let configured = setup.as_ref().map(|setup| setup.config().taint_threshold);
        let threshold = self.threshold.or(configured).unwrap_or(DEFAULT_THRESHOLD);
        let rules = self.rules.added_to(setup.as_ref())?;
        Ok((
            Scanner::with_rules(rules).with_threshold(threshold),
            threshold,
        ))
    }
}
