//! A network of one automaton, as a plain chain.

use super::definition::Definition;
use super::evaluator::Evaluator;
use crate::chain::{self, Chain, Time};
use alloc::vec;
use alloc::vec::Vec;

impl Definition {
    /// The chain that a `chain` model was lowered from, with all its states, at these parameters.
    ///
    /// # Errors
    /// If a row is not valid at these parameters.
    ///
    /// # Panics
    /// Unless this is a well-formed definition of one automaton, with a value for each parameter.
    #[doc(hidden)]
    pub fn to_chain(&self, params: &[f64]) -> chain::Result<Chain> {
        let (automaton, mut evaluator) = (&self.automata[0], Evaluator::new(self, params, None));
        let mut rows = vec![Vec::new(); automaton.states.count()];
        for event in &self.events {
            for step in &event.parts[0].moves {
                evaluator.enter(&[step.from]);
                let value = evaluator.value(event.rate.expr) * evaluator.value(step.probability.expr);
                rows[step.from as usize].push((step.to as usize, value));
            }
        }
        let start = automaton.start.iter().map(|&(state, probability)| (state as usize, probability));
        Chain::from_rows(if self.discrete { Time::Discrete } else { Time::Continuous }, rows)
            .and_then(|chain| chain.with_start(start))
            .map_err(|error| error.named(|state| automaton.states.name(state as u32)))
    }
}
