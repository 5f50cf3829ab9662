//! Answers questions about one network, and keeps what the next question can use again.

use super::definition::{Definition, MeasureKind};
use super::error::{Error, Result};
use super::evaluator::with_results;
use super::expression::Unary;
use super::meter::Meter;
use super::options::{Options, Quality};
use super::plan::Plan;
use super::plan::layout::Layout;
use super::plan::observable::Observable;
use super::solve::transient::Horizon;
use super::solve::{Answer, MIN_VECTORS, Problem};
use super::space::{Space, suspects};
use super::symbolic::Symbols;
use super::symbolic::action::Weights;
use super::symbolic::residual::{Lowered, Residual, Test};
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

/// Past this size, what earlier parameters left behind is dropped.
const MAX_SYMBOL_BYTES: usize = 32 << 20;

/// Makes states absorbing: those where the measure `goal` is not 0, and those where `holding` is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stop {
    pub goal: usize,
    pub holding: Option<usize>,
}

/// A solution without its types.
#[derive(Clone)]
pub(super) struct Solved {
    pub definition: Arc<Definition>,
    pub layout: Arc<Layout>,
    pub vector: Vec<f64>,
    pub measures: Vec<f64>,
}

/// The chain at one set of parameters.
struct Prepared {
    params: Vec<f64>,
    stop: Option<Stop>,
    plan: Arc<Plan>,
    start: Vec<(usize, f64)>,
    /// For each measure, its function; for a result, nothing.
    measures: Vec<Option<Observable>>,
    /// 1 where the goal holds.
    goal: Option<Observable>,
    /// Without a stop, whether the chain is irreducible; with one, whether the goal is sure to be reached.
    is_connected: bool,
}

pub(super) struct Engine {
    pub definition: Arc<Definition>,
    symbols: Symbols,
    /// The latest spaces, the newest last, each with whether it is irreducible if that has been asked.
    spaces: Vec<(Space, Option<bool>)>,
    prepared: Option<Prepared>,
    buffers: Vec<Vec<f64>>,
    pub explorations: u64,
}

impl Engine {
    pub fn new(definition: Arc<Definition>) -> Engine {
        Engine {
            definition,
            symbols: Symbols::new(),
            spaces: Vec::new(),
            prepared: None,
            buffers: Vec::new(),
            explorations: 0,
        }
    }

    pub fn plan(&mut self, params: &[f64], options: &Options) -> Result<Arc<Plan>> {
        self.ask(params, None, options, |_, prepared| Ok(prepared.plan.clone()))
    }

    pub fn steady_state(&mut self, params: &[f64], options: &Options) -> Result<(Solved, Quality)> {
        let definition = self.definition.clone();
        self.ask(params, None, options, |problem, prepared| Ok(prepared.solved(&definition, problem.long_run()?)))
    }

    pub fn transient(
        &mut self,
        params: &[f64],
        options: &Options,
        times: &[f64],
        is_accumulated: bool,
    ) -> Result<Vec<(Solved, Quality)>> {
        let (definition, horizon) = (self.definition.clone(), self.horizon(times, is_accumulated)?);
        self.ask(params, None, options, |problem, prepared| {
            Ok(problem
                .transient(times, horizon)?
                .into_iter()
                .map(|answer| prepared.solved(&definition, answer))
                .collect())
        })
    }

    /// The mean integral of the measure `reward`, or else of 1, until the measure `goal` is not 0.
    pub fn reward_until(
        &mut self,
        params: &[f64],
        options: &Options,
        reward: Option<usize>,
        goal: usize,
    ) -> Result<f64> {
        self.expect_functions(reward.into_iter().chain([goal]))?;
        self.ask(params, Some(Stop { goal, holding: None }), options, |problem, prepared| {
            let Some(goal) = prepared.goal.as_ref().filter(|_| prepared.is_connected) else { return Ok(f64::INFINITY) };
            let active: Vec<bool> = goal.values(prepared.plan.states()).iter().map(|&holds| holds == 0.0).collect();
            let reward = reward.and_then(|reward| prepared.measures[reward].as_ref());
            problem.watched = reward.into_iter().collect();
            let (times, _) = problem.occupancy(&active)?;
            Ok(reward.map_or_else(|| prepared.plan.shares.sum(&times), |reward| reward.weigh(&times).0))
        })
    }

    pub fn probability(&mut self, params: &[f64], options: &Options, stop: Stop, deadline: Option<f64>) -> Result<f64> {
        self.expect_functions(stop.holding.into_iter().chain([stop.goal]))?;
        let horizon = self.horizon(deadline.as_slice(), false)?;
        self.ask(params, Some(stop), options, |problem, prepared| {
            problem.watched = prepared.goal.iter().collect();
            let (vector, _) = match deadline {
                Some(time) => problem.transient(&[time], horizon)?.swap_remove(0),
                None if prepared.is_connected => return Ok(1.0),
                None => problem.long_run()?,
            };
            Ok(prepared.goal.as_ref().map_or(0.0, |goal| goal.weigh(&vector).0.clamp(0.0, 1.0)))
        })
    }

    fn horizon(&self, times: &[f64], is_accumulated: bool) -> Result<Horizon> {
        let is_discrete = self.definition.discrete;
        let is_step = |time: f64| time as u64 as f64 == time;
        match times.iter().find(|&&time| !(time >= 0.0 && time.is_finite()) || (is_discrete && !is_step(time))) {
            Some(time) if is_discrete => {
                Err(Error::Argument(format!("the time is {time}, and must be a whole number of steps")))
            }
            Some(time) => Err(Error::Argument(format!("the time is {time}, and must be finite and not negative"))),
            None => Ok(Horizon { is_discrete, is_accumulated }),
        }
    }

