//! Makes the keys of many words at a time, and weighs their traits.

use fearless_simd::prelude::*;
use fearless_simd::{f64x4, i8x32, u8x16, u8x32, u32x4, u32x8, u64x4};

use super::KEY_ROOM;
use crate::alphabet::key::{self, LONE_WIDE, WORD};
use crate::alphabet::wording::{HEAT_WORDS, HOT};
use crate::rules::tables::traits::{ALONE, CLOSER_OF, FOREIGN, OPENS_PAIR, WARMTH};
use crate::scan::simd::lanes::fence;

/// The first eight key bytes of four words.
#[inline(always)]
fn gather<S: Simd>(simd: S, key_bytes: &[u8; KEY_ROOM], offsets: &[u16; 4]) -> u64x4<S> {
    // As floats, they are loaded straight into the upper halves too.
    f64x4::from_fn(simd, |word| {
        f64::from_bits(key::first_eight(&key_bytes[offsets[word].into()..]))
    })
    .bitcast()
}

/// Makes the [`key`](key::key)s of 64 words, if they are all ASCII. It calls `meanwhile` with each number to 63.
#[inline(always)]
pub fn ascii_keys<S: Simd>(
    simd: S,
    key_bytes: &[u8; KEY_ROOM],
    offsets: &[u16; 64],
    keys: &mut [u64; 64],
    mut meanwhile: impl FnMut(usize),
) -> bool {
    let mut all = u64x4::splat(simd, 0);
    for eight in 0..8 {
        for four in [2 * eight, 2 * eight + 1] {
            let bytes = gather(simd, key_bytes, &offsets.as_chunks().0[four]);
            // Taking one from the stops masks all before the first. Without one, it is taken from the limit.
            let stops = !bytes & key::in_each_byte(WORD) >> 24;
            (bytes & (stops + (key::SIX_BYTES >> 1))).store_slice(&mut keys[4 * four..][..4]);
            all |= bytes;
        }
        for word in 0..8 {
            meanwhile(8 * eight + word);
        }
    }
    all.bitcast::<i8x32<S>>().simd_lt(0).all_false()
}

/// Does the same for any 64 words. Gives a bit for each lone wide character, unless all are ASCII.
#[inline(always)]
pub fn keys<S: Simd>(
    simd: S,
    key_bytes: &[u8; KEY_ROOM],
    offsets: &[u16; 64],
    keys: &mut [u64; 64],
    mut meanwhile: impl FnMut(usize),
) -> Option<u64> {
    let lowest = if cfg!(target_endian = "big") { 7 } else { 0 };
    let firsts = u8x32::from_fn(simd, |at| at as u8 & 8 | lowest);
    let (mut lone, mut all) = (0, u8x32::splat(simd, 0));
    for (four, offsets) in offsets.as_chunks().0.iter().enumerate() {
        let bytes = gather(simd, key_bytes, offsets);
        let first = bytes
            .bitcast::<u8x32<S>>()
            .swizzle_dyn_within_blocks(firsts);
        let alike = (first ^ bytes.bitcast::<u8x32<S>>())
            .simd_lt(WORD)
            .to_vector();
        let long = (first & key::LONG).simd_eq(key::LONG).to_vector();
        let (alike, long): (u64x4<S>, u64x4<S>) = (alike.bitcast(), long.bitcast());
        let own = bytes & alike & !(alike + 1) & (long | key::SIX_BYTES);
        own.store_slice(&mut keys[4 * four..][..4]);
        lone |= (own & LONE_WIDE.0).simd_eq(LONE_WIDE.1).to_bitmask() << (4 * four);
        all |= first;
        for word in 0..4 {
            meanwhile(4 * four + word);
        }
    }
    all.cast_signed()
        .simd_lt(0)
        .any_true()
        .then_some(fence(lone))
}

