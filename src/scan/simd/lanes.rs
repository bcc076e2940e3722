//! Tests on a vector of bytes, which the kernels are written in.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

/// How many bytes a kernel takes at a time, in as many vectors as that needs.
pub const BLOCK: usize = 64;

#[inline(always)]
pub fn load<S: Simd>(simd: S, bytes: &[u8]) -> S::u8s {
    S::u8s::from_slice(simd, &bytes[..S::u8s::LEN])
}

/// Keeps the compiler from moving work across a branch here. Without AVX-512 it would carry the
/// result of a comparison across one lane at a time, which is ten times slower than the kernel.
#[inline(always)]
pub fn fence<T>(value: T) -> T {
    std::hint::black_box(value)
}

/// The bytes from `low` to `high`. One addition moves that range to the bottom of the signed bytes.
#[inline(always)]
pub fn within<S: Simd>(bytes: S::u8s, low: u8, high: u8) -> S::mask8s {
    let moved = (bytes + 0x80u8.wrapping_sub(low)).cast_signed();
    moved.simd_lt((high - low + 1).wrapping_add(0x80) as i8)
}

#[inline(always)]
pub fn letters<S: Simd>(bytes: S::u8s) -> S::mask8s {
    within::<S>(bytes | 0x20, b'a', b'z')
}

/// `bytes` where `mask` is set, and zero elsewhere.
#[inline(always)]
pub fn only<S: Simd>(mask: S::mask8s, bytes: S::u8s) -> S::u8s {
    mask.to_vector().cast_unsigned() & bytes
}

#[inline(always)]
pub fn top_bit<S: Simd>(bytes: S::u8s) -> S::mask8s {
    bytes.cast_signed().simd_lt(0)
}

/// The entry of `table` for each of these numbers under 16.
#[inline(always)]
pub fn look_up<S: Simd, V: SimdBase<S, Block = u8x16<S>, ByteVector = V>>(
    simd: S,
    table: &[u8; 16],
    numbers: V,
) -> V {
    V::block_splat(u8x16::from_slice(simd, table)).swizzle_dyn_within_blocks(numbers)
}

/// The lanes with their lowest bytes first in memory, or back.
#[inline(always)]
pub fn little_endian<S: Simd, V: SimdInt<S>>(lanes: V) -> V {
    if cfg!(target_endian = "big") {
        lanes.swap_bytes()
    } else {
        lanes
    }
}

/// The full-width punctuation marks, given each byte with the two after it. Folding leaves them alone.
#[inline(always)]
pub fn fullwidth_marks<S: Simd>([first, second, third]: [S::u8s; 3]) -> S::mask8s {
    first.simd_eq(0xEF)
        & second.simd_eq(0xBC)
        & (within::<S>(third, 0x81, 0x8F) | within::<S>(third, 0x9A, 0x9F))
}

/// Asks for the memory at `address` to be fetched into the cache. Any address is harmless.
#[inline(always)]
pub fn prefetch<S: Simd>(simd: S, address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch(sse2: Sse2, address: *const u8) {
                _mm_prefetch::<_MM_HINT_T1>(address.cast());
            }
        );
        if let Some(sse2) = simd.level().as_sse2() {
            fetch(sse2, address);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, address);
}