    fn expect_functions(&self, mut measures: impl Iterator<Item = usize>) -> Result<()> {
        measures.try_for_each(|index| match self.definition.measures.get(index) {
            Some(measure) if measure.kind == MeasureKind::Expectation => Ok(()),
            Some(result) => Err(Error::Argument(format!("`{}` is a result, not a function of the state", result.name))),
            None => Err(Error::Argument(format!("there is no measure with the index {index}"))),
        })
    }

    fn ask<T>(
        &mut self,
        params: &[f64],
        stop: Option<Stop>,
        options: &Options,
        question: impl for<'a> FnOnce(&mut Problem<'a>, &'a Prepared) -> Result<T>,
    ) -> Result<T> {
        options.validate()?;
        let meter = &mut Meter::new(options);
        let prepared = match self.prepared.take().filter(|it| it.params == params && it.stop == stop) {
            Some(prepared) => prepared,
            None => self.prepare(params, stop, meter)?,
        };
        let prepared = &*self.prepared.insert(prepared);
        let mut sizes: Vec<usize> = self.definition.automata.iter().map(|it| it.states.count()).collect();
        sizes.sort_unstable();
        let narrow: f64 = sizes.iter().rev().skip(2).map(|&size| size as f64).product();
        meter.stage = "solving";
        let mut problem = Problem {
            plan: &prepared.plan,
            start: &prepared.start,
            options,
            meter,
            watched: prepared.measures.iter().flatten().collect(),
            buffers: &mut self.buffers,
            is_irreducible: stop.is_none() && prepared.is_connected,
            is_flat: narrow <= 8.0 || sizes.last().is_some_and(|&it| it > 100 && prepared.plan.states() / it <= 300),
        };
        question(&mut problem, prepared)
    }

    fn prepare(&mut self, params: &[f64], stop: Option<Stop>, meter: &mut Meter) -> Result<Prepared> {
        let definition = &*self.definition.clone();
        definition.validate()?;
        definition.expect_params(params)?;
        if self.symbols.bytes() > MAX_SYMBOL_BYTES {
            (self.symbols, self.spaces) = (Symbols::new(), Vec::new());
        }
        let lowered = self.symbols.actions.residuals.lower(definition, params);
        let whole = self.space(&lowered, Residual::ONE, meter)?;
        let residuals = &mut self.symbols.actions.residuals;
        let mut holds = |measure: usize| {
            let fails = residuals.test(Test::False, lowered.of(definition.measures[measure].formula.expr));
            (residuals.unary(Unary::Not, fails), fails)
        };
        let (goal, missed) = stop.map(|stop| holds(stop.goal)).unzip();
        let allowed = stop.and_then(|stop| stop.holding).map_or(Residual::ONE, |holding| holds(holding).0);
        let running = residuals.and(allowed, missed.unwrap_or(Residual::ONE));
        let space = self.space(&lowered, running, meter)?;

        let symbols = &mut self.symbols;
        let states = symbols.sets.size(space.reachable);
        meter.reserve(states, 8.0 * MIN_VECTORS * states)?;
        // Filling the vectors is paid for first, so that a hopeless solve stops before it is planned.
        meter.spend((MIN_VECTORS * states) as u64)?;
        for suspect in suspects(&mut symbols.actions.residuals, definition, &lowered) {
            suspect.convict(symbols, meter, definition, whole.reachable)?.map_or(Ok(()), Err)?;
        }
        let newest = self.spaces.len() - 1;
        let is_connected = match (goal, &mut self.spaces[newest].1) {
            (Some(goal), _) => {
                let reached = symbols.select(meter, space.reachable, goal.into(), true)?;
                space.all_reach(symbols, meter, reached)?
            }
            (None, Some(known)) => *known,
            (None, unknown) => *unknown.insert(space.is_irreducible(symbols, meter)?),
        };
        let rules = symbols.actions.rules(definition, &lowered, Weights::Rates, running);
        let plan = Arc::new(Plan::new(symbols, meter, &space, &rules)?);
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
        Ok(Prepared { params: params.into(), stop, plan, start, measures, goal, is_connected })
    }

    /// What can be reached when nothing happens where `running` is 0. It is explored only if its guards are new.
    fn space(&mut self, lowered: &Lowered, running: Residual, meter: &mut Meter) -> Result<Space> {
        let guards = self.symbols.actions.rules(&self.definition, lowered, Weights::Guards, running);
        let entry = match self.spaces.iter().position(|entry| entry.0.guards == guards) {
            Some(index) => self.spaces.remove(index),
            None => {
                self.explorations += 1;
                (Space::explore(&mut self.symbols, meter, &self.definition, guards)?, None)
            }
        };
        self.spaces.drain(..self.spaces.len().saturating_sub(3));
        let space = entry.0.clone();
        self.spaces.push(entry);
        Ok(space)
    }
}

impl Prepared {
    fn solved(&self, definition: &Arc<Definition>, (vector, quality): Answer) -> (Solved, Quality) {
        let weigh = |measure: &Option<Observable>| measure.as_ref().map_or(f64::NAN, |it| it.weigh(&vector).0);
        let measures = with_results(definition, &self.params, &self.measures.iter().map(weigh).collect::<Vec<_>>());
        (Solved { definition: definition.clone(), layout: self.plan.layout.clone(), vector, measures }, quality)
    }
}
