//! Reads a network in the text format of PEPS.

mod expressions;
mod families;
mod network;
mod scope;
mod start;
mod syntax;

#[cfg(feature = "write")]
pub(super) use expressions::RESERVED;

use super::draft::Draft;
use super::notes::{Notes, measure_name};
use super::tokens::Tokens;
use super::{Read, Request};
use crate::diagnostics::{Failed, Outcome, Place, Report};
use expressions::{MARKS, Signs, Tree, expression};
use kronmark_runtime::network::{MeasureKind, Node};
use scope::Scope;
use start::{LISTED, Start, start_where};
use syntax::File;

pub(crate) fn read(request: &Request, report: &mut Report) -> Outcome<Read> {
    let text = request.text;
    let mut file = syntax::model(&mut Tokens::new(text, request.model, MARKS, report))?;
    let notes = Notes::read(text, request.model, "//", report)?;
    for (name, definition) in &mut file.identifiers {
        if let Some(&place) = request.values.get(name.text) {
            let tokens = &mut Tokens::new(text, place, MARKS, report);
            *definition = (syntax::definition(tokens, &mut Signs::default())?, tokens.expect_end()?).0;
        }
    }
    let mut scope = Scope::new(Draft::new(file.name.text, file.name.place), report);
    for (name, definition) in &file.identifiers {
        if scope.identifiers.insert(name.text, definition).is_some() {
            return Err(scope.report.error(name.place, format!("`{}` is declared twice", name.text)));
        }
    }
    network::declare(&mut scope, &file, &notes)?;
    network::add_events(&mut scope, &file, request.warns)?;
    let (place, reachable) = (file.reachability.place, scope.condition(&file.reachability)?);
    add_measures(&mut scope, &file, &notes, request)?;

    let Scope { mut draft, report, .. } = scope;
    draft.graph.definition.claim = (!file.is_partial).then(|| draft.formula(reachable, place));
    let start = start_where(&mut draft.graph, reachable);
    if let Start::Empty | Start::NotFound = start {
        let message =
            if let Start::Empty = start { "no state meets this" } else { "no state was found that meets this" };
        return Err(report.error_with_help(place, message, HELP));
    }
    draft.follow(&notes, report)?;
    let model = draft.finish(request, report)?;
    let is_reducible = model.findings.as_ref().is_some_and(|findings| findings.irreducible == Some(false));
    if matches!(start, Start::First) && notes.start.is_empty() && (is_reducible || file.is_partial) {
        let message = format!("the results depend on the start, and this gives it more than {LISTED} states");
        return Err(report.error_with_help(place, message, HELP));
    }
    let consts = file.identifiers.iter().map(|(name, _)| name.text.to_owned()).collect();
    Ok(Read { model, consts, properties: Vec::new() })
}

const HELP: &str = "name one state to start in, as in `partial reachability = (st A == X) && (st B == Y);`";

fn rest<'t>(tokens: &mut Tokens<'t, '_>) -> Outcome<Tree<'t>> {
    let tree = expression(tokens, &mut Signs::default())?;
    tokens.expect_end().map(|()| tree)
}

/// The results, then what the notes work out from them, then the conditions.
fn add_measures<'a>(scope: &mut Scope<'a>, file: &File<'a>, notes: &Notes, request: &Request<'a>) -> Outcome<()> {
    let mut functions = std::collections::HashMap::new();
    for (name, tree) in &file.results {
        let Ok(function) = scope.function(tree) else { continue };
        scope.draft.add_measure(name.text, MeasureKind::Expectation, function, tree.place);
        if functions.insert(name.text, function).is_some() {
            scope.report.error(name.place, format!("two results are named `{}`", name.text));
        }
    }
    if scope.report.has_errors() {
        return Err(Failed);
    }
    let names = file.results.iter().enumerate();
    scope.results = names.map(|(index, (name, _))| (name.text, scope.draft.graph.add(Node::Measure(index)))).collect();
    for &place in &notes.measures {
        let tokens = &mut Tokens::new(request.text, place, MARKS, scope.report);
        let (name, tree) = (measure_name(tokens)?, rest(tokens)?);
        let function = scope.function(&tree)?;
        scope.draft.add_noted(request.text, &name, function, place);
    }
    scope.results = functions;
    request.conditions.iter().try_for_each(|&place: &Place| {
        let text = &request.text[place.range()];
        let function = match scope.draft.expectation(text) {
            Some(function) => function,
            None => rest(&mut Tokens::new(request.text, place, MARKS, scope.report))
                .and_then(|tree| scope.function(&tree))?,
        };
        scope.draft.add_measure(text, MeasureKind::Expectation, function, place);
        Ok(())
    })
}
