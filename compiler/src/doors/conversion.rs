//! An HMM as a network.

use super::file::analyze;
use super::overrides::Overrides;
use crate::evaluate::relink;
use crate::formats::km::members;
use crate::model::{HmmModel, Model};
use kronmark_runtime::conversion::SanForm;
use kronmark_runtime::network::{Definition, Expr};

/// The network, with a measure for each condition on its automata.
pub(super) fn network_of(hmm: &HmmModel, conditions: &[String]) -> Result<Definition, String> {
    let form = SanForm::from_definition(&hmm.definition);
    let network = form.and_then(|form| form.with_names(hmm.states.names(), hmm.signals.names())?.definition());
    let mut network = Definition { name: hmm.name.clone(), ..network.map_err(|why| why.to_string())? };
    if conditions.is_empty() {
        return Ok(network);
    }
    // The conditions are read against a network that has the same automata, and no moves.
    let automata = network.automata.iter().zip([&hmm.states, &hmm.signals]);
    let automata =
        automata.map(|(it, set)| format!("automaton {} {{ {} blocks step; }}", it.name, members("states", set)));
    let text = format!("#[allow(unused)] san M {{ {} event step = 1; }}", automata.collect::<String>());
    let mut overrides = Overrides::new();
    overrides.conditions = conditions.to_vec();
    let (compiled, diagnostics) = analyze("", &text, &overrides, None).map_err(|error| error.to_string())?;
    let (None, Ok(Model::Network(read))) = (diagnostics.first(), compiled.map(|compiled| compiled.model)) else {
        return Err(diagnostics.first().map(|first| first.words()).unwrap_or_default());
    };
    let first = network.expressions.nodes.len() as u32;
    let shift = |expr: Expr| Expr(first + expr.0);
    network.expressions.nodes.extend(read.definition.expressions.nodes.into_iter().map(|node| relink(node, shift)));
    for measure in read.definition.measures {
        network.add_measure(&measure.name, shift(measure.formula.expr));
    }
    Ok(network)
}
