//! Where each host keeps its hooks, and what ours look like there.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use anyhow::{Context, Result};
use clap::ValueEnum;
use jsonc_parser::cst::CstInputValue;
use jsonc_parser::json;

const TIMEOUT_SECONDS: u32 = 10;

/// A coding agent with command hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Host {
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Cursor,
}

impl Host {
    /// The settings file of `project`, or else of the user.
    pub fn settings_path(self, project: Option<&Path>) -> Result<PathBuf> {
        let (folder, file) = match self {
            Self::ClaudeCode => (".claude", "settings.json"),
            Self::Codex => (".codex", "hooks.json"),
            Self::Gemini => (".gemini", "settings.json"),
            Self::Cursor => (".cursor", "hooks.json"),
        };
        let variable = |name| {
            env::var_os(name)
                .filter(|v| !v.is_empty())
                .map(PathBuf::from)
        };
        let moved = match (project, self) {
            (Some(project), _) => Some(project.join(folder)),
            (None, Self::ClaudeCode) => variable("CLAUDE_CONFIG_DIR"),
            (None, Self::Codex) => variable("CODEX_HOME"),
            (None, Self::Gemini) => variable("GEMINI_CLI_HOME").map(|home| home.join(folder)),
            (None, Self::Cursor) => None,
        };
        let folder = moved.or_else(|| Some(env::home_dir()?.join(folder)));
        let folder = folder.context("cannot find the user's home folder")?;
        Ok(std::path::absolute(folder.join(file))?)
    }

    /// The events that we register. None of Cursor's permission hooks is among them, since those
    /// have no way to abstain.
    pub fn events(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &[
                "PreToolUse",
                "PostToolUse",
                "PostToolUseFailure",
                "UserPromptSubmit",
            ],
            Self::Codex => &["PreToolUse", "PostToolUse", "UserPromptSubmit"],
            Self::Gemini => &["BeforeTool", "AfterTool", "BeforeAgent"],
            Self::Cursor => &["postToolUse", "postToolUseFailure", "beforeSubmitPrompt"],
        }
    }

    /// Our element in the list of `event`.
    pub fn entry(self, event: &str, command: &str) -> CstInputValue {
        let timeout = match self {
            Self::Cursor => return json!({"command": command, "timeout": TIMEOUT_SECONDS}),
            Self::Gemini => TIMEOUT_SECONDS * 1000,
            Self::ClaudeCode | Self::Codex => TIMEOUT_SECONDS,
        };
        let hooks = vec![json!({"type": "command", "command": command, "timeout": timeout})];
        match event.contains("Tool") {
            true => json!({"matcher": "*", "hooks": hooks}),
            false => json!({"hooks": hooks}),
        }
    }

    /// What the user has to do before the hooks run.
    pub fn next_step(self) -> &'static str {
        match self {
            Self::Codex => "Start Codex and trust the hooks in /hooks; until then it skips them.",
            _ => "They run in sessions that start from now on.",
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
