//! Where a chain spends its time in the long run.

use super::elimination::Elimination;
use super::system::{self, Side, Way, solve_within};
use super::{Components, Moves, krylov, reach_probabilities, rescale, total};
use crate::chain::{ErrorKind, Result};
use crate::sorting::sort_distinct;
use alloc::{vec, vec::Vec};

/// The most closed classes that are solved for one by one.
const MOST_SOLVES: usize = 64;

/// The stationary distribution of an irreducible chain.
///
/// # Errors
/// If the chain is beyond both elimination and iteration, or the answer depends on numbers beyond `f64`.
pub fn stationary(moves: &Moves, way: Way) -> Result<Vec<f64>> {
    if moves.states() < 2 {
        return Ok(vec![1.0; moves.states()]);
    }
    system::solve(moves, way, &|plan| Elimination::stationary(moves, plan), &|| between_visits(moves, busiest(moves)))
}

/// A state that the chain seems to enter often.
fn busiest(moves: &Moves) -> usize {
    let mut entering = vec![1.0; moves.states()];
    for state in (0..2 * moves.states()).map(|turn| turn % moves.states()) {
        let visits = core::mem::take(&mut entering[state]) / moves.exit(state);
        moves.row(state).for_each(|(target, weight)| entering[target] += visits * weight);
    }
    (0..entering.len()).max_by(|&a, &b| entering[a].total_cmp(&entering[b])).unwrap_or(0)
}

/// The stationary distribution, by iteration, as the shares of the time between two visits to `anchor`.
fn between_visits(moves: &Moves, anchor: usize) -> Result<(Vec<f64>, f64)> {
    let others: Vec<usize> = (0..moves.states()).filter(|&state| state != anchor).collect();
    let (inner, exits) = moves.within(&others);
    let entering: Vec<f64> = others.iter().map(|&state| moves.weight(anchor, state)).collect();
    let (mut shares, error) = krylov::solve_left(&inner, &exits, &entering)?;
    shares.insert(anchor, 1.0);
    let sum = super::vectors::sum(&shares);
    rescale(&mut shares, 1.0);
    Ok((shares, error / sum))
}

/// For each class, the probability of ending in it.
pub(crate) fn absorption(moves: &Moves, components: &Components, start: &[f64], way: Way) -> Result<Vec<f64>> {
    let reachable = moves.reachable((0..start.len()).filter(|&state| start[state] > 0.0));
    let (ends, passing): (Vec<usize>, Vec<usize>) =
        (0..start.len()).filter(|&state| reachable[state]).partition(|&state| components.is_recurrent(state));
    let class = |state: usize| components.class_of[state] as usize;
    let mut shares = vec![0.0; components.is_closed.len()];
    if ends.iter().all(|&state| class(state) == class(ends[0])) {
        ends.iter().for_each(|&state| shares[class(state)] = 1.0);
        return Ok(shares);
    }
    match solve_within(moves, &passing, (Side::Left, way), &|state| start[state]) {
        Ok(times) => {
            ends.iter().for_each(|&state| shares[class(state)] += start[state]);
            for (&state, time) in passing.iter().zip(times) {
                for (target, weight) in moves.row(state).filter(|&(target, _)| components.is_recurrent(target)) {
                    shares[class(target)] += time * weight;
                }
            }
        }
        // The time in a deep well can overflow where the chances do not, but they take a solve for each class.
        Err(error) => {
            let mut classes = Vec::from_iter(ends.iter().map(|&state| components.class_of[state]));
            sort_distinct(&mut classes);
            if error.kind != ErrorKind::OutOfRange || classes.len() > MOST_SOLVES {
                return Err(error);
            }
            for end in classes {
                let target = Vec::from_iter(components.class_of.iter().map(|&class| class == end));
                let chances = reach_probabilities(moves, &target, Some(&reachable), way)?;
                shares[end as usize] = total(start.iter().zip(chances).map(|(weight, chance)| weight * chance));
            }
        }
    }
    rescale(&mut shares, total(start.iter().copied()));
    Ok(shares)
}

/// The share of time in each state in the long run, from the distribution `start`. The chain may be reducible.
///
/// # Errors
/// As for [`stationary`].
pub fn long_run(moves: &Moves, start: &[f64], way: Way) -> Result<Vec<f64>> {
    long_run_over(moves, &Components::of(moves), start, way)
}

/// The same, for a caller that already has the classes.
pub(crate) fn long_run_over(moves: &Moves, components: &Components, start: &[f64], way: Way) -> Result<Vec<f64>> {
    if components.is_closed.len() == 1 {
        return stationary(moves, way);
    }
    let (shares, mut distribution) = (absorption(moves, components, start, way)?, vec![0.0; start.len()]);
    for (members, share) in components.members().iter().zip(shares).filter(|&(_, share)| share > 0.0) {
        let within = stationary(&moves.within(members).0, way)?;
        members.iter().zip(within).for_each(|(&state, probability)| distribution[state] = share * probability);
    }
    Ok(distribution)
}
