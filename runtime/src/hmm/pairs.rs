//! The joint posteriors of each step's state and the next one's.
//!
//! Given a step's state, the next one's is as likely as the move to it, times its posterior over its prediction.

use super::driver;
use super::feed::Feed;
use super::routes::for_each_step_source;
use super::solo::rows::{Variables, visit_rows};
use super::workspace::Workspace;
use crate::error::Result;
use crate::memory::zeros;
use crate::model::tables::{Direction, Form, Tables, padded};
use crate::number::simd::DoublesTask;
use crate::number::vector::{Doubles, store_at};
use crate::number::wide::Wide;
use alloc::vec;
use alloc::vec::Vec;

/// Writes P(state, next state | all signals), and returns the log-likelihood.
pub(crate) fn pair_posteriors(feed: Feed<'_>, workspace: &mut Workspace<'_>, pairs: &mut [f64]) -> Result<f64> {
    let (tables, states) = (&feed.engine.tables, feed.engine.states());
    let (area, mut work) = (states * states, zeros(3 * padded(states))?);
    let (before, work) = work.split_at_mut(padded(states));
    // Until a step's pairs are written, the start of their place holds the next step's posteriors.
    let log_likelihood = driver::smooth(feed, workspace, &mut |_, start, rows| {
        for (step, row) in (start..).zip(rows.chunks_exact(states)) {
            let place = if step == 0 { &mut *before } else { &mut pairs[(step - 1) * area..] };
            place.iter_mut().zip(row).for_each(|(to, &share)| *to = share);
        }
    })?;
    visit_rows(feed, Direction::Forward, workspace, &mut |step, variables, _| {
        let Some(first) = step.checked_sub(1).map(|step| step * area) else { return Ok(()) };
        let pairs = &mut pairs[first..first + area];
        match variables {
            Variables::Scaled(predicted, _) if tables.shape.lanes[0].form == Form::Dense => {
                feed.processor.run_doubles(DensePairs { tables, predicted, before, work, pairs })
            }
            _ => write_any_pairs(tables, variables, &mut before[..states], pairs),
        }
        Ok(())
    })?;
    Ok(log_likelihood)
}

/// The next step's posteriors move from the start of `pairs` to `before`.
fn write_any_pairs(tables: &Tables<'_>, predicted: Variables<'_>, before: &mut [f64], pairs: &mut [f64]) {
    let (states, mut terms) = (before.len(), Vec::new());
    let (after, mut sums) = (pairs[..states].to_vec(), vec![Wide::ZERO; states]);
    for (target, &share) in after.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        let ratio = Wide::new(share) / predicted.get(target);
        for_each_step_source(tables, target, false, &mut |source, weight| {
            sums[source] = sums[source] + weight * ratio;
            terms.push((source, target, weight * ratio));
        });
    }
    pairs.fill(0.0);
    for (source, target, term) in terms {
        pairs[source * states + target] = before[source] * (term / sums[source]).in_units(0.0);
    }
    before.copy_from_slice(&after);
}

/// The same for a dense matrix and plain floats. `before` is padded, and `work` holds two such rows.
struct DensePairs<'a> {
    tables: &'a Tables<'a>,
    predicted: &'a [f64],
    before: &'a mut [f64],
    work: &'a mut [f64],
    pairs: &'a mut [f64],
}

impl DoublesTask for DensePairs<'_> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) {
        let DensePairs { tables, predicted, before, work, pairs } = self;
        let (states, stride) = (predicted.len(), before.len());
        let ((ratios, after), matrix) =
            (work.split_at_mut(stride), tables.shape.lanes[0].weights.of(tables.probabilities));
        for ((ratio, after), (&share, &predicted)) in
            ratios.iter_mut().zip(&mut *after).zip(pairs.iter().zip(predicted))
        {
            (*ratio, *after) = (if predicted > 0.0 { share / predicted } else { 0.0 }, share);
        }
        let whole = states / V::WIDTH * V::WIDTH;
        for source in 0..states {
            let (moves, row) = (&matrix[source * stride..][..states], &mut pairs[source * states..][..states]);
            let mut total = V::fill(token, 0.0);
            for at in (0..whole).step_by(V::WIDTH) {
                total = V::load_at(token, moves, at).times_plus(V::load_at(token, ratios, at), total);
            }
            let sum = (whole..states).fold(total.sum_of_lanes(), |sum, at| sum + moves[at] * ratios[at]);
            // A sum this small belongs to a state whose posterior is negligible.
            let scale = if sum >= f64::MIN_POSITIVE { before[source] / sum } else { 0.0 };
            for at in (0..whole).step_by(V::WIDTH) {
                store_at(row, at, V::load_at(token, moves, at).times(V::load_at(token, ratios, at)).scaled(scale));
            }
            (whole..states).for_each(|at| row[at] = moves[at] * ratios[at] * scale);
            before[source] = after[source];
        }
    }
}
