//! Typed calls on one sequence.

use crate::error::{ErrorKind, Result, expect_len, impossible_as_zero};
use crate::hmm::driver;
use crate::hmm::evidence::{Encoded, Feed};
use crate::hmm::model::{self, INVALID, Model, Observed, index_of};
use crate::hmm::solo::decode::best_state;
use crate::hmm::workspace::Workspace;
use crate::label::IntoSignal;
use crate::number::wide;

/// Calls `work` with the model and the signals, their types erased.
#[inline]
pub(super) fn with_feed<M: Model, T>(model: &M, signals: &[M::Signal], work: impl FnOnce(Feed<'_>) -> T) -> T {
    work(Observed { model, sequences: &[signals] }.feed())
}

/// Calls `work` with a workspace that does not allocate for scoring a short sequence with a generated model.
#[inline]
pub(super) fn with_workspace<M: Model, T>(model: &M, work: impl FnOnce(&mut Workspace<'_>) -> T) -> T {
    work(&mut Workspace::starting_with(model.buffer().as_mut()))
}

/// Checks that a buffer has `per_step` entries for each of `steps` steps.
pub(super) fn expect_rows(steps: usize, per_step: usize, found: usize) -> Result<(), ErrorKind> {
    expect_len(steps.saturating_mul(per_step), found)
}

pub(super) fn log_likelihood_iter<M: Model, I: IntoSignal<M::Signal>>(
    model: &M,
    items: impl Iterator<Item = I>,
) -> Result<f64> {
    let (engine, mut carried) = (model::engine(model), model.buffer());
    let vector = &mut carried.as_mut()[..2 * engine.states()];
    wide::assign(vector.as_chunks_mut().0, engine.tables.shape.start.of(engine.tables.probabilities));
    let mut codes = items.enumerate().map(|(step, item)| {
        let code = item.into_signal().map_or(INVALID, |signal| model::code::<M>(model.tables().shape, &signal));
        if code == INVALID { Err(ErrorKind::InvalidSignal.at(step)) } else { Ok(code) }
    });

    // A block is long enough to be cut into pieces, where there is a heap.
    #[cfg(feature = "arrays")]
    let (mut block, most) = (alloc::vec![0; 256], 1 << 20);
    #[cfg(not(feature = "arrays"))]
    let mut block = [0; 32];
    with_workspace(model, |workspace| {
        let mut len = 0;
        loop {
            for (slot, code) in block[len..].iter_mut().zip(&mut codes) {
                (*slot, len) = (code?, len + 1);
            }
            let is_last = len < block.len();
            #[cfg(feature = "arrays")]
            if !is_last && len < most {
                block.resize(4 * len, 0);
                continue;
            }
            if len == 0 {
                return Ok(0.0);
            }
            let value = driver::score_more(Feed::new(engine, &Encoded(&block[..len])), workspace, vector, is_last);
            if is_last {
                return impossible_as_zero(value);
            } else if value.is_err() {
                codes.try_for_each(|code| code.map(drop))?;
                return impossible_as_zero(value);
            }
            // The block's last step has not been taken, since it may be the sequence's last.
            (block[0], len) = (block[len - 1], 1);
        }
    })
}

pub(super) fn viterbi_into<M: Model>(
    model: &M,
    signals: &[M::Signal],
    states: &mut [M::State],
    workspace: &mut Workspace<'_>,
) -> Result<f64> {
    expect_len(signals.len(), states.len())?;
    let score = with_feed(model, signals, |feed| {
        driver::decode(feed, workspace, &mut |_, start, indices| {
            model::write_states(model, indices, &mut states[start..])
        })
    })?;
    refine_score(model, signals, states, score)
}

/// The path's log-probability, given its score on the grid.
#[inline]
pub(super) fn refine_score<M: Model>(model: &M, signals: &[M::Signal], states: &[M::State], score: f64) -> Result<f64> {
    if driver::is_accurate(&model::engine(model), score, signals.len()) {
        Ok(score)
    } else {
        path_log_probability(model, signals, states)
    }
}

pub(super) fn path_log_probability<M: Model>(model: &M, signals: &[M::Signal], states: &[M::State]) -> Result<f64> {
    expect_len(signals.len(), states.len())?;
    let mut indices = |start: usize, indices: &mut [u32]| {
        let shape = model.tables().shape;
        indices
            .iter_mut()
            .zip(&states[start..])
            .for_each(|(index, &state)| *index = index_of(state, shape.first_state, shape.states as u32));
    };
    let mut spare = M::IS_SUPPLIED.then(|| model.buffer());
    with_feed(model, signals, |feed| {
        driver::weigh_path(feed, &mut indices, spare.as_mut().map_or(&mut [], AsMut::as_mut))
    })
}

pub(super) fn posteriors_into<M: Model>(
    model: &M,
    signals: &[M::Signal],
    posteriors: &mut [f64],
    workspace: &mut Workspace<'_>,
) -> Result<f64> {
    let states = model.tables().shape.states;
    expect_rows(signals.len(), states, posteriors.len())?;
    with_feed(model, signals, |feed| {
        driver::smooth(feed, workspace, &mut |_, start, rows| {
            posteriors[start * states..][..rows.len()].copy_from_slice(rows)
        })
    })
}

pub(super) fn most_likely_states_into<M: Model>(
    model: &M,
    signals: &[M::Signal],
    states: &mut [M::State],
    workspace: &mut Workspace<'_>,
) -> Result<f64> {
    expect_len(signals.len(), states.len())?;
    with_feed(model, signals, |feed| {
        driver::smooth(feed, workspace, &mut |_, start, rows| {
            for (state, row) in states[start..].iter_mut().zip(rows.chunks_exact(model.tables().shape.states)) {
                *state = model::state(model, best_state(row.iter().copied()).0);
            }
        })
    })
}

/// Calls `fill` with a new array of this shape.
#[cfg(feature = "arrays")]
pub(super) fn array<D: ndarray::Dimension, T>(
    shape: D,
    fill: impl FnOnce(&mut [f64]) -> Result<T>,
) -> Result<ndarray::Array<f64, D>> {
    let mut values = crate::hmm::workspace::zeros(shape.size_checked().ok_or(ErrorKind::OutOfMemory)?)?;
    fill(&mut values)?;
    Ok(ndarray::Array::from_shape_vec(shape, values).map_err(|_| ErrorKind::OutOfMemory)?)
}

/// A vector of `len` copies of a value; an error where `vec!` would abort.
#[cfg(feature = "arrays")]
pub(super) fn filled<T: Clone>(value: T, len: usize) -> Result<alloc::vec::Vec<T>, ErrorKind> {
    let mut values = alloc::vec::Vec::new();
    values.try_reserve_exact(len).map_err(|_| ErrorKind::OutOfMemory)?;
    values.resize(len, value);
    Ok(values)
}

/// Writes one of the best paths, and returns its log-probability.
#[cfg(feature = "arrays")]
pub(super) fn write_ranked<M: Model>(
    model: &M,
    signals: &[M::Signal],
    indices: &[u32],
    states: &mut [M::State],
) -> Result<f64> {
    model::write_states(model, indices, states);
    path_log_probability(model, signals, states)
}

/// Keeps rounding from showing a path as better than an equal one before it.
#[cfg(feature = "arrays")]
pub(super) fn level_ties<'a>(log_probabilities: impl Iterator<Item = &'a mut f64>) {
    log_probabilities.fold(f64::INFINITY, |before, value| {
        *value = value.min(before);
        *value
    });
}
