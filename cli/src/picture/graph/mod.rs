//! States and the moves between them.

mod arrows;
mod dot;
mod layout;
mod svg;

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Diagram {
    pub title: String,
    pub subtitle: String,
    pub panels: Vec<Panel>,
    pub notes: Vec<Note>,
}

/// One chain or automaton.
#[derive(Default)]
pub struct Panel {
    /// Empty if it is the whole model.
    pub name: String,
    pub states: Vec<State>,
    /// The labels of the arrow from one state to another.
    pub moves: BTreeMap<(usize, usize), Vec<Label>>,
}

#[derive(Default)]
pub struct State {
    pub name: String,
    /// The probability of starting here.
    pub start: f64,
    /// Whether it is one of only some states that a sequence may stop in.
    pub is_end: bool,
    pub details: Vec<Detail>,
}

/// A line under a state's name, with any probability that it has.
pub struct Detail(pub String, pub Option<f64>);

pub struct Label {
    pub text: String,
    /// That of a synchronizing event.
    pub colour: Option<usize>,
    /// A probability makes its arrow thicker.
    pub probability: Option<f64>,
}

/// Explains a label, under the panels.
pub struct Note {
    pub name: String,
    pub colour: Option<usize>,
    pub text: String,
}

impl Panel {
    /// The states to mark as starts. Where there are many, marks would only be in the way.
    fn starts(&self) -> Vec<(usize, String)> {
        let starts = self.states.iter().enumerate().filter(|(_, state)| state.start > 0.0);
        let label = |start: f64| if start < 1.0 { format!("start {}", super::brief(start)) } else { "start".into() };
        if starts.clone().count() > 8 {
            Vec::new()
        } else {
            starts.map(|(at, state)| (at, label(state.start))).collect()
        }
    }
}
