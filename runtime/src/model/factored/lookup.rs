//! Single entries of a structured model's joint matrices.

use super::tables::{Factor, MOST_DIGITS};
use crate::model::tables::Tables;

impl<'a> Tables<'a> {
    /// The chains; none for a flat model.
    #[inline]
    #[must_use]
    pub fn chains(&self) -> &'a [Factor] {
        &self.factors[..self.shape.chains]
    }

    /// The outputs; none for a flat model.
    #[inline]
    #[must_use]
    pub fn outputs(&self) -> &'a [Factor] {
        &self.factors[self.shape.chains..]
    }

    /// A factor's cases, as the states of a model that only emits.
    #[inline]
    pub(crate) fn cases(&self, factor: &'a Factor) -> Tables<'a> {
        Tables { shape: &factor.shape, factors: &[], passes: &[], ..*self }
    }

    /// The number of states of a chain.
    #[inline]
    pub(crate) fn size(&self, chain: u32) -> usize {
        self.factors[chain as usize].shape.signals
    }

    /// Each chain's state in a joint state.
    #[inline]
    pub(crate) fn split(&self, joint: usize) -> [u32; MOST_DIGITS] {
        let (mut states, mut joint) = ([0; MOST_DIGITS], joint as u32);
        for (state, chain) in states.iter_mut().zip(self.chains()).rev() {
            (*state, joint) = (joint % chain.shape.signals as u32, joint / chain.shape.signals as u32);
        }
        states
    }

    /// The case that a factor takes when the chains are in these states.
    #[inline]
    pub(crate) fn case(&self, factor: &Factor, states: &[u32]) -> usize {
        let reads = factor.reads.of(self.indices).iter();
        let context = reads.fold(0, |context, &chain| context * self.size(chain) + states[chain as usize] as usize);
        factor.choices.of(self.indices).get(context).map_or(context, |&case| case as usize)
    }

    /// Each chain's entry in `pool` for its share of a joint transition.
    #[inline]
    pub(crate) fn chain_entries(&self, pool: &[f64], from: usize, to: usize) -> impl Iterator<Item = f64> {
        let (from, to) = (self.split(from), self.split(to));
        let entry = move |(chain, next)| self.cases(chain).emitted(pool, self.case(chain, &from), next as usize);
        self.chains().iter().zip(to).map(entry)
    }

    /// Each chain's probability of starting in its part of a joint state.
    #[cfg(feature = "inference")]
    pub(crate) fn chain_starts(&self, state: usize) -> impl Iterator<Item = f64> {
        let start =
            |(chain, state): (&Factor, u32)| chain.shape.declared_ends[0].of(self.probabilities)[state as usize];
        self.chains().iter().zip(self.split(state)).map(start)
    }

    /// Visits every joint state that can lead to `target`, in order, with the logarithm of the transition on the grid.
    #[cfg(feature = "inference")]
    pub(crate) fn for_each_joint_source(&self, target: usize, visit: &mut dyn FnMut(usize, f64)) {
        // A table can be looked up once the last chain that it reads has been given a state.
        let mut due = [0u64; MOST_DIGITS];
        for (index, chain) in self.chains().iter().enumerate() {
            due[chain.reads.of(self.indices).last().map_or(0, |&last| last as usize)] |= 1 << index;
        }
        Search { tables: self, due, from: [0; MOST_DIGITS], to: self.split(target), visit }.descend(0, 0, 0.0);
    }
}

#[cfg(feature = "inference")]
struct Search<'s, 'a> {
    tables: &'s Tables<'a>,
    due: [u64; MOST_DIGITS],
    from: [u32; MOST_DIGITS],
    to: [u32; MOST_DIGITS],
    visit: &'s mut dyn FnMut(usize, f64),
}

#[cfg(feature = "inference")]
impl Search<'_, '_> {
    fn descend(&mut self, level: usize, prefix: usize, so_far: f64) {
        let (tables, size) = (self.tables, self.tables.size(level as u32));
        for state in 0..size {
            self.from[level] = state as u32;
            let (mut due, mut log) = (self.due[level], so_far);
            while due != 0 {
                let index = due.trailing_zeros() as usize;
                let chain = &tables.factors[index];
                log +=
                    tables.cases(chain).emitted(tables.logs, tables.case(chain, &self.from), self.to[index] as usize);
                due &= due - 1;
            }
            if log == f64::NEG_INFINITY {
                continue;
            } else if level + 1 == tables.shape.chains {
                (self.visit)(prefix * size + state, log);
            } else {
                self.descend(level + 1, prefix * size + state, log);
            }
        }
    }
}
