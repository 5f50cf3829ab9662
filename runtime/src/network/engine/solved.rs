//! A solution without its types.

use crate::network::definition::Definition;
use crate::network::plan::layout::Layout;
use crate::network::plan::shares::Team;
use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

/// A number for each reachable state of a network.
#[derive(Clone)]
pub struct Joint {
    pub layout: Arc<Layout>,
    pub team: Team,
    /// The states of which this rank has the values.
    pub states: Range<usize>,
    pub vector: Arc<Vec<f64>>,
}

#[derive(Clone)]
pub enum Spread {
    Whole(Joint),
    /// The product of the distributions of independent parts, each with the indices of its automata.
    Apart(Vec<(Arc<[usize]>, Joint)>),
}

#[derive(Clone)]
pub struct Solved {
    pub definition: Arc<Definition>,
    pub spread: Spread,
    pub measures: Vec<f64>,
}

impl Joint {
    fn held(&self, index: usize) -> Option<f64> {
        self.vector.get(index.checked_sub(self.states.start)?).copied()
    }

    fn probability(&self, state: &[u32]) -> f64 {
        let mut own = [self.layout.index_of(state).and_then(|index| self.held(index)).unwrap_or(0.0)];
        self.team.ranks().sum(&mut own);
        own[0]
    }

    pub fn marginal(&self, automaton: usize, count: usize) -> Vec<f64> {
        let mut marginal = self.layout.marginal(&self.vector, self.states.clone(), automaton, count);
        self.team.ranks().sum(&mut marginal);
        marginal
    }
}

impl Solved {
    pub fn states(&self) -> f64 {
        match &self.spread {
            Spread::Whole(joint) => joint.layout.size(),
            Spread::Apart(parts) => parts.iter().map(|part| part.1.layout.size()).product(),
        }
    }

    pub fn probability(&self, state: &[u32]) -> f64 {
        match &self.spread {
            Spread::Whole(joint) => joint.probability(state),
            Spread::Apart(_) if !self.definition.has_state(state) => 0.0,
            Spread::Apart(parts) => {
                let own = |automata: &[usize]| Vec::from_iter(automata.iter().map(|&automaton| state[automaton]));
                parts.iter().map(|(automata, joint)| joint.probability(&own(automata))).product()
            }
        }
    }

    pub fn marginal(&self, automaton: usize) -> Option<Vec<f64>> {
        let (joint, place) = match &self.spread {
            Spread::Whole(joint) => (joint, automaton),
            Spread::Apart(parts) => parts.iter().find_map(|it| Some((&it.1, it.0.binary_search(&automaton).ok()?)))?,
        };
        Some(joint.marginal(place, self.definition.automata.get(automaton)?.states.count()))
    }

    /// Every state that this rank holds, with its number.
    pub fn distribution(&self) -> Box<dyn Iterator<Item = (Vec<u32>, f64)> + Send + '_> {
        let parts = match &self.spread {
            Spread::Apart(parts) => parts,
            Spread::Whole(joint) => {
                let entry = |index: usize| joint.held(index).map(|value| (joint.layout.state(index), value));
                return Box::new(joint.layout.in_order().filter_map(entry));
            }
        };
        let orders = Vec::from_iter(parts.iter().map(|part| Vec::from_iter(part.1.layout.in_order())));
        let mut next = Some(vec![0; parts.len()]);
        Box::new(core::iter::from_fn(move || {
            let (mut digits, mut state, mut value) = (next.take()?, vec![0; self.definition.automata.len()], 1.0);
            for (((automata, joint), order), &digit) in parts.iter().zip(&orders).zip(&digits) {
                automata.iter().zip(joint.layout.state(order[digit])).for_each(|(&at, local)| state[at] = local);
                value *= joint.vector[order[digit]];
            }
            if let Some(last) = (0..parts.len()).rfind(|&part| digits[part] + 1 < orders[part].len()) {
                digits[last] += 1;
                digits[last + 1..].fill(0);
                next = Some(digits);
            }
            Some((state, value))
        }))
    }
}
