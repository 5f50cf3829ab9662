//! The right-hand factor of a term: a small sparse matrix from one list of columns to another.

use crate::sorting::sort_by;
use alloc::vec;
use alloc::vec::Vec;

/// Compressed columns: for each target, where it is entered from and with what.
pub struct Entering<T> {
    starts: Vec<u32>,
    entries: Vec<(u32, T)>,
}

impl<T> Entering<T> {
    /// From `(target, source, value)`, in order of target.
    pub fn new(targets: usize, sorted: impl Iterator<Item = (u32, u32, T)>) -> Self {
        let mut starts = vec![0; targets + 1];
        let count = |(target, source, value): (u32, u32, T)| {
            starts[target as usize + 1] += 1;
            (source, value)
        };
        let entries = sorted.map(count).collect();
        (1..=targets).for_each(|target| starts[target] += starts[target - 1]);
        Entering { starts, entries }
    }

    #[inline(always)]
    pub fn column(&self, target: usize) -> &[(u32, T)] {
        &self.entries[self.starts[target] as usize..self.starts[target + 1] as usize]
    }

    pub fn all(&self) -> &[(u32, T)] {
        &self.entries
    }

    pub fn targets(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }
}

/// A stretch of one diagonal.
pub struct Run {
    pub source: usize,
    pub target: usize,
    pub len: usize,
    /// The factor of every entry.
    pub scale: f64,
    /// A further factor for each entry, or nothing if they are all alike.
    pub weights: Vec<f64>,
}

pub struct Matrix {
    pub sources: usize,
    pub entering: Entering<f64>,
    /// The same entries, if they lie in stretches long enough to be added as whole vectors.
    pub runs: Option<Vec<Run>>,
}

/// Target, source and value.
pub type Entry = (u32, u32, f64);

/// The most zeros in a row that a run takes in.
const MAX_GAP: u32 = 8;

impl Matrix {
    /// From entries in order, each in a place of its own.
    pub fn new(sources: usize, targets: usize, entries: &[Entry]) -> Matrix {
        let diagonal = |entry: &Entry| u64::from(entry.0) + u64::from(!entry.1);
        let mut by_diagonal = entries.to_vec();
        sort_by(&mut by_diagonal, diagonal);
        let stretches = by_diagonal.chunk_by(|a, b| diagonal(a) == diagonal(b) && b.0 - a.0 <= MAX_GAP + 1);
        let runs: Vec<Run> = stretches.map(Run::new).collect();
        // Rough cycles for one row, either way.
        let by_runs: usize = runs.iter().map(|run| 10 + run.len / 4).sum();
        let by_lanes = 40 + sources / 2 + targets / 2 + entries.len() / 3;
        let entering = Entering::new(targets, entries.iter().copied());
        Matrix { sources, entering, runs: (by_runs <= by_lanes).then_some(runs) }
    }
}

impl Run {
    fn new(entries: &[Entry]) -> Run {
        let (target, source, scale) = entries[0];
        let len = (entries[entries.len() - 1].0 - target) as usize + 1;
        let mut run = Run { source: source as usize, target: target as usize, len, scale, weights: Vec::new() };
        if len > entries.len() || entries.iter().any(|entry| entry.2 != scale) {
            (run.scale, run.weights) = (1.0, vec![0.0; len]);
            entries.iter().for_each(|entry| run.weights[(entry.0 - target) as usize] = entry.2);
        }
        run
    }
}
