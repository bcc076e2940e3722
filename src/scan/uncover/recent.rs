//! Remembers what recent escapes and characters folded to. A text uses few, and uses them often.

use super::escape;
use super::kernel::is_mixable;
use crate::alphabet::byte_table;
use crate::alphabet::key::first_eight;
use crate::scan::Disguises;
use crate::scan::buffer::filled;
use crate::scan::window::{Change, Utf8};

const SLOTS: usize = 1024;

/// A byte that goes on with no character, and one that starts a letter with look-alikes.
const STRAY: u8 = 1;
const MIXABLE: u8 = 2;
/// What may follow the introducer of an escape.
const NAME: u8 = 4;
const OPENER: u8 = 8;

static KINDS: [u8; 256] = byte_table!(byte => match byte {
    0x80..0xC0 => STRAY,
    b'#' | b'[' => OPENER,
    _ if byte.is_ascii_alphanumeric() => NAME,
    _ if is_mixable(byte) => MIXABLE,
    _ => 0,
});

/// Some bytes of input and what they fold to.
#[derive(Clone, Copy)]
pub struct Folding {
    /// The bytes, the first lowest, and the bits that they take.
    source: u64,
    mask: u64,
    pub len: u8,
    pub folded: Utf8,
    pub change: Change,
    /// The [`KINDS`] of next byte with which it may fold otherwise, or leave more to fold.
    wary_of: u8,
}

pub struct Recent(Box<[Folding; SLOTS]>);

impl Recent {
    pub fn new() -> Self {
        let matches_nothing = Folding {
            source: 1,
            mask: 0,
            len: 0,
            folded: Utf8::of('\0'),
            change: Change {
                len: 0,
                deliberate: false,
                disguises: Disguises::NONE,
            },
            wary_of: 0,
        };
        Self(filled(matches_nothing))
    }

    /// How the start of `input` folds, if that is known and the kernel has listed all that folds next.
    #[inline(always)]
    pub fn get(&self, input: &[u8]) -> Option<&Folding> {
        let head: &[u8; 16] = input.first_chunk()?;
        let bytes = first_eight(head);
        let known = &self.0[slot(bytes)];
        let len = usize::from(known.len % 16);
        let doubts = KINDS[usize::from(head[len])] & known.wary_of;
        let is_clear = doubts == 0
            || doubts == NAME && known.folded.first() == b'&' && !escape::is_name(&input[len..]);
        (bytes & known.mask == known.source && is_clear).then_some(known)
    }

    /// Remembers that `len` bytes of `input` fold to `folded`, unless what follows could change that.
    #[inline(always)]
    pub fn note(&mut self, input: &[u8], len: usize, change: Change, folded: Utf8) {
        // A numeric entity may leave out its semicolon.
        if len > 8 || input[len - 1] != b';' && input[..len].contains(&b'#') {
            return;
        }
        let (bytes, mask) = (first_eight(input), first(len as u32));
        self.0[slot(bytes)] = Folding {
            source: bytes & mask,
            mask,
            len: len as u8,
            folded,
            change,
            wary_of: STRAY
                | match folded.first() {
                    b'\\' | b'%' | b'&' | b'\x1B' => NAME | OPENER,
                    letter if letter.is_ascii_alphabetic() => MIXABLE,
                    _ => 0,
                },
        };
    }
}

/// The bits of the first `len` bytes.
const fn first(len: u32) -> u64 {
    u64::MAX >> (64 - 8 * len)
}

/// Hashes as many bytes as the first two make likely to belong together.
#[inline(always)]
fn slot(bytes: u64) -> usize {
    static BY_FIRST: [u64; 256] = byte_table!(byte => match byte {
        b'\\' | b'&' => first(6),
        0xC0..0xE0 => first(2),
        0xF0.. => first(4),
        _ => first(3),
    });
    static BY_SECOND: [u64; 256] = byte_table!(byte => match byte {
        b'n' | b'r' | b't' => first(2),
        b'u' => first(6),
        b'#' => first(5),
        _ => first(4),
    });
    let [lead, second, ..] = bytes.to_le_bytes();
    let telling = bytes & BY_FIRST[usize::from(lead)] & BY_SECOND[usize::from(second)];
    (telling.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOTS.ilog2())) as usize
}
