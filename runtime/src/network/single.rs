//! A network of one automaton, as a plain chain.

use super::definition::Definition;
use super::evaluator::Evaluator;
use crate::chain::{self, Chain, Time};
use crate::sorting::sort_by;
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
        let (mut entries, mut listed) = (Vec::with_capacity(self.events.len()), 0);
        for event in &self.events {
            for step in &event.parts[0].moves {
                evaluator.enter(&[step.from]);
                let value = evaluator.value(event.rate.expr) * evaluator.value(step.probability.expr);
                entries.push((step.from as usize, step.to as usize, value));
            }
        }
        sort_by(&mut entries, |entry| entry.0 as u64);
        let rows = (0..automaton.states.count()).map(|state| {
            let first = listed;
            listed += entries[first..].iter().take_while(|entry| entry.0 == state).count();
            entries[first..listed].iter().map(|entry| (entry.1, entry.2))
        });
        let start = automaton.start.iter().map(|&(state, probability)| (state as usize, probability));
        Chain::from_rows(if self.discrete { Time::Discrete } else { Time::Continuous }, rows)
            .and_then(|chain| chain.with_start(start))
            .map_err(|error| error.named(|state| automaton.states.name(state as u32)))
    }
}
