//! Estimates one output. One with a case for each context is trained as the emissions of a flat model whose states are
//! those contexts, so it has the same priors and floors.

use super::additive::{Regression, Residuals};
use crate::error::Result;
use crate::hmm::evidence::Recorded;
use crate::hmm::feed::Feed;
use crate::hmm::kernel::{CHUNK, Tally};
use crate::hmm::train::belief::NO_WEIGHT;
use crate::hmm::train::collect::engine;
use crate::hmm::train::collector::{Collector, Paths};
use crate::hmm::train::counts::Counts;
use crate::hmm::train::options::{Options, Part};
use crate::hmm::train::report::{Note, TrainError};
use crate::hmm::train::space::{Point, Space};
use crate::hmm::train::statistics::Shares;
use crate::model::{Cases, Definition, Layout, Output, Row};
use crate::number::simd::Processor;
use crate::threads::ranks::Communicator;
use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

pub(super) enum Estimator {
    Frozen(Output),
    /// With the number of the first signal.
    Table(Box<Space>, Point, u64),
    Additive(Box<Regression>),
}

pub(super) enum OutputSums {
    None,
    Table(Counts),
    Additive(Residuals),
}

impl OutputSums {
    pub fn summed_over(self, ranks: &dyn Communicator) -> Result<OutputSums, TrainError> {
        Ok(match self {
            OutputSums::None => OutputSums::None,
            OutputSums::Table(counts) => OutputSums::Table(counts.summed_over(ranks)?),
            OutputSums::Additive(residuals) => OutputSums::Additive(residuals.summed_over(ranks)),
        })
    }

    pub fn add(&mut self, other: &OutputSums) {
        match (self, other) {
            (OutputSums::Table(counts), OutputSums::Table(more)) => counts.add(more),
            (OutputSums::Additive(residuals), OutputSums::Additive(more)) => residuals.add(more),
            _ => {}
        }
    }
}

impl Estimator {
    pub fn new(output: &Output, is_free: bool, options: &Options<'_>) -> Result<Estimator, TrainError> {
        let (emitting, first) = match output {
            _ if !is_free => return Ok(Estimator::Frozen(output.clone())),
            Output::Additive(additive) => return Ok(Estimator::Additive(Box::new(Regression::new(additive)))),
            Output::Signals { count, first, rows } => (
                Definition { signals: *count, emissions: rows.iter().cloned().collect(), ..Definition::default() },
                *first,
            ),
            Output::Distributions(table) => {
                (Definition { distributions: table.iter().cloned().collect(), ..Definition::default() }, 0)
            }
        };
        let certain = |state: usize| Row { fill: 0.0, entries: vec![(state as u32, 1.0)] };
        let contexts = emitting.emissions.len().max(emitting.distributions.len());
        let flat = Definition { start: certain(0), transitions: (0..contexts).map(certain).collect(), ..emitting };
        let space = Space::new(&flat, &Options { frozen: vec![Part::Start, Part::Transitions], ..options.clone() })?;
        let point = space.start.clone();
        Ok(Estimator::Table(Box::new(space), point, first))
    }

    /// Gives an output the present estimates.
    pub fn write(&self, output: &mut Output) {
        match (self, output) {
            (Estimator::Table(space, point, _), Output::Signals { rows, .. }) => {
                *rows = Cases::new(&*rows.reads, space.definition(point).emissions);
            }
            (Estimator::Table(space, point, _), Output::Distributions(table)) => {
                *table = Cases::new(&*table.reads, space.definition(point).distributions);
            }
            (Estimator::Additive(regression), output) => *output = Output::Additive(regression.model.clone()),
            (Estimator::Frozen(kept), output) => output.clone_from(kept),
            _ => {}
        }
    }

    pub fn layout(&self) -> Result<Option<Layout>, TrainError> {
        if let Estimator::Table(space, point, _) = self { space.layout(point).map(Some) } else { Ok(None) }
    }

    pub fn free_parameters(&self) -> usize {
        match self {
            Estimator::Frozen(_) => 0,
            Estimator::Table(space, ..) => space.free_parameters(),
            Estimator::Additive(regression) => regression.free_parameters(),
        }
    }

