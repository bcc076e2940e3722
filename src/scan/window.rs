//! A sliding window of folded text, and the way back from it to the input.

use std::ops::Range;

use super::Disguises;

/// The most folded text that a window holds.
pub const CAPACITY: usize = 20 * 1024;
/// Room past the end for whole vector stores and loads.
const PADDING: usize = 256;

/// A piece of input that was not copied as it was.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    /// Where its replacement stands in the window, and how long that is.
    pub at: u32,
    pub len: u8,
    /// Whether nobody writes so except to hide something.
    pub deliberate: bool,
    pub disguises: Disguises,
    pub source_start: usize,
    pub source_end: usize,
}

impl Edit {
    fn end(&self) -> usize {
        self.at as usize + usize::from(self.len)
    }
}

pub struct Window {
    pub bytes: Box<[u8; CAPACITY + PADDING]>,
    pub len: usize,
    /// How much folded text has slid out.
    pub base: usize,
    /// The input offset of the window's first byte.
    source_base: usize,
    edits: Vec<Edit>,
}

impl Window {
    pub fn new() -> Self {
        // Each edit has a byte of its own, or follows a copied one.
        let edits = Vec::with_capacity(CAPACITY + 1);
        Self {
            bytes: super::zeroed(),
            len: 0,
            base: 0,
            source_base: 0,
            edits,
        }
    }

    pub fn clear(&mut self) {
        (self.len, self.base, self.source_base) = (0, 0, 0);
        self.edits.clear();
    }

    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Clears what lies past the text, so that the sweep finds nothing there.
    pub fn pad(&mut self) {
        self.bytes[self.len..][..PADDING].fill(0);
    }

    /// Appends one character of input as it is.
    #[inline(always)]
    pub fn copy(&mut self, bytes: &[u8]) {
        // One character at most: a call to `memcpy` would cost more than it.
        let room = &mut self.bytes[self.len..][..4];
        room.iter_mut()
            .zip(bytes)
            .for_each(|(slot, &byte)| *slot = byte);
        self.len += bytes.len();
    }

    /// Appends `bytes` in place of the input at `source`.
    #[inline(always)]
    pub fn replace(
        &mut self,
        source: Range<usize>,
        bytes: &[u8],
        disguises: Disguises,
        deliberate: bool,
    ) {
        let at = self.len as u32;
        match self.last_edit().filter(|_| bytes.is_empty()) {
            Some(last) => last.source_end = source.end,
            None => self.edits.push(Edit {
                at,
                len: bytes.len() as u8,
                deliberate,
                disguises,
                source_start: source.start,
                source_end: source.end,
            }),
        }
        self.copy(bytes);
    }

    /// The last edit, if nothing was copied after it.
    pub fn last_edit(&mut self) -> Option<&mut Edit> {
        self.edits.last_mut().filter(|edit| edit.end() == self.len)
    }

    /// Takes back the text from `len` on.
    pub fn truncate(&mut self, len: usize) {
        while self.edits.pop_if(|edit| edit.at as usize >= len).is_some() {}
        self.len = len;
    }

    /// Drops the first `count` bytes.
    pub fn slide(&mut self, count: usize) {
        let gone = self
            .edits
            .partition_point(|edit| (edit.at as usize) < count);
        // An edit may straddle the cut; only the offsets after it matter, so this may wrap.
        self.source_base = match gone.checked_sub(1).map(|last| self.edits[last]) {
            Some(edit) => (edit.source_end + count).wrapping_sub(edit.end()),
            None => self.source_base.wrapping_add(count),
        };
        self.edits.drain(..gone);
        self.edits
            .iter_mut()
            .for_each(|edit| edit.at -= count as u32);
        self.bytes.copy_within(count..self.len, 0);
        self.len -= count;
        self.base += count;
    }

    /// The input that became `range`.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        let edit_before = |at: usize| {
            self.edits[..self.edits.partition_point(|edit| (edit.at as usize) < at)].last()
        };
        let start = match edit_before(range.start + 1) {
            Some(edit) if range.start < edit.end() => edit.source_start,
            Some(edit) => edit.source_end + (range.start - edit.end()),
            None => self.source_base.wrapping_add(range.start),
        };
        let end = match edit_before(range.end) {
            Some(edit) => edit.source_end + range.end.saturating_sub(edit.end()),
            None => self.source_base.wrapping_add(range.end),
        };
        start..end
    }

    /// How `range` was disguised, and whether deliberately.
    pub fn disguises(&self, range: Range<usize>) -> (Disguises, bool) {
        let first = self
            .edits
            .partition_point(|edit| (edit.at as usize) < range.start);
        let edits = self.edits[first..]
            .iter()
            .take_while(|edit| (edit.at as usize) < range.end);
        edits.fold((Disguises::NONE, false), |(all, deliberate), edit| {
            (all | edit.disguises, deliberate | edit.deliberate)
        })
    }
}
