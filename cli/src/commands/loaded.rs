//! A checked HMM, made ready for inference on indices.

use crate::failure::{Failure, Result};
use crate::output::{Names, Style};
use kronmark_compiler::{HmmModel, StructureNames};
use kronmark_runtime::model::{Definition, Output};
use kronmark_runtime::ndarray::Array2;
use kronmark_runtime::{Hmm, Label, Observation};
use rustc_hash::FxHashMap;
use std::path::Path;

/// An integer type that holds the index of any state or signal of a model.
pub trait Index: Label + PartialEq {}

impl Index for u8 {}
impl Index for u32 {}

/// The numbers that a range's first state and first signal have.
fn firsts(definition: &mut Definition) -> [&mut u64; 2] {
    match definition.structure.as_mut().map(|structure| &mut structure.outputs[..]) {
        Some([Output::Signals { first, .. }]) => [&mut definition.first_state, first],
        _ => [&mut definition.first_state, &mut definition.first_signal],
    }
}

/// The model's numbers, with states and signals that count from 0.
pub fn by_index(model: &HmmModel) -> Definition {
    let mut definition = model.definition.clone();
    firsts(&mut definition).into_iter().for_each(|first| *first = 0);
    definition
}

/// The model with other numbers, which are [`by_index`].
pub fn with_numbers(model: &HmmModel, definition: Definition) -> HmmModel {
    let mut new = model.clone();
    let mut old = std::mem::replace(&mut new.definition, definition);
    firsts(&mut new.definition).into_iter().zip(firsts(&mut old)).for_each(|(first, old)| *first = *old);
    new
}

pub fn exact<I: Index, O: Observation>(model: &HmmModel, path: &Path) -> Result<Hmm<I, O>> {
    let refuse = |why: &dyn std::fmt::Display| Failure::Refused(format!("{}: {why}", path.display()));
    if model.is_approximate {
        return Err(refuse(&"an `#[approximate]` model has no exact likelihood\nhelp: it takes `decode` and `sample`"));
    }
    Hmm::from_definition(&by_index(model)).map_err(|error| refuse(&error))
}

/// The joint states that a path visits, numbered as they come, since all of them may be more than any integer counts.
pub struct Visited {
    /// Each chain's state in each.
    pub states: Vec<Vec<u32>>,
}

impl Visited {
    /// Also gives the path by these numbers, from a row of the chains' states for each step.
    pub fn of<I: Index>(rows: &Array2<u32>) -> (Visited, Vec<I>) {
        let (mut numbers, mut states) = (FxHashMap::default(), Vec::new());
        let number = |row: kronmark_runtime::ndarray::ArrayView1<u32>| {
            *numbers.entry(row.to_vec()).or_insert_with(|| {
                states.push(row.to_vec());
                I::from_number(states.len() as u64 - 1)
            })
        };
        let path = rows.rows().into_iter().map(number).collect();
        (Visited { states }, path)
    }

    pub fn names(&self, names: &StructureNames, style: Style) -> Names {
        let spell = |state: &Vec<u32>| {
            let own: Vec<_> = names.states.iter().zip(state).map(|(set, &own)| set.name(own as usize)).collect();
            style.spell(own.join(","))
        };
        Names::Known(self.states.iter().map(spell).collect())
    }
}
