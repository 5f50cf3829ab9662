//! A network as a plain list of states and moves, which is quicker than a plan if it is small or nearly one automaton.
//!
//! It gives up on anything unusual, such as a fault, and leaves that to the general solver.

mod lister;
mod questions;

use super::definition::{Definition, MeasureKind};
use super::evaluator::Compiled;
use super::plan::layout::Layout;
use super::validate::{Reads, SUM_TOLERANCE};
use crate::chain::numeric::{Band, Moves, total};
use crate::sorting::ranks;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use lister::Tape;

/// Its states are in lexicographic order.
pub(super) struct Listing {
    tape: Tape,
    /// For each state, when it was found.
    turns: Vec<u32>,
    /// Made when the long run is first asked for.
    band: Option<Band>,
    pub is_discrete: bool,
    /// For each measure, how many expectations come before it; and then how many there are.
    columns: Vec<usize>,
    /// Each state's rate of leaving.
    pub exits: Vec<f64>,
    pub layout: Arc<Layout>,
}

impl Listing {
    /// The states of a valid network, unless they are more than `most`.
    pub fn new(
        definition: &Definition,
        reads: &[Reads],
        params: &[f64],
        compiled: Option<Compiled>,
        most: usize,
    ) -> Option<Listing> {
        let (mut tape, width) = (Tape::new(definition, reads, params, compiled, most)?, definition.automata.len());
        let places = ranks(tape.codes.len(), &|index| tape.codes[index]);
        tape.edges.iter_mut().for_each(|edge| *edge = (places[edge.0 as usize], places[edge.1 as usize]));
        tape.loops.iter_mut().for_each(|stay| stay.0 = places[stay.0 as usize]);
        tape.start.iter_mut().for_each(|start| start.0 = places[start.0] as usize);
        let (mut locals, mut turns) = (vec![0; tape.states.len()], vec![0; places.len()]);
        for ((turn, &place), state) in (0..).zip(&places).zip(tape.states.chunks(width)) {
            locals[place as usize * width..][..width].iter_mut().zip(state).for_each(|(to, &local)| *to = local);
            turns[place as usize] = turn;
        }
        let mut columns = vec![0; definition.measures.len() + 1];
        for (at, measure) in definition.measures.iter().enumerate() {
            columns[at + 1] = columns[at] + usize::from(measure.kind == MeasureKind::Expectation);
        }
        let (exits, layout) = (vec![0.0; turns.len()], Arc::new(Layout::of_list(width, locals)));
        let mut listing = Listing { tape, turns, band: None, is_discrete: definition.discrete, columns, exits, layout };
        listing.settle().then_some(listing)
    }

    /// Takes other parameters, and says whether it still holds for them.
    pub fn update(&mut self, definition: &Definition, params: &[f64], compiled: Option<Compiled>) -> bool {
        self.tape.update(definition, params, compiled) && self.settle()
    }

    /// Works out the products and the rates of leaving, and says whether all the sums are as they must be.
    fn settle(&mut self) -> bool {
        let Tape { values, products, sums, edges, rates, .. } = &mut self.tape;
        products.iter().for_each(|it| values[it[0] as usize] = values[it[1] as usize] * values[it[2] as usize]);
        let value = |&slot: &u32| values[slot as usize];
        self.exits.fill(0.0);
        edges.iter().zip(&*rates).for_each(|(edge, rate)| self.exits[edge.1 as usize] += value(rate));
        let is_whole =
            |list: &[Option<u32>]| (list.iter().flatten().map(value).sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE;
        let most = if self.is_discrete { 1.0 + 1e-9 } else { f64::MAX };
        sums.split_inclusive(Option::is_none).all(is_whole) && self.exits.iter().all(|&exit| exit <= most)
    }

    pub fn states(&self) -> usize {
        self.turns.len()
    }

    pub fn moves(&self) -> Moves {
        let Tape { edges, rates, values, .. } = &self.tape;
        // Each state's edges lie together, in the order in which the states were found.
        let mut firsts = vec![edges.len(); self.states()];
        edges.iter().enumerate().rev().for_each(|(at, edge)| firsts[edge.1 as usize] = at);
        let mut moves = Moves::with_room(self.states(), edges.len());
        for (state, mut at) in (0..).zip(firsts) {
            while let Some(edge) = edges.get(at).filter(|edge| edge.1 == state) {
                moves.push(edge.0 as usize, values[rates[at] as usize]);
                at += 1;
            }
            moves.end_row();
        }
        moves
    }

    /// The rate of the events that change nothing in each state; in discrete time, the probability of staying.
    pub fn stays(&self) -> Vec<f64> {
        let mut stays = vec![0.0; self.states()];
        self.tape.loops.iter().for_each(|&(state, slot)| stays[state as usize] += self.tape.values[slot as usize]);
        for (stay, exit) in stays.iter_mut().zip(&self.exits).filter(|_| self.is_discrete) {
            // A small probability that is given has digits that a difference would not.
            if (1.0 - exit - *stay).abs() > 4.0 * f64::EPSILON {
                *stay = f64::max(1.0 - exit, 0.0);
            }
        }
        stays
    }

    pub fn start(&self) -> Vec<f64> {
        let (mut start, sum) = (vec![0.0; self.states()], total(self.tape.start.iter().map(|start| start.1)));
        self.tape.start.iter().for_each(|&(state, weight)| start[state] += weight / sum);
        start
    }

    fn width(&self) -> usize {
        self.columns[self.columns.len() - 1]
    }

    /// The function of the expectation that comes after `column` others.
    fn value(&self, column: usize, state: usize) -> f64 {
        self.tape.values[self.tape.measures[self.turns[state] as usize * self.width() + column] as usize]
    }

    /// A measure's function in each state.
    fn function(&self, measure: usize) -> Vec<f64> {
        (0..self.states()).map(|state| self.value(self.columns[measure], state)).collect()
    }

    /// Each expectation, under these weights.
    pub fn expectations(&self, weights: &[f64]) -> Vec<f64> {
        let held = || weights.iter().enumerate().filter(|it| *it.1 != 0.0);
        (0..self.width())
            .map(|column| total(held().map(|(state, weight)| weight * self.value(column, state))))
            .collect()
    }
}
