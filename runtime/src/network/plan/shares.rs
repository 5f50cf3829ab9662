//! Who holds what. Each rank has a run of tiles, and a vector is only ever that rank's part. Its threads work on
//! runs of their own, and sums are added in a fixed order.

use super::Tile;
use crate::chain::numeric::vectors;
use crate::network::options::Options;
use crate::threads;
use crate::threads::ranks::{Alone, Communicator};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

/// Below this many states a thread, waking it costs more than it saves.
const MIN_STATES: usize = 1 << 14;

/// The ranks of a solve, if there are several.
#[derive(Clone, Default)]
pub struct Team(Option<Arc<dyn Communicator>>);

impl Team {
    pub fn of(options: &Options) -> Team {
        Team(options.communicator.clone().filter(|ranks| ranks.size() > 1))
    }

    pub fn ranks(&self) -> &dyn Communicator {
        self.0.as_deref().unwrap_or(&Alone)
    }

    /// The least of the ranks' values.
    pub fn least(&self, value: f64) -> f64 {
        let mut values = [value];
        self.ranks().reduce(&mut values, f64::min);
        values[0]
    }
}

impl PartialEq for Team {
    fn eq(&self, other: &Team) -> bool {
        self.0.as_ref().map(|it| Arc::as_ptr(it).addr()) == other.0.as_ref().map(|it| Arc::as_ptr(it).addr())
    }
}

/// A run of tiles, and where its states lie in its rank's part of a vector.
#[derive(Clone)]
pub struct Share {
    pub tiles: Range<usize>,
    pub states: Range<usize>,
}

impl Share {
    /// Cuts a run of tiles into `count` of about equal cost.
    pub(super) fn cut(tiles: &[Tile], run: Range<usize>, count: usize) -> Vec<Share> {
        let total: f64 = tiles[run.clone()].iter().map(|tile| tile.cost as f64).sum();
        let (mut tile, mut state, mut spent) = (run.start, 0, 0.0);
        let share = |index: usize| {
            let (first, goal) = ((tile, state), total * index as f64 / count as f64);
            while tile < run.end && (index == count || spent + tiles[tile].cost as f64 / 2.0 <= goal) {
                (tile, state, spent) = (tile + 1, state + tiles[tile].len(), spent + tiles[tile].cost as f64);
            }
            Share { tiles: first.0..tile, states: first.1..state }
        };
        (1..=count).map(share).collect()
    }
}

/// What is done with a share, given its part of each written vector. It returns any sums.
type ShareWork<'a> = dyn Fn(&Share, &mut [&mut [f64]]) -> Vec<f64> + Sync + 'a;

pub struct Shares {
    pub team: Team,
    by_rank: Vec<Share>,
    by_thread: Vec<Share>,
}

impl Shares {
    pub(super) fn new(team: Team, tiles: &[Tile]) -> Shares {
        let by_rank = Share::cut(tiles, 0..tiles.len(), team.ranks().size());
        let mut shares = Shares { team, by_rank, by_thread: Vec::new() };
        let threads = match shares.longest() / MIN_STATES {
            ..2 => 1,
            most => most.min(shares.team.least(threads::count() as f64) as usize),
        };
        shares.by_thread = Share::cut(tiles, shares.tiles_of(shares.ranks().rank()), threads);
        shares
    }

    pub fn ranks(&self) -> &dyn Communicator {
        self.team.ranks()
    }

    /// The threads of each rank.
    pub fn threads(&self) -> usize {
        self.by_thread.len()
    }

    pub fn tiles_of(&self, rank: usize) -> Range<usize> {
        self.by_rank[rank].tiles.clone()
    }

    pub fn states_of(&self, rank: usize) -> Range<usize> {
        self.by_rank[rank].states.clone()
    }

    /// This rank's states.
    pub fn states(&self) -> Range<usize> {
        self.states_of(self.ranks().rank())
    }

    /// All of this rank's tiles, as one share.
    pub fn own(&self) -> Share {
        Share { tiles: self.tiles_of(self.ranks().rank()), states: 0..self.states().len() }
    }

