//! Gibbs sampling of a structured model's hidden paths, a few chains at a time. Nothing in it grows with the number of
//! joint states.

mod block;
mod schedule;
mod weights;

use super::sampling::seeded;
use super::train::TrainError;
use crate::error::ErrorKind;
use crate::model::{Layout, Structure};
use crate::number::chance::stream;
use crate::observation::Observation;
use crate::threads;
use alloc::vec::Vec;
use block::Block;
use ndarray::Array2;
use rand_core::Rng;
use schedule::Schedule;
use weights::Weigher;

/// The settings of [`Structure::gibbs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sweeps {
    /// The sweeps that each run counts, each of which draws every chain's path anew. 100 by default.
    pub kept: usize,
    /// The sweeps before those, over which the observations gradually gain their full weight. 100 by default.
    pub burn_in: usize,
    /// The independent runs, which share the threads. 4 by default.
    pub runs: usize,
    /// The same seed gives the same result on any number of threads.
    pub seed: u64,
}

impl Default for Sweeps {
    fn default() -> Self {
        Sweeps { kept: 100, burn_in: 100, runs: 4, seed: 0 }
    }
}

/// What Gibbs sampling found. Its figures are estimates.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SampledPaths {
    /// For each chain, the share of the draws that were in each state (a column) at each step (a row).
    pub posteriors: Vec<Array2<f64>>,
    /// The most probable of the draws, with a row for each step and a column for each chain.
    pub states: Array2<u32>,
    /// ln P(those states, the observations).
    pub log_probability: f64,
    /// How far the runs are from agreeing: the total variation between one's posteriors and all of theirs, averaged over the
    /// steps, for the worst chain and run. It falls towards 0 with more sweeps, unless runs are stuck apart.
    pub disagreement: f64,
}

/// One run's draws.
struct Draws {
    /// For each chain, step and state.
    counts: Vec<Vec<u32>>,
    kept: usize,
    best: Vec<u32>,
    log_probability: f64,
    /// The first step that the last draw could not explain.
    obstacle: Option<usize>,
}

impl Structure {
    /// Estimates each chain's posteriors by drawing its path given the others', over and over. It serves models that are
    /// too large for exact inference.
    ///
    /// # Errors
    /// If the structure, a setting or an observation is not valid, or a run finds no path that explains the observations.
    pub fn gibbs<O: Observation>(&self, observations: &[O], sweeps: &Sweeps) -> Result<SampledPaths, TrainError> {
        let layout = Layout::describing(self)?;
        let (shape, mut values) = (layout.tables().shape, Vec::new());
        for (step, observation) in observations.iter().enumerate() {
            let first = values.len();
            values.resize(first + shape.dimension.max(1), 0.0);
            let put = |component: usize, value| values[first + component] = value;
            if shape.signals == 0 {
                observation.components(shape.dimension, put).map_err(|kind| kind.at(step))?;
                continue;
            }
            let code = observation.code(shape.first_signal, shape.signals as u32);
            values[first] =
                if code as usize == shape.signals { f64::NAN } else { shape.first_signal as f64 + f64::from(code) };
        }
        self.sample_by_chain(&layout, &values, sweeps)
    }

    fn sample_by_chain(&self, layout: &Layout, values: &[f64], sweeps: &Sweeps) -> Result<SampledPaths, TrainError> {
        if !(1..=1000).contains(&sweeps.runs) || !(1..=1_000_000).contains(&sweeps.kept) {
            return Err(TrainError::Option { option: "sweeps", needs: "1 to 1,000 runs, each keeping 1 to 1,000,000" });
        }
        let steps = values.len() / layout.tables().shape.dimension.max(1);
        let schedule = Schedule::new(self, steps)?;
        let run = |run: usize| {
            self.run(
                Weigher::new(self, layout.tables(), values)?,
                &schedule,
                sweeps,
                &mut seeded(stream(sweeps.seed, run)),
            )
        };
        let runs = threads::map(sweeps.runs, run).into_iter().collect::<Result<Vec<_>, TrainError>>()?;
        if let Some(step) = runs.iter().find(|run| run.kept == 0).and_then(|run| run.obstacle) {
            return Err(ErrorKind::NoPathFound.at(step).into());
        }

        let (kept, mut disagreement) = (runs.iter().map(|run| run.kept).sum::<usize>() as f64, 0.0f64);
        let posteriors = self.chains.iter().enumerate().map(|(index, chain)| {
            let share = |(step, state)| {
                runs.iter().map(|run| f64::from(run.counts[index][step * chain.states + state])).sum::<f64>() / kept
            };
            let pooled = Array2::from_shape_fn((steps, chain.states), share);
            for run in &runs {
                let gaps = run.counts[index]
                    .iter()
                    .zip(&pooled)
                    .map(|(&count, share)| (f64::from(count) / run.kept as f64 - share).abs());
                disagreement = disagreement.max(gaps.sum::<f64>() / (2 * steps.max(1)) as f64);
            }
            pooled
        });
        let posteriors = posteriors.collect();
        let best =
            runs.iter().fold(&runs[0], |best, run| if run.log_probability > best.log_probability { run } else { best });
        let states = Array2::from_shape_fn((steps, self.chains.len()), |(step, chain)| {
            best.best[step * self.chains.len() + chain]
        });
        Ok(SampledPaths { posteriors, states, log_probability: best.log_probability, disagreement })
    }

    fn run(
        &self,
        mut weigher: Weigher<'_>,
        schedule: &Schedule<'_>,
        sweeps: &Sweeps,
        rng: &mut dyn Rng,
    ) -> Result<Draws, TrainError> {
        let counts = self.chains.iter().map(|chain| crate::memory::zeros(weigher.steps() * chain.states));
        let counts = counts.collect::<Result<_, _>>()?;
        let mut draws = Draws { counts, kept: 0, best: Vec::new(), log_probability: f64::NEG_INFINITY, obstacle: None };
        let mut trellis = Vec::new();
        for sweep in 0..sweeps.burn_in.saturating_add(sweeps.kept) {
            // Sharp observations would hold each chain where the first sweep left it.
            let cooled = (1.25 * (sweep + 1) as f64 / sweeps.burn_in as f64).min(1.0);
            let power = libm::pow(weigher.first_power(), 1.0 - cooled);
            for members in schedule.sweep(rng) {
                Block::new(self, members).draw(&mut weigher, power, &mut trellis, rng)?;
            }
            weigher.refresh();
            if sweep >= sweeps.burn_in {
                draws.count(self, &weigher);
            }
        }
        Ok(draws)
    }
}

impl Draws {
    /// Counts the present paths, if they are possible.
    fn count(&mut self, structure: &Structure, weigher: &Weigher<'_>) {
        let log_probability = weigher.log_probability();
        self.obstacle = log_probability.err();
        let Ok(log_probability) = log_probability else { return };
        for (step, states) in weigher.states.chunks_exact(structure.chains.len()).enumerate() {
            for ((counts, chain), &state) in self.counts.iter_mut().zip(&structure.chains).zip(states) {
                counts[step * chain.states + state as usize] += 1;
            }
        }
        if log_probability > self.log_probability {
            (self.best, self.log_probability) = (weigher.states.clone(), log_probability);
        }
        self.kept += 1;
    }
}
