//! Runs that store no states. They check each one that they meet, since no other check may have covered it.
//!
//! The rates of most events are tracked, and only worked out when something that they read has changed. The others are
//! worked out in every state.

use super::rates::Rates;
use super::{POLL, Random, Runner, overlap, random};
use crate::chain::numeric::alias::pick;
use crate::network::definition::{Definition, Event, MeasureKind, Move, Part};
use crate::network::error::{Error, Result};
use crate::network::evaluator::{Compiled, Evaluator};
use crate::network::symbolic::residual::tracker::{Tracker, Values};
use crate::network::symbolic::residual::{Lowered, Residual, Residuals, Test};
use crate::network::validate::{Culprit, SUM_TOLERANCE};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use rand::RngExt;
use rand_distr::Exp1;

/// An automaton with more states and more functions than this has most of them idle, so they are not tracked.
const MANY: usize = 16;

/// An event whose rate is tracked.
#[derive(Clone, Copy, Default)]
struct Tracked {
    /// Its group, and its place in that.
    place: (u32, u32),
    weight: f64,
}

/// What can happen to an automaton in one of its states.
#[derive(Clone, Default)]
struct Local {
    /// The tracked events in which it has a move.
    tracked: Vec<u32>,
    /// The other events whose first part has.
    others: Vec<u32>,
    /// Neighbouring states that have the same tracked events have the same number here.
    kind: u32,
}

pub struct Walker<'a> {
    /// Its moves are in the order of the states that they leave.
    definition: Definition,
    params: &'a [f64],
    compiled: Option<Compiled>,
    /// By automaton and state.
    locals: Vec<Vec<Local>>,
    /// By event.
    tracked: Vec<Tracked>,
    /// Each group's function and events, and by function the group that it may have.
    groups: Vec<(Residual, Vec<usize>)>,
    group_of: Vec<Option<u32>>,
    has_others: bool,
    tracker: Tracker,
    /// Each expectation's index and function.
    measures: Vec<(usize, Residual)>,
    claim: Residual,
}

#[inline]
fn moves_from<'a>(part: &'a Part, state: &[u32]) -> &'a [Move] {
    let (moves, local) = (&part.moves[..], state[part.automaton]);
    // Mostly there is one move from each state of a range.
    let guess = local.wrapping_sub(moves.first().map_or(0, |step| step.from)) as usize;
    let is_from = |at: usize| moves.get(at).is_some_and(|step| step.from == local);
    let is_first = is_from(guess) && !is_from(guess.wrapping_sub(1));
    let first = if is_first { guess } else { moves.partition_point(|step| step.from < local) };
    &moves[first..first + (first..).take_while(|&at| is_from(at)).count()]
}

