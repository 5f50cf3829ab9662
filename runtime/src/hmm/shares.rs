//! Sequences that are shared out among ranks. Each rank passes its own, and they count in the order of the ranks.

use crate::error::{Error, ErrorKind, Result};
use crate::threads::ranks::Communicator;
use crate::{Inference, Model};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

/// [`log_likelihood_batch`](Inference::log_likelihood_batch) over ranks. Each passes its own sequences, which may be
/// none, and gets the scores of all, in the order of the ranks.
///
/// # Errors
/// Every rank gets the error of the first sequence that has one, numbered in that same order.
pub fn log_likelihood_shared<M: Model, S: AsRef<[M::Signal]>>(
    model: &M,
    sequences: &[S],
    ranks: &dyn Communicator,
) -> Result<Vec<f64>> {
    let own = agree(ranks, sequences.len(), model.log_likelihood_batch(sequences))?;
    Ok(concatenate(ranks, own))
}

/// Where this rank's items stand among everyone's, and how many those are.
pub(crate) fn place(ranks: &dyn Communicator, count: usize) -> (Range<usize>, usize) {
    let counts = ranks.gather(count as f64);
    let first = counts[..ranks.rank()].iter().sum::<f64>() as usize;
    (first..first + count, counts.iter().sum::<f64>() as usize)
}

/// Merges lists of any length up a fixed tree, each with that of the ranks after it. All get the same bits.
pub(crate) fn merge(
    ranks: &dyn Communicator,
    mut own: Vec<f64>,
    join: &dyn Fn(Vec<f64>, Vec<f64>) -> Vec<f64>,
) -> Vec<f64> {
    let (rank, mut reach, mut length) = (ranks.rank(), 1, [0.0]);
    while reach < ranks.size() && rank & reach == 0 {
        if rank + reach < ranks.size() {
            ranks.receive(rank + reach, &mut length);
            let mut theirs = vec![0.0; length[0] as usize];
            ranks.receive(rank + reach, &mut theirs);
            own = join(own, theirs);
        }
        reach *= 2;
    }
    length = [own.len() as f64];
    if rank > 0 {
        ranks.send(rank - reach, &length);
        ranks.send(rank - reach, &own);
    }
    ranks.broadcast(&mut length);
    own.resize(length[0] as usize, 0.0);
    ranks.broadcast(&mut own);
    own
}

/// Every rank's list, one after another.
pub(crate) fn concatenate(ranks: &dyn Communicator, own: Vec<f64>) -> Vec<f64> {
    merge(ranks, own, &|earlier, later| [earlier, later].concat())
}

/// This rank's result for its `count` sequences, unless any rank has an error: then the first, on all of them.
pub(crate) fn agree<T>(ranks: &dyn Communicator, count: usize, result: Result<T>) -> Result<T> {
    if ranks.size() == 1 {
        return result;
    }
    let mut has_failed = [f64::from(result.is_err())];
    ranks.sum(&mut has_failed);
    if has_failed[0] == 0.0 {
        return result;
    }
    let first = place(ranks, count).0.start;
    let own = result.err().map(|error| Error { sequence: error.sequence.map(|sequence| first + sequence), ..error });
    Err(unpack(&concatenate(ranks, own.map_or_else(Vec::new, pack))))
}

/// The kinds of error that data can cause, with the two numbers that some have.
fn kinds(one: usize, other: usize) -> [ErrorKind; 10] {
    use ErrorKind::*;
    let (length, room) = (WrongLength { expected: one, found: other }, WorkspaceTooSmall { needed: one, found: other });
    [
        Impossible,
        NoEnd,
        InvalidSignal,
        InvalidState,
        InvalidObservation,
        InvalidLikelihood,
        length,
        room,
        CannotSample,
        OutOfMemory,
    ]
}

fn pack(error: Error) -> Vec<f64> {
    let (one, other) = match error.kind {
        ErrorKind::WrongLength { expected: one, found } | ErrorKind::WorkspaceTooSmall { needed: one, found } => {
            (one, found)
        }
        _ => (0, 0),
    };
    let kind = kinds(one, other).iter().position(|&kind| kind == error.kind);
    [kind, Some(one), Some(other), error.step, error.sequence].map(|part| part.map_or(-1.0, |part| part as f64)).into()
}

fn unpack(packed: &[f64]) -> Error {
    let [kind, one, other, step, sequence] =
        core::array::from_fn(|at| (packed[at] >= 0.0).then_some(packed[at] as usize));
    Error { kind: kinds(one.unwrap_or(0), other.unwrap_or(0))[kind.unwrap_or(0)], step, sequence }
}
