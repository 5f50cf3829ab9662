//! The generator of an HMM, through tensor algebra.

use super::{Error, Result, SanForm, check_size};
use crate::model::Structure;
use crate::tensor::{Factor, Operator};
use ndarray::Array2;

impl SanForm {
    /// The generator `A ⊗ B(A) - I` over all pairs, reachable or not, as a lazy operator (section 5.2).
    ///
    /// Every row of `B(A)` is the emission row of `A`'s state. The pair `(j, l)` has the index `j × signals + l`.
    ///
    /// # Errors
    /// If it would be too large.
    pub fn operator(&self) -> Result<Operator> {
        let (states, signals) = (self.states.count(), self.signals.count());
        check_size(self.emissions.iter().map(|row| row.len()).sum::<usize>().saturating_mul(signals))?;
        let row = |state: usize| self.transitions[state].iter().map(move |&(next, value)| (state, next, value));
        let emitted = |hidden: &[usize]| {
            let row = &self.emissions[hidden[0]];
            (0..signals).flat_map(move |before| row.iter().map(move |&(signal, value)| (before, signal, value)))
        };
        let step = Operator::product([
            Factor::sparse((states, states), (0..states).flat_map(row)),
            Factor::sparse_functional((signals, signals), &[0], emitted),
        ]);
        let identity = Operator::product([states, signals].map(Factor::identity));
        step.and_then(|step| step.plus(&identity?.scaled(-1.0))).map_err(Error::refused)
    }

    /// The [`operator`](Self::operator), expanded over the [`pairs`](Self::pairs) that can be reached.
    ///
    /// # Errors
    /// If it would be too large.
    pub fn generator(&self) -> Result<Array2<f64>> {
        check_size(self.pairs.len().saturating_mul(self.pairs.len()))?;
        let signals = self.signals.count();
        let place = |index: usize| self.pairs.binary_search(&(index / signals, index % signals)).ok();
        let mut generator = Array2::zeros([self.pairs.len(); 2]);
        for (row, column, value) in self.operator()?.entries().map_err(Error::refused)? {
            if let (Some(row), Some(column)) = (place(row), place(column)) {
                generator[[row, column]] = value;
            }
        }
        Ok(generator)
    }
}

impl Structure {
    /// The joint transition matrix as a lazy operator: the generalized tensor product of a factor for each chain.
    ///
    /// # Errors
    /// If the structure is not valid, or the operator would be too large.
    pub fn operator(&self) -> Result<Operator> {
        self.check()?;
        let factors = self.chains.iter().enumerate().map(|(index, chain)| {
            let (table, size) = (&chain.transitions, chain.states);
            let others: alloc::vec::Vec<_> = table.reads.iter().copied().filter(|&read| read != index).collect();
            let reads = others.clone();
            Factor::sparse_functional((size, size), &reads, move |rows: &[usize]| {
                let mut states = alloc::vec![0; self.chains.len()];
                others.iter().zip(rows).for_each(|(&other, &row)| states[other] = row as u32);
                (0..size).flat_map(move |from| {
                    states[index] = from as u32;
                    let row = table.get(self.context(&table.reads, &states));
                    row.positive(size).map(move |(to, value)| (from, to as usize, value))
                })
            })
        });
        Operator::product(factors).map_err(Error::refused)
    }
}
