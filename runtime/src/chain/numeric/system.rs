//! Chooses between elimination and iteration.

use super::elimination::Elimination;
use super::plan::{Plan, breadth};
use super::{Moves, krylov};
use crate::chain::{ErrorKind, Result};
use alloc::vec::Vec;

/// Up to this many multiply-adds, a few seconds' worth, elimination is the first choice.
const QUICK: f64 = 5e10;

/// Up to this many, it is the last resort.
const SLOW: f64 = 3e12;

/// How a system may be solved.
#[derive(Clone, Copy, Debug)]
pub enum Way {
    /// By elimination or by iteration, whichever suits it.
    Any,
    /// By elimination, in at most this many multiply-adds.
    Elimination(f64),
}

/// An iteration that stands in for a quick elimination must vouch for this many digits of its least entry.
const EACH: f64 = 1e-6;

/// Eliminates if that is quick, or if iterating fails and it is at all possible. `iterate` also bounds the entries' errors.
pub(super) fn solve(
    moves: &Moves,
    way: Way,
    eliminate: &dyn Fn(Plan) -> Result<Vec<f64>>,
    iterate: &dyn Fn() -> Result<(Vec<f64>, f64)>,
) -> Result<Vec<f64>> {
    // A chain that spreads fast fills in, and is also where iteration is quickest.
    let is_wide = || moves.states() > 1000 && libm::pow(breadth(moves) as f64, 3.0) > 3e4 * moves.len() as f64;
    let early = (matches!(way, Way::Any) && is_wide()).then(iterate);
    let solution = match (way, &early) {
        (Way::Elimination(limit), _) => eliminate(Plan::new(moves, None, limit).ok_or(ErrorKind::TooLarge)?)?,
        (_, Some(Ok((found, error)))) if found.iter().all(|value| *error <= EACH * value.abs()) => found.clone(),
        _ => match Plan::new(moves, None, QUICK) {
            Some(plan) => eliminate(plan)?,
            None => match early.unwrap_or_else(iterate) {
                Ok((found, _)) => found,
                Err(error) => eliminate(Plan::new(moves, None, SLOW).ok_or(error)?)?,
            },
        },
    };
    if solution.iter().all(|value| value.is_finite()) { Ok(solution) } else { Err(ErrorKind::OutOfRange.into()) }
}

/// The side of `M⁻¹` on which a vector stands.
#[derive(Clone, Copy)]
pub enum Side {
    /// A start, which gives the time spent in each state.
    Left,
    /// Rewards, which give the total from each state.
    Right,
}

/// Solves for the stay among `members`, which are in increasing order and can all be left.
pub(super) fn solve_within(
    moves: &Moves,
    members: &[usize],
    (side, way): (Side, Way),
    b: &dyn Fn(usize) -> f64,
) -> Result<Vec<f64>> {
    let (inner, exits) = moves.within(members);
    solve_open(&inner, &exits, (side, way), &Vec::from_iter(members.iter().map(|&state| b(state))))
}

/// Solves with `M = diag(row sums + exits) - moves`, for states that can all leave the system.
///
/// # Errors
/// If the chain is beyond the ways allowed, or the answer is beyond `f64`.
pub fn solve_open(moves: &Moves, exits: &[f64], (side, way): (Side, Way), b: &[f64]) -> Result<Vec<f64>> {
    solve(moves, way, &|plan| Elimination::solve(moves, exits, plan, side, b), &|| match side {
        Side::Left => krylov::solve_left(moves, exits, b),
        Side::Right => krylov::solve_right(moves, exits, b),
    })
}
