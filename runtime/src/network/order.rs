//! Puts automata that interact near each other, where the order in which they were declared keeps them far apart.
//!
//! A diagram, and the list of right factors, grow with what one side of a cut must remember of the other.

use super::definition::{Definition, Formula};
use super::expression::Node;
use crate::sorting::sort_distinct;
use alloc::vec;
use alloc::vec::Vec;

/// A function of more automata than this, such as a count of them all, says nothing of which belong together.
const MAX_READ: usize = 6;

/// A network with no more global states than this is quick in any order.
const MIN_PRODUCT: f64 = 1e5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Order {
    /// For each place, the automaton that is there, by its index as declared.
    moved: Option<Vec<usize>>,
    /// Whether the states stay in lexicographic order, as they would be in a listing.
    pub is_lexical: bool,
}

impl Definition {
    /// The number of global states, reachable or not.
    pub(super) fn product_states(&self) -> f64 {
        self.automata.iter().map(|automaton| automaton.states.count() as f64).product()
    }

    /// Whether nearly all the states come from one automaton.
    pub(super) fn is_narrow(&self) -> bool {
        self.automata
            .iter()
            .any(|it| it.states.count() > 100 && self.product_states() <= 32.0 * it.states.count() as f64)
    }
}

impl Order {
    /// The place of an automaton.
    pub fn place_of(&self, automaton: usize) -> usize {
        self.moved.iter().flatten().position(|&it| it == automaton).unwrap_or(automaton)
    }

    /// A global state as declared, in this order.
    pub fn apply(&self, state: &[u32]) -> Vec<u32> {
        match &self.moved {
            Some(order) if order.len() == state.len() => order.iter().map(|&automaton| state[automaton]).collect(),
            _ => state.into(),
        }
    }

    /// Undoes [`apply`](Self::apply).
    pub fn restore(&self, state: &mut [u32]) {
        if let Some(order) = self.moved.as_ref().filter(|order| order.len() == state.len()) {
            order.iter().zip(state.to_vec()).for_each(|(&automaton, local)| state[automaton] = local);
        }
    }

    /// A valid network's order, and if that is not the declared one, the network in it.
    pub fn of(definition: &Definition) -> (Order, Option<Definition>) {
        let bits = Vec::from_iter(definition.automata.iter().map(|it| libm::log2(it.states.count() as f64)));
        let is_lexical = definition.is_narrow();
        if is_lexical || definition.product_states() <= MIN_PRODUCT {
            return (Order { moved: None, is_lexical }, None);
        }
        let neighbours = neighbours(definition);
        let found = greedy(&neighbours, &bits);
        let [old, new] = [&Vec::from_iter(0..bits.len()), &found].map(|order| widest_cut(order, &neighbours, &bits));
        if old < (new + 4.0).max(2.0 * new) {
            return (Order::default(), None);
        }
        let (mut moved, mut places) = (definition.clone(), vec![0; found.len()]);
        found.iter().enumerate().for_each(|(place, &automaton)| places[automaton] = place);
        moved.automata = found.iter().map(|&automaton| definition.automata[automaton].clone()).collect();
        moved.events.iter_mut().flat_map(|it| &mut it.parts).for_each(|part| part.automaton = places[part.automaton]);
        for node in &mut moved.expressions.nodes {
            if let Node::State(automaton) | Node::Table(automaton, _) = node {
                *automaton = places[*automaton];
            }
        }
        let order = Order { moved: Some(found), is_lexical: false };
        moved.joint_start.iter_mut().for_each(|start| start.0 = order.apply(&start.0));
        (order, Some(moved))
    }
}

/// For each automaton, those with which it takes part in an event, by moving or by being read.
fn neighbours(definition: &Definition) -> Vec<Vec<usize>> {
    let mut reads: Vec<Vec<u32>> = Vec::new();
    for node in &definition.expressions.nodes {
        let mut read = Vec::new();
        node.operands().for_each(|operand| read.extend_from_slice(&reads[operand.0 as usize]));
        if let Node::State(automaton) | Node::Table(automaton, _) = *node {
            read.push(automaton as u32);
        }
        sort_distinct(&mut read);
        read.truncate(MAX_READ + 1);
        reads.push(read);
    }
    let mut neighbours = vec![Vec::new(); definition.automata.len()];
    for event in &definition.events {
        let few = |formula: Formula| Some(&reads[formula.expr.0 as usize][..]).filter(|it| it.len() <= MAX_READ);
        let mut members = few(event.rate).unwrap_or_default().to_vec();
        for part in &event.parts {
            members.push(part.automaton as u32);
            part.moves.iter().for_each(|step| members.extend_from_slice(few(step.probability).unwrap_or_default()));
        }
        sort_distinct(&mut members);
        for &member in members.iter().filter(|_| members.len() <= 2 * MAX_READ) {
            for other in members.iter().filter(|&&other| other != member).map(|&other| other as usize) {
                if !neighbours[member as usize].contains(&other) {
                    neighbours[member as usize].push(other);
                }
            }
        }
    }
    neighbours
}

/// The most bits, over all the cuts, that the automata with a neighbour across it have on the side with fewer.
fn widest_cut(order: &[usize], neighbours: &[Vec<usize>], bits: &[f64]) -> f64 {
    let (mut places, mut cuts) = (vec![0; order.len()], vec![[0.0; 2]; order.len()]);
    order.iter().enumerate().for_each(|(place, &automaton)| places[automaton] = place);
    for (automaton, &place) in places.iter().enumerate() {
        let others = || neighbours[automaton].iter().map(|&other| places[other]);
        cuts[place..others().fold(place, usize::max)].iter_mut().for_each(|cut| cut[0] += bits[automaton]);
        cuts[others().fold(place, usize::min)..place].iter_mut().for_each(|cut| cut[1] += bits[automaton]);
    }
    cuts.iter().map(|cut| f64::min(cut[0], cut[1])).fold(0.0, f64::max)
}

/// Takes next the automaton that leaves the fewest bits waiting for a neighbour; if it can, a neighbour of one taken.
fn greedy(neighbours: &[Vec<usize>], bits: &[f64]) -> Vec<usize> {
    let (mut order, mut is_taken) = (Vec::new(), vec![false; bits.len()]);
    let mut waiting = Vec::from_iter(neighbours.iter().map(Vec::len));
    loop {
        let cost = |automaton: usize| {
            let freed = neighbours[automaton].iter().filter(|&&other| is_taken[other] && waiting[other] == 1);
            let own = if waiting[automaton] > 0 { bits[automaton] } else { 0.0 };
            let is_new = waiting[automaton] == neighbours[automaton].len();
            (automaton, (is_new, own - freed.map(|&other| bits[other]).sum::<f64>(), waiting[automaton]))
        };
        let costs = (0..bits.len()).filter(|&automaton| !is_taken[automaton]).map(cost);
        let Some((next, _)) = costs.reduce(|best, next| if next.1 < best.1 { next } else { best }) else {
            return order;
        };
        neighbours[next].iter().for_each(|&other| waiting[other] -= 1);
        is_taken[next] = true;
        order.push(next);
    }
}
