//! The text of a tool's result.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// What a tool returned. In JSON it is any value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Content<'a> {
    /// Any bytes.
    Text(Cow<'a, [u8]>),
    /// Scanned as its keys and strings in order, joined by newlines, without image, audio or PDF data.
    Structured(Cow<'a, Value>),
    /// A result that could not be read, and why. It is marked, and taints its session.
    Unread(Cow<'a, str>),
}

impl<'a> From<&'a [u8]> for Content<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Text(bytes.into())
    }
}

impl<'a> From<&'a str> for Content<'a> {
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

impl<'a> From<&'a String> for Content<'a> {
    fn from(text: &'a String) -> Self {
        text.as_bytes().into()
    }
}

impl<'a> From<&'a Value> for Content<'a> {
    fn from(value: &'a Value) -> Self {
        Self::Structured(Cow::Borrowed(value))
    }
}

impl<'de> Deserialize<'de> for Content<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Cow::deserialize(deserializer).map(Self::Structured)
    }
}

impl Content<'_> {
    /// How deeply the arrays and objects of a structured result may nest.
    pub const MAX_DEPTH: usize = 128;

    /// Reports the pieces of text to scan, or tells why they cannot all be had.
    pub(super) fn pieces<'c>(&'c self, mut report: impl FnMut(&'c [u8])) -> Result<(), String> {
        match self {
            Self::Text(bytes) => report(bytes),
            Self::Unread(reason) => return Err(reason.to_string()),
            Self::Structured(value) => collect(value, 0, false, &mut report)?,
        }
        Ok(())
    }
}

fn collect<'v>(
    value: &'v Value,
    depth: usize,
    in_media: bool,
    report: &mut impl FnMut(&'v [u8]),
) -> Result<(), String> {
    match value {
        Value::String(text) => report(text.as_bytes()),
        Value::Array(_) | Value::Object(_) if depth == Content::MAX_DEPTH => {
            return Err(format!("it nests more than {depth} deep"));
        }
        Value::Array(items) => {
            for item in items {
                collect(item, depth + 1, false, report)?;
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                report(key.as_bytes());
                let is_media = || in_media || declares_media(fields);
                match (key.as_str(), field) {
                    ("data" | "blob" | "base64", Value::String(data))
                        if is_media() && is_encoded_binary(data) => {}
                    (_, Value::String(text)) => report(text.as_bytes()),
                    (_, Value::Object(_)) => collect(field, depth + 1, is_media(), report)?,
                    _ => collect(field, depth + 1, false, report)?,
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
    Ok(())
}

fn declares_media(fields: &Map<String, Value>) -> bool {
    ["type", "mimeType", "mime_type", "mediaType", "media_type"]
        .into_iter()
        .filter_map(|key| fields.get(key)?.as_str())
        .filter_map(|kind| kind.trim_start_matches("application/").split('/').next())
        .any(|kind| matches!(kind, "image" | "audio" | "input_audio" | "pdf"))
}

/// Whether `data` bears out its declaration, which is only a stranger's claim.
fn is_encoded_binary(data: &str) -> bool {
    // Words joined by `+` are valid base64 too; in real data it is one character in 64.
    let pluses = memchr::memchr_iter(b'+', data.as_bytes()).count();
    let is_text = |bytes: Vec<u8>| {
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]);
        let is_binary = |c: char| c == '\u{FFFD}' || (c.is_control() && !c.is_whitespace());
        head.matches(is_binary).count() * 20 < head.len() && !head.starts_with("%PDF-")
    };
    pluses * 12 <= data.len() && !BASE64_STANDARD.decode(data).map_or(true, is_text)
}
