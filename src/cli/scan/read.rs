//! Scans an input of any size in fixed memory, and still places each hit.
//!
//! The text passes through one buffer. A hit shows in the stream's report at most [`STREAM_LAG`]
//! bytes late, so each refill keeps that much, and first copies out the surroundings of the hits
//! that it drops. Redaction waits for the final report, since most early hits are outweighed.
//!
//! A flood of invisible characters can hold a hit back for longer. A file is then read again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use prompt_defense::scan::STREAM_LAG;
use prompt_defense::{Hit, Report, Scanner};
use serde::Serialize;

use crate::cli::evidence::{Evidence, Excerpt};
use crate::cli::input::Input;

/// Small enough to stay in a core's cache, and large enough that [`KEPT`] is a minor part.
const BUFFER: usize = 512 << 10;

/// The end of the buffer that a refill keeps.
const KEPT: usize = STREAM_LAG + Excerpt::MARGIN;

/// One thread's scanner and buffer.
#[derive(Clone)]
pub struct Reader {
    scanner: Scanner,
    buffer: Vec<u8>,
}

/// An input after its scan.
pub struct Scanned {
    pub report: Report,
    /// Its length in UTF-8 bytes.
    pub len: usize,
    /// The first line that is not valid UTF-8.
    pub invalid_line: Option<usize>,
    places: BTreeMap<usize, Place>,
}

/// A hit in its place.
#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Unknown for a hit that was reported after its text was gone for good.
    #[serde(flatten)]
    pub location: Option<Location>,
}

#[derive(Serialize)]
pub struct Location {
    #[serde(flatten)]
    pub start: Position,
    /// Unknown for a hit of several kilobytes.
    #[serde(skip)]
    pub end: Option<Position>,
    pub excerpt: Excerpt,
}

/// A line, and a character in it, both counted from 1.
#[derive(Clone, Copy, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// The bytes around the start of a hit.
struct Place {
    position: Position,
    offset: usize,
    bytes: Vec<u8>,
}

impl Reader {
    pub fn new(scanner: Scanner) -> Self {
        Self {
            scanner,
            buffer: Vec::new(),
        }
    }

    /// Scans `input` to its end. `on_read` is told of each piece's length.
    pub fn scan(&mut self, input: &mut Input, on_read: impl Fn(usize)) -> Result<Scanned> {
        self.buffer.resize(BUFFER, 0);
        let mut window = Window::new(&mut self.buffer);
        on_read(window.fill(input)?.len());
        let report = if window.is_full() {
            let mut stream = self.scanner.stream();
            stream.push(window.bytes());
            while window.is_full() {
                window.slide(&stream.report());
                let piece = window.fill(input)?;
                on_read(piece.len());
                stream.push(piece);
            }
            stream.finish()
        } else {
            self.scanner.scan(window.bytes())
        };
        window.place_hits(&report, window.len);
        Ok(Scanned {
            report,
            len: window.offset + window.len,
            invalid_line: window.invalid_line,
            places: window.places,
        })
    }

    /// Places the hits of `scanned` from a second reading of its `input`.
    pub fn place_again(&mut self, input: &mut Input, scanned: &mut Scanned) -> Result<()> {
        let mut window = Window::new(&mut self.buffer);
        window.fill(input)?;
        while window.is_full() {
            window.slide(&scanned.report);
            window.fill(input)?;
        }
        window.place_hits(&scanned.report, window.len);
        scanned.places = window.places;
        Ok(())
    }
}

impl Scanned {
    /// The hits, in the order of the text.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |hit: Hit<'_>| match self.places.get(&hit.span().start) {
            Some(place) => place.finding(hit),
            None => Finding {
                evidence: Evidence::new(hit, &[], 0),
                location: None,
            },
        };
        self.report.hits().map(finding).collect()
    }

    /// Where the heaviest hit of the strongest passage is.
    pub fn strongest(&self) -> Option<Position> {
        Some(
            self.places
                .get(&self.report.strongest()?.span().start)?
                .position,
        )
    }

    /// Whether no hit came too late to be placed.
    pub fn is_placed(&self) -> bool {
        self.report
            .hits()
            .all(|hit| self.places.contains_key(&hit.span().start))
    }
}

