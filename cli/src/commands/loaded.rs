//! A checked HMM, made ready for inference on indices.

use crate::data::Signal;
use crate::failure::{Failure, Result};
use kronmark_compiler::HmmModel;
use kronmark_runtime::model::Definition;
use kronmark_runtime::{Hmm, Label};
use std::path::Path;

/// An integer type that holds the index of any state or signal of a model.
pub trait Index: Label + PartialEq {}

impl Index for u8 {}
impl Index for u32 {}

pub struct Loaded<'a, I: Index, S: Signal> {
    pub model: &'a HmmModel,
    pub hmm: Hmm<I, Option<S>>,
}

impl<'a, I: Index, S: Signal> Loaded<'a, I, S> {
    pub fn new(model: &'a HmmModel, path: &Path) -> Result<Self> {
        let by_index = Definition { first_state: 0, first_signal: 0, ..model.definition.clone() };
        let hmm = Hmm::from_definition(&by_index)
            .map_err(|error| Failure::Refused(format!("{}: {error}", path.display())))?;
        Ok(Loaded { model, hmm })
    }
}
