//! Which blocks of the window are to be read in full, and which hits need no such reading.

use std::collections::VecDeque;
use std::ops::Range;

use crate::rules::Rules;
use crate::scan::evidence::PASSAGE;
use crate::scan::gate::LEAD;
use crate::scan::read::{Match, STRETCH};
use crate::scan::simd::lanes::BLOCK;
use crate::scan::window::CAPACITY;

const BLOCKS: usize = CAPACITY / BLOCK + 1;

/// The most blobs that wait to be recorded. Any more are read.
const MAX_BLOBS: usize = 128;

pub struct Wanted {
    /// For each block, 1 if it is wanted. Bytes can be searched by the vector.
    blocks: [u8; BLOCKS],
    /// The blobs that glances found, in order. They need no reading unless something near them does.
    blobs: VecDeque<Match>,
}

impl Wanted {
    pub fn new() -> Self {
        Self {
            blocks: [0; _],
            blobs: VecDeque::with_capacity(MAX_BLOBS),
        }
    }

    pub fn clear(&mut self) {
        self.blocks.fill(0);
        self.blobs.clear();
    }

    pub fn add(&mut self, range: Range<usize>) {
        self.blocks[blocks(range)].fill(1);
    }

    /// Adds the passage of every match that may include one of these places.
    pub fn add_around(&mut self, places: Range<usize>) {
        self.add(around(places));
    }

    /// Whether [`add_around`](Self::add_around) would add nothing.
    pub fn has_around(&self, places: Range<usize>) -> bool {
        !self.blocks[blocks(around(places))].contains(&0)
    }

    /// Adds the start of a match, with the hits that may count together with it.
    pub fn add_passage(&mut self, start: usize) {
        self.add(start.saturating_sub(PASSAGE)..start + PASSAGE);
    }

    /// Adds each match, and for a directive its passage too.
    pub fn add_matches(&mut self, rules: &Rules, matches: &[Match]) {
        for found in matches {
            let start = found.range().start;
            match rules.tables().rules[usize::from(found.rule)].topic {
                true if found.is_blob && self.has_room_for(found) => self.blobs.push_back(*found),
                true => self.add(start..start),
                false => self.add_passage(start),
            }
        }
    }

    fn has_room_for(&self, blob: &Match) -> bool {
        self.blobs.len() < MAX_BLOBS && self.blobs.back().is_none_or(|last| last.end <= blob.start)
    }

    /// Takes the first blob in `range` that is far from all that is wanted. The others become wanted.
    pub fn take_lone_blob(&mut self, range: Range<usize>) -> Option<Match> {
        while let Some(blob) = self
            .blobs
            .pop_front_if(|blob| blob.range().start < range.end)
        {
            let Range { start, end } = blob.range();
            if start >= range.start
                && !self.blocks[blocks(start.saturating_sub(LEAD)..end)].contains(&1)
            {
                return Some(blob);
            }
            self.add(start..start);
        }
        None
    }

    /// The first wanted blocks of `range`, as many in a row as one reading takes.
    pub fn first_stretch(&self, range: Range<usize>) -> Option<Range<usize>> {
        let blocks = &self.blocks[range.start / BLOCK..range.end / BLOCK];
        let skipped = memchr::memchr(1, blocks)?;
        let most = blocks[skipped..].iter().take(STRETCH / BLOCK);
        let start = range.start + skipped * BLOCK;
        Some(start..start + most.take_while(|&&wanted| wanted == 1).count() * BLOCK)
    }

    /// Follows a window that drops its first `count` bytes.
    pub fn slide(&mut self, count: usize) {
        self.blocks.copy_within(count / BLOCK.., 0);
        self.blocks[BLOCKS - count / BLOCK..].fill(0);
        for blob in &mut self.blobs {
            (blob.start, blob.end) = (blob.start - count as u32, blob.end - count as u32);
        }
    }
}

fn around(places: Range<usize>) -> Range<usize> {
    places.start.saturating_sub(LEAD + PASSAGE)..places.end + PASSAGE
}

/// The blocks that hold `range` or its end.
fn blocks(range: Range<usize>) -> Range<usize> {
    range.start / BLOCK..BLOCKS.min(range.end / BLOCK + 1)
}
