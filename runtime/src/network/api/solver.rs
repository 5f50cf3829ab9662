//! Solving one network again and again.

use super::{Descriptor, Network, Solution};
use crate::network::engine::Engine;
use crate::network::{Definition, Options, Result};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

/// A condition to be reached. It holds where its measure's function is not 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach<M> {
    goal: M,
    holding: Option<M>,
    earliest: f64,
    deadline: Option<f64>,
}

impl<M> Reach<M> {
    /// Ever reaching `goal`.
    pub fn goal(goal: M) -> Self {
        Reach { goal, holding: None, earliest: 0.0, deadline: None }
    }

    /// The same, no later than `time`.
    #[must_use]
    pub fn by(self, time: f64) -> Self {
        Reach { deadline: Some(time), ..self }
    }

    /// The same, no earlier than `time`: being at the goal before then does not count.
    #[must_use]
    pub fn after(self, time: f64) -> Self {
        Reach { earliest: time, ..self }
    }

    /// The same, with `condition` holding in every state before the goal.
    #[must_use]
    pub fn holding(self, condition: M) -> Self {
        Reach { holding: Some(condition), ..self }
    }
}

/// Solves a network under given [`Options`], and keeps its reachable set, plan and buffers for the next call.
///
/// Each call takes the network, for its parameters. The checks that depend on them are made again, and the states are
/// explored again if the set of rates that are not 0 may have changed.
///
/// # Errors
/// Every method gives [`Error::Fault`](crate::network::Error::Fault) if the network is wrong at these parameters,
/// `Argument` for a bad time, measure or option, `TooLarge` before it allocates what does not fit, and `NotConverged`
/// in place of an answer that may be outside the tolerance.
pub struct Solver<N> {
    /// The settings, which may be changed between calls.
    pub options: Options,
    engine: Engine,
    network: PhantomData<fn(&N)>,
}

#[allow(clippy::missing_errors_doc, reason = "they are the same for all, and described on the type")]
impl<N: Network> Solver<N> {
    /// A solver with the default options.
    pub fn new(network: &N) -> Self {
        Self::of(network.definition())
    }

    pub(super) fn of(definition: Arc<Definition>) -> Self {
        Solver { options: Options::default(), engine: Engine::new(definition, N::FUNCTIONS), network: PhantomData }
    }

    /// The same solver with other options.
    #[must_use]
    pub fn with_options(self, options: Options) -> Self {
        Solver { options, ..self }
    }

    /// How many times it has had to find a set of reachable states.
    #[must_use]
    #[doc(hidden)]
    pub fn explorations(&self) -> u64 {
        self.engine.explorations
    }

    /// The network's parameters. A run-time network of another shape starts the solver afresh.
    fn params(&mut self, network: &N) -> Vec<f64> {
        if let Some(other) = network.own_definition().filter(|it| !Arc::ptr_eq(it, &self.engine.definition)) {
            self.engine = Engine::new(other.clone(), N::FUNCTIONS);
        }
        network.params()
    }

    /// The share of time in each state in the long run, from the start.
    pub fn steady_state(&mut self, network: &N) -> Result<Solution<N>> {
        let params = self.params(network);
        self.engine.steady_state(&params, &self.options).map(Solution::new)
    }

    fn evolve(&mut self, network: &N, times: &[f64], is_accumulated: bool) -> Result<Vec<Solution<N>>> {
        let params = self.params(network);
        Ok(self
            .engine
            .transient(&params, &self.options, times, is_accumulated)?
            .into_iter()
            .map(Solution::new)
            .collect())
    }

    /// The distribution at `time`.
    pub fn transient(&mut self, network: &N, time: f64) -> Result<Solution<N>> {
        Ok(self.evolve(network, &[time], false)?.swap_remove(0))
    }

    /// The distribution at each of `times`, in any order, from one pass.
    pub fn transients(&mut self, network: &N, times: &[f64]) -> Result<Vec<Solution<N>>> {
        self.evolve(network, times, false)
    }

    /// The mean time spent in each state until `time`. The measures are then integrals.
    pub fn accumulated(&mut self, network: &N, time: f64) -> Result<Solution<N>> {
        Ok(self.evolve(network, &[time], true)?.swap_remove(0))
    }

    /// Every measure and result at each of `times`, or if `accumulated` until then, from one pass that keeps no
    /// distribution.
    pub fn measures_at(&mut self, network: &N, times: &[f64], accumulated: bool) -> Result<Vec<Vec<f64>>> {
        let params = self.params(network);
        self.engine.measures_at(&params, &self.options, times, accumulated)
    }

    /// The mean time until `goal` is not 0; infinite if that may never happen.
    pub fn mean_time_until(&mut self, network: &N, goal: N::Measure) -> Result<f64> {
        let params = self.params(network);
        self.engine.reward_until(&params, &self.options, None, N::measure_index(goal))
    }

    /// The mean integral of `reward` until `goal` is not 0; infinite if that may never happen.
    pub fn mean_reward_until(&mut self, network: &N, reward: N::Measure, goal: N::Measure) -> Result<f64> {
        let params = self.params(network);
        self.engine.reward_until(&params, &self.options, Some(N::measure_index(reward)), N::measure_index(goal))
    }

    /// The probability of reaching a condition.
    pub fn probability_of(&mut self, network: &N, reach: Reach<N::Measure>) -> Result<f64> {
        let params = self.params(network);
        let conditions = (N::measure_index(reach.goal), reach.holding.map(N::measure_index));
        self.engine.probability(&params, &self.options, conditions, (reach.earliest, reach.deadline))
    }

    /// The generator in tensor form.
    pub fn descriptor(&mut self, network: &N) -> Result<Descriptor> {
        let params = self.params(network);
        let plan = self.engine.plan(&params, &self.options)?;
        Ok(Descriptor::new(&self.engine.definition, params, plan))
    }

    /// Estimates of the measures' averages over time, from independent runs. No state is stored.
    #[cfg(feature = "arrays")]
    pub fn simulate(&mut self, network: &N, simulation: &super::Simulation) -> Result<super::Estimates<N>> {
        let params = self.params(network);
        super::Estimates::new(&mut self.engine, &params, simulation, &self.options)
    }
}

impl<N> fmt::Debug for Solver<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.engine.definition.name;
        f.debug_struct("Solver").field("network", name).field("options", &self.options).finish_non_exhaustive()
    }
}
