//! Draws a chain's path.

use super::numeric::alias::{Aliases, pick};
use super::{Chain, Cow, Time};
use rand::RngExt;
use rand_core::Rng;
use rand_distr::Exp1;

/// One stay in a state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Visit<S> {
    /// The state.
    pub state: S,
    /// When the stay begins.
    pub time: f64,
    /// How long it lasts: 1 in discrete time, and for ever in a continuous chain's absorbing state.
    pub duration: f64,
}

/// A random path: a visit for every step in discrete time, and for every jump in continuous time.
///
/// It ends only after a continuous chain's absorbing state, so bound it with `take` or `take_while`.
#[derive(Clone, Debug)]
pub struct Visits<'a, S: Copy, R> {
    chain: Cow<'a, Chain<S>>,
    aliases: Aliases,
    next: Option<usize>,
    time: f64,
    rng: R,
}

impl<'a, S: Copy, R: Rng> Visits<'a, S, R> {
    pub(super) fn new(chain: Cow<'a, Chain<S>>, mut rng: R) -> Self {
        let next = pick(chain.start.iter().copied(), rng.random());
        Visits { aliases: Aliases::new(chain.start.len()), chain, next, time: 0.0, rng }
    }
}

impl<S: Copy, R: Rng> Iterator for Visits<'_, S, R> {
    type Item = Visit<S>;

    #[inline]
    fn next(&mut self) -> Option<Visit<S>> {
        let (state, Chain { moves, stays, numbering, .. }) = (self.next?, &*self.chain);
        let (next, mean_stay) = self.aliases.draw(moves, stays, state, self.rng.next_u64());
        let duration = match self.chain.time {
            Time::Discrete => 1.0,
            Time::Continuous if mean_stay.is_infinite() => mean_stay,
            Time::Continuous => self.rng.sample::<f64, _>(Exp1) * mean_stay,
        };
        let visit = Visit { state: (numbering.state)(state), time: self.time, duration };
        (self.next, self.time) = (duration.is_finite().then_some(next), self.time + duration);
        Some(visit)
    }
}
