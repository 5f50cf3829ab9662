//! A checked model, made ready for inference on indices.

use crate::data::Origin;
use crate::failure::{Failure, Result};
use kronmark_compiler::Model;
use kronmark_runtime::model::Definition;
use kronmark_runtime::{Error, Hmm, Label, Parse};
use std::path::Path;

/// An integer type that holds the index of any state or signal of a model.
pub trait Index: Label + Parse + PartialEq {}

impl Index for u8 {}
impl Index for u32 {}

pub struct Loaded<'a, I: Index> {
    pub model: &'a Model,
    pub hmm: Hmm<I, I>,
}

impl<'a, I: Index> Loaded<'a, I> {
    pub fn new(model: &'a Model, path: &Path) -> Result<Self> {
        let by_index = Definition { first_state: 0, first_signal: 0, ..model.definition.clone() };
        let hmm = Hmm::from_definition(&by_index)
            .map_err(|error| Failure::Refused(format!("{}: {error}", path.display())))?;
        Ok(Loaded { model, hmm })
    }
}

/// An error of inference on some sequences, at its place in the data. Steps count from 1 there.
pub fn refusal(error: Error, path: &str, origins: &[Origin]) -> Failure {
    let origin = origins.get(error.sequence.unwrap_or(0));
    let line = origin.map(|origin| format!(":{}", origin.line)).unwrap_or_default();
    let step = error.step.map(|step| format!("step {}: ", step + 1)).unwrap_or_default();
    Failure::Refused(format!("{path}{line}: {step}{}", error.kind))
}
