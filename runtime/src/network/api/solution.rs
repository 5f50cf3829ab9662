//! What a solver gives back.

use super::Network;
use crate::network::Quality;
use crate::network::engine::Solved;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

/// A probability for each reachable state, and the measures that follow. An accumulated one has times instead.
///
/// Over several ranks, each holds the measures and its own share of the probabilities.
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
        self.solved.layout.states
    }

    /// The probabilities, in the order of the [`Descriptor`](super::Descriptor)'s states; over ranks, this one's share.
    #[must_use]
    pub fn probabilities(&self) -> &[f64] {
        &self.solved.vector
    }

    /// Every reachable state that this rank holds with its probability, the last automaton varying fastest,
    /// unless the solver had to reorder them.
    pub fn distribution(&self) -> impl Iterator<Item = (N::State, f64)> {
        let layout = &self.solved.layout;
        layout.in_order().filter_map(|index| self.held(index).map(|it| (N::typed_state(&layout.state(index)), it)))
    }

    fn held(&self, index: usize) -> Option<f64> {
        self.solved.vector.get(index.checked_sub(self.solved.states.start)?).copied()
    }

    /// The probability of one state, which is 0 if it cannot be reached. Over ranks, all must ask.
    #[must_use]
    pub fn probability(&self, state: &N::State) -> f64 {
        let mut own = [self.solved.layout.index_of(&N::locals(state)).and_then(|it| self.held(it)).unwrap_or(0.0)];
        self.solved.team.ranks().sum(&mut own);
        own[0]
    }

    /// The probability of each state of the automaton with this index, if there is one. Over ranks, all must ask.
    #[must_use]
    pub fn marginal(&self, automaton: usize) -> Option<Vec<f64>> {
        let Solved { definition, layout, team, states, vector, .. } = &self.solved;
        let count = definition.automata.get(automaton)?.states.count();
        let mut marginal = layout.marginal(vector, states.clone(), automaton, count);
        team.ranks().sum(&mut marginal);
        Some(marginal)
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
