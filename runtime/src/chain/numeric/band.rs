//! GTH elimination within a band, for a small chain that is solved again and again with other rates.

use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;
use alloc::{vec, vec::Vec};

/// The columns of a cell.
const CELL: usize = 8;

/// Shares are rescaled when they leave the range from this to its inverse.
const FAR: f64 = 1e100;

/// A move's target and source.
pub(crate) type Edge = (u32, u32);

/// Where the moves of a chain lie in a band, and all that elimination will fill.
#[derive(Clone, Debug)]
pub(crate) struct Band {
    /// The states, in the order of the band.
    order: Vec<u32>,
    /// For each place, the first that it or a later one touches.
    firsts: Vec<usize>,
    /// For each place, the cell at which its row would have column 0.
    origins: Vec<usize>,
    cells: usize,
    /// For each edge, where its rate goes.
    slots: Vec<usize>,
    /// The operations on cells that one solve takes.
    pub cost: usize,
}

/// The long run of a chain.
pub(crate) struct Balanced {
    pub shares: Vec<f64>,
    /// Whether no number came near the ends of `f64`, so that every share has a small relative error.
    pub is_exact: bool,
}

/// The states by their distance from one end of the chain, as Cuthill and McKee order them.
fn by_distance(states: usize, edges: &[Edge]) -> Vec<u32> {
    let mut starts = vec![0; states + 1];
    edges.iter().flat_map(|edge| [edge.0, edge.1]).for_each(|state| starts[state as usize] += 1);
    (0..states).for_each(|state| starts[state + 1] += starts[state]);
    let mut neighbours = vec![0; 2 * edges.len()];
    for (state, other) in edges.iter().flat_map(|&(one, other)| [(one, other), (other, one)]) {
        starts[state as usize] -= 1;
        neighbours[starts[state as usize]] = other;
    }
    let search = |first: u32| {
        let (mut order, mut is_seen, mut next) = (Vec::with_capacity(states), vec![false; states], 0);
        for root in (first..states as u32).chain(0..first) {
            order.extend((!core::mem::replace(&mut is_seen[root as usize], true)).then_some(root));
            while let Some(state) = order.get(next).map(|&state| state as usize) {
                for &other in &neighbours[starts[state]..starts[state + 1]] {
                    order.extend((!core::mem::replace(&mut is_seen[other as usize], true)).then_some(other));
                }
                next += 1;
            }
        }
        order
    };
    search(search(0)[states - 1])
}

impl Band {
    /// For at least one state. They are reordered if keeping their order would cost much.
    pub fn new(states: usize, edges: &[Edge]) -> Band {
        let natural = Band::in_order((0..states as u32).collect(), edges);
        if natural.cost <= 24 * (states + edges.len()) {
            return natural;
        }
        let reordered = Band::in_order(by_distance(states, edges), edges);
        if reordered.cost < natural.cost { reordered } else { natural }
    }

    fn in_order(order: Vec<u32>, edges: &[Edge]) -> Band {
        let (mut places, mut firsts) = (vec![0; order.len()], Vec::from_iter(0..order.len()));
        order.iter().enumerate().for_each(|(place, &state)| places[state as usize] = place);
        let placed = || edges.iter().map(|edge| (places[edge.0 as usize], places[edge.1 as usize]));
        placed().for_each(|(one, other)| firsts[one.max(other)] = firsts[one.max(other)].min(one.min(other)));
        (1..order.len()).rev().for_each(|place| firsts[place - 1] = firsts[place - 1].min(firsts[place]));
        let (mut origins, mut cells, mut cost, mut last) = (Vec::with_capacity(order.len()), 0, 0_usize, 0);
        for (place, &first) in firsts.iter().enumerate() {
            last += firsts[last + 1..].iter().take_while(|&&first| first <= place).count();
            origins.push(cells - first / CELL);
            cells += last / CELL + 1 - first / CELL;
            cost = cost.saturating_add((place - first + 4) * ((place - first) / CELL + 3));
        }
        let slots = placed().map(|(target, source)| origins[source] * CELL + target).collect();
        Band { order, firsts, origins, cells, slots, cost }
    }

