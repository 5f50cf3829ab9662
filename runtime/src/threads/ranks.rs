//! The processes that share one job, and the few things that they do together.

use alloc::vec;
use alloc::vec::Vec;

/// Joins the processes, or ranks, of one job. Every rank must make the same calls of the library, in the same order.
///
/// Its methods are only called from the thread that called the library. A transport that fails should end the job.
pub trait Communicator: Send + Sync {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// The number of processes.
    fn size(&self) -> usize;

    /// The number of processes that share this machine's memory, this one included.
    fn neighbours(&self) -> usize {
        1
    }

    /// Starts the transfers, runs `meanwhile` once, and returns when they are all complete.
    ///
    /// Each list names another rank at most once. The messages between two ranks arrive in order, and each is as long
    /// as the slice that receives it. Only the ranks that are named take part.
    fn exchange(&self, sends: &[(usize, &[f64])], receives: &mut [(usize, &mut [f64])], meanwhile: &mut dyn FnMut());
}

/// The communicator of a job that has one process.
#[derive(Clone, Copy, Debug, Default)]
pub struct Alone;

impl Communicator for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn exchange(&self, _: &[(usize, &[f64])], _: &mut [(usize, &mut [f64])], meanwhile: &mut dyn FnMut()) {
        meanwhile();
    }
}

impl dyn Communicator + '_ {
    /// Sends `values` to another rank.
    pub fn send(&self, to: usize, values: &[f64]) {
        self.exchange(&[(to, values)], &mut [], &mut || {});
    }

    /// Fills `values` from another rank.
    pub fn receive(&self, from: usize, values: &mut [f64]) {
        self.exchange(&[], &mut [(from, values)], &mut || {});
    }

    /// Gives every rank the values of rank 0.
    pub fn broadcast(&self, values: &mut [f64]) {
        let (rank, size) = (self.rank(), self.size());
        let reach = if rank == 0 { size.next_power_of_two() } else { 1 << rank.trailing_zeros() };
        if rank > 0 {
            self.receive(rank - reach, values);
        }
        let children = (0..reach.trailing_zeros()).rev().map(|bit| rank + (1 << bit));
        children.filter(|&child| child < size).for_each(|child| self.send(child, values));
    }

    /// Combines the ranks' values entry by entry, up a fixed tree, so that all of them get the same bits on every run.
    pub fn reduce(&self, values: &mut [f64], combine: fn(f64, f64) -> f64) {
        let (rank, size, mut theirs, mut reach) = (self.rank(), self.size(), Vec::new(), 1);
        while reach < size && rank & reach == 0 {
            if rank + reach < size {
                theirs.resize(values.len(), 0.0);
                self.receive(rank + reach, &mut theirs);
                values.iter_mut().zip(&theirs).for_each(|(mine, &theirs)| *mine = combine(*mine, theirs));
            }
            reach *= 2;
        }
        if rank > 0 {
            self.send(rank - reach, values);
        }
        self.broadcast(values);
    }

    /// Replaces each of `values` by its sum over the ranks.
    pub fn sum(&self, values: &mut [f64]) {
        self.reduce(values, |left, right| left + right);
    }

    /// Each rank's value, in the order of the ranks.
    #[must_use]
    pub fn gather(&self, value: f64) -> Vec<f64> {
        let mut values = vec![0.0; self.size()];
        values[self.rank()] = value;
        self.sum(&mut values);
        values
    }
}
