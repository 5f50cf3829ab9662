//! The probability of one path.

use super::density::{Block, normal_log};
use super::direct::emissions::has_normal_rows;
use super::evidence::{Places, Source};
use super::feed::Feed;
use super::kernel::CHUNK;
use crate::error::{ErrorKind, Result, expect_len};
use crate::model::tables::{BLOCK, Form, Tables, padded};
use crate::number::Total;
use crate::number::float::Sealed;
use crate::number::wide::Wide;

/// A product that cannot underflow, and mostly takes one plain multiplication a factor.
struct Product {
    earlier: Wide,
    recent: f64,
}

impl Product {
    /// No factor is above 1.
    #[inline]
    fn multiply(&mut self, factors: impl Iterator<Item = f64>) {
        let mut recent = self.recent;
        for factor in factors {
            if recent * factor > f64::power_of_two(-1000) {
                recent *= factor;
            } else {
                (self.earlier, recent) = (self.earlier * Wide::new(recent) * Wide::new(factor), 1.0);
            }
        }
        self.recent = recent;
    }

    /// By the moves from each state to the next.
    fn multiply_moves(&mut self, tables: &Tables<'_>, states: &[u32]) {
        let (shape, pool) = (tables.shape, tables.probabilities);
        let moves = states.iter().zip(&states[1..]).map(|(&from, &to)| (from as usize, to as usize));
        if shape.has_passes() {
            moves.for_each(|(from, to)| self.multiply(tables.chain_entries(pool, from, to)));
        } else if shape.lanes[0].form == Form::Dense {
            let (weights, stride) = (shape.lanes[0].weights.of(pool), padded(shape.states));
            self.multiply(moves.map(|(from, to)| weights[from * stride + to]));
        } else {
            self.multiply(moves.map(|(from, to)| tables.transition(from, to)));
        }
    }

    /// By the emissions of signals. A missing one has the number of signals as its code.
    fn multiply_emissions(&mut self, tables: &Tables<'_>, states: &[u32], codes: &[u32]) {
        let (shape, pairs) =
            (tables.shape, states.iter().zip(codes).map(|(&state, &code)| (state as usize, code as usize)));
        if tables.has_emission_rows() {
            let rows = shape.emissions.rows.of(tables.probabilities);
            self.multiply(pairs.map(|(state, code)| rows[code * shape.emissions.stride + state]));
        } else {
            self.multiply(
                pairs.filter(|pair| pair.1 < shape.signals).map(|(state, code)| tables.emission(state, code)),
            );
        }
    }
}

/// ln P(path, observations). `path` writes the indices of its `len` states from some place on; silent states are among
/// them. Computed emissions need `spare` room.
pub(crate) fn weigh_path(
    feed: Feed<'_>,
    len: usize,
    path: &mut dyn FnMut(usize, &mut [u32]),
    spare: &mut [f64],
) -> Result<f64> {
    let (tables, steps) = (&feed.engine.tables, feed.evidence.len(0));
    let (shape, pool) = (tables.shape, tables.probabilities);
    let (mut product, mut supplied) = (Product { earlier: Wide::ONE, recent: 1.0 }, Total::ZERO);
    let may_end = if shape.has_passes() { shape.end } else { shape.declared_ends[1] }.of(pool);
    let (mut states, mut codes, mut before, mut step) = ([0; CHUNK], [0; CHUNK], None, 0);
    for start in (0..len).step_by(CHUNK) {
        let mut states = &mut states[..CHUNK.min(len - start)];
        path(start, states);
        if states.iter().fold(0, |greatest, &state| greatest.max(state)) as usize >= shape.states {
            let valid = states.iter().map(|&state| state as usize).take_while(|&state| state < shape.states);
            return Err(ErrorKind::InvalidState.at(step + valid.filter(|&state| !tables.is_silent(state)).count()));
        }
        match before {
            Some(before) => product.multiply_moves(tables, &[before, states[0]]),
            None if shape.has_passes() => product.multiply(tables.chain_starts(states[0] as usize)),
            None => product.multiply([shape.declared_ends[0].of(pool)[states[0] as usize]].into_iter()),
        }
        product.multiply_moves(tables, states);
        let last = states[states.len() - 1];
        if shape.has_silent_states() {
            let mut emitting = 0;
            for at in 0..states.len() {
                let state = states[at];
                if !tables.is_silent(state as usize) {
                    (states[emitting], emitting) = (state, emitting + 1);
                } else if step + emitting == steps {
                    // A path stops in the first `end` state after its last step.
                    product.multiply(before.map(|before| 1.0 - may_end[before as usize]).into_iter());
                }
                before = Some(state);
            }
            states = &mut states[..emitting];
        }
        let seen = &states[..states.len().min(steps.saturating_sub(step))];
        if feed.engine.is_computed() {
            supplied += log_densities(&feed, step, seen, spare)?;
        } else if !seen.is_empty() {
            feed.evidence.encode(0, step, &mut codes[..seen.len()])?;
            product.multiply_emissions(tables, seen, &codes);
        }
        (before, step) = (Some(last), step + states.len());
    }
    expect_len(steps, step)?;
    product.multiply(before.map(|last| may_end[last as usize]).into_iter());
    Ok((product.earlier * Wide::new(product.recent)).ln() + supplied.value())
}

/// The sum of each state's log-likelihood of its step's observation, from step `first` on.
fn log_densities(feed: &Feed<'_>, first: usize, states: &[u32], spare: &mut [f64]) -> Result<Total> {
    let (engine, dimension, mut total) = (&feed.engine, feed.engine.dimension(), Total::ZERO);
    if engine.source != Source::Values || engine.computes_outputs() {
        for (step, &state) in (first..).zip(states) {
            total += feed.computed_logs(0, step, spare)?;
            total += spare[state as usize];
        }
        return Ok(total);
    }

    let at_once = spare.len() / dimension;
    for (start, states) in (first..).step_by(at_once).zip(states.chunks(at_once)) {
        feed.evidence.observe(
            0,
            start,
            states.len(),
            Places { values: spare, stride: dimension, pitch: 1, dimension },
        )?;
        let (values, mut sum) = (&spare[..states.len() * dimension], 0.0);
        if has_normal_rows(engine) && values.iter().fold(true, |all, value| all & value.is_finite()) {
            for component in 0..dimension {
                let blocks = &engine.tables.normal_blocks()[component..];
                for (at, state) in states.iter().map(|&state| state as usize).enumerate() {
                    let ([means, scales, constants], within) = (&blocks[state / BLOCK * dimension], state % BLOCK);
                    sum += normal_log(
                        -0.0,
                        values[at * dimension + component],
                        [means[within], scales[within], constants[within]],
                    );
                }
            }
        } else {
            for (step, (&state, values)) in (start..).zip(states.iter().zip(values.chunks_exact(dimension))) {
                sum += log_density(&engine.tables, state as usize, values)
                    .ok_or(ErrorKind::InvalidObservation.at(step))?;
            }
        }
        total += sum;
    }
    Ok(total)
}

#[inline(never)]
fn log_density(tables: &Tables<'_>, state: usize, values: &[f64]) -> Option<f64> {
    let ([mut seen, mut shared, mut log, mut spare], is_count) = ([[[0.0]]; 4], tables.shape.is_count);
    let block = Block::<f64>::new((), (values, 1, values.len()), f64::MIN, &mut seen);
    let is_valid = block.is_in_range
        && (!is_count || block.count_terms(tables.shape, &mut shared))
        && block.state_logs(tables, state, &mut log, &mut spare);
    is_valid.then_some(if block.has_gaps { 0.0 } else { shared[0][0] + log[0][0] })
}
