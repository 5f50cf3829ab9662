//! How a product or a sweep goes through the tiles: in steps, each with a piece for every thread of every rank.
//!
//! The rows that a step needs from other ranks travel while the step before it is computed. In a sweep, each thread
//! reads the vector and writes its piece aside, and the pieces are then put in place. So a sweep needs no second
//! vector, and sees the newest values of everything but the other pieces of the same step.

use super::kernel::{Job, Relaxation, Rows, Scratch, Sweep};
use super::shares::{Share, Shares};
use super::terms::Terms;
use super::{Plan, Tile};
use crate::chain::numeric::vectors;
use crate::sorting::sort_by;
use crate::threads;
use alloc::vec;
use alloc::vec::Vec;
use core::mem::take;
use core::ops::{Deref, Range};

/// The states of a piece: enough to be worth a step, and few enough to stay in the cache.
const PIECE: usize = 1 << 15;

#[derive(Default)]
struct Step {
    /// For each thread, the index of its piece.
    pieces: Vec<usize>,
    /// By rank, the parts of this rank's vector that it needs.
    sends: Vec<(usize, Vec<Range<usize>>)>,
    /// By rank, the number of values that come from it.
    receives: Vec<(usize, usize)>,
}

pub struct Schedule {
    /// This rank's, in order.
    pieces: Vec<Share>,
    steps: Vec<Step>,
}

/// The buffers that products and sweeps need besides their vectors.
#[derive(Default)]
pub struct Workspace {
    workers: Vec<Worker>,
    post: Post,
}

#[derive(Default)]
struct Worker {
    scratch: Scratch,
    piece: Vec<f64>,
    swept: Swept,
}

#[derive(Default)]
struct Post {
    outgoing: Vec<f64>,
    incoming: Vec<f64>,
    /// The other ranks' rows that the current step reads.
    received: Vec<f64>,
}

/// The sum of a vector after a sweep, and of the sizes of the changes.
#[derive(Clone, Copy, Default)]
pub struct Swept {
    pub sum: f64,
    pub change: f64,
}

/// One tile of a product, not yet worked out.
pub struct Pending<'a> {
    plan: &'a Plan,
    /// Its index among all the tiles.
    pub tile: usize,
    rows: Rows<'a>,
    scratch: &'a mut Scratch,
}

/// What is done with a tile, given its part of each written vector. It returns any number.
pub type TileWork<'a> = dyn Fn(Pending<'_>, &mut [&mut [f64]]) -> f64 + Sync + 'a;

impl Schedule {
    /// Also tells the links of this rank's tiles where their rows will be held. The threads take neighbouring
    /// pieces, which keeps a sweep close to its order, or if `are_apart` each goes through a run of its own.
    pub(super) fn new(shares: &Shares, tiles: &mut [Tile], terms: &Terms, are_apart: bool) -> Schedule {
        let (me, threads, ranks) = (shares.ranks().rank(), shares.threads(), shares.ranks().size());
        // Pieces of one tile each could not be made even.
        let count = (shares.longest() / PIECE).min(tiles.len() / ranks / 2).div_ceil(threads).max(1);
        let piece = |step, thread| if are_apart { thread * count + step } else { step * threads + thread };
        let step = |step| Step { pieces: (0..threads).map(|thread| piece(step, thread)).collect(), ..Step::default() };
        let mut steps: Vec<Step> = (0..count).map(step).collect();
        for rank in 0..ranks {
            let (pieces, own) = (Share::cut(tiles, shares.tiles_of(rank), count * threads), shares.states_of(rank));
            for step in &mut steps {
                let span = Vec::from_iter(step.pieces.iter().flat_map(|&piece| pieces[piece].tiles.clone()));
                let needed = foreign_rows(tiles, &span, terms, &own);
                let held_by = |rank: usize| {
                    let before = |state: usize| needed.partition_point(|row| row.start < state);
                    &needed[before(shares.states_of(rank).start)..before(shares.states_of(rank).end)]
                };
                if rank != me {
                    let first = shares.states().start;
                    let rows = Vec::from_iter(held_by(me).iter().map(|row| row.start - first..row.end - first));
                    step.sends.extend((!rows.is_empty()).then_some((rank, rows)));
                    continue;
                }
                let from = |rank| (rank, held_by(rank).iter().map(Range::len).sum());
                step.receives = (0..ranks).map(from).filter(|receive| receive.1 > 0).collect();
                // They are held after the end of the rank's own vector.
                let mut places = vec![own.len()];
                needed.iter().for_each(|row| places.push(places[places.len() - 1] + row.len()));
                for tile in span {
                    let Tile { straight, scattered, .. } = &mut tiles[tile];
                    for link in straight.iter_mut().chain(scattered) {
                        let found = needed.binary_search_by_key(&link.source, |row| row.start);
                        link.held = found.map_or_else(|_| link.source - own.start, |at| places[at]);
                    }
                }
            }
        }
        Schedule { pieces: Share::cut(tiles, shares.tiles_of(me), count * threads), steps }
    }
}

