//! Answers a question about many sequences: blocks of them over threads, and each block's over SIMD lanes.

use super::driver::{AnyPass, answer};
use super::feed::Feed;
use super::lanes::LanePass;
use super::lanes::batch::{Pending, run_in_lanes};
use super::pass::{Decoding, Scoring, Smoothing};
use super::solo::Sink;
use super::workspace::Workspace;
use crate::error::{Error, Result, impossible_as_zero};
use crate::model::tables::Shape;
use crate::number::vector::MAX_WIDTH;
use crate::sorting::sort_by;
use alloc::boxed::Box;
use alloc::vec::Vec;

/// The work on one block of a batch.
pub(crate) type Job<'a> = Box<dyn FnMut(&mut Workspace<'_>) -> Result<()> + Send + 'a>;

/// The number of sequences in each block. They do not depend on the number of threads, and so neither do the results.
pub(crate) fn block_lens(shape: &Shape, lens: &mut dyn Iterator<Item = usize>) -> Vec<usize> {
    /// Products worth handing to a thread, counting a step's overhead as some.
    const WORK: usize = 1 << 21;
    /// A sequence this long fills the lanes by itself.
    const LONG: usize = 1 << 15;

    let least_steps = WORK / (shape.lanes[0].weights.1 + 4 * shape.states + 16);
    let (mut blocks, mut count, mut steps, mut first_len, mut is_uniform) = (Vec::new(), 0, 0, 0, true);
    for len in lens {
        if count == 0 {
            first_len = len;
        }
        (count, steps, is_uniform) = (count + 1, steps + len, is_uniform && len == first_len);
        // Unequal sequences are sorted within a block, and need company to find others of their length.
        let fills_lanes = count % MAX_WIDTH == 0 && (is_uniform || count >= 8 * MAX_WIDTH || steps >= 8 * LONG);
        if steps >= least_steps && (fills_lanes || len >= LONG) {
            blocks.push(count);
            (count, steps, is_uniform) = (0, 0, true);
        }
    }
    blocks.extend((count > 0).then_some(count));
    blocks
}

/// Runs the jobs, each given with the number of its first sequence, and returns the first error in their order.
pub(crate) fn run_jobs(mut jobs: Vec<(usize, Job<'_>)>, workspace: &mut Workspace<'_>) -> Result<()> {
    let run = |(first, job): &mut (usize, Job<'_>), workspace: &mut Workspace<'_>| {
        job(workspace).map_err(|error| Error { sequence: error.sequence.map(|sequence| *first + sequence), ..error })
    };
    #[cfg(feature = "rayon")]
    if let Some(heap) = &mut workspace.heap
        && jobs.len() > 1
        && crate::threads::count() > 1
    {
        // Threads take the jobs in turn, each with a workspace of its own.
        let threads = crate::threads::count().min(jobs.len());
        heap.helpers.resize_with(threads.max(heap.helpers.len()), Default::default);
        let queue = std::sync::Mutex::new(jobs.iter_mut());
        let next = || queue.lock().ok()?.next();
        crate::threads::for_each(&mut heap.helpers[..threads], |_, (workspace, error)| {
            *error = core::iter::from_fn(next).find_map(|job| run(job, workspace).err());
        });
        return heap.helpers[..threads]
            .iter()
            .filter_map(|helper| helper.1)
            .min_by_key(|error| error.sequence)
            .map_or(Ok(()), Err);
    }
    jobs.iter_mut().try_for_each(|job| run(job, workspace))
}

/// Writes each sequence's log-likelihood.
pub(crate) fn score_block(feed: Feed<'_>, values: &mut [f64], workspace: &mut Workspace<'_>) -> Result<()> {
    answer_block::<Scoring>(feed, values, workspace, &mut |_, _, _| {})
}

/// Sends out each sequence's posteriors, and writes its log-likelihood.
pub(crate) fn smooth_block(
    feed: Feed<'_>,
    values: &mut [f64],
    workspace: &mut Workspace<'_>,
    sink: Sink<'_, f64>,
) -> Result<()> {
    answer_block::<Smoothing>(feed, values, workspace, sink)
}

/// Sends out each sequence's best path, and writes its score.
pub(crate) fn decode_block(
    feed: Feed<'_>,
    values: &mut [f64],
    workspace: &mut Workspace<'_>,
    sink: Sink<'_, u32>,
) -> Result<()> {
    answer_block::<Decoding>(feed, values, workspace, sink)
}

/// Answers what lanes can, and returns the sequences that are left, in order.
pub(crate) fn answer_in_lanes<P: AnyPass>(
    feed: Feed<'_>,
    values: &mut [f64],
    workspace: &mut Workspace<'_>,
    sink: Sink<'_, P::Output>,
) -> Result<Vec<Pending>> {
    let mut pending: Vec<_> =
        (0..values.len()).map(|sequence| Pending { sequence, len: feed.evidence.len(sequence) }).collect();
    pending.retain(|member| member.len > 0);
    values.fill(0.0);
    if let Some(heap) = &mut workspace.heap {
        sort_by(&mut pending, |member| !(member.len as u64));
        if const { <P as LanePass<f32>>::EXISTS } {
            run_in_lanes::<f32, P>(feed, &mut pending, values, sink, heap)?;
        }
        run_in_lanes::<f64, P>(feed, &mut pending, values, sink, heap)?;
        sort_by(&mut pending, |member| member.sequence as u64);
    }
    Ok(pending)
}

pub(crate) fn answer_block<P: AnyPass>(
    feed: Feed<'_>,
    values: &mut [f64],
    workspace: &mut Workspace<'_>,
    sink: Sink<'_, P::Output>,
) -> Result<()> {
    let states = feed.engine.states();
    for Pending { sequence, .. } in answer_in_lanes::<P>(feed, values, workspace, sink)? {
        let value = answer::<P>(feed, sequence, workspace, sink);
        let value = if P::boundary_len(states) == 0 { impossible_as_zero(value) } else { value };
        values[sequence] = value.map_err(|error| Error { sequence: Some(sequence), ..error })?;
    }
    Ok(())
}
