//! Everything that can be said about a network without solving it.

use super::definition::Definition;
use super::error::{Fault, Result};
use super::meter::Meter;
use super::options::Options;
use super::order::Order;
use super::space::{Space, suspects, where_enabled};
use super::symbolic::Symbols;
use super::symbolic::action::Weights;
use super::symbolic::residual::{Lowered, Residual, Test};
use super::symbolic::search::Search;
use super::symbolic::sets::Set;
use alloc::vec;
use alloc::vec::Vec;

/// A budget of operations that unoptimized code spends in a few seconds.
pub const BUILD_BUDGET: u64 = 4_000_000;

const MAX_FAULTS: usize = 16;
const MAX_CLASSES: usize = 16;

/// What [`check`] found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The first few mistakes, one for each place and kind. If there are any, only the sizes are filled in.
    pub faults: Vec<Fault>,
    /// Whether every check for faults was made. Those that the budget left out are made at each solve.
    pub complete: bool,
    /// The number of global states, reachable or not.
    pub product_states: f64,
    /// The number of reachable states, unless the budget ran out first.
    pub reachable_states: Option<f64>,
    /// The reachable states with no way out, if any were found.
    pub deadlocks: Option<Deadlocks>,
    /// The indices of the events that were found never to fire.
    pub dead_events: Vec<usize>,
    /// The first few closed classes other than deadlocks, unless the budget ran out first.
    pub closed_classes: Option<Vec<ClosedClass>>,
    /// Whether there are more closed classes than those listed.
    pub more_classes: bool,
    /// Whether every reachable state leads to every other, unless the budget ran out first.
    pub irreducible: Option<bool>,
}

/// The reachable states with no way out.
#[derive(Clone, Debug, PartialEq)]
pub struct Deadlocks {
    /// How many there are.
    pub count: f64,
    /// One of them.
    pub state: Vec<u32>,
    /// A shortest path to it, unless the budget ran out first.
    pub path: Option<Path>,
}

/// A way through a network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    /// The state that it starts in.
    pub start: Vec<u32>,
    /// The index of each event that fires, and the state after it.
    pub steps: Vec<(usize, Vec<u32>)>,
}

/// States that all lead to each other, and to no other.
#[derive(Clone, Debug, PartialEq)]
pub struct ClosedClass {
    /// How many there are.
    pub states: f64,
    /// One of them.
    pub example: Vec<u32>,
}

/// Checks a network at its parameters' values, in about `budget` operations at most.
#[must_use]
pub fn check(definition: &Definition, budget: u64) -> Report {
    check_at(definition, &definition.defaults(), budget)
}

pub(super) fn check_at(definition: &Definition, params: &[f64], budget: u64) -> Report {
    let report = Report { product_states: definition.product_states(), ..Report::default() };
    if let Err(fault) = definition.validate() {
        return Report { faults: vec![fault], complete: true, ..report };
    }
    let (order, moved) = Order::of(definition);
    let (definition, mut symbols) = (moved.as_ref().unwrap_or(definition), Symbols::new());
    let lowered = symbols.actions.residuals.lower(definition, params);
    let meter = Meter::new(&Options { budget: Some(budget), ..Options::default() });
    let mut checker = Checker { definition, symbols, meter, lowered, report };
    // Running out of operations or memory leaves the rest of the report unknown.
    let _ = checker.run();
    let Report { faults, deadlocks, closed_classes, .. } = &mut checker.report;
    faults.iter_mut().for_each(|fault| order.restore(&mut fault.witness));
    closed_classes.iter_mut().flatten().for_each(|class| order.restore(&mut class.example));
    if let Some(Deadlocks { state, path, .. }) = deadlocks {
        let steps = path.iter_mut().flat_map(|it| it.steps.iter_mut().map(|step| &mut step.1).chain([&mut it.start]));
        steps.chain([state]).for_each(|state| order.restore(state));
    }
    checker.report
}

struct Checker<'a> {
    definition: &'a Definition,
    symbols: Symbols,
    meter: Meter,
    lowered: Lowered,
    report: Report,
}

