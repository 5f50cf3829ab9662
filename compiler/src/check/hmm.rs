//! The sections of a flat `hmm`.

use super::distributions::{self, Reader};
use super::rows::{self, Subject, uniform};
use super::tables::{Table, chosen, table, table_of};
use super::{require, sets, usage, wants_warnings};
use crate::diagnostics::{Failed, Outcome, Report};
use crate::evaluate::Evaluator;
use crate::model::{HmmModel, Set};
use crate::syntax::tree::{self, Body, Expr, Header, Node, Role, RowKind, Section, Side};
use kronmark_runtime::model::{Definition, Distribution, Fault, ModelError, Row};

pub(super) fn check(header: &Header, body: &Body, mut evaluator: Evaluator) -> Outcome<HmmModel> {
    if let (true, Some(output)) = (body.chains.is_empty(), body.outputs.first()) {
        let help = "put the states, `start` and `transitions` in `chain Name { … }`";
        return Err(evaluator.report.error_with_help(
            output.family.name.place,
            "an `output` needs a model with `chain` blocks",
            help,
        ));
    } else if header.is_approximate {
        evaluator.report.error(header.place, "`#[approximate]` is for a model with `chain` blocks");
    }
    let present = [
        (body.states.is_some(), "states", "states { A, B }"),
        (body.signals.is_some() || body.is_continuous(), "signals", "signals { X, Y }"),
        (body.start.is_some(), "start", "start uniform;"),
        (body.transitions.is_some(), "transitions", "transitions { A => [0.9, 0.1], … }"),
        (body.emissions.is_some(), "emissions", "emissions { A => [0.5, 0.5], … }"),
    ];
    require(header, &present, evaluator.report);
    let other = sets::declare(&mut evaluator, body)?;
    evaluator.check_names(&body.mentions);
    evaluator.check_definitions(&[Role::Const, Role::Let]);

    let states = evaluator.set(Side::State).count;
    let start = body.start.as_ref().and_then(|start| rows::row(&mut evaluator, &start.content, Subject::Start).ok());
    let end = body.end.as_ref().and_then(|section| end(&mut evaluator, section).ok());
    let emitted = emissions(&mut evaluator, body);
    // A path that has stopped needs nowhere to go. After an error, it is not known which states are silent.
    let is_in_doubt = evaluator.report.has_errors();
    let is_final = |state: usize| {
        let is_in = |set: &Vec<u32>| set.binary_search(&(state as u32)).is_ok();
        end.as_ref().is_some_and(is_in) && (is_in_doubt || is_in(&emitted.silent))
    };
    let mut read = |this: &mut Evaluator, row, subject| match (subject, &chosen(this, row)?.kind) {
        (Subject::Arm(_, state), RowKind::Keyed(entries)) if entries.is_empty() && is_final(state as usize) => {
            Ok(Row::default())
        }
        _ => rows::row(this, row, subject),
    };
    let spare = |state| is_final(state).then(Row::default);
    let transitions =
        table_of(&mut evaluator, body.transitions.as_ref(), Table::Transitions, states, &mut read, stored, &spare);
    let Evaluator { sets: [state_set, signal_set], report, .. } = evaluator;
    let mut definition = Definition {
        signals: signal_set.count,
        start: start.unwrap_or_else(|| uniform(states)),
        transitions: transitions.unwrap_or_else(|Failed| vec![uniform(states); states]),
        end,
        first_state: state_set.first_number.unwrap_or(0),
        first_signal: signal_set.first_number.unwrap_or(0),
        precision: header.precision.unwrap_or_default(),
        ..emitted
    };
    let is_sound = !report.has_errors() && check_silent(&definition, &state_set, body, report).is_ok();
    if !is_sound {
        definition.transitions.iter_mut().filter(|row| **row == Row::default()).for_each(|row| *row = uniform(states));
        let (signals, silent) = (definition.signals, std::mem::take(&mut definition.silent));
        for state in silent.into_iter().map(|state| state as usize) {
            definition.transitions[state] = uniform(states);
            definition.emissions.get_mut(state).into_iter().for_each(|row| *row = uniform(signals));
        }
    }
    let model = HmmModel {
        name: header.name.clone(),
        doc: header.doc(),
        allows_unused: header.allows_unused(),
        states: state_set,
        signals: signal_set,
        other,
        definition,
        ..HmmModel::default()
    };
    if wants_warnings(header, report) {
        usage::warn_of_unused(&model, report);
    }
    Ok(model)
}

