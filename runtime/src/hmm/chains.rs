//! Probabilities of each chain's own states, from those of the joint states. A flat model is one chain.

use super::kernel::factored::sum_to_factors;
use crate::model::tables::Tables;
use crate::number::simd::Processor;

/// The number of states of each chain.
pub(crate) fn sizes<'a>(tables: &Tables<'a>) -> impl Iterator<Item = usize> + Clone + use<'a> {
    let alone = (tables.shape.chains == 0).then_some(tables.shape.states);
    tables.chains().iter().map(|chain| chain.shape.signals).chain(alone)
}

/// Writes the shares of each chain's states in turn. `joint` is used up, and `work` is as long.
pub(crate) fn write_shares(tables: &Tables<'_>, joint: &mut [f64], work: &mut [f64], shares: &mut [f64]) {
    if tables.shape.chains == 0 {
        return shares.copy_from_slice(joint);
    }
    let mut written = 0;
    sum_to_factors(Processor::current(), tables, None, (joint, work), &mut |_, own| {
        shares[written..][..own.len()].copy_from_slice(own);
        written += own.len();
    });
}

/// A table for each chain, from one that has their columns side by side.
#[cfg(feature = "arrays")]
pub(crate) fn split_columns(
    all: &ndarray::Array2<f64>,
    sizes: impl Iterator<Item = usize>,
) -> alloc::vec::Vec<ndarray::Array2<f64>> {
    let mut first = 0;
    let own = |size: usize| {
        first += size;
        ndarray::Array2::from_shape_fn((all.nrows(), size), |(step, state)| all[[step, first - size + state]])
    };
    sizes.map(own).collect()
}
