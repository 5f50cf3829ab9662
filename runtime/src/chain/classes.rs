//! Communicating classes, their periods, and whether a periodic chain has a limit.

use super::numeric::{Components, Moves, Way, absorption};
use super::{Chain, ErrorKind, Result, Time};
use crate::sorting::sort_distinct;
use alloc::{vec, vec::Vec};

/// The most moves that a chain may have once its states are paired with phases.
const MAX_PHASED_MOVES: usize = 1 << 26;

/// A largest set of states that can all reach one another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Class<S = usize> {
    /// Its states, in order.
    pub states: Vec<S>,
    /// Whether it is closed, so that the chain is sure to return to its states. Otherwise they are transient.
    pub is_recurrent: bool,
    /// The greatest common divisor of the lengths of its cycles, which is 1 in continuous time. `None` for a state
    /// that is never returned to.
    pub period: Option<usize>,
}

impl<S> Class<S> {
    /// Whether it is one state that is never left.
    #[must_use]
    pub fn is_absorbing(&self) -> bool {
        self.is_recurrent && self.states.len() == 1
    }

    /// Whether its states are recurrent and aperiodic.
    #[must_use]
    pub fn is_ergodic(&self) -> bool {
        self.is_recurrent && self.period == Some(1)
    }
}

pub(super) fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A chain's classes by index.
pub(super) struct Structure {
    pub components: Components,
    pub members: Vec<Vec<usize>>,
    /// For each class; 0 if it has no cycle.
    pub periods: Vec<usize>,
    /// For each state of a periodic class, its distance from that class's first.
    depths: Vec<usize>,
}

impl Structure {
    pub fn of<S>(chain: &Chain<S>) -> Structure {
        let components = Components::of(&chain.moves);
        let (members, mut depths) = (components.members(), vec![usize::MAX; chain.moves.states()]);
        let mut pending = Vec::new();
        let mut period = |class: usize| {
            let (first, mut period) = (members[class][0], 0);
            if chain.time == Time::Continuous {
                return usize::from(members[class].len() > 1 || components.is_closed[class]);
            }
            depths[first] = 0;
            pending.clear();
            pending.push(first);
            let mut visited = 0;
            while let Some(&state) = pending.get(visited).filter(|_| period != 1) {
                visited += 1;
                period = if chain.stays[state] > 0.0 { 1 } else { period };
                let targets = chain.moves.targets(state).iter().map(|&next| next as usize);
                for next in targets.filter(|&next| components.class_of[next] as usize == class) {
                    if depths[next] == usize::MAX {
                        depths[next] = depths[state] + 1;
                        pending.push(next);
                    } else if depths[state] + 1 - depths[next] != period {
                        period = gcd(period, depths[state] + 1 - depths[next]);
                    }
                }
            }
            period
        };
        let periods = (0..members.len()).map(&mut period).collect();
        Structure { components, members, periods, depths }
    }

    /// The numbers of the classes, in the order of their first states.
    pub fn in_order(&self) -> impl Iterator<Item = usize> {
        let classes = self.components.class_of.iter().map(|&class| class as usize).enumerate();
        classes.filter(|&(state, class)| self.members[class][0] == state).map(|(_, class)| class)
    }

    pub fn closed(&self) -> impl Iterator<Item = usize> {
        self.in_order().filter(|&class| self.components.is_closed[class])
    }

    pub fn class<S>(&self, chain: &Chain<S>, class: usize) -> Class<S> {
        Class {
            states: self.members[class].iter().copied().map(chain.numbering.state).collect(),
            is_recurrent: self.components.is_closed[class],
            period: Some(self.periods[class]).filter(|&period| period > 0),
        }
    }

    /// Checks that the distribution converges: each periodic class must be entered equally in all of its phases.
    pub fn check_limit<S>(&self, chain: &Chain<S>) -> Result<()> {
        let reachable = chain.moves.reachable((0..chain.start.len()).filter(|&state| chain.start[state] > 0.0));
        let entered = self.closed().filter(|&class| reachable[self.members[class][0]]);
        let mut periods = Vec::from_iter(entered.map(|class| self.periods[class] as u32).filter(|&period| period > 1));
        sort_distinct(&mut periods);
        let passing: Vec<usize> =
            (0..reachable.len()).filter(|&state| reachable[state] && !self.components.is_recurrent(state)).collect();
        periods.into_iter().try_for_each(|period| self.check_phases(chain, &passing, period as usize))
    }

    /// Runs the transient states beside a clock with this period, to find the phase in which each class is entered.
    fn check_phases<S>(&self, chain: &Chain<S>, passing: &[usize], period: usize) -> Result<()> {
        let moves: usize = passing.iter().map(|&state| chain.moves.targets(state).len() + 1).sum();
        if moves.saturating_mul(period) > MAX_PHASED_MOVES {
            return Err(ErrorKind::TooLarge.into());
        }
        // After the pairs of state and clock come an end for each phase of each such class, and one for all the rest.
        let (pairs, mut firsts) = (passing.len() * period, vec![None; self.periods.len()]);
        let mut rest = pairs;
        for class in self.closed().filter(|&class| self.periods[class] == period) {
            (firsts[class], rest) = (Some(rest), rest + period);
        }
        let node = |state: usize, clock: usize| match passing.binary_search(&state) {
            Ok(place) => place * period + clock % period,
            Err(_) => firsts[self.components.class_of[state] as usize]
                .map_or(rest, |first| first + (self.depths[state] + period - clock) % period),
        };
        let mut phased = Moves::new();
        for pair in 0..pairs {
            let state = passing[pair / period];
            let row = chain.moves.row(state).chain([(state, chain.stays[state])]);
            phased.push_row(row.map(|(target, probability)| (node(target, pair % period + 1), probability)));
        }
        (pairs..=rest).for_each(|_| phased.push_row([]));
        let mut start = vec![0.0; rest + 1];
        chain.start.iter().enumerate().for_each(|(state, probability)| start[node(state, 0)] += probability);
        let components = Components::of(&phased);
        let shares = absorption(&phased, &components, &start, Way::Any)?;
        let is_even = components.class_of[pairs..rest].chunks(period).all(|phases| {
            let share = |phase: &u32| shares[*phase as usize];
            phases.iter().all(|phase| (share(phase) - share(&phases[0])).abs() <= 1e-10 * share(phase))
        });
        if is_even { Ok(()) } else { Err(ErrorKind::NoLimit(period).into()) }
    }
}
