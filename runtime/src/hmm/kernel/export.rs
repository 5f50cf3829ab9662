//! Separates the lanes of a trellis.

use crate::number::float::Float;
use crate::number::simd::{Processor, Task};
use crate::number::vector::{MAX_WIDTH, Vector, cells, transpose};

/// Writes each lane of `trellis` as one run of `f64`s; the runs are `pitch` apart, which leaves a vector's room after each.
pub(crate) fn export_lanes<F: Float>(processor: Processor, trellis: &[F], runs: &mut [f64], pitch: usize) {
    processor.run(Export { trellis, runs, pitch });
}

struct Export<'a, F> {
    trellis: &'a [F],
    runs: &'a mut [f64],
    pitch: usize,
}

impl<F: Float> Task<F> for Export<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = F>, Row>(self, token: V::Token) {
        let vectors = cells::<V>(self.trellis, self.trellis.len() / V::WIDTH);
        for first in (0..vectors.len()).step_by(V::WIDTH) {
            let mut square = [V::fill(token, F::ZERO); MAX_WIDTH];
            for (within, row) in square[..V::WIDTH].iter_mut().enumerate() {
                *row = V::load(token, &vectors[(first + within).min(vectors.len() - 1)]);
            }
            for (lane, values) in transpose(square)[..V::WIDTH].iter().enumerate() {
                let run = &mut self.runs[lane * self.pitch + first..][..V::WIDTH];
                for (to, &value) in run.iter_mut().zip(values.array().as_ref()) {
                    *to = value.into();
                }
            }
        }
    }
}
