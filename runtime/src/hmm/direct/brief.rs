//! A short sequence of a small model, on the stack. Whatever is unusual, an error included, is left to the general way.

use super::emissions::{Normals, exponentiate, has_normal_rows, round_to_grid};
use super::product::{Dense, is_small, pointed};
use super::with_cells;
use crate::hmm::evidence::Places;
use crate::hmm::feed::{Domain, Engine, Feed};
use crate::hmm::kernel::{Bounds, Watch};
use crate::hmm::solo::Sink;
use crate::hmm::solo::decode::best_state;
use crate::model::tables::{Aligned, Direction, SCORE_INTERVAL, padded};
use crate::number::elementary::ln_scaled;
use crate::number::float::Sealed;
use crate::number::simd::DoublesTask;
use crate::number::vector::{Doubles, cells, cells_mut, store_at};

/// Scores are then normalized only at the start.
const MOST_STEPS: usize = SCORE_INTERVAL;

/// Two sizes for the tables, since clearing the larger takes as long as several steps.
const FLOATS: [usize; 2] = [256, 1536];

/// The steps between rescalings.
const INTERVAL: usize = 8;

/// What is wanted beside the log-likelihood or the score.
pub(crate) enum Wanted<'a> {
    Nothing,
    Posteriors(Sink<'a, f64>),
    Path(Sink<'a, u32>),
}

#[inline]
fn floats_len(engine: &Engine<'_>, steps: usize) -> usize {
    steps * (padded(engine.states()) + padded(engine.extent()))
}

/// Whether a sequence of this many steps is tried here.
#[inline]
pub(crate) fn fits(engine: &Engine<'_>, steps: usize) -> bool {
    (1..=MOST_STEPS).contains(&steps)
        && is_small(engine.tables.shape)
        && floats_len(engine, steps) <= FLOATS[1]
        && (!engine.needs_staging() || (has_normal_rows(engine) && !engine.is_labelled))
}

/// The log-likelihood of the feed's one sequence, or its best path's score.
pub(crate) fn answer(feed: &Feed<'_>, wanted: Wanted<'_>) -> Option<f64> {
    let steps = feed.evidence.len(0);
    fits(&feed.engine, steps).then_some(())?;
    let floats: &mut [f64] = match floats_len(&feed.engine, steps) <= FLOATS[0] {
        true => &mut Aligned([0.0; FLOATS[0]]).0,
        false => &mut Aligned([0.0; FLOATS[1]]).0,
    };
    let (emissions, table) = floats.split_at_mut(steps * padded(feed.engine.states()));
    feed.processor.run_doubles(&mut Brief { feed, wanted, steps, emissions, table })
}

struct Brief<'a, 'b> {
    feed: &'a Feed<'a>,
    wanted: Wanted<'b>,
    steps: usize,
    /// A row of whole vectors for each step, in both.
    emissions: &'a mut [f64],
    table: &'a mut [f64],
}

impl DoublesTask for &mut Brief<'_, '_> {
    type Output = Option<f64>;

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) -> Option<f64> {
        with_cells!(V, self.feed.engine.states(), count => self.answer::<V>(token, count))
    }
}

impl Brief<'_, '_> {
    #[cfg_attr(optimized, inline(always))]
    fn answer<V: Doubles>(&mut self, token: V::Token, count: usize) -> Option<f64> {
        let (wanted, mut indices) = (core::mem::replace(&mut self.wanted, Wanted::Nothing), [0; MOST_STEPS]);
        let (states, indices) = (self.feed.engine.states(), &mut indices[..self.steps]);
        let domain = if matches!(wanted, Wanted::Path(_)) { Domain::Logs } else { Domain::Probabilities };
        let (taken, least) = self.load::<V>(token, count, domain, indices)?;
        if let Wanted::Path(sink) = wanted {
            let score = self.decode::<V>(token, count, indices)?;
            sink(0, 0, indices);
            return Some(score + taken);
        }
        let (sum, exponent) = self.go_forward::<V>(token, count, least)?;
        if let Wanted::Posteriors(sink) = wanted {
            self.go_back::<V>(token, count, sum);
            sink(0, 0, &self.table[..self.steps * states]);
        }
        Some(ln_scaled(sum, exponent.into()) + taken)
    }

