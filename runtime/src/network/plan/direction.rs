//! The order in which a sweep visits rows and columns.
//!
//! One sweep carries probability along any number of moves that go its way, and along just one that goes against it.
//! So of a few orders, it takes the one with the least flow against it, in a rough model of one group alone.

use super::LANES;
use super::layout::{Layout, SMALL};
use super::terms::Terms;
use crate::chain::numeric::Moves;
use alloc::vec;
use alloc::vec::Vec;

/// An earlier order, which keeps neighbours closer in memory, gives way only to one that is this much better.
const PREFERENCE: f64 = 0.9;

/// Up to [`LANES`] rows of one block, which are swept at once.
pub struct Members {
    pub block: usize,
    pub rows: Vec<u32>,
}

/// The rows of each block, as tiles in the order of a sweep.
pub fn tiles(layout: &Layout, terms: &Terms, blocks: &[Vec<u32>], start: usize) -> Vec<Members> {
    let cut = |places: &[u32]| {
        let mut tiles = Vec::new();
        for (block, rows) in blocks.iter().enumerate() {
            let mut rows = rows.clone();
            rows.sort_by_key(|&row| places[row as usize]);
            tiles.extend(rows.chunks(LANES).map(|rows| Members { block, rows: rows.into() }));
        }
        tiles.sort_by_key(|tile| places[tile.rows[tile.rows.len() / 2] as usize]);
        tiles
    };
    if layout.states <= SMALL {
        let mut rows =
            Vec::from_iter(blocks.iter().enumerate().flat_map(|it| it.1.iter().map(move |&row| (row, it.0))));
        rows.sort_unstable();
        let runs = rows.chunk_by(|a, b| a.1 == b.1).flat_map(|run| run.chunks(LANES));
        return runs.map(|run| Members { block: run[0].1, rows: run.iter().map(|row| row.0).collect() }).collect();
    }
    let chain = Moves::from_rows((0..layout.rows.len()).map(|row| {
        let columns = layout.width(row) as f64;
        terms.leaving(row).iter().map(move |it| (it.target as usize, it.rate * terms.factor(it).total / columns))
    }));
    let weights = weights(&chain);
    best(orders(&chain, start).iter().map(|places| cut(places)), |tiles| {
        let mut turns = vec![0; chain.states()];
        (0..).zip(tiles).for_each(|(turn, tile)| tile.rows.iter().for_each(|&row| turns[row as usize] = turn));
        against(&chain, &weights, &turns)
    })
}

/// The place of each right state in a sweep.
pub fn columns(layout: &Layout, terms: &Terms, start: usize) -> Vec<u32> {
    if layout.states <= SMALL {
        return Vec::from_iter(0..layout.right.len as u32);
    }
    // For each factor, its rates over all the rows, and over those that it leaves as they are.
    let mut rates = vec![[0.0; 2]; terms.factors.len()];
    for term in &terms.all {
        rates[term.factor as usize][0] += term.rate;
        rates[term.factor as usize][1] += if term.source == term.target { term.rate } else { 0.0 };
    }
    let (mut rows, mut counts) = (vec![0.0; layout.columns.len()], vec![0.0; layout.right.len]);
    layout.rows.iter().for_each(|row| rows[row.columns] += 1.0);
    for (list, rows) in layout.columns.iter().zip(rows) {
        list.states.iter().for_each(|&state| counts[state as usize] += rows);
    }
    let [chain, inner] = [0, 1].map(|kind| {
        let mut moves = vec![Vec::new(); layout.right.len];
        for (factor, rates) in terms.factors.iter().zip(&rates).filter(|it| it.0.is_moving && it.1[kind] > 0.0) {
            let (sources, targets) = (&layout.columns[factor.from].states, &layout.columns[factor.to].states);
            factor.for_each(|source, target, value| {
                let source = sources[source] as usize;
                moves[source].push((targets[target] as usize, rates[kind] * value / counts[source]));
            });
        }
        Moves::from_rows(moves)
    });
    let weights = weights(&chain);
    best(orders(&chain, start).into_iter(), |places| against(&inner, &weights, places))
}

/// Roughly the long run.
fn weights(chain: &Moves) -> Vec<f64> {
    let (entering, mut weights) = (chain.transposed(), vec![1.0; chain.states()]);
    let exits: Vec<f64> = (0..chain.states()).map(|state| chain.exit(state)).collect();
    for _ in 0..4 {
        for state in (0..chain.states()).chain((0..chain.states()).rev()).filter(|&state| exits[state] > 0.0) {
            weights[state] = 0.2 * weights[state] + 0.8 * entering.weigh(state, &weights) / exits[state];
        }
    }
    weights
}

/// The flow that does not go to a later place.
fn against(chain: &Moves, weights: &[f64], places: &[u32]) -> f64 {
    let back = |state: usize| chain.row(state).filter(|it| places[it.0] <= places[state]).map(|it| it.1).sum::<f64>();
    weights.iter().enumerate().map(|(state, weight)| weight * back(state)).sum()
}

/// The states' places: in order, in reverse, by distance from the start, or with even distances before odd ones.
fn orders(chain: &Moves, start: usize) -> [Vec<u32>; 4] {
    let (mut distances, mut queue, mut next) = (vec![u32::MAX; chain.states()], vec![start], 0);
    distances[start] = 0;
    while let Some(&state) = queue.get(next) {
        for (target, _) in chain.row(state) {
            if distances[target] == u32::MAX {
                distances[target] = distances[state] + 1;
                queue.push(target);
            }
        }
        next += 1;
    }
    let keys: [&dyn Fn(usize) -> u32; 4] =
        [&|_| 0, &|state| !(state as u32), &|state| distances[state], &|state| distances[state] % 2];
    keys.map(|key| {
        let (mut order, mut places) = (Vec::from_iter(0..chain.states()), vec![0; chain.states()]);
        order.sort_by_key(|&state| key(state));
        (0..).zip(order).for_each(|(place, state)| places[state] = place);
        places
    })
}

fn best<T>(candidates: impl Iterator<Item = Vec<T>>, cost: impl Fn(&[T]) -> f64) -> Vec<T> {
    let costed = candidates.map(|candidate| (cost(&candidate), candidate));
    costed
        .reduce(|best, next| if next.0 < PREFERENCE * best.0 { next } else { best })
        .map(|best| best.1)
        .unwrap_or_default()
}
