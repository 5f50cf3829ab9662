//! Turns commands into events.
//!
//! An action becomes an event for each choice of one update in each of its modules. Where that would be many, each
//! module's updates are first merged into one, with routing probabilities.

use super::lowering::Lowering;
use crate::diagnostics::{Outcome, Place, Report};
use crate::limits;
use crate::model::Axis;
use kronmark_runtime::network::{Binary, Event, Expr, Move, Part};
use std::collections::BTreeMap;

/// The most events that combining adds to an action before its updates are merged.
const COMBINATIONS: usize = 64;

/// Values that some functions of the variables must have.
type Given = BTreeMap<Expr, f64>;

/// One way for some automata to move.
#[derive(Clone, Default)]
struct Choice {
    given: Given,
    /// The rate is the product of these, where all the conditions hold.
    factors: Vec<Expr>,
    conditions: Vec<Expr>,
    parts: Vec<Part>,
    place: Place,
}

impl Lowering<'_> {
    pub fn add_events(&mut self, report: &mut Report) -> Outcome<()> {
        let mut involved = vec![Vec::new(); self.system.rules.len()];
        for (index, automaton) in self.automata.iter().enumerate() {
            automaton.effects.keys().for_each(|&rule| involved[rule].push(index));
        }
        let mut actions = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for (index, rule) in self.system.rules.iter().enumerate() {
            let choices = self.choices(index, &involved[index], report)?;
            actions.entry(rule.action).or_default().entry(rule.module).or_default().extend(choices);
        }
        let unnamed = actions.remove("").unwrap_or_default();
        for (action, modules) in actions {
            let mut lists: Vec<_> = modules.into_values().collect();
            if are_many(&lists) {
                lists = lists.into_iter().map(|list| self.merge(&list).map_or(list, |merged| vec![merged])).collect();
            }
            let all = lists.iter().try_fold(vec![Choice::default()], |all, list| combine(&all, list, report))?;
            let events: Vec<_> = all.into_iter().filter_map(|choice| self.event(choice)).collect();
            let Some(&(_, place)) = events.first() else { continue };
            let axes = if events.len() > 1 { vec![Axis { first: 0, count: events.len() }] } else { Vec::new() };
            self.draft.events.add(action, axes, place);
            for (event, place) in events {
                let name = self.draft.events.name(self.draft.graph.definition.events.len());
                self.push(Event { name, ..event }, place, report)?;
            }
        }
        for choice in unnamed.into_values().flatten() {
            self.event(choice).map(|(event, place)| self.push(event, place, report)).transpose()?;
        }
        Ok(())
    }

    fn push(&mut self, event: Event, place: Place, report: &mut Report) -> Outcome<()> {
        self.draft.make_room(event.parts.iter().map(|part| part.moves.len()).sum(), place, report)?;
        self.draft.graph.definition.events.push(event);
        Ok(())
    }

    /// The ways in which one rule can move the automata that it involves.
    fn choices(&mut self, index: usize, automata: &[usize], report: &mut Report) -> Outcome<Vec<Choice>> {
        let rule = &self.system.rules[index];
        let mut open = rule.guard.clone();
        open.retain(|part| !automata.iter().any(|&at| self.automata[at].effects[&index].settled.contains(part)));
        let (factors, conditions) = (vec![self.lower(rule.rate)], open.into_iter().map(|it| self.lower(it)).collect());
        let mut all = vec![Choice { factors, conditions, place: rule.place, ..Choice::default() }];
        let one = self.draft.graph.constant(1.0);
        let probability = self.draft.formula(one, rule.place);
        for &automaton in automata {
            let mut choices = Vec::new();
            let cases = self.automata[automaton].effects.remove(&index).map(|effect| effect.cases);
            for case in cases.into_iter().flatten() {
                for (&variable, states) in &case.overflows {
                    self.forbid_overflow(index, variable, &case.given, automaton, states);
                }
                let moves: Vec<_> = case.moves.iter().map(|&(from, to)| Move { from, to, probability }).collect();
                if !moves.is_empty() {
                    let (given, parts) = (case.given.into_iter().collect(), vec![Part { automaton, moves }]);
                    choices.push(Choice { given, parts, place: rule.place, ..Choice::default() });
                }
            }
            all = combine(&all, &choices, report)?;
        }
        Ok(all)
    }

    /// Leaving a variable's range is a mistake only in a reachable state where the whole action can happen.
    fn forbid_overflow(
        &mut self,
        rule: usize,
        variable: usize,
        given: &[(Expr, f64)],
        automaton: usize,
        states: &[u32],
    ) {
        let (rule, variable) = (&self.system.rules[rule], &self.system.variables[variable]);
        let others =
            self.system.offers[rule.action].iter().filter(|it| !rule.action.is_empty() && *it.0 != rule.module);
        let mut conditions = rule.guard.clone();
        for &rate in others.map(|offer| offer.1).chain([&rule.rate]) {
            conditions.push(self.source.with_number(Binary::Greater, rate, 0.0));
        }
        conditions.extend(given.iter().map(|&(expr, value)| self.source.with_number(Binary::Equal, expr, value)));
        let condition = self.source.join(Binary::And, conditions);
        let condition = self.lower(condition);
        let complaint =
            format!("an update that takes {} out of {}..{}", variable.name.text, variable.low, variable.high);
        self.draft.forbid(complaint, automaton, states, condition, rule.place);
    }

    fn rate(&mut self, choice: &Choice) -> Expr {
        let mut conditions = choice.conditions.clone();
        for (&expr, &value) in &choice.given {
            let test = self.source.with_number(Binary::Equal, expr, value);
            conditions.push(self.lower(test));
        }
        let graph = &mut self.draft.graph;
        let (condition, rate) =
            (graph.join(Binary::And, conditions), graph.join(Binary::Multiply, choice.factors.clone()));
        graph.only_where(condition, rate)
    }

    /// One choice that does what these do, if they all move just one and the same automaton.
    fn merge(&mut self, choices: &[Choice]) -> Option<Choice> {
        let automaton = choices.first()?.parts.first()?.automaton;
        let mut moves = Vec::new();
        for choice in choices {
            let [part] = &choice.parts[..] else { return None };
            let rate = (part.automaton == automaton).then(|| self.rate(choice))?;
            let weight = self.draft.formula(rate, choice.place);
            moves.extend(part.moves.iter().map(|step| (step.from, step.to, weight)));
        }
        let (factor, part) = self.draft.route(automaton, moves);
        Some(Choice { factors: vec![factor], parts: vec![part], place: choices[0].place, ..Choice::default() })
    }

    /// There is none for a choice that changes nothing, or that can never be made.
    fn event(&mut self, choice: Choice) -> Option<(Event, Place)> {
        let rate = self.rate(&choice);
        let rate = self.draft.formula(rate, choice.place);
        let is_real = !choice.parts.is_empty() && self.draft.graph.as_constant(rate.expr) != Some(0.0);
        is_real.then(|| (Event { name: String::new(), rate, parts: choice.parts }, choice.place))
    }
}