/// Whether an event's routing is the same in every state, and sound.
fn has_fixed_routing(event: &Event, residuals: &Residuals, lowered: &Lowered) -> bool {
    let chance = |step: &Move| residuals.value(lowered.of(step.probability.expr)).filter(|&it| it >= 0.0);
    let is_whole = |same: &[Move]| {
        (same.iter().map(|it| chance(it).unwrap_or(f64::NAN)).sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE
    };
    event.parts.iter().all(|part| part.moves.chunk_by(|a, b| a.from == b.from).all(is_whole))
}

impl<'a> Walker<'a> {
    pub fn new(definition: &Definition, params: &'a [f64], compiled: Option<Compiled>) -> Self {
        let (mut definition, mut residuals) = (definition.clone(), Residuals::new());
        let (lowered, mut functional) = (residuals.lower(&definition, params), vec![0; definition.automata.len()]);
        let counts = Vec::from_iter(definition.automata.iter().map(|it| it.states.count()));
        let mut factors = Vec::new();
        for event in &mut definition.events {
            event.parts.iter_mut().for_each(|part| *part = part.sorted());
            let (Part { automaton, moves }, mut rate) = (&event.parts[0], lowered.of(event.rate.expr));
            if let [Move { from, .. }] = moves[..] {
                // A function of many automata is better left whole, for other events to share.
                let fixed = residuals.fix(rate, *automaton as u32, from);
                rate = if residuals.span(fixed).first >= residuals.span(fixed).last { fixed } else { rate };
            }
            factors.push(residuals.common_factor(rate));
            functional[*automaton] += usize::from(residuals.value(rate).is_none());
        }
        let mut locals = Vec::from_iter(counts.iter().map(|&count| vec![Local::default(); count]));
        let (mut tracked, mut groups) = (vec![Tracked::default(); factors.len()], Vec::<(Residual, Vec<usize>)>::new());
        let (mut group_of, mut has_others) = (Vec::new(), false);
        for (index, (event, (weight, function))) in definition.events.iter().zip(factors).enumerate() {
            let first = event.parts[0].automaton;
            let is_idle = function != Residual::ONE && counts[first].min(functional[first]) > MANY;
            let is_tracked = !is_idle && Test::Positive.holds(weight) && has_fixed_routing(event, &residuals, &lowered);
            for part in &event.parts[..if is_tracked { event.parts.len() } else { 1 }] {
                for from in part.sources() {
                    let Local { tracked, others, .. } = &mut locals[part.automaton][from as usize];
                    if is_tracked { tracked } else { others }.push(index as u32);
                }
            }
            has_others |= !is_tracked;
            if is_tracked {
                group_of.resize(group_of.len().max(function.index() + 1), None);
                let group = *group_of[function.index()].get_or_insert_with(|| {
                    groups.push((function, Vec::new()));
                    groups.len() as u32 - 1
                });
                let members = &mut groups[group as usize].1;
                tracked[index] = Tracked { place: (group, members.len() as u32), weight };
                members.push(index);
            }
        }
        for own in &mut locals {
            (1..own.len())
                .for_each(|at| own[at].kind = own[at - 1].kind + u32::from(own[at].tracked != own[at - 1].tracked));
        }
        let expectations = definition.measures.iter().enumerate().filter(|it| it.1.kind == MeasureKind::Expectation);
        let measures = Vec::from_iter(expectations.map(|(index, measure)| (index, lowered.of(measure.formula.expr))));
        let claim = definition.claim.map_or(Residual::ONE, |claim| lowered.of(claim.expr));
        let mut functions = vec![claim];
        functions.extend(groups.iter().map(|group| group.0));
        functions.extend(measures.iter().map(|measure| measure.1));
        let tracker = Tracker::new(residuals, &counts, &functions);
        group_of.resize(tracker.len(), None);
        Walker { definition, params, compiled, locals, tracked, groups, group_of, has_others, tracker, measures, claim }
    }

    fn start(&self, rng: &mut Random) -> Vec<u32> {
        let Definition { joint_start, automata, .. } = &self.definition;
        if let Some(chosen) = pick(joint_start.iter().map(|start| start.1), rng.random()) {
            return joint_start[chosen].0.clone();
        }
        let mut draw = |start: &[(u32, f64)]| start[pick(start.iter().map(|it| it.1), rng.random()).unwrap_or(0)].0;
        automata.iter().map(|automaton| draw(&automaton.start)).collect()
    }

    /// The event's rate where it can fire, and 0 elsewhere.
    fn rate(&self, event: &Event, state: &[u32], evaluator: &mut Evaluator<'_>) -> Result<f64> {
        let fault = |culprit, value| Err(self.definition.fault(culprit, state, value).into());
        if event.parts.iter().any(|part| moves_from(part, state).is_empty()) {
            return Ok(0.0);
        }
        let rate = evaluator.value(event.rate.expr);
        if Test::Improper.holds(rate) {
            return fault(Culprit::Rate(event), rate);
        }
        for part in event.parts.iter().filter(|_| rate > 0.0) {
            let mut sum = 0.0;
            for step in moves_from(part, state) {
                match evaluator.value(step.probability.expr) {
                    value if Test::Improper.holds(value) => {
                        return fault(Culprit::Probability(event, part, *step), value);
                    }
                    value => sum += value,
                }
            }
            if (sum - 1.0_f64).abs() > SUM_TOLERANCE {
                return fault(Culprit::RoutingSum(event, part), sum);
            }
        }
        Ok(rate)
    }

    /// What is wrong in a state whose rates are not all proper, or add up to too much.
    #[cold]
    fn blame(&self, state: &[u32], evaluator: &mut Evaluator<'_>) -> Error {
        evaluator.enter(state);
        let fault = self.definition.events.iter().find_map(|event| self.rate(event, state, evaluator).err());
        fault.unwrap_or_else(Error::overflowing_rates)
    }
}

/// Where one run is.
struct Walk<'a> {
    walker: &'a Walker<'a>,
    state: Vec<u32>,
    values: Values,
    rates: Rates,
    /// By event, how many of its automata have no move.
    blocked: Vec<u32>,
}

impl<'a> Walk<'a> {
    fn new(walker: &'a Walker<'a>, state: Vec<u32>) -> Self {
        let rates = Rates::new(&Vec::from_iter(walker.groups.iter().map(|group| group.1.len())));
        let blocked = walker.definition.events.iter().map(|event| event.parts.len() as u32).collect();
        let mut walk = Walk { walker, values: walker.tracker.values(&state), state, rates, blocked };
        walker.groups.iter().enumerate().for_each(|(at, group)| walk.rates.set_factor(at, walk.values.of(group.0)));
        for (automaton, own) in walker.locals.iter().enumerate() {
            walk.exchange(&[], &own[walk.state[automaton] as usize].tracked);
        }
        walk
    }

