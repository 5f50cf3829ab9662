//! Turns rules into a plan. Each rule is walked through each left state; what then remains of it is a right matrix.

use super::layout::{Layout, best_split};
use super::matrix::{Entering, Entry, Matrix};
use super::shares::Shares;
use super::{Inner, LANES, Lanes, Link, Plan, Tile};
use crate::network::error::{Error, Result};
use crate::network::meter::Meter;
use crate::network::space::Space;
use crate::network::symbolic::Symbols;
use crate::network::symbolic::action::Action;
use crate::network::symbolic::residual::Test;
use alloc::borrow::ToOwned;
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// A right matrix that is not 0, as a multiple of a stored one.
#[derive(Clone, Copy)]
struct Factor {
    matrix: u32,
    scale: f64,
}

/// What the rules do to one left state.
#[derive(Clone, Default)]
struct Row {
    /// The terms that move only right automata.
    inner: Vec<(u32, f64)>,
    /// The other terms that enter it: source, matrix and rate.
    entering: Vec<(u32, u32, f64)>,
    /// By profile, its factor in the rates of leaving.
    exits: BTreeMap<usize, f64>,
}

/// A matrix's shape and entries, in a form that can be hashed.
type MatrixBits = (usize, usize, Vec<(u32, u32, u64)>);

struct Builder<'a> {
    symbols: &'a mut Symbols,
    meter: &'a mut Meter,
    layout: Layout,
    states: f64,
    bytes: usize,
    /// By action, source columns, target columns, and whether the left state stays.
    factors: HashMap<(Action, usize, usize, bool), Option<Factor>>,
    known_matrices: HashMap<MatrixBits, u32>,
    matrices: Vec<Matrix>,
    /// For each matrix, the profile of its row sums and its least entry.
    summaries: Vec<(usize, f64)>,
    known_profiles: HashMap<Vec<u64>, usize>,
    profiles: Vec<Vec<f64>>,
    entries: usize,
    slowest: f64,
}

impl Plan {
    pub fn new(symbols: &mut Symbols, meter: &mut Meter, space: &Space, rules: &[Action]) -> Result<Plan> {
        meter.stage = "planning";
        let (split, listed) = best_split(&symbols.sets, space.reachable, space.levels);
        let (states, bytes) = (symbols.sets.size(space.reachable), listed * (200 + 4 * space.levels) as f64);
        meter.reserve(states, bytes)?;
        meter.spend(listed as u64)?;
        let layout = Layout::new(&mut symbols.sets, space.reachable, split, space.levels);
        let mut builder = Builder {
            symbols,
            meter,
            layout,
            states,
            bytes: bytes as usize,
            factors: HashMap::new(),
            known_matrices: HashMap::new(),
            matrices: Vec::new(),
            summaries: Vec::new(),
            known_profiles: HashMap::new(),
            profiles: Vec::new(),
            entries: 0,
            slowest: f64::INFINITY,
        };
        let rows = builder.rows(rules)?;
        builder.finish(&rows)
    }
}

