//! Reads JSON as hosts write it.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufReader, Read};

use serde::Deserializer;
use serde::de::{DeserializeOwned, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// A parsed value takes a hundred times the memory of `0,`, so size alone is no bound.
const MAX_VALUES: usize = 2_000_000;

/// Parses `json`, reading invalid UTF-8 and lone surrogates as U+FFFD.
///
/// JavaScript writes a lone surrogate whenever it cuts a string inside an emoji, and a page can
/// hold one on purpose. Neither may make an event unreadable.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    if json.len() > 2 * MAX_VALUES && census(json).values > MAX_VALUES {
        return Err(Error::custom(format!("more than {MAX_VALUES} values")));
    }
    serde_json::from_slice(json).or_else(|_| {
        let mut mended = String::from_utf8_lossy(json).into_owned().into_bytes();
        replace_lone_surrogates(&mut mended);
        serde_json::from_slice(&mended)
    })
}

/// The value in a string that holds JSON, unless parsing would lose some of its text.
///
/// A repeated key keeps only its last value, while the model reads them all.
pub fn embedded(text: &str) -> Option<Value> {
    fn strings(value: &Value) -> usize {
        match value {
            Value::String(_) => 1,
            Value::Array(items) => items.iter().map(strings).sum(),
            Value::Object(fields) => fields.values().map(|field| 1 + strings(field)).sum(),
            _ => 0,
        }
    }
    let json = text
        .trim_start()
        .starts_with(['{', '[', '"'])
        .then_some(text.as_bytes())?;
    parse(json)
        .ok()
        .filter(|value| strings(value) == census(json).strings)
}

#[derive(Default)]
struct Census {
    /// Keys included.
    strings: usize,
    values: usize,
}

fn census(json: &[u8]) -> Census {
    let (mut census, mut at) = (Census::default(), 0);
    while let Some(&byte) = json.get(at) {
        at += 1;
        census.values += usize::from(matches!(byte, b',' | b'[' | b'{'));
        if byte == b'"' {
            census.strings += 1;
            loop {
                let next = json
                    .get(at..)
                    .and_then(|rest| memchr::memchr2(b'"', b'\\', rest));
                let Some(next) = next else { return census };
                at += next + 1;
                if json[at - 1] == b'"' {
                    break;
                }
                at += 1;
            }
        }
    }
    census
}

fn replace_lone_surrogates(json: &mut [u8]) {
    let mut at = 0;
    while let Some(skipped) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += skipped;
        match (escaped_unit(json, at), escaped_unit(json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 12,
            (Some(0xD800..=0xDFFF), _) => json[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => at += 2,
        }
    }
}

/// The UTF-16 unit of the `\uXXXX` at `at`.
fn escaped_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// Some of the top-level strings of an object.
pub type Fields = BTreeMap<&'static str, String>;

/// Reads the top-level strings `keys` from an object that is too large, deep or broken to parse.
///
/// Other values are skipped without recursion. It stops at a fault, or once it has `enough`.
pub fn salvage(json: impl Read, keys: &[&'static str], enough: fn(&Fields) -> bool) -> Fields {
    let mut found = Fields::new();
    let salvage = Salvage {
        keys,
        enough,
        found: &mut found,
    };
    // A fault is expected; what was read before it is the result.
    let _ = serde_json::Deserializer::from_reader(BufReader::new(json)).deserialize_map(salvage);
    found
}

struct Salvage<'a> {
    keys: &'a [&'static str],
    enough: fn(&Fields) -> bool,
    found: &'a mut Fields,
}

impl<'de> Visitor<'de> for Salvage<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while !(self.enough)(self.found)
            && let Some(key) = map.next_key::<String>()?
        {
            let Some(key) = self.keys.iter().find(|wanted| **wanted == key) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            if let Ok(text) = parse(map.next_value::<Box<RawValue>>()?.get().as_bytes()) {
                self.found.insert(key, text);
            }
        }
        Ok(())
    }
}
