//! Reads the attributes of a model that hmmlearn has fitted.

use super::json::{Json, Value};
use super::km::members;
use super::sets::as_name;
use super::translation::{Reader, cell};
use super::{TOLERANCE, Translation};
use crate::diagnostics::{Outcome, Place, Report};
use crate::model::Set;

pub(super) fn translate(json: &Json, name: &str, report: &mut Report) -> Outcome<Translation> {
    let mut reader = Reader { km: Translation::default(), report };
    model(&mut reader, json, name)?;
    Ok(reader.km)
}

/// How many lists deep the first number lies.
fn depth(json: &Json) -> usize {
    if let Value::List(items) = &json.value { 1 + items.first().map_or(0, depth) } else { 0 }
}

/// The length of the first list at this depth.
fn width(json: &Json, depth: usize) -> usize {
    match &json.value {
        Value::List(items) if depth == 0 => items.len(),
        Value::List(items) => items.first().map_or(0, |first| width(first, depth - 1)),
        _ => 0,
    }
}

fn model(reader: &mut Reader, json: &Json, name: &str) -> Outcome<()> {
    let whole = Place { end: json.place.start + 1, ..json.place };
    let name = json.get("name").map_or(Ok(name), |name| name.text(reader.report))?;
    reader.km.put(whole, format_args!("#[allow(unused)] hmm {} {{", as_name(name)));
    let start = json.field("startprob_", reader.report)?;
    let count = start.list(reader.report)?.len();
    let states = set(reader, json, "state", count, start.place)?;
    reader.km.put(whole, "start");
    put_row(reader, start, count)?;
    let transitions = json.field("transmat_", reader.report)?;
    reader.arms("; transitions", transitions, &states, |reader, _, row| put_row(reader, row, count))?;
    let present = ["emissionprob_", "lambdas_", "means_"].map(|key| json.get(key));
    if let Some(trials) = json.get("n_trials").filter(|it| !matches!(it.value, Value::Number(1.0))) {
        return Err(reader.report.error(trials.place, "a `MultinomialHMM` of several trials a step is not supported"));
    }
    match present {
        [Some(table), None, None] => {
            let signals = set(reader, json, "signal", width(table, 1), table.place)?;
            if let Some(other) = json.get("other_signal") {
                let name = signals.source_name(other.index(signals.count, reader.report)?);
                reader.km.put(other.place, format_args!("other {name};"));
            }

            reader.arms("emissions", table, &states, |reader, _, row| put_row(reader, row, signals.count))?;
        }
        [None, Some(lambdas), None] if width(lambdas, 1) > 1 => {
            return Err(reader.report.error(lambdas.place, "a `PoissonHMM` of several features is not supported"));
        }
        [None, Some(lambdas), None] => {
            reader.arms("emissions", lambdas, &states, |reader, _, row| {
                let mean = vector(reader, row, 1)?[0];
                reader.km.put(row.place, format_args!("poisson(mean: {mean:?})"));
                Ok(())
            })?;
        }
        [None, None, Some(means)] => normals(reader, json, means, &states)?,
        _ => return Err(reader.report.error(whole, "expected just one of `emissionprob_`, `lambdas_` and `means_`")),
    }
    reader.km.put(whole, "}");
    Ok(())
}

/// The states or the signals: numbers from 0, unless there are names for them.
fn set(reader: &mut Reader, json: &Json, noun: &str, count: usize, place: Place) -> Outcome<Set> {
    let (mut set, mut place) = (Set { first_number: Some(0), count, ..Set::default() }, place);
    if count == 0 {
        return Err(reader.report.error(place, format!("expected a probability for each {noun}")));
    } else if let Some(names) = json.get(&format!("{noun}_names")) {
        let texts = names.list_of(count, reader.report)?.iter().map(|name| name.text(reader.report));
        (set, place) = (Set::of_names(&texts.collect::<Outcome<Vec<_>>>()?, place), names.place);
    }
    reader.km.put(place, members(&format!("{noun}s"), &set));
    Ok(set)
}

/// Probabilities that were perhaps rounded, made to sum to 1.
fn rescaled(reader: &mut Reader, row: &Json, count: usize) -> Outcome<Vec<f64>> {
    let values = row.numbers(count, reader.report)?;
    if let Some(at) = values.iter().position(|&value| value < 0.0) {
        return Err(row.list(reader.report)?[at].expected("a probability", reader.report));
    }
    match values.iter().sum::<f64>() {
        sum if (sum - 1.0).abs() <= 1e-13 => Ok(values),
        sum if (sum - 1.0).abs() <= TOLERANCE => Ok(values.iter().map(|value| value / sum).collect()),
        sum => Err(reader.report.error(row.place, format!("these probabilities sum to {sum}, not 1"))),
    }
}

fn put_row(reader: &mut Reader, row: &Json, count: usize) -> Outcome<()> {
    let shares = rescaled(reader, row, count)?;
    reader
        .km
        .put_row(row.place, shares.into_iter().enumerate().map(|(at, share)| cell(at, share, row.place)).collect());
    Ok(())
}

