//! The three main questions, in the form that every way of running them shares.

use super::feed::Domain;
use super::solo::{Sink, Solo, Spare};
use crate::error::Result;
use crate::number::Total;
use core::ops::Range;

/// The steps that a pass is to cover, and what is known at their ends.
pub(crate) struct Part<'a> {
    pub steps: Range<usize>,
    /// The vector of the first step. The pass overwrites it.
    pub vector: &'a mut [f64],
    /// The result for the step after the last; on return, that for the first.
    pub boundary: &'a mut [f64],
    /// Whether the step after the last is the sequence's last, and so is covered too.
    pub closes: bool,
}

/// A question about a sequence: a forward recursion, then perhaps a way back that yields a result for each step.
pub(crate) trait Pass {
    type Output;
    const DOMAIN: Domain;
    /// Whether its trellis of sums includes each step's own emission.
    #[cfg(feature = "arrays")]
    const STORES_WEIGHED: bool = false;

    /// The length of a step's result, as a boundary. It is 0 where there is no way back.
    fn boundary_len(states: usize) -> usize;

    /// Covers a part, step after step. If it closes the sequence, returns the sequence's log-likelihood or score.
    fn solo(solo: &mut Solo<'_>, spare: &mut Spare<'_>, part: Part<'_>, sink: Sink<'_, Self::Output>) -> Result<Total>;
}

/// The log-likelihood.
pub(crate) struct Scoring;

/// The posterior of each step's state.
pub(crate) struct Smoothing;

/// The best path.
pub(crate) struct Decoding;

impl Pass for Scoring {
    type Output = ();
    const DOMAIN: Domain = Domain::Probabilities;

    fn boundary_len(_: usize) -> usize {
        0
    }

    fn solo(solo: &mut Solo<'_>, _: &mut Spare<'_>, part: Part<'_>, _: Sink<'_, ()>) -> Result<Total> {
        let vector = part.vector.as_chunks_mut().0;
        solo.advance(vector, part.steps)?;
        Ok(if part.closes { solo.close(vector)?.into() } else { solo.taken() })
    }
}

impl Pass for Smoothing {
    type Output = f64;
    const DOMAIN: Domain = Domain::Probabilities;

    fn boundary_len(states: usize) -> usize {
        states
    }

    fn solo(solo: &mut Solo<'_>, spare: &mut Spare<'_>, part: Part<'_>, sink: Sink<'_, f64>) -> Result<Total> {
        solo.smooth(spare, part.vector, part.steps, (part.boundary, part.closes), sink).map(Total::from)
    }
}

impl Pass for Decoding {
    type Output = u32;
    const DOMAIN: Domain = Domain::Logs;

    fn boundary_len(_: usize) -> usize {
        1
    }

    fn solo(solo: &mut Solo<'_>, spare: &mut Spare<'_>, part: Part<'_>, sink: Sink<'_, u32>) -> Result<Total> {
        let mut state = part.boundary[0] as u32;
        let score = solo.decode(spare, part.vector, part.steps, (&mut state, part.closes), sink)?;
        part.boundary[0] = f64::from(state);
        Ok(score)
    }
}

/// A path drawn from the posterior. The feed's seed decides which.
#[cfg(feature = "arrays")]
pub(crate) struct Drawing;

#[cfg(feature = "arrays")]
impl Pass for Drawing {
    type Output = u32;
    const DOMAIN: Domain = Domain::Probabilities;
    const STORES_WEIGHED: bool = true;

    fn boundary_len(_: usize) -> usize {
        1
    }

    fn solo(solo: &mut Solo<'_>, spare: &mut Spare<'_>, part: Part<'_>, sink: Sink<'_, u32>) -> Result<Total> {
        let mut state = [part.boundary[0] as u32];
        let log_likelihood = solo.draw(spare, part.vector, part.steps, (&mut state, part.closes), sink)?;
        part.boundary[0] = f64::from(state[0]);
        Ok(log_likelihood.into())
    }
}
