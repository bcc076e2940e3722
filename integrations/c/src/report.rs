//! A report as C reads it.

use std::ffi::{CString, c_char};
use std::ptr;

use prompt_defense_binding::Report;

/// One place where a rule matched.
#[repr(C)]
pub struct pd_hit {
    /// The rule's id.
    pub rule: *const c_char,
    /// The rule's kind, such as "instruction-override".
    pub kind: *const c_char,
    /// How the text was disguised, such as "base64 look-alike"; empty if it was not.
    pub disguises: *const c_char,
    /// The match with secrets redacted, at most 80 characters; NULL without the option `needles`.
    pub needle: *const c_char,
    /// The offset of the match's first byte.
    pub start: usize,
    /// The offset just past its last.
    pub end: usize,
    /// What the hit adds to its passage's score.
    pub weight: u32,
}

/// The score of a text, and the evidence for it. Free it with `pd_report_free`.
#[repr(C)]
pub struct pd_report {
    /// The score of the strongest passage.
    pub score: u32,
    /// Whether the score reaches the scanner's threshold.
    pub suspicious: bool,
    /// The distinct kinds of the hits, with a space between each two.
    pub kinds: *const c_char,
    /// The evidence, in the order of the text; NULL if there is none.
    pub hits: *const pd_hit,
    /// How many hits there are.
    pub hit_count: usize,
}

/// A report, followed by all that it points at.
#[repr(C)]
pub(crate) struct Held {
    report: pd_report,
    hits: Vec<pd_hit>,
    strings: Vec<Vec<u8>>,
}

impl From<Report> for Held {
    fn from(found: Report) -> Self {
        let mut strings = Vec::new();
        let mut hold = |text: &str| {
            if text.is_empty() {
                return c"".as_ptr();
            }
            strings.push(c_string(text).into_bytes_with_nul());
            strings[strings.len() - 1].as_ptr().cast()
        };
        let hits = Vec::from_iter(found.hits.iter().map(|hit| pd_hit {
            rule: hold(&hit.rule),
            kind: hold(hit.kind.as_str()),
            disguises: hold(&hit.disguises.join(" ")),
            needle: hit.needle.as_deref().map_or(ptr::null(), &mut hold),
            start: hit.start,
            end: hit.end,
            weight: hit.weight,
        }));
        let kinds = Vec::from_iter(found.kinds.iter().map(|kind| kind.as_str()));
        let report = pd_report {
            score: found.score,
            suspicious: found.suspicious,
            kinds: hold(&kinds.join(" ")),
            hits: if hits.is_empty() {
                ptr::null()
            } else {
                hits.as_ptr()
            },
            hit_count: hits.len(),
        };
        Self {
            report,
            hits,
            strings,
        }
    }
}

/// `text` for C, with U+FFFD in place of each NUL.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}
