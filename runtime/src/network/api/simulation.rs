//! Seeded simulation with confidence intervals.

use super::Network;
use crate::network::engine::Engine;
use crate::network::evaluator::with_results;
use crate::network::meter::Meter;
use crate::network::simulation::{Listed, Runner, Walker};
use crate::network::{Compiled, Definition, Error, Options, Result};
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::marker::PhantomData;
use rand::Rng;
use special::Beta;

/// The runs between two reports of progress.
const BATCH: usize = 16;

const MAX_RUNS: usize = 10_000_000;

/// What to simulate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Simulation {
    /// When each run ends. The default is 1,000.
    pub time: f64,
    /// When each run begins to count. The default is 0; a long-run estimate needs enough to forget the start.
    pub warm_up: f64,
    /// The number of independent runs, at least 2. The default is 32.
    pub runs: usize,
    /// The same seed gives the same estimates, on any number of threads.
    pub seed: u64,
    /// The chance that an interval covers the true value. The default is 0.95.
    pub confidence: f64,
}

impl Default for Simulation {
    fn default() -> Simulation {
        Simulation { time: 1000.0, warm_up: 0.0, runs: 32, seed: 0, confidence: 0.95 }
    }
}

/// A value, and how far its confidence interval reaches to each side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The estimate.
    pub mean: f64,
    /// Half the width of the interval.
    pub half_width: f64,
}

/// An estimate of each measure's average over time, and of each result.
pub struct Estimates<N> {
    /// The number of events in all the runs.
    pub events: u64,
    estimates: Vec<(String, Estimate)>,
    network: PhantomData<fn() -> N>,
}

impl<N: Network> Estimates<N> {
    pub(super) fn new(engine: &mut Engine, params: &[f64], simulation: &Simulation, options: &Options) -> Result<Self> {
        let (runs, events) = simulation.run(engine, params, N::FUNCTIONS, options)?;
        let definition = &*engine.definition;
        let names = definition.measures.iter().map(|measure| measure.name.clone());
        let estimates = names.zip(jackknife(definition, params, &runs, simulation.confidence)).collect();
        Ok(Estimates { events, estimates, network: PhantomData })
    }

    /// The estimate of a measure or a result. An index that names none gives NaN.
    #[must_use]
    pub fn measure(&self, measure: N::Measure) -> Estimate {
        let unknown = Estimate { mean: f64::NAN, half_width: f64::NAN };
        self.estimates.get(N::measure_index(measure)).map_or(unknown, |estimate| estimate.1)
    }

    /// Every measure and result, by name.
    pub fn measures(&self) -> impl Iterator<Item = (&str, Estimate)> {
        self.estimates.iter().map(|(name, estimate)| (&**name, *estimate))
    }
}

impl<N> core::fmt::Debug for Estimates<N> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Estimates").field("events", &self.events).field("measures", &self.estimates).finish()
    }
}

impl Simulation {
    fn validate(&self) -> Result<()> {
        let Simulation { time, warm_up, runs, confidence, .. } = *self;
        Err(Error::Argument(if !(time > 0.0 && time.is_finite()) {
            format!("the time is {time}, and must be positive and finite")
        } else if !(0.0..time).contains(&warm_up) {
            format!("the warm-up is {warm_up}, and must be at least 0 and below the time, {time}")
        } else if !(2..=MAX_RUNS).contains(&runs) {
            format!("the number of runs is {runs}, and must be from 2 to {MAX_RUNS}")
        } else if !(confidence > 0.0 && confidence < 1.0) {
            format!("the confidence is {confidence}, and must be between 0 and 1")
        } else {
            return Ok(());
        }))
    }

    /// Each run's averages, and the number of events.
    fn run(
        &self,
        engine: &mut Engine,
        params: &[f64],
        compiled: Option<Compiled>,
        options: &Options,
    ) -> Result<(Vec<Vec<f64>>, u64)> {
        self.validate()?;
        let (definition, mut meter) = (engine.definition.clone(), Meter::new(options));
        definition.validate()?;
        // Which way it runs must not depend on the options, or the same seed would not give the same estimates.
        let listing = engine.listing(params, &Options::default(), false)?;
        let runner: &dyn Runner = match listing.and_then(|listing| Listed::new(listing, self.time)) {
            Some(listed) => &{ listed },
            None => &Walker::new(&definition, params, compiled),
        };
        (meter.stage, meter.total) = ("simulating", Some(self.runs as u64));
        let (mut seeds, mut runs, mut events) = (crate::seeded(self.seed), Vec::new(), 0);
        while runs.len() < self.runs {
            let batch: Vec<u64> =
                (runs.len()..self.runs).take(BATCH.max(self.runs / 100)).map(|_| seeds.next_u64()).collect();
            let run = |seed| runner.run(seed, self.warm_up..self.time, &|| meter.report());
            for outcome in crate::threads::map(batch.len(), |index| run(batch[index])) {
                let (averages, fired) = outcome?;
                runs.push(averages);
                events += fired;
            }
            meter.iterations = runs.len() as u64;
            meter.report()?;
        }
        Ok((runs, events))
    }
}

/// Student's intervals, from the estimates with one run left out at a time, which serves results as well as measures.
fn jackknife(definition: &Definition, params: &[f64], runs: &[Vec<f64>], confidence: f64) -> Vec<Estimate> {
    let count = runs.len() as f64;
    let means: Vec<f64> = (0..runs[0].len()).map(|at| runs.iter().map(|run| run[at]).sum::<f64>() / count).collect();
    let with_results = |values: &[f64]| with_results(definition, params, values);
    let (whole, mut squares) = (with_results(&means), vec![0.0; definition.measures.len()]);
    for run in runs {
        let others: Vec<f64> = means.iter().zip(run).map(|(mean, own)| mean + (mean - own) / (count - 1.0)).collect();
        for ((square, value), whole) in squares.iter_mut().zip(with_results(&others)).zip(&whole) {
            *square += (value - whole) * (value - whole);
        }
    }
    let half = (count - 1.0) / 2.0;
    let ratio = confidence.inv_inc_beta(0.5, half, 0.5_f64.ln_beta(half));
    let quantile = libm::sqrt((count - 1.0) * ratio / (1.0 - ratio));
    let estimate = |(mean, square): (f64, f64)| Estimate {
        mean,
        half_width: quantile * libm::sqrt(square * (count - 1.0) / count),
    };
    whole.into_iter().zip(squares).map(estimate).collect()
}
