//! The checks that need no states, and the wording of the faults that have one.

use super::definition::{Definition, Event, Formula, MeasureKind, Move, Origin, Part};
use super::error::{Error, Fault, FaultKind};
use super::expression::Node;
use crate::sorting::sort_by;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

/// How far from 1 a sum of probabilities may be.
pub(super) const SUM_TOLERANCE: f64 = 1e-12;

/// The most automata in a network. Searches recurse once for each, and must fit in a thread's stack.
pub const MAX_AUTOMATA: usize = 1000;

fn require(holds: bool, origin: Origin, message: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds {
        return Ok(());
    }
    Err(Fault { kind: FaultKind::Malformed, origin, witness: Vec::new(), value: f64::NAN, message: message() })
}

fn is_distribution(probabilities: impl Iterator<Item = f64> + Clone) -> bool {
    probabilities.clone().all(|probability| probability >= 0.0) && (probabilities.sum::<f64>() - 1.0).abs() < 1e-9
}

/// What an expression reads, directly or not.
#[derive(Clone, Copy, Default)]
pub(super) struct Reads {
    pub state: bool,
    pub param: bool,
    measure: bool,
}

impl Definition {
    /// Makes sure of every index, so that nothing after this needs to. Says what each expression reads.
    pub(super) fn validate(&self) -> Result<Vec<Reads>, Fault> {
        self.validate_automata()?;
        let reads = self.validate_expressions()?;
        let function = |formula: Formula, is_result: bool, name: &dyn Fn() -> String| {
            let (reads, origin) = (reads.get(formula.expr.0 as usize), formula.origin);
            require(reads.is_some(), origin, || format!("{} is not one of the expressions", name()))?;
            let Reads { state, measure, .. } = reads.copied().unwrap_or_default();
            require(!(is_result && state), origin, || format!("{} is a result, and cannot read a state", name()))?;
            require(is_result || !measure, origin, || format!("{} reads a measure, as only a result can", name()))
        };
        for event in &self.events {
            let (name, origin) = (|| self.describe_event(event), event.rate.origin);
            function(event.rate, false, &|| format!("the rate of {}", name()))?;
            let mut automata: Vec<_> = event.parts.iter().map(|part| part.automaton).collect();
            sort_by(&mut automata, |&automaton| automaton as u64);
            let exist = automata.last().is_some_and(|&last| last < self.automata.len());
            require(exist, origin, || format!("{} has no automaton, or one that does not exist", name()))?;
            require(automata.is_sorted_by(|a, b| a < b), origin, || format!("{} has an automaton twice", name()))?;
            for (part, step) in event.parts.iter().flat_map(|part| part.moves.iter().map(move |step| (part, step))) {
                let (automaton, furthest) = (&self.automata[part.automaton], step.from.max(step.to));
                require((furthest as usize) < automaton.states.count(), step.probability.origin, || {
                    format!("{} is not a state of `{}`, in {}", automaton.states.name(furthest), automaton.name, name())
                })?;
                function(step.probability, false, &|| format!("a routing probability of {}", name()))?;
            }
        }
        for measure in &self.measures {
            function(measure.formula, measure.kind == MeasureKind::Result, &|| format!("`{}`", measure.name))?;
        }
        self.claim.map_or(Ok(()), |claim| function(claim, false, &|| "the `reachable` claim".into()))?;
        Ok(reads)
    }

    pub(super) fn expect_params(&self, params: &[f64]) -> Result<(), Error> {
        if params.len() != self.params.len() {
            return Err(Error::Argument(format!("expected {} parameters, found {}", self.params.len(), params.len())));
        }
        match self.params.iter().zip(params).find(|it| !it.1.is_finite()) {
            Some((param, value)) => Err(Error::Argument(format!("the parameter `{}` is {value}", param.name))),
            None => Ok(()),
        }
    }

