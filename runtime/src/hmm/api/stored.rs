//! The serialized form of a run-time HMM. Whatever is read back passes the same checks as any other model.

use super::dynamic::Hmm;
use crate::label::Label;
use crate::model::Definition;
use crate::observation::Observation;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Hmm", deny_unknown_fields)]
struct Stored {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    hmm: Definition,
}

/// Refuses a later version before its fields are found strange.
fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(Error::custom(format_args!(
            "the model has format version {other}; this release reads version {VERSION}"
        ))),
    }
}

impl<State: Label, Signal: Observation> Serialize for Hmm<State, Signal> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { version: VERSION, hmm: self.definition() }.serialize(serializer)
    }
}

impl<'de, State: Label, Signal: Observation> Deserialize<'de> for Hmm<State, Signal> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Hmm::from_definition(&Stored::deserialize(deserializer)?.hmm).map_err(Error::custom)
    }
}
