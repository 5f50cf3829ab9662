//! Each question that can be asked of a network, in terms of the solvers.

use super::shortcuts::When;
use super::{Engine, Solved, Spread, Stop};
use crate::chain::numeric::Horizon;
use crate::network::definition::MeasureKind;
use crate::network::error::{Error, Result};
use crate::network::evaluator::with_results;
use crate::network::meter::Meter;
use crate::network::options::{Options, Quality};
use crate::network::plan::Plan;
use crate::network::plan::layout::Layout;
use crate::network::solve::Answer;
use crate::network::solve::transient::Asked;
use crate::sorting::sum_repeats;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

impl Engine {
    /// The plan of a single process.
    pub fn plan(&mut self, params: &[f64], options: &Options) -> Result<Arc<Plan>> {
        let options = Options { communicator: None, ..options.unsaved() };
        self.ask(params, Stop::default(), &options, &"plan", &|_, prepared| Ok(prepared.plan.clone()))
    }

    pub fn steady_state(&mut self, params: &[f64], options: &Options) -> Result<(Solved, Quality)> {
        if let Some(mut solutions) = self.shortcut(params, options, When::LongRun)? {
            return Ok(solutions.swap_remove(0));
        }
        let definition = self.definition.clone();
        let answer = self.ask(params, Stop::default(), options, &"long run", &|problem, prepared| {
            Ok(prepared.solved(&definition, problem.long_run()?))
        })?;
        if let Spread::Whole(joint) = &answer.0.spread {
            self.latest = Some(joint.clone());
        }
        Ok(answer)
    }

    pub fn transient(
        &mut self,
        params: &[f64],
        options: &Options,
        times: &[f64],
        is_accumulated: bool,
    ) -> Result<Vec<(Solved, Quality)>> {
        let (definition, asked) = (self.definition.clone(), self.horizon(times, is_accumulated)?);
        if let Some(solutions) = self.shortcut(params, options, When::At(times, asked.horizon))? {
            return Ok(solutions);
        }
        self.ask(params, Stop::default(), options, &(times, asked, options.tolerance), &|problem, prepared| {
            Ok(problem.transient(times, asked)?.into_iter().map(|it| prepared.solved(&definition, it)).collect())
        })
    }

