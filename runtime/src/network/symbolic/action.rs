//! Events as matrices that are unfolded one automaton at a time.

use super::residual::{Lowered, Residual, Residuals, Span, Test};
use crate::network::definition::{Definition, Event, Part};
use crate::network::expression::Binary;
use crate::sorting::{pair, sort_by};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// What an event still has to do to the automata that are not yet fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Action {
    /// The rate times the routing probabilities of the moves made so far.
    pub weight: Residual,
    /// The next automaton to move.
    stage: Option<u32>,
}

/// From, to and weight, in order.
type Moves = Arc<[(u32, u32, Residual)]>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Stage {
    automaton: u32,
    moves: Moves,
    next: Option<u32>,
}

/// What the weights of a set of rules stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weights {
    Rates,
    /// 1 where the rate is positive.
    Guards,
}

pub struct Actions {
    pub residuals: Residuals,
    /// Each stage, with what the weights of it and of those after it read.
    stages: Vec<(Stage, Span)>,
    known: HashMap<Stage, u32>,
    fixed: HashMap<(u32, u32, u32), u32>,
}

impl Actions {
    pub fn new() -> Actions {
        Actions { residuals: Residuals::new(), stages: Vec::new(), known: HashMap::new(), fixed: HashMap::new() }
    }

    pub fn bytes(&self) -> usize {
        self.residuals.bytes() + 160 * self.stages.len() + 32 * self.fixed.len()
    }

    /// One action for each synchronizing event, and one for all the local events of each automaton.
    /// Nothing happens where `running` is 0.
    pub fn rules(
        &mut self,
        definition: &Definition,
        lowered: &Lowered,
        kind: Weights,
        running: Residual,
    ) -> Vec<Action> {
        let (mut rules, mut local) = (Vec::new(), vec![Vec::new(); definition.automata.len()]);
        for event in &definition.events {
            if let [part] = &event.parts[..] {
                let rate = self.weight(lowered.of(event.rate.expr), kind);
                let moves = self.moves(part, lowered, kind, rate);
                local[part.automaton].extend(moves.into_iter().filter(|step| step.0 != step.1));
            } else {
                let action = self.event(event, lowered, kind);
                rules.push(Action { weight: self.times(running, action.weight), ..action });
            }
        }
        for (automaton, moves) in (0..).zip(local).filter(|(_, moves)| !moves.is_empty()) {
            rules.push(Action { weight: running, stage: Some(self.stage(automaton, moves, None)) });
        }
        rules
    }

    /// The action of one event.
    pub fn event(&mut self, event: &Event, lowered: &Lowered, kind: Weights) -> Action {
        let mut parts: Vec<&Part> = event.parts.iter().collect();
        sort_by(&mut parts, |part| part.automaton as u64);
        let stage = parts.iter().rev().fold(None, |next, part| {
            let moves = self.moves(part, lowered, kind, Residual::ONE);
            Some(self.stage(part.automaton as u32, moves, next))
        });
        Action { weight: self.weight(lowered.of(event.rate.expr), kind), stage }
    }

    fn weight(&mut self, value: Residual, kind: Weights) -> Residual {
        if kind == Weights::Guards { self.residuals.test(Test::Positive, value) } else { value }
    }

    fn times(&mut self, left: Residual, right: Residual) -> Residual {
        if right == Residual::ONE { left } else { self.residuals.binary(Binary::Multiply, left, right) }
    }

    fn moves(&mut self, part: &Part, lowered: &Lowered, kind: Weights, rate: Residual) -> Vec<(u32, u32, Residual)> {
        let weigh = |step: &crate::network::Move| {
            let probability = self.weight(lowered.of(step.probability.expr), kind);
            let [rate, probability] =
                [rate, probability].map(|it| self.residuals.fix(it, part.automaton as u32, step.from));
            (step.from, step.to, self.times(rate, probability))
        };
        part.moves.iter().map(weigh).collect()
    }

