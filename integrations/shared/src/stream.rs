//! A stream whose reports have offsets in the caller's units, and needles.
//!
//! Both need the text around a hit, and a hit shows up to [`STREAM_LAG`] bytes late. So the stream
//! keeps a tail of its input, and places the hits so far before it cuts that tail. A flood of
//! invisible characters can hold a hit back for longer: its span then widens to the nearest cuts,
//! and its needle has only what is left.

use std::collections::BTreeMap;
use std::mem;

use prompt_defense::Hit;
use prompt_defense::scan::STREAM_LAG;

use crate::report::edges;
use crate::scanner::Lease;
use crate::{Report, Result, Scanner, Unit, catch, tripwire};

/// How much of the tail a cut keeps.
const KEPT: usize = STREAM_LAG + Hit::CONTEXT;

/// The length at which the tail is cut.
const FULL: usize = 4 * KEPT;

/// Scans one text after another, each in any number of pieces.
pub struct Stream {
    scanner: Scanner,
    state: State,
}

enum State {
    Empty,
    Open(Box<Text>),
    /// A piece was lost, so there can be no report on this text.
    Failed(String),
}

impl Stream {
    pub(crate) fn new(scanner: Scanner) -> Self {
        let state = State::Empty;
        Self { scanner, state }
    }

    /// Scans the next piece. All the pieces of one text must count in the same `unit`.
    pub fn push(&mut self, piece: &[u8], unit: Unit) -> Result<()> {
        if piece.is_empty() {
            return Ok(());
        }
        let state = mem::replace(&mut self.state, State::Empty);
        let pushed = catch(|| {
            let mut text = match state {
                State::Empty => Box::new(Text::new(&self.scanner, unit)),
                State::Open(text) if text.unit == unit => text,
                State::Open(_) => return Err("one text cannot mix strings and bytes".to_owned()),
                State::Failed(error) => return Err(error),
            };
            text.push(piece);
            Ok(text)
        });
        match pushed.flatten() {
            Ok(text) => self.state = State::Open(text),
            Err(error) => return Err(self.fail(error)),
        }
        Ok(())
    }

    /// Notes that a piece was lost: [`finish`](Self::finish) will give `error`, which is returned.
    pub fn fail(&mut self, error: String) -> String {
        self.state = State::Failed(error.clone());
        error
    }

    /// Ends the text and gives its report. The stream is then ready for another text.
    pub fn finish(&mut self) -> Result<Report> {
        match mem::replace(&mut self.state, State::Empty) {
            State::Empty => self.scanner.scan(b"", Unit::Byte),
            State::Open(text) => catch(|| text.finish()),
            State::Failed(error) => Err(error),
        }
    }
}

struct Text {
    stream: prompt_defense::Stream<Lease>,
    unit: Unit,
    tail: Vec<u8>,
    /// Where the tail starts, in bytes.
    tail_start: usize,
    /// From bytes to units: each cut, and the edges of the hits so far.
    offsets: BTreeMap<usize, usize>,
    /// By the hit's span, if needles are wanted.
    needles: Option<BTreeMap<(usize, usize), String>>,
}

impl Text {
    fn new(scanner: &Scanner, unit: Unit) -> Self {
        Self {
            stream: prompt_defense::Stream::new(scanner.lease()),
            unit,
            tail: Vec::new(),
            tail_start: 0,
            offsets: BTreeMap::from([(0, 0)]),
            needles: scanner.makes_needles().then(BTreeMap::new),
        }
    }

    fn push(&mut self, mut piece: &[u8]) {
        tripwire(piece);
        if self.unit == Unit::Byte && self.needles.is_none() {
            return self.stream.push(piece);
        }
        while !piece.is_empty() {
            let (head, rest) = piece.split_at(piece.len().min(FULL - self.tail.len()));
            self.stream.push(head);
            self.tail.extend_from_slice(head);
            if self.tail.len() == FULL {
                self.place(&self.stream.report(), FULL - KEPT);
            }
            piece = rest;
        }
    }

    fn finish(mut self: Box<Self>) -> Report {
        let report = self.stream.finish();
        self.place(&report, self.tail.len());
        Report::new(&report, |hit| {
            let (start, end) = (hit.span().start, hit.span().end);
            let needle = self.needles.as_ref().map(|all| all[&(start, end)].clone());
            if self.unit == Unit::Byte {
                return (start, end, needle);
            }
            let before = self.offsets.range(..=start).next_back();
            let after = self.offsets.range(end..).next();
            let [start, end] = [before, after].map(|known| known.map_or(0, |(_, &at)| at));
            (start, end, needle)
        })
    }

    /// Notes what the tail tells of the hits of `report`, then drops its first `cut` bytes.
    fn place(&mut self, report: &prompt_defense::Report, cut: usize) {
        let (tail, from) = (&self.tail[..], self.tail_start);
        if self.unit != Unit::Byte {
            let base = self.offsets[&from];
            let local = edges(report).filter_map(|edge| edge.checked_sub(from));
            let converted = self.unit.convert(tail, local.chain([cut]));
            self.offsets
                .extend(converted.map(|(byte, unit)| (from + byte, base + unit)));
        }
        if let Some(needles) = &mut self.needles {
            // A later hit keeps its context for the next time, when more of that has arrived.
            let is_due = |hit: &Hit| hit.span().start < from + cut + Hit::CONTEXT;
            for hit in report.hits().filter(is_due) {
                let needle = needles.entry((hit.span().start, hit.span().end));
                needle.or_insert_with(|| hit.needle_in(tail, from));
            }
        }
        self.tail.drain(..cut);
        self.tail_start += cut;
    }
}
