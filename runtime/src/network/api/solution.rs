//! What a solver gives back.

use super::Network;
use crate::network::Quality;
use crate::network::engine::{Solved, Spread};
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

    /// The number of reachable states, which may pass any integer type.
    #[must_use]
    pub fn state_count(&self) -> f64 {
        self.solved.states()
    }

    /// The probabilities, in the order of the [`Descriptor`](super::Descriptor)'s states; over ranks, this one's share.
    /// There is no such vector if the network was solved part by part.
    #[must_use]
    pub fn probabilities(&self) -> Option<&[f64]> {
        if let Spread::Whole(joint) = &self.solved.spread { Some(&joint.vector) } else { None }
    }

    /// Every reachable state that this rank holds with its probability, the last automaton varying fastest,
    /// unless the solver had to reorder them.
    pub fn distribution(&self) -> impl Iterator<Item = (N::State, f64)> {
        self.solved.distribution().map(|(state, probability)| (N::typed_state(&state), probability))
    }

    /// The probability of one state, which is 0 if it cannot be reached. Over ranks, all must ask.
    #[must_use]
    pub fn probability(&self, state: &N::State) -> f64 {
        self.solved.probability(&N::locals(state))
    }

    /// The probability of each state of the automaton with this index, if there is one. Over ranks, all must ask.
    #[must_use]
    pub fn marginal(&self, automaton: usize) -> Option<Vec<f64>> {
        self.solved.marginal(automaton)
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
            .field("states", &self.state_count())
            .field("measures", &self.measures().collect::<Vec<_>>())
            .field("quality", &self.quality)
            .finish()
    }
}
