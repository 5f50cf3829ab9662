//! Reads a structure back out of its tables.

use super::tables::{Factor, FactorKind};
use crate::model::tables::Tables;
use crate::model::{Additive, Cases, Distribution, HiddenChain, Output, Structure};
use alloc::vec::Vec;

impl Tables<'_> {
    /// The chains and the outputs; none for a flat model.
    #[must_use]
    pub fn structure(&self) -> Structure {
        let chain = |factor: &Factor| {
            let (states, table) = (factor.shape.signals, self.cases(factor));
            let (start, end) = table.start_and_end(states);
            HiddenChain { states, start, transitions: self.table(factor, table.emission_rows()), end }
        };
        Structure {
            chains: self.chains().iter().map(chain).collect(),
            outputs: self.outputs().iter().map(|factor| self.output(factor)).collect(),
        }
    }

    fn table<T>(&self, factor: &Factor, cases: Vec<T>) -> Cases<T> {
        let reads = factor.reads.of(self.indices).iter().map(|&chain| chain as usize).collect();
        Cases { reads, cases, choices: factor.choices.of(self.indices).to_vec() }
    }

    fn output(&self, factor: &Factor) -> Output {
        let (shape, cases) = (&factor.shape, self.cases(factor));
        if factor.kind == FactorKind::Signals {
            let rows = self.table(factor, cases.emission_rows());
            return Output::Signals { count: shape.signals, first: shape.first_signal, rows };
        }
        let mut vectors = factor.contributions.of(self.parameters).chunks(shape.dimension).map(<[f64]>::to_vec);
        let (Some(base), Distribution::Normal { spread, .. }) = (vectors.next(), cases.state_distribution(0)) else {
            return Output::Distributions(self.table(factor, cases.distributions()));
        };
        let reads = self.table::<()>(factor, Vec::new()).reads;
        let contributions =
            reads.iter().map(|&chain| vectors.by_ref().take(self.size(chain as u32)).collect()).collect();
        Output::Additive(Additive { reads, base, contributions, spread })
    }
}