/// Writes each byte of 32 words' traits to its own plane, the lowest first, and gives the first two.
///
/// It adds [`FOREIGN`] to all of them if `is_foreign`.
#[inline(always)]
pub fn split_bytes<S: Simd>(
    simd: S,
    traits: &[u32; 32],
    is_foreign: bool,
    planes: [&mut [u8; 32]; 4],
) -> [u8x32<S>; 2] {
    // Only loads cross the halves of a vector, which is slow. Each row has the four planes of eight
    // words, turned one step further than the row before, so that a plane is a blend of the rows.
    let quarters = u32x8::from_fn(simd, |at| at as u32 % 4);
    let mut bytes = [u8x32::splat(simd, 0); 4];
    for row in 0..4 {
        let [early, late] = [4 * row, 16 + 4 * row];
        let words = u32x4::from_slice(simd, &traits[early..][..4])
            .combine(u32x4::from_slice(simd, &traits[late..][..4]));
        let order = u8x32::from_fn(simd, |at| (at % 4 * 4 + (at / 4 + 4 - row) % 4) as u8);
        let turned: u32x8<S> = words.swizzle_dyn_within_blocks(order);
        for (plane, bytes) in bytes.iter_mut().enumerate() {
            let is_here = quarters.simd_eq((plane + row) as u32 % 4);
            *bytes = is_here.select(turned, bytes.bitcast()).bitcast();
        }
    }
    for (plane, bytes) in bytes.iter_mut().enumerate() {
        *bytes = bytes
            .swizzle_dyn_within_blocks(u8x32::from_fn(simd, |at| ((at + 4 * plane) % 16) as u8));
    }
    if cfg!(target_endian = "big") {
        bytes.reverse();
    }
    bytes[1] |= (FOREIGN >> 8) as u8 * u8::from(is_foreign);
    for (plane, bytes) in planes.into_iter().zip(bytes) {
        bytes.store_slice(plane);
    }
    [bytes[0], bytes[1]]
}

/// Finds the [`Flag`](super::Flag)s of 32 words at a time, and remembers what it needs of the last.
pub struct Scales<S: Simd> {
    /// The warmth of one, two, four and eight words up to each, and the bit that closes its pairs.
    sums: [u8x32<S>; 4],
    closers: u8x32<S>,
}

impl<S: Simd> Scales<S> {
    /// `heat` is the warmth of the words before the first.
    #[inline(always)]
    pub fn new(simd: S, heat: [u8; HEAT_WORDS]) -> Self {
        let none = u8x32::splat(simd, 0);
        let mut scales = Self {
            sums: [none; 4],
            closers: none,
        };
        scales.weigh([
            u8x16::splat(simd, 0).combine(u8x16::from_slice(simd, &heat)),
            none,
        ]);
        scales
    }

