//! `kronmark solve` with properties.

use crate::arguments::Solve;
use crate::failure::{Failure, Result};
use crate::output::Fields;
use kronmark_compiler::{Compiled, Overrides};
use kronmark_runtime::network::Options;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(conflicts_with_all = ["at", "until", "distribution"])]
pub struct Properties {
    /// A PRISM property, such as 'S=? [ n > 0 ]'; may be repeated
    #[arg(long, value_name = "P")]
    pub property: Vec<String>,
    /// A file of PRISM properties
    #[arg(long, value_name = "FILE")]
    pub properties: Option<PathBuf>,
}

impl Properties {
    pub fn are_asked(&self) -> bool {
        !self.property.is_empty() || self.properties.is_some()
    }

    /// Runs before the model is loaded.
    pub fn prepare(&self, _overrides: &mut Overrides) -> Result<()> {
        Ok(())
    }
}

/// What there is to print: `states`, and each property's value in `measures`.
pub fn solve(_compiled: &Compiled, _arguments: &Solve, _options: Options, _json: bool) -> Result<Fields> {
    Err(Failure::Refused("this model has no properties".into()))
}
