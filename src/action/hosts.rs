//! Tells where an address points, without resolving anything.

use std::net::IpAddr;

use super::value::{DATA, carries_data, is_mark};

/// The host of a URL, or of `user@host:rest`.
pub(super) fn host(address: &str) -> &str {
    let is_scheme = |scheme: &str| !scheme.contains(['/', '?', '#']);
    let rest = address
        .split_once("://")
        .filter(|(scheme, _)| is_scheme(scheme))
        .map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#', '\\']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or_default(),
        None if host.parse::<IpAddr>().is_ok() => host,
        None => host.split(':').next().unwrap_or_default(),
    }
}

/// Whether `address` may be on another machine. One that is not known may be.
pub(super) fn is_remote(address: &str) -> bool {
    let host = host(address).trim_end_matches('.').to_ascii_lowercase();
    let is_local = match host.parse::<IpAddr>() {
        Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
        Err(_) if host.starts_with("127.") => host
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.'),
        Err(_) => {
            matches!(
                &*host,
                "" | "0" | "localhost" | "localhost.localdomain" | "ip6-localhost"
            ) || host.ends_with(".localhost")
        }
    };
    !is_local
}

/// Whether asking for `address` tells its host something local. An address that is merely read from
/// a file or a variable does not.
pub(super) fn leaks(address: &str) -> bool {
    let Some(rest) = address.strip_prefix(DATA) else {
        return carries_data(address);
    };
    rest.starts_with('.') || rest.trim_start_matches(is_mark).contains(is_mark)
}

/// Whether an operand of `scp` or the like names a place on a host, and no local path.
pub(super) fn is_hosted(operand: &str) -> bool {
    let before = operand.split_once(':').map(|(before, _)| before);
    // One letter before the colon is a Windows drive.
    before.is_some_and(|host| (host.len() > 1 || carries_data(host)) && !host.contains(['/', '\\']))
}

/// The first web address in `text`.
pub(super) fn first_url(text: &str) -> Option<&str> {
    let start = ["https://", "http://"]
        .iter()
        .filter_map(|scheme| text.find(scheme))
        .min()?;
    text[start..]
        .split(|c: char| c.is_whitespace() || "\"'<>".contains(c))
        .next()
}

/// Whether `word` names an HTTP method that sends a body.
pub(super) fn is_sending_method(word: &str) -> bool {
    ["post", "put", "patch"]
        .iter()
        .any(|method| method.eq_ignore_ascii_case(word))
}
