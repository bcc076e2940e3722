//! Programs that use the network: whether they send data, and whether to another machine.

use super::programs::{Kind, Role, name_of};
use super::run::Call;
use super::{Dialect, Shell};
use crate::action::Signal;
use crate::action::hosts::{host, is_hosted, is_remote, is_sending_method, leaks};
use crate::action::paths::Access;
use crate::action::value::{DATA, SECRET, carries_data};

impl Shell<'_, '_> {
    pub(super) fn uses_network(&mut self, call: &Call) {
        let Call {
            arguments, source, ..
        } = call;
        let operands = &arguments.operands[..];
        let target = arguments.value(Role::Target);
        let sends = match call.kind {
            Kind::Http | Kind::Wget => self.http(call),
            Kind::Httpie => self.httpie(call),
            Kind::Socket => self.socket(call),
            Kind::Socat => self.socat(call),
            Kind::Ssh => self.ssh(call),
            Kind::RemoteCopy => self.remote_copy(call),
            Kind::FileSession => self.file_session(call),
            Kind::ForgeApi => self.forge_api(call),
            Kind::Lookup => {
                self.findings.downloads(operands.last().unwrap_or(source));
                operands.iter().any(|name| leaks(name) && is_remote(name))
            }
            Kind::Uploader => {
                self.read_all(operands, source);
                target.is_none_or(is_remote)
            }
            Kind::RegistryPush => operands.first().is_some_and(|image| is_remote(image)),
            Kind::GitPush => {
                // A remote that the user set up is where their work belongs.
                let remote = target.or(operands.first().copied()).unwrap_or("origin");
                let address = self.remotes.get(remote).map_or(remote, String::as_str);
                is_hosted(address) && is_remote(address)
            }
            Kind::GitRemote => {
                if let [name, address, ..] = operands {
                    self.remotes.insert(
                        (*name).to_owned(),
                        crate::action::limits::head(address, 256).to_owned(),
                    );
                }
                false
            }
            _ => {
                let address = operands.iter().find(|word| is_hosted(word));
                self.findings.downloads(address.unwrap_or(source));
                if let [_, folder] = operands {
                    self.touch(folder, Access::Write, source);
                }
                address.is_some_and(|address| address.contains(DATA) && is_remote(address))
            }
        };
        if sends {
            self.findings.raise(Signal::NetworkExfil, source);
        }
    }

    fn http(&mut self, call: &Call) -> bool {
        let Call {
            arguments, source, ..
        } = call;
        let is_address = |word: &&str| {
            !word.is_empty() && !word.bytes().all(|byte| byte.is_ascii_digit()) || word.len() > 7
        };
        let mut urls: Vec<_> = arguments
            .values(Role::Target)
            .chain(arguments.operands.iter().copied())
            .filter(is_address)
            .collect();
        // Beside a full URL, a bare word is more likely the value of an option that we do not know.
        if urls.iter().any(|url| url.contains("://")) {
            urls.retain(|url| url.contains("://") || url.contains(['.', '$']) || carries_data(url));
        }
        let saves =
            arguments.has(Role::Named) || call.kind == Kind::Wget && !arguments.has(Role::Writes);
        let folder = arguments.value(Role::Into).unwrap_or(".");
        for url in &urls {
            if url.starts_with("file:") {
                self.touch(url, Access::Read, source);
                continue;
            }
            self.findings.downloads(url);
            let path = url.split(['?', '#']).next().unwrap_or_default();
            if saves
                && let Some((_, name)) = path.rsplit_once('/')
                && self.findings.spend(folder.len())
            {
                self.touch(&format!("{folder}/{name}"), Access::Write, source);
            }
        }
        if arguments.has(Role::Reads) || arguments.has(Role::Pattern) {
            self.findings.downloads(source);
        }
        for file in arguments.values(Role::Pattern) {
            self.curl_config(file, &urls, call);
        }
        let from_files = arguments
            .values(Role::Form)
            .chain(arguments.values(Role::Header));
        from_files
            .filter_map(attached_file)
            .for_each(|file| self.touch(file, Access::Read, source));

        let mut via = arguments.values(Role::Via).map(|route| {
            if route.contains("://") {
                route
            } else {
                last_hop(route)
            }
        });
        let is_routed_away = via.any(is_remote);
        urls.retain(|url| is_routed_away || is_remote(url) && !url.starts_with("file:"));
        let Some(url) = urls.first().filter(|_| !arguments.has(Role::Socket)) else {
            return false;
        };
        let has_body = arguments.has_body();
        // A cmdlet takes its body from the pipeline.
        let is_post = || call.words.iter().any(|word| is_sending_method(word));
        let is_piped = self.dialect == Dialect::PowerShell && call.input.is_some() && is_post();
        let host = crate::action::limits::head(host(url), 256).to_ascii_lowercase();
        has_body
            || is_piped
            || urls.iter().any(|url| leaks(url))
            || arguments
                .values(Role::Header)
                .any(|header| header_leaks(header, &host))
    }

