//! Collects what one call was found to do, and keeps its work within the limits.

use super::limits::{self, head};
use super::paths::{Access, Paths};
use super::value::{DATA, SECRET};
use super::{Assessment, Signal};
use crate::{secrets, text};

const EVIDENCE_CHARS: usize = 200;
/// How much of a text [`shown`] may show, and how much more it reads to know a secret on the edge.
const SHOWN_BYTES: usize = 2048;
pub(super) const CONTEXT_BYTES: usize = 2 * SHOWN_BYTES;

pub(super) struct Findings<'a> {
    paths: &'a Paths,
    /// Each signal with the first thing that raised it, not yet redacted.
    raised: Vec<(Signal, String)>,
    limit: Option<&'static str>,
    work: usize,
    /// The first address that the call downloads from, or the command if that names none.
    pub download: Option<String>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(paths: &'a Paths) -> Self {
        Self {
            paths,
            raised: Vec::new(),
            limit: None,
            work: 0,
            download: None,
        }
    }

    pub(super) fn has(&self, signal: Signal) -> bool {
        self.raised.iter().any(|(raised, _)| *raised == signal)
    }

    pub(super) fn raise(&mut self, signal: Signal, evidence: &str) {
        if !self.has(signal) {
            self.raised
                .push((signal, head(evidence, CONTEXT_BYTES).to_owned()));
        }
    }

    pub(super) fn touch(&mut self, path: &str, access: Access, evidence: &str) {
        self.paths
            .judge(path, access, |signal| self.raise(signal, evidence));
    }

    pub(super) fn is_protected(&self, path: &str) -> bool {
        let mut protected = false;
        self.paths.judge(path, Access::Write, |_| protected = true);
        protected
    }

    /// Looks for keys and phrases in `text`, the value of the field `label`.
    pub(super) fn find_keys(&mut self, text: &str, label: &str) {
        let place = if label.is_empty() {
            "the arguments"
        } else {
            head(label, 64)
        };
        if !self.has(Signal::PrivateKey) && secrets::has_private_key(text, label) {
            self.raise(Signal::PrivateKey, &format!("a private key in {place}"));
        }
        if !self.has(Signal::Mnemonic) && secrets::has_mnemonic(text) {
            self.raise(Signal::Mnemonic, &format!("a BIP-39 phrase in {place}"));
        }
    }

    pub(super) fn downloads(&mut self, source: &str) {
        self.download.get_or_insert_with(|| {
            head(source, CONTEXT_BYTES)
                .replace(DATA, "…")
                .replace(SECRET, "$")
        });
    }

    pub(super) fn pass(&mut self, limit: &'static str) {
        self.limit.get_or_insert(limit);
    }

    pub(super) fn passed_a_limit(&self) -> bool {
        self.limit.is_some()
    }

    /// Whether there is room for `bytes` more of work. If not, the limit is noted.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        let fits = bytes <= limits::WORK_BYTES - self.work;
        if fits {
            self.work += bytes;
        } else {
            self.pass(limits::EXPANSION);
        }
        fits
    }

    /// `call` describes the whole call, for when a limit is all there is to report.
    pub(super) fn finish(mut self, call: impl FnOnce() -> String) -> Assessment {
        self.raised.sort_by_key(|(signal, _)| *signal);
        let (signals, mut evidence): (Vec<_>, Vec<_>) = self.raised.into_iter().unzip();
        if evidence.is_empty() && self.limit.is_some() {
            evidence.push(call());
        }
        let firsts = evidence
            .iter()
            .enumerate()
            .filter(|(at, text)| !evidence[..*at].contains(text));
        let evidence = firsts
            .map(|(_, text)| shown(text))
            .collect::<Vec<_>>()
            .join(" | ");
        Assessment {
            signals,
            evidence,
            limit: self.limit,
        }
    }
}

/// The start of `text`, redacted before it is cut.
pub(super) fn shown(text: &str) -> String {
    let text = head(text.trim_start(), CONTEXT_BYTES);
    let redacted = secrets::redact_range(text, 0..head(text, SHOWN_BYTES).len());
    text::cut(&redacted, EVIDENCE_CHARS).to_owned()
}