impl Place {
    fn finding(&self, hit: Hit<'_>) -> Finding {
        let span = hit.span().start - self.offset..hit.span().end - self.offset;
        let matched = self.bytes.get(span.clone());
        Finding {
            evidence: Evidence::new(hit, &self.bytes, self.offset),
            location: Some(Location {
                start: self.position,
                end: matched.map(|matched| self.position.after(matched)),
                excerpt: Excerpt::new(&self.bytes, span),
            }),
        }
    }
}

impl Position {
    const START: Self = Self { line: 1, column: 1 };

    /// Where `bytes` end, if they start here.
    fn after(self, bytes: &[u8]) -> Self {
        match memchr::memrchr(b'\n', bytes) {
            Some(last) => Self {
                line: self.line + bytecount::count(bytes, b'\n'),
                column: 1 + bytecount::num_chars(&bytes[last + 1..]),
            },
            None => Self {
                column: self.column + bytecount::num_chars(bytes),
                ..self
            },
        }
    }
}

/// The part of the text that is in the buffer.
struct Window<'b> {
    buffer: &'b mut [u8],
    len: usize,
    /// Where the buffer starts in the text.
    offset: usize,
    position: Position,
    /// How much of the buffer is known to be UTF-8.
    valid: usize,
    invalid_line: Option<usize>,
    /// By the start of the hit.
    places: BTreeMap<usize, Place>,
}

impl<'b> Window<'b> {
    fn new(buffer: &'b mut [u8]) -> Self {
        Self {
            buffer,
            len: 0,
            offset: 0,
            position: Position::START,
            valid: 0,
            invalid_line: None,
            places: BTreeMap::new(),
        }
    }

    fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    fn is_full(&self) -> bool {
        self.len == self.buffer.len()
    }

    /// Reads until the buffer is full or the input ends, and gives the new bytes.
    fn fill(&mut self, input: &mut Input) -> Result<&[u8]> {
        let old = self.len;
        while !self.is_full() {
            match input.read(&mut self.buffer[self.len..])? {
                0 => break,
                read => self.len += read,
            }
        }
        if self.invalid_line.is_none() {
            self.validate();
        }
        Ok(&self.bytes()[old..])
    }

    fn validate(&mut self) {
        let Err(error) = simdutf8::compat::from_utf8(&self.bytes()[self.valid..]) else {
            self.valid = self.len;
            return;
        };
        self.valid += error.valid_up_to();
        let may_continue = error.error_len().is_none() && self.is_full();
        if !may_continue {
            self.invalid_line = Some(self.position.after(&self.bytes()[..self.valid]).line);
        }
    }

    /// Drops all but the last [`KEPT`] bytes.
    fn slide(&mut self, report: &Report) {
        self.place_hits(report, self.len - STREAM_LAG);
        if self.places.len() > 4 * Report::MAX_HITS {
            self.places
                .retain(|&start, _| report.hits().any(|hit| hit.span().start == start));
        }
        let dropped = self.len - KEPT;
        self.position = self.position.after(&self.buffer[..dropped]);
        self.buffer.copy_within(dropped..self.len, 0);
        self.offset += dropped;
        self.valid = self.valid.saturating_sub(dropped);
        self.len = KEPT;
    }

    /// Keeps the surroundings of each hit that starts in the first `until` bytes of the buffer.
    fn place_hits(&mut self, report: &Report, until: usize) {
        let (mut counted, mut position) = (0, self.position);
        let starts = BTreeSet::from_iter(report.hits().map(|hit| hit.span().start));
        for &start in starts.range(self.offset..=self.offset + until) {
            if self.places.contains_key(&start) {
                continue;
            }
            let at = start - self.offset;
            position = position.after(&self.buffer[counted..at]);
            counted = at;
            let from = at.saturating_sub(Excerpt::MARGIN);
            let bytes = self.buffer[from..self.len.min(at + Excerpt::REACH)].to_vec();
            self.places.insert(
                start,
                Place {
                    position,
                    offset: self.offset + from,
                    bytes,
                },
            );
        }
    }
}
