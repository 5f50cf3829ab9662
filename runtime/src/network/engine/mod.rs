//! Answers questions about one network, and keeps what the next question can use again.

mod apart;
mod questions;
mod shortcuts;
mod solved;

pub(super) use solved::{Solved, Spread};

use super::definition::{Definition, MeasureKind};
use super::error::{Error, Result};
use super::evaluator::{Compiled, with_results};
use super::expression::Unary;
use super::meter::Meter;
use super::options::{Options, Quality};
use super::order::Order;
use super::plan::observable::Observable;
use super::plan::shares::Team;
use super::plan::{Plan, Workspace};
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
use shortcuts::Shortcuts;
use solved::Joint;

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
    shortcuts: Shortcuts,
    /// The order of the automata and the network in it, once it has been planned.
    ordered: Option<(Order, Arc<Definition>)>,
    symbols: Symbols,
    /// The latest spaces.
    spaces: Vec<Space>,
    prepared: Option<(Prepared, Space)>,
    buffers: Vec<Vec<f64>>,
    workspace: Workspace,
    /// The latest long run, from which the next sets out.
    latest: Option<Joint>,
    pub explorations: u64,
}

/// What is asked of a prepared chain.
type Question<'q, T> = &'q (dyn for<'a> Fn(&mut Problem<'a>, &'a Prepared) -> Result<T> + Sync);

impl Engine {
    pub fn new(definition: Arc<Definition>, compiled: Option<Compiled>) -> Engine {
        Engine {
            definition,
            compiled,
            shortcuts: Shortcuts::default(),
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
        let is_same =
            |(it, _): &(Prepared, Space)| it.params == params && it.stop == stop && it.plan.shares.team == team;
        let prepared = match self.prepared.take().filter(is_same) {
            Some(prepared) => prepared,
            None => self.prepare(params, stop, meter, team)?,
        };
        let (prepared, space) = self.prepared.insert(prepared);
        let plan = &*prepared.plan;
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
            reachable: space,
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
        // What it has learnt of its states holds for other parameters too.
        self.spaces.iter_mut().filter(|it| it.is_of(&space.guards, space.start)).for_each(|it| it.clone_from(space));
        Ok(())
    }

    /// The order of the automata, and the network in it.
    fn ordered(&mut self) -> Result<(Order, Arc<Definition>)> {
        if let Some(known) = &self.ordered {
            return Ok(known.clone());
        }
        self.definition.validate()?;
        let (order, moved) = Order::of(&self.definition);
        Ok(self.ordered.insert((order, moved.map_or_else(|| self.definition.clone(), Arc::new))).clone())
    }

    /// Fails if the network has a fault in a reachable state.
    fn expect_sound(&mut self, lowered: &Lowered, meter: &mut Meter) -> Result<()> {
        let (order, definition) = self.ordered()?;
        let suspects = suspects(&mut self.symbols.actions.residuals, &definition, lowered);
        if suspects.is_empty() {
            return Ok(());
        }
        let start = self.symbols.start(&definition);
        let reachable = self.space((&definition, lowered), start, Residual::ONE, meter)?.reachable;
        for suspect in suspects {
            if let Some(mut fault) = suspect.convict(&mut self.symbols, meter, &definition, reachable)? {
                order.restore(&mut fault.witness);
                return Err(fault.into());
            }
        }
        Ok(())
    }

    /// The functions at these parameters, with the automata in their order.
    fn lower(&mut self, params: &[f64]) -> Result<Lowered> {
        let (_, definition) = self.ordered()?;
        definition.expect_params(params)?;
        if self.symbols.bytes() > MAX_SYMBOL_BYTES {
            (self.symbols, self.spaces, self.prepared, self.latest) = (Symbols::new(), Vec::new(), None, None);
        }
        Ok(self.symbols.actions.residuals.lower(&definition, params))
    }

    fn prepare(&mut self, params: &[f64], stop: Stop, meter: &mut Meter, team: Team) -> Result<(Prepared, Space)> {
        let ((order, definition), lowered) = (self.ordered()?, self.lower(params)?);
        let (definition, mut start) = (&*definition, self.symbols.start(&definition));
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

        let states = self.symbols.sets.size(space.reachable);
        meter.reserve(states, 8.0 * MIN_VECTORS * states / team.ranks().size() as f64)?;
        // Filling the vectors is paid for first, so that a hopeless solve stops before it is planned.
        meter.spend((4.0 * states) as u64)?;
        self.expect_sound(&lowered, meter)?;
        let symbols = &mut self.symbols;
        let reached = goal.map(|goal| symbols.select(meter, space.reachable, goal.into(), true)).transpose()?;
        let is_sure = reached.map_or(Ok(false), |reached| space.all_reach(symbols, meter, reached))?;
        let rules = symbols.actions.rules(definition, &lowered, Weights::Rates, running);
        let plan = Arc::new(Plan::new(symbols, meter, (&space, order), &rules, team)?);
        if definition.discrete && plan.fastest() > 1.0 + 1e-9 {
            return Err(Error::overfull_step());
        }
        let mut observe = |function| Observable::new(symbols, meter, &plan.layout, function);
        let goal = goal.map(&mut observe).transpose()?;
        let functions = definition
            .measures
            .iter()
            .map(|it| (it.kind == MeasureKind::Expectation).then(|| lowered.of(it.formula.expr)));
        let measures = functions.map(|function| function.map(&mut observe).transpose()).collect::<Result<_>>()?;
        let start = plan.layout.start(definition);
        Ok((Prepared { params: params.into(), stop, plan, start, measures, goal, is_sure }, space))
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
        let space = match self.spaces.iter().position(|space| space.is_of(&guards, start)) {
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
            &Vec::from_iter(self.measures.iter().flatten().map(|it| it.weigh(&self.plan, &vector)[0])),
        );
        let (layout, team) = (layout.clone(), shares.team.clone());
        let spread = Spread::Whole(Joint { layout, team, states: shares.states(), vector: Arc::new(vector) });
        (Solved { definition: definition.clone(), spread, measures }, quality)
    }
}
