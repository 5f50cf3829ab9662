//! Declares the chains with their states, and the outputs with their signals. The evaluator knows each as an automaton.

use crate::check::network::{add_automaton, group};
use crate::check::{require, sets};
use crate::diagnostics::{Failed, Outcome, Report};
use crate::evaluate::{Entity, Evaluator};
use crate::model::{Group, Set, StructureNames};
use crate::syntax::tree::{Block, Body, Header, Side};
use kronmark_runtime::model::rules::{MAX_CHAIN_STATES, MAX_CHAINS, MAX_DIMENSION};

/// Also gives the index of the `other` signal.
pub(super) fn declare(
    evaluator: &mut Evaluator,
    header: &Header,
    body: &Body,
) -> Outcome<(StructureNames, Option<usize>)> {
    check_sections(header, body, evaluator.report)?;
    let mut names = StructureNames::default();
    for block in &body.chains {
        let group = group(evaluator, &block.family, names.chains.count, MAX_CHAINS, "chains")?;
        evaluator.network.automata.push(group.clone());
        names.states.extend(members(evaluator, block, &group, Side::State)?);
        names.chains.push(group);
    }
    for block in &body.outputs {
        let group = group(evaluator, &block.family, names.outputs.count, MAX_DIMENSION, "outputs")?;
        if names.outputs.groups.iter().chain(&names.chains.groups).any(|other| other.name == group.name) {
            return Err(evaluator.report.error(group.place, format!("`{}` is declared twice", group.name)));
        }
        evaluator.network.automata.push(Group { first: evaluator.network.automata.count, ..group.clone() });
        names.alphabets.extend(members(evaluator, block, &group, Side::Signal)?);
        names.outputs.push(group);
    }
    if names.chains.count == 0 || (names.outputs.count == 0 && !body.outputs.is_empty()) {
        let noun = if names.chains.count == 0 { "chain" } else { "output" };
        return Err(evaluator
            .report
            .error(header.place, format!("`{}` has no {noun}, since the families are empty", header.name)));
    }
    let mut other = None;
    if body.outputs.is_empty() {
        other = sets::signals(evaluator, body)?;
        names.alphabets.push(hand_over(evaluator, Side::Signal, "signals")?);
    }
    for (index, block) in body.chains.iter().enumerate() {
        evaluator.declare_entity(block.family.name, Entity::Automaton(index))?;
    }
    evaluator.sets_ready = true;
    Ok((names, other))
}

/// The states or the signals of each member of a family.
fn members(evaluator: &mut Evaluator, block: &Block, group: &Group, side: Side) -> Outcome<Vec<Set>> {
    let section = if side == Side::State { &block.sections.states } else { &block.sections.signals };
    let mut all: Vec<Set> = Vec::new();
    for member in group.members() {
        if section.is_some() {
            evaluator.with_indices(&block.family, group, member, |this| sets::set(this, section.as_ref(), side))?;
        }
        let set = hand_over(evaluator, side, &group.name)?;
        let axes = |set: &Set| set.groups.iter().map(|group| group.axes.clone()).collect::<Vec<_>>();
        if side == Side::State && set.count > MAX_CHAIN_STATES {
            return Err(evaluator
                .report
                .error(set.place, format!("a chain's states pass the limit of {MAX_CHAIN_STATES}")));
        } else if all.first().is_some_and(|first| axes(first) != axes(&set)) {
            let message = format!("the members of `{}` must have the same named {}s", group.name, side.noun());
            return Err(evaluator.report.error_with_help(
                set.place,
                message,
                "only a range of numbers may depend on the index",
            ));
        }
        all.push(set);
    }
    Ok(all)
}

/// Makes the set that was just declared an automaton's, so that others may use the same names.
fn hand_over(evaluator: &mut Evaluator, side: Side, name: &str) -> Outcome<Set> {
    evaluator.sets.swap(Side::State as usize, side as usize);
    let set = evaluator.set(Side::State).clone();
    add_automaton(evaluator, name).map(|()| set)
}

fn check_sections(header: &Header, body: &Body, report: &mut Report) -> Outcome<()> {
    let own = [body.states.as_ref().map(|it| it.keyword), body.start.as_ref().map(|it| it.keyword)];
    for place in own
        .into_iter()
        .chain([body.transitions.as_ref().map(|it| it.keyword), body.end.as_ref().map(|it| it.keyword)])
        .flatten()
    {
        report.error_with_help(
            place,
            "a model with `chain` blocks has no states of its own",
            "move this section into a `chain`",
        );
    }
    let emitted = [
        body.signals.as_ref().map(|it| it.keyword),
        body.emissions.as_ref().map(|it| it.keyword),
        body.other.as_ref().map(|it| it.keyword),
    ];
    for place in emitted.into_iter().flatten().filter(|_| !body.outputs.is_empty()) {
        report.error_with_help(place, "a model with `output` blocks emits nothing else", "make this another `output`");
    }
    let emissions = "emissions { _ => [0.5, 0.5] }";
    if body.outputs.is_empty() {
        let has_signals = body.signals.is_some() || body.is_continuous();
        require(
            header,
            &[(has_signals, "signals", "signals { X, Y }"), (body.emissions.is_some(), "emissions", emissions)],
            report,
        );
    }
    let named = |block: &Block| Header {
        name: body.mentions.symbols.spelling(block.family.name.symbol).to_owned(),
        place: block.family.name.place,
        ..Header::default()
    };
    for block @ Block { sections, .. } in &body.chains {
        let present = [
            (sections.states.is_some(), "states", "states { A, B }"),
            (sections.start.is_some(), "start", "start uniform;"),
            (sections.transitions.is_some(), "transitions", "transitions { A => [0.9, 0.1], … }"),
        ];
        require(&named(block), &present, report);
    }
    for block in &body.outputs {
        require(&named(block), &[(block.sections.emissions.is_some(), "emissions", emissions)], report);
    }
    if report.has_errors() { Err(Failed) } else { Ok(()) }
}
