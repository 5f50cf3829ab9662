//! The sections of an `hmm`.

use super::distributions::distributions;
use super::rows::{self, Subject, uniform};
use super::tables::{Table, table};
use super::{require, sets, usage, wants_warnings};
use crate::diagnostics::{Failed, Outcome};
use crate::evaluate::Evaluator;
use crate::model::HmmModel;
use crate::syntax::tree::{Body, Expr, Header, Node, Role, Section, Side};
use kronmark_runtime::model::{Definition, Row};

pub(super) fn check(header: &Header, body: &Body, mut evaluator: Evaluator) -> Outcome<HmmModel> {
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
    let stored = |row: &Row| row.entries.len();
    let transitions = table(&mut evaluator, body.transitions.as_ref(), Table::Transitions, &mut rows::row, stored);
    let (emissions, distributions) = match body.is_continuous() {
        true => (Ok(Vec::new()), distributions(&mut evaluator, body.emissions.as_ref())),
        false => (table(&mut evaluator, body.emissions.as_ref(), Table::Emissions, &mut rows::row, stored), Vec::new()),
    };
    let end = body.end.as_ref().and_then(|section| end(&mut evaluator, section).ok());
    let Evaluator { sets: [state_set, signal_set], report, .. } = evaluator;
    let definition = Definition {
        signals: signal_set.count,
        start: start.unwrap_or_else(|| uniform(states)),
        transitions: transitions.unwrap_or_else(|Failed| vec![uniform(states); states]),
        emissions: emissions.unwrap_or_else(|Failed| vec![uniform(signal_set.count); states]),
        distributions,
        end,
        first_state: state_set.first_number.unwrap_or(0),
        first_signal: signal_set.first_number.unwrap_or(0),
        precision: header.precision.unwrap_or_default(),
    };
    let model = HmmModel {
        name: header.name.clone(),
        doc: header.doc(),
        allows_unused: header.allows_unused(),
        states: state_set,
        signals: signal_set,
        other,
        definition,
    };
    if wants_warnings(header, report) {
        usage::warn_of_unused(&model, report);
    }
    Ok(model)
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