    fn stage(&mut self, automaton: u32, mut moves: Vec<(u32, u32, Residual)>, next: Option<u32>) -> u32 {
        moves.retain(|step| step.2 != Residual::ZERO);
        sort_by(&mut moves, |step| pair(step.0, step.1));
        self.residuals.work += moves.len() as u64 + 1;
        let span = moves.iter().fold(self.reads(next), |span, step| span.join(self.residuals.span(step.2)));
        *self.known.entry(Stage { automaton, moves: moves.into(), next }).or_insert_with_key(|stage| {
            self.stages.push((stage.clone(), span));
            self.stages.len() as u32 - 1
        })
    }

    fn reads(&self, stage: Option<u32>) -> Span {
        stage.map_or(Span::EMPTY, |stage| self.stages[stage as usize].1)
    }

    /// The first automaton that the action moves, or `u32::MAX`.
    pub fn first_moved(&self, action: Action) -> u32 {
        action.stage.map_or(u32::MAX, |stage| self.stages[stage as usize].0.automaton)
    }

    /// The first automaton that the action reads or moves, or `u32::MAX`.
    pub fn top(&self, action: Action) -> u32 {
        self.first_moved(action).min(self.reads(action.stage).first).min(self.residuals.span(action.weight).first)
    }

    fn fix(&mut self, stage: Option<u32>, automaton: u32, state: u32) -> Option<u32> {
        let Some(id) = stage.filter(|_| self.reads(stage).covers(automaton)) else { return stage };
        if let Some(&known) = self.fixed.get(&(id, automaton, state)) {
            return Some(known);
        }
        let Stage { automaton: own, moves, next } = self.stages[id as usize].0.clone();
        let moves = moves.iter().map(|&(from, to, it)| (from, to, self.residuals.fix(it, automaton, state))).collect();
        let next = self.fix(next, automaton, state);
        let fixed = self.stage(own, moves, next);
        self.fixed.insert((id, automaton, state), fixed);
        Some(fixed)
    }

    /// Pushes each state that `automaton` can go to from `state`, with what is then left to do.
    pub fn step(&mut self, action: Action, automaton: u32, state: u32, outcomes: &mut Vec<(u32, Action)>) {
        self.residuals.work += 1;
        let weight = self.residuals.fix(action.weight, automaton, state);
        if weight == Residual::ZERO {
            return;
        }
        let Some(id) = action.stage.filter(|_| self.first_moved(action) == automaton) else {
            return outcomes.push((state, Action { weight, stage: self.fix(action.stage, automaton, state) }));
        };
        let Stage { moves, next, .. } = &self.stages[id as usize].0;
        let (mut at, next) = (moves.partition_point(|step| step.0 < state), *next);
        while let Some(&(_, to, factor)) = self.stages[id as usize].0.moves.get(at).filter(|step| step.0 == state) {
            let factor = self.residuals.fix(factor, automaton, state);
            let weight = self.times(factor, weight);
            if weight != Residual::ZERO {
                outcomes.push((to, Action { weight, stage: self.fix(next, automaton, state) }));
            }
            at += 1;
        }
    }

    /// Visits each place that the automata from `first` on can go to from `states`, with what is then left to do.
    /// The walk works in `states`, and leaves it as it was.
    pub fn walk(
        &mut self,
        action: Action,
        first: usize,
        states: &mut [u32],
        stack: &mut Vec<(u32, Action)>,
        visit: &mut impl FnMut(&Residuals, &[u32], Action),
    ) {
        let automaton = self.top(action);
        let at = automaton as usize - first;
        let Some(&state) = states.get(at) else { return visit(&self.residuals, states, action) };
        let base = stack.len();
        self.step(action, automaton, state, stack);
        for outcome in base..stack.len() {
            let (to, rest) = stack[outcome];
            states[at] = to;
            self.walk(rest, first, states, stack, visit);
        }
        states[at] = state;
        stack.truncate(base);
    }
}

impl Action {
    /// Whether it surely happens, and moves nothing more.
    pub fn is_done(self) -> bool {
        self.weight == Residual::ONE && self.stage.is_none()
    }

    pub fn with_weight(self, weight: Residual) -> Action {
        Action { weight, ..self }
    }
}

impl From<Residual> for Action {
    /// The action that moves nothing.
    fn from(weight: Residual) -> Action {
        Action { weight, stage: None }
    }
}
