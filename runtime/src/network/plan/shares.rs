//! The one way in which solvers touch vectors: each worker writes its own run of tiles, reads any, and the workers'
//! sums are added in a fixed order.

use super::Tile;
use crate::threads;
use alloc::vec::Vec;
use core::ops::Range;

/// Below this many states a worker, waking it costs more than it saves.
const MIN_STATES: usize = 1 << 14;

pub struct Share {
    pub tiles: Range<usize>,
    pub states: Range<usize>,
}

pub struct Shares(Vec<Share>);

impl Shares {
    pub(super) fn new(tiles: &[Tile], states: usize) -> Shares {
        let count = if states < 2 * MIN_STATES { 1 } else { threads::count().min(states / MIN_STATES) };
        let cut = |share: usize| {
            tiles.partition_point(|tile| (tile.offset as u64) < (states as u64 * share as u64) / count as u64)
        };
        let offset = |tile: usize| tiles.get(tile).map_or(states, |tile| tile.offset);
        let share = |tiles: Range<usize>| Share { states: offset(tiles.start)..offset(tiles.end), tiles };
        Shares((0..count).map(|index| share(cut(index)..cut(index + 1))).collect())
    }

    /// Runs `work` on each share with its part of every vector in `written`, and adds up what it returns.
    pub fn run<const N: usize, const SUMS: usize>(
        &self,
        mut written: [&mut [f64]; N],
        work: impl Fn(&Share, [&mut [f64]; N]) -> [f64; SUMS] + Sync,
    ) -> [f64; SUMS] {
        if let [only] = &self.0[..] {
            return work(only, written);
        }
        let mut jobs = Vec::from_iter(self.0.iter().map(|share| {
            let parts = written.each_mut().map(|rest| rest.split_off_mut(..share.states.len()).unwrap_or_default());
            (parts, [0.0; SUMS])
        }));
        threads::for_each(&mut jobs, |index, (parts, sums)| {
            *sums = work(&self.0[index], parts.each_mut().map(|part| &mut **part));
        });
        jobs.iter().fold([0.0; SUMS], |total, (_, sums)| core::array::from_fn(|at| total[at] + sums[at]))
    }

    /// Calls `update` for each state with its values in `written` and `read`, and adds up what it returns.
    pub fn zip<const W: usize, const R: usize, const SUMS: usize>(
        &self,
        written: [&mut [f64]; W],
        read: [&[f64]; R],
        update: impl Fn(&mut [f64; W], [f64; R]) -> [f64; SUMS] + Sync,
    ) -> [f64; SUMS] {
        self.run(written, |share, written| {
            zip(written, read.map(|it| &it[share.states.clone()]), share.states.len(), &update)
        })
    }

    pub fn sum(&self, vector: &[f64]) -> f64 {
        self.zip([], [vector], |[], [value]| [value])[0]
    }

    pub fn dot(&self, left: &[f64], right: &[f64]) -> f64 {
        self.zip([], [left, right], |[], [left, right]| [left * right])[0]
    }

    /// The sum of the absolute differences.
    pub fn distance(&self, left: &[f64], right: &[f64]) -> f64 {
        self.zip([], [left, right], |[], [left, right]| [(left - right).abs()])[0]
    }

    pub fn scale(&self, vector: &mut [f64], factor: f64) {
        self.zip([vector], [], |[value], []| {
            *value *= factor;
            []
        });
    }

    pub fn add(&self, vector: &mut [f64], factor: f64, other: &[f64]) {
        self.zip([vector], [other], |[value], [other]| {
            *value += factor * other;
            []
        });
    }
}

/// Sums are kept in lanes and by stretches, which lets the loop use SIMD and keeps rounding from building up.
fn zip<const W: usize, const R: usize, const SUMS: usize>(
    mut written: [&mut [f64]; W],
    read: [&[f64]; R],
    len: usize,
    update: &impl Fn(&mut [f64; W], [f64; R]) -> [f64; SUMS],
) -> [f64; SUMS] {
    const WIDTH: usize = 4;
    const STRETCH: usize = 1024;
    let mut totals = [crate::number::Total::ZERO; SUMS];
    for first in (0..len).step_by(STRETCH) {
        let (end, mut lanes) = (len.min(first + STRETCH), [[0.0; WIDTH]; SUMS]);
        let whole = end - (end - first) % WIDTH;
        for at in (first..whole).step_by(WIDTH) {
            step::<W, R, SUMS, WIDTH, WIDTH>(&mut written, &read, at, &mut lanes, update);
        }
        (whole..end).for_each(|at| step::<W, R, SUMS, 1, WIDTH>(&mut written, &read, at, &mut lanes, update));
        totals.iter_mut().zip(lanes).for_each(|(total, lanes)| *total += lanes.iter().sum::<f64>());
    }
    totals.map(crate::number::Total::value)
}

/// Loads `N` states' values, updates them and stores them, in that order so that no store can alias a load.
#[cfg_attr(optimized, inline(always))]
fn step<const W: usize, const R: usize, const SUMS: usize, const N: usize, const WIDTH: usize>(
    written: &mut [&mut [f64]; W],
    read: &[&[f64]; R],
    at: usize,
    lanes: &mut [[f64; WIDTH]; SUMS],
    update: &impl Fn(&mut [f64; W], [f64; R]) -> [f64; SUMS],
) {
    let (mut old, mut inputs) = ([[0.0; N]; W], [[0.0; N]; R]);
    old.iter_mut().zip(&*written).for_each(|(to, from)| to.copy_from_slice(&from[at..at + N]));
    inputs.iter_mut().zip(read).for_each(|(to, from)| to.copy_from_slice(&from[at..at + N]));
    for lane in 0..N {
        let mut values = core::array::from_fn(|index| old[index][lane]);
        let terms = update(&mut values, core::array::from_fn(|index| inputs[index][lane]));
        (0..W).for_each(|index| old[index][lane] = values[index]);
        (0..SUMS).for_each(|index| lanes[index][lane] += terms[index]);
    }
    written.iter_mut().zip(&old).for_each(|(to, from)| to[at..at + N].copy_from_slice(from));
}
