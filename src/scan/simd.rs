//! The choice of vector instructions, made when the program runs.

use fearless_simd::Level;

/// The vector instructions that a scanner uses. Every choice gives the same reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    /// Any processor: NEON on Arm, 128-bit SSE on x86-64, plain code elsewhere.
    Portable,
    /// x86-64 with AVX2.
    Avx2,
    /// x86-64 with AVX-512, as on Ice Lake, Zen 4 and later.
    Avx512,
}

impl Simd {
    /// The choices that this processor has, the fastest last.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Portable, Self::Avx2, Self::Avx512]
            .into_iter()
            .filter(|simd| simd.level().is_some())
    }

    #[cfg(target_arch = "x86_64")]
    pub(crate) fn level(self) -> Option<Level> {
        let best = Level::new();
        match self {
            Self::Portable => Some(best.as_sse4_2().map_or(Level::baseline(), Level::Sse4_2)),
            Self::Avx2 => best.as_avx2().map(Level::Avx2),
            Self::Avx512 => best.as_avx512().map(Level::Avx512),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub(crate) fn level(self) -> Option<Level> {
        (self == Self::Portable).then(Level::new)
    }
}

/// Tests on a vector of bytes, which the kernels are written in.
pub(super) mod lanes {
    use fearless_simd::prelude::*;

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
}
