//! Answers a question about one whole sequence, by the fastest way that works. Nothing from here down is generic over
//! the model, so it is compiled once.

#[cfg(feature = "arrays")]
use super::direct::brief::{self, Wanted};
use super::evidence::Source;
use super::feed::{Engine, Feed};

#[cfg(feature = "arrays")]
use super::lanes::{LanePass, pieces::Pieces};
use super::pass::{Decoding, Part, Scoring, Smoothing};
use super::solo::{Sink, Solo, Spare};
use super::workspace::Workspace;
use crate::error::Result;
use crate::model::tables::padded;
use crate::number::Total;

/// A pass that can run in every way that this build has.
#[cfg(feature = "arrays")]
pub(crate) trait AnyPass: LanePass<f32> + LanePass<f64> {}
#[cfg(not(feature = "arrays"))]
pub(crate) trait AnyPass: super::pass::Pass {}

impl AnyPass for Scoring {}
impl AnyPass for Smoothing {}
impl AnyPass for Decoding {}
#[cfg(feature = "arrays")]
impl AnyPass for super::pass::Drawing {}

/// Whether a sequence of this many steps is unlikely to need its workspace.
#[inline]
pub(crate) fn is_brief(engine: &Engine<'_>, steps: usize) -> bool {
    #[cfg(feature = "arrays")]
    return brief::fits(engine, steps);
    #[cfg(not(feature = "arrays"))]
    return {
        _ = (engine, steps);
        false
    };
}

/// The log-likelihood. An impossible sequence is an error.
pub(crate) fn score(feed: Feed<'_>, workspace: &mut Workspace<'_>) -> Result<f64> {
    #[cfg(feature = "arrays")]
    if let Some(value) = brief::answer(&feed, Wanted::Nothing) {
        return Ok(value);
    }
    answer::<Scoring>(feed, 0, workspace, &mut |_, _, _| {})
}

/// Sends out the posteriors, and returns the log-likelihood.
pub(crate) fn smooth(feed: Feed<'_>, workspace: &mut Workspace<'_>, sink: Sink<'_, f64>) -> Result<f64> {
    #[cfg(feature = "arrays")]
    if let Some(value) = brief::answer(&feed, Wanted::Posteriors(sink)) {
        return Ok(value);
    }
    answer::<Smoothing>(feed, 0, workspace, sink)
}

/// Sends out the best path, and returns the sum of its logarithms as they lie on the grid.
pub(crate) fn decode(feed: Feed<'_>, workspace: &mut Workspace<'_>, sink: Sink<'_, u32>) -> Result<f64> {
    #[cfg(feature = "arrays")]
    if let Some(value) = brief::answer(&feed, Wanted::Path(sink)) {
        return Ok(value);
    }
    answer::<Decoding>(feed, 0, workspace, sink)
}

/// Takes a vector of sums up to the last step of the evidence, adding what is taken out of it to `so_far`; or with
/// `closes` to the log-likelihood. Once the sequence is impossible, it only looks for invalid values.
pub(crate) fn score_more(
    feed: Feed<'_>,
    workspace: &mut Workspace<'_>,
    vector: &mut [f64],
    so_far: Result<f64>,
    closes: bool,
) -> Result<f64> {
    let (mut solo, _, mut spare) = Solo::new(feed, 0, workspace)?;
    let part = Part { steps: 0..solo.last(), vector, boundary: &mut [], closes };
    let total =
        so_far.and_then(|so_far| Ok(so_far + cover::<Scoring>(&mut solo, &mut spare, part, &mut |_, _, _| {})?));
    total.or_else(|error| solo.validate().and(Err(error)))
}

/// NaN tells that a piece's transitions were counted from a wrong guess, so that the sequence needs longer lead-ins.
pub(crate) fn answer<P: AnyPass>(
    feed: Feed<'_>,
    sequence: usize,
    workspace: &mut Workspace<'_>,
    sink: Sink<'_, P::Output>,
) -> Result<f64> {
    let (states, len) = (feed.engine.states(), feed.evidence.len(sequence));
    if len == 0 {
        return Ok(0.0);
    }
    if P::boundary_len(states) > 0 {
        workspace.check_reversal(feed.engine.extent(), len)?;
    }
    let (mut solo, room, mut spare) = Solo::new(feed, sequence, workspace)?;
    let (boundary, floats) = core::mem::take(&mut spare.floats).split_at_mut(padded(states));
    spare.floats = floats;
    let part = Part {
        steps: 0..len - 1,
        vector: solo.start(P::DOMAIN, room),
        boundary: &mut boundary[..P::boundary_len(states)],
        closes: true,
    };
    cover::<P>(&mut solo, &mut spare, part, sink).map_err(|error| solo.explain(room, error))
}

#[cfg(not(feature = "arrays"))]
fn cover<P: AnyPass>(
    solo: &mut Solo<'_>,
    spare: &mut Spare<'_>,
    part: Part<'_>,
    sink: Sink<'_, P::Output>,
) -> Result<f64> {
    P::solo(solo, spare, part, sink).map(Total::value)
}

#[cfg(feature = "arrays")]
fn cover<P: AnyPass>(
    solo: &mut Solo<'_>,
    spare: &mut Spare<'_>,
    part: Part<'_>,
    sink: Sink<'_, P::Output>,
) -> Result<f64> {
    /// No shorter sequence has pieces enough.
    const LONG: usize = 256;

    let Part { steps, vector, boundary, closes } = part;
    let has_lanes = <P as LanePass<f64>>::kernel(&solo.feed.engine).is_some()
        || <P as LanePass<f32>>::kernel(&solo.feed.engine).is_some();
    if steps.len() < LONG || solo.feed.engine.tables.shape.has_separate_classes || !has_lanes {
        return P::solo(solo, spare, Part { steps, vector, boundary, closes }, sink).map(Total::value);
    }
    let pieces = if const { <P as LanePass<f32>>::EXISTS } && solo.feed.engine.kernels.singles.is_some() {
        Pieces::run::<f32, P>(solo, spare, vector, steps.end, sink)?
    } else {
        Pieces::run::<f64, P>(solo, spare, vector, steps.end, sink)?
    };
    let mut value = P::solo(solo, spare, Part { steps: pieces.end..steps.end, vector, boundary, closes }, sink)?;
    value += pieces.offset;
    Ok(if pieces.confirm::<P>(solo, spare, boundary, sink)? { value.value() } else { f64::NAN })
}

/// Whether a score from the grid is within 1e-12 of the path's own log-probability.
#[inline]
pub(crate) fn is_accurate(engine: &Engine<'_>, score: f64, len: usize) -> bool {
    // Log-densities have either sign, so their sum can be small by chance.
    let size = if engine.source == Source::Values { score.abs().max(len as f64) } else { score.abs() };
    len as f64 * engine.tables.shape.grid <= 1e-12 * size
}
