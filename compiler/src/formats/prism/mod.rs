//! Reads a PRISM `ctmc`, and the properties that are asked of it.

mod automata;
mod events;
mod expressions;
mod lowering;
mod properties;
mod scope;
mod syntax;
mod system;

use super::draft::Draft;
use super::tokens::Tokens;
use super::{Read, Request};
use crate::diagnostics::{Failed, Outcome, Place, Report};
use crate::property::Property;
use expressions::{MARKS, Shape, Tree, expression};
use kronmark_runtime::network::{Expr, MeasureKind};
use lowering::Lowering;
use scope::Scope;
use std::collections::HashSet;
use syntax::{File, Type};
use system::System;

pub(crate) fn read(request: &Request, report: &mut Report) -> Outcome<Read> {
    let text = request.text;
    let mut file = syntax::model(&mut Tokens::new(text, request.model, MARKS, report))?;
    let (own_labels, mut asked) = (file.labels.len(), Vec::new());
    for &(place, is_single) in &request.properties {
        let list = properties::parse(&mut Tokens::new(text, place, MARKS, report), &mut file)?;
        let whole = (is_single && list.len() == 1).then_some(place);
        asked.extend(
            list.into_iter().map(|it| (it.name.map_or(&text[whole.unwrap_or(it.place).range()], |name| name.text), it)),
        );
    }
    for constant in &mut file.constants {
        if let Some(&place) = request.values.get(constant.name.text) {
            constant.value = Some(alone(text, place, report)?);
        }
    }
    let conditions = request.conditions.iter().map(|&place| Ok((place, alone(text, place, report)?)));
    let conditions = conditions.collect::<Outcome<Vec<_>>>()?;

    let (keyword, mut scope) = (file.keyword.unwrap_or_default(), Scope::new(report));
    let system = System::resolve(&file, &mut scope)?;
    if system.variables.is_empty() {
        return Err(scope.report.error(keyword, "the model has no variable"));
    }
    let mut measures = measures(&file, own_labels, &system, &scope);
    for (place, tree) in &conditions {
        let declared =
            measures.iter().find(|it| matches!(tree.shape, Shape::Name(name) if name == it.0 && !scope.has(name)));
        let function = declared.map_or_else(|| scope.typed(tree, Type::Bool), |measure| Ok(measure.1))?;
        measures.push((text[place.range()].to_owned(), function, *place));
    }
    let questions: Vec<_> = asked.iter().filter_map(|(_, written)| written.resolve(&mut scope, &system).ok()).collect();
    if scope.report.has_errors() {
        return Err(Failed);
    }

    let (Scope { graph: mut source, report, .. }, mut draft) = (scope, Draft::new(request.name, keyword));
    let mut lowering = Lowering::new(&system, &mut source, &mut draft, report)?;
    lowering.add_events(report)?;
    let mut add = |name: &str, function: Expr, place: Place| {
        let function = lowering.lower(function);
        lowering.draft.add_measure(name, MeasureKind::Expectation, function, place)
    };
    // A solver works until every measure is accurate, so with properties there are only theirs.
    for (name, function, place) in measures.iter().filter(|_| asked.is_empty()) {
        add(name, *function, *place);
    }
    let properties = asked.iter().zip(questions).map(|((name, written), question)| Property {
        name: (*name).to_owned(),
        question: question.map(|function| add(name, function, written.place)),
    });
    let properties = properties.collect();
    let consts = file.constants.iter().map(|constant| constant.name.text.to_owned()).collect();
    Ok(Read { model: draft.finish(request, report)?, consts, properties })
}

fn alone<'t>(text: &'t str, place: Place, report: &mut Report) -> Outcome<Tree<'t>> {
    let mut tokens = Tokens::new(text, place, MARKS, report);
    let tree = expression(&mut tokens)?;
    tokens.expect_end().map(|()| tree)
}

/// A measure for each reward structure, and then for each of the model's own labels.
fn measures(file: &File, labels: usize, system: &System, scope: &Scope) -> Vec<(String, Expr, Place)> {
    let rewards = (1..).zip(&system.rewards).map(|(number, rewards)| {
        (rewards.name.map_or_else(|| format!("reward{number}"), str::to_owned), rewards.rate, rewards.place, "_rewards")
    });
    let labels =
        file.labels[..labels].iter().map(|(it, _)| (it.text.to_owned(), scope.labels[it.text], it.place, "_label"));
    let mut taken = HashSet::new();
    let unique = |(mut name, function, place, suffix): (String, _, _, _)| {
        while !taken.insert(name.clone()) {
            name += suffix;
        }
        (name, function, place)
    };
    rewards.chain(labels).map(unique).collect()
}
