//! Chooses the instruction set at run time.

use super::float::Float;
use super::vector::{Doubles, Vector};
use core::sync::atomic::{AtomicU8, Ordering};
use fearless_simd::{Level, Simd};

/// A ceiling on the vector instructions in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SimdLevel {
    /// What every processor of the target has: SSE2, NEON or wasm's `simd128`, or else no SIMD.
    Baseline,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512, as on Ice Lake, Zen 4 and later.
    Avx512,
}

static CEILING: AtomicU8 = AtomicU8::new(SimdLevel::Avx512 as u8);

/// Keeps all later calls, in every thread, at or below `ceiling`, and returns the level that they will use.
///
/// Without this, Kronmark uses the best level that the processor has.
pub fn limit_simd(ceiling: SimdLevel) -> SimdLevel {
    CEILING.store(ceiling as u8, Ordering::Relaxed);
    Processor::current().level()
}

/// The instruction set of one call. It is read once, since a buffer's layout depends on it.
#[derive(Clone, Copy, Debug)]
pub struct Processor(Level);

/// As [`Task`], for work that needs `ln`, or is only done in `f64`.
pub(crate) trait DoublesTask {
    type Output;

    fn run<V: Doubles>(self, token: V::Token) -> Self::Output;
}

/// Work that is compiled once for each instruction set.
pub(crate) trait Task<F: Float> {
    type Output;

    /// `Widest` is the processor's own vector, and `Row` the same but no wider than a block.
    fn run<Widest, Row>(self, token: Widest::Token) -> Self::Output
    where
        Widest: Vector<Float = F>,
        Row: Vector<Float = F, Token = Widest::Token>;
}

impl Processor {
    /// Runs work on the widest vectors of `f64`s.
    #[inline]
    pub(crate) fn run_doubles<T: DoublesTask>(self, task: T) -> T::Output {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        return match (self.0, self.0.as_sse2()) {
            #[cfg(any(feature = "std", target_feature = "avx2"))]
            (Level::Avx512(simd), _) => simd.vectorize(
                #[inline(always)]
                || task.run::<fearless_simd::f64x8<_>>(simd),
            ),
            #[cfg(any(feature = "std", target_feature = "avx2"))]
            (Level::Avx2(simd), _) => simd.vectorize(
                #[inline(always)]
                || task.run::<fearless_simd::f64x4<_>>(simd),
            ),
            (_, simd) => task.run::<fearless_simd::f64x2<_>>(simd.expect("the target has SSE2")),
        };
        #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
        fearless_simd::dispatch!(self.0, simd => task.run::<fearless_simd::f64x2<_>>(simd))
    }

    /// How many floats fit in a vector.
    pub(crate) fn width<F>(self) -> usize {
        (16 << self.level() as usize) / size_of::<F>()
    }
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
impl Processor {
    #[inline]
    pub(crate) fn current() -> Processor {
        // Without `std` the level is fixed by the build, and no code is compiled for those above it.
        let best = Level::try_detect().filter(|_| cfg!(feature = "std")).unwrap_or(Level::baseline());
        let limited = match CEILING.load(Ordering::Relaxed) {
            0 => best.as_sse2().map(Level::Sse2),
            1 => best.as_avx2().map(Level::Avx2),
            _ => None,
        };
        Processor(limited.unwrap_or(best))
    }

    fn level(self) -> SimdLevel {
        match self.0 {
            Level::Avx512(_) => SimdLevel::Avx512,
            Level::Avx2(_) => SimdLevel::Avx2,
            _ => SimdLevel::Baseline,
        }
    }

    /// SSE4.2 adds nothing for floats, so it shares the SSE2 code.
    #[inline]
    pub(crate) fn run<F: Float, T: Task<F>>(self, task: T) -> T::Output {
        match (self.0, self.0.as_sse2()) {
            #[cfg(any(feature = "std", target_feature = "avx2"))]
            (Level::Avx512(simd), _) => vectorize::<_, F::Bits512<_>, F::Block<_>, F, T>(simd, task),
            #[cfg(any(feature = "std", target_feature = "avx2"))]
            (Level::Avx2(simd), _) => vectorize::<_, F::Bits256<_>, F::Bits256<_>, F, T>(simd, task),
            (_, Some(simd)) => vectorize::<_, F::Bits128<_>, F::Bits128<_>, F, T>(simd, task),
            (_, None) => unreachable!("the target has SSE2"),
        }
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
impl Processor {
    #[inline]
    pub(crate) fn current() -> Processor {
        Processor(Level::baseline())
    }

    fn level(self) -> SimdLevel {
        SimdLevel::Baseline
    }

    #[inline]
    pub(crate) fn run<F: Float, T: Task<F>>(self, task: T) -> T::Output {
        fearless_simd::dispatch!(self.0, simd => vectorize::<_, F::Bits128<_>, F::Bits128<_>, F, T>(simd, task))
    }
}

#[inline(always)]
fn vectorize<S, Widest, Row, F, T>(simd: S, task: T) -> T::Output
where
    S: Simd,
    Widest: Vector<Float = F, Token = S>,
    Row: Vector<Float = F, Token = S>,
    F: Float,
    T: Task<F>,
{
    simd.vectorize(
        #[inline(always)]
        || task.run::<Widest, Row>(simd),
    )
}