    /// Fills in the emissions, and returns the logarithm taken out of them and a bound below those that are not truly 0.
    #[cfg_attr(optimized, inline(always))]
    fn load<V: Doubles>(
        &mut self,
        token: V::Token,
        count: usize,
        domain: Domain,
        codes: &mut [u32],
    ) -> Option<(f64, f64)> {
        let (engine, shape, pitch) = (&self.feed.engine, self.feed.engine.tables.shape, count * V::WIDTH);
        if !engine.is_computed() {
            self.feed.evidence.encode(0, 0, codes).ok()?;
            let rows = shape.emissions.rows.of(self.feed.pool::<f64>(domain));
            for (step, &code) in codes.iter().enumerate() {
                for at in (0..count).map(|cell| cell * V::WIDTH) {
                    let emissions = V::load_at(token, rows, code as usize * shape.emissions.stride + at);
                    store_at(self.emissions, step * pitch + at, emissions);
                }
            }
            return Some((0.0, shape.least_emission));
        }
        let (dimension, mut taken) = (shape.dimension, 0.0);
        let places = Places { values: self.table, stride: dimension, pitch: 1, dimension };
        self.feed.evidence.observe(0, 0, self.steps, places).ok()?;
        for step in 0..self.steps {
            let (values, row) = (&self.table[step * dimension..], &mut self.emissions[step * pitch..][..pitch]);
            taken += Normals { engine, values, row }.write::<V>(token, count)?;
        }
        let all = cells_mut::<V>(self.emissions, self.steps * pitch / V::WIDTH);
        if domain == Domain::Logs {
            round_to_grid::<V>(token, all, shape.grid);
            return Some((taken, 1.0));
        }
        Some((taken, exponentiate::<V>(token, all).least_lane()))
    }

    /// Fills the table with the forward variables, and folds the rescalings into the emissions. Returns the likelihood as
    /// a float and an exponent.
    #[cfg_attr(optimized, inline(always))]
    fn go_forward<V: Doubles>(&mut self, token: V::Token, count: usize, least_emission: f64) -> Option<(f64, i32)> {
        let (shape, pool) = (self.feed.engine.tables.shape, self.feed.engine.tables.probabilities);
        let pitch = count * V::WIDTH;
        let bounds = Bounds::<f64>::plain(shape.least_transition * least_emission, INTERVAL);
        let (matrix, mut exponent) = (Dense::<V>::new(token, shape, Direction::Forward, pool), 0);
        let (mut watch, mut top) = (Watch::<V>::new(token, bounds.excused, Some(shape.states)), V::fill(token, 1.0));
        for step in 0..self.steps {
            let (before, row) = self.table.split_at_mut(step * pitch);
            let emissions = cells_mut::<V>(&mut self.emissions[step * pitch..], count);
            if step % INTERVAL == INTERVAL - 1 {
                let excess = top.greatest_lane().exponent().min(1000);
                exponent += excess;
                for emissions in &mut *emissions {
                    *emissions = V::load(token, emissions).scaled(f64::power_of_two(-excess)).array();
                }
            }
            top = V::fill(token, 0.0);
            for (cell, (entries, emissions)) in cells_mut::<V>(row, count).iter_mut().zip(&*emissions).enumerate() {
                let predicted = match step {
                    0 => V::load_at(token, shape.start.of(pool), cell * V::WIDTH),
                    _ => matrix.sum(&before[(step - 1) * pitch..], cell),
                };
                watch.see(predicted, true, cell + 1 == count);
                let weighed = predicted.times(V::load(token, emissions));
                (*entries, top) = (weighed.array(), top.greater(weighed));
            }
        }
        let (last, mut sum) = (cells::<V>(&self.table[(self.steps - 1) * pitch..], count), V::fill(token, 0.0));
        for (entries, may_end) in last.iter().zip(cells::<V>(shape.end.of(pool), count)) {
            sum = V::load(token, entries).times_plus(V::load(token, may_end), sum);
        }
        (watch.least.least_lane().min(sum.sum_of_lanes()) >= bounds.floor).then_some((sum.sum_of_lanes(), exponent))
    }

