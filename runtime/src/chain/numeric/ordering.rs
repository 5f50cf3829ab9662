//! An order of elimination that keeps a sparse chain sparse: approximate minimum degree.
//!
//! Eliminating a state joins its neighbours into a clique. The clique is kept as a list under the state's own number,
//! not as edges, and states with the same neighbours are merged and leave together.

use super::plan::Neighbours;
use crate::sorting::{pair, sort_by};
use alloc::{vec, vec::Vec};
use core::mem::take;

#[derive(Clone, Default)]
struct Node {
    /// The states that it stands for; none once it is merged or eliminated.
    members: Vec<u32>,
    /// The neighbours that no clique accounts for; or, once it is eliminated, its clique.
    neighbours: Vec<u32>,
    cliques: Vec<u32>,
    /// A bound on the number of neighbouring states; or the number of states in its clique, 0 once that is absorbed.
    degree: usize,
    /// For a clique, the number of its states that are not in the newest one.
    outside: usize,
    /// The last round that came across it.
    round: usize,
}

struct Graph {
    nodes: Vec<Node>,
    round: usize,
}

/// Groups of states, in the order to eliminate them; `None` once a state has more than `widest` neighbours.
///
/// The states that are `held` are left out.
pub(super) fn minimum_degree(neighbours: &Neighbours, held: &[bool], widest: usize) -> Option<Vec<Vec<u32>>> {
    let states = neighbours.states();
    let mut graph = Graph { nodes: vec![Node::default(); states], round: 0 };
    // A state is filed again whenever its degree changes, and stale entries are skipped.
    let mut by_degree = vec![Vec::new(); states];
    let mut remaining = 0;
    for (state, node) in graph.nodes.iter_mut().enumerate().filter(|&(state, _)| !held[state]) {
        node.members = vec![state as u32];
        node.neighbours = neighbours.of(state).iter().copied().filter(|&other| !held[other as usize]).collect();
        node.degree = node.neighbours.len();
        by_degree[node.degree].push(state);
        remaining += 1;
    }
    let (mut groups, mut least) = (Vec::new(), 0);
    while remaining > 0 {
        let Some(pivot) = by_degree[least].pop() else {
            least += 1;
            continue;
        };
        if graph.nodes[pivot].members.is_empty() || graph.nodes[pivot].degree != least {
            continue;
        }
        let mut group = take(&mut graph.nodes[pivot].members);
        let mut clique = graph.gather(pivot);
        graph.update(pivot, &mut clique, &mut group);
        remaining -= group.len();
        let size: usize = clique.iter().map(|&node| graph.nodes[node as usize].members.len()).sum();
        if size > widest {
            return None;
        }
        for &state in &clique {
            let node = &mut graph.nodes[state as usize];
            node.degree = (node.degree + size).min(remaining) - node.members.len();
            least = least.min(node.degree);
            by_degree[node.degree].push(state as usize);
        }
        graph.nodes[pivot] = Node { neighbours: clique, degree: size, ..Node::default() };
        groups.push(group);
    }
    Some(groups)
}

impl Graph {
    /// The pivot's neighbours. Its cliques are absorbed, and the others that they touch learn their `outside`.
    fn gather(&mut self, pivot: usize) -> Vec<u32> {
        self.round += 1;
        let mut clique = take(&mut self.nodes[pivot].neighbours);
        for absorbed in take(&mut self.nodes[pivot].cliques) {
            clique.append(&mut take(&mut self.nodes[absorbed as usize]).neighbours);
        }
        clique.retain(|&state| {
            let node = &mut self.nodes[state as usize];
            !node.members.is_empty() && core::mem::replace(&mut node.round, self.round) != self.round
        });
        for &state in &clique {
            let weight = self.nodes[state as usize].members.len();
            for at in 0..self.nodes[state as usize].cliques.len() {
                let other = self.nodes[state as usize].cliques[at];
                let other = &mut self.nodes[other as usize];
                if other.round != self.round {
                    (other.round, other.outside) = (self.round, other.degree);
                }
                other.outside = other.outside.saturating_sub(weight);
            }
        }
        clique
    }

    /// Leaves each of the clique's states with its degree outside the clique. Those with none join the pivot's group.
    fn update(&mut self, pivot: usize, clique: &mut Vec<u32>, group: &mut Vec<u32>) {
        let mut signatures = Vec::with_capacity(clique.len());
        for &state in clique.iter() {
            let mut node = take(&mut self.nodes[state as usize]);
            let at = |other: &u32| &self.nodes[*other as usize];
            node.cliques.retain(|other| at(other).outside > 0);
            node.neighbours.retain(|other| !at(other).members.is_empty() && at(other).round != self.round);
            let outside = node.cliques.iter().map(|other| at(other).outside).sum::<usize>()
                + node.neighbours.iter().map(|other| at(other).members.len()).sum::<usize>();
            if outside == 0 {
                group.append(&mut node.members);
                continue;
            }
            node.degree = node.degree.min(outside);
            node.cliques.push(pivot as u32);
            signatures.push((node.cliques.iter().chain(&node.neighbours).map(|&other| u64::from(other)).sum(), state));
            self.nodes[state as usize] = node;
        }
        sort_by(&mut signatures, |&(sum, state)| pair(sum as u32, state));
        for alike in signatures.chunk_by(|a: &(u64, u32), b| a.0 == b.0) {
            let first = alike[0].1 as usize;
            for &(_, other) in &alike[1..] {
                let (a, b) = (&self.nodes[first], &self.nodes[other as usize]);
                if a.cliques == b.cliques && a.neighbours == b.neighbours {
                    let mut merged = take(&mut self.nodes[other as usize]).members;
                    self.nodes[first].members.append(&mut merged);
                }
            }
        }
        clique.retain(|&state| !self.nodes[state as usize].members.is_empty());
    }
}