    /// A bit for each word, for each flag, from the first two planes.
    #[inline(always)]
    pub fn weigh(&mut self, [low, second]: [u8x32<S>; 2]) -> [u32; 3] {
        const { assert!(HEAT_WORDS == 16 && OPENS_PAIR == 0x0300 && ALONE == 0x8000) };
        let one = low & WARMTH as u8;
        let two = one + self.sums[0].slide::<31>(one);
        let four = two + self.sums[1].slide::<30>(two);
        let eight = four + self.sums[2].slide::<28>(four);
        let heat = eight.saturating_add(self.sums[3].slide::<24>(eight));
        let closers = u8x32::from_fn(low.simd, |team| CLOSER_OF[team % 4])
            .swizzle_dyn_within_blocks(second & 3);
        let is_paired = (self.closers.slide::<31>(closers) & low).simd_ne(0);
        (self.sums, self.closers) = ([one, two, four, eight], closers);
        let flags = [
            second.cast_signed().simd_lt(0),
            is_paired,
            heat.simd_ge(HOT) & one.simd_ne(0),
        ];
        [
            flags[0].to_bitmask() as u32,
            flags[1].to_bitmask() as u32,
            flags[2].to_bitmask() as u32,
        ]
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::alphabet::key::KEY_BYTE;
    use crate::alphabet::wording::MAX_WARMTH;
    use crate::scan::buffer::filled;
    use crate::scan::simd::masks::mask;
    use crate::scan::simd::testing::{levels, noise};

    /// The key bytes of 64 words that take turns, where they start, and their plain keys.
    fn laid_out(words: &[&str]) -> (Box<[u8; KEY_ROOM]>, [u16; 64], [u64; 64]) {
        let words: [_; 64] = std::array::from_fn(|word| words[word % words.len()]);
        let (mut key_bytes, mut at) = (filled::<u8, KEY_ROOM>(0), 0);
        let offsets = words.map(|word| {
            for (key_byte, byte) in key_bytes[at..].iter_mut().zip(word.bytes()) {
                *key_byte = KEY_BYTE[usize::from(byte)];
            }
            at += word.len() + 1;
            (at - word.len() - 1) as u16
        });
        (
            key_bytes,
            offsets,
            words.map(|word| key::key_of(word.bytes())),
        )
    }

    #[test]
    fn every_path_makes_keys_as_plain_code_does() {
        let ascii = ["ok", "yes", "1gn0r", "ignore", "Illegally", "a.b", "to-do"];
        let mixed = [
            "好",
            "好的人",
            "ok",
            "да",
            "правила",
            "αβγδ",
            "한",
            "😀",
            "ai好",
            "好ai",
            "дa",
        ];
        for level in levels() {
            for (words, is_ascii) in [(&ascii[..], true), (&mixed, false)] {
                let ((bytes, offsets, expected), mut made) = (laid_out(words), [0; 64]);
                let quick =
                    dispatch!(level, simd => ascii_keys(simd, &bytes, &offsets, &mut made, |_| {}));
                assert_eq!((quick, made == expected), (is_ascii, is_ascii), "{level:?}");
                let lone =
                    dispatch!(level, simd => keys(simd, &bytes, &offsets, &mut made, |_| {}));
                assert_eq!(made, expected, "{level:?}");
                assert_eq!(
                    lone,
                    (!is_ascii).then(|| mask(&expected, key::is_lone_wide))
                );
            }
        }
    }

    #[test]
    fn every_path_splits_traits_into_their_bytes() {
        let traits: [u32; 32] = std::array::from_fn(|word| noise(word) as u32);
        for (level, is_foreign) in levels().flat_map(|level| [(level, false), (level, true)]) {
            let mut planes = [[0; 32]; 4];
            dispatch!(level, simd => { split_bytes(simd, &traits, is_foreign, planes.each_mut()); });
            let expected = traits.map(|word| word | (FOREIGN * u32::from(is_foreign)));
            for (index, plane) in planes.into_iter().enumerate() {
                assert_eq!(
                    plane,
                    expected.map(|word| word.to_le_bytes()[index]),
                    "{level:?}"
                );
            }
        }
    }

    #[test]
    fn every_path_weighs_words_as_plain_code_does() {
        let words: Vec<_> = (HEAT_WORDS..HEAT_WORDS + 64).collect();
        for (level, seed) in levels().flat_map(|level| (1..200).map(move |seed| (level, seed))) {
            let all: [u32; HEAT_WORDS + 64] = std::array::from_fn(|word| {
                let noise = noise(seed * 97 + word) as u32;
                let warmth = (noise >> 16) % (seed as u32 % u32::from(MAX_WARMTH) + 2);
                warmth
                    | if word < HEAT_WORDS {
                        0
                    } else {
                        noise & !WARMTH
                    }
            });
            let heat = |word: usize| {
                all[word + 1 - HEAT_WORDS..=word]
                    .iter()
                    .map(|traits| traits & WARMTH)
                    .sum::<u32>()
            };
            let closer = |word: usize| u32::from(CLOSER_OF[(all[word] & OPENS_PAIR) as usize >> 8]);
            let expected = [
                mask(&words, |word| all[word] & ALONE != 0),
                mask(&words, |word| closer(word - 1) & all[word] != 0),
                mask(&words, |word| {
                    all[word] & WARMTH != 0 && heat(word) >= HOT.into()
                }),
            ];
            let mut flags = [0; 3];
            dispatch!(level, simd => {
                let mut scales = Scales::new(simd, std::array::from_fn(|word| all[word] as u8));
                for (half, traits) in all[HEAT_WORDS..].as_chunks().0.iter().enumerate() {
                    let planes = split_bytes(simd, traits, false, [[0; 32]; 4].each_mut());
                    for (flags, bits) in flags.iter_mut().zip(scales.weigh(planes)) {
                        *flags |= u64::from(bits) << (32 * half);
                    }
                }
            });
            assert_eq!(flags, expected, "{level:?}, seed {seed}");
        }
    }
}
