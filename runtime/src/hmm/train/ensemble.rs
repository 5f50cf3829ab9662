//! Ensembles: fits to separate data, aligned and averaged.

use super::align::align;
use super::collect::{Data, engine};
use super::collector::Paths;
use super::options::{Members, Method};
use super::report::{Status, TrainError};
use super::session::{Outcome, Session};
use super::space::Point;
use super::summary::Draws;
use crate::hmm::evidence::{Evidence, Places, Recorded, Selection};
use crate::hmm::lotteries::Lotteries;

use crate::hmm::shares::agree;
use crate::hmm::workspace::Workspace;
use crate::memory::zeros;
use crate::number::chance::{skipping, stream};
use alloc::vec::Vec;

/// Fewer sequences than this have too few distinct resamples.
const FEWEST_RESAMPLED: usize = 8;

impl Session<'_> {
    /// For resamples, `whole` is the fit to all the data; otherwise it has made no update.
    pub fn combine(&self, whole: Outcome, members: Members) -> Result<Outcome, TrainError> {
        let (own, sequences) = self.data.place();
        let count = match members {
            Members::Resamples(count) => count,
            Members::Sequences(most) => most.min(sequences),
        };
        if let Members::Sequences(_) = members {
            // Faults are found here, where sequences have their own numbers.
            self.count(&whole.point, Paths::All, &mut Workspace::new())?;
        }
        let fit = |member: usize| {
            let seed = stream(!self.options.seed, member);
            let fit_to = |evidence: &dyn Evidence, count: usize| {
                let session = Session { data: Data { evidence, count, ..self.data }, ..*self };
                Ok::<_, TrainError>((
                    session.climb(whole.point.clone(), Method::BaumWelch)?,
                    session.data.steps() as f64,
                ))
            };
            // Each rank takes the chosen sequences that are its own.
            let selected = |chosen: &mut dyn Iterator<Item = usize>| {
                let chosen: Vec<_> = chosen.filter(|sequence| own.contains(sequence)).collect();
                fit_to(
                    &Selection { evidence: self.data.evidence, sequence: &|at| chosen[at] - own.start },
                    chosen.len(),
                )
            };
            match members {
                Members::Sequences(_) => selected(&mut (member..sequences).step_by(count)),
                _ if sequences >= FEWEST_RESAMPLED => {
                    selected(&mut (0..sequences).map(|place| (stream(seed, place) % sequences as u64) as usize))
                        .map(|fit| (fit.0, 1.0))
                }
                _ => fit_to(&Simulated::new(self, &whole.point, skipping(seed, own.start))?, own.len()),
            }
        };
        let mut fits = self
            .data
            .map(count, |member| (!self.is_cancelled()).then(|| fit(member)))
            .into_iter()
            .flatten()
            .collect::<Result<Vec<_>, _>>()?;
        fits.retain(|fit| fit.1 > 0.0);

        let mut outcome = whole;
        let is_resampled = matches!(members, Members::Resamples(_));
        let heaviest = fits
            .iter()
            .max_by(|one, other| one.1.total_cmp(&other.1))
            .filter(|_| !is_resampled)
            .map_or(&outcome.point, |fit| &fit.0.point)
            .clone();
        self.merge(&mut outcome, &heaviest, fits.iter().map(|fit| (&fit.0.point, fit.1)), None);
        let statuses = fits.iter().map(|fit| fit.0.status).chain(is_resampled.then_some(outcome.status));
        outcome.status =
            if self.is_cancelled() { Status::Cancelled } else { statuses.max().unwrap_or(Status::IterationLimit) };
        outcome.iterations = fits.iter().map(|fit| fit.0.iterations).max().unwrap_or(0);
        (outcome.history, outcome.log_likelihood) = (fits.iter().map(|fit| fit.0.objective()).collect(), None);
        for note in fits.iter().flat_map(|fit| &fit.0.notes) {
            if !outcome.notes.contains(note) {
                outcome.notes.push(note.clone());
            }
        }
        Ok(outcome)
    }

    /// Makes the weighted mean of some models the outcome, once their states are labelled like those of `anchor`.
    pub fn merge<'a>(
        &self,
        outcome: &mut Outcome,
        anchor: &Point,
        points: impl Iterator<Item = (&'a Point, f64)>,
        chains: Option<usize>,
    ) {
        // Frozen and tied entries name their states, so that those cannot swap.
        let can_swap = self.options.frozen.is_empty() && self.options.tied.is_empty() && !self.data.is_labelled;
        let aligned = |point: &Point, reference: &_| {
            if can_swap { align(self.space.definition(point), reference) } else { self.space.definition(point) }
        };
        outcome.definition = aligned(anchor, &self.space.definition(&self.space.start));
        let (mut draws, mut points) = (Draws::default(), points.peekable());
        if points.peek().is_some() {
            points.for_each(|(point, weight)| draws.push(aligned(point, &outcome.definition), weight));
            draws.average(&mut outcome.definition);
            outcome.estimates = draws.estimates(self.space, &mut outcome.definition, chains);
        }
    }
}

