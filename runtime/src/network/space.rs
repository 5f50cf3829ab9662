//! The reachable states of a network, and the faults that show in them.

use super::definition::{Definition, Event, MeasureKind, Part};
use super::error::{Fault, Result};
use super::expression::{Binary, Unary};
use super::meter::Meter;
use super::symbolic::Symbols;
use super::symbolic::action::Action;
use super::symbolic::residual::{Lowered, Residual, Residuals, Test};
use super::symbolic::search::Search;
use super::symbolic::sets::Set;
use super::validate::{Culprit, SUM_TOLERANCE};
use alloc::vec::Vec;

/// What a set of guards lets a network reach.
#[derive(Clone)]
pub(super) struct Space {
    pub guards: Vec<Action>,
    pub levels: usize,
    pub start: Set,
    pub reachable: Set,
    /// Whether it is irreducible, once that has been asked.
    irreducible: Option<bool>,
}

impl Space {
    pub fn explore(
        symbols: &mut Symbols,
        meter: &mut Meter,
        levels: usize,
        start: Set,
        guards: Vec<Action>,
    ) -> Result<Space> {
        let reachable = Search::new(symbols, meter, levels, &guards).descendants(start)?;
        Ok(Space { guards, levels, start, reachable, irreducible: None })
    }

    pub fn is_of(&self, guards: &[Action], start: Set) -> bool {
        self.guards == guards && self.start == start
    }

    pub fn search<'a>(&self, symbols: &'a mut Symbols, meter: &'a mut Meter) -> Search<'a> {
        Search::new(symbols, meter, self.levels, &self.guards)
    }

    /// Whether every reachable state leads to `set`.
    pub fn all_reach(&self, symbols: &mut Symbols, meter: &mut Meter, set: Set) -> Result<bool> {
        Ok(self.search(symbols, meter).ancestors(set, self.reachable)? == self.reachable)
    }

    pub fn is_irreducible(&mut self, symbols: &mut Symbols, meter: &mut Meter) -> Result<bool> {
        if let Some(known) = self.irreducible {
            return Ok(known);
        }
        let one = symbols.sets.single(&symbols.sets.member(self.start));
        let reaches_all = one == self.start || self.search(symbols, meter).descendants(one)? == self.reachable;
        let is_irreducible = reaches_all && self.all_reach(symbols, meter, one)?;
        Ok(*self.irreducible.insert(is_irreducible))
    }

    /// The reachable states with no way out.
    pub fn deadlocks(&self, symbols: &mut Symbols, meter: &mut Meter) -> Result<Set> {
        self.guards.iter().try_fold(self.reachable, |stuck, &rule| {
            let leaving = symbols.select(meter, stuck, rule, false)?;
            Ok(symbols.sets.difference(stuck, leaving))
        })
    }

    /// Up to `most` closed classes other than the deadlocks, and whether those are all.
    pub fn closed_classes(
        &self,
        symbols: &mut Symbols,
        meter: &mut Meter,
        deadlocks: Set,
        most: usize,
    ) -> Result<(Vec<Set>, bool)> {
        let (mut search, mut classes) = (self.search(symbols, meter), Vec::new());
        let doomed = search.ancestors(deadlocks, self.reachable)?;
        // The states that lead to no class found so far.
        let mut rest = search.symbols.sets.difference(self.reachable, doomed);
        while rest != Set::EMPTY && classes.len() < most {
            let class = closed_class(&mut search, rest)?;
            classes.push(class);
            let feeding = search.ancestors(class, rest)?;
            rest = search.symbols.sets.difference(rest, feeding);
        }
        Ok((classes, rest == Set::EMPTY))
    }
}

/// A closed class within `set`, which no rule leads out of.
fn closed_class(search: &mut Search<'_>, mut set: Set) -> Result<Set> {
    loop {
        let one = search.symbols.sets.single(&search.symbols.sets.member(set));
        let ahead = search.descendants(one)?;
        let class = search.ancestors(one, ahead)?;
        set = search.symbols.sets.difference(ahead, class);
        if set == Set::EMPTY {
            return Ok(class);
        }
    }
}

