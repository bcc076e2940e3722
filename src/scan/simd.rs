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

/// Tests on 64 bytes at once, which both kernels are written in.
pub(super) mod lanes {
    use fearless_simd::prelude::*;
    use fearless_simd::{i8x64, mask8x64, u8x64};

    pub const BLOCK: usize = 64;

    #[inline(always)]
    pub fn load<S: Simd>(simd: S, bytes: &[u8]) -> u8x64<S> {
        u8x64::from_slice(simd, &bytes[..BLOCK])
    }

    /// The bytes from `low` to `high`. One addition moves that range to the bottom of the signed bytes.
    #[inline(always)]
    pub fn within<S: Simd>(bytes: u8x64<S>, low: u8, high: u8) -> mask8x64<S> {
        let moved: i8x64<S> = (bytes + 0x80u8.wrapping_sub(low)).bitcast();
        moved.simd_lt((high - low + 1).wrapping_add(0x80) as i8)
    }

    #[inline(always)]
    pub fn letters<S: Simd>(bytes: u8x64<S>) -> mask8x64<S> {
        within(bytes | 0x20, b'a', b'z')
    }

    #[inline(always)]
    pub fn non_ascii<S: Simd>(bytes: u8x64<S>) -> mask8x64<S> {
        bytes.bitcast::<i8x64<S>>().simd_lt(0)
    }
}