    /// The measures at each time, with no vector for any.
    pub fn measures_at(
        &mut self,
        params: &[f64],
        options: &Options,
        times: &[f64],
        is_accumulated: bool,
    ) -> Result<Vec<Vec<f64>>> {
        let definition = self.definition.clone();
        let asked = Asked { is_measured: true, ..self.horizon(times, is_accumulated)? };
        if let Some(solutions) = self.shortcut(params, options, When::At(times, asked.horizon))? {
            return Ok(solutions.into_iter().map(|solution| solution.0.measures).collect());
        }
        self.ask(params, Stop::default(), options, &(times, asked, options.tolerance), &|problem, _| {
            let measures = |answer: Answer| {
                with_results(&definition, params, &Vec::from_iter(answer.0.into_iter().skip(1).step_by(2)))
            };
            Ok(problem.transient(times, asked)?.into_iter().map(measures).collect())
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
        self.expect_functions([Some(goal), reward])?;
        if let Some(mean) = self.listing(params, options, true)?.and_then(|listing| listing.reward_until(reward, goal))
        {
            return Ok(mean);
        }
        self.ask(params, Stop { goal: Some(goal), ..Stop::default() }, options, &reward, &|problem, prepared| {
            let Some(goal) = prepared.goal.as_ref().filter(|_| prepared.is_sure) else { return Ok(f64::INFINITY) };
            let reward = reward.and_then(|reward| prepared.measures[reward].as_ref());
            problem.watched = reward.into_iter().collect();
            let (times, _) = problem.occupancy(goal)?;
            Ok(reward.map_or_else(|| prepared.plan.shares.sum(&times), |it| it.weigh(&prepared.plan, &times)[0]))
        })
    }

    /// The probability of being at the goal at some time from `earliest` to `deadline`, with `holding` until then.
    pub fn probability(
        &mut self,
        params: &[f64],
        options: &Options,
        (goal, holding): (usize, Option<usize>),
        (earliest, deadline): (f64, Option<f64>),
    ) -> Result<f64> {
        self.expect_functions([Some(goal), holding])?;
        let asked = self.horizon(&[earliest, deadline.unwrap_or(earliest)], false)?;
        if let Some(deadline) = deadline.filter(|&deadline| deadline < earliest) {
            return Err(Error::Argument(format!("the deadline, {deadline}, is before the earliest time, {earliest}")));
        }
        if earliest == 0.0
            && let Some(listing) = self.listing(params, options, true)?
        {
            let meter = Meter::new(options);
            match listing.probability(goal, holding, deadline, &meter) {
                Some((probability, error)) if error <= options.tolerance => return Ok(probability),
                _ => meter.expect_going()?,
            }
        }
        let stop = Stop { goal: Some(goal), holding, is_late: earliest > 0.0 };
        let waited = stop.is_late.then(|| self.wait(params, options, holding, earliest)).transpose()?;
        let about = (earliest, deadline, options.tolerance);
        self.ask(params, stop, options, &about, &|problem, prepared| {
            let mut mass = 1.0;
            if let Some((layout, whole)) = &waited {
                let moved = layout.in_order().zip(prepared.plan.layout.in_order()).map(|(old, new)| (new, whole[old]));
                let mut start = Vec::from_iter(moved.filter(|start| start.1 > 0.0));
                mass = start.iter().map(|start| start.1).sum();
                sum_repeats(&mut start);
                start.iter_mut().for_each(|start| start.1 /= mass);
                problem.start = start.into();
            }
            problem.watched = prepared.goal.iter().collect();
            let (vector, _) = match deadline {
                _ if problem.start.is_empty() => return Ok(0.0),
                Some(time) => problem.transient(&[time - earliest], asked)?.swap_remove(0),
                None if prepared.is_sure => return Ok(f64::min(mass, 1.0)),
                None => problem.long_run()?,
            };
            Ok(prepared.goal.as_ref().map_or(0.0, |it| (mass * it.weigh(&prepared.plan, &vector)[0]).clamp(0.0, 1.0)))
        })
    }

    /// The whole distribution at `time` of the runs in which `holding` has held all along.
    fn wait(
        &mut self,
        params: &[f64],
        options: &Options,
        holding: Option<usize>,
        time: f64,
    ) -> Result<(Arc<Layout>, Vec<f64>)> {
        let (asked, options) = (self.horizon(&[time], false)?, options.unsaved());
        // In discrete time, the state that the last step enters need not hold.
        let before = if asked.horizon.is_discrete { time - 1.0 } else { time };
        self.ask(params, Stop { holding, ..Stop::default() }, &options, &"wait", &|problem, prepared| {
            let (plan, held) = (&prepared.plan, holding.and_then(|holding| prepared.measures[holding].as_ref()));
            problem.watched = held.into_iter().collect();
            let (mut part, first) = (problem.transient(&[before], asked)?.swap_remove(0).0, plan.shares.states().start);
            let mut drop_failed = |state: usize, value| part[state - first] *= f64::from(value != 0.0);
            held.into_iter().for_each(|held| held.for_each(&plan.layout, plan.shares.states(), &mut drop_failed));
            if asked.horizon.is_discrete {
                let mut flows = part.clone();
                plan.multiply(problem.space, &part, &mut flows);
                plan.shares.add(&mut part, 1.0, &flows);
            }
            Ok((plan.layout.clone(), plan.shares.whole(&part)))
        })
    }

    fn horizon(&self, times: &[f64], is_accumulated: bool) -> Result<Asked> {
        let is_discrete = self.definition.discrete;
        let is_step = |time: f64| time as u64 as f64 == time;
        match times.iter().find(|&&time| !(time >= 0.0 && time.is_finite()) || (is_discrete && !is_step(time))) {
            Some(time) if is_discrete => {
                Err(Error::Argument(format!("the time is {time}, and must be a whole number of steps")))
            }
            Some(time) => Err(Error::Argument(format!("the time is {time}, and must be finite and not negative"))),
            None => Ok(Asked { horizon: Horizon { is_discrete, is_accumulated }, is_measured: false }),
        }
    }

    fn expect_functions(&self, measures: [Option<usize>; 2]) -> Result<()> {
        measures.into_iter().flatten().try_for_each(|index| match self.definition.measures.get(index) {
            Some(measure) if measure.kind == MeasureKind::Expectation => Ok(()),
            Some(result) => Err(Error::Argument(format!("`{}` is a result, not a function of the state", result.name))),
            None => Err(Error::Argument(format!("there is no measure with the index {index}"))),
        })
    }
}
