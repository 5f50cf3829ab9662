//! Relabels a model's states to match another's. The likelihood cannot tell labellings apart, so fits and draws swap them.

use crate::model::{Definition, Distribution, Row};
use crate::sorting::sort_by;
use alloc::vec::Vec;
use core::mem::discriminant;

/// So large that no other cost matters, and small enough to add.
const UNLIKE: f64 = 1e200;

/// The squared distance between two components' parameters, on scales where a difference of 1 is about equally telling.
fn part_distance((weight, part): (f64, &Distribution), (reference_weight, reference): (f64, &Distribution)) -> f64 {
    let square = |value: f64| value * value;
    let log_ratio = |one: f64, other: f64| square(libm::log(one / other));
    let distance = match (part, reference) {
        (Distribution::Normal { mean, spread }, Distribution::Normal { mean: other, spread: unit })
            if discriminant(spread) == discriminant(unit) =>
        {
            let term = |at: usize| {
                let (variance, unit) = (spread.covariance(at, at), unit.covariance(at, at));
                square(mean[at] - other[at]) / unit + log_ratio(variance, unit) / 4.0
            };
            (0..mean.len()).map(term).sum()
        }
        (Distribution::Poisson { mean }, Distribution::Poisson { mean: other }) => {
            4.0 * square(libm::sqrt(*mean) - libm::sqrt(*other))
        }
        (Distribution::Exponential { rate }, Distribution::Exponential { rate: other }) => log_ratio(*rate, *other),
        (Distribution::Dirichlet { alpha }, Distribution::Dirichlet { alpha: other }) => {
            alpha.iter().zip(other).map(|(&alpha, &other)| log_ratio(alpha, other)).sum()
        }
        (Distribution::Custom(_), Distribution::Custom(_)) => 0.0,
        _ => return UNLIKE,
    };
    (distance * reference_weight + square(weight - reference_weight)).min(UNLIKE / 1e10)
}

/// For each of the reference's components, the one that matches it, and the cost of that.
fn match_parts(distribution: &Distribution, reference: &Distribution) -> (Vec<usize>, f64) {
    let (parts, references): (Vec<_>, Vec<_>) = (distribution.parts().collect(), reference.parts().collect());
    if parts.len() != references.len() {
        return (Vec::new(), UNLIKE);
    }
    assign(parts.len(), |place, part| part_distance(parts[part], references[place]))
}

/// For each place the member to put there, and the total cost. From the identity, it swaps pairs and turns triples while
/// that helps.
fn assign(count: usize, cost: impl Fn(usize, usize) -> f64) -> (Vec<usize>, f64) {
    let costs: Vec<f64> = (0..count * count).map(|at| cost(at / count, at % count)).collect();
    let (mut order, mut has_improved): (Vec<usize>, _) = ((0..count).collect(), true);
    let rows: Vec<&[f64]> = costs.chunks(count).collect();
    let is_better = |new: f64, old: f64| new < old * (1.0 - 1e-12);
    while core::mem::take(&mut has_improved) {
        for (first, second) in (0..count).flat_map(|first| (first + 1..count).map(move |second| (first, second))) {
            let (one, two) = (rows[first], rows[second]);
            if is_better(one[order[second]] + two[order[first]], one[order[first]] + two[order[second]]) {
                order.swap(first, second);
                has_improved = true;
            }
            // A turn that helps makes some place cheaper, and each place comes first in one way of listing it.
            for (first, second) in [(first, second), (second, first)] {
                let (one, two) = (rows[first], rows[second]);
                for third in (0..count.min(32)).filter(|&third| third != first && third != second) {
                    let [a, b, c] = [order[first], order[second], order[third]];
                    if one[b] >= one[a] {
                        break;
                    } else if is_better(one[b] + two[c] + rows[third][a], one[a] + two[b] + rows[third][c]) {
                        (order[first], order[second], order[third], has_improved) = (b, c, a, true);
                    }
                }
            }
        }
    }
    let total = order.iter().enumerate().map(|(place, &member)| costs[place * count + member]).sum();
    (order, total)
}

fn has_same_columns(one: &Row, other: &Row) -> bool {
    one.entries.iter().map(|entry| entry.0).eq(other.entries.iter().map(|entry| entry.0))
}

/// The model under the labelling that is nearest the reference, if that has the same structure; else as it is. Both list
/// every entry that is not a structural zero.
pub(super) fn align(model: Definition, reference: &Definition) -> Definition {
    let states = model.transitions.len();
    let (order, _) = assign(states, |place, state| {
        let stay = model.transitions[state].get(state) - reference.transitions[place].get(place);
        stay * stay
            + match (model.emissions.get(state), reference.emissions.get(place)) {
                (Some(row), Some(other)) if has_same_columns(row, other) => {
                    8.0 * (1.0
                        - row.entries.iter().zip(&other.entries).map(|(a, b)| libm::sqrt(a.1 * b.1)).sum::<f64>())
                    .max(0.0)
                }
                (Some(_), _) => UNLIKE,
                (None, _) => match (&model.distributions[state], &reference.distributions[place]) {
                    (one @ Distribution::Mixture(_), other) | (one, other @ Distribution::Mixture(_)) => {
                        match_parts(one, other).1
                    }
                    (one, other) => part_distance((1.0, one), (1.0, other)),
                },
            }
    });
    let mut places = alloc::vec![0; states];
    order.iter().zip(0..).for_each(|(&state, place)| places[state] = place);
    let relabel = |row: &Row| {
        let mut entries: Vec<_> = row.entries.iter().map(|&(state, value)| (places[state as usize], value)).collect();
        sort_by(&mut entries, |entry| entry.0.into());
        Row { fill: 0.0, entries }
    };
    let reorder = |(place, distribution): (usize, &Distribution)| match distribution {
        Distribution::Mixture(parts) => Distribution::Mixture(
            match_parts(distribution, &reference.distributions[place])
                .0
                .iter()
                .map(|&part| parts[part].clone())
                .collect(),
        ),
        plain => plain.clone(),
    };
    let aligned = Definition {
        start: relabel(&model.start),
        transitions: order.iter().map(|&state| relabel(&model.transitions[state])).collect(),
        emissions: order.iter().filter_map(|&state| model.emissions.get(state).cloned()).collect(),
        distributions: order
            .iter()
            .filter_map(|&state| model.distributions.get(state))
            .enumerate()
            .map(reorder)
            .collect(),
        end: model.end.clone(),
        silent: model.silent.clone(),
        structure: None,
        ..model
    };
    let keeps = |set: &Vec<u32>| set.iter().all(|&state| set.contains(&places[state as usize]));
    let keeps_end = model.end.as_ref().is_none_or(keeps) && keeps(&model.silent);
    let keeps_zeros = has_same_columns(&aligned.start, &model.start)
        && aligned.transitions.iter().zip(&model.transitions).all(|(a, b)| has_same_columns(a, b));
    if keeps_end && keeps_zeros { aligned } else { model }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rotation_that_no_swap_improves_is_found() {
        let costs = [[2.0, 1.0, 9.0], [9.0, 2.0, 1.0], [1.0, 9.0, 2.0]];
        assert_eq!(super::assign(3, |place, member| costs[place][member]), ([1, 2, 0].into(), 3.0));
    }
}
