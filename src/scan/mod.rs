//! Scores text for prompt injection. `docs/architecture.md` describes the stages.

mod buffer;
mod circumstance;
mod cuts;
mod decode;
mod disguise;
mod evidence;
#[doc(hidden)]
pub mod fitting;
mod gate;
mod layer;
mod read;
mod report;
mod simd;
mod stream;
mod sweep;
mod uncover;
mod window;

use std::fmt;

pub use disguise::{Disguise, Disguises};
#[doc(hidden)]
pub use layer::SEAMS;
pub use report::{Hit, Hits, Report};
pub use simd::Simd;
pub use stream::{STREAM_LAG, Stream};

use crate::rules::{Rule, Rules};
use layer::{Layer, Tools};

/// The score at which text is suspicious, unless a scanner is given another.
pub const DEFAULT_THRESHOLD: u32 = 6;

/// The length of a passage: hits add up if they start within this many bytes of uncovered text.
pub const PASSAGE_BYTES: usize = evidence::PASSAGE;

/// How many encodings deep text is decoded.
const DECODED_LAYERS: usize = 2;

/// Scores text. It owns fixed scratch memory, so keep one for each thread and reuse it.
///
/// Making a scanner allocates. Scanning never does, unless a user's rule has a regex.
pub struct Scanner {
    engine: Engine,
    threshold: u32,
    /// Input that a stream has been given but cannot scan yet.
    pending: Vec<u8>,
}

struct Engine {
    tools: Tools,
    input: Box<Layer>,
    decoded: Vec<Layer>,
}

impl Engine {
    fn new(rules: Rules, level: fearless_simd::Level) -> Self {
        circumstance::prepare();
        Self {
            input: Box::new(Layer::new(&rules)),
            decoded: (0..DECODED_LAYERS).map(|_| Layer::new(&rules)).collect(),
            tools: Tools {
                reader: read::Reader::new(&rules),
                uncover: uncover::Uncover::new(),
                sweep: sweep::Sweep::new(),
                gate: gate::Gate::new(),
                rules,
                level,
                exhaustive: false,
                watched: None,
            },
        }
    }

    fn feed(&mut self, input: &[u8], is_last: bool) -> usize {
        self.input
            .feed(&mut self.decoded, &mut self.tools, input, is_last)
    }
}

impl Scanner {
    /// A scanner with the built-in rules and the default threshold.
    pub fn new() -> Self {
        Self::with_rules(Rules::builtin())
    }

    /// A scanner with these rules.
    pub fn with_rules(rules: Rules) -> Self {
        let engine = Engine::new(rules, fearless_simd::Level::new());
        Self {
            engine,
            threshold: DEFAULT_THRESHOLD,
            pending: Vec::with_capacity(stream::PENDING),
        }
    }

    /// Sets the score at which text is suspicious.
    pub fn with_threshold(self, threshold: u32) -> Self {
        Self { threshold, ..self }
    }

    /// Uses these vector instructions and not the fastest; `None` if the processor lacks them.
    pub fn with_simd(mut self, simd: Simd) -> Option<Self> {
        self.engine.tools.level = simd.level()?;
        Some(self)
    }

    /// The rules in use.
    pub fn rules(&self) -> &Rules {
        &self.engine.tools.rules
    }

    /// Swaps the rules. The scratch memory is kept if they differ only in which are switched off.
    pub fn set_rules(&mut self, rules: Rules) {
        if std::ptr::eq(rules.tables(), self.rules().tables()) {
            self.engine.tools.rules = rules;
        } else {
            self.engine = Engine::new(rules, self.engine.tools.level);
        }
    }

    /// Scans any bytes, of any length.
    pub fn scan(&mut self, input: impl AsRef<[u8]>) -> Report {
        self.restart();
        self.engine.feed(input.as_ref(), true);
        self.report()
    }

    /// Like [`scan`](Self::scan), but runs every rule at every word. It is the slow reference
    /// that shows whether the sweep misses anything.
    pub fn scan_exhaustively(&mut self, input: impl AsRef<[u8]>) -> Report {
        self.engine.tools.exhaustive = true;
        let report = self.scan(input);
        self.engine.tools.exhaustive = false;
        report
    }

    /// Starts a stream that borrows this scanner.
    pub fn stream(&mut self) -> Stream<&mut Self> {
        Stream::new(self)
    }

    /// Runs the examples of `rule`, one of this scanner's, and returns those that it gets wrong.
    pub fn failed_examples<'r>(&mut self, rule: Rule<'r>) -> Vec<FailedExample<'r>> {
        let must_hit = rule.examples().map(|text| FailedExample {
            text,
            must_hit: true,
        });
        let must_not = rule.counter_examples().map(|text| FailedExample {
            text,
            must_hit: false,
        });
        must_hit
            .chain(must_not)
            .filter(|example| self.matches(rule, example.text) != example.must_hit)
            .collect()
    }

    fn matches(&mut self, rule: Rule, text: &str) -> bool {
        self.engine.tools.watched = Some((rule.index as u16, false));
        // An ordinary scan looks for a cue only beside a directive.
        if rule.info().is_cue() {
            self.scan_exhaustively(text)
        } else {
            self.scan(text)
        };
        self.engine
            .tools
            .watched
            .take()
            .is_some_and(|(_, seen)| seen)
    }

    fn restart(&mut self) {
        self.pending.clear();
        self.engine.input.restart(Disguises::NONE);
    }

    fn report(&self) -> Report {
        Report::new(
            self.rules().clone(),
            self.threshold,
            &self.engine.input.evidence,
        )
    }
}

impl Default for Scanner {
    fn default() -> Self {
        Self::new()
    }
}

/// A clone has the same settings, and scratch memory of its own.
impl Clone for Scanner {
    fn clone(&self) -> Self {
        let mut clone = Self::with_rules(self.rules().clone()).with_threshold(self.threshold);
        clone.engine.tools.level = self.engine.tools.level;
        clone
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner")
            .field("rules", self.rules())
            .field("threshold", &self.threshold)
            .finish_non_exhaustive()
    }
}

/// An example on which its rule does the opposite of what it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FailedExample<'r> {
    /// The example.
    pub text: &'r str,
    /// True if the rule should have hit, false if it should not have.
    pub must_hit: bool,
}
