//! A number for each state, looked up by the state itself.

use super::numeric::total;
use alloc::vec::Vec;
use core::fmt;
use core::ops::{Deref, Index};

/// How the values of a state type map to indices and back.
pub(super) struct Numbering<S> {
    pub state: fn(usize) -> S,
    pub index: fn(S) -> Option<usize>,
}

impl<S> Clone for Numbering<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Numbering<S> {}

/// A number for each state of a chain. Index it by a state, or use it as a slice in the order of the states.
#[derive(Clone)]
pub struct ByState<S = usize> {
    pub(super) values: Vec<f64>,
    pub(super) numbering: Numbering<S>,
}

impl<S> ByState<S> {
    /// The number for a state, if the chain has that state.
    pub fn get(&self, state: S) -> Option<f64> {
        self.values.get((self.numbering.index)(state)?).copied()
    }

    /// Each state with its number.
    pub fn entries(&self) -> impl Iterator<Item = (S, f64)> {
        self.values.iter().enumerate().map(|(index, &value)| ((self.numbering.state)(index), value))
    }

    /// The sum of the numbers, each times `value` of its state: for a distribution, the mean of `value`.
    pub fn expectation(&self, mut value: impl FnMut(S) -> f64) -> f64 {
        total(self.entries().filter(|entry| entry.1 != 0.0).map(|(state, weight)| weight * value(state)))
    }

    /// The numbers, in the order of the states.
    #[must_use]
    pub fn into_vec(self) -> Vec<f64> {
        self.values
    }
}

/// Panics if the chain has no such state, as a slice does.
impl<S> Index<S> for ByState<S> {
    type Output = f64;

    fn index(&self, state: S) -> &f64 {
        (self.numbering.index)(state).and_then(|index| self.values.get(index)).expect("not one of the chain's states")
    }
}

impl<S> Deref for ByState<S> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.values
    }
}

impl<S> PartialEq for ByState<S> {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl<S: fmt::Debug> fmt::Debug for ByState<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A precision is meant for the numbers, and would cut the names short.
        let mut map = f.debug_map();
        for (state, value) in self.entries() {
            map.entry(&format_args!("{state:?}"), &value);
        }
        map.finish()
    }
}