/// A value that local bounds could not clear, and the condition under which it is at fault.
pub(super) struct Suspect<'a> {
    culprit: Culprit<'a>,
    value: Residual,
    condition: Residual,
}

impl Suspect<'_> {
    /// The fault, if it shows in a state of `set`.
    pub fn convict(
        &self,
        symbols: &mut Symbols,
        meter: &mut Meter,
        definition: &Definition,
        set: Set,
    ) -> Result<Option<Fault>> {
        let witness = symbols.find(meter, set, self.condition)?;
        Ok(witness
            .map(|it| definition.fault(self.culprit, &it, symbols.actions.residuals.value_at(self.value, 0, &it))))
    }
}

/// `condition` where each automaton of the event has a move, and 0 elsewhere.
pub(super) fn where_enabled(residuals: &mut Residuals, event: &Event, condition: Residual) -> Residual {
    if condition == Residual::ZERO {
        return condition;
    }
    let on = |residuals: &mut Residuals, part: &Part, value| {
        residuals.cases(part.automaton as u32, part.sources().into_iter().map(|from| (from, value)).collect())
    };
    match &event.parts[..] {
        [part] => on(residuals, part, condition),
        parts => parts.iter().fold(condition, |rest, part| {
            let has_move = on(residuals, part, Residual::ONE);
            residuals.and(has_move, rest)
        }),
    }
}

/// Everything that may be wrong in some state, reachable or not.
pub(super) fn suspects<'a>(
    residuals: &mut Residuals,
    definition: &'a Definition,
    lowered: &Lowered,
) -> Vec<Suspect<'a>> {
    let mut suspects = Vec::new();
    let mut suspect = |culprit, value, condition| {
        suspects.extend((condition != Residual::ZERO).then_some(Suspect { culprit, value, condition }));
    };
    let (one, tolerance) = (Residual::ONE, residuals.constant(SUM_TOLERANCE));
    for event in &definition.events {
        let rate = lowered.of(event.rate.expr);
        let improper = residuals.test(Test::Improper, rate);
        suspect(Culprit::Rate(event), rate, where_enabled(residuals, event, improper));
        let mut fires = None;
        for part in &event.parts {
            for moves in part.sorted().moves.chunk_by(|a, b| a.from == b.from) {
                let (automaton, from) = (part.automaton as u32, moves[0].from);
                let mut when_firing = |residuals: &mut Residuals, is_bad| {
                    if is_bad == Residual::ZERO {
                        return is_bad;
                    }
                    let fires = *fires.get_or_insert_with(|| {
                        let positive = residuals.test(Test::Positive, rate);
                        where_enabled(residuals, event, positive)
                    });
                    let both = residuals.and(fires, is_bad);
                    residuals.cases(automaton, [(from, both)].into())
                };
                let probabilities: Vec<_> = moves
                    .iter()
                    .map(|step| residuals.fix(lowered.of(step.probability.expr), automaton, from))
                    .collect();
                for (step, &probability) in moves.iter().zip(&probabilities) {
                    let improper = residuals.test(Test::Improper, probability);
                    suspect(Culprit::Probability(event, part, *step), probability, when_firing(residuals, improper));
                }
                let sum = residuals.sum(&probabilities);
                let excess = residuals.binary(Binary::Subtract, sum, one);
                let distance = residuals.unary(Unary::Abs, excess);
                let is_off = residuals.binary(Binary::Greater, distance, tolerance);
                let is_off = residuals.test(Test::Positive, is_off);
                suspect(Culprit::RoutingSum(event, part), sum, when_firing(residuals, is_off));
            }
        }
    }
    if let Some(claim) = definition.claim {
        let value = lowered.of(claim.expr);
        suspect(Culprit::Claim(claim), value, residuals.test(Test::False, value));
    }
    for (index, measure) in definition.measures.iter().enumerate().filter(|it| it.1.kind == MeasureKind::Expectation) {
        let value = lowered.of(measure.formula.expr);
        suspect(Culprit::Measure(index), value, residuals.test(Test::NotFinite, value));
    }
    suspects
}
