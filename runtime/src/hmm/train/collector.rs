//! Adds up the counts of one shard of the data.

use super::counts::{Counts, consolidate, fingerprint};
use super::statistics::{Accumulate, Shares, WORK, offsets};
use crate::error::{Error, Result};
use crate::hmm::batch::{answer_block, answer_in_lanes};
use crate::hmm::driver::answer;
use crate::hmm::evidence::Places;
use crate::hmm::feed::Feed;
use crate::hmm::kernel::{CHUNK, Tally};
use crate::hmm::pass::{Decoding, Drawing, Smoothing};
use crate::hmm::routes::Routes;
use crate::hmm::workspace::{Arena, Heap, Workspace};
use crate::memory::zeros;
use crate::model::Row;
use crate::model::tables::{BLOCK, Tables};
use crate::number::chance::{stream, uniform};
use crate::number::simd::Task;
use crate::number::vector::{Vector, cells, cells_mut};
use alloc::vec;
use alloc::vec::Vec;

/// What is counted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Paths {
    /// Every path, by its posterior.
    All,
    Best,
    /// One path drawn from the posterior, with this seed.
    Drawn(u64),
    /// Nothing but the log-likelihood.
    None,
}

/// The most sequences in a block.
pub(super) const BLOCK_SEQUENCES: usize = 256;

pub(super) fn heap<'a>(workspace: &'a mut Workspace<'_>) -> &'a mut Heap {
    workspace.heap.as_mut().expect("training works on the heap")
}

pub(super) fn tally<'a>(workspace: &'a mut Workspace<'_>) -> &'a mut Tally {
    heap(workspace).tally.get_or_insert_default()
}

/// The counts other than those of transitions, in the form that is quickest to add to.
pub(super) struct Collector<'a> {
    tables: Tables<'a>,
    start: Vec<f64>,
    /// The posteriors of the sequences' first and last steps, where silent states may lie beyond them.
    outer_steps: [Vec<f64>; 2],
    /// A row for each signal, and one for a missing one.
    emissions: Vec<f64>,
    offsets: Vec<usize>,
    pub statistics: Vec<f64>,
    has_partial: bool,
    /// A chunk of observations, and room to work on them.
    values: Vec<f64>,
    /// A block's paths, end to end.
    path: Vec<u32>,
}

impl<'a> Collector<'a> {
    pub fn new(tables: Tables<'a>, paths: Paths) -> Result<Self> {
        let (shape, offsets) = (tables.shape, offsets(&tables));
        Ok(Collector {
            tables,
            start: vec![0.0; shape.states],
            outer_steps: [(); 2].map(|()| vec![0.0; shape.silent.1]),
            emissions: zeros(if paths == Paths::None { 0 } else { (shape.signals + 1).saturating_mul(shape.states) })?,
            statistics: zeros(offsets[offsets.len() - 1])?,
            offsets,
            has_partial: false,
            values: vec![0.0; if shape.dimension > 0 { CHUNK * shape.dimension + WORK + BLOCK } else { 0 }],
            path: Vec::new(),
        })
    }

    /// Takes everything out, and leaves zeros.
    pub fn drain(&mut self, tally: &mut Tally) -> Counts {
        let (states, signals) = (self.tables.shape.states, self.tables.shape.signals);
        let mut rows = vec![Row::default(); 1 + 2 * states];
        let mut add = |row: usize, column: usize, count: f64| {
            rows[row].entries.extend((count > 0.0).then_some((column as u32, count)))
        };
        self.start.iter_mut().enumerate().for_each(|(state, count)| add(0, state, core::mem::take(count)));
        if self.tables.shape.has_silent_states() {
            let mut add_move = |from: Option<usize>, to, count| add(from.map_or(0, |from| 1 + from), to, count);
            Routes(&self.tables).share_out_start(&mut self.outer_steps[0], &mut add_move);
            Routes(&self.tables).share_out_stop(&mut self.outer_steps[1], &mut add_move);
        }
        tally.drain(&self.tables, |source, target, count| add(1 + source, target, count));
        for (signal, counts) in self.emissions.chunks_exact_mut(states).take(signals).enumerate() {
            counts
                .iter_mut()
                .enumerate()
                .for_each(|(state, count)| add(1 + states + state, signal, core::mem::take(count)));
        }
        for state in 0..if signals == 0 { states } else { 0 } {
            self.tables
                .components(state)
                .enumerate()
                .for_each(|(place, index)| add(1 + states + state, place, self.statistics[self.offsets[index]]));
        }
        rows[..=states].iter_mut().for_each(consolidate);
        let statistics = self.statistics.iter_mut().map(core::mem::take).collect();
        Counts {
            fingerprint: fingerprint(&self.tables),
            log_likelihood: 0.0,
            steps: 0,
            rows,
            statistics,
            has_partial: self.has_partial,
        }
    }