/// The rows outside `own` that some tiles read, in order.
fn foreign_rows(tiles: &[Tile], span: &[usize], terms: &Terms, own: &Range<usize>) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    for &tile in span {
        for link in tiles[tile].links().filter(|link| !own.contains(&link.source)) {
            rows.push(link.source..link.source + terms.factors[link.factor as usize].matrix.sources);
        }
    }
    sort_by(&mut rows, |row| row.start as u64);
    rows.dedup();
    rows
}

impl Pending<'_> {
    /// `output = keep · input + scale · input Q`.
    pub fn multiply(self, keep: f64, scale: f64, output: &mut [f64]) {
        self.run(Job::Product { keep, scale }, output);
    }

    fn run(self, job: Job<'_>, output: &mut [f64]) {
        self.plan.work(job, &self.plan.tiles[self.tile], self.rows, self.scratch, output);
    }
}

impl Plan {
    /// Calls `compute` for each step, with the rows that it needs from other ranks.
    fn stepwise<V: Deref<Target = [f64]>>(
        &self,
        post: &mut Post,
        vector: &mut V,
        compute: &mut dyn FnMut(usize, &mut V, &[f64]),
    ) {
        let Post { outgoing, incoming, received } = post;
        let idle = Step::default();
        for (index, next) in self.schedule.steps.iter().chain([&idle]).enumerate() {
            outgoing.clear();
            next.sends.iter().flat_map(|send| &send.1).for_each(|row| outgoing.extend_from_slice(&vector[row.clone()]));
            let mut unsent = &outgoing[..];
            let sends = Vec::from_iter(next.sends.iter().map(|(rank, rows)| {
                (*rank, unsent.split_off(..rows.iter().map(Range::len).sum()).unwrap_or_default())
            }));
            let mut room = vectors::room(incoming, next.receives.iter().map(|receive| receive.1).sum(), 0.0);
            let receives =
                next.receives.iter().map(|&(rank, len)| (rank, room.split_off_mut(..len).unwrap_or_default()));
            self.shares.ranks().exchange(&sends, &mut Vec::from_iter(receives), &mut || {
                index.checked_sub(1).into_iter().for_each(|step| compute(step, vector, received));
            });
            core::mem::swap(incoming, received);
        }
    }

