//! One random run of a network. It checks each state that it meets, since no other check may have covered it.

use super::definition::{Definition, Event, MeasureKind, Move, Part};
use super::error::Result;
use super::evaluator::{Compiled, Evaluator};
use super::symbolic::residual::Test;
use super::validate::{Culprit, SUM_TOLERANCE};
use alloc::vec;
use alloc::vec::Vec;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

/// A definition, indexed for finding what can happen in a state.
pub(super) struct Walker<'a> {
    definition: Definition,
    params: &'a [f64],
    compiled: Option<Compiled>,
    /// By automaton and state, the events whose first part has a move from there.
    candidates: Vec<Vec<Vec<usize>>>,
}

fn moves_from<'a>(part: &'a Part, state: &[u32]) -> &'a [Move] {
    let rest = &part.moves[part.moves.partition_point(|step| step.from < state[part.automaton])..];
    &rest[..rest.partition_point(|step| step.from == state[part.automaton])]
}

/// The first choice at which the running sum of the weights passes `point`. Rounding falls on the last possible one.
fn pick<T>(choices: impl Iterator<Item = (T, f64)>, mut point: f64) -> Option<T> {
    let mut picked = None;
    for (choice, weight) in choices.filter(|choice| choice.1 > 0.0) {
        (picked, point) = (Some(choice), point - weight);
        if point < 0.0 {
            break;
        }
    }
    picked
}

impl<'a> Walker<'a> {
    pub fn new(definition: &Definition, params: &'a [f64], compiled: Option<Compiled>) -> Self {
        let mut definition = definition.clone();
        let mut candidates: Vec<_> = definition.automata.iter().map(|it| vec![Vec::new(); it.states.count()]).collect();
        for (index, event) in definition.events.iter_mut().enumerate() {
            event.parts.iter_mut().for_each(|part| *part = part.sorted());
            for same in event.parts[0].moves.chunk_by(|a, b| a.from == b.from) {
                candidates[event.parts[0].automaton][same[0].from as usize].push(index);
            }
        }
        Walker { definition, params, compiled, candidates }
    }

    /// The average of each expectation's function from `begin` to `end`, and the number of events.
    pub fn run(
        &self,
        rng: &mut impl Rng,
        begin: f64,
        end: f64,
        poll: &dyn Fn() -> Result<()>,
    ) -> Result<(Vec<f64>, u64)> {
        let definition = &self.definition;
        let mut evaluator = Evaluator::new(definition, self.params, self.compiled);
        let (mut state, mut now, mut fired) = (self.start(rng), 0.0, 0_u64);
        let (mut averages, mut rates, mut next) = (vec![0.0; definition.measures.len()], Vec::new(), state.clone());
        while now < end {
            evaluator.enter(&state);
            if let Some(claim) = definition.claim.filter(|claim| Test::False.holds(evaluator.value(claim.expr))) {
                return Err(definition.fault(Culprit::Claim(claim), &state, 0.0).into());
            }
            rates.clear();
            for &index in self.candidates.iter().zip(&state).flat_map(|(events, &local)| &events[local as usize]) {
                rates.push((&definition.events[index], self.rate(&definition.events[index], &state, &mut evaluator)?));
            }
            let total: f64 = rates.iter().map(|rate| rate.1).sum();
            let stay = if total == 0.0 {
                f64::INFINITY
            } else if definition.discrete {
                1.0
            } else {
                rng.sample::<f64, _>(Exp1) / total
            };
            let share = ((now + stay).min(end) - now.max(begin)) / (end - begin);
            for (index, measure) in definition.measures.iter().enumerate() {
                if share > 0.0 && measure.kind == MeasureKind::Expectation {
                    match evaluator.value(measure.formula.expr) {
                        value if value.is_finite() => averages[index] += share * value,
                        value => return Err(definition.fault(Culprit::Measure(index), &state, value).into()),
                    }
                }
            }
            now += stay;
            // In discrete time, what the rates leave of 1 is the chance of staying.
            let point = rng.random::<f64>() * if definition.discrete { 1.0 } else { total };
            if let Some(event) = pick(rates.iter().copied(), point).filter(|_| now < end && point <= total) {
                for part in &event.parts {
                    let moves = moves_from(part, &state);
                    let point = if moves.len() > 1 { rng.random() } else { 0.0 };
                    let choices = moves.iter().map(|step| (step.to, evaluator.value(step.probability.expr)));
                    next[part.automaton] = pick(choices, point).unwrap_or(state[part.automaton]);
                }
                state.copy_from_slice(&next);
                fired += 1;
                if fired % (1 << 16) == 0 {
                    poll()?;
                }
            }
        }
        Ok((averages, fired))
    }

    fn start(&self, rng: &mut impl Rng) -> Vec<u32> {
        let joint = self.definition.joint_start.iter().map(|start| (&start.0, start.1));
        pick(joint, rng.random()).cloned().unwrap_or_else(|| {
            self.definition
                .automata
                .iter()
                .map(|it| pick(it.start.iter().copied(), rng.random()).unwrap_or(0))
                .collect()
        })
    }

    /// The event's rate where it can fire, and 0 elsewhere.
    fn rate(&self, event: &Event, state: &[u32], evaluator: &mut Evaluator<'_>) -> Result<f64> {
        let fault = |culprit, value| Err(self.definition.fault(culprit, state, value).into());
        if event.parts[1..].iter().any(|part| moves_from(part, state).is_empty()) {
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
}
