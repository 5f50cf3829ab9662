//! What training returns.

use super::options::{Entry, Part};
use super::variational::Posterior;
use crate::error::{Error, ErrorKind};
use crate::model::ModelError;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

/// A trained model, and how training went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<M> {
    /// The best fit; for the Bayesian methods the posterior mean; for an ensemble the consensus.
    pub model: M,
    /// Why training stopped.
    pub status: Status,
    /// The updates made in the fit that was kept, or the draws in each chain.
    pub iterations: usize,
    /// ln P(data) under `model`, with any labels as part of the data.
    pub log_likelihood: f64,
    /// The objective at the start and after each update: the log-likelihood, plus the pseudocounts' share; for Viterbi
    /// training that of the best paths. For variational Bayes, the lower bound after each update; for Gibbs sampling, the
    /// log-likelihood of each of the first chain's draws; for an ensemble, each member's on its own data.
    pub history: Vec<f64>,
    /// Whatever got no data, became impossible, or hit a floor.
    pub notes: Vec<Note>,
    pub(super) estimates: Vec<Estimate>,
    /// From variational Bayes.
    pub posterior: Option<Posterior>,
    /// For comparing models of different sizes.
    pub criteria: Criteria,
}

impl<M> Fit<M> {
    /// Each free parameter with its uncertainty, from the Bayesian methods and ensembles. Those of variational Bayes are
    /// worked out by this call, from draws.
    #[must_use]
    pub fn estimates(&self) -> Vec<Estimate> {
        self.posterior.as_ref().map_or_else(|| self.estimates.clone(), Posterior::estimates)
    }
    pub(super) fn try_map<T, E>(self, convert: impl FnOnce(M) -> Result<T, E>) -> Result<Fit<T>, E> {
        let Fit { model, status, iterations, log_likelihood, history, notes, estimates, posterior, criteria } = self;
        Ok(Fit {
            model: convert(model)?,
            status,
            iterations,
            log_likelihood,
            history,
            notes,
            estimates,
            posterior,
            criteria,
        })
    }
}

/// Why training stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Status {
    /// An update changed the objective by no more than the tolerance; or every R-hat of the chains is at most 1.05.
    Converged,
    /// The iterations ran out first.
    IterationLimit,
    /// The progress callback asked to stop.
    Cancelled,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["converged", "iteration limit", "cancelled"][*self as usize])
    }
}

/// How well a model explains some data for its size. Lower criteria are better.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Criteria {
    /// ln P(data).
    pub log_likelihood: f64,
    /// The free parameters. Structural zeros and frozen entries are not among them, and a tied group is one.
    pub parameters: usize,
    /// The steps in the data.
    pub steps: usize,
    /// Akaike's information criterion.
    pub aic: f64,
    /// The Bayesian information criterion.
    pub bic: f64,
}

impl Criteria {
    pub(super) fn new(log_likelihood: f64, parameters: usize, steps: usize) -> Self {
        let criterion = |penalty: f64| penalty * parameters as f64 - 2.0 * log_likelihood;
        Criteria {
            log_likelihood,
            parameters,
            steps,
            aic: criterion(2.0),
            bic: criterion(libm::log(steps.max(1) as f64)),
        }
    }
}

/// One number of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A probability.
    Entry(Entry),
    /// A parameter of a state's distribution.
    Distribution {
        /// The state.
        state: usize,
        /// In a mixture, the component.
        component: Option<usize>,
        /// Which parameter.
        name: &'static str,
        /// Its place in a vector, or in a matrix row after row.
        index: usize,
    },
}

/// A parameter's mean and its central 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// Which one.
    pub parameter: Parameter,
    /// Its value in the fitted model.
    pub mean: f64,
    /// The 2.5% quantile.
    pub low: f64,
    /// The 97.5% quantile.
    pub high: f64,
    /// From Gibbs sampling, the split R-hat: near 1 if the chains agree.
    pub r_hat: Option<f64>,
    /// From Gibbs sampling, how many independent draws the chains are worth.
    pub effective_draws: Option<f64>,
}

/// Something about a fit that its user should know.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// The data says nothing about this row or distribution, so only its starting values and the prior decide it.
    NoData(Part),
    /// No state can emit this signal any more.
    SignalLost(usize),
    /// These probabilities have become 0.
    Zeroed(Vec<Entry>),
    /// The data would take this parameter past its limit, where it was held.
    Floor(Parameter),
    /// This covariance was singular or nearly so, and had its diagonal raised.
    Regularized(Parameter),
    /// These states started alike and stayed alike. Restarts can tell them apart.
    Inseparable(usize, usize),
    /// The data says nothing about this many of a chain's or an output's contexts, or of an output's contributions.
    Unvisited(Part, usize),
    /// A parameter of this output was held at its floor or ceiling.
    Held(Part),
}

/// Gives the name of a state or a signal from its index.
type Names<'a> = &'a dyn Fn(usize) -> String;

