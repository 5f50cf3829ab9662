//! Reads the attributes of a model that hmmlearn has fitted.

use super::json::{Json, Value};
use super::km::members;
use super::sets::as_name;
use super::{TOLERANCE, Translation};
use crate::diagnostics::{Outcome, Place, Report};
use crate::model::Set;

pub(super) fn translate(json: &Json, name: &str, report: &mut Report) -> Outcome<Translation> {
    let mut reader = Reader { json, km: Translation::default(), report };
    reader.model(name)?;
    Ok(reader.km)
}

struct Reader<'a> {
    json: &'a Json,
    km: Translation,
    report: &'a mut Report,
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

impl<'a> Reader<'a> {
    fn field(&mut self, key: &str) -> Outcome<&'a Json> {
        self.json.field(key, self.report)
    }

    fn model(&mut self, name: &str) -> Outcome<()> {
        let whole = Place { end: self.json.place.start + 1, ..self.json.place };
        let name = self.json.get("name").map_or(Ok(name), |name| name.text(self.report))?;
        self.km.put(whole, format_args!("#[allow(unused)] hmm {} {{", as_name(name)));
        let start = self.field("startprob_")?;
        let count = start.list(self.report)?.len();
        let states = self.set("state", count, start.place)?;
        self.km.put(whole, "start");
        self.row(start, count)?;
        self.km.put(whole, "; transitions");
        self.arms("transmat_", &states, |this, _, row| this.row(row, count))?;
        let present = ["emissionprob_", "lambdas_", "means_"].map(|key| self.json.get(key));
        if let Some(trials) = self.json.get("n_trials").filter(|it| !matches!(it.value, Value::Number(1.0))) {
            return Err(self
                .report
                .error(trials.place, "a `MultinomialHMM` of several trials a step is not supported"));
        }
        match present {
            [Some(table), None, None] => {
                let signals = self.set("signal", width(table, 1), table.place)?;
                if let Some(other) = self.json.get("other_signal") {
                    let name = signals.source_name(other.index(signals.count, self.report)?);
                    self.km.put(other.place, format_args!("other {name};"));
                }
                self.km.put(whole, "emissions");
                self.arms("emissionprob_", &states, |this, _, row| this.row(row, signals.count))?;
            }
            [None, Some(lambdas), None] if width(lambdas, 1) > 1 => {
                return Err(self.report.error(lambdas.place, "a `PoissonHMM` of several features is not supported"));
            }
            [None, Some(_), None] => {
                self.km.put(whole, "emissions");
                self.arms("lambdas_", &states, |this, _, row| {
                    let mean = this.vector(row, 1)?[0];
                    this.km.put(row.place, format_args!("poisson(mean: {mean:?})"));
                    Ok(())
                })?;
            }
            [None, None, Some(means)] => self.normals(means, &states)?,
            _ => return Err(self.report.error(whole, "expected just one of `emissionprob_`, `lambdas_` and `means_`")),
        }
        self.km.put(whole, "}");
        Ok(())
    }

    /// The states or the signals: numbers from 0, unless there are names for them.
    fn set(&mut self, noun: &str, count: usize, place: Place) -> Outcome<Set> {
        let (mut set, mut place) = (Set { first_number: Some(0), count, ..Set::default() }, place);
        if count == 0 {
            return Err(self.report.error(place, format!("expected a probability for each {noun}")));
        } else if let Some(names) = self.json.get(&format!("{noun}_names")) {
            let texts = names.list_of(count, self.report)?.iter().map(|name| name.text(self.report));
            (set, place) = (Set::of_names(&texts.collect::<Outcome<Vec<_>>>()?, place), names.place);
        }
        self.km.put(place, members(&format!("{noun}s"), &set));
        Ok(set)
    }

    fn arms(
        &mut self,
        key: &str,
        states: &Set,
        mut arm: impl FnMut(&mut Self, usize, &Json) -> Outcome<()>,
    ) -> Outcome<()> {
        let table = self.field(key)?;
        self.km.put(table.place, "{");
        for (state, row) in table.list_of(states.count, self.report)?.iter().enumerate() {
            self.km.put(row.place, format_args!("{} =>", states.source_name(state)));
            arm(self, state, row)?;
            self.km.put(row.place, ",");
        }
        self.km.put(table.place, "}");
        Ok(())
    }

    /// Probabilities that were perhaps rounded, made to sum to 1.
    fn shares(&mut self, row: &Json, count: usize) -> Outcome<Vec<f64>> {
        let values = row.numbers(count, self.report)?;
        if let Some(at) = values.iter().position(|&value| value < 0.0) {
            return Err(row.list(self.report)?[at].expected("a probability", self.report));
        }
        match values.iter().sum::<f64>() {
            sum if (sum - 1.0).abs() <= 1e-13 => Ok(values),
            sum if (sum - 1.0).abs() <= TOLERANCE => Ok(values.iter().map(|value| value / sum).collect()),
            sum => Err(self.report.error(row.place, format!("these probabilities sum to {sum}, not 1"))),
        }
    }

    fn row(&mut self, row: &Json, count: usize) -> Outcome<()> {
        let shares = self.shares(row, count)?;
        self.km.put(row.place, format_args!("{shares:?}"));
        Ok(())
    }

    /// A vector. One of a single number may be written bare.
    fn vector(&mut self, json: &Json, count: usize) -> Outcome<Vec<f64>> {
        if let (Value::Number(only), 1) = (&json.value, count) {
            Ok(vec![*only])
        } else {
            json.numbers(count, self.report)
        }
    }

    fn normals(&mut self, means: &Json, states: &Set) -> Outcome<()> {
        let (covars, weights, given) =
            (self.field("covars_")?, self.json.get("weights_"), self.field("covariance_type")?);
        let kind = given.text(self.report)?;
        if !["spherical", "diag", "full", "tied"].contains(&kind) {
            return Err(self.report.error(given.place, "expected \"spherical\", \"diag\", \"full\" or \"tied\""));
        }
        let dimension = width(means, 1 + usize::from(weights.is_some())).max(1);
        self.km.put(means.place, "emissions");
        self.arms("means_", states, |this, state, mean| {
            let Some(weights) = weights else {
                // `GaussianHMM.covars_` gives whole matrices of every type, and repeats a fitted spherical one.
                let copies =
                    if kind == "spherical" && width(covars, 0) == states.count * dimension { dimension } else { 1 };
                let spread = match (kind, depth(covars)) {
                    ("tied", ..=2) => covars,
                    _ => &covars.list_of(states.count * copies, this.report)?[state * copies],
                };
                return this.normal(mean, spread, kind, dimension);
            };
            let components = width(weights, 1);
            let row = &weights.list_of(states.count, this.report)?[state];
            let shares = this.shares(row, components)?;
            let spreads = &covars.list_of(states.count, this.report)?[state];
            this.km.put(mean.place, "mixture {");
            for (at, mean) in mean.list_of(components, this.report)?.iter().enumerate().filter(|it| shares[it.0] > 0.0)
            {
                let spread = if kind == "tied" { spreads } else { &spreads.list_of(components, this.report)?[at] };
                this.km.put(weights.place, format_args!("{:?}:", shares[at]));
                this.normal(mean, spread, kind, dimension)?;
                this.km.put(mean.place, ",");
            }
            this.km.put(mean.place, "}");
            Ok(())
        })
    }

    fn normal(&mut self, mean: &Json, spread: &Json, kind: &str, dimension: usize) -> Outcome<()> {
        let (centre, is_diagonal) = (self.vector(mean, dimension)?, matches!(kind, "spherical" | "diag"));
        let bare = |values: &[f64]| if let [only] = values { format!("{only:?}") } else { format!("{values:?}") };
        self.km.put(mean.place, format_args!("normal(mean: {},", bare(&centre)));
        let variances = match (depth(spread), is_diagonal) {
            (0, _) if kind == "spherical" => vec![spread.number(self.report)?; dimension],
            (..=1, true) => self.vector(spread, dimension)?,
            _ => {
                let matrix = self.symmetric(spread, dimension)?;
                let couples = |(at, row): (usize, &Vec<f64>)| row[..at].iter().any(|&entry| entry != 0.0);
                if is_diagonal && matrix.iter().enumerate().any(couples) {
                    return Err(self
                        .report
                        .error(spread.place, format!("a \"{kind}\" covariance has only a diagonal")));
                } else if !is_diagonal && dimension > 1 {
                    self.km.put(spread.place, format_args!("covariance: {matrix:?})"));
                    return Ok(());
                }
                (0..dimension).map(|at| matrix[at][at]).collect()
            }
        };
        if let Some(variance) = variances.iter().find(|&&variance| variance <= 0.0) {
            return Err(self
                .report
                .error(spread.place, format!("a variance must be above 0, but this has {variance}")));
        }
        let deviations: Vec<_> = variances.into_iter().map(f64::sqrt).collect();
        self.km.put(spread.place, format_args!("sd: {})", bare(&deviations)));
        Ok(())
    }

    /// A matrix, with what rounding did to its symmetry undone.
    fn symmetric(&mut self, json: &Json, size: usize) -> Outcome<Vec<Vec<f64>>> {
        let rows = json.list_of(size, self.report)?.iter().map(|row| row.numbers(size, self.report));
        let mut matrix = rows.collect::<Outcome<Vec<_>>>()?;
        for (i, j) in (0..size).flat_map(|i| (0..i).map(move |j| (i, j))) {
            if (matrix[i][j] - matrix[j][i]).abs() > TOLERANCE * (matrix[i][i] * matrix[j][j]).abs().sqrt() {
                return Err(self.report.error(json.place, "a covariance matrix must be symmetric"));
            }
            matrix[i][j] = f64::midpoint(matrix[i][j], matrix[j][i]);
            matrix[j][i] = matrix[i][j];
        }
        Ok(matrix)
    }
}
