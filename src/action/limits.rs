//! The stated limits. Each keeps time, memory or the stack bounded, and has a name for the report.

/// Bytes in one command or program.
pub(super) const COMMAND_BYTES: usize = 256 << 10;
pub(super) const COMMAND_LENGTH: &str = "command length (256 KiB)";

/// Substitutions, nested shells and nested programs, together.
pub(super) const SHELL_DEPTH: usize = 16;
pub(super) const COMMAND_DEPTH: &str = "command depth (16 levels)";

/// Brackets that are open at once in a program.
pub(super) const OPEN_CALLS: usize = 256;
pub(super) const OPEN_BRACKETS: &str = "open brackets (256)";

/// Bytes that all of one call's commands may come to, with variables and nested scripts expanded.
pub(super) const WORK_BYTES: usize = 2 << 20;
pub(super) const EXPANSION: &str = "command expansion (2 MiB)";

pub(super) const JSON_DEPTH: usize = 128;
pub(super) const JSON_NESTING: &str = "JSON nesting (128 levels)";

/// At most the first `len` bytes of `text`.
pub(super) fn head(text: &str, len: usize) -> &str {
    &text[..text.floor_char_boundary(len)]
}