    /// Turns the table into the posteriors, without padding. The backward variables take the emissions' place.
    #[cfg_attr(optimized, inline(always))]
    fn go_back<V: Doubles>(&mut self, token: V::Token, count: usize, sum: f64) {
        let (shape, pool) = (self.feed.engine.tables.shape, self.feed.engine.tables.probabilities);
        let (pitch, zero) = (count * V::WIDTH, V::fill(token, 0.0));
        let matrix = Dense::<V>::new(token, shape, Direction::Backward, pool);
        for step in (0..self.steps).rev() {
            let (emissions, after) = self.emissions[step * pitch..].split_at_mut(pitch);
            let row = cells_mut::<V>(&mut self.table[step * pitch..], count);
            for (cell, (entries, emissions)) in row.iter_mut().zip(cells_mut::<V>(emissions, count)).enumerate() {
                let backward = match step + 1 == self.steps {
                    true => V::load_at(token, shape.end.of(pool), cell * V::WIDTH).scaled(1.0 / sum),
                    false => matrix.sum(after, cell),
                };
                // Nothing bounds an impossible state's entry.
                let forward = V::load(token, entries);
                *emissions = forward.if_above(zero, V::load(token, emissions).times(backward), zero).array();
                *entries = forward.times(backward).array();
            }
        }
        for step in 1..self.steps {
            for at in (0..count).map(|cell| cell * V::WIDTH) {
                let entries = V::load_at(token, self.table, step * pitch + at);
                store_at(self.table, step * shape.states + at, entries);
            }
        }
    }

    /// The scores take the emissions' place, and the table gets each state's best source.
    #[cfg_attr(optimized, inline(always))]
    fn decode<V: Doubles>(&mut self, token: V::Token, count: usize, path: &mut [u32]) -> Option<f64> {
        let (shape, logs) = (self.feed.engine.tables.shape, self.feed.engine.tables.logs);
        let (pitch, start) = (count * V::WIDTH, shape.start.of(logs));
        let (matrix, mut top) = (Dense::<V>::new(token, shape, Direction::Forward, logs), V::load_at(token, start, 0));
        for cell in 1..count {
            top = top.greater(V::load_at(token, start, cell * V::WIDTH));
        }
        let offset = top.greatest_lane();
        for step in 0..self.steps {
            let (before, row) = self.emissions.split_at_mut(step * pitch);
            let sources = cells_mut::<V>(&mut self.table[step * pitch..], count);
            for (cell, (scores, sources)) in cells_mut::<V>(row, count).iter_mut().zip(sources).enumerate() {
                let (reach, from) = match step {
                    0 => (V::load_at(token, start, cell * V::WIDTH).shifted(-offset), top),
                    _ => matrix.best(&before[(step - 1) * pitch..], cell),
                };
                (*scores, *sources) = (reach.plus(V::load(token, scores)).array(), from.array());
            }
        }
        let last = &self.emissions[(self.steps - 1) * pitch..][..shape.states];
        let (mut state, score) =
            best_state(last.iter().zip(shape.end.of(logs)).map(|(score, may_end)| score + may_end));
        for (step, place) in path.iter_mut().enumerate().rev() {
            *place = state as u32;
            state = pointed(self.table[step * pitch + state]);
        }
        (score > f64::NEG_INFINITY).then_some(offset + score)
    }
}
