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
use super::notes::{Notes, measure_name};
use super::tokens::Tokens;
use super::{Read, Request};
use crate::diagnostics::{Failed, Outcome, Place, Report};
use crate::property::Property;
use expressions::{MARKS, Tree, expression};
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
    let mut names = HashSet::new();
    if let Some(name) = asked.iter().filter_map(|(_, written)| written.name).find(|name| !names.insert(name.text)) {
        return Err(report.error(name.place, format!("two properties are named `{}`", name.text)));
    }
    for constant in &mut file.constants {
        if let Some(&place) = request.values.get(constant.name.text) {
            constant.value = Some(alone(text, place, report)?);
        }
    }
    let mut notes = Notes::read(text, request.model, "//", report)?;
    if !asked.is_empty() {
        // A property means what it would to PRISM.
        notes = Notes { states: notes.states, ..Notes::default() };
    }
    let noted = notes.measures.iter().map(|&place| {
        let tokens = &mut Tokens::new(text, place, MARKS, report);
        Ok((measure_name(tokens)?, rest(tokens)?, place))
    });
    let noted = noted.collect::<Outcome<Vec<_>>>()?;

    let (keyword, mut scope) = (file.keyword.unwrap_or_default(), Scope::new(report));
    let system = System { starts_anywhere: !notes.start.is_empty(), ..System::resolve(&file, &mut scope)? };
    if system.variables.is_empty() {
        return Err(scope.report.error(keyword, "the model has no variable"));
    }
    // A solver works until every measure is accurate, so with properties there are only theirs.
    let measures = if asked.is_empty() { measures(&file, own_labels, &system, &scope) } else { Vec::new() };
    // A condition may be the name of a measure, which a note may have given it.
    let is_measure = |text: &str| {
        measures.iter().map(|it| &it.0).chain(noted.iter().map(|it| &it.0)).any(|name| name == text.trim())
    };
    let conditions = request.conditions.iter().map(|&place| {
        let read = || alone(text, place, scope.report).and_then(|tree| scope.typed(&tree, Type::Bool));
        Ok((place, (!is_measure(&text[place.range()])).then(read).transpose()?))
    });
    let conditions = conditions.collect::<Outcome<Vec<_>>>()?;
    let noted = noted.iter().map(|(name, tree, place)| Ok((name, scope.result(tree, &measures)?, *place)));
    let noted = noted.collect::<Outcome<Vec<_>>>()?;
    let questions: Vec<_> = asked.iter().filter_map(|(_, written)| written.resolve(&mut scope, &system).ok()).collect();
    if scope.report.has_errors() {
        return Err(Failed);
    }

    let (Scope { graph: mut source, report, .. }, mut draft) = (scope, Draft::new(request.name, keyword));
    let mut lowering = Lowering::new(&system, &mut source, &mut draft, &notes, report)?;
    lowering.add_events(report)?;
    let mut add = |name: &str, function: Expr, place: Place| {
        let function = lowering.lower(function);
        lowering.draft.add_measure(name, MeasureKind::Expectation, function, place)
    };
    measures.iter().for_each(|(name, function, place)| _ = add(name, *function, *place));
    let properties = asked.iter().zip(questions).map(|((name, written), question)| Property {
        name: (*name).to_owned(),
        question: question.map(|function| add(name, function, written.place)),
    });
    let properties = properties.collect();
    for (name, function, place) in noted {
        let function = lowering.lower(function);
        lowering.draft.add_noted(text, name, function, place);
    }
    for (place, function) in conditions {
        let name = &text[place.range()];
        let function = function.map(|function| lowering.lower(function)).or_else(|| lowering.draft.expectation(name));
        let function = function.ok_or_else(|| report.error(place, "a result has no value in a single state"))?;
        lowering.draft.add_measure(name, MeasureKind::Expectation, function, place);
    }
    draft.follow(&notes, report)?;
    let consts = file.constants.iter().map(|constant| constant.name.text.to_owned()).collect();
    Ok(Read { model: draft.finish(request, report)?, consts, properties })
}

fn alone<'t>(text: &'t str, place: Place, report: &mut Report) -> Outcome<Tree<'t>> {
    rest(&mut Tokens::new(text, place, MARKS, report))
}

fn rest<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Tree<'t>> {
    let tree = expression(tokens)?;
    tokens.expect_end().map(|()| tree)
}

/// A measure for each reward structure, and then for each of the model's own labels.
fn measures(file: &File, labels: usize, system: &System, scope: &Scope) -> Vec<(String, Expr, Place)> {
    let rewards = (1..).zip(&system.rewards).map(|(number, rewards)| {
        (rewards.name.map_or_else(|| format!("reward{number}"), str::to_owned), rewards.rate, rewards.place, "_rewards")
    });
    let labels =
        file.labels[..labels].iter().map(|(it, _)| (it.text.to_owned(), scope.labels[it.text], it.place, "_label"));
    let same = |label: &(String, Expr, Place, _)| {
        system.rewards.iter().any(|it| it.name == Some(&label.0) && it.rate == label.1)
    };
    let (labels, mut taken) = (labels.filter(|label| !same(label)), HashSet::new());
    let unique = |(mut name, function, place, suffix): (String, _, _, _)| {
        while !taken.insert(name.clone()) {
            name += suffix;
        }
        (name, function, place)
    };
    rewards.chain(labels).map(unique).collect()
}
