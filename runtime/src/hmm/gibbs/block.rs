//! Draws the paths of a few chains, given those of all the others.

use super::weights::Weigher;
use crate::error::{ErrorKind, Result};
use crate::hmm::sampling::uniform;
use crate::model::Structure;
use crate::number::chance::pick;
use crate::number::wide::Wide;
use alloc::vec;
use alloc::vec::Vec;
use rand_core::Rng;

/// What a factor of 0 counts as. Paths that start out impossible can then move, and move to fewer such factors.
const FORBIDDEN: f64 = -1e12;

pub(super) struct Block<'a> {
    structure: &'a Structure,
    members: Vec<usize>,
    /// For each of its joint states, each member's state.
    states: Vec<u32>,
    /// The other chains, and the outputs, that read a member.
    readers: Vec<usize>,
    outputs: Vec<usize>,
    /// Whether the members read no other chain, so that their moves are the same at every step.
    is_closed: bool,
    /// The moves into each joint state at the present step: their sources and probabilities.
    moves: Vec<Vec<(u32, f64)>>,
}

impl<'a> Block<'a> {
    pub fn new(structure: &'a Structure, members: Vec<usize>) -> Self {
        let (chains, count) = (&structure.chains, structure.contexts(&members));
        let reads_member = |reads: &[usize]| members.iter().any(|member| reads.binary_search(member).is_ok());
        let digit = |joint: usize, at: usize| {
            (joint / structure.contexts(&members[at + 1..]) % chains[members[at]].states) as u32
        };
        Block {
            structure,
            states: (0..count).flat_map(|joint| (0..members.len()).map(move |at| digit(joint, at))).collect(),
            readers: (0..chains.len())
                .filter(|chain| !members.contains(chain) && reads_member(&chains[*chain].transitions.reads))
                .collect(),
            outputs: (0..structure.outputs.len())
                .filter(|&output| reads_member(structure.outputs[output].reads()))
                .collect(),
            is_closed: members
                .iter()
                .flat_map(|&member| &chains[member].transitions.reads)
                .all(|read| members.contains(read)),
            moves: vec![Vec::new(); count],
            members,
        }
    }

    #[inline]
    fn place(&self, weigher: &mut Weigher<'_>, step: usize, joint: usize) {
        for (&member, &state) in self.members.iter().zip(&self.states[joint * self.members.len()..]) {
            weigher.set(step, member, state);
        }
    }

    /// Lists the moves from this step to the next.
    fn find_moves(&mut self, weigher: &mut Weigher<'_>, step: usize) {
        self.moves.iter_mut().for_each(Vec::clear);
        let (mut targets, mut longer) = (Vec::new(), Vec::new());
        for source in 0..self.moves.len() {
            self.place(weigher, step, source);
            targets.clear();
            targets.push((0, 1.0));
            for chain in self.members.iter().map(|&member| &self.structure.chains[member]) {
                let row = chain.transitions.get(self.structure.context(&chain.transitions.reads, weigher.at(step)));
                for (next, more) in row.positive(chain.states) {
                    longer.extend(
                        targets.iter().map(|&(joint, weight)| (joint * chain.states + next as usize, weight * more)),
                    );
                }
                core::mem::swap(&mut targets, &mut longer);
                longer.clear();
            }
            targets.iter().for_each(|&(target, weight)| self.moves[target].push((source as u32, weight)));
        }
    }

    /// The logarithm of every factor at a step that reads the members, but for their own moves.
    #[inline]
    fn evidence(&self, weigher: &Weigher<'_>, step: usize, power: f64) -> f64 {
        let allowed = |log: f64| if log == f64::NEG_INFINITY { FORBIDDEN } else { log };
        let emitted: f64 = self.outputs.iter().map(|&output| allowed(power * weigher.output_log(output, step))).sum();
        let started: f64 =
            self.members.iter().filter(|_| step == 0).map(|&member| weigher.boundary_log(0, member, 0)).sum();
        let onward: f64 = match step + 1 == weigher.steps() {
            true => self.members.iter().map(|&member| allowed(weigher.boundary_log(1, member, step))).sum(),
            false => self.readers.iter().map(|&reader| allowed(weigher.move_log(reader, step))).sum(),
        };
        emitted + started + onward
    }

    /// Draws new paths for the members, with the observations' likelihoods raised to a power.
    pub fn draw(
        mut self,
        weigher: &mut Weigher<'_>,
        power: f64,
        trellis: &mut Vec<Wide>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        let (count, steps) = (self.moves.len(), weigher.steps());
        trellis.clear();
        trellis.try_reserve(count * steps).map_err(|_| ErrorKind::OutOfMemory)?;
        let (mut predicted, mut floats) = (vec![Wide::ONE; count], vec![0.0; count]);
        for step in 0..steps {
            for (joint, log) in floats.iter_mut().enumerate() {
                self.place(weigher, step, joint);
                *log = if predicted[joint].is_zero() { f64::NEG_INFINITY } else { self.evidence(weigher, step, power) };
            }
            crate::hmm::direct::emissions::subtract_greatest(&mut floats);
            trellis.extend(predicted.iter().zip(&floats).map(|(&predicted, &log)| predicted * Wide::exp(log)));
            if step == 0 || !self.is_closed {
                self.find_moves(weigher, step);
            }
            self.predict(&trellis[step * count..], &mut floats, &mut predicted);
        }
        let (mut joint, mut weights) = (0, Vec::new());
        for (step, filtered) in trellis.chunks_exact(count).enumerate().rev() {
            weights.clear();
            if step + 1 == steps {
                weights.extend(filtered.iter().copied().enumerate());
            } else {
                if !self.is_closed {
                    self.find_moves(weigher, step);
                }
                weights.extend(
                    self.moves[joint]
                        .iter()
                        .map(|&(source, weight)| (source as usize, filtered[source as usize] * Wide::new(weight))),
                );
            }
            let unit = weights.iter().fold(f64::NEG_INFINITY, |unit, weight| unit.max(weight.1.exponent));
            let weights = weights.iter().map(|&(source, weight)| (source, weight.in_units(unit)));
            joint = pick(weights.clone(), uniform(rng) * weights.map(|weight| weight.1).sum::<f64>());
            self.place(weigher, step, joint);
        }
        Ok(())
    }

    /// Takes a vector through the moves, in units of its greatest entry.
    #[inline]
    fn predict(&self, filtered: &[Wide], floats: &mut [f64], predicted: &mut [Wide]) {
        let unit = filtered.iter().fold(f64::NEG_INFINITY, |unit, entry| unit.max(entry.exponent));
        floats.iter_mut().zip(filtered).for_each(|(float, entry)| *float = entry.in_units(unit));
        for (predicted, moves) in predicted.iter_mut().zip(&self.moves) {
            let sum: f64 = moves.iter().map(|&(source, weight)| floats[source as usize] * weight).sum();
            *predicted = if sum > 1e-250 {
                Wide::new(sum)
            } else {
                let term = |&(source, weight): &(u32, f64)| filtered[source as usize] * Wide::scaled(weight, -unit);
                moves.iter().map(term).fold(Wide::ZERO, |sum, term| sum + term)
            };
        }
    }
}