    /// The long run with these rates on the edges, if the states that count are all one class. The others have no moves.
    pub fn balance(&self, rates: impl Iterator<Item = f64>, counts: &dyn Fn(usize) -> bool) -> Option<Balanced> {
        let (mut cells, mut pivots) = (vec![[0.0; CELL]; self.cells], vec![0.0; self.order.len()]);
        let matrix = cells.as_flattened_mut();
        self.slots.iter().zip(rates).for_each(|(&slot, rate)| matrix[slot] += rate);
        Processor::current().run(Eliminate { band: self, cells: &mut cells, pivots: &mut pivots });
        self.substitute(cells.as_flattened(), &pivots, counts)
    }

    fn substitute(&self, matrix: &[f64], pivots: &[f64], counts: &dyn Fn(usize) -> bool) -> Option<Balanced> {
        let (mut values, mut exponents) = (vec![0.0; pivots.len()], vec![0; pivots.len()]);
        let (mut roots, mut exponent, mut is_exact) = (0, 0, true);
        for (place, (&first, &pivot)) in self.firsts.iter().zip(pivots).enumerate() {
            let entering = (first..place).map(|source| values[source] * matrix[self.origins[source] * CELL + place]);
            let is_root = pivot == 0.0 && counts(self.order[place] as usize);
            let value = if pivot > 0.0 { entering.sum::<f64>() / pivot } else { f64::from(is_root) };
            (values[place], exponents[place], roots) = (value, exponent, roots + usize::from(is_root));
            if roots > 1 || !value.is_finite() {
                return None;
            }
            is_exact &= (1.0 / FAR..FAR).contains(&value) && (is_root || (1.0 / FAR..FAR).contains(&pivot));
            if value > FAR || (value < 1.0 / FAR && values[first..=place].iter().all(|&it| it < 1.0 / FAR)) {
                let peak = values[first..=place].iter().copied().fold(0.0, f64::max);
                let shift = if peak > 0.0 { libm::ilogb(peak) } else { 0 };
                exponent += shift;
                values[first..=place].iter_mut().for_each(|value| *value = libm::scalbn(*value, -shift));
                exponents[first..=place].fill(exponent);
            }
        }
        if !is_exact {
            let present = values.iter().zip(&exponents).filter(|it| *it.0 > 0.0);
            let top = present.map(|(&value, exponent)| libm::ilogb(value) + exponent).max()?;
            values
                .iter_mut()
                .zip(exponents)
                .for_each(|(value, exponent)| *value = libm::scalbn(*value, exponent - top));
        }
        let (total, mut shares) = (super::total(values.iter().copied()), vec![0.0; values.len()]);
        self.order.iter().zip(values).for_each(|(&state, value)| shares[state as usize] = value / total);
        Some(Balanced { shares, is_exact })
    }
}

/// Eliminates the places from the last to the second, and leaves above the diagonal the rates that entered each.
struct Eliminate<'a> {
    band: &'a Band,
    cells: &'a mut [[f64; CELL]],
    pivots: &'a mut [f64],
}

impl Task<f64> for Eliminate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let Band { firsts, origins, .. } = self.band;
        for place in (1..firsts.len()).rev() {
            let (first, last) = (firsts[place] / CELL, place / CELL);
            let (above, row) = self.cells.split_at_mut(origins[place] + first);
            let onward = &mut row[..=last - first];
            // What returns to the state itself, or goes to those that are gone, plays no further part.
            let kept = onward[last - first];
            for lane in 0..CELL {
                onward[last - first][lane] = if lane < place % CELL { kept[lane] } else { 0.0 };
            }
            let mut sum = V::fill(token, 0.0);
            for cell in &*onward {
                for part in 0..CELL / V::WIDTH {
                    sum = sum.plus(V::load_at(token, cell, part * V::WIDTH));
                }
            }
            self.pivots[place] = sum.sum_of_lanes();
            let scale = 1.0 / self.pivots[place].max(f64::MIN_POSITIVE);
            for &origin in &origins[firsts[place]..place] {
                let row = &mut above[origin + first..=origin + last];
                let entering = row[last - first][place % CELL];
                if entering != 0.0 {
                    let factor = V::fill(token, entering * scale);
                    for (cell, onward) in row.iter_mut().zip(&*onward) {
                        for at in (0..CELL / V::WIDTH).map(|part| part * V::WIDTH) {
                            let sum = V::load_at(token, onward, at).times_plus(factor, V::load_at(token, cell, at));
                            cell[at..at + V::WIDTH].copy_from_slice(sum.array().as_ref());
                        }
                    }
                }
            }
            onward[last - first] = kept;
        }
    }
}
