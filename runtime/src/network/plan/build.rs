//! Cuts the terms into tiles of rows that can be worked on in SIMD lanes.

use super::direction::{self, Members, Tiling};
use super::layout::Layout;
use super::matrix::Entering;
use super::schedule::Schedule;
use super::shares::{Shares, Team};
use super::terms::{Term, Terms};
use super::{Inner, LANES, Link, Plan, Tile};
use crate::network::error::{Error, Result};
use crate::network::meter::Meter;
use crate::network::order::Order;
use crate::network::space::Space;
use crate::network::symbolic::Symbols;
use crate::network::symbolic::action::Action;
use crate::sorting::{pair, sort_by, sort_distinct, sort_lexically, sum_repeats};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

/// What a column of a tile costs before any inner term, in entries of those.
const COLUMN_COST: usize = 12;

impl Plan {
    pub fn new(
        symbols: &mut Symbols,
        meter: &mut Meter,
        (space, order): (&Space, Order),
        rules: &[Action],
        team: Team,
    ) -> Result<Plan> {
        meter.stage = "planning";
        let mut layout = Layout::new(symbols, meter, space, order)?;
        let mut terms = Terms::new(symbols, meter, &layout, rules)?;
        let (blocks, factors): (Vec<_>, Vec<_>) = blocks(&layout, &terms).into_iter().unzip();
        let start = symbols.sets.member(space.start);
        let (left, right) = start.split_at(layout.split());
        let Tiling { tiles: members, is_spread } =
            direction::tiles(&layout, &terms, &blocks, layout.left.find(left).unwrap_or(0));
        let places = direction::columns(&layout, &terms, layout.right.find(right).unwrap_or(0));
        layout.arrange(members.iter().map(|tile| tile.rows.clone()));

        let (mut inner, mut common, mut bytes) = (Vec::new(), Vec::new(), 0);
        let exits: Vec<_> = (0..layout.rows.len()).map(|row| exits(&terms, row)).collect();
        for (rows, factors) in blocks.iter().zip(factors) {
            let states = &layout.columns[layout.rows[rows[0] as usize].columns].states;
            let block = Inner::new(&terms, factors, states.iter().map(|&state| places[state as usize]).collect());
            bytes += 8 * block.entering.len() + 16 * states.len();
            meter.reserve(layout.size(), bytes as f64)?;
            inner.push(block);
            common.push(common_exits(&mut terms, &exits, rows, states.len()));
        }
        let mut entering = vec![Vec::new(); layout.rows.len()];
        terms.all.iter().filter(|it| it.source != it.target).for_each(|it| entering[it.target as usize].push(*it));
        let cutter = Cutter { layout: &layout, terms: &terms, inner: &inner, entering, exits, common };
        let mut tiles: Vec<Tile> = members.iter().map(|members| cutter.tile(members)).collect();

        let peaks: Vec<f64> = terms.profiles.iter().map(|it| it.iter().copied().fold(0.0, f64::max)).collect();
        let bound = |tile: &Tile, lane: usize| tile.exits.iter().map(|it| peaks[it.0] * it.1[lane]).sum::<f64>();
        let bounds = || tiles.iter().flat_map(|tile| (0..tile.rows).map(move |lane| bound(tile, lane)));
        if !bounds().all(f64::is_finite) {
            return Err(Error::overflowing_rates());
        }
        let exit_bound = bounds().fold(0.0, f64::max);
        let entries = terms.all.iter().map(|term| terms.factor(term).matrix.entering.len()).sum();
        let slowest = terms.all.iter().map(|it| it.rate * terms.factor(it).least).fold(f64::INFINITY, f64::min);
        let shares = Shares::new(team, &tiles);
        let schedule = Schedule::new(&shares, &mut tiles, &terms, is_spread);
        Ok(Plan { layout: Arc::new(layout), shares, schedule, tiles, inner, terms, entries, slowest, exit_bound })
    }
}

/// Sets of rows with the same columns, each with the factors of its inner terms. Rows with different factors are kept
/// apart, unless filling the lanes is worth working on factors that some rows lack.
fn blocks(layout: &Layout, terms: &Terms) -> Vec<(Vec<u32>, Vec<u32>)> {
    let factors = |row: u32| terms.inner(row as usize).iter().map(|term| term.factor);
    let mut rows = Vec::from_iter(0..layout.rows.len() as u32);
    sort_lexically(&mut rows, &|row, at| match at.checked_sub(1) {
        None => Some(layout.rows[row as usize].columns as u32),
        Some(at) => terms.inner(row as usize).get(at).map(|term| term.factor),
    });
    let (mut blocks, columns) = (Vec::new(), |row: u32| layout.rows[row as usize].columns);
    for rows in rows.chunk_by(|&a, &b| columns(a) == columns(b)) {
        let list = &layout.columns[columns(rows[0])];
        let cost = |(rows, factors): &(Vec<u32>, Vec<u32>)| {
            let entries = factors.iter().map(|&factor| terms.factors[factor as usize].matrix.entering.len());
            rows.len().div_ceil(LANES) * (COLUMN_COST * list.states.len() + entries.sum::<usize>())
        };
        let first = blocks.len();
        for kind in rows.chunk_by(|&a, &b| factors(a).eq(factors(b))) {
            let block = (kind.to_vec(), Vec::from_iter(factors(kind[0])));
            let joined = blocks[first..].last().map(|last: &(Vec<u32>, Vec<u32>)| {
                let mut factors = [&last.1[..], &block.1].concat();
                sort_distinct(&mut factors);
                (cost(last) + cost(&block), ([&last.0[..], &block.0].concat(), factors))
            });
            match joined.filter(|(apart, joined)| cost(joined) <= *apart) {
                Some((_, joined)) => *blocks.last_mut().expect("it was joined to that one") = joined,
                None => blocks.push(block),
            }
        }
    }
    blocks
}