    /// The most states that a rank has.
    pub fn longest(&self) -> usize {
        self.by_rank.iter().map(|share| share.states.len()).max().unwrap_or(0)
    }

    /// The place of a state in this rank's part of a vector, if it is there.
    pub fn place(&self, state: usize) -> Option<usize> {
        let own = self.states();
        own.contains(&state).then(|| state - own.start)
    }

    /// This rank's part of a whole vector.
    pub fn part(&self, mut whole: Vec<f64>) -> Vec<f64> {
        whole.truncate(self.states().end);
        whole.drain(..self.states().start);
        whole
    }

    /// The whole of a vector, for the last resorts that need it.
    pub fn whole(&self, part: &[f64]) -> Vec<f64> {
        let mut whole = vec![0.0; self.by_rank[self.by_rank.len() - 1].states.end];
        whole[self.states()].copy_from_slice(part);
        self.ranks().sum(&mut whole);
        whole
    }

    /// Runs `work` on each thread's share with its part of every written vector, and adds up the lists it returns.
    pub fn run_all(&self, written: &mut [&mut [f64]], work: &ShareWork<'_>) -> Vec<f64> {
        let mut rest: Vec<&mut [f64]> = written.iter_mut().map(|vector| &mut **vector).collect();
        let mut jobs = Vec::from_iter(self.by_thread.iter().map(|share| {
            let parts = rest.iter_mut().map(|rest| rest.split_off_mut(..share.states.len()).unwrap_or_default());
            (Vec::from_iter(parts), Vec::new())
        }));
        threads::in_step(&mut jobs, |index, (parts, sums)| *sums = work(&self.by_thread[index], parts));
        let mut sums = core::mem::take(&mut jobs[0].1);
        jobs[1..].iter().for_each(|job| vectors::add(&mut sums, 1.0, &job.1));
        if !sums.is_empty() {
            self.ranks().sum(&mut sums);
        }
        sums
    }

    /// As [`run_all`](Self::run_all), for fixed numbers of vectors and sums.
    pub fn run<const N: usize, const SUMS: usize>(
        &self,
        mut written: [&mut [f64]; N],
        work: impl Fn(&Share, [&mut [f64]; N]) -> [f64; SUMS] + Sync,
    ) -> [f64; SUMS] {
        let sums = self.run_all(&mut written, &|share, parts| {
            work(share, core::array::from_fn(|at| core::mem::take(&mut parts[at]))).into()
        });
        core::array::from_fn(|at| sums[at])
    }

    pub fn sum(&self, vector: &[f64]) -> f64 {
        self.run([], |share, []| [vectors::sum(share.of(vector))])[0]
    }

    pub fn dot(&self, left: &[f64], right: &[f64]) -> f64 {
        self.run([], |share, []| [vectors::dot(share.of(left), share.of(right))])[0]
    }

    /// The sum of the absolute differences.
    pub fn distance(&self, left: &[f64], right: &[f64]) -> f64 {
        self.run([], |share, []| [vectors::distance(share.of(left), share.of(right))])[0]
    }

    pub fn scale(&self, vector: &mut [f64], factor: f64) {
        self.change(vector, &|_, part| vectors::scale(part, factor));
    }

    pub fn add(&self, vector: &mut [f64], factor: f64, other: &[f64]) {
        self.change(vector, &|share, part| vectors::add(part, factor, share.of(other)));
    }

    pub fn copy(&self, vector: &mut [f64], other: &[f64]) {
        self.change(vector, &|share, part| part.copy_from_slice(share.of(other)));
    }

    /// Runs `work` on each thread's part of a vector.
    pub fn change(&self, vector: &mut [f64], work: &(dyn Fn(&Share, &mut [f64]) + Sync)) {
        self.run_all(&mut [vector], &|share, parts| {
            work(share, parts[0]);
            Vec::new()
        });
    }
}

impl Share {
    pub fn of<'a>(&self, vector: &'a [f64]) -> &'a [f64] {
        &vector[self.states.clone()]
    }
}
