//! Writes a chain or a network as the text of a `.km` file.

use super::Written;
use super::moves::{Cause, Run};
use super::outline::{Measures, Outline};
use crate::formats::km::{block, braces, members, number};
use crate::model::Set;
use kronmark_runtime::network::Definition;

pub(super) fn write(definition: &Definition, is_chain: bool, warnings: &mut Vec<String>) -> Written<String> {
    let mut outline = Outline::new(definition, is_chain, warnings)?;
    let mut items = if is_chain { chain(&mut outline) } else { network(&mut outline) }?;
    items.extend(outline.measures()?.iter().map(Measures::to_km));
    items.extend(outline.claim()?.map(|claim| format!("reachable = {claim};")));
    let params = outline.speller.params.iter().zip(&definition.params);
    let params = params.map(|(name, param)| format!("param {name} = {};", number(&param.value)));
    let lets = outline.speller.definitions.iter().map(|(name, text)| format!("let {name} = {text};"));
    let (items, keyword) =
        (params.chain(lets).chain(items).collect::<Vec<_>>(), if is_chain { "chain" } else { "san" });
    Ok(format!("#[allow(unused)]\n{keyword} {} {}\n", definition.name, block("{", &items, "}")))
}

fn row(set: &Set, entries: impl Iterator<Item = (usize, String)>) -> String {
    braces(entries.map(|(state, value)| format!("{}: {value}", set.source_name(state))), 24)
}

fn states_and_start(outline: &Outline, automaton: usize) -> Vec<String> {
    let set = &outline.sets[automaton];
    let start = match outline.starts[automaton][..] {
        [(only, _)] => set.source_name(only as usize),
        ref start => row(set, start.iter().map(|(state, weight)| (*state as usize, number(weight)))),
    };
    vec![members("states", set), format!("start {start};")]
}

fn chain(outline: &mut Outline) -> Written<Vec<String>> {
    let (rows, set, mut items) = (outline.rows()?, &outline.sets[0], states_and_start(outline, 0));
    let arms = rows
        .into_iter()
        .enumerate()
        .map(|(from, entries)| format!("{} => {},", set.source_name(from), row(set, entries.into_iter())));
    let keyword = if outline.speller.definition.discrete { "transitions" } else { "rates" };
    items.push(format!("{keyword} {}", block("{", &arms.collect::<Vec<_>>(), "}")));
    Ok(items)
}

fn network(outline: &mut Outline) -> Written<Vec<String>> {
    let (mut items, counter) = (Vec::new(), outline.speller.names.fresh("n"));
    for automaton in 0..outline.sets.len() {
        let (mut lines, set) = (states_and_start(outline, automaton), &outline.sets[automaton]);
        for run in &outline.moves.runs[automaton] {
            let cause = match run.cause {
                Cause::Rate(rate) => format!("at {}", outline.speller.spell(rate)?.text),
                Cause::Event(event, None) => format!("on {}", outline.events[event]),
                Cause::Event(event, Some(it)) => {
                    format!("on {} with {}", outline.events[event], outline.speller.spell(it)?.text)
                }
            };
            lines.extend(moves(set, run, &cause, &counter));
        }
        if outline.moves.runs[automaton].is_empty() {
            lines.push(format!("{0} -> {0} at 0;", set.source_name(0)));
        }
        items.push(format!("automaton {} {}", outline.speller.automata[automaton], block("{", &lines, "}")));
    }
    for (event, name) in outline.moves.events.iter().zip(&outline.events) {
        items.push(format!("event {name} = {};", outline.speller.spell(event.rate.expr)?.text));
    }
    Ok(items)
}

fn moves(set: &Set, run: &Run, cause: &str, n: &str) -> Vec<String> {
    let [first, last] = [run.from.start(), run.from.end()].map(|&state| set.source_name(state as usize));
    if set.first_number.is_some() && first != last {
        let step = if run.step == 0 {
            String::new()
        } else {
            format!(" {} {}", if run.step < 0 { '-' } else { '+' }, run.step.abs())
        };
        return vec![format!("for {n} in {first}..={last} {{ {n} -> {n}{step} {cause}; }}")];
    }
    run.moves().map(|(from, to)| format!("{} -> {} {cause};", set.source_name(from), set.source_name(to))).collect()
}
