//! Kernels for few states, whose steps are unrolled and keep the vectors in registers.

use super::machine::{FORWARD, MAXIMIZE, Machine, SMOOTH};
use super::recursion::recurse;
use super::{Kernel, Kernels, Run, Sums, stored};
use crate::model::tables::BLOCK;
use crate::number::float::Float;
use crate::number::simd::Task;
use crate::number::vector::Vector;
use core::marker::PhantomData;

/// The steps of a model with `N` states, written out by the compiler.
pub trait Unrolled<const N: usize> {
    /// Whether one sequence runs faster through these steps, on plain floats, than with its states across a vector.
    const IS_SCALAR: bool;

    /// The row vector times the transition matrix.
    fn forward<V: Vector>(vector: &[V; N]) -> [V; N];
    /// The transition matrix times the column vector.
    fn backward<V: Vector>(vector: &[V; N]) -> [V; N];
    /// For each state, the greatest sum of a score and the logarithm of the transition from its state.
    fn maximize<V: Vector>(scores: &[V; N]) -> [V; N];
}

/// The steps of a model with `N` states, whose numbers are either in the code or in `weights`.
trait Steps<const N: usize> {
    const IS_SCALAR: bool;

    fn take<V: Vector, const KIND: u8>(weights: &[[V::Float; BLOCK]], vector: &[V; N]) -> [V; N];
}

struct Written<U>(PhantomData<U>);

impl<U: Unrolled<N>, const N: usize> Steps<N> for Written<U> {
    const IS_SCALAR: bool = U::IS_SCALAR;

    #[cfg_attr(optimized, inline(always))]
    fn take<V: Vector, const KIND: u8>(_: &[[V::Float; BLOCK]], vector: &[V; N]) -> [V; N] {
        if const { KIND == FORWARD } {
            U::forward(vector)
        } else if const { KIND == SMOOTH } {
            U::backward(vector)
        } else {
            U::maximize(vector)
        }
    }
}

/// A dense matrix with a block to a row, read from memory.
#[cfg(feature = "arrays")]
struct Loaded;

#[cfg(feature = "arrays")]
impl<const N: usize> Steps<N> for Loaded {
    const IS_SCALAR: bool = N <= 5;

    #[cfg_attr(optimized, inline(always))]
    fn take<V: Vector, const KIND: u8>(weights: &[[V::Float; BLOCK]], vector: &[V; N]) -> [V; N] {
        let (weights, token, mut next) = (&weights[..N], vector[0].proof(), *vector);
        for (target, next) in next.iter_mut().enumerate() {
            let mut halves = [vector[0]; 2];
            for (source, &value) in vector.iter().enumerate() {
                let (weight, half) = (V::fill(token, weights[source][target]), &mut halves[source % 2]);
                *half = match (KIND == MAXIMIZE, source < 2) {
                    (true, true) => value.plus(weight),
                    (true, false) => half.greater(value.plus(weight)),
                    (false, true) => value.times(weight),
                    (false, false) => value.times_plus(weight, *half),
                };
            }
            *next = if KIND == MAXIMIZE { halves[0].greater(halves[1]) } else { halves[0].plus(halves[1]) };
        }
        next
    }
}

/// For 2 states and more, which stay in registers.
#[cfg(feature = "arrays")]
static FEW: [Kernels; BLOCK - 1] = [
    Kernels::of::<Loaded, 2>(),
    Kernels::of::<Loaded, 3>(),
    Kernels::of::<Loaded, 4>(),
    Kernels::of::<Loaded, 5>(),
    Kernels::of::<Loaded, 6>(),
    Kernels::of::<Loaded, 7>(),
    Kernels::of::<Loaded, 8>(),
];