    /// An automaton has lost its moves in some events, and gained them in others. Both lists are in order.
    #[inline]
    fn exchange(&mut self, mut lost: &[u32], mut gained: &[u32]) {
        loop {
            let [one, other] = [lost, gained].map(|events| events.first().copied().unwrap_or(u32::MAX));
            let event = one.min(other);
            let Some(blocked) = self.blocked.get_mut(event as usize) else { return };
            (lost, gained) = (&lost[usize::from(one == event)..], &gained[usize::from(other == event)..]);
            let before = core::mem::replace(blocked, *blocked + u32::from(one == event) - u32::from(other == event));
            if (before == 0) != (*blocked == 0) {
                let Tracked { place, weight } = self.walker.tracked[event as usize];
                self.rates.set_weight(place, if before == 0 { 0.0 } else { weight });
            }
        }
    }

    #[inline]
    fn fire(&mut self, event: &Event, evaluator: &mut Evaluator<'_>, rng: &mut Random) {
        let Walker { tracker, group_of, locals, .. } = self.walker;
        let changed = |rates: &mut Rates, function: usize, value: f64| {
            group_of[function].into_iter().for_each(|group| rates.set_factor(group as usize, value));
        };
        for part in &event.parts {
            let step = match moves_from(part, &self.state) {
                [only] => only,
                // The evaluator is still in the state being left, if the routing reads it.
                all => &all[pick(all.iter().map(|it| evaluator.value(it.probability.expr)), rng.random()).unwrap_or(0)],
            };
            let [from, to] = [step.from, step.to].map(|local| &locals[part.automaton][local as usize]);
            if from.kind != to.kind {
                self.exchange(&from.tracked, &to.tracked);
            }
            self.state[part.automaton] = step.to;
            tracker.step(&mut self.values, part.automaton, [step.from, step.to], &mut |at, it| {
                changed(&mut self.rates, at, it)
            });
        }
        tracker.settle(&mut self.values, &self.state, &mut |at, it| changed(&mut self.rates, at, it));
    }
}

impl Runner for Walker<'_> {
    fn run(&self, seed: u64, span: Range<f64>, poll: &dyn Fn() -> Result<()>) -> Result<(Vec<f64>, u64)> {
        let (definition, mut rng) = (&self.definition, random(seed));
        let (mut walk, mut evaluator) =
            (Walk::new(self, self.start(&mut rng)), Evaluator::new(definition, self.params, self.compiled));
        let (mut sums, mut others, mut now, mut steps, mut fired) =
            (vec![0.0; self.measures.len()], Vec::new(), 0.0, 0, 0);
        while now < span.end {
            let (state, tracked) = (&walk.state[..], walk.rates.total());
            if let Some(claim) = definition.claim.filter(|_| Test::False.holds(walk.values.of(self.claim))) {
                return Err(definition.fault(Culprit::Claim(claim), state, 0.0).into());
            }
            let mut total = tracked;
            if self.has_others {
                evaluator.enter(state);
                others.clear();
                for (own, &local) in self.locals.iter().zip(state) {
                    for event in own[local as usize].others.iter().map(|&index| &definition.events[index as usize]) {
                        let rate = self.rate(event, state, &mut evaluator)?;
                        others.push((event, rate));
                        total += rate;
                    }
                }
            }
            if walk.rates.is_suspect() || !total.is_finite() {
                return Err(self.blame(state, &mut evaluator));
            }
            let stay = match total {
                0.0 => f64::INFINITY,
                1.000_000_001.. if definition.discrete => return Err(Error::overfull_step()),
                _ if definition.discrete => 1.0,
                _ => rng.sample::<f64, _>(Exp1) / total,
            };
            let share = overlap(now, stay, &span);
            for (sum, &(index, function)) in sums.iter_mut().zip(&self.measures) {
                match walk.values.of(function) {
                    value if value.is_finite() => *sum += share * value,
                    value => return Err(definition.fault(Culprit::Measure(index), state, value).into()),
                }
            }
            (now, steps) = (now + stay, steps + 1);
            // In discrete time, what the rates leave of 1 is the chance of staying.
            let point = rng.random::<f64>() * if definition.discrete { 1.0 } else { total };
            if now < span.end && point <= total {
                let event = match pick(others.iter().map(|it| it.1), point - tracked).filter(|_| point >= tracked) {
                    Some(chosen) => others[chosen].0,
                    None => {
                        let (group, member) = walk.rates.find(point);
                        &definition.events[self.groups[group].1[member]]
                    }
                };
                walk.fire(event, &mut evaluator, &mut rng);
                fired += 1;
            }
            if steps % POLL == 0 {
                poll()?;
            }
        }
        sums.iter_mut().for_each(|sum| *sum /= span.end - span.start);
        Ok((sums, fired))
    }
}