/// Sequences drawn from a model, with the lengths, the gaps and the labelled steps of the real ones.
struct Simulated<'a> {
    real: &'a dyn Evidence,
    pitch: usize,
    /// Each sequence's observations and states.
    sequences: Vec<(Vec<f64>, Vec<u32>)>,
}

impl<'a> Simulated<'a> {
    fn new(session: &Session<'a>, point: &Point, seed: u64) -> Result<Self, TrainError> {
        let (layout, lotteries) = (session.space.layout(point)?, Lotteries::new(session.space.definition(point)));
        let (tables, real) = (layout.tables(), session.data.evidence);
        let (dimension, pitch) = (tables.shape.dimension, tables.shape.dimension.max(1));
        let simulate = |sequence: usize| -> crate::Result<_> {
            let len = real.len(sequence);
            let (mut floats, mut states) = (zeros(len.saturating_mul(pitch))?, zeros(len)?);
            match dimension {
                0 => real.encode(sequence, 0, &mut states)?,
                _ => {
                    real.observe(sequence, 0, len, Places { values: &mut floats, stride: pitch, pitch: 1, dimension })?
                }
            }
            lotteries.sample(engine(tables), len, stream(seed, sequence), &mut |start, drawn, values| {
                for ((step, &state), values) in (start..).zip(drawn).zip(values.chunks_exact(pitch)) {
                    // What was missing stays so.
                    let (floats, missing) = (&mut floats[step * pitch..][..pitch], tables.shape.signals);
                    if dimension == 0 {
                        floats[0] = if states[step] as usize == missing { missing as f64 } else { values[0] };
                    } else {
                        let seen = floats.iter_mut().zip(values).filter(|(real, _)| !real.is_nan());
                        seen.for_each(|(real, &drawn)| *real = drawn);
                    }
                    states[step] = state;
                }
                Ok(())
            })?;
            Ok((floats, states))
        };
        let Data { count, ranks, .. } = session.data;
        Ok(Simulated { real, pitch, sequences: agree(ranks, count, (0..count).map(simulate).collect())? })
    }

    fn recorded(&self, sequence: usize) -> Recorded<'_> {
        Recorded { floats: &self.sequences[sequence].0, pitch: self.pitch, first: 0, len: self.len(sequence) }
    }
}

impl Evidence for Simulated<'_> {
    fn len(&self, sequence: usize) -> usize {
        self.sequences[sequence].1.len()
    }

    fn encode(&self, sequence: usize, start: usize, codes: &mut [u32]) -> crate::Result<()> {
        self.recorded(sequence).encode(0, start, codes)
    }

    fn observe(&self, sequence: usize, start: usize, steps: usize, places: Places<'_>) -> crate::Result<()> {
        self.recorded(sequence).observe(0, start, steps, places)
    }

    fn label(&self, sequence: usize, step: usize) -> u32 {
        let real = self.real.label(sequence, step);
        if real == crate::hmm::evidence::UNLABELLED { real } else { self.sequences[sequence].1[step] }
    }
}
