//! Ways to an answer that need no plan of the whole network.

use super::Engine;
use super::apart::Part;
use super::solved::{Joint, Solved, Spread};
use crate::chain::numeric::Horizon;
use crate::network::error::Result;
use crate::network::evaluator::with_results;
use crate::network::listing::Listing;
use crate::network::meter::Meter;
use crate::network::options::{Options, Quality};
use crate::network::plan::layout::SMALL;
use crate::network::plan::shares::Team;
use alloc::sync::Arc;
use alloc::vec::Vec;

/// The most states that are listed, of a network that is nearly all one automaton.
const MAX_NARROW: f64 = 2e7;

#[derive(Default)]
pub struct Shortcuts {
    listing: Option<Listing>,
    /// A limit within which it could not be listed. That takes a while to find out, and seldom changes.
    unlisted: usize,
    /// The independent parts, once they have been looked for; none if it is all one.
    pub parts: Option<Vec<Part>>,
}

/// A distribution that is asked for.
#[derive(Clone, Copy)]
pub enum When<'a> {
    LongRun,
    At(&'a [f64], Horizon),
}

impl Engine {
    /// The list of the states at these parameters, if they are few or `narrow_too` and nearly of one automaton.
    pub fn listing(&mut self, params: &[f64], options: &Options, narrow_too: bool) -> Result<Option<&mut Listing>> {
        options.validate()?;
        let (definition, Shortcuts { listing, unlisted, .. }) = (&self.definition, &mut self.shortcuts);
        definition.expect_params(params)?;
        let is_wanted = narrow_too && definition.is_narrow() && definition.product_states() <= MAX_NARROW;
        let most = if is_wanted { SMALL.max(definition.product_states() as usize) } else { SMALL };
        if !options.is_plain() || most <= *unlisted || listing.as_ref().is_some_and(|it| it.states() > most) {
            return Ok(None);
        }
        if !listing.as_mut().is_some_and(|listing| listing.update(definition, params, self.compiled)) {
            let had_one = listing.take().is_some();
            *listing = Listing::new(definition, &definition.validate()?, params, self.compiled, most);
            *unlisted = if listing.is_some() || had_one || is_wanted { *unlisted } else { most };
            self.explorations += u64::from(listing.is_some());
        }
        Ok(listing.as_mut())
    }

    /// The solutions, if the network can be listed or falls into parts.
    pub(super) fn shortcut(
        &mut self,
        params: &[f64],
        options: &Options,
        when: When<'_>,
    ) -> Result<Option<Vec<(Solved, Quality)>>> {
        let is_one = self.definition.automata.len() == 1;
        if let Some(solutions) = self.listed(params, options, when, is_one)? {
            return Ok(Some(solutions));
        }
        match self.apart(params, options, when)? {
            None if !is_one && self.definition.is_narrow() => self.listed(params, options, when, true),
            solutions => Ok(solutions),
        }
    }

    fn listed(
        &mut self,
        params: &[f64],
        options: &Options,
        when: When<'_>,
        narrow_too: bool,
    ) -> Result<Option<Vec<(Solved, Quality)>>> {
        let (definition, meter) = (self.definition.clone(), Meter::new(options));
        let Some(listing) = self.listing(params, options, narrow_too)? else { return Ok(None) };
        let found = match when {
            When::LongRun => listing.long_run().map(|(shares, quality)| (alloc::vec![shares], quality)),
            When::At(times, horizon) => {
                listing.transient(times, horizon, &meter).filter(|it| it.1.error <= options.tolerance)
            }
        };
        meter.expect_going()?;
        let Some((vectors, quality)) = found else { return Ok(None) };
        let mut solutions = Vec::with_capacity(vectors.len());
        for vector in vectors {
            let measures = with_results(&definition, params, &listing.expectations(&vector));
            let (layout, states) = (listing.layout.clone(), 0..vector.len());
            let spread = Spread::Whole(Joint { layout, team: Team::default(), states, vector: Arc::new(vector) });
            solutions.push((Solved { definition: definition.clone(), spread, measures }, quality));
        }
        Ok(Some(solutions))
    }
}
