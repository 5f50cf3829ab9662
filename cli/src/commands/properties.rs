//! `kronmark solve` with properties.

use super::solve::{number, refusal};
use crate::arguments::Solve;
use crate::failure::Result;
use crate::output::{Fields, count};
use kronmark_compiler::{Answers, Compiled, Model, Overrides};
use kronmark_runtime::network::{Network, Options, Quality};
use serde_json::{Map, Value};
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
    pub fn prepare(&self, overrides: &mut Overrides) -> Result<()> {
        if let Some(path) = &self.properties {
            overrides.properties_file(path)?;
        }
        self.property.iter().for_each(|text| _ = overrides.property(text));
        Ok(())
    }
}

/// What there is to print: `states`, and each property's value in `measures`.
pub fn solve(compiled: &Compiled, _arguments: &Solve, options: Options, json: bool) -> Result<Fields> {
    let network = compiled.to_network()?;
    let (mut answers, mut measures) = (Answers::new(&network, network.solver().with(options)), Map::new());
    for property in &compiled.properties {
        measures.insert(property.name.clone(), number(answers.value(property).map_err(refusal(compiled))?, json));
    }
    let counted =
        || if let Model::Network(model) = &compiled.model { model.findings.as_ref()?.reachable_states } else { None };
    let states = answers.solution().map(|solution| solution.states() as f64).or_else(counted);
    let states = states.or_else(|| network.check().reachable_states);
    let mut fields = vec![("states", states.map_or(Value::Null, count))];
    if let (Some(solution), [_]) = (answers.solution(), &compiled.properties[..]) {
        let Quality { method, iterations, error, .. } = solution.quality;
        let error = if json { error.into() } else { format!("{error:.1e}").into() };
        fields.extend([("method", method.to_string().into()), ("iterations", iterations.into()), ("error", error)]);
    }
    fields.push(("measures", Value::Object(measures)));
    Ok(fields)
}
