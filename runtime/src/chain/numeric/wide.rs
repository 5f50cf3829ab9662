//! Elimination in which every number has its own exponent. It is slow, and only for when underflow would matter.

use super::Moves;
use super::system::Side;
use crate::chain::{ErrorKind, Result};
use crate::number::wide::{self, Wide};
use alloc::collections::BinaryHeap;
use alloc::{vec, vec::Vec};

/// The rank of a state, and a weight.
type Entry = (usize, Wide);

/// One state's part of the factors.
struct Row {
    /// The weights with which it enters the earlier states, each at the moment of that one's elimination.
    entering: Vec<Entry>,
    /// The probabilities of going on to the later states. The rank after the last is for leaving the system.
    leaving: Vec<Entry>,
    pivot: Wide,
}

pub(super) struct WideElimination<'a> {
    order: &'a [u32],
    rows: Vec<Row>,
}

impl<'a> WideElimination<'a> {
    pub fn new(moves: &Moves, exits: &[f64], order: &'a [u32]) -> Self {
        let (mut ranks, mut rows) = (vec![0; order.len()], Vec::<Row>::new());
        order.iter().enumerate().for_each(|(rank, &state)| ranks[state as usize] = rank);
        // The row at hand, and the complements of the ranks that it has.
        let (mut weights, mut pending) = (vec![Wide::ZERO; order.len() + 1], BinaryHeap::new());
        let add = |weights: &mut [Wide], pending: &mut BinaryHeap<u32>, (rank, weight): Entry| {
            if weights[rank].is_zero() && !weight.is_zero() {
                pending.push(!(rank as u32));
            }
            weights[rank] = weights[rank] + weight;
        };
        for (own, state) in order.iter().map(|&state| state as usize).enumerate() {
            moves.row(state).for_each(|(to, weight)| add(&mut weights, &mut pending, (ranks[to], Wide::new(weight))));
            add(&mut weights, &mut pending, (order.len(), Wide::new(exits[state])));
            let mut row = Row { entering: Vec::new(), leaving: Vec::new(), pivot: Wide::ZERO };
            while let Some(rank) = pending.pop().map(|rank| !rank as usize) {
                let weight = core::mem::replace(&mut weights[rank], Wide::ZERO);
                if let Some(earlier) = rows.get(rank) {
                    earlier.leaving.iter().for_each(|&(to, it)| add(&mut weights, &mut pending, (to, weight * it)));
                    row.entering.push((rank, weight));
                } else if rank > own {
                    row.leaving.push((rank, weight));
                    row.pivot = row.pivot + weight;
                }
            }
            row.leaving.iter_mut().for_each(|entry| entry.1 = entry.1 / row.pivot);
            rows.push(row);
        }
        WideElimination { order, rows }
    }

    /// Turns what enters each state from outside into the time spent there. The last of a closed chain keeps its own.
    fn spend(&self, values: &mut [Wide]) {
        for (rank, row) in self.rows.iter().enumerate().rev() {
            values[rank] = if row.pivot.is_zero() { values[rank] } else { values[rank] / row.pivot };
            row.entering
                .iter()
                .for_each(|&(earlier, weight)| values[earlier] = values[earlier] + values[rank] * weight);
        }
    }

    /// For an irreducible chain with no exits.
    pub fn stationary(&self) -> Vec<f64> {
        let (mut times, mut shares) = (vec![Wide::ZERO; self.rows.len()], vec![0.0; self.rows.len()]);
        times[self.rows.len() - 1] = Wide::ONE;
        self.spend(&mut times);
        let total = wide::sum(&Vec::from_iter(times.iter().map(|time| time.pack())));
        self.order.iter().zip(times).for_each(|(&state, time)| shares[state as usize] = (time / total).in_units(0.0));
        shares
    }

    pub fn solve(&self, side: Side, b: &[f64]) -> Result<Vec<f64>> {
        let mut solution = vec![0.0; b.len()];
        for sign in [1.0, -1.0] {
            let mut values =
                Vec::from_iter(self.order.iter().map(|&state| Wide::new((sign * b[state as usize]).max(0.0))));
            values.push(Wide::ZERO);
            let gather = |values: &[Wide], own: usize, entries: &[Entry]| {
                entries.iter().fold(values[own], |sum, &(rank, weight)| sum + weight * values[rank])
            };
            for (rank, row) in self.rows.iter().enumerate() {
                match side {
                    Side::Left => row.leaving.iter().for_each(|&(to, it)| values[to] = values[to] + values[rank] * it),
                    Side::Right => values[rank] = gather(&values, rank, &row.entering) / row.pivot,
                }
            }
            match side {
                Side::Left => self.spend(&mut values),
                Side::Right => {
                    (0..b.len()).rev().for_each(|at| values[at] = gather(&values, at, &self.rows[at].leaving))
                }
            }
            for (&state, value) in self.order.iter().zip(values) {
                if value.exponent > 1023.0 {
                    return Err(ErrorKind::OutOfRange.into());
                }
                solution[state as usize] += sign * value.in_units(0.0);
            }
        }
        Ok(solution)
    }
}