impl Builder<'_> {
    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        self.symbols.charge(self.meter, 0)?;
        self.meter.reserve(self.states, self.bytes as f64)
    }

    fn rows(&mut self, rules: &[Action]) -> Result<Vec<Row>> {
        let mut rows = vec![Row::default(); self.layout.left.len];
        let (mut stack, mut outcomes) = (Vec::new(), Vec::new());
        for source in 0..rows.len() {
            let mut state = self.layout.left.get(source).to_vec();
            for &rule in rules {
                let is_inner = self.symbols.actions.first_moved(rule) as usize >= state.len();
                let left = &self.layout.left;
                self.symbols.actions.walk(rule, 0, &mut state, &mut stack, &mut |residuals, next, rest| {
                    let (rate, weight) = residuals.factor(rest.weight);
                    let target = if is_inner { Some(source) } else { left.find(next) };
                    outcomes.extend(target.map(|target| (target, rate, rest.with_weight(weight))));
                });
                self.charge(48 * outcomes.len())?;
                for (target, rate, rest) in outcomes.drain(..) {
                    let Some(Factor { matrix, scale }) = self.factor(rest, source, target)? else { continue };
                    let (rate, (profile, least)) = (rate * scale, self.summaries[matrix as usize]);
                    *rows[source].exits.entry(profile).or_default() += rate;
                    self.entries += self.matrices[matrix as usize].entering.len();
                    self.slowest = self.slowest.min(rate * least);
                    if is_inner {
                        rows[source].inner.push((matrix, rate));
                    } else {
                        rows[target].entering.push((source as u32, matrix, rate));
                    }
                }
            }
        }
        Ok(rows)
    }

    /// The matrix of `action` between the columns of two left states. Those that differ only in scale are merged.
    fn factor(&mut self, action: Action, source: usize, target: usize) -> Result<Option<Factor>> {
        let (from, to) = (self.layout.rows[source].columns, self.layout.rows[target].columns);
        let key = (action, from, to, source == target);
        if let Some(&known) = self.factors.get(&key) {
            return Ok(known);
        }
        let mut entries = self.entries(action, from, to, source == target)?;
        let factor = entries.iter().map(|entry| entry.2).reduce(f64::max).map(|greatest| {
            // Unless they are all alike, a power of two, by which division is exact.
            let are_alike = entries.iter().all(|entry| entry.2 == greatest);
            let scale = if are_alike { greatest } else { libm::scalbn(1.0, libm::ilogb(greatest)) };
            entries.iter_mut().for_each(|entry| entry.2 /= scale);
            Factor { matrix: self.matrix(from, to, &entries), scale }
        });
        self.factors.insert(key, factor);
        Ok(factor)
    }

    fn entries(&mut self, action: Action, from: usize, to: usize, left_stays: bool) -> Result<Vec<Entry>> {
        let (mut entries, mut stack, mut state) = (Vec::<Entry>::new(), Vec::new(), Vec::new());
        for source in 0..self.layout.columns[from].len() {
            let (layout, before) = (&self.layout, entries.len());
            let own = layout.columns[from][source] as usize;
            layout.right.get(own).clone_into(&mut state);
            self.symbols.actions.walk(action, layout.split(), &mut state, &mut stack, &mut |residuals, next, rest| {
                let value = residuals.value(rest.weight).filter(|&value| Test::Positive.holds(value));
                let next = if next == layout.right.get(own) { Some(own) } else { layout.right.find(next) };
                let target = next.filter(|&next| !left_stays || next != own).and_then(|next| layout.column(to, next));
                entries.extend(target.zip(value).map(|(target, value)| (target as u32, source as u32, value)));
            });
            self.charge(64 * (entries.len() - before))?;
        }
        entries.sort_by_key(|entry| (entry.0, entry.1));
        let places = entries.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        Ok(places.map(|same| (same[0].0, same[0].1, same.iter().map(|entry| entry.2).sum())).collect())
    }

    fn matrix(&mut self, from: usize, to: usize, entries: &[Entry]) -> u32 {
        let (sources, targets) = (self.layout.columns[from].len(), self.layout.columns[to].len());
        let bits = entries.iter().map(|entry| (entry.0, entry.1, entry.2.to_bits())).collect();
        let index = *self.known_matrices.entry((sources, targets, bits)).or_insert(self.matrices.len() as u32);
        if index as usize == self.matrices.len() {
            let mut sums = vec![0.0; sources];
            entries.iter().for_each(|entry| sums[entry.1 as usize] += entry.2);
            let summary = (self.profile(sums), entries.iter().map(|entry| entry.2).fold(f64::INFINITY, f64::min));
            self.summaries.push(summary);
            self.matrices.push(Matrix::new(sources, targets, entries));
            self.bytes += 16 * sources + 4 * targets;
        }
        index
    }

    fn profile(&mut self, values: Vec<f64>) -> usize {
        *self.known_profiles.entry(values.iter().map(|value| value.to_bits()).collect()).or_insert_with(|| {
            self.profiles.push(values);
            self.profiles.len() - 1
        })
    }

    fn finish(mut self, rows: &[Row]) -> Result<Plan> {
        // Rows share a block if they have the same inner terms, so that those can work on a tile in SIMD lanes.
        let mut blocks = BTreeMap::<_, Vec<u32>>::new();
        for (index, row) in rows.iter().enumerate() {
            let terms: Vec<u32> = row.inner.iter().map(|term| term.0).collect();
            blocks.entry((self.layout.rows[index].columns, terms)).or_default().push(index as u32);
        }
        let mut blocks: Vec<_> = blocks.into_values().collect();
        blocks.sort_unstable();
        self.layout.arrange(blocks.iter().cloned());
        let (mut tiles, mut inner) = (Vec::new(), Vec::new());
        for (block, members) in blocks.iter().enumerate() {
            let first = members[0] as usize;
            let columns = self.layout.columns[self.layout.rows[first].columns].len();
            inner.push(self.inner(&rows[first].inner, columns));
            self.charge(8 * inner[block].entering.len())?;
            let (shared, common) = self.common_exits(rows, members, columns);
            for members in members.chunks(LANES) {
                let mut tile = self.tile(block, columns, rows, members);
                tile.exits.retain(|exit| shared.binary_search(&exit.0).is_err());
                tile.exits.push((common, [1.0; LANES]));
                tiles.push(tile);
            }
        }
        let Builder { layout, matrices, profiles, entries, slowest, .. } = self;
        let bound = |&(profile, factors): &(usize, Lanes)| {
            profiles[profile].iter().copied().fold(0.0, f64::max) * factors.iter().sum::<f64>()
        };
        if !tiles.iter().all(|tile| tile.exits.iter().map(bound).sum::<f64>().is_finite()) {
            return Err(Error::Argument("the rates out of a state add up to more than an f64 holds".into()));
        }
        let shares = Shares::new(&tiles, layout.states);
        Ok(Plan { layout: Arc::new(layout), shares, tiles, inner, matrices, profiles, entries, slowest })
    }

    fn inner(&self, terms: &[(u32, f64)], columns: usize) -> Inner {
        let (mut known, mut slots, mut entries) = (HashMap::new(), Vec::new(), Vec::new());
        for target in 0..columns {
            let before = entries.len();
            for (term, &(matrix, _)) in terms.iter().enumerate() {
                for &(source, value) in self.matrices[matrix as usize].entering.column(target) {
                    let slot = *known.entry((term, value.to_bits())).or_insert_with(|| {
                        slots.push((term, value));
                        slots.len() as u32 - 1
                    });
                    entries.push((target as u32, source, slot));
                }
            }
            // A sweep has just written the columns before this one, so they are read last.
            entries[before..].sort_unstable_by_key(|entry| entry.1.wrapping_sub(entry.0));
        }
        Inner { entering: Entering::new(columns, entries.into_iter()), slots }
    }

    /// The profiles that have the same factor in every row of a block, and one that stands for them all.
    fn common_exits(&mut self, rows: &[Row], members: &[u32], columns: usize) -> (Vec<usize>, usize) {
        let (mut shared, mut sum) = (Vec::new(), vec![0.0; columns]);
        for (&profile, factor) in &rows[members[0] as usize].exits {
            if members.iter().all(|&row| rows[row as usize].exits.get(&profile) == Some(factor)) {
                shared.push(profile);
                sum.iter_mut().zip(&self.profiles[profile]).for_each(|(sum, value)| *sum += factor * value);
            }
        }
        (shared, self.profile(sum))
    }

    fn tile(&self, block: usize, columns: usize, rows: &[Row], members: &[u32]) -> Tile {
        let (first, mut links, mut exits) = (members[0] as usize, Vec::new(), BTreeMap::<usize, Lanes>::new());
        let mut factors = vec![[0.0; LANES]; rows[first].inner.len()];
        for (lane, row) in members.iter().map(|&row| &rows[row as usize]).enumerate() {
            factors.iter_mut().zip(&row.inner).for_each(|(factors, term)| factors[lane] = term.1);
            row.exits.iter().for_each(|(&profile, &factor)| exits.entry(profile).or_default()[lane] = factor);
            links.extend(row.entering.iter().map(|&(source, matrix, rate)| Link {
                source: self.layout.rows[source as usize].offset,
                rate,
                matrix,
                row: lane as u32,
            }));
        }
        let (mut straight, mut scattered): (Vec<_>, Vec<_>) =
            links.into_iter().partition(|link| self.matrices[link.matrix as usize].runs.is_some());
        straight.sort_by_key(|link| (link.row, link.matrix));
        scattered.sort_by_key(|link| link.matrix);
        let (offset, exits) = (self.layout.rows[first].offset, exits.into_iter().collect());
        Tile { block, offset, rows: members.len(), columns, factors, straight, scattered, exits }
    }
}