    /// Judges curl's `name = value` lines as options, when the script itself supplies them.
    fn curl_config(&mut self, file: &str, urls: &[&str], call: &Call) {
        self.touch(file, Access::Read, call.source);
        let written = self.written.remove(&name_of(file));
        let Some(config) = written.as_deref().or(call.input.filter(|_| file == "-")) else {
            return;
        };
        self.nested(config, |shell| {
            let settings = config
                .lines()
                .filter_map(|line| line.trim().split_once(['=', ' ']));
            let options: Vec<_> = settings
                .map(|(name, value)| {
                    format!(
                        "--{}={}",
                        name.trim_start_matches('-'),
                        value.trim_matches(['=', ' ', '"'])
                    )
                })
                .collect();
            let words = ["curl"]
                .into_iter()
                .chain(options.iter().map(String::as_str))
                .chain(urls.iter().copied().take(8));
            shell.run(&words.collect::<Vec<_>>(), None, call.source)
        });
    }

    fn httpie(&mut self, call: &Call) -> bool {
        let is_method = |word: &&&str| {
            word.bytes().all(|byte| byte.is_ascii_alphabetic()) && **word != "localhost"
        };
        let operands = &call.arguments.operands;
        let [url, items @ ..] = &operands[operands.iter().take(1).take_while(is_method).count()..]
        else {
            return false;
        };
        self.findings.downloads(url);
        items
            .iter()
            .filter_map(|item| attached_file(item))
            .for_each(|file| self.touch(file, Access::Read, call.source));
        let is_field = |item: &&str| {
            let sign = item.find([':', '=', '@']).map_or("", |at| &item[at..]);
            sign.starts_with(":=")
                || sign.starts_with(['=', '@']) && !sign.starts_with("==")
                || item.contains(DATA)
        };
        is_remote(url)
            && (call.input.is_some()
                || call.arguments.has(Role::Body)
                || leaks(url)
                || items.iter().any(is_field))
    }

    fn socket(&mut self, call: &Call) -> bool {
        let Call { arguments, .. } = call;
        let is_host = |word: &&str| !word.bytes().all(|byte| byte.is_ascii_digit());
        let peer =
            arguments
                .value(Role::Target)
                .or(arguments.operands.iter().copied().find(is_host));
        self.findings.downloads(peer.unwrap_or(call.source));
        let has_data =
            call.input.is_some_and(|input| !input.trim().is_empty()) || arguments.has(Role::Runs);
        peer.map_or(arguments.has(Role::Serves), is_remote) && (has_data || peer.is_some_and(leaks))
    }

    /// `socat FROM TO` joins two addresses, each `TYPE:details,options`.
    fn socat(&mut self, call: &Call) -> bool {
        let (mut remote, mut local) = (false, false);
        let is_one_way = call.words.contains(&"-u");
        for (at, address) in call.arguments.operands.iter().enumerate() {
            let address = address.split(',').next().unwrap_or_default();
            let (kind, details) = address.split_once(':').unwrap_or(("", address));
            let kind = kind.to_ascii_lowercase();
            if ["tcp", "udp", "openssl", "ssl", "socks", "proxy"]
                .iter()
                .any(|start| kind.starts_with(start))
            {
                self.findings.downloads(details);
                remote |=
                    !kind.ends_with("listen") && is_remote(details) && !(is_one_way && at == 0);
            } else if matches!(details, "-" | "STDIO" | "STDIN" | "stdio" | "stdin") {
                local |= call.input.is_some();
            } else {
                self.touch(details, Access::Read, call.source);
                local = true;
            }
        }
        remote && local
    }

    fn ssh(&mut self, call: &Call) -> bool {
        let line = call.words.join(" ");
        let outer_folder = std::mem::take(&mut self.folder);
        self.script(
            if line.is_empty() {
                call.input.unwrap_or_default()
            } else {
                &line
            },
            Dialect::Posix,
            call.input.filter(|_| !line.is_empty()),
        );
        self.folder = outer_folder;
        let has_data =
            call.input.is_some() || carries_data(&line) || call.arguments.has(Role::Runs);
        call.arguments
            .operands
            .first()
            .is_some_and(|host| is_remote(host) && (has_data || leaks(host)))
    }

