//! Draws sequences from a model. A flat model is drawn as a structure of one chain and one output.

use super::evidence::Missing;
use super::feed::{Engine, Feed};
use super::lottery::Lottery;
use super::sampling::{dirichlet_draw, normal_draw, sample_paths, seeded, uniform};
use super::train::TrainError;
use super::workspace::Workspace;
use crate::error::{ErrorKind, Result};
use crate::memory::zeros;
use crate::model::tables::Tables;
use crate::model::{Cases, Definition, Distribution, HiddenChain, Output, Spread, Structure};
use crate::number::chance::pick;
use crate::number::cholesky;
use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use ndarray::Array2;
use once_cell::race::OnceBox;
use rand_core::Rng;
use rand_distr::{Distribution as _, Exp1, Poisson};

/// The steps that are drawn at a time.
const AT_ONCE: usize = 128;

/// Receives the number of the first of some steps, their states, and their components. A model's one signal comes as its
/// index.
pub(crate) type StepSink<'a> = &'a mut dyn FnMut(usize, &[u32], &[f64]) -> Result<()>;

/// What a model works out when it is first sampled.
#[derive(Debug, Default)]
pub struct Prepared(OnceBox<Lotteries>);

impl Prepared {
    /// Nothing yet.
    #[must_use]
    pub const fn new() -> Self {
        Prepared(OnceBox::new())
    }

    pub(crate) fn lotteries(&self, tables: &Tables<'_>) -> &Lotteries {
        self.0.get_or_init(|| Box::new(Lotteries::new(tables.definition())))
    }
}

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
#[derive(Debug)]
enum Emitter {
    Signals(Cases<Lottery>, f64),
    Distributions(Cases<Parts>),
    /// About the base.
    Additive(Parts),
}

/// A model's rows, ready to draw from.
#[derive(Debug)]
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
            Output::Signals { count, first, rows } => Emitter::Signals(
                rows.map(|row| Lottery::new(row, *count)),
                if structure.outputs.len() > 1 { *first as f64 } else { 0.0 },
            ),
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

    /// Sends out the steps with their joint states, given that the sequence may stop after `len` steps.
    pub fn sample(&self, engine: Engine<'_>, len: usize, seed: u64, sink: StepSink<'_>) -> Result<()> {
        let (rng, mut path) = (&mut seeded(seed), Vec::new());
        if self.has_end() {
            path = zeros(len)?;
            let missing = Missing { len, signals: engine.tables.shape.signals };
            sample_paths(Feed::new(engine, &missing), &mut Workspace::new(), 1, rng, &mut |_, start, states| {
                path[start..][..states.len()].copy_from_slice(states);
            })?;
        }
        if self.chains.len() == 1 {
            return self.walk(&path, len, rng, sink);
        }
        let (all, mut joint) = (Vec::from_iter(0..self.chains.len()), Vec::new());
        self.walk(&path, len, rng, &mut |start, states, values| {
            joint.clear();
            joint.extend(states.chunks_exact(all.len()).map(|states| self.structure.context(&all, states) as u32));
            sink(start, &joint, values)
        })
    }

    /// Sends out the steps with each chain's state, which are those of `path` if there is one.
    fn walk(&self, path: &[u32], len: usize, rng: &mut impl Rng, sink: StepSink<'_>) -> Result<()> {
        let (chains, dimension) =
            (self.chains.len(), self.structure.outputs.iter().map(Output::dimension).sum::<usize>());
        // The first row is that of the step before.
        let (mut states, mut values) = (Vec::new(), Vec::new());
        states.resize((len.min(AT_ONCE) + 1) * chains, u32::MAX);
        values.resize(len.min(AT_ONCE) * dimension, f64::NAN);
        for start in (0..len).step_by(AT_ONCE) {
            let steps = AT_ONCE.min(len - start);
            let (states, values) = (&mut states[..(steps + 1) * chains], &mut values[..steps * dimension]);
            let drawn = if path.is_empty() && chains == 1 && self.emitters.len() == 1 {
                self.draw_flat(start == 0, states, rng, values)
            } else {
                match path.get(start..start + steps) {
                    Some(path) => self.split_path(path, &mut states[chains..]),
                    None => self.draw_states(start == 0, states, rng),
                }
                self.emit(&states[chains..], rng, values)
            };
            drawn.map_err(|at| ErrorKind::CannotSample.at(start + at))?;
            sink(start, &states[chains..], values)?;
            states.copy_within(steps * chains.., 0);
        }
        Ok(())
    }

    fn split_path(&self, path: &[u32], states: &mut [u32]) {
        for (states, &joint) in states.chunks_exact_mut(self.chains.len()).zip(path) {
            states.copy_from_slice(&self.structure.split(joint as usize));
        }
    }

    /// [`draw_states`](Self::draw_states) and [`emit`](Self::emit) for one chain and one output. In one loop, the emissions
    /// are drawn while each state waits for the one before it.
    fn draw_flat(
        &self,
        is_start: bool,
        states: &mut [u32],
        rng: &mut impl Rng,
        values: &mut [f64],
    ) -> Result<(), usize> {
        let ((start, moves), len) = (&self.chains[0], values.len() / (states.len() - 1));
        let mut row = if is_start { start } else { moves.of_one_chain(states[0]) };
        for (step, (state, values)) in states[1..].iter_mut().zip(values.chunks_exact_mut(len)).enumerate() {
            loop {
                *state = row.draw(rng);
                row = moves.of_one_chain(*state);
                if self.silent.binary_search(state).is_err() {
                    break;
                }
            }
            match &self.emitters[0] {
                Emitter::Signals(rows, _) => values[0] = rows.of_one_chain(*state).draw(rng).into(),
                Emitter::Distributions(table) => {
                    draw_components(table.of_one_chain(*state), rng, values).ok_or(step)?
                }
                Emitter::Additive(_) => self.emit(&[*state], rng, values).map_err(|_| step)?,
            }
        }
        Ok(())
    }

    /// Fills in every row of states but the first.
    fn draw_states(&self, is_start: bool, states: &mut [u32], rng: &mut impl Rng) {
        for first in (self.chains.len()..states.len()).step_by(self.chains.len()) {
            let (before, next) = states[first - self.chains.len()..].split_at_mut(self.chains.len());
            for (state, (start, moves)) in next.iter_mut().zip(&self.chains) {
                let is_first = is_start && first == before.len();
                *state =
                    if is_first { start } else { moves.get(self.structure.context(&moves.reads, before)) }.draw(rng);
            }
        }
    }

    /// Draws each step's components, or gives the step that has none to draw.
    fn emit(&self, states: &[u32], rng: &mut impl Rng, values: &mut [f64]) -> Result<(), usize> {
        let (chains, mut first) = (self.chains.len(), 0);
        let (steps, dimension) = (states.len() / chains, values.len() * chains / states.len());
        for (output, emitter) in self.structure.outputs.iter().zip(&self.emitters) {
            let (reads, len) = (output.reads(), output.dimension());
            let context = |step: usize| self.structure.context(reads, &states[step * chains..]);
            for step in 0..steps {
                let own = &mut values[step * dimension + first..][..len];
                let parts = match emitter {
                    Emitter::Signals(rows, first) => {
                        own[0] = first + f64::from(rows.get(context(step)).draw(rng));
                        continue;
                    }
                    Emitter::Distributions(table) => table.get(context(step)),
                    Emitter::Additive(parts) => parts,
                };
                draw_components(parts, rng, own).ok_or(step)?;
                if let Output::Additive(additive) = output {
                    for (&chain, by_state) in additive.reads.iter().zip(&additive.contributions) {
                        let contribution = &by_state[states[step * chains + chain] as usize];
                        own.iter_mut().zip(contribution).for_each(|(value, more)| *value += more);
                    }
                }
            }
            first += len;
        }
        Ok(())
    }
}

