//! Whether a chain reaches a set of states, and what it gathers until then.

use super::Moves;
use super::system::{Side, Way, solve_within};
use crate::chain::Result;
use alloc::vec::Vec;

/// From which states the target may be reached, and from which it may be missed. The graph alone decides these.
fn outlook(moves: &Moves, target: &[bool], allowed: Option<&[bool]>) -> (Vec<bool>, Vec<bool>) {
    let states = 0..moves.states();
    // In a dense chain, reversing the moves would take as long as solving.
    let enters = |state: usize| moves.targets(state).iter().any(|&next| target[next as usize]);
    if allowed.is_none() && states.clone().all(|state| target[state] || enters(state)) {
        return (alloc::vec![true; states.len()], alloc::vec![false; states.len()]);
    }
    let reversed = moves.transposed();
    let is_allowed = |state: usize| allowed.is_none_or(|allowed| allowed[state]);
    let may_reach = reversed.reachable_within(states.clone().filter(|&state| target[state]), is_allowed);
    let may_miss = reversed.reachable_within(states.filter(|&state| !may_reach[state]), |state| !target[state]);
    (may_reach, may_miss)
}

/// From each state, the probability of ever being in `target`, passing only through `allowed` states before that.
///
/// # Errors
/// If the chain is beyond both elimination and iteration, or the answer depends on numbers beyond `f64`.
pub fn reach_probabilities(moves: &Moves, target: &[bool], allowed: Option<&[bool]>, way: Way) -> Result<Vec<f64>> {
    let (may_reach, may_miss) = outlook(moves, target, allowed);
    let open: Vec<usize> = (0..moves.states()).filter(|&state| may_reach[state] && may_miss[state]).collect();
    let mut probabilities: Vec<f64> = may_miss.iter().map(|&may_miss| f64::from(!may_miss)).collect();
    let solved = solve_within(moves, &open, (Side::Right, way), &|state| moves.weigh(state, &probabilities))?;
    open.iter().zip(solved).for_each(|(&state, probability)| probabilities[state] = probability.clamp(0.0, 1.0));
    Ok(probabilities)
}

/// From each state, the mean reward until the chain is in `target`; infinite where that may never happen.
///
/// `reward` is earned for each step or unit of time in a state.
///
/// # Errors
/// As for [`reach_probabilities`].
pub fn reward_until(moves: &Moves, target: &[bool], reward: &[f64], way: Way) -> Result<Vec<f64>> {
    let (_, may_miss) = outlook(moves, target, None);
    let open: Vec<usize> = (0..moves.states()).filter(|&state| !target[state] && !may_miss[state]).collect();
    let mut totals: Vec<f64> = may_miss.iter().map(|&may_miss| if may_miss { f64::INFINITY } else { 0.0 }).collect();
    let solved = solve_within(moves, &open, (Side::Right, way), &|state| reward[state])?;
    open.iter().zip(solved).for_each(|(&state, total)| totals[state] = total);
    Ok(totals)
}
