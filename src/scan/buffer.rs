//! Scratch memory for the scanner.

use std::ops::{Deref, DerefMut};

/// The size of a cache line. A vector that lies across two takes twice as long to store.
const LINE: usize = 64;

/// Items that start on a cache line. They are set aside at once, but written only as they are needed,
/// since a process that scans one result pays more for each page than for the scan.
pub struct Buffer<T> {
    items: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Buffer<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        let mut items = Vec::<T>::with_capacity(capacity + LINE);
        let start = Some(items.as_ptr().align_offset(LINE)).filter(|&start| start <= LINE);
        items.resize(start.unwrap_or(0), T::default());
        Self {
            start: items.len(),
            items,
        }
    }

    /// Makes it at least this long, within its capacity.
    #[inline(always)]
    pub fn grow_to(&mut self, len: usize) -> &mut [T] {
        if self.items.len() < self.start + len {
            self.items.resize(self.start + len, T::default());
        }
        self
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[self.start..]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[self.start..]
    }
}

/// An array that is made in place, not on the stack. Its known length can spare a bounds check.
pub fn filled<T: Copy, const LEN: usize>(item: T) -> Box<[T; LEN]> {
    let items = vec![item; LEN].try_into();
    items.unwrap_or_else(|_| unreachable!("the vector has that length"))
}
