//! Runs of a network whose states have been listed.

use super::{POLL, Runner, overlap, random};
use crate::chain::numeric::alias::{Aliases, pick};
use crate::chain::numeric::{Moves, vectors};
use crate::network::error::Result;
use crate::network::listing::Listing;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

pub struct Listed<'a> {
    listing: &'a Listing,
    moves: Moves,
    stays: Vec<f64>,
    start: Vec<f64>,
}

impl<'a> Listed<'a> {
    /// Unless a run that takes this time would be too short to pay for its tables.
    pub fn new(listing: &'a Listing, time: f64) -> Option<Self> {
        let (moves, stays, start) = (listing.moves(), listing.stays(), listing.start());
        let pace = (vectors::sum(&listing.exits) + vectors::sum(&stays)) / stays.len() as f64;
        (pace * time > stays.len() as f64).then_some(Listed { listing, moves, stays, start })
    }
}

impl Runner for Listed<'_> {
    fn run(&self, seed: u64, span: Range<f64>, poll: &dyn Fn() -> Result<()>) -> Result<(Vec<f64>, u64)> {
        let (mut rng, mut aliases, mut times) =
            (random(seed), Aliases::new(self.stays.len()), vec![0.0; self.stays.len()]);
        let (mut state, mut now, mut fired) = (pick(self.start.iter().copied(), rng.random()).unwrap_or(0), 0.0, 0);
        loop {
            let (next, mean_stay) = aliases.draw(&self.moves, &self.stays, state, rng.next_u64());
            let stay = if self.listing.is_discrete {
                1.0
            } else {
                rng.sample::<f64, _>(Exp1).max(f64::MIN_POSITIVE) * mean_stay
            };
            times[state] += overlap(now, stay, &span);
            (state, now) = (next, now + stay);
            if now >= span.end {
                times.iter_mut().for_each(|time| *time /= span.end - span.start);
                return Ok((self.listing.expectations(&times), fired));
            }
            fired += 1;
            if fired % POLL == 0 {
                poll()?;
            }
        }
    }
}