    /// Hands each of this rank's tiles of a product with `input` to `work`, and gives its results by tile.
    pub fn for_each_tile(
        &self,
        space: &mut Workspace,
        mut input: &[f64],
        written: &mut [&mut [f64]],
        work: &TileWork<'_>,
    ) -> Vec<f64> {
        let (steps, threads) = (&self.schedule.steps, self.shares.threads());
        space.workers.resize_with(threads, Worker::default);
        let mut results = vec![0.0; self.tiles.len()];
        let mut unseen = &mut results[self.shares.tiles_of(self.shares.ranks().rank())];
        let mut unwritten: Vec<&mut [f64]> = written.iter_mut().map(|vector| &mut **vector).collect();
        let mut pieces = Vec::from_iter(self.schedule.pieces.iter().map(|piece| {
            let parts = unwritten.iter_mut().map(|rest| rest.split_off_mut(..piece.states.len()).unwrap_or_default());
            Some((piece, Vec::from_iter(parts), unseen.split_off_mut(..piece.tiles.len()).unwrap_or_default()))
        }));
        let mut jobs = Vec::from_iter(space.workers.iter_mut().map(|worker| (worker, Vec::new())));
        self.stepwise(&mut space.post, &mut input, &mut |step, input, received| {
            steps[step].pieces.iter().zip(&mut jobs).for_each(|(&piece, job)| job.1.extend(pieces[piece].take()));
            // With nothing to receive, the threads need not wait for each other between steps.
            if self.shares.ranks().size() == 1 && step + 1 < steps.len() {
                return;
            }
            let rows = Rows { old: input, received, new: &[], first: 0 };
            threads::in_step(&mut jobs, |_, (worker, pieces)| {
                let mut own = Vec::new();
                for (piece, mut parts, results) in take(pieces) {
                    for (tile, result) in piece.tiles.clone().zip(results) {
                        let len = self.tiles[tile].len();
                        own.clear();
                        own.extend(parts.iter_mut().map(|rest| rest.split_off_mut(..len).unwrap_or_default()));
                        *result = work(Pending { plan: self, tile, rows, scratch: &mut worker.scratch }, &mut own);
                    }
                }
            });
        });
        results
    }

    /// `output = input Q`.
    pub fn multiply(&self, space: &mut Workspace, input: &[f64], output: &mut [f64]) {
        self.for_each_tile(space, input, &mut [output], &|pending, written| {
            pending.multiply(0.0, 1.0, written[0]);
            0.0
        });
    }

    /// One sweep, in place. Unless it is successive, it keeps the old values in `spare`.
    pub fn sweep(
        &self,
        space: &mut Workspace,
        sweep: Sweep<'_>,
        mut vector: &mut [f64],
        spare: &mut Vec<f64>,
    ) -> Swept {
        if !matches!(sweep.relaxation, Relaxation::Successive(_)) {
            let spare = vectors::room(spare, vector.len(), 0.0);
            self.for_each_tile(space, vector, &mut [spare], &|pending, written| {
                pending.run(Job::Sweep(sweep), written[0]);
                0.0
            });
            let [sum, change] =
                self.shares.run([vector], |share, [part]| vectors::replace(part, &spare[share.states.clone()]));
            return Swept { sum, change };
        }
        let Workspace { workers, post } = space;
        workers.resize_with(self.shares.threads(), Worker::default);
        workers.iter_mut().for_each(|worker| worker.swept = Swept::default());
        self.stepwise(post, &mut vector, &mut |step, vector, received| {
            let pieces = Vec::from_iter(self.schedule.steps[step].pieces.iter().map(|&it| &self.schedule.pieces[it]));
            let old = &**vector;
            threads::in_step(workers, |index, Worker { scratch, piece, .. }| {
                let Share { tiles, states } = pieces[index];
                let (piece, mut written) = (vectors::room(piece, states.len(), 0.0), 0);
                for tile in &self.tiles[tiles.clone()] {
                    let (new, rest) = piece.split_at_mut(written);
                    let rows = Rows { old, received, new, first: states.start };
                    self.work(Job::Sweep(sweep), tile, rows, scratch, &mut rest[..tile.len()]);
                    written += tile.len();
                }
            });
            let (mut rest, mut passed) = (&mut vector[..], 0);
            let parts = pieces.iter().map(|Share { states, .. }| {
                let through = rest.split_off_mut(..states.end - passed).unwrap_or_default();
                &mut through[states.start - core::mem::replace(&mut passed, states.end)..]
            });
            threads::in_step(&mut Vec::from_iter(workers.iter_mut().zip(parts)), |_, (worker, part)| {
                let [sum, change] = vectors::replace(part, &worker.piece[..part.len()]);
                worker.swept = Swept { sum: worker.swept.sum + sum, change: worker.swept.change + change };
            });
        });
        let mut sums = workers.iter().fold([0.0; 2], |sums, it| [sums[0] + it.swept.sum, sums[1] + it.swept.change]);
        self.shares.ranks().sum(&mut sums);
        Swept { sum: sums[0], change: sums[1] }
    }
}