    fn validate_automata(&self) -> Result<(), Fault> {
        let (nowhere, count) = (Origin::default(), self.automata.len());
        require((1..=MAX_AUTOMATA).contains(&count), nowhere, || {
            format!("a network has from 1 to {MAX_AUTOMATA} automata, and this one has {count}")
        })?;
        for automaton in self.automata.iter().filter(|_| self.joint_start.is_empty()) {
            let exist = automaton.start.iter().all(|&(state, _)| (state as usize) < automaton.states.count());
            require(exist && is_distribution(automaton.start.iter().map(|start| start.1)), nowhere, || {
                format!("the start of `{}` is not a distribution over its states", automaton.name)
            })?;
        }
        let exist = self.joint_start.iter().all(|(state, _)| self.has_state(state));
        let sums = self.joint_start.is_empty() || is_distribution(self.joint_start.iter().map(|start| start.1));
        require(exist && sums, nowhere, || "the joint start is not a distribution over global states".into())
    }

    pub(super) fn has_state(&self, state: &[u32]) -> bool {
        let mut locals = state.iter().zip(&self.automata);
        state.len() == self.automata.len() && locals.all(|(&local, it)| (local as usize) < it.states.count())
    }

    fn validate_expressions(&self) -> Result<Vec<Reads>, Fault> {
        let mut all = vec![Reads::default(); self.expressions.nodes.len()];
        for (index, node) in self.expressions.nodes.iter().enumerate() {
            let is_sound = match *node {
                Node::Param(param) => param < self.params.len(),
                Node::State(automaton) => automaton < self.automata.len(),
                Node::Table(at, ref values) => {
                    self.automata.get(at).is_some_and(|it| it.states.count() == values.len())
                }
                Node::Measure(at) => self.measures.get(at).is_some_and(|it| it.kind == MeasureKind::Expectation),
                _ => node.operands().all(|operand| (operand.0 as usize) < index),
            };
            require(is_sound, Origin::default(), || {
                format!("expression {index} refers to something that does not exist, or that comes after it")
            })?;
            let operands = || node.operands().map(|operand| all[operand.0 as usize]);
            all[index] = Reads {
                state: matches!(node, Node::State(_) | Node::Table(..)) || operands().any(|reads| reads.state),
                param: matches!(node, Node::Param(_)) || operands().any(|reads| reads.param),
                measure: matches!(node, Node::Measure(_)) || operands().any(|reads| reads.measure),
            };
        }
        Ok(all)
    }

    /// The fault of `culprit` having `value` in the state `witness`.
    pub(super) fn fault(&self, culprit: Culprit<'_>, witness: &[u32], value: f64) -> Fault {
        // Twelve digits keep a sum's rounding out of the message.
        let shown = format!("{value:.12e}").parse().unwrap_or(value);
        let (kind, origin, complaint) = match culprit {
            Culprit::Rate(event) => {
                (FaultKind::Rate, event.rate.origin, format!("the rate of {} is {shown}", self.describe_event(event)))
            }
            Culprit::Probability(event, part, step) => {
                let (automaton, event) = (&self.automata[part.automaton], self.describe_event(event));
                let (from, to) = (automaton.states.name(step.from), automaton.states.name(step.to));
                let text = format!("the routing probability of `{from} -> {to}` on {event} is {shown}");
                (FaultKind::Probability, step.probability.origin, text)
            }
            Culprit::RoutingSum(event, part) => {
                let first = part.moves.iter().find(|step| step.from == witness[part.automaton]);
                let (automaton, name) = (&self.automata[part.automaton].name, self.describe_event(event));
                let text = format!("the routing probabilities of `{automaton}` on {name} sum to {shown}, not 1,");
                (FaultKind::RoutingSum, first.map_or(event.rate, |step| step.probability).origin, text)
            }
            Culprit::Measure(index) => {
                let measure = &self.measures[index];
                (FaultKind::Measure, measure.formula.origin, format!("the measure `{}` is {shown}", measure.name))
            }
            Culprit::Claim(claim) => (FaultKind::Claim, claim.origin, "the `reachable` claim is false".into()),
        };
        let message = format!("{complaint} in the reachable state {}", self.describe(witness));
        Fault { kind, origin, witness: witness.into(), value, message }
    }
}

/// The part of a network that has a bad value.
#[derive(Clone, Copy)]
pub(super) enum Culprit<'a> {
    Rate(&'a Event),
    Probability(&'a Event, &'a Part, Move),
    RoutingSum(&'a Event, &'a Part),
    Measure(usize),
    Claim(Formula),
}
