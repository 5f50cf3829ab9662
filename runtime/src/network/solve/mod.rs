//! The solvers. They see a network only as a plan, and its vectors only through the plan's shares.

mod anderson;
mod balance;
mod basins;
pub(super) mod checkpoint;
#[cfg(feature = "std")]
mod checkpoint_file;
mod classes;
mod coarse;
mod confirmation;
mod cycle;
mod digest;
mod iteration;
mod krylov;
mod margins;
mod slow;
mod stepper;
mod strategy;
pub(super) mod transient;
mod trial;
mod uniformization;

use super::error::{Error, Result};
use super::meter::Meter;
use super::options::{Method, Options, Quality};
use super::plan::observable::Observable;
use super::plan::{Plan, Workspace};
use super::space::Space;
use super::symbolic::Symbols;
use crate::chain::numeric::vectors;
use crate::chain::numeric::{self, Moves, Way};
use crate::sorting::sort_by;
use alloc::borrow::Cow;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use balance::Balance;
use checkpoint::Keeper;

/// This rank's part of a vector over the reachable states, and how good it is.
pub(super) type Answer = (Vec<f64>, Quality);

/// The fewest vectors that an iterative method needs.
pub(super) const MIN_VECTORS: f64 = 1.0 + digest::SIZE;

/// The bytes that a move takes in an explicit matrix, with its copies.
const MOVE_BYTES: f64 = 64.0;

/// One question's chain, settings and working memory.
pub(super) struct Problem<'a> {
    pub plan: &'a Plan,
    pub start: Cow<'a, [(usize, f64)]>,
    pub options: &'a Options,
    pub meter: &'a mut Meter,
    /// The functions whose expectations the caller will read.
    pub watched: Vec<&'a Observable>,
    /// Vectors that are kept from one solve to the next.
    pub buffers: &'a mut Vec<Vec<f64>>,
    pub space: &'a mut Workspace,
    pub symbols: &'a mut Symbols,
    pub reachable: &'a mut Space,
    /// The long run at other parameters.
    pub warm: Option<Arc<Vec<f64>>>,
    pub keeper: Option<Keeper>,
    pub shape: Shape,
}

/// How much elimination would fill the matrix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Nearly all the states come from one automaton.
    Line,
    /// Nearly all come from two.
    Plane,
    Wide,
}

impl Shape {
    pub fn of(definition: &super::Definition, states: usize) -> Shape {
        let mut sizes: Vec<usize> = definition.automata.iter().map(|it| it.states.count()).collect();
        sort_by(&mut sizes, |&size| size as u64);
        let (longest, narrow) =
            (sizes[sizes.len() - 1], sizes.iter().rev().skip(2).map(|&it| it as f64).product::<f64>());
        match states / longest {
            ..=32 if longest > 100 => Shape::Line,
            across if narrow <= 8.0 || (longest > 100 && across <= 300) => Shape::Plane,
            _ => Shape::Wide,
        }
    }
}

/// Solves on the whole matrix, from the whole start.
type Eliminate<'a> = &'a dyn Fn(&Moves, Vec<f64>) -> crate::chain::Result<Vec<f64>>;