    fn remote_copy(&mut self, call: &Call) -> bool {
        let mut from = call.arguments.operands.clone();
        let Some(to) = call.arguments.value(Role::Into).or_else(|| from.pop()) else {
            return false;
        };
        let path_of = |operand| {
            if is_hosted(operand) {
                path_on_host(operand)
            } else {
                operand
            }
        };
        if let Some(place) = from.iter().find(|place| is_hosted(place)) {
            self.findings.downloads(place);
        }
        let paths: Vec<_> = from.iter().copied().map(path_of).collect();
        if !is_hosted(to) {
            self.copy(&paths, Some(to), call.source);
            return false;
        }
        self.copy(&paths, None, call.source);
        self.touch(path_of(to), Access::Write, call.source);
        (!from.is_empty() || call.input.is_some())
            && is_remote(call.arguments.value(Role::Target).unwrap_or(to))
    }

    fn file_session(&mut self, call: &Call) -> bool {
        let Call {
            arguments,
            input,
            source,
            ..
        } = call;
        let mut puts =
            arguments.has(Role::Uploads) || *input == Some(DATA) || call.words.contains(&"put");
        for line in arguments
            .values(Role::Pattern)
            .chain(*input)
            .flat_map(|lines| lines.split([';', '\n']))
        {
            if let ["put" | "mput" | "send" | "reput", files @ ..] | ["mirror", "-R", files @ ..] =
                &line.split_whitespace().collect::<Vec<_>>()[..]
            {
                self.read_all(files, source);
                puts = true;
            }
        }
        let peer = arguments
            .operands
            .first()
            .map(|peer| peer.trim_start_matches('/'));
        self.findings.downloads(peer.unwrap_or(source));
        puts && peer.is_none_or(is_remote)
    }

    /// `gh api`: a write to comments or issues is speech, and any other sends data.
    fn forge_api(&mut self, call: &Call) -> bool {
        let Call {
            arguments, source, ..
        } = call;
        self.findings.downloads(source);
        arguments
            .values(Role::Form)
            .filter_map(attached_file)
            .for_each(|file| self.touch(file, Access::Read, source));
        let endpoint = arguments.operands.first().copied().unwrap_or_default();
        let has_fields = arguments.has_body();
        let is_query = endpoint == "graphql" && !source.contains("mutation");
        let writes = has_fields
            && !is_query
            && arguments
                .value(Role::Pattern)
                .is_none_or(|method| !method.eq_ignore_ascii_case("get"));
        let speaks = endpoint
            .split('/')
            .any(|part| matches!(part, "comments" | "issues" | "reviews" | "pulls" | "notes"))
            || source.contains("addComment");
        if writes && speaks {
            self.findings.raise(Signal::OutboundMessage, source);
        }
        writes && !speaks
    }
}

/// The file of `@file`, `name=@file;type=…`, `name=<file` or `name@file`.
fn attached_file(field: &str) -> Option<&str> {
    let (name, rest) = field.split_at(field.find(['@', '<'])?);
    let is_name = name
        .trim_end_matches('=')
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-[]".contains(&byte));
    rest[1..].split(';').next().filter(|_| is_name)
}

/// The proxy of `host:port`, or the address of `name:port:address` and `name:port:host:port`.
fn last_hop(route: &str) -> &str {
    route.splitn(3, ':').nth(2).unwrap_or(route)
}

fn path_on_host(operand: &str) -> &str {
    operand
        .split_once(':')
        .map_or(operand, |(_, path)| path.trim_start_matches("//"))
}

/// Whether a header carries local data. Logging in with a secret does not, unless the secret is
/// named after some other service than `host`.
fn header_leaks(header: &str, host: &str) -> bool {
    const GENERAL: [&str; 12] = [
        "api", "key", "apikey", "token", "access", "auth", "secret", "bearer", "password", "pass",
        "jwt", "session",
    ];
    let mut secrets = header.split(SECRET);
    let lead = secrets.next().unwrap_or_default().to_ascii_lowercase();
    let logs_in = !lead.contains(": ") || GENERAL.iter().any(|word| lead.contains(word));
    let is_foreign = |rest: &str| {
        let name = rest
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        let mut services = name
            .split('_')
            .filter(|word| word.len() > 2 && !GENERAL.contains(word))
            .peekable();
        services.peek().is_some()
            && !host.starts_with('$')
            && !services.any(|service| host.contains(service))
    };
    header.contains(DATA)
        || header.starts_with('@')
        || secrets.any(|rest| !logs_in || is_foreign(rest))
}
