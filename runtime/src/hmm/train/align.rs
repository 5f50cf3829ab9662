//! Relabels a model's states to match another's. The likelihood cannot tell labellings apart, so fits and draws swap them.

use crate::model::{Definition, Distribution, Row, Spread};
use crate::sorting::sort_by;
use alloc::vec::Vec;

/// A component's parameters, on scales where a difference of 1 is about equally telling, and its family.
fn features(part: &Distribution, reference: &Distribution) -> (u8, Vec<f64>) {
    match (part, reference) {
        (Distribution::Normal { mean, spread }, Distribution::Normal { spread: unit, .. }) => {
            let deviation = |spread: &Spread, place| libm::sqrt(spread.covariance(place, place));
            let places = (0..mean.len())
                .flat_map(|place| [mean[place] / deviation(unit, place), libm::log(deviation(spread, place))]);
            (u8::from(matches!(spread, Spread::Covariance(_))), places.collect())
        }
        (Distribution::Poisson { mean }, _) => (2, [2.0 * libm::sqrt(*mean)].into()),
        (Distribution::Exponential { rate }, _) => (3, [libm::log(*rate)].into()),
        (Distribution::Dirichlet { alpha }, _) => (4, alpha.iter().map(|&alpha| libm::log(alpha)).collect()),
        (Distribution::Normal { .. }, _) => (5, Vec::new()),
        _ => (6, Vec::new()),
    }
}

/// So large that no other cost matters, and small enough to add.
const UNLIKE: f64 = 1e200;

fn part_distance((weight, part): (f64, &Distribution), (reference_weight, reference): (f64, &Distribution)) -> f64 {
    let (ours, theirs) = (features(part, reference), features(reference, reference));
    let distance: f64 = ours.1.iter().zip(&theirs.1).map(|(a, b)| (a - b) * (a - b)).sum();
    if ours.0 == theirs.0 {
        (distance * reference_weight + (weight - reference_weight) * (weight - reference_weight)).min(UNLIKE / 1e10)
    } else {
        UNLIKE
    }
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
    let turn = |order: &mut Vec<usize>, places: &[usize]| {
        let total = |shift: usize| {
            (0..places.len())
                .map(|at| costs[places[at] * count + order[places[(at + shift) % places.len()]]])
                .sum::<f64>()
        };
        let is_better = total(1) < total(0) * (1.0 - 1e-12);
        places.windows(2).filter(|_| is_better).for_each(|pair| order.swap(pair[0], pair[1]));
        is_better
    };
    while core::mem::take(&mut has_improved) {
        for (first, second) in (0..count).flat_map(|first| (first + 1..count).map(move |second| (first, second))) {
            has_improved |= turn(&mut order, &[first, second]);
            for third in (first + 1..count.min(32)).filter(|&third| third != second) {
                has_improved |= turn(&mut order, &[first, second, third]);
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
                (None, _) => match_parts(&model.distributions[state], &reference.distributions[place]).1,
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
