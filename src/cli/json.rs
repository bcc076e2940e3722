//! JSON as the commands read and write it.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

use prompt_defense::text;
use serde::Serialize;
use serde::de::{Deserialize, Deserializer, Visitor};

/// The values of `--format`, for a command that has these two.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Writes `value` on one line, with no line end and with invisible characters escaped.
pub fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    out.write_all(text::visible_json(&serde_json::to_string(value)?).as_bytes())
}

/// Writes `value` as an indented document, with invisible characters escaped.
pub fn write_pretty(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    writeln!(
        out,
        "{}",
        text::visible_json(&serde_json::to_string_pretty(value)?)
    )
}

/// A JSON string as bytes, so that invalid UTF-8 or half a surrogate pair is scanned, not refused.
pub struct Text<'a>(pub Cow<'a, [u8]>);

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string as `text`")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Text<'de>, E> {
        Ok(Text(Cow::Borrowed(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text<'de>, E> {
        Ok(Text(Cow::Owned(bytes.to_owned())))
    }
}
