//! The inner loops. Each takes a run of steps of one recursion: weigh a vector by a signal's emissions, then
//! multiply it by a matrix. Sums and maxima, forward and backward, all have that shape.
//!
//! A vector is either one sequence's, an entry for each state, or that of a sequence in every SIMD lane, a whole
//! SIMD vector for each state.

mod backtrack;
#[cfg(feature = "arrays")]
mod draw;
#[cfg(feature = "arrays")]
mod export;
pub(crate) mod factored;
mod machine;
mod recursion;
mod stored;
#[cfg(feature = "arrays")]
mod tally;
mod unrolled;
mod wide;

pub(crate) use backtrack::{Backtrack, best_source, score_silent_states};
pub(crate) use machine::Emissions;
pub(crate) use recursion::Watch;
pub use unrolled::Unrolled;
pub(crate) use wide::{wide_product, wide_step};
#[cfg(feature = "arrays")]
pub(crate) use {draw::Draw, export::export_lanes, tally::Tally};

use crate::model::tables::{Matrix, OVERHANG, SCORE_INTERVAL};
use crate::number::Total;
use crate::number::float::Float;
use crate::number::simd::Processor;

/// The most steps in one run.
pub(crate) const CHUNK: usize = 128;

/// For each step of a chunk, the row of the emission table that it uses.
pub(crate) type Codes = [u32; CHUNK];

/// The room that a kernel needs beside a vector of this length.
pub(crate) const fn scratch_len(vector_len: usize) -> usize {
    2 * vector_len + 2 * OVERHANG
}

/// The range in which scaled arithmetic is known to lose nothing. A run stops being trusted once an entry leaves it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds<F> {
    pub floor: F,
    pub ceiling: F,
    /// An entry equal to this may lie below the floor: 0 where a 0 cannot have come from underflow, otherwise -1.
    pub excused: F,
    /// The exponent that rescaling gives the greatest entry.
    pub top: i32,
    /// Steps that are multiples of this power of two start by rescaling.
    pub interval: usize,
}

impl<F: Float> Bounds<F> {
    /// For a model's own tables, where no step multiplies an entry by less than `least_factor`, except by 0.
    #[inline]
    pub fn plain(least_factor: f64, interval: usize) -> Self {
        Self::from_least(F::from_f64(least_factor), interval)
    }

    #[inline]
    pub fn from_least(least_factor: F, interval: usize) -> Self {
        Self::with_exact_zeros(least_factor >= F::power_of_two(F::LEAST_EXPONENT - F::FLOOR + 1), interval)
    }

    #[inline]
    pub fn with_exact_zeros(zeros_are_exact: bool, interval: usize) -> Self {
        Bounds {
            floor: F::power_of_two(F::FLOOR),
            ceiling: F::MAX,
            excused: if zeros_are_exact { F::ZERO } else { F::ZERO - F::ONE },
            top: F::TOP,
            interval,
        }
    }

    /// For sums of logarithms, which cannot underflow.
    #[inline]
    pub fn scores() -> Self {
        Bounds::plain(0.0, SCORE_INTERVAL)
    }
}

/// For each step, its forward vector and the next step's backward one, both with their emissions, in cells.
#[derive(Debug, Default)]
pub(crate) struct Pairs<'a, F> {
    pub floats: &'a mut [F],
    /// Where the two start.
    pub starts: [usize; 2],
    /// 0 where cells lie side by side.
    pub cell_stride: usize,
    pub step_stride: usize,
}

/// A run of steps within one chunk.
#[derive(Debug)]
pub struct Run<'a, F> {
    pub(crate) processor: Processor,
    pub(crate) in_lanes: bool,
    pub(crate) matrix: Matrix<'a, F>,
    pub(crate) emissions: Emissions<'a, F>,
    /// The first step's number, which decides where rescaling happens.
    pub(crate) first: usize,
    pub(crate) steps: usize,
    pub(crate) bounds: Bounds<F>,
    pub(crate) vector: &'a mut [F],
    pub(crate) scratch: &'a mut [F],
    /// A row as long as `vector` for each step, or nothing.
    pub(crate) trellis: &'a mut [F],
    /// Whether those rows include their own step's emission.
    pub(crate) stores_weighed: bool,
    /// Smoothing leaves the two factors of each transition's posterior here, unless it is empty.
    pub(crate) pairs: Pairs<'a, F>,
    /// With a trellis of sums: each lane's factor for each rescaling since step 0.
    pub(crate) factors: &'a mut [F],
    /// What rescaling has taken out of each lane: an exponent of 2 from sums, a logarithm from maxima.
    pub(crate) shifts: &'a mut [Total],
    /// Gains a bit for each lane that leaves its bounds or becomes impossible.
    pub(crate) failed: u32,
}

/// Takes the steps of a run. Outside lanes it stops before a failure, and returns the number of steps taken.
pub(crate) type Kernel<F> = fn(&mut Run<'_, F>) -> usize;

/// The kernels for sums of products.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sums<F> {
    /// Takes P(state, signals before it) onward, and leaves each step's in the trellis.
    pub forward: Kernel<F>,
    /// Takes P(signals from here on | state) back, last step first, and turns the trellis into posteriors.
    pub smooth: Kernel<F>,
    /// Whether one sequence's vector needs no padding.
    pub is_compact: bool,
}

/// A model's kernels.
#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    /// `None` where the model never computes in that type.
    pub(crate) singles: Option<Sums<f32>>,
    pub(crate) doubles: Option<Sums<f64>>,
    /// Takes the best paths' scores onward, and leaves each step's, emission included, in the trellis.
    pub(crate) maximize: Kernel<f64>,
    pub(crate) is_compact: bool,
}

/// Picks out a float type's kernels.
pub trait KernelFloat: Float {
    #[doc(hidden)]
    #[allow(private_interfaces, reason = "the method is of no use outside this crate")]
    fn sums(kernels: &Kernels) -> Option<Sums<Self>>;
}

#[allow(private_interfaces, reason = "as on the trait")]
impl KernelFloat for f32 {
    #[inline(always)]
    fn sums(kernels: &Kernels) -> Option<Sums<f32>> {
        kernels.singles
    }
}

#[allow(private_interfaces, reason = "as on the trait")]
impl KernelFloat for f64 {
    #[inline(always)]
    fn sums(kernels: &Kernels) -> Option<Sums<f64>> {
        kernels.doubles
    }
}
