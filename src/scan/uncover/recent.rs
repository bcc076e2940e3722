//! Remembers what recent escapes and characters folded to. A text uses few, and uses them often.

use crate::alphabet::byte_table;
use crate::alphabet::key::first_eight;
use crate::scan::Disguises;
use crate::scan::buffer::filled;
use crate::scan::window::Utf8;

const SLOTS: usize = 1024;

/// Some bytes of input that fold to one character, whatever is around them.
#[derive(Clone, Copy)]
pub struct Folding {
    /// The bytes, the first lowest, and the bits that they take.
    source: u64,
    mask: u64,
    pub len: u8,
    pub folded: Utf8,
    pub disguises: Disguises,
    pub deliberate: bool,
}

pub struct Recent(Box<[Folding; SLOTS]>);

impl Recent {
    pub fn new() -> Self {
        let matches_nothing = Folding {
            source: 1,
            mask: 0,
            len: 0,
            folded: Utf8::of('\0'),
            disguises: Disguises::NONE,
            deliberate: false,
        };
        Self(filled(matches_nothing))
    }

    /// How the input that starts with these eight bytes folds, if that is known.
    #[inline(always)]
    pub fn get(&self, bytes: u64) -> Option<&Folding> {
        Some(&self.0[slot(bytes)]).filter(|known| bytes & known.mask == known.source)
    }

    /// Remembers that `len` bytes of `input` fold to `folded`, unless what follows could change that.
    #[inline]
    pub fn note(
        &mut self,
        input: &[u8],
        len: usize,
        folded: char,
        disguises: Disguises,
        deliberate: bool,
    ) {
        if len > 8 || matches!(folded, '\\' | '%' | '&' | '\x1B') {
            return;
        }
        // A numeric entity may leave out its semicolon.
        if input[len - 1] == b';' || !input[..len].contains(&b'#') {
            let (bytes, mask) = (first_eight(input), first(len as u32));
            self.0[slot(bytes)] = Folding {
                source: bytes & mask,
                mask,
                len: len as u8,
                folded: Utf8::of(folded),
                disguises,
                deliberate,
            };
        }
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
