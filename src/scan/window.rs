//! A sliding window of folded text, and the way back from it to the input.

use std::ops::Range;

use super::Disguises;
use super::simd::lanes::BLOCK;

/// The most folded text that a window holds.
pub const CAPACITY: usize = 40 * 1024;
/// How much past the end whole vector stores and loads may reach.
pub const PADDING: usize = 256;

/// A piece of input that was not copied as it was.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    /// Where its replacement stands in the window.
    pub at: u32,
    pub change: Change,
    pub source_start: usize,
    pub source_end: usize,
}

/// The length of a replacement, and what it undid.
#[derive(Clone, Copy, Debug)]
#[repr(align(4))]
pub struct Change {
    pub len: u8,
    /// Whether nobody writes so except to hide something.
    pub deliberate: bool,
    pub disguises: Disguises,
}

impl Edit {
    fn end(&self) -> usize {
        self.at as usize + usize::from(self.change.len)
    }
}

/// What stands for one character in the window: up to four bytes.
#[derive(Clone, Copy)]
pub struct Utf8 {
    /// The first lowest.
    bytes: u32,
    len: u8,
}

impl Utf8 {
    pub fn len(self) -> u8 {
        self.len
    }

    pub fn first(self) -> u8 {
        self.bytes as u8
    }

    #[inline(always)]
    pub fn of(c: char) -> Self {
        let mut bytes = [0; 4];
        let len = c.encode_utf8(&mut bytes).len() as u8;
        Self {
            bytes: u32::from_le_bytes(bytes),
            len,
        }
    }

    #[inline(always)]
    pub fn raw(raw: &[u8]) -> Self {
        let bytes = std::array::from_fn(|index| raw.get(index).copied().unwrap_or(0));
        Self {
            bytes: u32::from_le_bytes(bytes),
            len: raw.len() as u8,
        }
    }
}

pub struct Window {
    /// The text, and room after it that grows as it is needed.
    pub bytes: Vec<u8>,
    pub len: usize,
    /// How much folded text has slid out.
    pub base: usize,
    /// The input offset of the window's first byte.
    source_base: usize,
    edits: Vec<Edit>,
    /// How many zero-width characters the last byte stands for, and whether smuggled text goes on.
    pub zero_widths: u32,
    pub smuggling: bool,
}

impl Window {
    pub fn new() -> Self {
        // Each edit has a byte of its own, or follows a copied one.
        let edits = Vec::with_capacity(CAPACITY + 1);
        Self {
            bytes: Vec::with_capacity(CAPACITY + PADDING),
            len: 0,
            base: 0,
            source_base: 0,
            edits,
            zero_widths: 0,
            smuggling: false,
        }
    }

    pub fn clear(&mut self) {
        (self.len, self.base, self.source_base) = (0, 0, 0);
        (self.zero_widths, self.smuggling) = (0, false);
        self.edits.clear();
    }

    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Gets ready to take `len` more bytes, which must fit.
    pub fn reserve(&mut self, len: usize) {
        self.bytes
            .resize(self.bytes.len().max(self.len + len + PADDING), 0);
    }

    /// The text that was copied after the last edit.
    pub fn copied(&self) -> &[u8] {
        &self.text()[self.edits.last().map_or(0, Edit::end)..]
    }

    #[inline(always)]
    pub fn end(&mut self) -> End<'_> {
        End {
            bytes: &mut self.bytes,
            len: self.len,
            window_len: &mut self.len,
            edits: &mut self.edits,
        }
    }

    /// Clears what lies past the text, so that the sweep finds nothing there.
    pub fn pad(&mut self) {
        self.reserve(0);
        self.bytes[self.len..][..PADDING].fill(0);
    }

    /// Appends one character of input as it is.
    pub fn copy(&mut self, c: Utf8) {
        self.end().put(c);
    }

    /// Appends `bytes` in place of the input at `source`.
    #[inline(always)]
    pub fn replace(
        &mut self,
        source: Range<usize>,
        bytes: Utf8,
        disguises: Disguises,
        deliberate: bool,
    ) {
        match self.last_edit() {
            Some(last) if bytes.len == 0 => last.source_end = source.end,
            _ => self.end().push(
                source,
                Change {
                    len: bytes.len,
                    deliberate,
                    disguises,
                },
                bytes,
            ),
        }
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
            (
                all | edit.change.disguises,
                deliberate | edit.change.deliberate,
            )
        })
    }
}

/// The end of a window, for appending. It keeps its place in a register, and hands it back when dropped.
pub struct End<'w> {
    bytes: &'w mut [u8],
    len: usize,
    window_len: &'w mut usize,
    edits: &'w mut Vec<Edit>,
}

impl End<'_> {
    /// Appends the first `len` bytes of `input` as they are.
    #[inline(always)]
    pub fn extend(&mut self, input: &[u8], len: usize) {
        // Escapes come close together, and a copy of a fixed size is far quicker than a call.
        match input.first_chunk::<BLOCK>() {
            Some(block) if len <= BLOCK => self.bytes[self.len..][..BLOCK].copy_from_slice(block),
            _ => self.bytes[self.len..][..len].copy_from_slice(&input[..len]),
        }
        self.len += len;
    }

    /// Appends `bytes` in place of the input at `source`, as an edit of its own.
    #[inline(always)]
    pub fn push(&mut self, source: Range<usize>, change: Change, bytes: Utf8) {
        self.edits.push(Edit {
            at: self.len as u32,
            change,
            source_start: source.start,
            source_end: source.end,
        });
        self.put(bytes);
    }

    #[inline(always)]
    fn put(&mut self, c: Utf8) {
        self.bytes[self.len..][..4].copy_from_slice(&c.bytes.to_le_bytes());
        self.len += usize::from(c.len);
    }
}

impl Drop for End<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.window_len = self.len;
    }
}
