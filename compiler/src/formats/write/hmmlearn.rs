//! Writes an HMM as the attributes of a model of hmmlearn, each in the shape that it can be set to.

use super::Written;
use super::json::{list, text};
use crate::model::{HmmModel, Set};
use kronmark_runtime::model::rules::MAX_ENTRIES;
use kronmark_runtime::model::{Distribution, Row, Spread};
use serde_json::{Value, json};

pub(super) fn write(model: &HmmModel) -> Written<String> {
    let definition = &model.definition.flattened().map_err(|why| why.to_string())?;
    let states = definition.transitions.len();
    if definition.end.is_some() {
        return Err("hmmlearn has no `end` states".into());
    } else if states.saturating_mul(states.max(definition.signals)) > MAX_ENTRIES {
        return Err(format!("its dense tables would pass the limit of {MAX_ENTRIES} entries"));
    }
    let row = |row: &Row, width| row.values(width).collect::<Value>();
    let table = |rows: &[Row], width| list(rows.iter().map(|it| row(it, width)));
    let names = |set: &Set| (set.first_number != Some(0) && set.count > 0).then(|| set.names().collect::<Value>());
    let mut json = json!({
    "name": model.name, "state_names": names(&model.states), "signal_names": names(&model.signals),
    "other_signal": model.other, "startprob_": row(&definition.start, states),
    });
    let mut tables = vec![("transmat_", table(&definition.transitions, states))];
    let count = |it: &Distribution| if let Distribution::Poisson { mean } = it { Some(json!([mean])) } else { None };
    match definition.distributions.iter().map(count).collect() {
        _ if definition.distributions.is_empty() => {
            tables.push(("emissionprob_", table(&definition.emissions, definition.signals)));
        }
        Some(lambdas) => json["lambdas_"] = lambdas,
        None => add_normals(&mut json, &definition.distributions)?,
    }
    Ok(text(json, &tables))
}

fn add_normals(json: &mut Value, distributions: &[Distribution]) -> Written<()> {
    fn components(weight: f64, distribution: &Distribution) -> Written<Vec<(f64, &[f64], &Spread)>> {
        match distribution {
            Distribution::Normal { mean, spread } => Ok(vec![(weight, mean, spread)]),
            Distribution::Mixture(parts) => {
                Ok(parts.iter().map(|(weight, part)| components(*weight, part)).collect::<Written<Vec<_>>>()?.concat())
            }
            _ => Err("hmmlearn's states are all categorical, all Poisson, or all normal or mixtures of normals".into()),
        }
    }
    let mut states = distributions.iter().map(|it| components(1.0, it)).collect::<Written<Vec<_>>>()?;
    // Every state has as many components, so those that it lacks get no weight.
    let most = states.iter().map(Vec::len).max().unwrap_or(1);
    states.iter_mut().for_each(|parts| parts.resize(most, (0.0, parts[0].1, parts[0].2)));
    let is_full = states.iter().flatten().any(|part| matches!(part.2, Spread::Covariance(_)));
    let covariance = |spread: &Spread| match spread {
        Spread::Covariance(matrix) => json!(matrix),
        Spread::Deviations(all) if is_full => {
            let row =
                |(i, sd): (usize, &f64)| (0..all.len()).map(|j| if i == j { sd * sd } else { 0.0 }).collect::<Value>();
            all.iter().enumerate().map(row).collect()
        }
        Spread::Deviations(all) => all.iter().map(|sd| sd * sd).collect(),
    };
    let column = |of: &dyn Fn(f64, &[f64], &Spread) -> Value| {
        let state = |parts: &Vec<(f64, &[f64], &Spread)>| {
            let mut values = parts.iter().map(|part| of(part.0, part.1, part.2));
            if most == 1 { values.next().into() } else { values.collect::<Value>() }
        };
        states.iter().map(state).collect::<Value>()
    };
    json["covariance_type"] = json!(if is_full { "full" } else { "diag" });
    json["weights_"] = (most > 1).then(|| column(&|weight, _, _| json!(weight))).into();
    json["means_"] = column(&|_, mean, _| json!(mean));
    json["covars_"] = column(&|_, _, spread| covariance(spread));
    Ok(())
}
