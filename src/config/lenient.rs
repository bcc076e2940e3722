//! Reads a config so that one fault costs one key. A hook has nobody to ask, and must go on.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Config, ConfigError, ToolConfig};

/// A file with more syntax errors than this is no config at all.
const MAX_SYNTAX_ERRORS: usize = 32;

pub(super) fn config(json: Value, errors: &mut Vec<ConfigError>) -> Config {
    let mut keys = match json {
        Value::Object(keys) => keys,
        Value::Null => Map::new(),
        _ => {
            errors.push(ConfigError::new("the whole", "must be an object"));
            Map::new()
        }
    };
    if let Some(Value::Array(tools)) = keys.get_mut("tools") {
        for tool in tools.iter_mut().filter_map(Value::as_object_mut) {
            keep_valid::<ToolConfig>("tools.", tool, errors);
        }
    }
    keep_valid::<Config>("", &mut keys, errors);
    serde_json::from_value(keys.into()).unwrap_or_default()
}

/// Tries each key alone, as the only one of a `T`.
fn keep_valid<T: DeserializeOwned>(
    prefix: &str,
    keys: &mut Map<String, Value>,
    errors: &mut Vec<ConfigError>,
) {
    keys.retain(|key, value| {
        !value.is_null()
            && serde_json::from_value::<T>(json!({ key: value }))
                .map_err(|error| errors.push(ConfigError::new(format!("{prefix}{key}"), error)))
                .is_ok()
    });
}

/// Parses TOML without the statements that are faulty.
///
/// The parser's own recovery guesses values, and would read `enabled = flase` as false.
pub(super) fn toml(text: &str, errors: &mut Vec<ConfigError>) -> Value {
    let parse = |text: &str| toml::from_str::<Value>(text);
    let mut statements = statements(text);
    for _ in 0..MAX_SYNTAX_ERRORS {
        let kept: String = statements.iter().map(|(_, text)| text.as_str()).collect();
        let error = match parse(&kept) {
            Ok(json) => return json,
            Err(error) => error,
        };
        // An unclosed bracket is reported at the next statement, so look for one that fails alone.
        let alone = statements.iter().enumerate();
        let mut alone = alone.filter_map(|(at, (_, text))| Some((at, parse(text).err()?)));
        let (faulty, error) = alone.next().unwrap_or_else(|| {
            let (offset, mut end) = (error.span().map_or(0, |span| span.start), 0);
            let holder = statements.iter().position(|(_, text)| {
                end += text.len();
                end > offset
            });
            (holder.unwrap_or(0), error)
        });
        let (line, text) = statements.remove(faulty);
        let key = text.split(['=', '\n']).next().unwrap_or_default().trim();
        errors.push(ConfigError::new(
            format!("line {line}, {key}"),
            error.message(),
        ));
        // Without their header, a table's keys would fall to the table before.
        if is_header(&text) {
            let keys = statements[faulty..].iter();
            let keys = keys.take_while(|(_, text)| !is_header(text)).count();
            statements.drain(faulty..faulty + keys);
        }
    }
    errors.push(ConfigError::new("the whole", "too many faults to be read"));
    Value::Null
}

/// Cuts `text` before each line that starts a key or a table, and gives the line numbers.
fn statements(text: &str) -> Vec<(usize, String)> {
    let mut statements: Vec<(usize, String)> = Vec::new();
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let start = line.trim_start();
        let continues = start.is_empty()
            || start.starts_with(['#', ']', '{', '}'])
            || (start.starts_with(['"', '\'']) && !start.contains(['=']));
        match statements.last_mut() {
            Some((_, statement)) if continues => *statement += line,
            _ => statements.push((number, line.to_owned())),
        }
    }
    statements
}

fn is_header(statement: &str) -> bool {
    statement.trim_start().starts_with('[')
}
