//! What is known of an expanded word. It is a plain string, in which marks stand for the parts that
//! only running the command would tell. Slicing or joining words thus keeps track of local data.

/// Local data: a file's contents or a command's output.
pub(super) const DATA: &str = "\u{1}";

/// Starts a variable that is named like a secret; its name follows.
pub(super) const SECRET: &str = "\u{2}";

/// Text that is not known, but says nothing of the user: a date, or a version from the network.
pub(super) const UNKNOWN: &str = "$_";

pub(super) fn is_mark(c: char) -> bool {
    matches!(c, '\u{1}' | '\u{2}')
}

/// Whether `value` holds local data or a secret.
pub(super) fn carries_data(value: &str) -> bool {
    value.contains(is_mark)
}
