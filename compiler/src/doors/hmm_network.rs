//! An HMM as a network.

use super::overrides::Overrides;
use super::reading::{Reading, analyze};
use crate::evaluate::relink;
use crate::formats::km::members;
use crate::model::{HmmModel, Model, member_count};
use kronmark_runtime::conversion::SanForm;
use kronmark_runtime::network::{Definition, Expr};

/// The network, with a measure for each condition on its automata.
pub(super) fn network_of(hmm: &HmmModel, conditions: &[String]) -> Result<Definition, String> {
    let (network, sets) = match hmm.structured() {
        Some((structure, names)) => {
            let outputs = names.outputs.names().chain((names.outputs.count == 0).then(|| "Signal".to_owned()));
            let sets: Vec<_> = names.states.iter().chain(&names.alphabets).collect();
            let states = sets.iter().map(|set| set.to_states());
            (structure.to_network(names.chains.names().chain(outputs).zip(states).collect()), sets)
        }
        None => {
            let form = SanForm::from_definition(&hmm.definition);
            (
                form.and_then(|form| form.with_names(hmm.states.names(), hmm.signals.names())?.definition()),
                vec![&hmm.states, &hmm.signals],
            )
        }
    };
    let mut network = Definition { name: hmm.name.clone(), ..network.map_err(|why| why.to_string())? };
    if conditions.is_empty() {
        return Ok(network);
    }
    // The conditions are read against a network that has the same automata, and no moves.
    let groups = hmm.structure.iter().flat_map(|names| names.chains.groups.iter().chain(&names.outputs.groups));
    let mut families = groups.filter(|group| !group.members().is_empty());
    let (mut automata, mut at) = (Vec::new(), 0);
    while at < sets.len() {
        let (name, axes) =
            families.next().map_or((&network.automata[at].name, &[][..]), |group| (&group.name, &group.axes));
        let indices =
            axes.iter().enumerate().map(|(axis, it)| format!("[index_{axis} in {}..={}]", it.first, it.last()));
        automata.push(format!(
            "automaton {name}{} {{ {} blocks step; }}",
            indices.collect::<String>(),
            members("states", sets[at])
        ));
        at += member_count(axes);
    }
    let text = format!("#[allow(unused)] san M {{ {} event step = 1; }}", automata.concat());
    let mut overrides = Overrides::new();
    overrides.conditions = conditions.to_vec();
    let Reading { compiled, diagnostics } = analyze("", &text, &overrides, None).map_err(|error| error.to_string())?;
    let (None, Ok(Model::Network(read))) = (diagnostics.first(), compiled.map(|compiled| compiled.model)) else {
        return Err(diagnostics.first().map(|first| first.0.words()).unwrap_or_default());
    };
    let first = network.expressions.nodes.len() as u32;
    let shift = |expr: Expr| Expr(first + expr.0);
    network.expressions.nodes.extend(read.definition.expressions.nodes.into_iter().map(|node| relink(node, shift)));
    for measure in read.definition.measures {
        network.add_measure(&measure.name, shift(measure.formula.expr));
    }
    Ok(network)
}
