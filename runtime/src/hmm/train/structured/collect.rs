//! What a structured model makes of some data.

use super::outputs::{Estimator, Gatherer, OutputSums};
use crate::error::{Error, Result, impossible_as_zero};
use crate::hmm::chains;
use crate::hmm::driver::answer;
use crate::hmm::evidence::Places;
use crate::hmm::feed::{Engine, Feed};
use crate::hmm::kernel::factored::sum_to_factors;
use crate::hmm::pass::{Scoring, Smoothing};
use crate::hmm::shares::agree;
use crate::hmm::train::collect::{Data, engine};
use crate::hmm::train::collector::tally;
use crate::hmm::train::report::TrainError;
use crate::hmm::workspace::Workspace;
use crate::memory::zeros;
use crate::model::{Layout, Row};
use crate::threads::{self, ranks::Communicator};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

/// The most shards. Each has counts as large as the model, and they are added in order, so that threads change nothing.
const SHARDS: usize = 8;

pub(super) struct Sums {
    pub log_likelihood: f64,
    /// For each state of each chain in turn.
    pub starts: Vec<f64>,
    /// For each weight of each pass.
    pub weights: Vec<Vec<f64>>,
    /// Or, for a small model, for each joint state and the next.
    pub moves: Vec<Row>,
    pub outputs: Vec<OutputSums>,
}

impl Sums {
    /// Without `counts`, only the log-likelihood is of use.
    pub fn collect(
        layout: &Layout,
        estimators: &[Estimator],
        data: Data<'_>,
        counts: bool,
    ) -> Result<Sums, TrainError> {
        let engine = Engine { is_labelled: data.is_labelled, ..engine(layout.tables()) };
        let count = data.count.clamp(1, SHARDS);
        let shard = |shard: usize| {
            let sequences = shard * data.count / count..(shard + 1) * data.count / count;
            if counts {
                Sums::count(Feed::new(engine, data.evidence), estimators, sequences)
            } else {
                Ok(Sums::score(Feed::new(engine, data.evidence), sequences)?)
            }
        };
        let mut shards = threads::map(count, shard).into_iter();
        let first = shards.next().expect("at least one shard");
        let own = first
            .and_then(|first| shards.try_fold(first, |mut all, more| more.map(|more| all.add(&more)).map(|()| all)));
        // Only the data differs between ranks, so any other error is on all of them.
        let own = own
            .map(Ok)
            .or_else(|error| if let TrainError::Data(error) = error { Ok(Err(error)) } else { Err(error) })?;
        agree(data.ranks, data.count, own)?.summed_over(data.ranks)
    }

    fn summed_over(mut self, ranks: &dyn Communicator) -> Result<Sums, TrainError> {
        ranks.sum(core::slice::from_mut(&mut self.log_likelihood));
        self.weights.iter_mut().chain([&mut self.starts]).for_each(|sums| ranks.sum(sums));
        self.outputs = self.outputs.into_iter().map(|sums| sums.summed_over(ranks)).collect::<Result<_, _>>()?;
        Ok(self)
    }

    fn add(&mut self, other: &Sums) {
        self.log_likelihood += other.log_likelihood;
        let (ours, theirs) = (self.weights.iter_mut().flatten(), other.weights.iter().flatten());
        ours.chain(&mut self.starts).zip(theirs.chain(&other.starts)).for_each(|(sum, more)| *sum += more);
        self.outputs.iter_mut().zip(&other.outputs).for_each(|(sums, more)| sums.add(more));
    }

    fn score(feed: Feed<'_>, sequences: Range<usize>) -> Result<Sums> {
        let workspace = &mut Workspace::new();
        let score = |sequence| {
            impossible_as_zero(answer::<Scoring>(feed, sequence, workspace, &mut |_, _, _| {}))
                .map_err(located(sequence))
        };
        let log_likelihood = sequences.map(score).sum::<Result<f64>>()?;
        Ok(Sums { log_likelihood, starts: Vec::new(), weights: Vec::new(), moves: Vec::new(), outputs: Vec::new() })
    }

    fn count(feed: Feed<'_>, estimators: &[Estimator], sequences: Range<usize>) -> Result<Sums, TrainError> {
        let (tables, workspace, states) = (&feed.engine.tables, &mut Workspace::new(), feed.engine.states());
        tally(workspace).reset(tables)?;
        let layouts: Vec<_> = estimators.iter().map(Estimator::layout).collect::<Result<_, _>>()?;
        let gatherers =
            estimators.iter().zip(&layouts).map(|(estimator, layout)| Gatherer::new(estimator, layout.as_ref()));
        let mut gatherers: Vec<_> = gatherers.collect::<Result<_>>()?;
        let (mut joint, mut work) = (zeros(states)?, zeros(states)?);
        let (mut starts, mut values) =
            (vec![0.0; chains::sizes(tables).sum()], vec![0.0; tables.shape.dimension.max(1)]);
        let mut add_step = |sequence: usize, step: usize, posterior: &[f64]| {
            if step == 0 {
                let mut shares = vec![0.0; starts.len()];
                joint.copy_from_slice(posterior);
                chains::write_shares(tables, &mut joint, &mut work, &mut shares);
                starts.iter_mut().zip(shares).for_each(|(count, share)| *count += share);
            }
            observe(&feed, sequence, step, &mut values).expect("inference has read it");
            joint.copy_from_slice(posterior);
            sum_to_factors(
                feed.processor,
                tables,
                Some(tables.outputs()),
                (&mut joint, &mut work),
                &mut |index, shares| {
                    let first: usize = tables.outputs()[..index].iter().map(|output| output.shape.dimension).sum();
                    gatherers[index].add(
                        feed.processor,
                        &values[first..][..tables.outputs()[index].shape.dimension],
                        shares,
                    );
                },
            );
        };
        let mut log_likelihood = 0.0;
        for sequence in sequences {
            let sink = &mut |sequence, start, rows: &[f64]| {
                (start..).zip(rows.chunks_exact(states)).for_each(|(step, row)| add_step(sequence, step, row))
            };
            log_likelihood += answer::<Smoothing>(feed, sequence, workspace, sink).map_err(located(sequence))?;
        }
        let weights = tally(workspace).passes.totals(&tables.matrix(&tables.shape.solo[0], tables.probabilities));
        let outputs = gatherers.into_iter().map(Gatherer::finish).collect::<Result<_>>()?;
        Ok(Sums { log_likelihood, starts, weights, moves: Vec::new(), outputs })
    }
}

fn located(sequence: usize) -> impl Fn(Error) -> Error {
    move |error| Error { sequence: Some(sequence), ..error }
}

/// Writes one step's components. A signal is its number, and what is missing is NaN.
fn observe(feed: &Feed<'_>, sequence: usize, step: usize, values: &mut [f64]) -> Result<()> {
    let shape = feed.engine.tables.shape;
    if shape.signals == 0 {
        return feed.evidence.observe(
            sequence,
            step,
            1,
            Places { values, stride: 0, pitch: 1, dimension: shape.dimension },
        );
    }
    let code = feed.code(sequence, step)?;
    values[0] = if code == shape.signals { f64::NAN } else { shape.first_signal as f64 + code as f64 };
    Ok(())
}