impl Entry {
    fn describe(&self, state: Names<'_>, signal: Names<'_>) -> String {
        match *self {
            Entry::Start(first) => format!("start in {}", state(first)),
            Entry::Transition(from, to) => format!("{} -> {}", state(from), state(to)),
            Entry::Emission(from, emitted) => format!("{} emits {}", state(from), signal(emitted)),
        }
    }
}

impl Part {
    fn describe(&self, state: Names<'_>, signal: Names<'_>) -> String {
        match *self {
            Part::Entry(entry) => entry.describe(state, signal),
            Part::Start => "the start".into(),
            Part::Transitions => "the transitions".into(),
            Part::TransitionsFrom(from) => format!("the transitions from {}", state(from)),
            Part::Emissions => "the emissions".into(),
            Part::EmissionsOf(from) => format!("the emissions of {}", state(from)),
            Part::Chain(chain) => format!("the transitions of {}", state(chain)),
            Part::Output(output) => format!("the emissions of {}", signal(output)),
        }
    }
}

impl Parameter {
    /// The parameter in words, given the names of states and of signals. For a mixture, `signal` names a component.
    pub fn describe(&self, state: Names<'_>, signal: Names<'_>) -> String {
        match *self {
            Parameter::Entry(entry) => entry.describe(state, signal),
            Parameter::Distribution { state: owner, component, name, index } => {
                let component = component.map(|component| format!(", component {component}")).unwrap_or_default();
                format!("{name}[{index}] of {}{component}", state(owner))
            }
        }
    }
}

impl Note {
    /// The note as a sentence, given the names of states and of signals; or for a structured model, of chains and of outputs.
    pub fn describe(&self, state: Names<'_>, signal: Names<'_>) -> String {
        /// The most entries that are listed.
        const LISTED: usize = 5;

        match self {
            Note::NoData(part) => format!("there was no data for {}", part.describe(state, signal)),
            Note::Unvisited(part, count) => {
                format!("there was no data for {count} of the cases of {}", part.describe(state, signal))
            }
            Note::Held(part) => {
                format!("a parameter of {} stopped at its floor or ceiling", part.describe(state, signal))
            }
            Note::SignalLost(lost) => {
                format!("the signal {} now has probability 0; a pseudocount would keep it possible", signal(*lost))
            }
            Note::Zeroed(entries) => {
                let listed: Vec<_> = entries.iter().take(LISTED).map(|entry| entry.describe(state, signal)).collect();
                let more = if entries.len() > LISTED {
                    format!(", and {} more", entries.len() - LISTED)
                } else {
                    String::new()
                };
                format!("now 0: {}{more}", listed.join(", "))
            }
            Note::Floor(parameter) => format!("{} stopped at its floor or ceiling", parameter.describe(state, signal)),
            Note::Regularized(Parameter::Distribution { state: owner, .. }) => {
                format!("the covariance of {} was regularized to be positive definite", state(*owner))
            }
            Note::Regularized(parameter) => format!("{} was regularized", parameter.describe(state, signal)),
            Note::Inseparable(one, other) => {
                format!("{} and {} started alike and are inseparable; try restarts", state(*one), state(*other))
            }
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Note::Unvisited(..) | Note::Held(_) => {
                self.describe(&|chain| format!("chain {chain}"), &|output| format!("output {output}"))
            }
            _ => self.describe(&|state| format!("state {state}"), &|signal| signal.to_string()),
        })
    }
}

/// Why training gave no model.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TrainError {
    /// A sequence is invalid, or impossible under the starting model.
    Data(Error),
    /// There is not a single step of data.
    NoData,
    /// An option is out of range.
    Option {
        /// Its name.
        option: &'static str,
        /// What it should be.
        needs: &'static str,
    },
    /// A frozen or tied part cannot be.
    Constraint {
        /// The part.
        part: Part,
        /// Why not.
        problem: &'static str,
    },
    /// The counts were taken under another model.
    ForeignCounts,
    /// The method cannot take vectors with some components missing, under these distributions.
    PartlyMissing,
    /// The model is not valid, or is too large to train.
    Model(ModelError),
}

impl From<Error> for TrainError {
    fn from(error: Error) -> Self {
        TrainError::Data(error)
    }
}

impl From<ErrorKind> for TrainError {
    fn from(kind: ErrorKind) -> Self {
        TrainError::Data(kind.into())
    }
}

impl From<ModelError> for TrainError {
    fn from(error: ModelError) -> Self {
        TrainError::Model(error)
    }
}

impl fmt::Display for TrainError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Data(error) => error.fmt(f),
            Self::NoData => f.write_str("there is no data to train on"),
            Self::Option { option, needs } => write!(f, "`{option}` must be {needs}"),
            Self::Constraint { part, problem } => write!(f, "{part:?} {problem}"),
            Self::ForeignCounts => f.write_str("the counts were taken under another model"),
            Self::PartlyMissing => {
                f.write_str("this method cannot take vectors with some components missing; Baum-Welch can")
            }
            Self::Model(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for TrainError {}
