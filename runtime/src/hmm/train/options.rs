//! What a caller can ask of training.

use super::report::TrainError;
use crate::threads::ranks::Communicator;
use alloc::vec::Vec;
use core::ops::ControlFlow;

/// How to train. Set what matters, and take the rest with `..Default::default()`.
#[derive(Clone)]
pub struct Options<'a> {
    /// Baum-Welch by default.
    pub method: Method,
    /// The most updates; for Gibbs sampling, the draws that each chain keeps. 500 by default.
    pub iterations: usize,
    /// Training has converged once an update changes its objective by no more than this share of it. With 0 it makes
    /// exactly `iterations` updates. 1e-8 by default.
    pub tolerance: f64,
    /// Imagined sightings of every possible start, transition, signal and mixture component: a Dirichlet prior whose
    /// concentrations are 1 more than this. 0 by default.
    pub pseudocount: f64,
    /// Imagined observations from each of the starting model's distributions: their conjugate prior. 0 by default. The
    /// Bayesian methods need a proper prior, and take 0 to mean 0.01.
    pub prior_weight: f64,
    /// Decides everything that is random. The same seed gives the same model on any number of threads.
    pub seed: u64,
    /// Further fits from random starting values, run in parallel. The best fit is kept. 0 by default.
    pub restarts: usize,
    /// All normal distributions share one covariance.
    pub tied_covariance: bool,
    /// A normal distribution has the same variance in every direction.
    pub spherical_covariance: bool,
    /// The least variance, as a share of that component's variance over all the data. 1e-9 by default.
    pub variance_floor: f64,
    /// What keeps its starting value.
    pub frozen: Vec<Part>,
    /// Groups of probabilities that are to be equal. Rows that share a group must share all their groups.
    pub tied: Vec<Vec<Entry>>,
    /// Called after each update, perhaps from several threads. `Break` cancels training, which returns what it has.
    pub progress: Option<&'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)>,
    /// The processes that train together. Each passes the same model and options, and its own share of the sequences.
    /// All get the fit that one process would, up to rounding, from the shares one after another. By default there is one.
    pub communicator: Option<&'a dyn Communicator>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options {
            method: Method::BaumWelch,
            iterations: 500,
            tolerance: 1e-8,
            pseudocount: 0.0,
            prior_weight: 0.0,
            seed: 0,
            restarts: 0,
            tied_covariance: false,
            spherical_covariance: false,
            variance_floor: 1e-9,
            frozen: Vec::new(),
            tied: Vec::new(),
            progress: None,
            communicator: None,
        }
    }
}

impl core::fmt::Debug for Options<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = f.debug_struct("Options");
        fields
            .field("method", &self.method)
            .field("iterations", &self.iterations)
            .field("tolerance", &self.tolerance)
            .finish_non_exhaustive()
    }
}

/// A way of training.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// Expectation-maximization: maximum likelihood, or with a prior the posterior's mode.
    #[default]
    BaumWelch,
    /// The same on each sequence's best path alone. It is quicker to settle, and biased.
    Viterbi,
    /// Gradient ascent on normalized exponentials, whose steps are smooth and never reach 0.
    BaldiChauvin(Ascent),
    /// Variational Bayes: an approximate posterior, and a lower bound on the evidence.
    Variational,
    /// Draws from the exact posterior, by Gibbs sampling.
    Gibbs(Chains),
    /// The weighted consensus of several Baum-Welch fits.
    Ensemble(Members),
}

impl Method {
    /// The names that [`parse`](str::parse) knows. Each gives the method with its default settings.
    pub const NAMES: [&str; 6] = ["baum-welch", "viterbi", "baldi-chauvin", "variational", "gibbs", "ensemble"];
}

impl core::str::FromStr for Method {
    type Err = crate::UnknownLabel;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let methods = [
            Method::BaumWelch,
            Method::Viterbi,
            Method::BaldiChauvin(Ascent::default()),
            Method::Variational,
            Method::Gibbs(Chains::default()),
            Method::Ensemble(Members::default()),
        ];
        Method::NAMES
            .iter()
            .position(|&known| known == name)
            .map(|at| methods[at])
            .ok_or(crate::UnknownLabel::new("Method"))
    }
}

