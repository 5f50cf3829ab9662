//! Observations, with their types erased.

use crate::error::{ErrorKind, Result};
use crate::model::tables::Shape;

/// A step without a label.
pub(crate) const UNLABELLED: u32 = u32::MAX;

/// What the observations are to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Members of its alphabet.
    Signals,
    /// Values under its distributions.
    Values,
    /// A likelihood for each state.
    Likelihoods,
    /// The logarithm of one.
    LogLikelihoods,
}

/// Where the components of a run of observations go: the first at 0, the next step's `stride` on, the next component `pitch` on.
pub(crate) struct Places<'a> {
    pub values: &'a mut [f64],
    pub stride: usize,
    pub pitch: usize,
    pub dimension: usize,
}

/// One or more sequences of observations.
pub(crate) trait Evidence: Sync {
    fn len(&self, sequence: usize) -> usize;

    /// Writes the indices of the signals from `start` on; a missing one's is the number of signals.
    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> Result<()>;

    /// Writes the components of `steps` observations from `start` on; a missing one as NaN, and a NaN as +∞.
    fn observe(&self, sequence: usize, start: usize, steps: usize, places: Places<'_>) -> Result<()>;

    /// The state that a step is known to be in, or [`UNLABELLED`].
    fn label(&self, _sequence: usize, _step: usize) -> u32 {
        UNLABELLED
    }
}

impl Places<'_> {
    /// Sets every component of every step from a function of the two.
    pub fn fill(self, steps: usize, value: impl Fn(usize, usize) -> f64) {
        for (step, component) in (0..steps).flat_map(|step| (0..self.dimension).map(move |component| (step, component)))
        {
            self.values[step * self.stride + component * self.pitch] = value(step, component);
        }
    }
}

/// A sequence, last step first.
pub(crate) struct Reversed<'a>(pub &'a dyn Evidence);

impl Evidence for Reversed<'_> {
    fn len(&self, sequence: usize) -> usize {
        self.0.len(sequence)
    }

    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> Result<()> {
        self.0.encode(sequence, self.len(sequence) - start - codes.len(), codes)?;
        codes.reverse();
        Ok(())
    }

    fn observe(&self, sequence: usize, start: usize, steps: usize, places: Places<'_>) -> Result<()> {
        let Places { values, stride, pitch, dimension } = places;
        self.0.observe(
            sequence,
            self.len(sequence) - start - steps,
            steps,
            Places { values, stride, pitch, dimension },
        )?;
        for (step, component) in (0..steps / 2).flat_map(|step| (0..dimension).map(move |component| (step, component)))
        {
            values.swap(step * stride + component * pitch, (steps - 1 - step) * stride + component * pitch);
        }
        Ok(())
    }
}

/// Some of the sequences, in any order and perhaps repeated.
#[cfg(feature = "arrays")]
pub(crate) struct Selection<'a> {
    pub evidence: &'a dyn Evidence,
    /// For each sequence here, its number there.
    pub sequence: &'a (dyn Fn(usize) -> usize + Sync),
}

#[cfg(feature = "arrays")]
impl Evidence for Selection<'_> {
    fn len(&self, sequence: usize) -> usize {
        self.evidence.len((self.sequence)(sequence))
    }

    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> Result<()> {
        self.evidence.encode((self.sequence)(sequence), start, codes)
    }

    fn observe(&self, sequence: usize, start: usize, steps: usize, places: Places<'_>) -> Result<()> {
        self.evidence.observe((self.sequence)(sequence), start, steps, places)
    }

    fn label(&self, sequence: usize, step: usize) -> u32 {
        self.evidence.label((self.sequence)(sequence), step)
    }
}

/// A sequence in which every observation is missing.
#[cfg(feature = "arrays")]
pub(crate) struct Missing {
    pub len: usize,
    pub signals: usize,
}

#[cfg(feature = "arrays")]
impl Evidence for Missing {
    fn len(&self, _: usize) -> usize {
        self.len
    }

    fn encode(&self, _: usize, _: usize, codes: &mut [u32]) -> Result<()> {
        codes.fill(self.signals as u32);
        Ok(())
    }

    fn observe(&self, _: usize, _: usize, steps: usize, places: Places<'_>) -> Result<()> {
        places.fill(steps, |_, _| f64::NAN);
        Ok(())
    }
}

/// A sequence that is already in floats, `pitch` to a step: a signal's index, or components. It wraps around their end.
pub(crate) struct Recorded<'a> {
    pub floats: &'a [f64],
    pub pitch: usize,
    /// The place of step 0, in steps.
    pub first: usize,
    pub len: usize,
}

impl Recorded<'_> {
    #[inline]
    fn observation(&self, step: usize) -> &[f64] {
        let at = (self.first + step) * self.pitch;
        &self.floats[at.checked_sub(self.floats.len()).unwrap_or(at)..]
    }
}

impl Evidence for Recorded<'_> {
    fn len(&self, _: usize) -> usize {
        self.len
    }

    fn encode(&self, _: usize, start: usize, codes: &mut [u32]) -> Result<()> {
        codes.iter_mut().zip(start..).for_each(|(code, step)| *code = self.observation(step)[0] as i32 as u32);
        Ok(())
    }

    fn observe(&self, _: usize, start: usize, steps: usize, places: Places<'_>) -> Result<()> {
        places.fill(steps, |step, component| self.observation(start + step)[component]);
        Ok(())
    }
}

impl Source {
    /// What a model observes unless it is told otherwise.
    #[inline]
    pub(crate) fn of(shape: &Shape) -> Source {
        if shape.signals > 0 { Source::Signals } else { Source::Values }
    }
    /// The error for an observation that is not one.
    #[inline]
    pub(crate) fn invalid(self) -> ErrorKind {
        match self {
            Source::Signals => ErrorKind::InvalidSignal,
            Source::Values => ErrorKind::InvalidObservation,
            Source::Likelihoods | Source::LogLikelihoods => ErrorKind::InvalidLikelihood,
        }
    }
}
