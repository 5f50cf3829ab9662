//! Means, intervals and diagnostics over many models of one shape.

use super::options::Entry;
use super::report::{Estimate, Parameter};
use super::space::Space;
use crate::model::{Definition, Distribution, Row, Spread};
use crate::sorting::{float_key, sort_by};
use alloc::vec::Vec;

/// Visits every number of a definition whose rows list all their entries.
fn for_each_number(definition: &mut Definition, visit: &mut dyn FnMut(Parameter, &mut f64)) {
    let mut visit_row = |row: &mut Row, entry: &dyn Fn(usize) -> Entry| {
        row.entries.iter_mut().for_each(|(column, value)| visit(Parameter::Entry(entry(*column as usize)), value));
    };
    visit_row(&mut definition.start, &Entry::Start);
    definition
        .transitions
        .iter_mut()
        .enumerate()
        .for_each(|(from, row)| visit_row(row, &|to| Entry::Transition(from, to)));
    definition
        .emissions
        .iter_mut()
        .enumerate()
        .for_each(|(state, row)| visit_row(row, &|signal| Entry::Emission(state, signal)));
    for (state, distribution) in definition.distributions.iter_mut().enumerate() {
        for_each_parameter(distribution, state, None, visit);
    }
}

fn for_each_parameter(
    distribution: &mut Distribution,
    state: usize,
    component: Option<usize>,
    visit: &mut dyn FnMut(Parameter, &mut f64),
) {
    let mut visit_all = |name, values: &mut dyn Iterator<Item = &mut f64>| {
        values
            .enumerate()
            .for_each(|(index, value)| visit(Parameter::Distribution { state, component, name, index }, value));
    };
    match distribution {
        Distribution::Normal { mean, spread } => {
            visit_all("mean", &mut mean.iter_mut());
            match spread {
                Spread::Deviations(deviations) => visit_all("sd", &mut deviations.iter_mut()),
                Spread::Covariance(rows) => visit_all("covariance", &mut rows.iter_mut().flatten()),
            }
        }
        Distribution::Poisson { mean } => visit_all("mean", &mut [mean].into_iter()),
        Distribution::Exponential { rate } => visit_all("rate", &mut [rate].into_iter()),
        Distribution::Dirichlet { alpha } => visit_all("alpha", &mut alpha.iter_mut()),
        Distribution::Mixture(parts) => {
            for (place, (weight, part)) in parts.iter_mut().enumerate() {
                visit(Parameter::Entry(Entry::Emission(state, place)), weight);
                for_each_parameter(part, state, Some(place), visit);
            }
        }
        Distribution::Custom(_) => {}
    }
}

/// Every number of a distribution.
pub(super) fn numbers(distribution: &Distribution) -> Vec<f64> {
    let mut numbers = Vec::new();
    for_each_parameter(&mut distribution.clone(), 0, None, &mut |_, value| numbers.push(*value));
    numbers
}

/// Weighted models with aligned states, as rows of numbers.
#[derive(Default)]
pub(super) struct Draws {
    values: Vec<f64>,
    weights: Vec<f64>,
}

impl Draws {
    pub fn push(&mut self, mut definition: Definition, weight: f64) {
        for_each_number(&mut definition, &mut |_, value| self.values.push(*value));
        self.weights.push(weight);
    }

    /// One number in every model.
    fn series(&self, number: usize) -> impl Iterator<Item = f64> {
        self.values[number..].iter().step_by(self.values.len() / self.weights.len()).copied()
    }

