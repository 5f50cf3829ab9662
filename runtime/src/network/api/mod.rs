//! The types and methods that users call.

mod descriptor;
mod san;
#[cfg(feature = "arrays")]
mod simulation;
mod solution;
mod solver;
mod terms;

pub use descriptor::Descriptor;
pub use san::San;
#[cfg(feature = "arrays")]
pub use simulation::{Estimate, Estimates, Simulation};
pub use solution::Solution;
pub use solver::{Reach, Solver};
pub use terms::{Element, Factor, Term, TermKind};

use super::check::{BUILD_BUDGET, Report, check_at};
use super::definition::Definition;
use super::error::Result;
use super::evaluator::Compiled;
use alloc::sync::Arc;
use alloc::vec::Vec;

/// The methods of every network, generated or built at run time.
///
/// Each solves afresh with the default [`Options`](super::Options). A [`Solver`] has the same methods, with their
/// errors described, takes options, and keeps its work for the next call.
#[allow(clippy::missing_errors_doc, reason = "they are those of the solver's methods")]
pub trait Network: Sized {
    /// What names a measure or a result.
    type Measure: Copy;
    /// A global state.
    type State;

    /// The network as data.
    fn definition(&self) -> Arc<Definition>;

    /// The parameters' values, in the order of the definition.
    fn params(&self) -> Vec<f64>;

    #[doc(hidden)]
    const FUNCTIONS: Option<Compiled>;
    #[doc(hidden)]
    fn measure_index(measure: Self::Measure) -> usize;
    #[doc(hidden)]
    fn typed_state(locals: &[u32]) -> Self::State;
    #[doc(hidden)]
    fn locals(state: &Self::State) -> Vec<u32>;
    /// The definition, if it can differ from that of another value of this type.
    #[doc(hidden)]
    fn own_definition(&self) -> Option<&Arc<Definition>> {
        None
    }

    /// Sizes, faults, deadlocks and closed classes, at these parameters.
    fn check(&self) -> Report {
        check_at(&self.definition(), &self.params(), 50 * BUILD_BUDGET)
    }

    /// The share of time in each state in the long run, from the start.
    fn steady_state(&self) -> Result<Solution<Self>> {
        Solver::new(self).steady_state(self)
    }

    /// The distribution at `time`.
    fn transient(&self, time: f64) -> Result<Solution<Self>> {
        Solver::new(self).transient(self, time)
    }

    /// The distribution at each of `times`, from one pass.
    fn transients(&self, times: &[f64]) -> Result<Vec<Solution<Self>>> {
        Solver::new(self).transients(self, times)
    }

    /// The mean time spent in each state until `time`. The measures are then integrals.
    fn accumulated(&self, time: f64) -> Result<Solution<Self>> {
        Solver::new(self).accumulated(self, time)
    }

    /// The mean time until `goal` is not 0; infinite if that may never happen.
    fn mean_time_until(&self, goal: Self::Measure) -> Result<f64> {
        Solver::new(self).mean_time_until(self, goal)
    }

    /// The mean integral of `reward` until `goal` is not 0; infinite if that may never happen.
    fn mean_reward_until(&self, reward: Self::Measure, goal: Self::Measure) -> Result<f64> {
        Solver::new(self).mean_reward_until(self, reward, goal)
    }

    /// The probability of reaching a condition.
    fn probability_of(&self, reach: Reach<Self::Measure>) -> Result<f64> {
        Solver::new(self).probability_of(self, reach)
    }

    /// The generator in tensor form.
    fn descriptor(&self) -> Result<Descriptor> {
        Solver::new(self).descriptor(self)
    }

    /// Estimates of the measures' averages over time, from independent runs.
    #[cfg(feature = "arrays")]
    fn simulate(&self, simulation: &Simulation) -> Result<Estimates<Self>> {
        Solver::new(self).simulate(self, simulation)
    }
}

/// A generated network's definition, which with `std` is built only once.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Kept(#[cfg(feature = "std")] std::sync::OnceLock<Arc<Definition>>);

impl Kept {
    #[must_use]
    pub const fn new() -> Kept {
        Kept(
            #[cfg(feature = "std")]
            std::sync::OnceLock::new(),
        )
    }

    fn get(&self, define: fn() -> Definition) -> Arc<Definition> {
        #[cfg(feature = "std")]
        return self.0.get_or_init(|| Arc::new(define())).clone();
        #[cfg(not(feature = "std"))]
        Arc::new(define())
    }
}

/// What `san!` implements. It gives a type all the methods of [`Network`].
pub trait Generated: Sized {
    /// The enum of the measures and results.
    type Measure: Copy;
    /// The struct of a global state.
    type State;
    /// The functional rates, probabilities and measures as machine code.
    #[doc(hidden)]
    const COMPILED: Option<Compiled>;

    /// Builds the definition.
    #[doc(hidden)]
    fn define() -> Definition;

    /// Where the definition is kept once it is built.
    #[doc(hidden)]
    fn kept() -> &'static Kept;

    /// The fields, in the order of the definition's parameters.
    #[doc(hidden)]
    fn param_values(&self) -> Vec<f64>;

    /// The place of a measure in the definition.
    #[doc(hidden)]
    fn index_of_measure(measure: Self::Measure) -> usize;

    /// The global state in which each automaton is in the state with the given index.
    #[doc(hidden)]
    fn state_from_locals(locals: &[u32]) -> Self::State;

    /// The index of each automaton's state.
    #[doc(hidden)]
    fn locals_of_state(state: &Self::State) -> Vec<u32>;

    /// A solver, for solving again as the parameters change.
    #[must_use]
    fn solver() -> Solver<Self> {
        Solver::of(Self::kept().get(Self::define))
    }
}

impl<G: Generated> Network for G {
    type Measure = <G as Generated>::Measure;
    type State = <G as Generated>::State;
    const FUNCTIONS: Option<Compiled> = G::COMPILED;

    fn definition(&self) -> Arc<Definition> {
        G::kept().get(G::define)
    }

    fn params(&self) -> Vec<f64> {
        self.param_values()
    }

    fn measure_index(measure: Self::Measure) -> usize {
        G::index_of_measure(measure)
    }

    fn typed_state(locals: &[u32]) -> Self::State {
        G::state_from_locals(locals)
    }

    fn locals(state: &Self::State) -> Vec<u32> {
        G::locals_of_state(state)
    }
}