    pub fn add_posteriors(
        &mut self,
        feed: Feed<'_>,
        values: &mut [f64],
        workspace: &mut Workspace<'_>,
        counts: &mut Counts,
    ) -> Result<()> {
        /// A shorter sequence is not worth cutting into pieces, whose counts may have to be thrown away.
        const LONG: usize = 4096;
        /// No piece can have this lead-in.
        const UNCUT: usize = 1 << 26;

        let pending = answer_in_lanes::<Smoothing>(feed, values, workspace, &mut |sequence, start, rows| {
            self.add(&feed, sequence, start, Shares::Soft(rows))
        })?;
        for member in pending {
            let leads: &[usize] = if member.len < LONG { &[UNCUT] } else { &[0, 1 << 9, 1 << 14, UNCUT] };
            for &lead in leads {
                if lead == 0 {
                    counts.add(&self.drain(tally(workspace)));
                }
                heap(workspace).least_lead = lead;
                let value = answer::<Smoothing>(feed, member.sequence, workspace, &mut |sequence, start, rows| {
                    self.add(&feed, sequence, start, Shares::Soft(rows))
                });
                heap(workspace).least_lead = 0;
                values[member.sequence] = value.map_err(|error| Error { sequence: Some(member.sequence), ..error })?;
                if !values[member.sequence].is_nan() {
                    break;
                }
                self.drain(tally(workspace));
            }
        }
        Ok(())
    }

    pub fn add_paths(
        &mut self,
        feed: Feed<'_>,
        values: &mut [f64],
        workspace: &mut Workspace<'_>,
        is_drawn: bool,
    ) -> Result<()> {
        let mut starts = [0; BLOCK_SEQUENCES + 1];
        (0..values.len()).for_each(|sequence| starts[sequence + 1] = starts[sequence] + feed.evidence.len(sequence));
        let mut paths = core::mem::take(&mut self.path);
        if paths.len() < starts[values.len()] {
            paths = zeros(starts[values.len()])?;
        }
        // A piece of a path can be sent twice, so they are counted once they are whole.
        let mut tally = heap(workspace).tally.take().unwrap_or_default();
        let sink = &mut |sequence: usize, start: usize, states: &[u32]| {
            paths[starts[sequence] + start..][..states.len()].copy_from_slice(states)
        };
        if is_drawn {
            answer_block::<Drawing>(feed, values, workspace, sink)?
        } else {
            answer_block::<Decoding>(feed, values, workspace, sink)?
        };
        for (sequence, ends) in starts[..=values.len()].windows(2).enumerate().filter(|(_, ends)| ends[1] > ends[0]) {
            let path = &paths[ends[0]..ends[1]];
            let mut chances = (0..).map(|place| uniform(stream(feed.seed.wrapping_add(1), sequence), place));
            let mut chance = || chances.next().unwrap_or(0.0);
            let chance = is_drawn.then_some(&mut chance as &mut dyn FnMut() -> f64);
            let whole = self.tables.shape.has_silent_states().then(|| Routes(&self.tables).complete(path, chance));
            let whole = whole.as_deref().unwrap_or(path);
            self.start[whole[0] as usize] += 1.0;
            tally.add_path(&self.tables, whole);
            self.add(
                &feed,
                sequence,
                0,
                Shares::Hard(path, is_drawn.then(|| (stream(feed.seed.wrapping_add(2), sequence), 0))),
            );
        }
        (self.path, heap(workspace).tally) = (paths, Some(tally));
        Ok(())
    }

