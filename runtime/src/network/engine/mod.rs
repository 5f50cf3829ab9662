//! Answers questions about one network, and keeps what the next question can use again.

mod questions;

use super::definition::{Definition, MeasureKind};
use super::error::{Error, Result};
use super::evaluator::{Compiled, with_results};
use super::expression::Unary;
use super::meter::Meter;
use super::options::{Method, Options, Quality};
use super::order::Order;
use super::plan::layout::Layout;
use super::plan::observable::Observable;
use super::plan::shares::Team;
use super::plan::{Plan, Workspace};
use super::small::{Listing, LongRun};
use super::solve::checkpoint::Keeper;
use super::solve::{Answer, MIN_VECTORS, Problem, Shape};
use super::space::{Space, suspects};
use super::symbolic::Symbols;
use super::symbolic::action::Weights;
use super::symbolic::residual::{Lowered, Residual, Test};
use super::symbolic::sets::Set;
use crate::threads;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt::Debug;
use core::ops::Range;

/// Past this size, what earlier parameters left behind is dropped.
const MAX_SYMBOL_BYTES: usize = 32 << 20;

/// Which states are absorbing. Each number is the index of a measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stop {
    /// Those where this is not 0.
    pub goal: Option<usize>,
    /// Those where this is 0.
    pub holding: Option<usize>,
    /// Whether the chain may begin anywhere that it can be while only `holding` stops it.
    pub is_late: bool,
}

/// A solution without its types.
#[derive(Clone)]
pub(super) struct Solved {
    pub definition: Arc<Definition>,
    pub layout: Arc<Layout>,
    pub team: Team,
    /// The states of which this rank has the values.
    pub states: Range<usize>,
    pub vector: Arc<Vec<f64>>,
    pub measures: Vec<f64>,
}

/// The chain at one set of parameters.
struct Prepared {
    params: Vec<f64>,
    stop: Stop,
    plan: Arc<Plan>,
    start: Vec<(usize, f64)>,
    /// For each measure, its function; for a result, nothing.
    measures: Vec<Option<Observable>>,
    /// 1 where the goal holds.
    goal: Option<Observable>,
    /// Whether the goal is sure to be reached.
    is_sure: bool,
}

pub(super) struct Engine {
    pub definition: Arc<Definition>,
    compiled: Option<Compiled>,
    /// The list of a small network's states.
    listing: Option<Listing>,
    /// The order of the automata and the network in it, once it has been planned.
    ordered: Option<(Order, Arc<Definition>)>,
    symbols: Symbols,
    /// The latest spaces. The last is that of `prepared`.
    spaces: Vec<Space>,
    prepared: Option<Prepared>,
    buffers: Vec<Vec<f64>>,
    workspace: Workspace,
    /// The latest long run, from which the next sets out.
    latest: Option<Solved>,
    pub explorations: u64,
}

