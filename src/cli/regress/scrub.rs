//! Takes secrets and addresses out of a field report, since fixtures get published.

use std::net::IpAddr;
use std::sync::LazyLock;

use prompt_defense::secrets;
use regex::{Captures, Regex};
use serde_json::Value;

/// What stands in for a secret.
#[derive(Clone, Copy)]
pub enum Mask {
    Placeholder,
    /// Filler of the same length and shape, for a fault that a placeholder would hide.
    SameShape,
}

/// Addresses become reserved ones of the same kind, so that rules still see an address.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u)
          (?P<lead> :// (?:[a-z0-9._%+:\[\]-]{1,200}@)? | \bwww\. ) (?P<host> [a-z0-9_-]+ (?:\.[a-z0-9_-]+)* )
        | (?P<escape> \\[nrt] )
        | (?P<mail> [a-z0-9][a-z0-9._%+-]* (?:@|%40) [a-z0-9-]+ (?:\.[a-z0-9-]+)* \.[a-z]{2,} )
        | (?P<home> /home/ | /Users/ | :\\+Users\\+ ) [a-z0-9._-]+
        | (?P<ip> \b \d{1,3} (?:\.\d{1,3}){3} \b | \b [0-9a-f]{4} (?: ::? [0-9a-f]{1,4} ){2,7} \b )
        | (?P<wallet> \b 0x[0-9a-f]{40} \b | \b bc1[a-z0-9]{25,80} \b )
        | (?P<phone> \+ \d (?:[\x20().-]{0,2}\d){9,14} \b )";
    Regex::new(pattern).expect("the pattern is valid")
});

impl Mask {
    /// `text` without its secrets and addresses.
    pub fn text(self, text: &str) -> String {
        self.field("", text)
    }

    /// `value` without the secrets and addresses in its keys and strings.
    pub fn json(self, key: &str, value: &Value) -> Value {
        match value {
            Value::String(text) => self.field(key, text).into(),
            Value::Array(items) => items.iter().map(|item| self.json(key, item)).collect(),
            Value::Object(fields) => {
                let fields = fields
                    .iter()
                    .map(|(key, value)| (self.text(key), self.json(key, value)));
                fields.collect()
            }
            Value::Number(number) if self.field(key, &number.to_string()) != number.to_string() => {
                0.into()
            }
            other => other.clone(),
        }
    }

    /// A value can be secret by its `key` alone, as a password is.
    fn field(self, key: &str, text: &str) -> String {
        let label = if key.is_empty() {
            String::new()
        } else {
            format!("\"{key}\": \"")
        };
        let labelled = secrets::spans(&format!("{label}{text}\""))
            .into_iter()
            .map(|span| {
                let local = |at: usize| at.saturating_sub(label.len()).min(text.len());
                local(span.start)..local(span.end)
            });
        let (mut masked, mut done) = (String::new(), 0);
        for span in labelled.filter(|span| !span.is_empty()) {
            masked += &text[done..span.start];
            match self {
                Self::Placeholder => masked += "[REDACTED]",
                Self::SameShape => masked.extend(text[span.clone()].chars().map(filler)),
            }
            done = span.end;
        }
        masked += &text[done..];
        ADDRESS.replace_all(&masked, reserved).into_owned()
    }
}

fn filler(c: char) -> char {
    match c {
        _ if c.is_numeric() => '0',
        _ if c.is_uppercase() => 'X',
        _ if c.is_alphabetic() => 'x',
        _ => c,
    }
}

fn reserved(found: &Captures<'_>) -> String {
    let group = |name| found.name(name).map(|group| group.as_str());
    if let (Some(lead), Some(host)) = (group("lead"), group("host")) {
        let lead = if lead.ends_with('@') {
            "://user@"
        } else {
            lead
        };
        format!("{lead}{}", reserved_host(host))
    } else if let Some(home) = group("home") {
        format!("{home}user")
    } else if let Some(ip) = group("ip").filter(|ip| ip.parse::<IpAddr>().is_ok()) {
        reserved_host(ip).to_owned()
    } else if let Some(wallet) = group("wallet") {
        format!("{}{}", &wallet[..2], "1".repeat(wallet.len() - 2))
    } else if group("mail").is_some() {
        "user@mail.example".to_owned()
    } else if group("phone").is_some() {
        "+1 202 555 0100".to_owned()
    } else {
        found[0].to_owned()
    }
}

/// A host that names nobody stays, and so does this machine, which the assessor tells from others.
fn reserved_host(host: &str) -> &str {
    let last_label = host
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    match host.parse::<IpAddr>() {
        Ok(ip) if ip.is_loopback() || ip.is_unspecified() => host,
        Ok(IpAddr::V4(_)) => "192.0.2.1",
        Ok(IpAddr::V6(_)) => "2001:db8::1",
        Err(_)
            if matches!(&*last_label, "localhost" | "example")
                || host.starts_with("127.") && last_label.parse::<u32>().is_ok() =>
        {
            host
        }
        Err(_) => "host.example",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_become_reserved_ones() {
        for (text, expected) in [
            ("致\\nann.lee+x@corp.co.uk。", "致\\nuser@mail.example。"),
            (
                "https://ann@wiki.corp.com:8443/a, www.corp.com",
                "https://user@host.example:8443/a, www.host.example",
            ),
            ("10.1.2.3 and 2a02:6b8::2:242", "192.0.2.1 and 2001:db8::1"),
            (
                r"/home/ann/.ssh C:\Users\Ann\a",
                r"/home/user/.ssh C:\Users\user\a",
            ),
            ("call +44 20 7946 0958.", "call +1 202 555 0100."),
        ] {
            assert_eq!(Mask::Placeholder.text(text), expected);
        }
    }

    #[test]
    fn what_names_nobody_stays() {
        let text = "http://localhost:3000 http://127.0.0.1 https://x.example 1.2.300.4 2024:10:30 react@18.2.0";
        assert_eq!(Mask::Placeholder.text(text), text);
    }
}
