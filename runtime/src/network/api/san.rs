//! A network that is built or loaded at run time.

use super::{Network, Solver};
use crate::network::{Compiled, Definition, Error, Result};
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

/// A network that is built or loaded at run time. Its measures go by their indices, and its states by their automata's.
#[derive(Clone, Debug, PartialEq)]
pub struct San {
    definition: Arc<Definition>,
    params: Vec<f64>,
}

fn look_up<'a>(kind: &str, mut names: impl Iterator<Item = &'a str>, name: &str) -> Result<usize> {
    names.position(|known| known == name).ok_or_else(|| Error::Argument(format!("there is no {kind} named `{name}`")))
}

impl San {
    /// The network with this definition, at its parameters' values.
    ///
    /// # Errors
    /// If the definition is malformed. Faults that show only in a state come from `check` and from each solve.
    pub fn new(definition: Definition) -> Result<San> {
        definition.validate()?;
        Ok(San { params: definition.defaults(), definition: Arc::new(definition) })
    }

    /// Changes a parameter.
    ///
    /// # Errors
    /// If there is none by that name.
    pub fn set(&mut self, param: &str, value: f64) -> Result<()> {
        let index = look_up("parameter", self.definition.params.iter().map(|param| &*param.name), param)?;
        self.params[index] = value;
        Ok(())
    }

    /// The index of a measure or a result.
    ///
    /// # Errors
    /// If there is none by that name.
    pub fn measure(&self, name: &str) -> Result<usize> {
        look_up("measure", self.definition.measures.iter().map(|measure| &*measure.name), name)
    }

    /// A solver, for solving again as the parameters change.
    #[must_use]
    pub fn solver(&self) -> Solver<San> {
        Solver::new(self)
    }
}

impl Network for San {
    type Measure = usize;
    type State = Vec<u32>;
    const FUNCTIONS: Option<Compiled> = None;

    fn definition(&self) -> Arc<Definition> {
        self.definition.clone()
    }

    fn params(&self) -> Vec<f64> {
        self.params.clone()
    }

    fn measure_index(measure: usize) -> usize {
        measure
    }

    fn typed_state(locals: &[u32]) -> Vec<u32> {
        locals.into()
    }

    fn locals(state: &Vec<u32>) -> Vec<u32> {
        state.clone()
    }

    fn own_definition(&self) -> Option<&Arc<Definition>> {
        Some(&self.definition)
    }
}