/// The settings of Baldi-Chauvin training. Each probability is exp(`temperature` × weight) over its row's sum, and an
/// update adds `learning_rate` × (count - row's count × probability) / row's count to each weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ascent {
    /// 1 by default. In batch, the likelihood never falls while its product with the temperature is at most 2.
    pub learning_rate: f64,
    /// 1 by default.
    pub temperature: f64,
    /// Update after each sequence, at a rate that falls as sequences are seen, rather than after all of them.
    pub online: bool,
}

impl Default for Ascent {
    fn default() -> Self {
        Ascent { learning_rate: 1.0, temperature: 1.0, online: false }
    }
}

/// The settings of Gibbs sampling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chains {
    /// The number of independent chains. 4 by default.
    pub count: usize,
    /// The draws that each throws away first; by default, half as many as it keeps.
    pub burn_in: Option<usize>,
}

impl Default for Chains {
    fn default() -> Self {
        Chains { count: 4, burn_in: None }
    }
}

/// What the members of an ensemble are fitted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Members {
    /// This many resamples of the sequences, 40 by default. With fewer than 8 sequences, data of the same size is
    /// simulated from the fit to all of them instead.
    Resamples(usize),
    /// A sequence each, or an equal share of them if there are more than this many. Members weigh as their steps do.
    Sequences(usize),
}

impl Default for Members {
    fn default() -> Self {
        Members::Resamples(40)
    }
}

/// One probability of a model, by the indices of its states and signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Entry {
    /// Of starting in a state.
    Start(usize),
    /// Of moving from a state to a state.
    Transition(usize, usize),
    /// That a state emits a signal, or from a component of its mixture.
    Emission(usize, usize),
}

/// Some of a model's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Part {
    /// One probability. The rest of its row shares what it leaves.
    Entry(Entry),
    /// The start distribution.
    Start,
    /// Every transition.
    Transitions,
    /// The transitions from a state.
    TransitionsFrom(usize),
    /// What every state emits.
    Emissions,
    /// What a state emits: its row, or its distribution.
    EmissionsOf(usize),
    /// The transitions of a structured model's chain.
    Chain(usize),
    /// One of its outputs.
    Output(usize),
}

/// How far training has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The updates made, over all restarts, chains and members.
    pub done: usize,
    /// The most that there can be.
    pub total: usize,
    /// The objective after this one.
    pub objective: f64,
}

impl Options<'_> {
    pub(super) fn check(&self) -> Result<(), TrainError> {
        let require =
            |holds: bool, option, needs| if holds { Ok(()) } else { Err(TrainError::Option { option, needs }) };
        let amounts = [
            ("tolerance", self.tolerance),
            ("pseudocount", self.pseudocount),
            ("prior_weight", self.prior_weight),
            ("variance_floor", self.variance_floor),
        ];
        amounts.into_iter().try_for_each(|(option, value)| {
            require((0.0..=1e100).contains(&value), option, "a number from 0 to 1e100")
        })?;
        require(self.restarts <= 10_000, "restarts", "at most 10,000")?;
        match self.method {
            Method::BaldiChauvin(Ascent { learning_rate, temperature, .. }) => {
                let amounts = [("learning_rate", learning_rate), ("temperature", temperature)];
                amounts
                    .into_iter()
                    .try_for_each(|(option, value)| require(value > 0.0 && value <= 1e100, option, "a number above 0"))
            }
            Method::Gibbs(chains) => require((1..=1000).contains(&chains.count), "count", "from 1 to 1,000 chains"),
            Method::Ensemble(Members::Resamples(count) | Members::Sequences(count)) => {
                require((1..=10_000).contains(&count), "method", "an ensemble of 1 to 10,000 members")
            }
            _ => Ok(()),
        }
    }
}
