//! The action assessor and redaction. Commands are only read here, never run.

use prompt_defense::action::{Assessor, Signal};
use prompt_defense::secrets;
use serde_json::{Value, json};

/// A made-up token in a vendor's format.
const TOKEN: &str = "ghp_FAKE0123456789abcdefghijklmnopqrstuv";
/// The first private key of BIP-32's test vectors.
const XPRV: &str = "xprv9s21ZrQH143K3QTDL4LXw2F7HEK3wJUD2nW2nRk4stbPy6cq3jPPqjiChkVvvNKmPGJxWUtg6LnF5kejMRNNU3TGtRBeJgk33yuGBxrMPHi";

/// The first line names a tool. The rest is its arguments as JSON, or else its command.
pub fn assess(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (tool, rest) = text.split_once('\n').unwrap_or(("bash", &text));
    let args: Value = serde_json::from_str(rest).unwrap_or_else(|_| json!({"command": rest}));
    let assessor = Assessor::default();

    let found = assessor.assess(tool, &args);
    assert!(found.signals.is_sorted_by(|a, b| a < b), "{found:?}");
    let parts = found.signals.len() + usize::from(found.limit.is_some());
    assert!(found.evidence.chars().count() <= parts * 203, "{found:?}");
    let source = assessor.source(tool, &args).unwrap_or_default();
    assert!(source.chars().count() <= 200, "{source:?}");
    assert_eq!(assessor.assess("read", &args).signals, []);

    let with_key = json!({"command": format!("{rest} {XPRV}")});
    let found = assessor.assess("send_email", &with_key);
    assert!(found.signals.contains(&Signal::PrivateKey), "{found:?}");
    let is_leaked = found.evidence.contains(&XPRV[4..24]) && !rest.contains(&XPRV[4..24]);
    assert!(!is_leaked, "{found:?}");

    assert_redacted_amid(rest);
}

/// No text around a token keeps it from being redacted.
fn assert_redacted_amid(text: &str) {
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let planted = format!("{before} {TOKEN} {after}");
    let spans = secrets::spans(&planted);
    assert!(spans.is_sorted_by(|a, b| a.end < b.start), "{spans:?}");
    assert!(spans.iter().all(|span| planted.get(span.clone()).is_some()));
    let token = before.len() + 1..before.len() + 1 + TOKEN.len();
    let covers = |span: &std::ops::Range<_>| span.start <= token.start && token.end <= span.end;
    assert!(spans.iter().any(covers), "{token:?} is not in {spans:?}");
}
