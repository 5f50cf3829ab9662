//! A `chain`, as a network of one automaton.
//!
//! In continuous time each rate is an event. In discrete time there is one event, of rate 1, which the rows route.

use super::network::{Lowering, Reads, add_automaton};
use super::rows::{self, Draft, Entry, Subject, UNNAMED};
use super::tables::{Table, table};
use super::{require, sets};
use crate::diagnostics::{Outcome, Place};
use crate::evaluate::{Evaluator, Graph, Term, Value};
use crate::limits;
use crate::model::Group;
use crate::number::Number;
use crate::syntax::tree::{self, Body, Header, Side};
use kronmark_runtime::network::{Binary, Event, Formula, Move, Part};

/// A row's values by member, in order, with any `_: w` last.
type Row = Vec<(u32, Formula)>;

pub(super) fn declare(evaluator: &mut Evaluator, header: &Header, body: &Body) -> Outcome<()> {
    let has_moves = body.transitions.is_some() || body.rates.is_some();
    let sections = [
        (body.states.is_some(), "states", "states { A, B }"),
        (body.start.is_some(), "start", "start A;"),
        (has_moves, "transitions` or `rates", "transitions { A => [0.9, 0.1], … }"),
    ];
    require(header, &sections, evaluator.report);
    if let (Some(_), Some(rates)) = (&body.transitions, &body.rates) {
        let message = "a chain has `transitions`, for discrete time, or `rates`, for continuous time, but not both";
        evaluator.report.error(rates.keyword, message);
    }
    sets::set(evaluator, body.states.as_ref(), Side::State)?;
    let name = "state".to_owned();
    add_automaton(evaluator, &name)?;
    evaluator.network.automata.push(Group {
        name,
        quoted: false,
        axes: Vec::new(),
        first: 0,
        doc: None,
        place: header.place,
    });
    evaluator.enter(0);
    Ok(())
}

pub(super) fn lower(evaluator: &mut Evaluator, lowering: &mut Lowering) {
    let (body, states) = (lowering.body, evaluator.set(Side::State).count);
    if let Some(Ok(start)) = body.start.as_ref().map(|start| rows::row(evaluator, &start.content, Subject::Start)) {
        evaluator.graph.definition.automata[0].start =
            (0..).zip(start.values(states)).filter(|entry| entry.1 > 0.0).collect();
    }
    let discrete = body.transitions.is_some();
    let (kind, section) = if discrete { (Table::Transitions, &body.transitions) } else { (Table::Rates, &body.rates) };
    let mut read = |this: &mut Evaluator, row: &tree::Row, subject| {
        let values = if discrete { probabilities(this, row, subject) } else { rates(this, row, subject) }?;
        let origin = lowering.origin(row.place);
        let formula = |(member, value, place)| match value {
            // A number that has been checked can cause no fault, and so needs no place of its own.
            Value::Number(Number::Float(value)) => (member, Formula { expr: this.graph.entry(value), origin }),
            _ => (member, lowering.formula(this, Ok(value), place, Reads::State)),
        };
        Ok(values.into_iter().map(formula).collect::<Row>())
    };
    let (Some(section), Ok(rows)) = (section, table(evaluator, section.as_ref(), kind, &mut read, Vec::len)) else {
        return;
    };
    let certain = Formula { expr: evaluator.graph.constant(1.0), origin: lowering.origin(section.keyword) };
    // A row with `_: w` stands for many moves, of which all but its entries and the diagonal are sure to be made.
    let sure = |row: &Row| match row.last() {
        Some(&(UNNAMED, fill)) if evaluator.graph.as_constant(fill.expr) != Some(0.0) => {
            states.saturating_sub(row.len())
        }
        _ => 0,
    };
    let sure = rows.iter().map(sure).sum();
    if sure > limits::MOVES && lowering.make_room(evaluator, sure, section.keyword).is_err() {
        return;
    }
    let (mut moves, mut events) = (Vec::new(), Vec::new());
    for (from, row) in (0..).zip(rows) {
        let mut row = spelled_out(row, states, &evaluator.graph);
        row.retain(|&(to, value)| (discrete || to != from) && evaluator.graph.as_constant(value.expr) != Some(0.0));
        if lowering.make_room(evaluator, row.len(), section.keyword).is_err() {
            return;
        } else if discrete {
            moves.extend(row.into_iter().map(|(to, probability)| Move { from, to, probability }));
        } else {
            events.extend(
                row.into_iter().map(|(to, rate)| event("", rate, vec![Move { from, to, probability: certain }])),
            );
        }
    }
    events.extend(discrete.then(|| event("transitions", certain, moves)));
    (evaluator.graph.definition.events, evaluator.graph.definition.discrete) = (events, discrete);
}