impl Problem<'_> {
    /// The share of time in each state in the long run, from the start.
    pub fn long_run(&mut self) -> Result<Answer> {
        let (vector, mut quality) = self.choose(
            1e5,
            &|moves, start| numeric::long_run(moves, &start, Way::Elimination(f64::MAX)),
            &|problem| match problem.plan.states() > 1
                && problem.reachable.is_irreducible(problem.symbols, problem.meter)?
            {
                true => problem.iterate(Balance::default()),
                false => problem.iterate_by_class(),
            },
        )?;
        if quality.method == Method::Gth {
            let mut flows = [vec![0.0; vector.len()], vec![0.0; vector.len()]];
            self.plan.multiply(self.space, &vector, &mut flows[0]);
            quality.residual =
                self.plan.shares.distance(&flows[0], &flows[1]) / self.plan.exit_bound.max(f64::MIN_POSITIVE);
        }
        Ok((vector, quality))
    }

    /// Whether the slowest move is so much slower than the fastest state that iteration alone would not notice it.
    fn is_stiff(&self) -> bool {
        self.plan.slowest < 1e-5 * self.plan.exit_bound
    }

    /// The start, in a range of the states.
    fn start_in(&self, states: core::ops::Range<usize>) -> Vec<f64> {
        let mut vector = vectors::zeros(states.len());
        self.start.iter().filter(|it| states.contains(&it.0)).for_each(|it| vector[it.0 - states.start] = it.1);
        vector
    }

    /// Refuses to go on without room for this many vectors.
    fn reserve(&mut self, vectors: f64) -> Result<()> {
        self.meter.reserve(self.plan.states() as f64, 8.0 * self.plan.shares.longest() as f64 * vectors)
    }

    /// Whether this many vectors fit with room to spare.
    fn has_room(&mut self, vectors: f64) -> bool {
        self.reserve(1.2 * vectors).is_ok()
    }

    /// A vector with any values in it.
    fn buffer(&mut self) -> Vec<f64> {
        let len = self.plan.shares.states().len();
        self.buffers.pop().filter(|buffer| buffer.len() == len).unwrap_or_else(|| vectors::zeros(len))
    }

    /// The chain as an explicit matrix, if there is room for it.
    fn moves(&mut self) -> Result<Moves> {
        let states = self.plan.states() as f64;
        self.meter.reserve(states, MOVE_BYTES * (self.plan.entries as f64 + states))?;
        self.meter.spend(self.plan.entries as u64)?;
        Ok(self.plan.moves())
    }

    /// Eliminates where that is cheap or all else fails, and otherwise iterates. `plane` is the most states of that shape.
    fn choose(
        &mut self,
        plane: f64,
        eliminate: Eliminate<'_>,
        iterate: &dyn Fn(&mut Self) -> Result<Answer>,
    ) -> Result<Answer> {
        let (states, entries) = (self.plan.states() as f64, self.plan.entries as f64);
        let within = |problem: &mut Self, limit: f64| -> Result<Option<Answer>> {
            let moves = problem.moves()?;
            let Some(cost) = numeric::elimination_cost(&moves, limit) else { return Ok(None) };
            problem.meter.spend((cost / 40.0) as u64)?;
            let vector = problem.plan.shares.part(eliminate(&moves, problem.start_in(0..moves.states()))?);
            let (iterations, error) = (problem.meter.iterations, (16.0 + states) * f64::EPSILON);
            Ok(Some((vector, Quality { method: Method::Gth, iterations, residual: 0.0, error })))
        };
        let is_fatal = |error: &Error| matches!(error, Error::Cancelled | Error::OverBudget | Error::Checkpoint(_));
        match self.options.method {
            Method::Gth => within(self, f64::MAX)?.ok_or_else(|| {
                Error::Argument(alloc::format!("eliminating these {states} states would fill too much memory"))
            }),
            Method::Automatic => {
                let is_flat = self.shape == Shape::Line || (self.shape == Shape::Plane && states <= plane);
                let limit = match states {
                    _ if is_flat && entries <= 2e7 => 3e8 + 1e5 * states,
                    ..=3e4 if self.is_stiff() => 3e10,
                    ..=2000.0 => 3e8,
                    _ => 0.0,
                };
                if limit > 0.0 {
                    match within(self, limit) {
                        Ok(Some(answer)) => return Ok(answer),
                        Err(error) if is_fatal(&error) || matches!(error, Error::Numeric(_)) => return Err(error),
                        _ => {}
                    }
                }
                match iterate(self) {
                    Err(failure @ Error::NotConverged { .. }) if entries <= 2e7 => match within(self, 1e12) {
                        Err(error) if is_fatal(&error) => Err(error),
                        answer => answer.ok().flatten().ok_or(failure),
                    },
                    answer => answer,
                }
            }
            _ => iterate(self),
        }
    }
}
