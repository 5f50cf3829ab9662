//! `kronmark solve` with properties.

use super::solve::{number, refusal};

use crate::failure::Result;
use crate::output::{Fields, count};
use kronmark_compiler::{Answers, Compiled, Model};
use kronmark_runtime::network::{Network, Options, Quality};
use serde_json::{Map, Value};

/// What there is to print: `states`, and each property's value in `measures`.
pub fn solve(compiled: &Compiled, options: Options, json: bool) -> Result<Fields> {
    let network = compiled.to_network()?;
    let (mut answers, mut measures) = (Answers::new(&network, network.solver().with_options(options)), Map::new());
    for property in &compiled.properties {
        measures.insert(property.name.clone(), number(answers.value(property).map_err(refusal(compiled))?, json));
    }
    let counted =
        || if let Model::Network(model) = &compiled.model { model.findings.as_ref()?.reachable_states } else { None };
    let states = answers.solution().map(|solution| solution.state_count()).or_else(counted);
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
