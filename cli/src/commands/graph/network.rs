//! A chain, or a network's automata, as a diagram.

use super::formulas::Formulas;
use super::{Room, counted};
use crate::arguments::Graph;
use crate::failure::{Failure, Result};
use crate::picture::{Diagram, Label, Note, Panel, State, brief};
use kronmark_compiler::{NetworkModel, nearest};
use kronmark_runtime::network::{Automaton, Definition, Event, Move};
use rustc_hash::FxHashMap;

/// The longest formula that stands beside its arrow. Others are named, and spelled in the notes.
const INLINE: usize = 20;

/// The most events that the notes explain.
const NOTES: usize = 60;

/// Whether each automaton is among those asked for.
fn chosen(definition: &Definition, wanted: &[String]) -> Result<Vec<bool>> {
    let is_called = |it: &Automaton, name: &str| it.name == name || it.name.split('[').next() == Some(name);
    if let Some(name) = wanted.iter().find(|name| !definition.automata.iter().any(|it| is_called(it, name))) {
        let near = nearest(name, definition.automata.iter().map(|it| &*it.name));
        let help = near.map(|near| format!("\nhelp: did you mean `{near}`?")).unwrap_or_default();
        return Err(Failure::Misuse(format!("there is no automaton `{name}`{help}")));
    }
    Ok(definition
        .automata
        .iter()
        .map(|it| wanted.is_empty() || wanted.iter().any(|name| is_called(it, name)))
        .collect())
}

fn panel_of(automaton: &Automaton, is_chain: bool) -> Panel {
    let state = |index: usize| State { name: automaton.states.name(index as u32), ..State::default() };
    let mut states: Vec<_> = (0..automaton.states.count()).map(state).collect();
    automaton.start.iter().for_each(|&(index, probability)| states[index as usize].start += probability);
    Panel { name: if is_chain { String::new() } else { automaton.name.clone() }, states, ..Panel::default() }
}

struct Labeller<'a> {
    definition: &'a Definition,
    /// A chain's events have no names of the author's.
    is_chain: bool,
    notes: Vec<Note>,
    /// The names of long formulas.
    names: FxHashMap<String, String>,
}

impl Labeller<'_> {
    fn short(&mut self, formula: String) -> String {
        if formula.chars().count() <= INLINE {
            return formula;
        }
        let next = format!("f{}", self.names.len() + 1);
        let name = self.names.entry(formula).or_insert_with_key(|formula| {
            self.notes.push(Note { name: next.clone(), colour: None, text: formula.clone() });
            next
        });
        name.clone()
    }

    /// A move's text, and its rate if that is a plain number. There is none for a move that never happens.
    fn label(&mut self, event: &Event, automaton: usize, step: &Move) -> Option<(String, Option<f64>)> {
        let formulas = Formulas::new(self.definition, Some((automaton, step.from)));
        let (rate, share) = (formulas.value(event.rate.expr), formulas.value(step.probability.expr));
        let number = rate.zip(share).map(|(rate, share)| rate * share);
        if rate == Some(0.0) || share == Some(0.0) {
            return None;
        }
        let text = match (number, if self.is_chain { "" } else { &event.name }) {
            (Some(number), "") => return Some((brief(number), Some(number))),
            (None, "") if rate == Some(1.0) => return Some((self.short(formulas.spell(step.probability.expr)), None)),
            (None, "") => self.short(formulas.spell(event.rate.expr)),
            (_, name) => name.to_owned(),
        };
        let routing = (share != Some(1.0)).then(|| format!(" ({})", self.short(formulas.spell(step.probability.expr))));
        Some((text + &routing.unwrap_or_default(), number))
    }

    fn explain(&mut self, event: &Event, colour: Option<usize>) {
        let mut text = format!("rate {}", Formulas::new(self.definition, None).spell(event.rate.expr));
        let mut names: Vec<_> =
            event.parts.iter().map(|part| &*self.definition.automata[part.automaton].name).collect();
        if names.len() > 5 {
            names.splice(3..names.len() - 1, ["…"]);
        }
        if names.len() > 1 {
            text += &format!("; synchronizes {}", names.join(", "));
        }
        self.notes.push(Note { name: event.name.clone(), colour, text });
    }
}

pub fn diagram(model: &NetworkModel, arguments: &Graph, room: &mut Room) -> Result<Diagram> {
    let (definition, mut panels) = (&model.definition, Vec::new());
    for (automaton, is_chosen) in definition.automata.iter().zip(chosen(definition, &arguments.automaton)?) {
        is_chosen.then(|| room.take_states(&automaton.name, automaton.states.count())).transpose()?;
        panels.push(is_chosen.then(|| panel_of(automaton, model.is_chain)));
    }
    let mut labeller =
        Labeller { definition, is_chain: model.is_chain, notes: Vec::new(), names: FxHashMap::default() };
    let mut colours = 0..;
    for event in definition
        .events
        .iter()
        .filter(|it| it.parts.iter().any(|part| panels[part.automaton].is_some()))
        .collect::<Vec<_>>()
    {
        let colour =
            if event.parts.len() > 1 { colours.next().map(|at| at % (crate::picture::COLOURS - 1)) } else { None };
        if !event.name.is_empty() && !model.is_chain {
            labeller.explain(event, colour);
        }
        for part in &event.parts {
            let Some(panel) = &mut panels[part.automaton] else { continue };
            for step in &part.moves {
                let Some((text, number)) = labeller.label(event, part.automaton, step) else { continue };
                if number.is_none_or(|number| number >= arguments.hide_below) {
                    room.take_move()?;
                    let label = Label { text, colour, probability: number.filter(|_| definition.discrete) };
                    panel.moves.entry((step.from as usize, step.to as usize)).or_default().push(label);
                }
            }
        }
    }
    let mut notes = labeller.notes;
    if notes.len() > NOTES && !room.is_dot {
        let more = notes.split_off(NOTES).len();
        notes.push(Note { name: "…".into(), colour: None, text: format!("and {more} more") });
    }
    let params = definition.params.iter().take(NOTES);
    notes.extend(params.map(|it| Note {
        name: it.name.clone(),
        colour: None,
        text: format!("param, {}", brief(it.value)),
    }));
    let time = if definition.discrete { "discrete" } else { "continuous" };
    let subtitle = match model.is_chain {
        true => format!("{time}-time chain, {}", counted(definition.automata[0].states.count(), "state", "states")),
        false => format!("network of {}", counted(definition.automata.len(), "automaton", "automata")),
    };
    Ok(Diagram { title: definition.name.clone(), subtitle, panels: panels.into_iter().flatten().collect(), notes })
}
