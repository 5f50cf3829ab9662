//! Results with a row for each step beyond the posteriors of states: forward and backward variables, and pairs.

use super::driver::{self, explain};
use super::evidence::Reversed;
use super::feed::{Domain, Feed};
use super::solo::rows::Visitor;
use super::solo::{Solo, assign_boundary};
use super::workspace::Workspace;
use crate::error::Result;
use crate::memory::zeros;
use crate::model::tables::Direction;
use alloc::vec::Vec;

fn visit_forward(feed: Feed<'_>, workspace: &mut Workspace<'_>, visit: Visitor<'_>) -> Result<()> {
    if feed.evidence.len(0) == 0 {
        return Ok(());
    }
    workspace.check_reversal(feed.engine.extent(), feed.evidence.len(0))?;
    let (mut solo, room, mut spare) = Solo::new(feed, 0, workspace)?;
    let vector = solo.start(Domain::Probabilities, room).as_chunks_mut().0;
    solo.visit_rows(&mut spare, vector, visit).map_err(|error| explain(&mut solo, room, error))
}

/// Writes ln P(signals up to the step, its state).
pub(crate) fn log_forward(feed: Feed<'_>, workspace: &mut Workspace<'_>, logs: &mut [f64]) -> Result<()> {
    let states = feed.engine.states();
    visit_forward(feed, workspace, &mut |step, variables, offset| {
        variables.write_logs(offset, &mut logs[step * states..][..states])
    })
}

/// Writes P(state | signals up to the step).
pub(crate) fn filtered(feed: Feed<'_>, workspace: &mut Workspace<'_>, shares: &mut [f64]) -> Result<()> {
    let states = feed.engine.states();
    visit_forward(feed, workspace, &mut |step, variables, _| {
        variables.write_shares(&mut shares[step * states..][..states])
    })
}

/// Writes ln P(signals after the step, and stopping in an `end` state | its state).
pub(crate) fn log_backward(feed: Feed<'_>, workspace: &mut Workspace<'_>, logs: &mut [f64]) -> Result<()> {
    let (tables, states, len) = (feed.engine.tables, feed.engine.states(), feed.evidence.len(0));
    workspace.check_reversal(feed.engine.extent(), len)?;
    // This finds any fault at its own step, which the reversed recursion would not.
    driver::score(feed, workspace)?;
    if len == 0 {
        return Ok(());
    }
    let reversed = Reversed(feed.evidence);
    let (mut solo, room, mut spare) = Solo::new(Feed { evidence: &reversed, ..feed }, 0, workspace)?;
    let vector = room.as_chunks_mut().0;
    assign_boundary(&tables, Direction::Backward, vector);
    solo.turn_back();
    solo.visit_rows(&mut spare, vector, &mut |step, variables, offset| {
        variables.write_logs(offset, &mut logs[(len - 1 - step) * states..][..states]);
    })
}

/// Writes P(state, next state | all signals), and returns the log-likelihood.
pub(crate) fn pair_posteriors(feed: Feed<'_>, workspace: &mut Workspace<'_>, pairs: &mut [f64]) -> Result<f64> {
    let (tables, states) = (feed.engine.tables, feed.engine.states());
    let area = states * states;
    // Until a step's pairs are written, the start of their place holds the next step's posteriors.
    let log_likelihood = driver::smooth(feed, workspace, &mut |_, start, rows| {
        for (step, row) in (start..).zip(rows.chunks_exact(states)).filter(|&(step, _)| step > 0) {
            pairs[(step - 1) * area..][..states].copy_from_slice(row);
        }
    })?;
    let (mut next, mut sources): (Vec<f64>, _) = (zeros(states)?, Vec::new());
    visit_forward(feed, workspace, &mut |step, variables, _| {
        let Some(pairs) = pairs.get_mut(step * area..(step + 1) * area) else { return };
        next.copy_from_slice(&pairs[..states]);
        pairs.fill(0.0);
        for (target, &posterior) in next.iter().enumerate().filter(|&(_, &posterior)| posterior > 0.0) {
            let scale = posterior / variables.weigh_sources(&tables, target, &mut sources);
            sources.iter().for_each(|&(source, weight)| pairs[source * states + target] = weight * scale);
        }
    })?;
    Ok(log_likelihood)
}
