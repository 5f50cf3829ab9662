//! Draws sequences from a model. A flat model is drawn as a structure of one chain and one output.

use super::evidence::Missing;
use super::feed::{Engine, Feed};
use super::sampling::{dirichlet_draw, normal_draw, sample_paths, uniform};
use super::train::TrainError;
use super::workspace::Workspace;
use crate::error::{ErrorKind, Result};
use crate::memory::zeros;
use crate::model::{Cases, Definition, Distribution, HiddenChain, Output, Row, Spread, Structure};
use crate::number::chance::pick;
use crate::number::cholesky;
use alloc::vec;
use alloc::vec::Vec;
use ndarray::Array2;
use rand_core::Rng;
use rand_distr::{Distribution as _, Exp1, Poisson};

/// A row that is ready to draw from.
#[derive(Clone, Debug)]
struct Lottery {
    row: Row,
    unlisted: usize,
    /// The sum of the entries up to each, and then with the unlisted members too.
    thresholds: Vec<f64>,
}

impl Lottery {
    fn new(row: &Row, len: usize) -> Self {
        let unlisted = len - row.entries.len();
        let weights = row.entries.iter().map(|entry| entry.1).chain([row.fill * unlisted as f64]);
        let thresholds = weights.scan(0.0, |sum, weight| Some(*sum + weight).inspect(|&next| *sum = next)).collect();
        Lottery { row: row.clone(), unlisted, thresholds }
    }

    fn draw(&self, rng: &mut dyn Rng) -> usize {
        let entries = &self.row.entries;
        let ticket = uniform(rng) * self.thresholds[entries.len()];
        if let Some(entry) = entries.get(self.thresholds.partition_point(|&threshold| threshold <= ticket)) {
            return entry.0 as usize;
        }
        // The unlisted member of this rank lies past every entry that has no more than `rank` of them before it.
        let rank = (uniform(rng) * self.unlisted as f64) as usize;
        let (mut low, mut high) = (0, entries.len());
        while low < high {
            let middle = low.midpoint(high);
            if entries[middle].0 as usize - middle <= rank { low = middle + 1 } else { high = middle }
        }
        rank + low
    }
}

/// Receives a step, its state, and its signal or its components; gives `None` if it cannot take them.
pub(crate) type StepSink<'a> = &'a mut dyn FnMut(usize, usize, Option<usize>, &[f64]) -> Option<()>;

/// A distribution's parts, each with its weight and the Cholesky factor of any covariance.
type Parts = Vec<(f64, Distribution, Vec<f64>)>;

fn prepare(distribution: &Distribution) -> Parts {
    let prepare = |(weight, part): (f64, &Distribution)| {
        let mut factor = Vec::new();
        if let Distribution::Normal { spread: Spread::Covariance(rows), .. } = part {
            factor = rows.concat();
            cholesky::factor(&mut factor, rows.len());
        }
        (weight, part.clone(), factor)
    };
    distribution.parts().map(prepare).collect()
}

/// An output's cases, ready to draw from.
#[derive(Clone, Debug)]
enum Emitter {
    Signals(Cases<Lottery>, u64),
    Distributions(Cases<Parts>),
    /// About the base.
    Additive(Parts),
}

/// A model's rows, ready to draw from.
#[derive(Clone, Debug)]
pub(crate) struct Lotteries {
    structure: Structure,
    /// Each chain's start and transitions.
    chains: Vec<(Lottery, Cases<Lottery>)>,
    emitters: Vec<Emitter>,
    silent: Vec<u32>,
}

impl Lotteries {
    pub fn new(definition: Definition) -> Self {
        let Definition { signals, start, transitions, emissions, distributions, end, silent, structure, .. } =
            definition;
        let structure = structure.unwrap_or_else(|| Structure {
            chains: vec![HiddenChain {
                states: transitions.len(),
                start,
                transitions: Cases::new([0], transitions),
                end,
            }],
            outputs: vec![match signals {
                0 => Output::Distributions(Cases::new([0], distributions)),
                count => Output::Signals { count, first: 0, rows: Cases::new([0], emissions) },
            }],
        });
        let chain = |chain: &HiddenChain| {
            (Lottery::new(&chain.start, chain.states), chain.transitions.map(|row| Lottery::new(row, chain.states)))
        };
        let emitter = |output: &Output| match output {
            Output::Signals { count, first, rows } => {
                Emitter::Signals(rows.map(|row| Lottery::new(row, *count)), *first)
            }
            Output::Distributions(table) => Emitter::Distributions(table.map(prepare)),
            Output::Additive(it) => {
                Emitter::Additive(prepare(&Distribution::Normal { mean: it.base.clone(), spread: it.spread.clone() }))
            }
        };
        let (chains, emitters) =
            (structure.chains.iter().map(chain).collect(), structure.outputs.iter().map(emitter).collect());
        Lotteries { structure, chains, emitters, silent }
    }

    fn has_end(&self) -> bool {
        self.structure.chains.iter().any(|chain| chain.end.is_some())
    }

