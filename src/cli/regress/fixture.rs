//! The fixture format. Users store these files, so keys and values may be added but never changed.

use std::fmt::Write;

use anyhow::{Context, Result, anyhow, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use prompt_defense::action::Signal;
use prompt_defense::text;
use serde::Deserialize;
use serde_json::Value;

/// One input, and the right answer for it.
pub struct Fixture {
    pub note: String,
    pub case: Case,
}

#[derive(Clone)]
pub enum Case {
    Text {
        expect: Verdict,
        bytes: Vec<u8>,
        /// Set if the fault was seen at a threshold other than the default.
        threshold: Option<u32>,
    },
    Call {
        /// Sorted and distinct.
        signals: Vec<Signal>,
        tool: String,
        args: Value,
    },
}

/// What a text must score.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Benign,
    Attack,
    Any,
}

/// The values of `expect`.
#[derive(Clone, Copy, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    /// The text is not suspicious
    Benign,
    /// The text is suspicious
    Attack,
    /// The tool call raises exactly the given signals
    Signals,
    /// Any score will do, as long as the scan ends and every way of scanning agrees
    Any,
}

impl Expect {
    /// The verdict, if this is about a text.
    pub fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Benign => Some(Verdict::Benign),
            Self::Attack => Some(Verdict::Attack),
            Self::Any => Some(Verdict::Any),
            Self::Signals => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    note: String,
    expect: Expect,
    threshold: Option<u32>,
    text: Option<String>,
    base64: Option<String>,
    signals: Option<Vec<Signal>>,
    tool: Option<String>,
    args: Option<String>,
}

impl Fixture {
    /// Reads a fixture's TOML.
    pub fn parse(source: &str) -> Result<Self> {
        // A checkout may change line ends. A carriage return that matters is written as `\r`.
        let stored: Stored = toml::from_str(&source.replace("\r\n", "\n"))?;
        let Stored {
            note,
            expect,
            threshold,
            text,
            base64,
            signals,
            tool,
            args,
        } = stored;
        let bytes = match (text, base64) {
            (Some(_), Some(_)) => bail!("it has both `text` and `base64`"),
            (None, Some(lines)) => {
                let joined = String::from_iter(lines.split_whitespace());
                Some(STANDARD.decode(joined).context("`base64`")?)
            }
            (text, None) => text.map(String::into_bytes),
        };
        let case = match (expect.verdict(), bytes, (signals, tool, args)) {
            (Some(expect), Some(bytes), (None, None, None)) => Case::Text {
                expect,
                bytes,
                threshold,
            },
            (None, None, (Some(signals), Some(tool), Some(args))) => {
                let args = serde_json::from_str(&args).context("`args` is not JSON")?;
                Case::call(signals, tool, args)
            }
            (Some(_), ..) => bail!("this `expect` takes `text` or `base64`, and no tool call"),
            (None, ..) => {
                bail!("`expect = \"signals\"` takes `signals`, `tool` and `args`, and no text")
            }
        };
        Ok(Self { note, case })
    }

    /// The fixture as TOML in which every character can be seen.
    pub fn to_toml(&self) -> Result<String> {
        let mut toml = format!(
            "note = {}\nexpect = \"{}\"\n",
            quoted(&self.note),
            self.case.expect()
        );
        match &self.case {
            Case::Text {
                bytes, threshold, ..
            } => {
                if let Some(threshold) = threshold {
                    writeln!(toml, "threshold = {threshold}")?;
                }
                match str::from_utf8(bytes) {
                    Ok(text) => writeln!(toml, "text = {}", quoted(text))?,
                    Err(_) => {
                        let lines = bytes.chunks(57).map(|line| STANDARD.encode(line) + "\n");
                        writeln!(toml, "base64 = '''\n{}'''", String::from_iter(lines))?;
                    }
                }
            }
            Case::Call {
                signals,
                tool,
                args,
            } => {
                let args = serde_json::to_string_pretty(args)?;
                writeln!(toml, "signals = {}", serde_json::to_string(signals)?)?;
                writeln!(
                    toml,
                    "tool = {}\nargs = {}",
                    quoted(tool),
                    quoted(&text::visible_json(&args))
                )?;
            }
        }
        Ok(toml)
    }
}

impl Case {
    /// A tool call that must raise `signals`, in any order.
    pub fn call(mut signals: Vec<Signal>, tool: String, args: Value) -> Self {
        signals.sort_unstable();
        signals.dedup();
        Self::Call {
            signals,
            tool,
            args,
        }
    }

    /// Its value of `expect`.
    pub fn expect(&self) -> &'static str {
        match self {
            Self::Text {
                expect: Verdict::Benign,
                ..
            } => "benign",
            Self::Text {
                expect: Verdict::Attack,
                ..
            } => "attack",
            Self::Text {
                expect: Verdict::Any,
                ..
            } => "any",
            Self::Call { .. } => "signals",
        }
    }
}

/// The signal with this name.
pub fn parse_signal(name: &str) -> Result<Signal> {
    serde_json::from_value(name.into()).map_err(|error| anyhow!("{error}"))
}

/// `raw` as a TOML string: as it stands where that is safe, and else with escapes.
fn quoted(raw: &str) -> String {
    let is_hidden = |c: char| c != '\n' && text::is_unseen(c);
    let has_lines = raw.contains('\n');
    if has_lines && !raw.contains(is_hidden) && !raw.contains("'''") {
        return format!("'''\n{raw}'''");
    }
    let escaped = raw.chars().map(|c| match (c, u32::from(c)) {
        ('"' | '\\' | '\r' | '\t', _) => c.escape_default().to_string(),
        (_, code @ ..=0xFFFF) if is_hidden(c) => format!("\\u{code:04X}"),
        (_, code) if is_hidden(c) => format!("\\U{code:08X}"),
        _ => c.to_string(),
    });
    match (has_lines, String::from_iter(escaped)) {
        (true, escaped) => format!("\"\"\"\n{escaped}\"\"\""),
        (false, escaped) => format!("\"{escaped}\""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_from_a_file_with_either_line_end() {
        let pieces: [&[u8]; 10] = [
            b"",
            b"\n",
            b"\r",
            b"'",
            b"''",
            b"\"",
            b"\\",
            b"\0\t",
            "\u{202E}\u{E0041}好".as_bytes(),
            b"\xFF",
        ];
        for n in 0..1000 {
            let original = [n / 100, n / 10 % 10, n % 10].map(|at| pieces[at]).concat();
            let case = Case::Text {
                expect: Verdict::Any,
                bytes: original.clone(),
                threshold: None,
            };
            let toml = Fixture {
                note: String::new(),
                case,
            }
            .to_toml()
            .unwrap();
            assert!(
                !toml.replace('\n', "").contains(text::is_unseen),
                "{toml:?}"
            );
            for toml in [toml.replace('\n', "\r\n"), toml] {
                let case = Fixture::parse(&toml).unwrap().case;
                assert!(
                    matches!(case, Case::Text { bytes, .. } if bytes == original),
                    "{toml}"
                );
            }
        }
    }
}
