//! A structured HMM as a diagram: what reads what, and each chain that moves by itself.

use super::{Room, counted, hmm};
use crate::failure::Result;
use crate::picture::{Detail, Diagram, Label, Panel, State, shorten};
use kronmark_compiler::{Set, StructureNames};
use kronmark_runtime::model::{Output, Structure};

/// The most states of a chain that gets a panel of its own.
const STATES: usize = 12;

fn members(set: &Set) -> Detail {
    Detail(shorten(&set.names().take(12).collect::<Vec<_>>().join(", "), 28), None)
}

pub fn diagram(
    name: &str,
    structure: &Structure,
    names: &StructureNames,
    least: f64,
    room: &mut Room,
) -> Result<Diagram> {
    let (chains, outputs) = (structure.chains.len(), structure.outputs.len());
    room.take_states(name, chains + outputs)?;
    let mut whole = Panel { name: "what depends on what".into(), ..Panel::default() };
    let mut panels = Vec::new();
    for (index, (chain, states)) in structure.chains.iter().zip(&names.states).enumerate() {
        let name = names.chains.name(index);
        whole.states.push(State { name: name.clone(), details: vec![members(states)], ..State::default() });
        if chain.states <= STATES && chain.transitions.reads == [index] {
            let mut panel = Panel { name, ..Panel::default() };
            for (from, row) in chain.transitions.iter().enumerate() {
                let is_end = chain.end.as_ref().is_some_and(|end| end.contains(&(from as u32)));
                let state =
                    State { name: states.name(from), start: chain.start.get(from), is_end, details: Vec::new() };
                hmm::add_state(&mut panel, state, (row, chain.states), least, room)?;
            }
            panels.push(panel);
        }
    }
    for (index, output) in structure.outputs.iter().enumerate() {
        let detail = match output {
            Output::Signals { .. } => members(&names.alphabets[index]),
            _ => Detail(counted(output.dimension(), "number", "numbers"), None),
        };
        let name = if names.outputs.count() > 0 { names.outputs.name(index) } else { "emissions".into() };
        whole.states.push(State { name, details: vec![Detail("observed:".into(), None), detail], ..State::default() });
    }
    let reads =
        structure.chains.iter().map(|it| &it.transitions.reads[..]).chain(structure.outputs.iter().map(Output::reads));
    for (reader, &read) in reads.enumerate().flat_map(|(reader, reads)| reads.iter().map(move |read| (reader, read))) {
        room.take_move()?;
        let label = Label { text: String::new(), colour: (reader >= chains).then_some(1), probability: None };
        whole.moves.insert((read, reader), vec![label]);
    }
    panels.insert(0, whole);
    let subtitle = format!("structured hidden Markov model, {}", counted(chains, "chain", "chains"));
    Ok(Diagram { title: name.into(), subtitle, panels, notes: Vec::new() })
}
