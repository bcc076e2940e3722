//! Which blocks of the window are to be read in full.

use std::ops::Range;

use crate::rules::Rules;
use crate::scan::evidence::PASSAGE;
use crate::scan::gate::LEAD;
use crate::scan::read::{Match, STRETCH};
use crate::scan::simd::lanes::BLOCK;
use crate::scan::window::CAPACITY;

const BLOCKS: usize = CAPACITY / BLOCK + 1;

/// For each block, 1 if it is wanted. Bytes can be searched by the vector.
pub struct Wanted([u8; BLOCKS]);

impl Wanted {
    pub const NONE: Self = Self([0; _]);

    pub fn add(&mut self, range: Range<usize>) {
        self.0[blocks(range)].fill(1);
    }

    /// Adds the passage of every match that may include one of these places.
    pub fn add_around(&mut self, places: Range<usize>) {
        self.add(around(places));
    }

    /// Whether [`add_around`](Self::add_around) would add nothing.
    pub fn has_around(&self, places: Range<usize>) -> bool {
        !self.0[blocks(around(places))].contains(&0)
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
                true => self.add(start..start),
                false => self.add_passage(start),
            }
        }
    }

    /// The first wanted blocks of `range`, as many in a row as one reading takes.
    pub fn first_stretch(&self, range: Range<usize>) -> Option<Range<usize>> {
        let blocks = &self.0[range.start / BLOCK..range.end / BLOCK];
        let skipped = memchr::memchr(1, blocks)?;
        let most = blocks[skipped..].iter().take(STRETCH / BLOCK);
        let start = range.start + skipped * BLOCK;
        Some(start..start + most.take_while(|&&wanted| wanted == 1).count() * BLOCK)
    }

    /// Follows a window that drops its first `count` bytes.
    pub fn slide(&mut self, count: usize) {
        self.0.copy_within(count / BLOCK.., 0);
        self.0[BLOCKS - count / BLOCK..].fill(0);
    }
}

fn around(places: Range<usize>) -> Range<usize> {
    places.start.saturating_sub(LEAD + PASSAGE)..places.end + PASSAGE
}

/// The blocks that hold `range` or its end.
fn blocks(range: Range<usize>) -> Range<usize> {
    range.start / BLOCK..BLOCKS.min(range.end / BLOCK + 1)
}