    /// Sets each number of a model of the same shape to its mean. A number that never varies stays exact.
    pub fn average(&self, definition: &mut Definition) {
        let (total, mut number): (f64, _) = (self.weights.iter().sum(), 0);
        for_each_number(definition, &mut |_, value| {
            let (first, (low, high)) = (
                self.values[number],
                self.series(number).fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value))),
            );
            let shift: f64 =
                self.series(number).zip(&self.weights).map(|(value, weight)| (value - first) * weight).sum();
            (*value, number) = ((first + shift / total).clamp(low, high), number + 1);
        });
    }

    /// The intervals around a model's free numbers; with diagnostics, if the draws are those of some equally long chains.
    pub fn estimates(&self, space: &Space, definition: &mut Definition, chains: Option<usize>) -> Vec<Estimate> {
        let (total, mut number, mut estimates): (f64, _, _) = (self.weights.iter().sum(), 0, Vec::new());
        for_each_number(definition, &mut |parameter, &mut mean| {
            let series: Vec<f64> = self.series(number).collect();
            number += 1;
            if !space.is_free(parameter) {
                return;
            }
            let mut sorted: Vec<_> = series.iter().zip(&self.weights).collect();
            sort_by(&mut sorted, |entry| float_key(*entry.0));
            let quantile = |share: f64| {
                let mut passed = 0.0;
                *sorted
                    .iter()
                    .find(|(_, weight)| (passed += **weight, passed >= share * total).1)
                    .unwrap_or(&sorted[sorted.len() - 1])
                    .0
            };
            let (r_hat, effective_draws) = chains.and_then(|chains| diagnose(&series, chains)).unzip();
            estimates.push(Estimate {
                parameter,
                mean,
                low: quantile(0.025),
                high: quantile(0.975),
                r_hat,
                effective_draws,
            });
        });
        estimates
    }
}

/// The split R-hat and the effective number of draws, by Geyer's initial monotone sequence; `None` for too few draws.
fn diagnose(series: &[f64], chains: usize) -> Option<(f64, f64)> {
    let len = Some(series.len() / chains / 2).filter(|&len| len >= 2)?;
    let halves =
        series.chunks_exact(series.len() / chains).flat_map(|chain| chain[chain.len() % 2..].chunks_exact(len));
    let halves: Vec<(f64, &[f64])> = halves.map(|half| (half.iter().sum::<f64>() / len as f64, half)).collect();
    let (count, draws) = (halves.len() as f64, len as f64);
    let covariance = |lag: usize| {
        let sums = halves
            .iter()
            .map(|(mean, half)| half.iter().zip(&half[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>());
        sums.sum::<f64>() / (count * draws)
    };
    let grand = halves.iter().map(|half| half.0).sum::<f64>() / count;
    let between = halves.iter().map(|half| (half.0 - grand) * (half.0 - grand)).sum::<f64>() / (count - 1.0);
    let (within, pooled) = (covariance(0) * draws / (draws - 1.0), covariance(0) + between);
    if series.iter().all(|&value| value == series[0]) {
        return Some((1.0, count * draws));
    }

    let correlation = |lag: usize| if lag == 0 { 1.0 } else { 1.0 - (within - covariance(lag)) / pooled };
    let pairs = (0..len / 2).map(|pair| correlation(2 * pair) + correlation(2 * pair + 1)).take_while(|&sum| sum > 0.0);
    let (_, sum) = pairs.fold((f64::MAX, 0.0), |(least, sum), pair| (least.min(pair), sum + least.min(pair)));
    Some((libm::sqrt(pooled / within), count * draws / (2.0 * sum - 1.0).max(0.5)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hmm::sampling::{normal_draw, seeded};

    fn autoregressive(memory: f64, len: usize) -> Vec<f64> {
        let (mut rng, mut value) = (seeded(1), 0.0);
        (0..len).map(|_| (value = memory * value + normal_draw(&mut rng), value).1).collect()
    }

    #[test]
    fn correlated_draws_count_for_what_theory_says() {
        for memory in [0.0, 0.5, 0.9] {
            let (r_hat, effective) = diagnose(&autoregressive(memory, 80_000), 4).unwrap();
            let expected = 80_000.0 * (1.0 - memory) / (1.0 + memory);
            assert!(r_hat < 1.01 && (effective / expected - 1.0).abs() < 0.1, "{memory}: {r_hat}, {effective}");
        }
    }

    #[test]
    fn chains_that_disagree_have_a_high_r_hat() {
        let mut series = autoregressive(0.0, 4000);
        series[..1000].iter_mut().for_each(|value| *value += 2.0);
        let (r_hat, effective) = diagnose(&series, 4).unwrap();
        assert!(r_hat > 1.3 && effective < 50.0, "{r_hat}, {effective}");
    }
}