/// By profile, in order, its factor in a row's rates of leaving.
type Exits = Vec<(usize, f64)>;

fn exits(terms: &Terms, row: usize) -> Exits {
    let mut exits: Exits = terms.leaving(row).iter().map(|term| (terms.factor(term).profile, term.rate)).collect();
    sum_repeats(&mut exits);
    exits
}

/// The profiles that have the same factor in every row of a block, and a new one that stands for them all.
fn common_exits(terms: &mut Terms, exits: &[Exits], rows: &[u32], columns: usize) -> (Vec<usize>, usize) {
    let (mut shared, mut sum) = (Vec::new(), vec![0.0; columns]);
    for exit in &exits[rows[0] as usize] {
        if rows.iter().all(|&row| exits[row as usize].contains(exit)) {
            shared.push(exit.0);
            sum.iter_mut().zip(&terms.profiles[exit.0]).for_each(|(sum, value)| *sum += exit.1 * value);
        }
    }
    terms.profiles.push(sum);
    (shared, terms.profiles.len() - 1)
}

impl Inner {
    /// `places` says when a sweep is to visit each column.
    fn new(terms: &Terms, factors: Vec<u32>, places: Vec<u32>) -> Inner {
        let (mut known, mut slots, mut entries) = (hashbrown::HashMap::new(), Vec::new(), Vec::new());
        for (target, &place) in places.iter().enumerate() {
            let before = entries.len();
            for (term, &factor) in factors.iter().enumerate() {
                for &(source, value) in terms.factors[factor as usize].matrix.entering.column(target) {
                    let slot = *known.entry((term, value.to_bits())).or_insert_with(|| {
                        slots.push((term, value));
                        slots.len() as u32 - 1
                    });
                    entries.push((target as u32, source, slot));
                }
            }
            // A sweep has just written the columns before this one, so they are read last.
            sort_by(&mut entries[before..], |entry| places[entry.1 as usize].wrapping_sub(place).into());
        }
        let mut order = Vec::from_iter(0..places.len() as u32);
        sort_by(&mut order, |&column| places[column as usize].into());
        Inner { entering: Entering::new(places.len(), entries.into_iter()), slots, factors, order }
    }
}

struct Cutter<'a> {
    layout: &'a Layout,
    terms: &'a Terms,
    inner: &'a [Inner],
    /// By row, the terms that enter it from another.
    entering: Vec<Vec<Term>>,
    exits: Vec<Exits>,
    /// By block.
    common: Vec<(Vec<usize>, usize)>,
}

impl Cutter<'_> {
    fn tile(&self, &Members { block, ref rows }: &Members) -> Tile {
        let (inner, (shared, common)) = (&self.inner[block], &self.common[block]);
        let (mut links, mut exits) = (Vec::new(), vec![(*common, [1.0; LANES])]);
        let mut factors = vec![[0.0; LANES]; inner.factors.len()];
        for (lane, row) in rows.iter().map(|&row| row as usize).enumerate() {
            for term in self.terms.inner(row) {
                factors[inner.factors.partition_point(|&factor| factor < term.factor)][lane] = term.rate;
            }
            for &(profile, factor) in self.exits[row].iter().filter(|exit| shared.binary_search(&exit.0).is_err()) {
                let at = exits.partition_point(|exit| exit.0 < profile);
                if exits[at].0 != profile {
                    exits.insert(at, (profile, [0.0; LANES]));
                }
                exits[at].1[lane] = factor;
            }
            links.extend(self.entering[row].iter().map(|term| {
                let source = self.layout.rows[term.source as usize].offset;
                Link { source, held: source, rate: term.rate, factor: term.factor, row: lane as u32 }
            }));
        }
        let matrix = |link: &Link| &self.terms.factors[link.factor as usize].matrix;
        let (first, columns) = (rows[0] as usize, self.layout.width(rows[0] as usize));
        let linked: usize = links.iter().map(|link| 80 + matrix(link).entering.len()).sum();
        let cost = COLUMN_COST * columns + inner.entering.len() + linked / LANES;
        let (mut straight, mut scattered): (Vec<_>, Vec<_>) =
            links.into_iter().partition(|it| matrix(it).runs.is_some());
        sort_by(&mut straight, |link| pair(link.row, link.factor));
        sort_by(&mut scattered, |link| link.factor.into());
        let offset = self.layout.rows[first].offset;
        Tile { block, offset, rows: rows.len(), columns, cost, factors, straight, scattered, exits }
    }
}
