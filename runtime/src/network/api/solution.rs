//! What a solver gives back.

use super::Network;
use crate::network::Quality;
use crate::network::engine::Solved;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

/// A probability for each reachable state, and the measures that follow. An accumulated one has times instead.
pub struct Solution<N> {
    /// How it was found, and how good it is.
    pub quality: Quality,
    solved: Solved,
    network: PhantomData<fn() -> N>,
}

impl<N: Network> Solution<N> {
    pub(super) fn new((solved, quality): (Solved, Quality)) -> Self {
        Solution { quality, solved, network: PhantomData }
    }

    /// The value of a measure or a result. An index that names none gives NaN.
    #[must_use]
    pub fn measure(&self, measure: N::Measure) -> f64 {
        self.solved.measures.get(N::measure_index(measure)).copied().unwrap_or(f64::NAN)
    }

    /// Every measure and result, by name.
    pub fn measures(&self) -> impl Iterator<Item = (&str, f64)> {
        self.solved.definition.measures.iter().map(|measure| &*measure.name).zip(self.solved.measures.iter().copied())
    }

    /// The number of reachable states.
    #[must_use]
    pub fn states(&self) -> usize {
        self.solved.vector.len()
    }

    /// The probabilities, in the order of the [`Descriptor`](super::Descriptor)'s states.
    #[must_use]
    pub fn probabilities(&self) -> &[f64] {
        &self.solved.vector
    }

    /// Every reachable state with its probability, the last automaton varying fastest.
    pub fn distribution(&self) -> impl Iterator<Item = (N::State, f64)> {
        self.solved
            .layout
            .in_order()
            .map(|index| (N::typed_state(&self.solved.layout.state(index)), self.solved.vector[index]))
    }

    /// The probability of one state, which is 0 if it cannot be reached.
    #[must_use]
    pub fn probability(&self, state: &N::State) -> f64 {
        self.solved.layout.index_of(&N::locals(state)).map_or(0.0, |index| self.solved.vector[index])
    }

    /// The probability of each state of the automaton with this index, if there is one.
    #[must_use]
    pub fn marginal(&self, automaton: usize) -> Option<Vec<f64>> {
        let count = self.solved.definition.automata.get(automaton)?.states.count();
        Some(self.solved.layout.marginal(&self.solved.vector, automaton, count))
    }
}

impl<N> Clone for Solution<N> {
    fn clone(&self) -> Self {
        Solution { quality: self.quality, solved: self.solved.clone(), network: PhantomData }
    }
}

impl<N: Network> fmt::Debug for Solution<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solution")
            .field("states", &self.states())
            .field("measures", &self.measures().collect::<Vec<_>>())
            .field("quality", &self.quality)
            .finish()
    }
}
