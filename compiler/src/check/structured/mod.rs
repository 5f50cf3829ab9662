//! The chains and the outputs of a structured `hmm`.

mod additive;
mod cases;
mod declare;

use super::distributions::Reader;
use super::hmm::end;
use super::rows::{self, Subject, uniform};
use super::tables::Table;
use super::usage;
use crate::diagnostics::{Failed, Outcome};
use crate::evaluate::Evaluator;
use crate::model::{HmmModel, Set};
use crate::syntax::tree::{Body, Header, Role};
use cases::Reading;
use kronmark_runtime::model::{Cases, Definition, Distribution, HiddenChain, Output, Structure};

pub(super) fn check(header: &Header, body: &Body, mut evaluator: Evaluator) -> Outcome<HmmModel> {
    let this = &mut evaluator;
    let (names, other) = declare::declare(this, header, body)?;
    this.check_names(&body.mentions);
    this.check_definitions(&[Role::Const]);
    let count = names.chains.count;
    let mut structure = Structure::default();
    for (block, group) in body.chains.iter().zip(&names.chains.groups) {
        for chain in group.members() {
            let read = |this: &mut Evaluator| hidden_chain(this, &block.sections, chain, count);
            structure.chains.push(this.with_indices(&block.family, group, chain, read));
        }
    }
    if body.outputs.is_empty() {
        structure.outputs.push(output(this, body, count, count));
    }
    for (block, group) in body.outputs.iter().zip(&names.outputs.groups) {
        for member in group.members() {
            let read = |this: &mut Evaluator| output(this, &block.sections, count + member, count);
            structure.outputs.push(this.with_indices(&block.family, group, member, read));
            let kind = |member: usize| (structure.outputs[member].dimension(), structure.outputs[member].is_count());
            if kind(member) != kind(group.first) && !this.report.has_errors() {
                this.report
                    .error(group.place, format!("the members of `{}` must observe the same kind of thing", group.name));
            }
        }
    }
    let is_feasible = this.report.has_errors() || check_size(this, header, &structure);
    if super::wants_warnings(header, this.report) {
        usage::warn_of_unused_in(&structure, &names, this.report);
    }
    let signals = if let [only] = &names.alphabets[..] { only.clone() } else { Set::default() };
    Ok(HmmModel {
        name: header.name.clone(),
        doc: header.doc(),
        allows_unused: header.allows_unused(),
        is_approximate: header.is_approximate
            || !is_feasible
            || (evaluator.report.has_errors() && !structure.cost().is_feasible),
        states: Set::product(names.states.clone()),
        signals,
        other,
        definition: Definition { precision: header.precision.unwrap_or_default(), ..structure.into() },
        structure: Some(names),
    })
}

/// Whether exact inference is within the limits, or is not asked for.
fn check_size(evaluator: &mut Evaluator, header: &Header, structure: &Structure) -> bool {
    if let Err(error) = structure.check() {
        evaluator.report.error(header.place, error.to_string());
        return false;
    }
    let cost = structure.cost();
    if !cost.is_feasible && !header.is_approximate {
        let message = format!("exact inference on `{}` would need {cost}", header.name);
        let help = "put `#[approximate]` on the model to draw its hidden paths by Gibbs sampling instead";
        evaluator.report.error_with_help(header.place, message, help);
    }
    cost.is_feasible
}

/// Harmless rows stand in for those in error.
fn hidden_chain(evaluator: &mut Evaluator, sections: &Body, chain: usize, chains: usize) -> HiddenChain {
    let states = evaluator.network.locals[chain].set.count;
    evaluator.enter_table(Some(chain), None);
    evaluator.fix_states(chains);
    let start = sections.start.as_ref().and_then(|start| {
        let row = rows::row(evaluator, &start.content, Subject::Start).ok();
        row.filter(|_| is_fixed(evaluator, start.keyword, "start"))
    });
    let end = sections
        .end
        .as_ref()
        .and_then(|section| end(evaluator, section).ok().filter(|_| is_fixed(evaluator, section.keyword, "end")));
    let reading =
        Reading { section: sections.transitions.as_ref(), table: Table::Transitions, own: Some(chain), chains };
    let transitions = reading.cases(evaluator, &mut rows::row, |row| row.entries.len());
    HiddenChain {
        states,
        start: start.unwrap_or_else(|| uniform(states)),
        transitions: transitions.unwrap_or_else(|Failed| Cases::new([], vec![uniform(states)])),
        end,
    }
}

/// Whether no chain has been read since this was last asked.
fn is_fixed(evaluator: &mut Evaluator, place: crate::diagnostics::Place, keyword: &str) -> bool {
    let reads = evaluator.context.as_mut().map_or(0, |context| std::mem::take(&mut context.reads));
    if reads > 0 {
        evaluator.report.error(place, format!("a chain's `{keyword}` cannot read the state of a chain"));
    }
    reads == 0
}

/// An output's signals, if it has any, are the states of the automaton `alphabet`.
fn output(evaluator: &mut Evaluator, sections: &Body, alphabet: usize, chains: usize) -> Output {
    evaluator.enter_table(None, Some(alphabet));
    let reading = Reading { section: sections.emissions.as_ref(), table: Table::Emissions, own: None, chains };
    if sections.signals.is_some() {
        let Set { count, first_number, .. } = evaluator.network.locals[alphabet].set;
        let rows = reading.cases(evaluator, &mut rows::row, |row| row.entries.len());
        let rows = rows.unwrap_or_else(|Failed| Cases::new([], vec![uniform(count)]));
        return Output::Signals { count, first: first_number.unwrap_or(0), rows };
    }
    let mut reader = Reader::default();
    let output = match additive::find(evaluator, &reading) {
        Some(found) => found.read(evaluator, &mut reader, chains).map(Output::Additive),
        None => reading
            .cases(evaluator, &mut |this, row, subject| reader.read(this, row, subject), super::distributions::size)
            .map(Output::Distributions),
    };
    output.unwrap_or_else(|Failed| {
        Output::Distributions(Cases::new([], vec![reader.first.unwrap_or_else(|| Distribution::normal(0.0, 1.0))]))
    })
}