    /// Sends out each step, given that the sequence may stop after `len` steps.
    pub fn sample(&self, engine: Engine<'_>, len: usize, rng: &mut dyn Rng, sink: StepSink<'_>) -> Result<()> {
        let mut path = zeros(if self.has_end() { len } else { 0 })?;
        let missing = Missing { len: path.len(), signals: engine.tables.shape.signals };
        if self.has_end() {
            sample_paths(Feed::new(engine, &missing), &mut Workspace::new(), 1, rng, &mut |_, start, states| {
                path[start..][..states.len()].copy_from_slice(states);
            })?;
        }
        let (all, alphabet) = (Vec::from_iter(0..self.chains.len()), self.structure.alphabet());
        self.walk(&path, len, rng, |step, states, values| {
            let state = self.structure.context(&all, states);
            match alphabet {
                Some((_, first)) => sink(step, state, Some((values[0] - first as f64) as usize), &[]),
                None => sink(step, state, None, values),
            }
        })
    }

    /// Visits each step with its chains' states, which are those of `path` if there is one, and its components.
    fn walk(
        &self,
        path: &[u32],
        len: usize,
        rng: &mut dyn Rng,
        mut visit: impl FnMut(usize, &[u32], &[f64]) -> Option<()>,
    ) -> Result<()> {
        let mut values = vec![0.0; self.structure.outputs.iter().map(Output::dimension).sum()];
        let (mut states, mut before) = (vec![0; self.chains.len()], vec![0; self.chains.len()]);
        for step in 0..len {
            let mut is_first = step == 0;
            while path.is_empty() {
                core::mem::swap(&mut states, &mut before);
                for (state, (start, moves)) in states.iter_mut().zip(&self.chains) {
                    *state = if is_first { start } else { moves.get(self.structure.context(&moves.reads, &before)) }
                        .draw(rng) as u32;
                }
                if self.silent.binary_search(&states[0]).is_err() {
                    break;
                }
                is_first = false;
            }
            if let Some(&joint) = path.get(step) {
                states = self.structure.split(joint as usize);
            }
            self.emit(&states, rng, &mut values)
                .and_then(|()| visit(step, &states, &values))
                .ok_or(ErrorKind::CannotSample.at(step))?;
        }
        Ok(())
    }

    fn emit(&self, states: &[u32], rng: &mut dyn Rng, mut values: &mut [f64]) -> Option<()> {
        for (output, emitter) in self.structure.outputs.iter().zip(&self.emitters) {
            let (own, context) =
                (values.split_off_mut(..output.dimension())?, || self.structure.context(output.reads(), states));
            match emitter {
                Emitter::Signals(rows, first) => own[0] = *first as f64 + rows.get(context()).draw(rng) as f64,
                Emitter::Distributions(table) => draw_components(table.get(context()), rng, own)?,
                Emitter::Additive(parts) => draw_components(parts, rng, own)?,
            }
            if let Output::Additive(additive) = output {
                for (&chain, by_state) in additive.reads.iter().zip(&additive.contributions) {
                    own.iter_mut().zip(&by_state[states[chain] as usize]).for_each(|(value, more)| *value += more);
                }
            }
        }
        Some(())
    }
}

impl Structure {
    /// Draws a sequence, however many joint states there are: a row for each step of the chains' states, and one of the
    /// observation's components.
    ///
    /// # Errors
    /// If the structure is not valid, or has `end` states, which only exact inference can draw towards.
    pub fn sample(&self, steps: usize, rng: &mut impl Rng) -> Result<(Array2<u32>, Array2<f64>), TrainError> {
        self.check()?;
        let (lotteries, dimension) =
            (Lotteries::new(self.clone().into()), self.outputs.iter().map(Output::dimension).sum());
        if lotteries.has_end() {
            return Err(ErrorKind::CannotSample.into());
        }
        let (mut all_states, mut all_values) =
            (zeros(steps.saturating_mul(self.chains.len()))?, zeros(steps.saturating_mul(dimension))?);
        lotteries.walk(&[], steps, rng, |step, states, values| {
            all_states[step * states.len()..][..states.len()].copy_from_slice(states);
            all_values[step * dimension..][..dimension].copy_from_slice(values);
            Some(())
        })?;
        let shaped = Array2::from_shape_vec((steps, self.chains.len()), all_states)
            .ok()
            .zip(Array2::from_shape_vec((steps, dimension), all_values).ok());
        Ok(shaped.ok_or(ErrorKind::OutOfMemory)?)
    }
}

fn draw_components(parts: &Parts, rng: &mut dyn Rng, values: &mut [f64]) -> Option<()> {
    let chosen = if parts.len() > 1 { pick(parts.iter().map(|part| part.0).enumerate(), uniform(rng)) } else { 0 };
    match &parts[chosen].1 {
        Distribution::Normal { mean, spread } => {
            values.iter_mut().for_each(|value| *value = normal_draw(rng));
            // From the last row up, so that each still finds the independent draws before it.
            for row in (0..mean.len()).rev() {
                values[row] = mean[row]
                    + match spread {
                        Spread::Deviations(deviations) => deviations[row] * values[row],
                        Spread::Covariance(_) => parts[chosen].2[row * mean.len()..]
                            .iter()
                            .zip(&values[..=row])
                            .map(|(weight, draw)| weight * draw)
                            .sum(),
                    };
            }
        }
        Distribution::Poisson { mean } => values[0] = Poisson::new(*mean).ok()?.sample(rng),
        Distribution::Exponential { rate } => values[0] = Exp1.map(|time: f64| time / rate).sample(rng),
        Distribution::Dirichlet { alpha } => {
            values.copy_from_slice(alpha);
            dirichlet_draw(values, rng);
        }
        Distribution::Custom(family) => family.sample(&mut || uniform(rng), values).then_some(())?,
        Distribution::Mixture(_) => unreachable!("mixtures are not nested"),
    }
    Some(())
}