/// A vector. One of a single number may be written bare.
fn vector(reader: &mut Reader, json: &Json, count: usize) -> Outcome<Vec<f64>> {
    if let (Value::Number(only), 1) = (&json.value, count) {
        Ok(vec![*only])
    } else {
        json.numbers(count, reader.report)
    }
}

fn normals(reader: &mut Reader, json: &Json, means: &Json, states: &Set) -> Outcome<()> {
    let (covars, weights, given) =
        (json.field("covars_", reader.report)?, json.get("weights_"), json.field("covariance_type", reader.report)?);
    let kind = given.text(reader.report)?;
    if !["spherical", "diag", "full", "tied"].contains(&kind) {
        return Err(reader.report.error(given.place, "expected \"spherical\", \"diag\", \"full\" or \"tied\""));
    }
    let dimension = width(means, 1 + usize::from(weights.is_some())).max(1);

    reader.arms("emissions", means, states, |reader, state, mean| {
        let Some(weights) = weights else {
            // `GaussianHMM.covars_` gives whole matrices of every type, and repeats a fitted spherical one.
            let copies =
                if kind == "spherical" && width(covars, 0) == states.count * dimension { dimension } else { 1 };
            let spread = match (kind, depth(covars)) {
                ("tied", ..=2) => covars,
                _ => &covars.list_of(states.count * copies, reader.report)?[state * copies],
            };
            return normal(reader, mean, spread, kind, dimension);
        };
        let components = width(weights, 1);
        let row = &weights.list_of(states.count, reader.report)?[state];
        let shares = rescaled(reader, row, components)?;
        let spreads = &covars.list_of(states.count, reader.report)?[state];
        reader.km.put(mean.place, "mixture {");
        for (at, mean) in mean.list_of(components, reader.report)?.iter().enumerate().filter(|it| shares[it.0] > 0.0) {
            let spread = if kind == "tied" { spreads } else { &spreads.list_of(components, reader.report)?[at] };
            reader.km.put(weights.place, format_args!("{:?}:", shares[at]));
            normal(reader, mean, spread, kind, dimension)?;
            reader.km.put(mean.place, ",");
        }
        reader.km.put(mean.place, "}");
        Ok(())
    })
}

fn normal(reader: &mut Reader, mean: &Json, spread: &Json, kind: &str, dimension: usize) -> Outcome<()> {
    let (centre, is_diagonal) = (vector(reader, mean, dimension)?, matches!(kind, "spherical" | "diag"));
    let bare = |values: &[f64]| if let [only] = values { format!("{only:?}") } else { format!("{values:?}") };
    reader.km.put(mean.place, format_args!("normal(mean: {},", bare(&centre)));
    let variances = match (depth(spread), is_diagonal) {
        (0, _) if kind == "spherical" => vec![spread.number(reader.report)?; dimension],
        (..=1, true) => vector(reader, spread, dimension)?,
        _ => {
            let matrix = symmetric(reader, spread, dimension)?;
            let couples = |(at, row): (usize, &Vec<f64>)| row[..at].iter().any(|&entry| entry != 0.0);
            if is_diagonal && matrix.iter().enumerate().any(couples) {
                return Err(reader.report.error(spread.place, format!("a \"{kind}\" covariance has only a diagonal")));
            } else if !is_diagonal && dimension > 1 {
                reader.km.put(spread.place, format_args!("covariance: {matrix:?})"));
                return Ok(());
            }
            (0..dimension).map(|at| matrix[at][at]).collect()
        }
    };
    if let Some(variance) = variances.iter().find(|&&variance| variance <= 0.0) {
        return Err(reader.report.error(spread.place, format!("a variance must be above 0, but this has {variance}")));
    }
    let deviations: Vec<_> = variances.into_iter().map(f64::sqrt).collect();
    reader.km.put(spread.place, format_args!("sd: {})", bare(&deviations)));
    Ok(())
}

/// A matrix, with what rounding did to its symmetry undone.
fn symmetric(reader: &mut Reader, json: &Json, size: usize) -> Outcome<Vec<Vec<f64>>> {
    let rows = json.list_of(size, reader.report)?.iter().map(|row| row.numbers(size, reader.report));
    let mut matrix = rows.collect::<Outcome<Vec<_>>>()?;
    for (i, j) in (0..size).flat_map(|i| (0..i).map(move |j| (i, j))) {
        if (matrix[i][j] - matrix[j][i]).abs() > TOLERANCE * (matrix[i][i] * matrix[j][j]).abs().sqrt() {
            return Err(reader.report.error(json.place, "a covariance matrix must be symmetric"));
        }
        matrix[i][j] = f64::midpoint(matrix[i][j], matrix[j][i]);
        matrix[j][i] = matrix[i][j];
    }
    Ok(matrix)
}
