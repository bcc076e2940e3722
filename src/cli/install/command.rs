//! The command line that a host runs: how it is written, and how it is known again.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::Host;

const NAME: &str = "prompt-defense";

/// The command for `host`. It names the binary by its full path, since hosts have their own PATH.
pub fn write(host: Host, home: Option<&Path>) -> Result<String> {
    // On Windows only Claude Code runs hooks in a POSIX shell.
    let powershell = cfg!(windows) && host != Host::ClaudeCode;
    let mut command = quote(&program()?, powershell)?;
    if powershell && command.starts_with('\'') {
        command.insert_str(0, "& ");
    }
    command += " hook";
    if let Some(home) = home {
        command = format!("{command} --home {}", quote(home, powershell)?);
    }
    // Gemini CLI takes a shell's "not found" for a refusal of the tool call.
    if host == Host::Gemini {
        command += if powershell { " ; exit 0" } else { " || true" };
    }
    Ok(command)
}

/// Our hook, as a host's settings hold it.
pub struct HookCommand {
    pub program: PathBuf,
    pub home: Option<PathBuf>,
}

/// Reads `command`, if it runs our hook and nothing else.
pub fn parse(command: &str) -> Option<HookCommand> {
    let words = shlex::split(command.trim_start_matches("& "))?;
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (program, home, rest) = match words[..] {
        [program, "hook", "--home", home, ref rest @ ..] => (program, Some(home.into()), rest),
        [program, "hook", ref rest @ ..] => (program, None, rest),
        _ => return None,
    };
    let program = PathBuf::from(program);
    let is_ours = program.file_stem()?.to_str()?.starts_with(NAME)
        || self::program().is_ok_and(|ours| ours == program);
    let ends_there = matches!(rest, [] | ["||", "true"] | [";", "exit", "0"]);
    (is_ours && ends_there).then_some(HookCommand { program, home })
}

/// This binary. A link on the PATH is preferred, since it outlives an upgrade that moves its target.
fn program() -> Result<PathBuf> {
    let binary = env::current_exe().context("cannot find this program's own path")?;
    let target = fs::canonicalize(&binary)?;
    let folders = env::var_os("PATH").unwrap_or_default();
    let linked = env::split_paths(&folders)
        .map(|folder| folder.join(NAME))
        .find(|path| path.is_absolute() && fs::canonicalize(path).is_ok_and(|it| it == target));
    Ok(linked.unwrap_or(binary))
}

fn quote(path: &Path, powershell: bool) -> Result<String> {
    let text = path.to_str();
    let text = text.with_context(|| format!("{} is not valid Unicode", path.display()))?;
    let text = text.replace(std::path::MAIN_SEPARATOR, "/");
    let quoted = shlex::try_quote(&text)?;
    Ok(match powershell && quoted != text {
        true => format!("'{}'", text.replace('\'', "''")),
        false => quoted.into_owned(),
    })
}
