//! Scratch memory for the scanner.

use std::ops::{Deref, DerefMut};

/// The size of a cache line. A vector that lies across two takes twice as long to store.
const LINE: usize = 64;

/// Zeros that start on a cache line. Only the pages that get used cost anything.
///
/// An aligned allocation would be written to at once, so this takes a little more and skips some.
pub struct Buffer<T, const LEN: usize> {
    items: Vec<T>,
    start: usize,
}

impl<T: Copy + Default, const LEN: usize> Buffer<T, LEN> {
    pub fn new() -> Self {
        let items = vec![T::default(); LEN + LINE];
        let start = items.as_ptr().align_offset(LINE).min(LINE);
        Self { items, start }
    }
}

impl<T, const LEN: usize> Deref for Buffer<T, LEN> {
    type Target = [T; LEN];

    #[inline(always)]
    fn deref(&self) -> &[T; LEN] {
        self.items[self.start..]
            .first_chunk()
            .expect("there is room after the start")
    }
}

impl<T, const LEN: usize> DerefMut for Buffer<T, LEN> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; LEN] {
        self.items[self.start..]
            .first_chunk_mut()
            .expect("there is room after the start")
    }
}

/// Zeros anywhere, which are quicker to reach one at a time.
pub fn zeroed<T: Copy + Default, const LEN: usize>() -> Box<[T; LEN]> {
    let zeros = vec![T::default(); LEN].try_into();
    zeros.unwrap_or_else(|_| unreachable!("the vector has that length"))
}