/// Whether taking one choice from each list has many more ways than any list has choices.
fn are_many(lists: &[Vec<Choice>]) -> bool {
    let (most, mut ways) = (COMBINATIONS + lists.iter().map(Vec::len).max().unwrap_or(0), vec![Given::new()]);
    lists.iter().any(|list| {
        let pairs = ways.iter().flat_map(|way| list.iter().map(move |choice| (way, &choice.given)));
        ways = pairs.filter_map(|(a, b)| together(a, b)).take(most + 1).collect();
        ways.len() > most
    })
}

/// There is none if they contradict each other.
fn together(first: &Given, second: &Given) -> Option<Given> {
    let agree = second.iter().all(|(expr, value)| first.get(expr).is_none_or(|other| other == value));
    agree.then(|| first.iter().chain(second).map(|(&expr, &value)| (expr, value)).collect())
}

/// Each of the first choices together with each of the second that it does not contradict.
fn combine(first: &[Choice], second: &[Choice], report: &mut Report) -> Outcome<Vec<Choice>> {
    let (mut all, mut size) = (Vec::new(), 0);
    for (a, b) in first.iter().flat_map(|a| second.iter().map(move |b| (a, b))) {
        size += 1;
        if let Some(given) = together(&a.given, &b.given) {
            let mut both = Choice { given, place: if a.parts.is_empty() { b.place } else { a.place }, ..a.clone() };
            both.factors.extend(&b.factors);
            both.conditions.extend(&b.conditions);
            both.parts.extend_from_slice(&b.parts);
            size += both.parts.iter().map(|part| part.moves.len()).sum::<usize>();
            all.push(both);
        }
        if size > 2 * limits::MOVES {
            return Err(report.past_limit(b.place, "moves", limits::MOVES));
        }
    }
    Ok(all)
}
