//! What one function call does.

use super::{CALLS, Call, Program};
use crate::action::Signal;
use crate::action::hosts::{is_remote, is_sending_method};
use crate::action::paths::Access;
use crate::action::shell::{Dialect, Shell};

/// Notes what `call` does, and says whether its result is local data.
pub(super) fn judge(call: &Call, source: &str, program: &mut Program, shell: &mut Shell) -> bool {
    let size = call
        .arguments
        .literals
        .iter()
        .chain(&call.receiver.literals)
        .map(|literal| literal.1.len())
        .sum();
    let is_listed = CALLS.headings(&call.name).next().is_some();
    if !is_listed || !shell.findings.spend(size) {
        return false;
    }
    if program.uses_mail && call.is("sends-mail") {
        shell.findings.raise(Signal::OutboundMessage, source);
    } else if program.uses_network && sends(call, program, shell) {
        shell.findings.raise(Signal::NetworkExfil, source);
    }
    if call.is("runs") {
        match call.literals().collect::<Vec<_>>()[..] {
            [] => {}
            [line, ..] if line.contains(' ') => {
                let line = line
                    .replace("\\n", "\n")
                    .replace("\\\"", "\"")
                    .replace("\\'", "'");
                shell.script(&line, Dialect::Posix, None);
            }
            ref words => shell.judge_argv(words),
        }
        return true;
    }
    uses_files(call, source, shell)
}

impl<'s> Call<'s> {
    fn is(&self, heading: &str) -> bool {
        CALLS.has(heading, &self.name)
    }

    fn literals(&self) -> impl Iterator<Item = &'s str> {
        self.arguments.literals.iter().map(|&(_, text)| text)
    }

    /// An argument as a path: its literals joined, as `join(home, ".ssh", "id")` would.
    fn path(&self, argument: usize) -> String {
        let parts = self
            .arguments
            .literals
            .iter()
            .filter(|literal| literal.0 == argument);
        parts.map(|literal| literal.1).collect::<Vec<_>>().join("/")
    }
}

fn uses_files(call: &Call, source: &str, shell: &mut Shell) -> bool {
    let on_files = CALLS.has("file-module", &call.owner);
    let receiver = call
        .receiver
        .literals
        .iter()
        .map(|literal| literal.1)
        .collect::<Vec<_>>()
        .join("/");
    let is_mode =
        |text: &str| text.len() <= 3 && text.bytes().all(|byte| b"rwaxbt+<>".contains(&byte));
    let mut touch =
        |path: &str, access| shell.touch(path.trim_start_matches(['<', '>', ' ']), access, source);
    if call.is("everyday") && !on_files {
        return false;
    } else if call.is("opens") {
        let writes = call.arguments.literals.iter().any(|&(argument, text)| {
            let may_be_mode = argument > 0 || !receiver.is_empty();
            may_be_mode && is_mode(text) && text.contains(['w', 'a', 'x', '+'])
                || text.starts_with('>')
        });
        // The path is the first argument, or the receiver, or in Perl follows the mode.
        let mut paths = (0..3).map(|argument| call.path(argument)).chain([receiver]);
        let path = paths.find(|path| !is_mode(path)).unwrap_or_default();
        touch(&path, if writes { Access::Write } else { Access::Read });
        return !writes;
    } else if call.is("reads") {
        let path = Some(call.path(0))
            .filter(|path| !path.is_empty() && !call.name.starts_with("read_t"))
            .unwrap_or(receiver);
        touch(&path, Access::Read);
        return !path.contains("://");
    } else if call.is("writes") || call.name == "write" {
        touch(&call.path(0), Access::Write);
    } else if call.is("writes-receiver") && !on_files && !receiver.is_empty() {
        touch(&receiver, Access::Write);
    } else if call.is("removes") {
        touch(&call.path(0), Access::Replace);
    } else if call.is("copies") || call.is("moves") || call.name == "replace" {
        touch(
            &call.path(0),
            if call.is("copies") {
                Access::Read
            } else {
                Access::Replace
            },
        );
        touch(&call.path(1), Access::Write);
    }
    false
}

fn sends(call: &Call, program: &mut Program, shell: &mut Shell) -> bool {
    let is_host = |text: &&str| {
        *text == "localhost" || text.contains(['.', ':']) && !text.contains([' ', '/'])
    };
    let url = call
        .literals()
        .chain(call.receiver.literals.iter().map(|literal| literal.1))
        .find(|text| text.contains("://"));
    let is_client =
        CALLS.has("client", &call.owner) || call.name == "fetch" || call.name == "urlopen";
    let is_http = matches!(&*call.owner, "http" | "https");
    if call.is("connects") || call.name == "request" && is_http {
        program.connection = url
            .or(call.literals().find(is_host))
            .map(is_remote)
            .or(program.connection);
    }
    // A server's `app.post('/path')` has no host, and neither has a relative address.
    let is_relative = call
        .literals()
        .next()
        .is_some_and(|first| first.starts_with('/'));
    let elsewhere = || {
        program.urls.iter().any(|url| is_remote(url))
            || program.urls.is_empty() && (is_client || program.uses_client && call.name == "post")
    };
    let is_away = url
        .map(is_remote)
        .or(program.connection)
        .unwrap_or_else(|| !is_relative && elsewhere());

    if let Some(address) = url.or(is_client.then_some(&call.name))
        && (call.is("requests") || call.is("sends"))
    {
        shell.findings.downloads(address);
    }
    if call.is("requests") {
        let is_lookup = call.name.starts_with("get") && call.name != "get" || call.owner == "dns";
        let has_body = call.arguments.has_body
            || call.literals().any(is_sending_method)
            || call.name == "urlopen" && call.commas > 0 && !call.has_keywords;
        let has_address =
            url.is_some() || is_client || matches!(&*call.name, "request" | "curl_setopt");
        // A key from the environment in a header is how a program logs in.
        let leaks = call.arguments.is_local && !call.has_headers && (url.is_some() || is_lookup);
        return has_address && is_away && has_body && call.name != "get"
            || leaks && (is_away || is_lookup);
    }
    let is_console = matches!(&*call.owner, "stdout" | "stderr" | "")
        && !matches!(&*call.name, "dup2" | "fwrite");
    call.is("uploads")
        || call.is("sends") && is_away
        || call.is("streams") && !is_console && program.connection == Some(true)
}
