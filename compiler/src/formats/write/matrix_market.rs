//! Writes the generator of a network's reachable states in the Matrix Market format.

use super::notes::Notes;
use super::outline::{Measures, Outline};
use super::{Written, start};
use crate::diagnostics::Place;
use crate::formats::functions::{Program, automaton_at};
use crate::limits;
use crate::model::Set;
use kronmark_runtime::model::rules::MAX_STATES;
use kronmark_runtime::network::{Definition, Expr, MeasureKind, Network, Node, San, States};
use std::fmt::Write;

/// The most states that are written out.
const STATES: usize = 1 << 24;

pub(super) fn write(definition: &Definition, warnings: &mut Vec<String>) -> Written<String> {
    let network = San::new(Definition { discrete: false, ..definition.clone() }).map_err(|why| why.to_string())?;
    if let Some(states) = network.check().reachable_states.filter(|&states| states > STATES as f64) {
        return Err(format!("its {states} reachable states pass the limit of {STATES}"));
    }
    let descriptor = network.descriptor().map_err(|why| why.to_string())?;
    // The rows go in the order of the states, the last automaton varying fastest.
    let mut states: Vec<_> = (0..descriptor.state_count()).map(|index| (descriptor.state(index), index)).collect();
    states.sort_unstable();
    let mut rank = vec![0; states.len()];
    states.iter().enumerate().for_each(|(row, state)| rank[state.1] = row);
    let mut entries: Vec<_> = descriptor.entries().map(|(from, to, rate)| (rank[from], rank[to], rate)).collect();
    entries.sort_unstable_by_key(|entry| (entry.0, entry.1));
    if states.len() > MAX_STATES || entries.len() > limits::MOVES {
        warnings.push("this matrix is larger than any that Kronmark reads".into());
    }

    // The same model as a chain whose states are numbers, as the reader makes it.
    let names = States::Named(states.iter().map(|state| definition.spell(&state.0)).collect());
    let mut chain = Definition { discrete: definition.discrete, ..Definition::default() };
    chain.add_automaton("state", names.clone());
    let start = start::listed(definition).ok_or("its start has too many states to list")?;
    let row_of = |state: &[u32]| descriptor.index_of(state).map(|index| rank[index] as u32);
    chain.automata[0].start = start.iter().filter_map(|(state, weight)| Some((row_of(state)?, *weight))).collect();
    let mut notes = Notes::default();
    notes.states("", &names);
    notes.timing(&chain, chain.automata[0].start == [(0, 1.0)], warnings);

    let fixed = |node: &Node| match *node {
        Node::Param(at) => Node::Constant(definition.params[at].value),
        // Results read no state, and the measures become tables.
        Node::State(_) | Node::Table(..) => Node::Constant(0.0),
        _ => node.clone(),
    };
    let nodes = &definition.expressions.nodes;
    (chain.expressions.nodes, chain.measures) = (nodes.iter().map(fixed).collect(), definition.measures.clone());
    let (params, mut inputs) = (definition.defaults(), Vec::new());
    for measure in chain.measures.iter_mut().filter(|measure| measure.kind == MeasureKind::Expectation) {
        let input = |expr: Expr| match nodes[expr.0 as usize] {
            Node::Param(at) => Some(definition.automata.len() + at),
            _ => automaton_at(nodes, expr),
        };
        let mut program = Program::new(nodes, measure.formula.expr, input);
        let value = |(state, _): &(Vec<u32>, usize)| {
            inputs.clear();
            inputs.extend(state.iter().map(|&local| f64::from(local)).chain(params.iter().copied()));
            program.run(&inputs)
        };
        measure.formula.expr = chain.expressions.push(Node::Table(0, states.iter().map(value).collect()));
    }
    let first =
        if let States::Named(names) = &names { Set::of_names(names, Place::default()).first_number } else { None };
    chain.automata[0].states = States::Range { first: first.unwrap_or(0) as i64, count: states.len() as u32 };
    let mut outline = Outline::new(&chain, true, warnings)?;
    notes.0.extend(outline.measures()?.iter().map(Measures::to_km));
    notes.0.extend(outline.speller.definitions.iter().map(|(name, text)| format!("let {name} = {text};")));

    let size = states.len();
    let mut text =
        format!("%%MatrixMarket matrix coordinate real general\n{}{size} {size} {}\n", notes.text("%"), entries.len());
    entries.iter().for_each(|(from, to, rate)| _ = writeln!(text, "{} {} {rate:?}", from + 1, to + 1));
    Ok(text)
}
