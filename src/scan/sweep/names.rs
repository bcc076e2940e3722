//! Remembers the elements that recent tags named. That is quicker than finding where a name ends.

use crate::alphabet::key::first_eight;
use crate::alphabet::markup::{self, Element, MAX_TAG};

pub struct Names([Name; 256]);

/// The bytes after a `<` that decide its element, the first lowest, and the bits that they take.
#[derive(Clone, Copy)]
struct Name {
    bytes: u64,
    mask: u64,
    element: Element,
    end: u8,
}

impl Names {
    pub const NONE: Self = Self(
        [Name {
            bytes: 1,
            mask: 0,
            end: 0,
            element: Element::Unknown,
        }; _],
    );

    /// As [`markup::element`].
    #[inline(always)]
    pub fn element(&mut self, tag: &[u8; MAX_TAG]) -> (Element, u8) {
        let bytes = first_eight(&tag[1..]);
        let known = &mut self.0[((bytes as u32).wrapping_mul(0x9E37_7900) >> 24) as usize];
        if bytes & known.mask == known.bytes {
            return (known.element, known.end);
        }
        known.learn(tag)
    }
}

impl Name {
    #[inline(never)]
    fn learn(&mut self, tag: &[u8; MAX_TAG]) -> (Element, u8) {
        let (element, end) = markup::element(tag);
        // After a lone backslash, the next byte decides.
        if (2..=8).contains(&end) {
            let mask = u64::MAX >> (64 - 8 * end);
            *self = Self {
                bytes: first_eight(&tag[1..]) & mask,
                mask,
                end: end as u8,
                element,
            };
        }
        (element, end as u8)
    }
}
