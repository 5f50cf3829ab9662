//! Steps taken one at a time, with the states across the vectors and nothing to set up: for streams, and for sequences so
//! short that the kernels' preparations would take longer than their steps.
//!
//! Every choice here is made on the model's [`Shape`](crate::model::tables::Shape), in code that is inlined. A generated
//! model's shape is a constant, so firmware links only what its model needs.

#[cfg(feature = "arrays")]
pub(crate) mod brief;
pub(crate) mod emissions;
pub(crate) mod product;

use crate::model::tables::padded;
use crate::number::float::Float;
use crate::number::simd::{DoublesTask, Processor, Task};

/// The floats that a row with an entry for each state takes. Without a heap there are no vectors to pad it for.
#[inline(always)]
pub(crate) const fn pitch(states: usize) -> usize {
    if cfg!(feature = "arrays") { padded(states) } else { states }
}

/// Evaluates `$body` with `$count` as the vectors that hold the states. A copy for just one keeps it in a register.
macro_rules! with_cells {
    ($vector:ty, $states:expr, $count:ident => $body:expr) => {
        match $states.div_ceil(<$vector>::WIDTH) {
            1 if const { <$vector>::WIDTH > 1 && <$vector>::IS_USUAL } => {
                let $count = 1;
                $body
            }
            $count => $body,
        }
    };
}
pub(crate) use with_cells;

/// Runs a step on plain floats, inlined, or else on the processor's vectors. A large task should come by reference: copying
/// fields that were just stored would stall.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn run<F: Float, T: Task<F>>(is_scalar: bool, task: T) -> T::Output {
    if cfg!(feature = "arrays") && !is_scalar {
        Processor::current().run(task)
    } else {
        task.run::<F::Scalar, F::Scalar>(())
    }
}

/// As [`run`], for work that needs `ln`.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn run_doubles<T: DoublesTask>(is_scalar: bool, task: T) -> T::Output {
    if cfg!(feature = "arrays") && !is_scalar { Processor::current().run_doubles(task) } else { task.run::<f64>(()) }
}