/// What is asked of a prepared chain.
type Question<'q, T> = &'q (dyn for<'a> Fn(&mut Problem<'a>, &'a Prepared) -> Result<T> + Sync);

impl Engine {
    pub fn new(definition: Arc<Definition>, compiled: Option<Compiled>) -> Engine {
        Engine {
            definition,
            compiled,
            listing: None,
            ordered: None,
            symbols: Symbols::new(),
            spaces: Vec::new(),
            prepared: None,
            buffers: Vec::new(),
            workspace: Workspace::default(),
            latest: None,
            explorations: 0,
        }
    }

    /// The long run, if the network is small and nothing about it is unusual.
    fn small_long_run(&mut self, params: &[f64], options: &Options) -> Result<Option<(Solved, Quality)>> {
        options.validate()?;
        let definition = &self.definition;
        definition.expect_params(params)?;
        if !options.is_plain() {
            return Ok(None);
        }
        let is_known = self.listing.as_mut().is_some_and(|listing| listing.update(definition, params, self.compiled));
        if !is_known {
            self.listing = Listing::new(definition, &definition.validate()?, params, self.compiled);
        }
        let Some(listing) = &mut self.listing else { return Ok(None) };
        let Some(LongRun { shares, expectations, residual }) = listing.long_run(definition.discrete) else {
            return Ok(None);
        };
        self.explorations += u64::from(!is_known);
        let error = (16 + shares.len()) as f64 * f64::EPSILON;
        let solved = Solved {
            measures: with_results(definition, params, expectations.into_iter()),
            definition: definition.clone(),
            layout: listing.layout.clone(),
            team: Team::default(),
            states: 0..shares.len(),
            vector: Arc::new(shares),
        };
        Ok(Some((solved, Quality { method: Method::Gth, iterations: 0, residual, error })))
    }

    /// `about` tells this question's checkpoints from those of others.
    fn ask<T: Send>(
        &mut self,
        params: &[f64],
        stop: Stop,
        options: &Options,
        about: &dyn Debug,
        question: Question<'_, T>,
    ) -> Result<T> {
        let mut answer = Err(Error::Cancelled);
        self.pose(params, stop, options, about, &mut |problem, prepared| answer = question(problem, prepared))?;
        answer
    }

    fn pose(
        &mut self,
        params: &[f64],
        stop: Stop,
        options: &Options,
        about: &dyn Debug,
        work: &mut (dyn for<'a> FnMut(&mut Problem<'a>, &'a Prepared) + Send),
    ) -> Result<()> {
        options.validate()?;
        let team = Team::of(options);
        let meter = &mut Meter::shared(options, team.clone());
        let is_same = |it: &Prepared| it.params == params && it.stop == stop && it.plan.shares.team == team;
        let prepared = match self.prepared.take().filter(is_same) {
            Some(prepared) => prepared,
            None => self.prepare(params, stop, meter, team)?,
        };
        let prepared = &*self.prepared.insert(prepared);
        let (plan, newest) = (&*prepared.plan, self.spaces.len() - 1);
        meter.stage = "solving";
        let mut problem = Problem {
            plan,
            start: (&prepared.start[..]).into(),
            options,
            meter,
            watched: prepared.measures.iter().flatten().collect(),
            buffers: &mut self.buffers,
            space: &mut self.workspace,
            symbols: &mut self.symbols,
            reachable: &mut self.spaces[newest],
            warm: self
                .latest
                .take()
                .filter(|it| it.team == plan.shares.team && it.states == plan.shares.states())
                .and_then(|it| {
                    (it.layout.reachable == plan.layout.reachable && it.layout.rows == plan.layout.rows)
                        .then_some(it.vector)
                }),
            keeper: keeper(options, plan, &(&self.definition, params), &(stop, about))?,
            shape: Shape::of(&self.definition, plan.states()),
        };
        if plan.shares.threads() == 1 || plan.shares.ranks().size() > 1 {
            work(&mut problem, prepared);
        } else {
            threads::within(&mut || work(&mut problem, prepared));
        }
        Ok(())
    }

    fn prepare(&mut self, params: &[f64], stop: Stop, meter: &mut Meter, team: Team) -> Result<Prepared> {
        let (order, definition) = match &self.ordered {
            Some(known) => known.clone(),
            None => {
                self.definition.validate()?;
                let (order, moved) = Order::of(&self.definition);
                self.ordered.insert((order, moved.map_or_else(|| self.definition.clone(), Arc::new))).clone()
            }
        };
        let definition = &*definition;
        definition.expect_params(params)?;
        if self.symbols.bytes() > MAX_SYMBOL_BYTES {
            (self.symbols, self.spaces, self.latest) = (Symbols::new(), Vec::new(), None);
        }
        let (lowered, mut start) =
            (self.symbols.actions.residuals.lower(definition, params), self.symbols.start(definition));
        let whole = self.space((definition, &lowered), start, Residual::ONE, meter)?;
        let residuals = &mut self.symbols.actions.residuals;
        let mut holds = |measure: usize| {
            let fails = residuals.test(Test::False, lowered.of(definition.measures[measure].formula.expr));
            (residuals.unary(Unary::Not, fails), fails)
        };
        let (goal, missed) = stop.goal.map(&mut holds).unzip();
        let allowed = stop.holding.map_or(Residual::ONE, |holding| holds(holding).0);
        let running = residuals.and(allowed, missed.unwrap_or(Residual::ONE));
        if stop.is_late {
            let waiting = residuals.and(allowed, Residual::ONE);
            start = self.space((definition, &lowered), start, waiting, meter)?.reachable;
        }
        let space = self.space((definition, &lowered), start, running, meter)?;

        let symbols = &mut self.symbols;
        let states = symbols.sets.size(space.reachable);
        meter.reserve(states, 8.0 * MIN_VECTORS * states / team.ranks().size() as f64)?;
        // Filling the vectors is paid for first, so that a hopeless solve stops before it is planned.
        meter.spend((4.0 * states) as u64)?;
        for suspect in suspects(&mut symbols.actions.residuals, definition, &lowered) {
            if let Some(mut fault) = suspect.convict(symbols, meter, definition, whole.reachable)? {
                order.restore(&mut fault.witness);
                return Err(fault.into());
            }
        }
        let reached = goal.map(|goal| symbols.select(meter, space.reachable, goal.into(), true)).transpose()?;
        let is_sure = reached.map_or(Ok(false), |reached| space.all_reach(symbols, meter, reached))?;
        let rules = symbols.actions.rules(definition, &lowered, Weights::Rates, running);
        let plan = Arc::new(Plan::new(symbols, meter, (&space, order), &rules, team)?);
        if definition.discrete && plan.fastest() > 1.0 + 1e-9 {
            return Err(Error::Argument(
                "in discrete time, the rates out of a state must not add up to more than 1".into(),
            ));
        }
        let mut observe = |function| Observable::new(symbols, meter, &plan.layout, function);
        let goal = goal.map(&mut observe).transpose()?;
        let functions = definition
            .measures
            .iter()
            .map(|it| (it.kind == MeasureKind::Expectation).then(|| lowered.of(it.formula.expr)));
        let measures = functions.map(|function| function.map(&mut observe).transpose()).collect::<Result<_>>()?;
        let start = plan.layout.start(definition);
        Ok(Prepared { params: params.into(), stop, plan, start, measures, goal, is_sure })
    }

    /// What can be reached when nothing happens where `running` is 0. It is explored only if its guards are new.
    fn space(
        &mut self,
        (definition, lowered): (&Definition, &Lowered),
        start: Set,
        running: Residual,
        meter: &mut Meter,
    ) -> Result<Space> {
        let guards = self.symbols.actions.rules(definition, lowered, Weights::Guards, running);
        let space = match self.spaces.iter().position(|space| space.guards == guards && space.start == start) {
            Some(index) => self.spaces.remove(index),
            None => {
                self.explorations += 1;
                Space::explore(&mut self.symbols, meter, definition.automata.len(), start, guards)?
            }
        };
        self.spaces.drain(..self.spaces.len().saturating_sub(3));
        self.spaces.push(space.clone());
        Ok(space)
    }
}

#[cfg(feature = "std")]
fn keeper(options: &Options, plan: &Plan, network: &dyn Debug, question: &dyn Debug) -> Result<Option<Keeper>> {
    let about: [&dyn Debug; 2] = [network, &(question, &plan.layout.rows)];
    options.checkpoint.as_ref().map(|checkpoint| Keeper::new(checkpoint, plan.shares.ranks(), about)).transpose()
}

#[cfg(not(feature = "std"))]
#[allow(clippy::unnecessary_wraps, reason = "it stands in for the one with files")]
fn keeper(_: &Options, _: &Plan, _: &dyn Debug, _: &dyn Debug) -> Result<Option<Keeper>> {
    Ok(None)
}

impl Prepared {
    fn solved(&self, definition: &Arc<Definition>, (vector, quality): Answer) -> (Solved, Quality) {
        let Plan { layout, shares, .. } = &*self.plan;
        let measures = with_results(
            definition,
            &self.params,
            self.measures.iter().flatten().map(|it| it.weigh(&self.plan, &vector)[0]),
        );
        let (definition, layout, team) = (definition.clone(), layout.clone(), shares.team.clone());
        (Solved { definition, layout, team, states: shares.states(), vector: Arc::new(vector), measures }, quality)
    }
}