    /// Adds the emissions of some steps, which are known to be valid; and from posteriors, the start if it is among them.
    pub fn add(&mut self, feed: &Feed<'_>, sequence: usize, start: usize, shares: Shares<'_>) {
        let (states, dimension) = (self.tables.shape.states, self.tables.shape.dimension);
        let len = match shares {
            Shares::Soft(rows) => rows.len() / states,
            Shares::Hard(path, _) => path.len(),
        };
        if let Shares::Soft(rows) = shares {
            let [first, last] = &mut self.outer_steps;
            let add =
                |counts: &mut [f64], row: &[f64]| counts.iter_mut().zip(row).for_each(|(count, share)| *count += share);
            if start == 0 {
                add(if first.is_empty() { &mut self.start } else { first }, rows);
            }
            if !last.is_empty() && start + len == feed.evidence.len(sequence) {
                add(last, &rows[rows.len() - states..]);
            }
        }
        let mut codes = [0; CHUNK];
        for first in (0..len).step_by(CHUNK) {
            let steps = CHUNK.min(len - first);
            let shares = match shares {
                Shares::Soft(rows) => Shares::Soft(&rows[first * states..][..steps * states]),
                Shares::Hard(path, draws) => {
                    Shares::Hard(&path[first..][..steps], draws.map(|(seed, place)| (seed, place + first)))
                }
            };
            if dimension == 0 {
                feed.evidence.encode(sequence, start + first, &mut codes[..steps]).expect("inference has read them");
                add_signals(feed, &mut self.emissions, states, &codes[..steps], shares);
                continue;
            }
            let mut arena = Arena::new(&mut self.values, 0).expect("nothing is asked for");
            let (values, work) = (arena.take(CHUNK * dimension), arena.take(WORK));
            values
                .as_chunks_mut::<CHUNK>()
                .0
                .iter_mut()
                .for_each(|values| values[steps..steps.next_multiple_of(BLOCK)].fill(f64::NAN));
            let places = Places { values, stride: 1, pitch: CHUNK, dimension };
            feed.evidence.observe(sequence, start + first, steps, places).expect("inference has read them");
            let (tables, offsets, sums) = (self.tables, &self.offsets[..], &mut self.statistics[..]);
            self.has_partial |=
                feed.processor.run_doubles(Accumulate { tables, offsets, sums, values, work, steps, shares });
        }
    }
}

fn add_signals(feed: &Feed<'_>, counts: &mut [f64], states: usize, codes: &[u32], shares: Shares<'_>) {
    /// With a constant length, adding a row takes a few instructions.
    fn add_rows<const N: usize>(counts: &mut [f64], codes: &[u32], rows: &[f64]) {
        let counts = counts.as_chunks_mut::<N>().0;
        for (&code, row) in codes.iter().zip(rows.as_chunks::<N>().0) {
            counts[code as usize].iter_mut().zip(row).for_each(|(count, share)| *count += share);
        }
    }

    match (shares, states) {
        (Shares::Hard(path, _), _) => {
            codes.iter().zip(path).for_each(|(&code, &state)| counts[code as usize * states + state as usize] += 1.0)
        }
        (Shares::Soft(rows), 2) => add_rows::<2>(counts, codes, rows),
        (Shares::Soft(rows), 3) => add_rows::<3>(counts, codes, rows),
        (Shares::Soft(rows), 4) => add_rows::<4>(counts, codes, rows),
        (Shares::Soft(rows), 5) => add_rows::<5>(counts, codes, rows),
        (Shares::Soft(rows), 6) => add_rows::<6>(counts, codes, rows),
        (Shares::Soft(rows), 7) => add_rows::<7>(counts, codes, rows),
        (Shares::Soft(rows), _) => feed.processor.run(AddRows { counts, states, codes, rows }),
    }
}

struct AddRows<'a> {
    counts: &'a mut [f64],
    states: usize,
    codes: &'a [u32],
    rows: &'a [f64],
}

impl Task<f64> for AddRows<'_> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let (vectors, whole) = (self.states / V::WIDTH, self.states / V::WIDTH * V::WIDTH);
        for (&code, row) in self.codes.iter().zip(self.rows.chunks_exact(self.states)) {
            let counts = &mut self.counts[code as usize * self.states..][..self.states];
            for (count, share) in cells_mut::<V>(counts, vectors).iter_mut().zip(cells::<V>(row, vectors)) {
                *count = V::load(token, count).plus(V::load(token, share)).array();
            }
            counts[whole..].iter_mut().zip(&row[whole..]).for_each(|(count, share)| *count += share);
        }
    }
}