impl Kernels {
    /// For a model that is built at run time. With few states, `f64` in registers is as fast as `f32` in memory.
    #[cfg(feature = "arrays")]
    pub(crate) fn for_tables(tables: &crate::model::tables::Tables<'_>) -> &'static Kernels {
        let stored = if tables.singles.is_empty() { &Kernels::STORED_F64 } else { &Kernels::STORED_F32 };
        if tables.shape.has_passes() {
            &Kernels::PASSES
        } else if tables.shape.has_silent_states() {
            stored
        } else {
            FEW.get(tables.shape.states.wrapping_sub(2)).unwrap_or(stored)
        }
    }

    /// For a generated model that computes in `f64`.
    #[must_use]
    pub const fn unrolled_f64<U: Unrolled<N>, const N: usize>() -> Kernels {
        Self::of::<Written<U>, N>()
    }

    const fn of<U: Steps<N>, const N: usize>() -> Kernels {
        let doubles = Sums {
            forward: |run| kernel::<f64, U, N, FORWARD>(run, stored::forward_f64),
            smooth: |run| kernel::<f64, U, N, SMOOTH>(run, stored::smooth_f64),
            is_compact: U::IS_SCALAR,
        };
        Kernels { singles: None, doubles: Some(doubles), maximize: maximize::<U, N>, is_compact: U::IS_SCALAR }
    }

    /// For a generated model that computes in `f32`.
    #[must_use]
    pub const fn unrolled_f32<U: Unrolled<N>, const N: usize>() -> Kernels {
        let singles = Sums {
            forward: |run| kernel::<f32, Written<U>, N, FORWARD>(run, stored::forward_f32),
            smooth: |run| kernel::<f32, Written<U>, N, SMOOTH>(run, stored::smooth_f32),
            is_compact: U::IS_SCALAR,
        };
        // Without a heap the target is small, and the wide scalar steps serve where `f32` runs out of range.
        #[cfg(not(feature = "arrays"))]
        let doubles = None;
        #[cfg(feature = "arrays")]
        let doubles = if 2 <= N && N <= BLOCK { FEW[N - 2].doubles } else { Some(Sums::STORED) };
        Kernels { singles: Some(singles), doubles, maximize: maximize::<Written<U>, N>, is_compact: U::IS_SCALAR }
    }
}

fn maximize<U: Steps<N>, const N: usize>(run: &mut Run<'_, f64>) -> usize {
    kernel::<f64, U, N, MAXIMIZE>(run, stored::maximize)
}

#[inline]
fn kernel<F: Float, U: Steps<N>, const N: usize, const KIND: u8>(run: &mut Run<'_, F>, stored: Kernel<F>) -> usize {
    if cfg!(feature = "arrays") && run.in_lanes {
        run.processor.run(InLanes::<F, U, N, KIND>(run, stored, PhantomData))
    } else if const { U::IS_SCALAR } {
        start::<F, F::Scalar, U, N, KIND>((), run)
    } else {
        stored(run)
    }
}

struct InLanes<'a, 'b, F, U, const N: usize, const KIND: u8>(&'a mut Run<'b, F>, Kernel<F>, PhantomData<U>);

impl<F: Float, U: Steps<N>, const N: usize, const KIND: u8> Task<F> for InLanes<'_, '_, F, U, N, KIND> {
    type Output = usize;

    #[inline(always)]
    fn run<Widest: Vector<Float = F>, Row>(self, token: Widest::Token) -> usize {
        if const { Widest::IS_USUAL } { start::<F, Widest, U, N, KIND>(token, self.0) } else { self.1(self.0) }
    }
}

#[cfg_attr(optimized, inline(always))]
fn start<F: Float, V: Vector<Float = F>, U: Steps<N>, const N: usize, const KIND: u8>(
    token: V::Token,
    run: &mut Run<'_, F>,
) -> usize {
    let zeros = [V::fill(token, F::ZERO); N];
    recurse::<F, V, _, KIND>(
        token,
        &mut Registers::<V, U, N, KIND> {
            weights: run.matrix.weights.as_chunks().0,
            current: zeros,
            weighed: zeros,
            steps: PhantomData,
        },
        run,
    )
}

struct Registers<'a, V: Vector, U, const N: usize, const KIND: u8> {
    weights: &'a [[V::Float; BLOCK]],
    current: [V; N],
    weighed: [V; N],
    steps: PhantomData<U>,
}

impl<V: Vector, U: Steps<N>, const N: usize, const KIND: u8> Machine<V> for Registers<'_, V, U, N, KIND> {
    const ACROSS: bool = false;

    #[cfg_attr(optimized, inline(always))]
    fn cells(&self) -> usize {
        N
    }

    #[cfg_attr(optimized, inline(always))]
    fn current(&self, cell: usize) -> V {
        self.current[cell]
    }

    #[cfg_attr(optimized, inline(always))]
    fn set_current(&mut self, cell: usize, value: V) {
        self.current[cell] = value;
    }

    #[cfg_attr(optimized, inline(always))]
    fn weighed(&self, cell: usize) -> V {
        self.weighed[cell]
    }

    #[cfg_attr(optimized, inline(always))]
    fn set_weighed(&mut self, cell: usize, value: V) {
        self.weighed[cell] = value;
    }

    #[cfg_attr(optimized, inline(always))]
    fn step(&mut self) {
        self.current = U::take::<V, KIND>(self.weights, &self.weighed);
    }
}
