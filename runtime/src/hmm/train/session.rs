//! What every method has at hand: the data, the space of models, the options, and a way to report progress.

use super::belief::Prior;
use super::collect::Data;
use super::collector::Paths;
use super::counts::Counts;
use super::distributions::{Beliefs, Choice};
use super::options::{Options, Progress};
use super::report::{Estimate, Note, Status, TrainError};
use super::space::{Point, Space};
use super::variational::Posterior;
use crate::hmm::workspace::Workspace;
use crate::model::Definition;
use crate::threads::ranks::{Alone, Communicator};
use alloc::vec;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// Counts the updates of every fit in one call.
pub(super) struct Watch {
    done: AtomicUsize,
    total: usize,
    is_cancelled: AtomicBool,
}

impl Watch {
    pub fn new(total: usize) -> Self {
        Watch { done: AtomicUsize::new(0), total, is_cancelled: AtomicBool::new(false) }
    }

    fn report(&self, options: &Options<'_>, objective: f64) -> bool {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        let progress = options.progress.map(|progress| progress(Progress { done, total: self.total, objective }));
        let mut breaks = [f64::from(progress.is_some_and(|flow| flow.is_break()))];
        options.communicator.inspect(|ranks| ranks.sum(&mut breaks));
        if breaks[0] > 0.0 {
            self.is_cancelled.store(true, Ordering::Relaxed);
        }
        self.is_cancelled.load(Ordering::Relaxed)
    }

    /// Reports the update that ends a history. Any status but the iteration limit is a reason to stop.
    pub fn judge(&self, options: &Options<'_>, history: &[f64]) -> Status {
        // The distributions' prior is not in the objective, which could then stand still for a moment as it turns.
        let calm = if options.prior_weight > 0.0 { 2 } else { 1 };
        let is_small = |pair: &&[f64]| (pair[1] - pair[0]).abs() <= options.tolerance * pair[1].abs().max(1.0);
        let is_cancelled = self.report(options, history[history.len() - 1]);
        if options.tolerance > 0.0 && history.windows(2).rev().take(calm).filter(is_small).count() == calm {
            Status::Converged
        } else if is_cancelled {
            Status::Cancelled
        } else {
            Status::IterationLimit
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Session<'a> {
    pub space: &'a Space,
    pub data: Data<'a>,
    pub options: &'a Options<'a>,
    pub watch: &'a Watch,
}

/// What a method found.
pub(super) struct Outcome {
    pub definition: Definition,
    /// Where to go on from.
    pub point: Point,
    pub status: Status,
    pub iterations: usize,
    pub history: Vec<f64>,
    /// Those of the last update.
    pub counts: Option<Counts>,
    pub notes: Vec<Note>,
    /// If it is known.
    pub log_likelihood: Option<f64>,
    pub estimates: Vec<Estimate>,
    pub posterior: Option<Posterior>,
}

impl Outcome {
    /// Before any update.
    pub fn at(point: Point) -> Self {
        Outcome {
            definition: Definition::default(),
            point,
            status: Status::IterationLimit,
            iterations: 0,
            history: Vec::new(),
            counts: None,
            notes: Vec::new(),
            log_likelihood: None,
            estimates: Vec::new(),
            posterior: None,
        }
    }

    pub fn objective(&self) -> f64 {
        self.history.last().copied().unwrap_or(f64::NEG_INFINITY)
    }
}

impl Session<'_> {
    pub fn count(&self, point: &Point, paths: Paths, workspace: &mut Workspace<'_>) -> Result<Counts, TrainError> {
        self.data.collect(self.space.layout(point)?.tables(), paths, workspace)
    }

    /// Reports an update, and returns whether training has been cancelled.
    pub fn report(&self, objective: f64) -> bool {
        self.watch.report(self.options, objective)
    }

    pub fn is_cancelled(&self) -> bool {
        self.watch.is_cancelled.load(Ordering::Relaxed)
    }

    /// Records an update's objective, and returns whether to stop.
    pub fn record(&self, outcome: &mut Outcome, objective: f64) -> bool {
        outcome.history.push(objective);
        outcome.iterations += 1;
        outcome.status = self.watch.judge(self.options, &outcome.history);
        outcome.status != Status::IterationLimit
    }
}

impl Space {
    /// The distributions' posterior, with the starting ones as the prior.
    pub fn beliefs(&self, point: &Point, statistics: &[f64], prior_weight: f64, options: &Options<'_>) -> Beliefs {
        let prior = Prior { parts: &self.start.parts, weights: &vec![prior_weight; point.parts.len()] };
        Beliefs::new(self, &prior, &point.parts, statistics, options.variance_floor)
    }

    /// Moves to the parameters that best explain the counts and the prior, and returns the limits that this meets.
    pub fn maximize(&self, point: &mut Point, counts: &Counts, options: &Options<'_>) -> Vec<Note> {
        let mut notes = Vec::new();
        self.simplexes.normalize(&self.simplexes.gather(counts.rows.iter(), options.pseudocount), &mut point.factors);
        self.beliefs(point, &counts.statistics, options.prior_weight, options).apply(
            self,
            &mut point.parts,
            Choice::Mean,
            &mut notes,
        );
        notes
    }

    /// The concentration of each factor, given counts or none.
    pub fn concentrations(&self, counts: Option<&Counts>, options: &Options<'_>) -> Vec<f64> {
        let nothing = crate::model::Row::default();
        let rows = counts.into_iter().flat_map(|counts| &counts.rows).chain(core::iter::repeat(&nothing));
        self.simplexes.gather(rows, options.pseudocount).into_iter().map(|count| count + 1.0).collect()
    }
}

impl<'a> Options<'a> {
    pub(super) fn ranks(&self) -> &'a dyn Communicator {
        self.communicator.unwrap_or(&Alone)
    }

    /// The Bayesian methods need a proper prior.
    pub(super) fn proper_prior_weight(&self) -> f64 {
        if self.prior_weight > 0.0 { self.prior_weight } else { 0.01 }
    }
}
