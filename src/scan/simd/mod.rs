//! The choice of vector instructions, made when the program runs.

pub(super) mod lanes;
pub(super) mod masks;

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

/// What the kernels' tests share.
#[cfg(test)]
pub(super) mod testing {
    use super::{Level, Simd};

    pub fn levels() -> impl Iterator<Item = Level> {
        Simd::available().filter_map(Simd::level)
    }

    pub fn noise(seed: usize) -> u64 {
        let spread = (seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (spread ^ spread >> 29)
            .wrapping_mul(0xBF58_476D_1CE4_E5B9)
            .rotate_left(32)
    }
}