fn event(name: &str, rate: Formula, moves: Vec<Move>) -> Event {
    Event { name: name.to_owned(), rate, parts: vec![Part { automaton: 0, moves }] }
}

/// A row with its `_: w` given to each member that it stands for.
fn spelled_out(row: Row, states: usize, graph: &Graph) -> Row {
    let [named @ .., (UNNAMED, fill)] = &row[..] else { return row };
    if graph.as_constant(fill.expr) == Some(0.0) {
        return named.to_vec();
    }
    let mut full: Row = (0..states as u32).map(|member| (member, *fill)).collect();
    named.iter().for_each(|&entry| full[entry.0 as usize] = entry);
    full
}

type Values = Vec<(u32, Value, Place)>;

fn value(entry: &Entry) -> Value {
    entry.term.map_or_else(|| Value::Number(entry.exact.clone()), Value::Term)
}

fn rates(evaluator: &mut Evaluator, row: &tree::Row, subject: Subject) -> Outcome<Values> {
    let draft = Draft::gather(evaluator, row, subject)?;
    if draft.is_uniform || draft.weights || draft.blank.is_some() {
        let help = "name each rate, or give the same to all other states with `{ _: RATE }`";
        return Err(draft.fail(
            evaluator,
            row.place,
            "need not sum to 1, so it cannot be completed or scaled",
            Some(help.into()),
        ));
    }
    let is_diagonal = |entry: &&Entry| matches!(subject, Subject::Arm(_, state) if state == entry.member);
    if let Some(entry) =
        draft.entries.iter().find(|entry| is_diagonal(entry) && (entry.term.is_some() || entry.exact.sign() != 0))
    {
        let help = "leave it out, or write 0: the diagonal follows from the other rates";
        return Err(draft.fail(evaluator, entry.key, "has a rate from the state to itself", Some(help.into())));
    }
    Ok(draft.entries.iter().map(|entry| (entry.member, value(entry), entry.place)).collect())
}

fn probabilities(evaluator: &mut Evaluator, row: &tree::Row, subject: Subject) -> Outcome<Values> {
    let mut draft = Draft::gather(evaluator, row, subject)?;
    let (terms, place) = (draft.entries.iter().filter_map(|entry| entry.term).collect::<Vec<_>>(), draft.place);
    if terms.is_empty() {
        let row = draft.into_row(evaluator)?;
        let entries = row.entries.into_iter().chain((row.fill > 0.0).then_some((UNNAMED, row.fill)));
        return Ok(entries.map(|(member, value)| (member, Value::Number(Number::Float(value)), place)).collect());
    }
    let given = draft.entries.iter().map(|entry| evaluator.term_of(&value(entry), entry.place));
    let given = given.collect::<Outcome<Vec<_>>>()?;
    // A row that reads the state is left to the check of the reachable states.
    if terms.into_iter().all(|term| evaluator.graph.default_of(term).is_some()) {
        draft.settle(evaluator)?;
    }
    let graph = &mut evaluator.graph;
    let (mut sum, one) = (graph.exact(&Number::ZERO), graph.exact(&Number::ONE));
    let copies: Vec<Term> =
        draft.entries.iter().map(|entry| graph.exact(&Number::Small(entry.copies as i128, 1))).collect();
    for (&term, &copies) in given.iter().zip(&copies) {
        let share = graph.combine(Binary::Multiply, term, copies);
        sum = graph.combine(Binary::Add, sum, share);
    }
    let complete = |((entry, term), copies): ((&Entry, Term), Term)| {
        let term = if draft.weights {
            graph.combine(Binary::Divide, term, sum)
        } else if draft.blank == Some(entry.member) {
            let left = graph.combine(Binary::Subtract, one, sum);
            graph.combine(Binary::Divide, left, copies)
        } else {
            term
        };
        (entry.member, Value::Term(term), entry.place)
    };
    Ok(draft.entries.iter().zip(given).zip(copies).filter(|((entry, _), _)| entry.copies > 0).map(complete).collect())
}
