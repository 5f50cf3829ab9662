//! One vector times the transition matrix.

use crate::hmm::feed::Engine;
use crate::hmm::kernel::{Bounds, CHUNK, Emissions, KernelFloat, Kernels, Pairs, Run};
use crate::model::tables::{Direction, Form, Shape, padded};
use crate::number::Total;
use crate::number::float::{Float, Sealed};
use crate::number::simd::Processor;
use crate::number::vector::{Vector, cells};

/// Past this many states, a kernel's tiles make up for the cost of calling it.
const MOST_STATES: usize = 48;

/// Whether the loops here take the model's steps. Otherwise a kernel takes each.
#[inline(always)]
pub(crate) fn is_small(shape: &Shape) -> bool {
    shape.lanes[0].form == Form::Dense && shape.states <= MOST_STATES
}

/// The rows of a [small](is_small) model's matrix, in probabilities or their logarithms.
#[derive(Clone, Copy)]
pub(crate) struct Dense<'a, V: Vector> {
    token: V::Token,
    weights: &'a [V::Array],
    states: usize,
    /// The cells in a row.
    stride: usize,
}

impl<'a, F: Float, V: Vector<Float = F>> Dense<'a, V> {
    #[cfg_attr(optimized, inline(always))]
    pub fn new(token: V::Token, shape: &Shape, direction: Direction, pool: &'a [F]) -> Self {
        let (weights, states) = (shape.lanes[direction as usize].weights.of(pool), shape.states);
        Dense {
            token,
            weights: cells::<V>(weights, weights.len() / V::WIDTH),
            states,
            stride: padded(states) / V::WIDTH,
        }
    }

    /// One cell of the product.
    #[cfg_attr(optimized, inline(always))]
    pub fn sum(self, from: &[F], cell: usize) -> V {
        let Dense { token, weights, stride, .. } = self;
        let ((pairs, last), mut at) = (from[..self.states].as_chunks::<2>(), cell);
        // Two totals need not wait for each other. Adding to -0 takes no instruction.
        let mut totals = [V::fill(token, F::from_f64(-0.0)); 2];
        for pair in pairs {
            totals[0] = V::fill(token, pair[0]).times_plus(V::load(token, &weights[at]), totals[0]);
            totals[1] = V::fill(token, pair[1]).times_plus(V::load(token, &weights[at + stride]), totals[1]);
            at += 2 * stride;
        }
        if let &[entry] = last {
            totals[0] = V::fill(token, entry).times_plus(V::load(token, &weights[at]), totals[0]);
        }
        totals[0].plus(totals[1])
    }
}

impl<V: Vector<Float = f64>> Dense<'_, V> {
    /// For a cell's states, the best score that reaches each, and the first source that gives it, as a [`pointer`].
    #[cfg_attr(optimized, inline(always))]
    pub fn best(self, from: &[f64], cell: usize) -> (V, V) {
        let (Dense { token, weights, stride, .. }, from) = (self, &from[..self.states]);
        let (mut best, mut sources) =
            (V::fill(token, from[0]).plus(V::load(token, &weights[cell])), V::fill(token, pointer(0)));
        for source in 1..from.len() {
            let score = V::fill(token, from[source]).plus(V::load(token, &weights[source * stride + cell]));
            sources = score.if_above(best, V::fill(token, pointer(source)), sources);
            best = score.greater(best);
        }
        (best, sources)
    }
}

/// A state's index in the bits of a float, which is never computed with.
#[inline(always)]
pub(crate) fn pointer(state: usize) -> f64 {
    f64::from_bits(state as u64)
}

#[inline(always)]
pub(crate) fn pointed(pointer: f64) -> usize {
    pointer.to_bits() as usize
}

/// The buffers of a step that a kernel takes. The first two hold a padded row.
pub(crate) struct KernelStep<'a, F> {
    /// The states' entries, and then their product.
    pub vector: &'a mut [F],
    pub spare: &'a mut [F],
    pub scratch: &'a mut [f64],
}

impl<F: KernelFloat> KernelStep<'_, F> {
    /// The caller watches for underflow. Unless zeros are exact, it also allows for tiny entries becoming 0.
    #[cfg_attr(optimized, inline(always))]
    pub fn sum(self, engine: &Engine<'_>, direction: Direction, zeros_are_exact: bool) {
        let (tables, kernels) = (&engine.tables, kernels(engine));
        let bounds = Bounds { floor: F::ZERO, ..Bounds::with_exact_zeros(zeros_are_exact, 2) };
        let kernel = F::sums(kernels).expect("a structured model computes in f64").forward;
        self.run(engine, kernel, (direction, F::pick(tables.singles, tables.probabilities)), bounds, [F::ZERO, F::ONE]);
    }

    #[inline(never)]
    fn run(
        self,
        engine: &Engine<'_>,
        kernel: fn(&mut Run<'_, F>) -> usize,
        (direction, pool): (Direction, &[F]),
        bounds: Bounds<F>,
        [zero, one]: [F; 2],
    ) {
        let (tables, states) = (&engine.tables, engine.states());
        let (vector, ones) = (&mut self.vector[..padded(states)], &mut self.spare[..padded(states)]);
        vector[states..].fill(zero);
        ones.fill(one);
        let mut run = Run {
            processor: Processor::current(),
            in_lanes: false,
            matrix: tables.matrix(&tables.shape.solo[direction as usize], pool),
            emissions: Emissions { table: ones, stride: 0, codes: &[[0; CHUNK]], offset: 0 },
            stores_weighed: false,
            pairs: Pairs::default(),
            // Not a step that rescales.
            first: 1,
            steps: 1,
            bounds,
            vector,
            scratch: bytemuck::cast_slice_mut(self.scratch),
            trellis: &mut [],
            factors: &mut [],
            shifts: &mut [Total::ZERO],
            failed: 0,
        };
        // It stops only where nothing is left.
        if kernel(&mut run) == 0 {
            run.vector.fill(zero);
        }
    }
}

impl KernelStep<'_, f64> {
    #[cfg_attr(optimized, inline(always))]
    pub fn maximize(self, engine: &Engine<'_>) {
        let logs = (Direction::Forward, engine.tables.logs);
        self.run(engine, kernels(engine).maximize, logs, Bounds::scores(), [<f64 as Sealed>::NEG_INFINITY, 0.0]);
    }
}

/// Those that read their matrix from the tables. Naming a generated model's own would link them all.
#[inline(always)]
fn kernels<'a>(engine: &Engine<'a>) -> &'a Kernels {
    if engine.tables.shape.has_passes() { engine.kernels } else { &Kernels::STORED_F32 }
}