impl Checker<'_> {
    fn run(&mut self) -> Result<()> {
        let guards = self.symbols.actions.rules(self.definition, &self.lowered, Weights::Guards, Residual::ONE);
        let suspects = suspects(&mut self.symbols.actions.residuals, self.definition, &self.lowered);
        self.report.complete = suspects.is_empty();
        let (levels, start) = (self.definition.automata.len(), self.symbols.start(self.definition));
        let mut space = Space::explore(&mut self.symbols, &mut self.meter, levels, start, guards)?;
        self.report.reachable_states = Some(self.symbols.sets.size(space.reachable));
        for suspect in suspects {
            let faults = &mut self.report.faults;
            if faults.len() < MAX_FAULTS
                && let Some(fault) =
                    suspect.convict(&mut self.symbols, &mut self.meter, self.definition, space.reachable)?
                && !faults.iter().any(|known| (known.kind, known.origin) == (fault.kind, fault.origin))
            {
                faults.push(fault);
            }
        }
        self.report.complete = true;
        if !self.report.faults.is_empty() {
            return Ok(());
        }
        let stuck = self.deadlocks(&space)?;
        self.dead_events(&space)?;
        self.classes(&mut space, stuck)?;
        if stuck != Set::EMPTY {
            let path = self.path(&space, stuck)?;
            let state = path.steps.last().map_or(&path.start, |step| &step.1).clone();
            self.report.deadlocks = Some(Deadlocks { count: self.symbols.sets.size(stuck), state, path: Some(path) });
        }
        Ok(())
    }

    fn deadlocks(&mut self, space: &Space) -> Result<Set> {
        let stuck = space.deadlocks(&mut self.symbols, &mut self.meter)?;
        let (count, state) = (self.symbols.sets.size(stuck), self.symbols.sets.member(stuck));
        self.report.deadlocks = (stuck != Set::EMPTY).then_some(Deadlocks { count, state, path: None });
        Ok(stuck)
    }

    fn dead_events(&mut self, space: &Space) -> Result<()> {
        for (index, event) in self.definition.events.iter().enumerate() {
            let residuals = &mut self.symbols.actions.residuals;
            let positive = residuals.test(Test::Positive, self.lowered.of(event.rate.expr));
            let fires = where_enabled(residuals, event, positive);
            if self.symbols.find(&mut self.meter, space.reachable, fires)?.is_none() {
                self.report.dead_events.push(index);
            }
        }
        Ok(())
    }

    fn classes(&mut self, space: &mut Space, stuck: Set) -> Result<()> {
        let size = self.symbols.sets.size(space.reachable);
        let is_irreducible =
            if stuck == Set::EMPTY { space.is_irreducible(&mut self.symbols, &mut self.meter)? } else { size == 1.0 };
        self.report.irreducible = Some(is_irreducible);
        if is_irreducible && stuck == Set::EMPTY {
            let example = self.symbols.sets.member(space.start);
            self.report.closed_classes = Some(vec![ClosedClass { states: size, example }]);
            return Ok(());
        }
        let (classes, are_all) = space.closed_classes(&mut self.symbols, &mut self.meter, stuck, MAX_CLASSES)?;
        let sets = &self.symbols.sets;
        let classes =
            classes.iter().map(|&class| ClosedClass { states: sets.size(class), example: sets.member(class) });
        (self.report.closed_classes, self.report.more_classes) = (Some(classes.collect()), !are_all);
        Ok(())
    }

    /// Searches back from `goal` in rings of equal distance, then walks inwards from the start.
    fn path(&mut self, space: &Space, goal: Set) -> Result<Path> {
        let mut search = Search::new(&mut self.symbols, &mut self.meter, space.levels, &[]);
        let (mut rings, mut ring, mut unseen) = (Vec::new(), goal, space.reachable);
        while search.symbols.sets.intersection(ring, space.start) == Set::EMPTY {
            rings.push(ring);
            unseen = search.symbols.sets.difference(unseen, ring);
            ring = space.guards.iter().try_fold(Set::EMPTY, |next, &rule| -> Result<Set> {
                let sources = search.sources(rule, ring, unseen)?;
                Ok(search.symbols.sets.union(next, sources))
            })?;
        }
        let Symbols { actions, sets } = &mut self.symbols;
        let starts = sets.intersection(ring, space.start);
        let mut path = Path { start: sets.member(starts), steps: Vec::new() };
        let events: Vec<_> =
            self.definition.events.iter().map(|it| actions.event(it, &self.lowered, Weights::Guards)).collect();
        let (mut state, mut stack) = (path.start.clone(), Vec::new());
        for &ring in rings.iter().rev() {
            self.meter.spend(events.len() as u64)?;
            path.steps.extend(events.iter().enumerate().find_map(|(index, &event)| {
                let mut step = None;
                actions.walk(event, 0, &mut state, &mut stack, &mut |_, next, _| {
                    if sets.below(ring, next) == Set::END {
                        step = Some((index, next.to_vec()));
                    }
                });
                step
            }));
            state.clone_from(path.steps.last().map_or(&path.start, |step| &step.1));
        }
        Ok(path)
    }
}
