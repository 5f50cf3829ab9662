//! The order in which a sweep visits rows and columns.
//!
//! One sweep carries probability along any number of moves that go its way, and along just one that goes against it.
//! So of a few orders, it takes the one with the least flow against it, in a rough model of one group alone.

use super::LANES;
use super::layout::Layout;
use super::terms::Terms;
use crate::chain::numeric::{Band, Moves};
use crate::sorting::{ranks, sort_by};
use alloc::vec;
use alloc::vec::Vec;

/// An earlier order, which keeps neighbours closer in memory, gives way only to one that is this much better.
const PREFERENCE: f64 = 0.9;

/// What spread tiles must gain. They make poor use of the cache, and are seldom empty in a transient solve.
const SPREAD_COST: f64 = 2.0;

/// Up to [`LANES`] rows of one block, which are swept at once.
pub struct Members {
    pub block: usize,
    pub rows: Vec<u32>,
}

/// Tiles, in the order of a sweep.
#[derive(Default)]
pub struct Tiling {
    pub tiles: Vec<Members>,
    /// Whether a tile's rows lie far apart in the order, each lane working down a stretch of its own. Rows that are
    /// neighbours share more of the cache, but a move between two of one tile goes against the sweep.
    pub is_spread: bool,
}

pub fn tiles(layout: &Layout, terms: &Terms, blocks: &[Vec<u32>], start: usize) -> Tiling {
    let cut = |places: &[u32], is_spread: bool| {
        let mut tiles = Vec::new();
        for (block, rows) in blocks.iter().enumerate() {
            let (mut rows, count) = (rows.clone(), rows.len().div_ceil(LANES));
            sort_by(&mut rows, |&row| places[row as usize].into());
            let spread = |tile: usize| rows[tile..].iter().step_by(count).copied().collect();
            let members = |(tile, close): (usize, &[u32])| if is_spread { spread(tile) } else { close.into() };
            tiles.extend(rows.chunks(LANES).enumerate().map(members).map(|rows| Members { block, rows }));
        }
        sort_by(&mut tiles, |tile| places[tile.rows[if is_spread { 0 } else { tile.rows.len() / 2 }] as usize].into());
        Tiling { tiles, is_spread }
    };
    if layout.order.is_lexical {
        let mut rows =
            Vec::from_iter(blocks.iter().enumerate().flat_map(|it| it.1.iter().map(move |&row| (row, it.0))));
        sort_by(&mut rows, |row| row.0.into());
        let runs = rows.chunk_by(|a, b| a.1 == b.1).flat_map(|run| run.chunks(LANES));
        let tiles = runs.map(|run| Members { block: run[0].1, rows: run.iter().map(|row| row.0).collect() });
        return Tiling { tiles: tiles.collect(), is_spread: false };
    }
    let chain = Moves::from_rows((0..layout.rows.len()).map(|row| {
        let columns = layout.width(row) as f64;
        terms.leaving(row).iter().map(move |it| (it.target as usize, it.rate * terms.factor(it).total / columns))
    }));
    let weights = weights(&chain, layout.states);
    let orders = orders(&chain, start);
    let candidates = [false, true].into_iter().flat_map(|is_spread| orders.iter().map(move |it| cut(it, is_spread)));
    best(candidates, |Tiling { tiles, is_spread }| {
        let mut turns = vec![0; chain.states()];
        (0..).zip(tiles).for_each(|(turn, tile)| tile.rows.iter().for_each(|&row| turns[row as usize] = turn));
        against(&chain, &weights, &turns) * if *is_spread { SPREAD_COST } else { 1.0 }
    })
}

/// The place of each right state in a sweep.
pub fn columns(layout: &Layout, terms: &Terms, start: usize) -> Vec<u32> {
    if layout.order.is_lexical {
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
    let weights = weights(&chain, layout.states);
    best(orders(&chain, start).into_iter(), |places| against(&inner, &weights, places))
}

/// The long run if that takes no more than `effort`, and otherwise a rough one.
fn weights(chain: &Moves, effort: usize) -> Vec<f64> {
    let moves = || (0..chain.states()).flat_map(|source| chain.row(source).map(move |it| (source, it.0, it.1)));
    let band = Band::new(chain.states(), &Vec::from_iter(moves().map(|it| (it.1 as u32, it.0 as u32))));
    if let Some(exact) = (band.cost <= 2 * effort).then(|| band.balance(moves().map(|it| it.2), &|_| true)).flatten() {
        return exact.shares;
    }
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
    let by = |key: &dyn Fn(usize) -> u64| ranks(chain.states(), key);
    let distance = |state: usize| u64::from(distances[state]);
    [by(&|_| 0), by(&|state| !(state as u64)), by(&distance), by(&|state| distance(state) % 2)]
}

fn best<T: Default>(candidates: impl Iterator<Item = T>, cost: impl Fn(&T) -> f64) -> T {
    let costed = candidates.map(|candidate| (cost(&candidate), candidate));
    costed
        .reduce(|best, next| if next.0 < PREFERENCE * best.0 { next } else { best })
        .map(|best| best.1)
        .unwrap_or_default()
}
