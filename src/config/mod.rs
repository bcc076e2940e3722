//! The guard's settings, and the home in which they are kept.

mod lenient;
mod rule_cache;
mod setup;

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use setup::{Setup, find_home};

use crate::action::{Assessor, Signal};
use crate::guard::Language;
use crate::tools::{CallRole, ResultClass, Tools};
use crate::{DEFAULT_THRESHOLD, Rules};

/// The guard's settings. In TOML and JSON the keys are in camelCase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Config {
    /// False means no work and no files.
    pub enabled: bool,
    /// Whether results get the header.
    pub tag_external: bool,
    /// Whether dangerous calls under taint are recorded.
    pub observe_danger: bool,
    /// The score that taints; at least 1.
    pub taint_threshold: u32,
    /// The trace file, relative to the home unless absolute.
    pub trace_path: PathBuf,
    /// The header's language.
    pub header_language: Language,
    /// Files of further rules, relative to the home unless absolute. A [`Setup`] reads them.
    pub rule_files: Vec<PathBuf>,
    /// The ids of rules that are off for every tool.
    pub disabled_rules: Vec<String>,
    /// Globs of further paths that raise `credential-path`.
    pub credential_paths: Vec<String>,
    /// Globs of further paths at which a write raises `self-modify`.
    pub protected_paths: Vec<String>,
    /// Settings for single tools.
    pub tools: Vec<ToolConfig>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enabled: true,
            tag_external: true,
            observe_danger: true,
            taint_threshold: DEFAULT_THRESHOLD,
            trace_path: "prompt-defense-trace.jsonl".into(),
            header_language: Language::default(),
            rule_files: Vec::new(),
            disabled_rules: Vec::new(),
            credential_paths: Vec::new(),
            protected_paths: Vec::new(),
            tools: Vec::new(),
        }
    }
}

/// Settings for the tools whose name fits a glob.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ToolConfig {
    /// The name, or a glob with `*` and `?`.
    pub name: String,
    /// How far their results are trusted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<ResultClass>,
    /// What their calls can do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<CallRole>,
    /// The ids of rules that are off for their results.
    pub disabled_rules: Vec<String>,
}

impl Config {
    /// Reads TOML. A faulty key keeps its default and gives an error; the others hold.
    pub fn from_toml(toml: &str) -> (Self, Vec<ConfigError>) {
        let mut errors = Vec::new();
        let config = lenient::config(lenient::toml(toml, &mut errors), &mut errors);
        (config, errors)
    }

    /// Reads a JSON object as [`from_toml`](Self::from_toml) reads TOML. A null is an unset key.
    pub fn from_json(json: Value) -> (Self, Vec<ConfigError>) {
        let mut errors = Vec::new();
        (lenient::config(json, &mut errors), errors)
    }

    /// An assessor that knows these tools and paths.
    pub(crate) fn assessor(&self) -> Assessor {
        let mut tools = Tools::default();
        for tool in &self.tools {
            if let Some(class) = tool.result {
                tools.set_result_class(&tool.name, class);
            }
            if let Some(role) = tool.call {
                tools.set_call_role(&tool.name, role);
            }
        }
        let mut assessor = Assessor::new(tools);
        for glob in &self.credential_paths {
            assessor.protect(glob, Signal::CredentialPath);
        }
        for glob in &self.protected_paths {
            assessor.protect(glob, Signal::SelfModify);
        }
        assessor
    }

    /// Puts right what the types allow but the guard cannot use, and says what that was.
    pub(crate) fn mend(&mut self, rules: &Rules) -> Vec<ConfigError> {
        let mut errors = Vec::new();
        if self.taint_threshold == 0 {
            self.taint_threshold = DEFAULT_THRESHOLD;
            errors.push(ConfigError::new("taintThreshold", "must be at least 1"));
        }
        if self.trace_path.file_name().is_none() {
            self.trace_path = Self::default().trace_path;
            errors.push(ConfigError::new("tracePath", "must name a file"));
        }
        if self.tools.iter().any(|tool| tool.name.is_empty()) {
            self.tools.retain(|tool| !tool.name.is_empty());
            errors.push(ConfigError::new("tools.name", "each entry needs one"));
        }
        let mut keep_known = |key: &str, ids: &mut Vec<String>| {
            for id in ids.extract_if(.., |id| rules.get(id).is_none()) {
                errors.push(ConfigError::new(key, format!("no rule has the id `{id}`")));
            }
        };
        keep_known("disabledRules", &mut self.disabled_rules);
        for tool in &mut self.tools {
            keep_known("tools.disabledRules", &mut tool.disabled_rules);
        }
        errors
    }
}

/// `rules` without `ids`, which [`Config::mend`] has checked.
pub(crate) fn without<'a>(rules: &Rules, ids: impl IntoIterator<Item = &'a String>) -> Rules {
    let mut ids = ids.into_iter().map(String::as_str).peekable();
    let fewer = ids.peek().is_some().then(|| rules.without(ids).ok());
    fewer.flatten().unwrap_or_else(|| rules.clone())
}

/// What is wrong with a setting. It names the key, or the line or file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(String);

impl ConfigError {
    pub(crate) fn new(place: impl fmt::Display, fault: impl fmt::Display) -> Self {
        Self(format!("config: {place}: {fault}"))
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ConfigError {}
