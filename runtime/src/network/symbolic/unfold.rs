//! Lists what an action does between two sets, over a range of automata, in time that follows the length of the list.

use super::Symbols;
use super::action::Action;
use super::sets::{Set, Sets};
use crate::network::error::Result;
use crate::network::meter::Meter;
use alloc::sync::Arc;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// Moves from `len` states in a row to as many others. States go by their places in lexicographic order.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub source: u32,
    pub target: u32,
    pub len: u32,
    /// The number that has been taken out of the weight.
    pub rate: f64,
    /// What is left to do to the later automata.
    pub rest: Action,
}

pub struct Unfolder {
    /// The level at which it stops.
    end: u32,
    /// For each set, the number of states before each branch, and then of all.
    places: HashMap<Set, Arc<[u32]>>,
    known: HashMap<(Action, Set, Set), Arc<[Stretch]>>,
    stretches: usize,
}

impl Unfolder {
    pub fn new(end: usize) -> Unfolder {
        Unfolder { end: end as u32, places: HashMap::new(), known: HashMap::new(), stretches: 0 }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Stretch>() * self.stretches + 64 * self.known.len()
    }

    fn places(&mut self, sets: &Sets, set: Set, level: u32) -> Arc<[u32]> {
        if let Some(known) = self.places.get(&set) {
            return known.clone();
        }
        let mut places = alloc::vec![0];
        for &(_, below) in sets.branches(set).iter() {
            places.push(places[places.len() - 1] + self.count(sets, below, level + 1));
        }
        self.places.entry(set).or_insert(places.into()).clone()
    }

    fn count(&mut self, sets: &Sets, set: Set, level: u32) -> u32 {
        if level == self.end { 1 } else { self.places(sets, set, level).last().copied().unwrap_or(0) }
    }

    /// Appends the moves that `origin.rest` makes from the first set to the second, shifted and scaled by `origin`.
    pub fn append(
        &mut self,
        (symbols, meter): (&mut Symbols, &mut Meter),
        mut origin: Stretch,
        (from, to, level): (Set, Set, u32),
        stretches: &mut Vec<Stretch>,
    ) -> Result<()> {
        // Without its numbers, an action is more likely to have been met before.
        loop {
            let (factor, weight) = symbols.actions.residuals.factor(origin.rest.weight);
            if weight == origin.rest.weight {
                break;
            }
            (origin.rate, origin.rest) = (origin.rate * factor, origin.rest.with_weight(weight));
        }
        if level == self.end || (from == to && symbols.actions.top(origin.rest) >= self.end) {
            push(stretches, Stretch { len: self.count(&symbols.sets, from, level), ..origin });
            return Ok(());
        }
        for stretch in self.list(symbols, meter, origin.rest, (from, to, level))?.iter() {
            let (source, target) = (origin.source + stretch.source, origin.target + stretch.target);
            push(stretches, Stretch { source, target, rate: origin.rate * stretch.rate, ..*stretch });
        }
        Ok(())
    }

    fn list(
        &mut self,
        symbols: &mut Symbols,
        meter: &mut Meter,
        action: Action,
        (from, to, level): (Set, Set, u32),
    ) -> Result<Arc<[Stretch]>> {
        if let Some(known) = self.known.get(&(action, from, to)) {
            return Ok(known.clone());
        }
        let [sources, targets] = [from, to].map(|set| self.places(&symbols.sets, set, level));
        let (mut stretches, mut outcomes, ends) = (Vec::new(), Vec::new(), symbols.sets.branches(to));
        for (&(local, below), &source) in symbols.sets.branches(from).iter().zip(sources.iter()) {
            let before = stretches.len();
            symbols.actions.step(action, level, local, &mut outcomes);
            for (next, rest) in outcomes.drain(..) {
                if let Ok(at) = ends.binary_search_by_key(&next, |branch| branch.0) {
                    let origin = Stretch { source, target: targets[at], len: 1, rate: 1.0, rest };
                    self.append((symbols, meter), origin, (below, ends[at].1, level + 1), &mut stretches)?;
                }
            }
            self.stretches += stretches.len() - before;
            symbols.sets.work += (stretches.len() - before) as u64 / 4;
            symbols.charge(meter, self.bytes())?;
        }
        Ok(self.known.entry((action, from, to)).or_insert(stretches.into()).clone())
    }
}

impl Stretch {
    /// The origin of a whole list.
    pub fn of(action: Action) -> Stretch {
        Stretch { source: 0, target: 0, len: 1, rate: 1.0, rest: action }
    }

    /// Each move's source and target.
    pub fn moves(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.len).map(move |at| ((self.source + at) as usize, (self.target + at) as usize))
    }
}

fn push(stretches: &mut Vec<Stretch>, next: Stretch) {
    match stretches.last_mut() {
        Some(last)
            if (last.source + last.len, last.target + last.len) == (next.source, next.target)
                && (last.rate, last.rest) == (next.rate, next.rest) =>
        {
            last.len += next.len;
        }
        _ => stretches.push(next),
    }
}
