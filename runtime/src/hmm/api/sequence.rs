//! Typed calls on one sequence.

use crate::error::{ErrorKind, Result, expect_len, impossible_as_zero};
use crate::hmm::evidence::Recorded;
use crate::hmm::feed::Feed;
use crate::hmm::model::{self, Model, Observed};
use crate::hmm::solo::assign_boundary;
use crate::hmm::solo::decode::best_state;
use crate::hmm::stream::Filter;
use crate::hmm::weigh::weigh_path;
use crate::hmm::workspace::Workspace;
use crate::hmm::{chains, driver};
use crate::model::tables::Direction;
use crate::observation::IntoSignal;
use crate::observation::{INVALID, Observation, index_of};

/// Calls `work` with the model and the signals, their types erased.
#[inline]
pub(super) fn with_feed<M: Model, T>(model: &M, signals: &[M::Signal], work: impl FnOnce(Feed<'_>) -> T) -> T {
    work(Observed { model, sequences: &[signals] }.feed())
}

/// Calls `work` with a workspace for about this many steps. Scoring a short sequence with a generated model does not allocate.
#[inline]
pub(super) fn with_workspace<M: Model, T>(model: &M, steps: usize, work: impl FnOnce(&mut Workspace<'_>) -> T) -> T {
    let mut buffer = (!driver::is_brief(&model::engine(model), steps)).then(|| model.buffer());
    work(&mut Workspace::starting_with(buffer.as_mut().map_or(&mut [], AsMut::as_mut)))
}

/// Checks that a buffer has `per_step` entries for each of `steps` steps.
#[inline]
pub(super) fn expect_rows(steps: usize, per_step: usize, found: usize) -> Result<(), ErrorKind> {
    expect_len(steps.saturating_mul(per_step), found)
}

pub(super) fn log_likelihood_iter<M: Model, I: IntoSignal<M::Signal>>(
    model: &M,
    items: impl Iterator<Item = I>,
) -> Result<f64> {
    let (engine, mut carried) = (model::engine(model), model.buffer());
    let vector = &mut carried.as_mut()[..2 * engine.states()];
    assign_boundary(&engine.tables, Direction::Forward, vector.as_chunks_mut().0);
    // A step is recorded as its components, or as its signal's index.
    let (pitch, mut items, mut steps) = (engine.dimension().max(1), items.fuse(), 0);
    let mut record = |floats: &mut [f64]| -> Result<usize> {
        let (before, shape) = (steps, model.tables().shape);
        for (floats, item) in floats.chunks_exact_mut(pitch).zip(&mut items) {
            let signal = item.into_signal().ok_or(engine.source.invalid().at(steps))?;
            if engine.is_computed() {
                signal
                    .components(pitch, |component, value| floats[component] = value)
                    .map_err(|kind| kind.at(steps))?;
            } else {
                floats[0] = f64::from(
                    Some(model::code::<M>(shape, &signal))
                        .filter(|&code| code != INVALID)
                        .ok_or(ErrorKind::InvalidSignal.at(steps))?,
                );
            }
            steps = steps.wrapping_add(1);
        }
        Ok(steps.wrapping_sub(before))
    };

    // Where there is a heap, a block grows until it is long enough to be cut into pieces.
    #[cfg(feature = "arrays")]
    let mut floats = alloc::vec![0.0; 64 * pitch];
    #[cfg(not(feature = "arrays"))]
    let mut floats = model.buffer();
    let (mut len, mut scored, mut total) = (0, 0usize, Ok(0.0));
    with_workspace(model, usize::MAX, |workspace| {
        loop {
            let block: &mut [f64] = floats.as_mut();
            len += record(&mut block[len * pitch..])?;
            let is_last = len < block.len() / pitch;
            #[cfg(feature = "arrays")]
            if !is_last && block.len() < 1 << 20 {
                floats.resize(4 * len * pitch, 0.0);
                continue;
            }
            if len == 0 {
                return Ok(0.0);
            }
            let recorded = Recorded { floats: block, pitch, first: 0, len };
            total = driver::score_more(Feed::new(engine, &recorded), workspace, vector, total, is_last)
                .map_err(|error| error.after(scored));
            if is_last || total.is_err_and(|error| !error.is_impossible()) {
                return impossible_as_zero(total);
            }
            // The block's last step has not been taken, since it may be the sequence's last.
            block.copy_within((len - 1) * pitch..len * pitch, 0);
            (len, scored) = (1, scored.wrapping_add(len - 1));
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
    if driver::is_accurate(&model::engine(model), score, signals.len()) || model.tables().shape.has_silent_states() {
        Ok(score)
    } else {
        path_log_probability(model, signals, states)
    }
}

pub(super) fn path_log_probability<M: Model>(model: &M, signals: &[M::Signal], states: &[M::State]) -> Result<f64> {
    if !model.tables().shape.has_silent_states() {
        expect_len(signals.len(), states.len())?;
    }
    let mut indices = |start: usize, indices: &mut [u32]| {
        let shape = model.tables().shape;
        indices
            .iter_mut()
            .zip(&states[start..])
            .for_each(|(index, &state)| *index = index_of(state, shape.first_state, shape.states as u32));
    };
    let mut spare = model::engine(model).is_computed().then(|| model.buffer());
    with_feed(model, signals, |feed| {
        weigh_path(feed, states.len(), &mut indices, spare.as_mut().map_or(&mut [], AsMut::as_mut))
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

pub(super) fn filtered_into<M: Model>(model: &M, signals: &[M::Signal], table: &mut [f64]) -> Result<()> {
    let (states, mut filter) = (model.tables().shape.states, Filter::new(model.clone(), model.buffer()));
    expect_rows(signals.len(), states, table.len())?;
    for (signal, row) in signals.iter().zip(table.chunks_exact_mut(states)) {
        // An invalid value further on outranks this error.
        filter.advance(Some(signal)).or_else(|error| {
            with_feed(model, signals, |feed| feed.validate(0, model.buffer().as_mut())).and(Err(error))
        })?;
        row.iter_mut().zip(filter.probabilities()).for_each(|(to, &share)| *to = share.into());
    }
    Ok(())
}

pub(super) fn chain_posteriors_into<M: Model>(
    model: &M,
    signals: &[M::Signal],
    posteriors: &mut [f64],
    workspace: &mut Workspace<'_>,
) -> Result<f64> {
    let (tables, mut buffer) = (model.tables(), model.buffer());
    let (width, (joint, work)) = (chains::sizes(&tables).sum(), buffer.as_mut().split_at_mut(tables.shape.states));
    expect_rows(signals.len(), width, posteriors.len())?;
    with_feed(model, signals, |feed| {
        driver::smooth(feed, workspace, &mut |_, start, rows| {
            for (row, shares) in rows.chunks_exact(joint.len()).zip(posteriors[start * width..].chunks_exact_mut(width))
            {
                joint.copy_from_slice(row);
                chains::write_shares(&tables, joint, work, shares);
            }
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
    let mut values = crate::memory::zeros(shape.size_checked().ok_or(ErrorKind::OutOfMemory)?)?;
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

/// A path of one state a step, with the most probable silent states between them.
#[cfg(feature = "arrays")]
pub(super) fn completed<M: Model>(model: &M, states: alloc::vec::Vec<M::State>) -> alloc::vec::Vec<M::State> {
    let tables = model.tables();
    if !tables.shape.has_silent_states() {
        return states;
    }
    let index = |&state: &M::State| index_of(state, tables.shape.first_state, tables.shape.states as u32);
    let path =
        crate::hmm::routes::Routes(&tables).complete(&states.iter().map(index).collect::<alloc::vec::Vec<_>>(), None);
    path.into_iter().map(|state| model::state(model, state as usize)).collect()
}

/// One of the best paths, from the indices of its steps.
#[cfg(feature = "arrays")]
pub(super) fn ranked<M: Model>(model: &M, signals: &[M::Signal], indices: &[u32]) -> Result<super::Path<M::State>> {
    let mut states = filled(model::state(model, 0), indices.len())?;
    model::write_states(model, indices, &mut states);
    let states = completed(model, states);
    path_log_probability(model, signals, &states).map(|log_probability| super::Path { states, log_probability })
}

/// Keeps rounding from showing a path as better than an equal one before it.
#[cfg(feature = "arrays")]
pub(super) fn level_ties<'a>(log_probabilities: impl Iterator<Item = &'a mut f64>) {
    log_probabilities.fold(f64::INFINITY, |before, value| {
        *value = value.min(before);
        *value
    });
}
