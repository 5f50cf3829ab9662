//! Decides which chains are drawn together.

use crate::error::ErrorKind;
use crate::hmm::sampling::uniform;
use crate::hmm::train::TrainError;
use crate::model::{Fault, ModelError, Structure, Table};
use alloc::vec;
use alloc::vec::Vec;
use rand_core::Rng;

/// The most joint states of a chain and those that follow from it, and of those times the steps.
const MOST_STATES: usize = 1 << 16;
const MOST_ENTRIES: usize = 1 << 27;

/// The most joint states of groups that are drawn together by choice, so that they can trade places in explaining a sum.
const MOST_JOINED: usize = 16;

pub(super) struct Schedule<'a> {
    structure: &'a Structure,
    groups: Vec<Vec<usize>>,
    /// For each chain's table and each output, the groups that it ties together.
    tied: Vec<Vec<usize>>,
    /// For each group, the tables that tie it.
    ties: Vec<Vec<usize>>,
}

impl<'a> Schedule<'a> {
    pub fn new(structure: &'a Structure, steps: usize) -> Result<Self, TrainError> {
        let groups = groups(structure, steps)?;
        let mut holders = vec![Vec::new(); structure.chains.len()];
        for (group, members) in groups.iter().enumerate() {
            members.iter().for_each(|&member| holders[member].push(group));
        }
        let moves =
            structure.chains.iter().enumerate().map(|(own, chain)| [&[own], &*chain.transitions.reads].concat());
        let tables = moves.chain(structure.outputs.iter().map(|output| output.reads().to_vec()));
        let tied: Vec<Vec<usize>> =
            tables.map(|chains| chains.iter().flat_map(|&chain| &holders[chain]).copied().collect()).collect();
        let mut ties = vec![Vec::new(); groups.len()];
        for (table, groups) in tied.iter().enumerate() {
            groups.iter().for_each(|&group| ties[group].push(table));
        }
        Ok(Schedule { structure, groups, tied, ties })
    }

    /// The blocks of one sweep, which hold every chain: groups in a random order, each with some that it is tied to.
    pub fn sweep(&self, rng: &mut dyn Rng) -> Vec<Vec<usize>> {
        let mut is_taken = vec![false; self.groups.len()];
        let mut blocks = Vec::new();
        for first in shuffled((0..self.groups.len()).collect(), rng) {
            if core::mem::replace(&mut is_taken[first], true) {
                continue;
            }
            let mut members = self.groups[first].clone();
            let near = self.ties[first].iter().flat_map(|&table| &self.tied[table]);
            for other in shuffled(near.copied().filter(|&other| !is_taken[other]).collect(), rng) {
                let states =
                    self.structure.contexts(&members).saturating_mul(self.structure.contexts(&self.groups[other]));
                if states <= MOST_JOINED && !core::mem::replace(&mut is_taken[other], true) {
                    members.extend(&self.groups[other]);
                }
            }
            members.sort_unstable();
            members.dedup();
            blocks.push(members);
        }
        blocks
    }
}

fn shuffled(mut items: Vec<usize>, rng: &mut dyn Rng) -> Vec<usize> {
    (1..items.len()).for_each(|at| items.swap(at, (uniform(rng) * (at + 1) as f64) as usize));
    items
}

/// The chains that must be drawn together: each, with those whose moves it leaves no choice. Alone it could never change.
fn groups(structure: &Structure, steps: usize) -> Result<Vec<Vec<usize>>, TrainError> {
    let chains = &structure.chains;
    let is_certain = |chain: usize| {
        chains[chain].transitions.cases.iter().all(|row| row.positive(chains[chain].states).count() == 1)
    };
    let mut followers = vec![Vec::new(); chains.len()];
    for follower in (0..chains.len()).filter(|&chain| is_certain(chain)) {
        chains[follower].transitions.reads.iter().for_each(|&chain| followers[chain].push(follower));
    }
    let group = |first: usize| {
        let (mut members, mut done) = (vec![first], 0);
        while let Some(&member) = members.get(done).filter(|_| structure.contexts(&members) <= MOST_STATES) {
            let new: Vec<_> =
                followers[member].iter().copied().filter(|follower| !members.contains(follower)).collect();
            members.extend(new);
            done += 1;
        }
        let found = structure.contexts(&members);
        let fault =
            Fault::TooLarge { counted: "joint states with the chains that follow from it", found, limit: MOST_STATES };
        match found {
            _ if found > MOST_STATES => Err(ModelError::new(Table::Chain(first), None, fault).into()),
            _ if found.saturating_mul(steps) > MOST_ENTRIES => Err(ErrorKind::OutOfMemory.into()),
            _ => Ok(members),
        }
    };
    let groups = (0..chains.len()).map(group).collect::<Result<Vec<_>, TrainError>>()?;
    // Of groups that hold one another, the first of the largest does for all.
    let is_covered = |at: usize| {
        let is_larger = |other: usize| (groups[other].len(), at) > (groups[at].len(), other);
        (0..groups.len()).any(|other| is_larger(other) && groups[other].contains(&at))
    };
    Ok((0..groups.len()).filter(|&at| !is_covered(at)).map(|at| groups[at].clone()).collect())
}
