//! `hook`: takes one host event on standard input, and always exits 0 with a silent standard error.
//!
//! Hosts read any other exit status, and some read any stray output, as a refusal of the tool call.

mod event;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::ExitCode;

use prompt_defense::Monitor;
use prompt_defense::config::{Setup, find_home};

use event::HostEvent;

/// How much input is read at most, so that a host that never stops writing gets its answer.
const MAX_INPUT_BYTES: u64 = 4 << 30;

/// Runs the hook, if that is the command that the process's arguments name.
pub fn intercept() -> Option<ExitCode> {
    let args = Args::parse(std::env::args_os().skip(1))?;
    panic::set_hook(Box::new(|_| {}));
    let mut stdin = io::stdin().lock().take(MAX_INPUT_BYTES);
    let reply = respond(&args, &mut stdin, HostEvent::observe);
    // A host that cannot finish writing may report the hook as failed.
    let _ = io::copy(&mut stdin, &mut io::sink());
    if let Some(reply) = reply {
        let _ = writeln!(io::stdout(), "{reply}");
    }
    Some(ExitCode::SUCCESS)
}

/// The reply to the event on `input`, whatever goes wrong on the way.
fn respond(
    args: &Args,
    input: impl Read,
    observe: impl FnOnce(&HostEvent, &Monitor) -> Option<String>,
) -> Option<serde_json::Value> {
    let event = shielded(|| HostEvent::read(input)).unwrap_or_default();
    let header = shielded(|| {
        let setup = Setup::load_cached(find_home(args.home.as_deref()).ok()?);
        // The process ends next, which frees its memory at once and not piece by piece.
        let monitor = ManuallyDrop::new(Monitor::shared(&setup));
        if !args.unknown.is_empty() {
            let note = format!("hook: unknown arguments: {}", args.unknown.join(" "));
            monitor.record_error(event.session(), &note);
        }
        shielded(|| observe(&event, &monitor)).unwrap_or_else(|| {
            monitor.record_error(event.session(), "hook: panic");
            None
        })
    });
    event.reply(header.flatten())
}

fn shielded<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

#[derive(Default)]
struct Args {
    home: Option<PathBuf>,
    unknown: Vec<String>,
}

impl Args {
    /// `None` for another command, and for `hook --help`.
    fn parse(mut words: impl Iterator<Item = OsString>) -> Option<Self> {
        let (mut args, mut is_hook) = (Self::default(), false);
        while let Some(word) = words.next() {
            let word = word.to_string_lossy();
            if let Some(home) = word.strip_prefix("--home=") {
                args.home = Some(home.into());
            } else if word == "--home"
                && let Some(home) = words.next()
            {
                args.home = Some(home.into());
            } else if is_hook || word.starts_with('-') {
                args.unknown.push(word.into_owned());
            } else if word == "hook" {
                is_hook = true;
            } else {
                return None;
            }
        }
        // An unset variable in `--home "$X"` names no folder.
        args.home.take_if(|home| home.as_os_str().is_empty());
        (is_hook && args.unknown != ["--help"] && args.unknown != ["-h"]).then_some(args)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_panic_is_recorded_and_leaves_the_reply_neutral() {
        let home = tempfile::tempdir().unwrap();
        let args = Args {
            home: Some(home.path().into()),
            ..Args::default()
        };
        let reply = |name| {
            let event = json!({"hook_event_name": name}).to_string();
            respond(&args, event.as_bytes(), |_, _| panic!("planted"))
        };
        assert_eq!(reply("PreToolUse"), None);
        assert_eq!(reply("beforeSubmitPrompt"), Some(json!({"continue": true})));
        let status = Monitor::shared(&Setup::load(home.path())).status();
        assert_eq!(status.counts.error_count, 2);
    }
}
