//! The one computation of counts that every method shares.

use super::collector::{BLOCK_SEQUENCES, Collector, Paths, heap, tally};
use super::counts::Counts;
use super::report::TrainError;
use crate::error::{Error, Result};
use crate::hmm::batch::answer_block;
use crate::hmm::evidence::{Evidence, Selection, Source};
use crate::hmm::feed::{Engine, Feed};
use crate::hmm::kernel::Kernels;
use crate::hmm::pass::Scoring;
use crate::hmm::shares::{agree, place};
use crate::hmm::workspace::Workspace;
use crate::model::tables::Tables;
use crate::number::chance::skipping;
use crate::threads::{self, ranks::Communicator};
use alloc::vec::Vec;
use core::ops::Range;

/// Sequences to train on.
#[derive(Clone, Copy)]
pub(super) struct Data<'a> {
    pub evidence: &'a dyn Evidence,
    pub count: usize,
    pub is_labelled: bool,
    /// These are one rank's sequences. Counts, steps and errors are those of all the ranks.
    pub ranks: &'a dyn Communicator,
}

/// The most shards. Each keeps its own counts, and they are added in order, so that threads change nothing.
const SHARDS: usize = 32;

/// The steps after which a block takes no more lanes' worth of sequences.
const BLOCK_STEPS: usize = 1 << 16;

impl Data<'_> {
    pub fn steps(&self) -> usize {
        place(self.ranks, self.own_steps()).1
    }

    /// Where these sequences stand among those of all the ranks, and how many those are.
    pub fn place(&self) -> (Range<usize>, usize) {
        place(self.ranks, self.count)
    }

    /// The results of separate fits. Ranks must take them in one order, and so one at a time.
    pub fn map<T: Send>(&self, count: usize, fit: impl Fn(usize) -> T + Sync) -> Vec<T> {
        if self.ranks.size() > 1 { (0..count).map(fit).collect() } else { threads::map(count, fit) }
    }

    pub fn own_steps(&self) -> usize {
        (0..self.count).map(|sequence| self.evidence.len(sequence)).sum()
    }

    /// The model has no background. `workspace` serves when there is one shard.
    pub fn collect(
        &self,
        tables: Tables<'_>,
        paths: Paths,
        workspace: &mut Workspace<'_>,
    ) -> Result<Counts, TrainError> {
        // A sequence's draws depend on its number alone, whichever rank and block it is in.
        let paths =
            if let Paths::Drawn(seed) = paths { Paths::Drawn(skipping(seed, self.place().0.start)) } else { paths };
        agree(self.ranks, self.count, self.collect_own(tables, paths, workspace))?.summed_over(self.ranks)
    }

    fn collect_own(&self, tables: Tables<'_>, paths: Paths, workspace: &mut Workspace<'_>) -> Result<Counts> {
        let engine = Engine { is_labelled: self.is_labelled, ..engine(tables) };
        // A shard's work should dwarf that of setting up and adding its counts.
        let least_steps = ((1 << 22) + 256 * tables.probabilities.len())
            / (tables.shape.lanes[0].weights.1 + 4 * engine.states() + 16);
        let shards = self.split(0..self.count, least_steps.max(self.own_steps() / SHARDS), usize::MAX);
        let shards: Vec<_> = shards.collect();
        if shards.len() <= 1 {
            return self.collect_shard(engine, 0..self.count, paths, workspace);
        }
        let mut counts = threads::map(shards.len(), |shard| {
            self.collect_shard(engine, shards[shard].clone(), paths, &mut Workspace::new())
        })
        .into_iter();
        let first = counts.next().expect("several shards")?;
        counts.try_fold(first, |mut all, more| more.map(|more| all.add(&more)).map(|()| all))
    }

    /// Splits sequences into runs that fill the lanes, and have at least `steps` steps or else `most` sequences.
    fn split(&self, mut sequences: Range<usize>, steps: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
        core::iter::from_fn(move || {
            let (first, mut so_far) = (sequences.start, 0);
            sequences.find(|&sequence| {
                let (len, count) = (self.evidence.len(sequence), sequence + 1 - first);
                so_far += len;
                count == most || (so_far >= steps && (count % 16 == 0 || len >= BLOCK_STEPS / 2))
            });
            (sequences.start > first).then_some(first..sequences.start)
        })
    }

    fn collect_shard(
        &self,
        engine: Engine<'_>,
        sequences: Range<usize>,
        paths: Paths,
        workspace: &mut Workspace<'_>,
    ) -> Result<Counts> {
        let mut collector = Collector::new(engine.tables, paths)?;
        heap(workspace).tally.get_or_insert_default().reset(&engine.tables)?;
        let mut counts = collector.drain(tally(workspace));
        for block in self.split(sequences, BLOCK_STEPS, BLOCK_SEQUENCES) {
            let evidence = Selection { evidence: self.evidence, sequence: &|sequence| block.start + sequence };
            let mut feed = Feed::new(engine, &evidence);
            let values = &mut [0.0; BLOCK_SEQUENCES][..block.len()];
            let counted = match paths {
                Paths::None => answer_block::<Scoring>(feed, values, workspace, &mut |_, _, _| {}),
                Paths::All => collector.add_posteriors(feed, values, workspace, &mut counts),
                Paths::Best => collector.add_paths(feed, values, workspace, false),
                Paths::Drawn(seed) => {
                    feed.seed = skipping(seed, block.start);
                    collector.add_paths(feed, values, workspace, true)
                }
            };
            counted
                .map_err(|error| Error { sequence: error.sequence.map(|sequence| block.start + sequence), ..error })?;
            counts.log_likelihood += values.iter().sum::<f64>();
            counts.steps += block.map(|sequence| self.evidence.len(sequence) as u64).sum::<u64>();
        }
        counts.add(&collector.drain(tally(workspace)));
        Ok(counts)
    }
}

pub(super) fn engine(tables: Tables<'_>) -> Engine<'_> {
    Engine { tables, kernels: Kernels::for_tables(&tables), source: Source::of(tables.shape), is_labelled: false }
}
