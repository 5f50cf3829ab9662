//! The components of an observation that is a vector. With several outputs, some may be signals.

use super::Alphabet;
use super::numbers::Numerals;
use super::table::Cells;
use crate::arguments::DataFile;
use crate::failure::Result;
use kronmark_compiler::{HmmModel, Set};
use kronmark_runtime::model::Output;

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// One of these, as a number that starts from this.
    Signal(&'a Set, f64),
    Count,
    Number,
}

/// What each component is. There are none where the observation is one signal.
pub fn kinds(model: &HmmModel) -> Vec<Kind<'_>> {
    let (definition, plain) = (&model.definition, |is_count| if is_count { Kind::Count } else { Kind::Number });
    match model.structured() {
        Some((structure, names)) if structure.outputs.len() > 1 => {
            let kinds = structure.outputs.iter().zip(&names.alphabets).flat_map(|(output, signals)| match output {
                Output::Signals { first, .. } => vec![Kind::Signal(signals, *first as f64)],
                _ => vec![plain(output.is_count()); output.dimension()],
            });
            kinds.collect()
        }
        _ => vec![plain(definition.is_count()); definition.dimension()],
    }
}

/// The names of a table's columns, if the model names its outputs.
pub fn usual_columns(model: &HmmModel) -> Vec<String> {
    let Some((structure, names)) = model.structured() else {
        return Vec::new();
    };
    let columns = |(output, name): (&Output, String)| match output.dimension() {
        1 => vec![name],
        dimension => (1..=dimension).map(|at| format!("{name}.{at}")).collect(),
    };
    structure.outputs.iter().zip(names.outputs.names()).flat_map(columns).collect()
}

enum Component {
    Signal(Alphabet<u32>, f64),
    Number(Numerals),
}

pub struct Components(Vec<Component>);

impl Components {
    pub fn new(file: &DataFile, model: &HmmModel) -> Result<Components> {
        let component = |kind| match kind {
            Kind::Signal(signals, first) => Ok(Component::Signal(Alphabet::of(signals, None, &file.missing)?, first)),
            _ => Ok(Component::Number(Numerals::new(file, matches!(kind, Kind::Count)))),
        };
        kinds(model).into_iter().map(component).collect::<Result<_>>().map(Components)
    }
}

impl Cells for Components {
    type Value = f64;

    fn is_value(&self, text: &str) -> bool {
        self.0.iter().any(|component| match component {
            Component::Signal(alphabet, _) => alphabet.is_value(text),
            Component::Number(numerals) => numerals.is_value(text),
        })
    }

    /// All the numbers of a table have one decimal mark.
    fn survey(&mut self, place: usize, text: &[u8], delimiter: u8) {
        let Component::Number(numerals) = &mut self.0[place] else { return };
        let before = numerals.habits;
        numerals.survey(place, text, delimiter);
        let habits = numerals.habits;
        for component in self.0.iter_mut().take_while(|_| habits != before) {
            if let Component::Number(numerals) = component {
                numerals.habits = habits;
            }
        }
    }

    #[inline]
    fn read(&self, place: usize, text: &[u8]) -> Result<Option<f64>, String> {
        match &self.0[place] {
            Component::Signal(alphabet, first) => Ok(alphabet.read(0, text)?.map(|index| first + f64::from(index))),
            Component::Number(numerals) => numerals.read(0, text),
        }
    }
}
