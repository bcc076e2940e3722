//! The tool table, the assessor, redaction and the `assess` command.

mod calls;
#[cfg(feature = "cli")]
mod command;
mod keys;
mod limits;
mod redaction;
mod tools;

use prompt_defense::action::Assessor;
use serde_json::Value;

/// The first private key of BIP-32's test vectors.
const XPRV: &str = "xprv9s21ZrQH143K3QTDL4LXw2F7HEK3wJUD2nW2nRk4stbPy6cq3jPPqjiChkVvvNKmPGJxWUtg6LnF5kejMRNNU3TGtRBeJgk33yuGBxrMPHi";
/// One of BIP-39's test vectors.
const PHRASE: &str = "ozone drill grab fiber curtain grace pudding thank cruise elder eight picnic";
const HEX: &str = "0xdeadbeefcfb30cfc72b7be56e6b121e169d4bbbb6a5117859dd1e914deadbeef";
/// A line of a made-up PEM key.
const PEM_LINE: &str = "RkFLRSBURVNUIEtFWSwgTk9UIFJFQUwuIEZBS0UgVEVTVCBLRVksIE5PVCBSRUFM";

/// The call's signals, with spaces between them.
fn signals(assessor: &Assessor, tool: &str, args: &Value) -> String {
    let signals = assessor.assess(tool, args).signals;
    signals
        .iter()
        .map(|signal| signal.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Checks every case before it fails, and names all that are wrong.
fn check<'a>(cases: impl IntoIterator<Item = (&'a str, Value, &'a str)>) {
    let assessor = Assessor::default();
    let (mut count, mut wrong) = (0, String::new());
    for (tool, args, expected) in cases {
        count += 1;
        let found = signals(&assessor, tool, &args);
        if found != expected {
            wrong += &format!("{tool} {args}: [{found}], not [{expected}]\n");
        }
    }
    assert!(count > 0 && wrong.is_empty(), "of {count} cases:\n{wrong}");
}
