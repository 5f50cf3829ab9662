//! Random numbers, and paths drawn from a posterior.

use super::batch::answer_block;
use super::direct::emissions::subtract_greatest;
use super::evidence::Selection;
use super::feed::{Domain, Feed};
use super::pass::Drawing;
use super::solo::{Sink, Solo};
use super::workspace::Workspace;
use crate::error::{Error, Result};
use crate::memory::zeros;
use rand_core::{Rng, SeedableRng};
use rand_distr::{Distribution as _, Gamma, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A random number generator that gives the same numbers for the same seed on every platform.
#[must_use]
pub fn seeded(seed: u64) -> impl Rng + Clone + Send + core::fmt::Debug {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Uniform in 0..1.
#[inline]
pub(crate) fn uniform(rng: &mut (impl Rng + ?Sized)) -> f64 {
    (rng.next_u64() >> 11) as i64 as f64 / (1u64 << 53) as f64
}

/// A draw from a gamma distribution of scale 1.
fn gamma_draw(shape: f64, rng: &mut dyn Rng) -> f64 {
    Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| gamma.sample(rng))
}

/// The logarithm of one, which for a small shape would underflow.
pub(crate) fn log_gamma_draw(shape: f64, rng: &mut dyn Rng) -> f64 {
    libm::log(gamma_draw(shape + 1.0, rng)) + libm::log(1.0 - uniform(rng)) / shape
}

/// Replaces concentrations by shares drawn from their Dirichlet distribution. None is 0.
pub(crate) fn dirichlet_draw(values: &mut [f64], rng: &mut dyn Rng) {
    if values.iter().all(|shape| (1.0..1e100).contains(shape)) {
        // Such draws do not underflow, and so need no logarithms.
        values.iter_mut().for_each(|value| *value = gamma_draw(*value, rng).max(1e-30));
    } else {
        values.iter_mut().for_each(|value| *value = log_gamma_draw(*value, rng));
        subtract_greatest(values);
        values.iter_mut().for_each(|value| *value = libm::exp(value.max(-690.0)));
    }
    let sum: f64 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
}

#[inline]
pub(crate) fn normal_draw(rng: &mut (impl Rng + ?Sized)) -> f64 {
    StandardNormal.sample(rng)
}

/// Draws `count` paths given the observations, and sends each out under its own number.
pub(crate) fn sample_paths(
    mut feed: Feed<'_>,
    workspace: &mut Workspace<'_>,
    count: usize,
    rng: &mut dyn Rng,
    sink: Sink<'_, u32>,
) -> Result<()> {
    let len = feed.evidence.len(0);
    feed.seed = rng.next_u64();
    // Few paths through few states are fastest each by itself. More had better share one forward pass.
    if len == 0 || count == 1 || ((2..4).contains(&count) && feed.engine.states() <= 16) {
        let copies = Selection { evidence: feed.evidence, sequence: &|_| 0 };
        let drawn = answer_block::<Drawing>(Feed { evidence: &copies, ..feed }, &mut zeros(count)?, workspace, sink);
        return drawn.map_err(|error| Error { sequence: None, ..error });
    }
    workspace.check_reversal(feed.engine.extent(), len)?;
    let (mut solo, room, mut spare) = Solo::new(feed, 0, workspace)?;
    let vector = solo.start(Domain::Probabilities, room);
    let drawn = solo.draw(&mut spare, vector, 0..len - 1, (&mut zeros(count)?, true), sink);
    drawn.map(drop).map_err(|error| solo.explain(room, error))
}