fn stored(row: &Row) -> usize {
    row.entries.len()
}

/// A definition with only the emissions and the silent states. If any row is in error, harmless ones stand in for all.
fn emissions(evaluator: &mut Evaluator, body: &Body) -> Definition {
    /// What `read` makes of each state's row, unless that is `silent`.
    fn unless_silent<T: Clone>(
        evaluator: &mut Evaluator,
        body: &Body,
        read: &mut dyn FnMut(&mut Evaluator, &tree::Row, Subject) -> Outcome<T>,
        size: fn(&Option<T>) -> usize,
    ) -> Outcome<Vec<Option<T>>> {
        let mut read = |this: &mut Evaluator, row: &tree::Row, subject| match chosen(this, row)? {
            tree::Row { kind: RowKind::Silent, .. } => Ok(None),
            row => read(this, row, subject).map(Some),
        };
        table(evaluator, body.emissions.as_ref(), Table::Emissions, &mut read, size)
    }

    fn silent<T>(rows: &[Option<T>]) -> Vec<u32> {
        (0..).zip(rows).filter(|row| row.1.is_none()).map(|row| row.0).collect()
    }

    let (states, signals) = (evaluator.set(Side::State).count, evaluator.set(Side::Signal).count);
    if !body.is_continuous() {
        let rows = unless_silent(evaluator, body, &mut rows::row, |row| row.as_ref().map_or(0, stored));
        let rows = rows.unwrap_or_else(|Failed| vec![Some(uniform(signals)); states]);
        return Definition {
            silent: silent(&rows),
            emissions: rows.into_iter().map(Option::unwrap_or_default).collect(),
            ..Definition::default()
        };
    }
    let mut reader = Reader::default();
    let rows = unless_silent(evaluator, body, &mut |this, row, subject| reader.read(this, row, subject), |it| {
        it.as_ref().map_or(0, distributions::size)
    });
    let first = reader.first.unwrap_or_else(|| Distribution::normal(0.0, 1.0));
    let rows = rows.unwrap_or_else(|Failed| vec![Some(first.clone()); states]);
    let (silent, distributions) =
        (silent(&rows), rows.into_iter().map(|row| row.unwrap_or_else(|| first.clone())).collect());
    Definition { silent, distributions, ..Definition::default() }
}

fn check_silent(definition: &Definition, states: &Set, body: &Body, report: &mut Report) -> Outcome<()> {
    let (Some(transitions), Some(emissions)) = (&body.transitions, &body.emissions) else { return Err(Failed) };
    if definition.silent.len() == states.count {
        return Err(report.error(emissions.keyword, "every state is silent, so the model can emit nothing"));
    }
    let Err(ModelError { fault: Fault::Cycle(state), .. }) = definition.silent_order() else { return Ok(()) };
    let name = states.source_name(state);
    let message =
        format!("the silent state `{name}` leads back to itself through silent states, in a cycle that takes no step");
    Err(report.error_with_help(
        transitions.keyword,
        message,
        format!("if sequences stop there, list it in `end` and write `{name} => {{}}`"),
    ))
}

/// The states that a sequence may stop in, in increasing order.
pub(super) fn end(evaluator: &mut Evaluator, section: &Section<Vec<Node<Expr>>>) -> Outcome<Vec<u32>> {
    let mut states = std::collections::BTreeSet::new();
    evaluator.walk(&section.content, &mut |evaluator, expr| {
        let state = evaluator.member(expr, Side::State)?;
        if states.insert(state) {
            return Ok(());
        }
        let name = evaluator.set(Side::State).source_name(state as usize);
        Err(evaluator.fail(expr.place, format!("`end` names `{name}` twice"), None))
    })?;
    if states.is_empty() {
        let help = "leave `end` out to let a sequence stop anywhere";
        return Err(evaluator.report.error_with_help(section.keyword, "`end` names no state", help));
    }
    Ok(states.into_iter().collect())
}
