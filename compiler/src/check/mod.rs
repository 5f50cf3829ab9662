//! From a syntax tree to a checked model.

mod rows;
mod sets;
mod tables;
mod usage;

use crate::diagnostics::{Failed, Outcome, Report};
use crate::evaluate::{Evaluator, Value};
use crate::model::Model;
use crate::syntax::tree::{AttributeKind, Body, Expr, Header, Node, Section, Side};
use kronmark_runtime::model::{Definition, Row};
use rows::Subject;

/// Checks a model, with new values for some of its definitions.
///
/// Once its sets are sound there is a model, even if errors were reported: uniform rows stand in for the bad ones,
/// so that a macro can still declare the types that the rest of the program uses.
pub(crate) fn check(header: &Header, body: &Body, values: Vec<(usize, Value)>, report: &mut Report) -> Outcome<Model> {
    let present = [
        (body.states.is_some(), "states", "states { A, B }"),
        (body.signals.is_some(), "signals", "signals { X, Y }"),
        (body.start.is_some(), "start", "start uniform;"),
        (body.transitions.is_some(), "transitions", "transitions { A => [0.9, 0.1], … }"),
        (body.emissions.is_some(), "emissions", "emissions { A => [0.5, 0.5], … }"),
    ];
    let absent: Vec<_> = present.iter().filter(|section| !section.0).collect();
    if let Some(first) = absent.first() {
        let sections: Vec<_> = absent.iter().map(|section| section.1).collect();
        let message = format!("`{}` has no `{}`", header.name, sections.join("` and no `"));
        report.error_with_help(header.place, message, format!("add a section such as `{}`", first.2));
    }

    let mut evaluator = Evaluator::new(&body.definitions, &body.mentions, report);
    for (definition, value) in values {
        evaluator.replace(definition, value);
    }
    let other = sets::declare(&mut evaluator, body)?;
    evaluator.check_names();
    evaluator.check_definitions();

    let states = evaluator.set(Side::State).count;
    let start = body.start.as_ref().and_then(|start| rows::row(&mut evaluator, &start.content, Subject::Start).ok());
    let transitions = tables::table(&mut evaluator, body.transitions.as_ref(), Side::State);
    let emissions = tables::table(&mut evaluator, body.emissions.as_ref(), Side::Signal);
    let end = body.end.as_ref().and_then(|section| end(&mut evaluator, section).ok());
    let [state_set, signal_set] = evaluator.sets;
    let definition = Definition {
        distributions: Vec::new(),
        signals: signal_set.count,
        start: start.unwrap_or_else(|| uniform(states)),
        transitions: transitions.unwrap_or_else(|Failed| vec![uniform(states); states]),
        emissions: emissions.unwrap_or_else(|Failed| vec![uniform(signal_set.count); states]),
        end,
        first_state: state_set.first_number.unwrap_or(0),
        first_signal: signal_set.first_number.unwrap_or(0),
        precision: header.precision.unwrap_or_default(),
    };
    let model = Model { name: header.name.clone(), states: state_set, signals: signal_set, other, definition };
    if !report.has_errors() && !header.attributes.iter().any(|found| found.kind == AttributeKind::AllowUnused) {
        usage::warn_of_unused(&model, report);
    }
    Ok(model)
}

fn uniform(members: usize) -> Row {
    Row { fill: 1.0 / members as f64, entries: Vec::new() }
}

/// The states that a sequence may stop in, in increasing order.
fn end(evaluator: &mut Evaluator, section: &Section<Vec<Node<Expr>>>) -> Outcome<Vec<u32>> {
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
