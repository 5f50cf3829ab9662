//! Inference on signals as they arrive, in constant memory. An error leaves a stream as it was.

mod decoder;
mod filter;
#[cfg(feature = "arrays")]
mod scorer;
mod smoother;

pub use decoder::Decoder;
pub use filter::Filter;
#[cfg(feature = "arrays")]
pub use scorer::Scorer;
pub use smoother::Smoother;

use super::evidence::Missing;
use super::feed::Feed;
use super::model::{self, Model, Observed};
use super::workspace::scoring_len;
use crate::error::ErrorKind;

/// The `f64`s that a [`Smoother`] or a [`Decoder`] with this lag works in. `states` is the model's
/// [`extent`](crate::Inference::extent), which is usually its number of states.
#[must_use]
pub const fn stream_len(states: usize, lag: usize) -> usize {
    lag.saturating_add(2).saturating_mul(3 * states).saturating_add(states + scoring_len(states))
}

fn check_memory(states: usize, lag: usize, memory: &[f64]) -> Result<(), ErrorKind> {
    let (needed, found) = (stream_len(states, lag), memory.len());
    if found < needed { Err(ErrorKind::WorkspaceTooSmall { needed, found }) } else { Ok(()) }
}

/// Calls `work` with a sequence of one step, which may be a missing one.
#[inline]
fn with_step<M: Model, T>(model: &M, signal: Option<&M::Signal>, work: impl FnOnce(Feed<'_>) -> T) -> T {
    let sequences = [signal.map(core::slice::from_ref).unwrap_or_default()];
    let (observed, missing) =
        (Observed { model, sequences: &sequences }, Missing { len: 1, signals: model.tables().shape.signals });
    work(Feed::new(model::engine(model), if signal.is_some() { &observed } else { &missing }))
}
