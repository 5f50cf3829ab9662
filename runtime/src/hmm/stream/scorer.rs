//! The log-likelihood of a sequence that arrives in slices.

use crate::error::{Result, impossible_as_zero};
use crate::hmm::driver::score_more;
use crate::hmm::model::{self, Model, Observed};
use crate::hmm::solo::assign_boundary;
use crate::hmm::workspace::Workspace;
use crate::model::tables::Direction;

/// Scores a sequence that is too long to hold, a slice at a time. Long slices go as fast as a whole sequence does.
///
/// ```
/// # use kronmark_runtime as kronmark;
/// # use kronmark::{Inference, ndarray::array};
/// # let (transitions, emissions) = (array![[0.7, 0.3], [0.4, 0.6]], array![[0.9, 0.1], [0.2, 0.8]]);
/// # let model = kronmark::Hmm::new(&array![0.6, 0.4], &transitions, &emissions)?;
/// let mut scorer = model.scorer();
/// scorer.extend(&[0, 1]);
/// scorer.extend(&[1]);
/// assert!((scorer.finish()? - model.log_likelihood(&[0, 1, 1])?).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Scorer<M: Model> {
    model: M,
    carried: M::Buffer,
    workspace: Workspace<'static>,
    /// The latest signal. Its step has not been taken, since it may be the sequence's last.
    latest: Option<M::Signal>,
    taken: usize,
    total: Result<f64>,
}

impl<M: Model<Signal: Clone>> Scorer<M> {
    pub(crate) fn new(model: M) -> Self {
        let (engine, mut carried) = (model::engine(&model), model.buffer());
        let vector = carried.as_mut()[..2 * engine.states()].as_chunks_mut().0;
        assign_boundary(&engine.tables, Direction::Forward, vector);
        Scorer { model, carried, workspace: Workspace::new(), latest: None, taken: 0, total: Ok(0.0) }
    }

    /// Adds to the sequence. Any error waits for [`finish`](Self::finish).
    pub fn extend(&mut self, signals: &[M::Signal]) {
        let Some((first, last)) = signals.first().zip(signals.last()) else { return };
        if let Some(latest) = self.latest.replace(last.clone()) {
            self.advance(&[latest, first.clone()], false);
        }
        self.advance(signals, false);
    }

    /// ln P(all the signals), which is -∞ if they are impossible.
    ///
    /// # Errors
    /// For the first signal that was not valid, with its step in the whole sequence.
    pub fn finish(mut self) -> Result<f64> {
        if let Some(last) = self.latest.take() {
            self.advance(&[last], true);
        }
        impossible_as_zero(self.total)
    }

    /// Takes the steps of all the signals but the last.
    fn advance(&mut self, signals: &[M::Signal], closes: bool) {
        if self.total.is_err_and(|error| !error.is_impossible()) {
            return;
        }
        let observed = Observed { model: &self.model, sequences: &[signals] };
        let vector = &mut self.carried.as_mut()[..2 * self.model.tables().shape.states];
        let total = score_more(observed.feed(), &mut self.workspace, vector, self.total, closes);
        self.total = total.map_err(|error| error.after(self.taken));
        self.taken = self.taken.wrapping_add(signals.len() - 1);
    }
}

impl<M: Model> core::fmt::Debug for Scorer<M> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Scorer").field("taken", &self.taken).finish_non_exhaustive()
    }
}