impl<T> Cases<T> {
    /// The case for a state of a model's only chain.
    #[inline(always)]
    fn of_one_chain(&self, state: u32) -> &T {
        self.get(if self.reads.is_empty() { 0 } else { state as usize })
    }
}

impl Structure {
    /// Draws a sequence, however many joint states there are: a row for each step of the chains' states, and one of the
    /// observation's components.
    ///
    /// # Errors
    /// If the structure is not valid, or has `end` states, which only exact inference can draw towards.
    pub fn sample(&self, steps: usize, rng: &mut impl Rng) -> Result<(Array2<u32>, Array2<f64>), TrainError> {
        self.sample_from_seed(steps, rng.next_u64())
    }

    fn sample_from_seed(&self, steps: usize, seed: u64) -> Result<(Array2<u32>, Array2<f64>), TrainError> {
        self.check()?;
        let (lotteries, dimension) =
            (Lotteries::new(self.clone().into()), self.outputs.iter().map(Output::dimension).sum());
        if lotteries.has_end() {
            return Err(ErrorKind::CannotSample.into());
        }
        let (mut all_states, mut all_values) =
            (zeros(steps.saturating_mul(self.chains.len()))?, zeros(steps.saturating_mul(dimension))?);
        let first = self.alphabet().map_or(0.0, |(_, first)| first as f64);
        lotteries.walk(&[], steps, &mut seeded(seed), &mut |start, states, values| {
            all_states[start * self.chains.len()..][..states.len()].copy_from_slice(states);
            all_values[start * dimension..].iter_mut().zip(values).for_each(|(to, value)| *to = first + value);
            Ok(())
        })?;
        let shaped = Array2::from_shape_vec((steps, self.chains.len()), all_states)
            .ok()
            .zip(Array2::from_shape_vec((steps, dimension), all_values).ok());
        Ok(shaped.ok_or(ErrorKind::OutOfMemory)?)
    }
}

#[inline(always)]
fn draw_components(parts: &Parts, rng: &mut impl Rng, values: &mut [f64]) -> Option<()> {
    let chosen = if parts.len() > 1 { pick(parts.iter().map(|part| part.0).enumerate(), uniform(rng)) } else { 0 };
    match &parts[chosen].1 {
        Distribution::Normal { mean, spread: Spread::Deviations(deviations) } => {
            for (value, (mean, deviation)) in values.iter_mut().zip(mean.iter().zip(deviations)) {
                *value = mean + deviation * normal_draw(rng);
            }
        }
        Distribution::Normal { mean, .. } => {
            values.iter_mut().for_each(|value| *value = normal_draw(rng));
            // From the last row up, so that each still finds the independent draws before it.
            for row in (0..mean.len()).rev() {
                let terms = parts[chosen].2[row * mean.len()..].iter().zip(&values[..=row]);
                values[row] = mean[row] + terms.map(|(weight, draw)| weight * draw).sum::<f64>();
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
