//! Typed calls on many sequences.

use super::Path;
use super::sequence::{completed, expect_rows, filled, refine_score};
use crate::error::{Error, ErrorKind, Result, expect_len};
use crate::hmm::batch::{self, Job};
use crate::hmm::model::{self, Model, Observed};
use crate::hmm::workspace::Workspace;
use crate::memory::zeros;
use alloc::boxed::Box;
use alloc::vec::Vec;
use ndarray::Array2;

/// Calls `work` on each block of the sequences, with their outputs and values.
fn in_blocks<M: Model, S: AsRef<[M::Signal]>, O: Send>(
    model: &M,
    sequences: &[S],
    (mut outputs, mut values): (&mut [O], &mut [f64]),
    workspace: &mut Workspace<'_>,
    work: impl Fn(Observed<'_, M>, &mut [O], &mut [f64], &mut Workspace<'_>) -> Result<()> + Sync,
) -> Result<()> {
    expect_len(sequences.len(), outputs.len())?;
    expect_len(sequences.len(), values.len())?;
    let sequences: Vec<&[M::Signal]> = sequences.iter().map(AsRef::as_ref).collect();
    let (mut jobs, mut first, work) = (Vec::<(usize, Job<'_>)>::new(), 0, &work);
    for len in batch::block_lens(model.tables().shape, &mut sequences.iter().map(|signals| signals.len())) {
        let (block_outputs, block_values);
        ((block_outputs, outputs), (block_values, values)) = (outputs.split_at_mut(len), values.split_at_mut(len));
        let sequences = &sequences[first..first + len];
        jobs.push((
            first,
            Box::new(move |workspace| work(Observed { model, sequences }, block_outputs, block_values, workspace)),
        ));
        first += len;
    }
    batch::run_jobs(jobs, workspace)
}

/// Calls `prepare` with each sequence's length and its output.
fn prepare<M: Model, O>(
    block: &Observed<'_, M>,
    outputs: &mut [O],
    prepare: impl Fn(usize, &mut O) -> Result<(), ErrorKind>,
) -> Result<()> {
    outputs.iter_mut().zip(block.sequences).enumerate().try_for_each(|(sequence, (output, signals))| {
        prepare(signals.len(), output).map_err(|kind| Error { sequence: Some(sequence), ..kind.into() })
    })
}

pub(super) fn log_likelihoods_into<M: Model, S: AsRef<[M::Signal]>>(
    model: &M,
    sequences: &[S],
    values: &mut [f64],
    workspace: &mut Workspace<'_>,
) -> Result<()> {
    let mut nothing = alloc::vec![(); sequences.len()];
    in_blocks(model, sequences, (&mut nothing, values), workspace, |block, _, values, workspace| {
        batch::score_block(block.feed(), values, workspace)
    })
}

/// `make_room` readies a path for a sequence of some length, on the thread that will fill it.
fn decode<M: Model, S: AsRef<[M::Signal]>, P: AsMut<[M::State]> + Send>(
    model: &M,
    sequences: &[S],
    results: (&mut [P], &mut [f64]),
    workspace: &mut Workspace<'_>,
    make_room: fn(&M, usize, &mut P) -> Result<(), ErrorKind>,
) -> Result<()> {
    in_blocks(model, sequences, results, workspace, |block, paths, scores, workspace| {
        prepare(&block, paths, |len, path| make_room(model, len, path))?;
        batch::decode_block(block.feed(), scores, workspace, &mut |sequence, start, indices| {
            model::write_states(model, indices, &mut paths[sequence].as_mut()[start..]);
        })?;
        for ((score, path), signals) in scores.iter_mut().zip(paths).zip(block.sequences) {
            *score = refine_score(model, signals, path.as_mut(), *score)?;
        }
        Ok(())
    })
}

pub(super) fn viterbi_into<M: Model, S: AsRef<[M::Signal]>, P: AsMut<[M::State]> + Send>(
    model: &M,
    sequences: &[S],
    results: (&mut [P], &mut [f64]),
    workspace: &mut Workspace<'_>,
) -> Result<()> {
    decode(model, sequences, results, workspace, |_, len, path| expect_len(len, path.as_mut().len()))
}

pub(super) fn viterbi<M: Model, S: AsRef<[M::Signal]>>(model: &M, sequences: &[S]) -> Result<Vec<Path<M::State>>> {
    let (mut paths, mut scores) = (filled(Vec::new(), sequences.len())?, zeros(sequences.len())?);
    decode(model, sequences, (&mut paths, &mut scores), &mut Workspace::new(), |model, len, path| {
        filled(model::state(model, 0), len).map(|states| *path = states)
    })?;
    Ok(paths
        .into_iter()
        .zip(scores)
        .map(|(states, log_probability)| Path { states: completed(model, states), log_probability })
        .collect())
}

/// `make_room` readies a table for some number of steps and of states, on the thread that will fill it.
fn smooth<M: Model, S: AsRef<[M::Signal]>, P: AsMut<[f64]> + Send>(
    model: &M,
    sequences: &[S],
    results: (&mut [P], &mut [f64]),
    workspace: &mut Workspace<'_>,
    make_room: fn(usize, usize, &mut P) -> Result<(), ErrorKind>,
) -> Result<()> {
    let states = model.tables().shape.states;
    in_blocks(model, sequences, results, workspace, |block, tables, values, workspace| {
        prepare(&block, tables, |len, table| make_room(len, states, table))?;
        batch::smooth_block(block.feed(), values, workspace, &mut |sequence, start, rows| {
            tables[sequence].as_mut()[start * states..][..rows.len()].copy_from_slice(rows);
        })
    })
}

pub(super) fn posteriors_into<M: Model, S: AsRef<[M::Signal]>, P: AsMut<[f64]> + Send>(
    model: &M,
    sequences: &[S],
    results: (&mut [P], &mut [f64]),
    workspace: &mut Workspace<'_>,
) -> Result<()> {
    smooth(model, sequences, results, workspace, |len, states, table| expect_rows(len, states, table.as_mut().len()))
}

pub(super) fn posteriors<M: Model, S: AsRef<[M::Signal]>>(model: &M, sequences: &[S]) -> Result<Vec<Array2<f64>>> {
    let (mut tables, mut values) = (filled(Vec::new(), sequences.len())?, zeros(sequences.len())?);
    smooth(model, sequences, (&mut tables, &mut values), &mut Workspace::new(), |len, states, table| {
        zeros(len.saturating_mul(states)).map(|values| *table = values)
    })?;
    let states = model.tables().shape.states;
    let shaped = |table: Vec<f64>| Array2::from_shape_vec((table.len() / states, states), table).expect("a row a step");
    Ok(tables.into_iter().map(shaped).collect())
}