    /// Those that a pseudocount is a prior on.
    pub fn probabilities(&self) -> impl Iterator<Item = f64> {
        if let Estimator::Table(_, point, _) = self { &point.factors[..] } else { &[] }.iter().copied()
    }

    pub fn maximize(
        &mut self,
        part: Part,
        sums: &OutputSums,
        options: &Options<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<(), TrainError> {
        let (unseen, is_held) = match (self, sums) {
            (Estimator::Table(space, point, _), OutputSums::Table(counts)) => {
                let is_empty = |row: &&Row| row.entries.iter().map(|entry| entry.1).sum::<f64>() <= NO_WEIGHT;
                let unseen = counts.rows[1 + space.states()..].iter().filter(is_empty).count();
                (unseen, !space.maximize(point, counts, options).is_empty())
            }
            (Estimator::Additive(regression), OutputSums::Additive(residuals)) => {
                regression.maximize(residuals, options)?
            }
            _ => return Ok(()),
        };
        notes.extend((unseen > 0).then_some(Note::Unvisited(part, unseen)));
        notes.extend(is_held.then_some(Note::Held(part)));
        Ok(())
    }
}

/// Takes an output's steps in any order.
pub(super) enum Gatherer<'a> {
    Nothing,
    Table(Box<Batch<'a>>),
    Additive(&'a Regression, Residuals),
}

/// Steps that wait to be counted together.
pub(super) struct Batch<'a> {
    layout: &'a Layout,
    first_signal: u64,
    collector: Collector<'a>,
    values: Vec<f64>,
    shares: Vec<f64>,
}

impl Batch<'_> {
    fn flush(&mut self) {
        let tables = self.layout.tables();
        let (pitch, len) = (tables.shape.dimension.max(1), self.shares.len() / tables.shape.states);
        let recorded = Recorded { floats: &self.values, pitch, first: 0, len };
        self.collector.add(&Feed::new(engine(tables), &recorded), 0, 0, Shares::Soft(&self.shares));
        self.values.clear();
        self.shares.clear();
    }
}

impl<'a> Gatherer<'a> {
    pub fn new(estimator: &'a Estimator, layout: Option<&'a Layout>) -> Result<Self> {
        Ok(match (estimator, layout) {
            (&Estimator::Table(_, _, first_signal), Some(layout)) => {
                let collector = Collector::new(layout.tables(), Paths::All)?;
                Gatherer::Table(Box::new(Batch {
                    layout,
                    first_signal,
                    collector,
                    values: Vec::new(),
                    shares: Vec::new(),
                }))
            }
            (Estimator::Additive(regression), _) => Gatherer::Additive(regression, regression.residuals()),
            _ => Gatherer::Nothing,
        })
    }

    /// Takes what was seen at one step, and the posterior of each context.
    pub fn add(&mut self, processor: Processor, values: &[f64], shares: &[f64]) {
        match self {
            _ if values.iter().all(|value| value.is_nan()) => {}
            Gatherer::Nothing => {}
            Gatherer::Additive(regression, residuals) => regression.add(processor, values, shares, residuals),
            Gatherer::Table(batch) => {
                batch.values.extend(values.iter().map(|value| value - batch.first_signal as f64));
                batch.shares.extend_from_slice(shares);
                // Densities are summed over a vector of steps at a time, and signals gain nothing from waiting.
                let steps = if batch.layout.tables().shape.signals > 0 { 1 } else { CHUNK };
                if batch.shares.len() >= (steps * shares.len()).clamp(1024, 1 << 20) {
                    batch.flush();
                }
            }
        }
    }

    pub fn finish(self) -> Result<OutputSums> {
        Ok(match self {
            Gatherer::Nothing => OutputSums::None,
            Gatherer::Additive(_, residuals) => OutputSums::Additive(residuals),
            Gatherer::Table(mut batch) => {
                let mut tally = Tally::default();
                tally.reset(&batch.layout.tables())?;
                batch.flush();
                OutputSums::Table(batch.collector.drain(&mut tally))
            }
        })
    }
}
