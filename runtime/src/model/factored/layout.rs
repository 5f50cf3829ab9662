//! Fills the pools of a structured model.

use super::tables::{Factor, FactorKind};
use crate::model::layout::{Extremes, Layout, Pools, Purpose, end_flags, least_positive, score_grid};
use crate::model::tables::{BLOCK, EmissionShape, Form, LN_SQRT_TAU, MatrixShape, Shape, Span, padded};
use crate::model::{Additive, Cases, Distribution, HiddenChain, ModelError, Output, Row, Spread, Structure};
use crate::number::wide::Wide;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// Up to this many joint states, the tables of all the chains are one small table, and the flat kernels run on it.
const FEW_JOINT_STATES: usize = 64;

/// Up to this many entries, each joint state has its own row of emissions, which a kernel reads in place.
const SMALL_EMISSIONS: usize = 1 << 17;

impl Structure {
    /// Whether the flat kernels run it. No product of its tables may underflow then.
    pub(crate) fn is_small(&self) -> bool {
        let least = |chain: &HiddenChain| {
            least_positive(&chain.transitions.cases, chain.states)
                * least_positive(core::slice::from_ref(&chain.start), chain.states)
        };
        self.states() <= FEW_JOINT_STATES
            && self.outputs.len() == 1
            && self.chains.iter().map(least).product::<f64>() >= 1e-290
    }

    /// Lays out a structure that has been checked. For counting, its cases must be in the order of their first use.
    pub(crate) fn lay_out(&self, purpose: Purpose) -> Result<Layout, ModelError> {
        let merged = (purpose != Purpose::Counting).then(|| self.merged());
        let structure = merged.as_ref().unwrap_or(self);
        let extremes = |rows: &Cases<Row>, len| Extremes::of(&rows.cases, len);
        let moves: Vec<_> = structure.chains.iter().map(|chain| extremes(&chain.transitions, chain.states)).collect();
        let emits = structure.outputs.iter().map(|output| match output {
            Output::Signals { count, rows, .. } => extremes(rows, *count),
            _ => Extremes::DENSITIES,
        });
        let emits: Vec<_> = emits.collect();
        let least_transition: f64 = moves.iter().map(|extremes| extremes.least).product();
        let mut pools = Pools::new(score_grid(&moves, &emits));

        let is_flat = purpose == Purpose::Inference && self.is_small();
        let (mut shape, mut passes, mut weights) = (Shape::EMPTY, Vec::new(), Vec::new());
        if is_flat {
            shape = pools.flat(&structure.with_joint_chain(structure.joint_emissions()?)?, true)?;
        } else if purpose != Purpose::Description {
            for step in structure.plan().1? {
                let (pass, origins) = structure.build_pass(&step, &mut pools);
                passes.push(pass);
                weights.extend((purpose == Purpose::Counting).then_some(origins));
            }
            let matrix = |form| MatrixShape { form, ..MatrixShape::EMPTY };
            let matrices = [Form::Passes, Form::PassesBack].map(matrix);
            let largest = passes.iter().map(|pass| pass.to_len).fold(self.states(), usize::max);
            // A wide step has two tensors, each with its exponents.
            let scratch = 4 * (padded(largest) + BLOCK);
            shape =
                Shape { states: self.states(), solo: matrices, lanes: matrices, scratch, least_transition, ..shape };
            structure.lay_out_ends(&mut shape, &mut pools);
        }

        let has_joint_states = purpose != Purpose::Description && !is_flat;
        let mut factors = Vec::new();
        for chain in &structure.chains {
            factors.push(chain_factor(chain, &mut pools)?);
        }
        for output in &structure.outputs {
            factors.push(output_factor(output, has_joint_states, &mut pools)?);
        }
        if let ([Output::Signals { count, rows, .. }], true) = (&structure.outputs[..], has_joint_states) {
            shape.least_emission = emits[0].least;
            shape.emissions = if self.states().saturating_mul(*count) <= SMALL_EMISSIONS {
                pools.emissions(&Vec::from_iter(structure.by_joint_state(rows).cloned()), *count)?
            } else {
                // The chains before the first that it reads only repeat the pattern.
                let period = Vec::from_iter(rows.reads.first().map_or(0..0, |&first| first..self.chains.len()));
                let case = |joint| rows.choice(self.context(&rows.reads, &self.split(joint)));
                let cases = pools.indices((0..self.contexts(&period)).map(case));
                EmissionShape { cases, ..factors[self.chains.len()].shape.emissions }
            };
        }
        (shape.signals, shape.first_signal) = self.alphabet().unwrap_or_default();
        shape.dimension = if shape.signals > 0 { 0 } else { self.outputs.iter().map(Output::dimension).sum() };
        shape.is_count = matches!(&self.outputs[..], [only] if only.is_count());
        shape.chains = self.chains.len();
        Ok(Layout { factors, passes, weights, ..pools.finish(shape, false) })
    }

    /// The joint start and end, which are products over the chains.
    fn lay_out_ends(&self, shape: &mut Shape, pools: &mut Pools) {
        let start = self.chains.iter().fold(vec![Wide::ONE], |joint, chain| {
            let row: Vec<_> = chain.start.values(chain.states).map(Wide::new).collect();
            joint.iter().flat_map(|&so_far| row.iter().map(move |&more| so_far * more)).collect()
        });
        let end = self.chains.iter().fold(vec![1.0], |joint, chain| {
            let flags = end_flags(chain.end.as_deref(), chain.states);
            joint.iter().flat_map(|so_far| flags.iter().map(move |flag| so_far * flag)).collect()
        });
        let logs = self.chains.iter().fold(vec![0.0], |joint, chain| {
            let row: Vec<_> = chain.start.values(chain.states).map(|value| pools.log(value)).collect();
            joint.iter().flat_map(|so_far| row.iter().map(move |more| so_far + more)).collect()
        });
        (shape.start, shape.wide_ends[0]) = pools.wide_row(&start, &logs);
        shape.end = pools.row(end);
    }

    /// The same model, with each distinct row stored once.
    fn merged(&self) -> Structure {
        let key = |row: &Row| {
            let entries = row.entries.iter().flat_map(|&(member, value)| [member.into(), value.to_bits()]);
            entries.chain([row.fill.to_bits()]).collect::<Vec<u64>>()
        };
        let merge_rows = |rows: &Cases<Row>| {
            let mut firsts = HashMap::new();
            let twins: Vec<_> =
                (0..).zip(&rows.cases).map(|(case, row)| *firsts.entry(key(row)).or_insert(case)).collect();
            in_order_of_use(rows, &|case| twins[case])
        };
        let chain = |chain: &HiddenChain| HiddenChain {
            states: chain.states,
            start: chain.start.clone(),
            transitions: merge_rows(&chain.transitions),
            end: chain.end.clone(),
        };
        let output = |output: &Output| match output {
            Output::Signals { count, first, rows } => {
                Output::Signals { count: *count, first: *first, rows: merge_rows(rows) }
            }
            Output::Distributions(table) => Output::Distributions(in_order_of_use(table, &|case| case)),
            Output::Additive(_) => output.clone(),
        };
        Structure {
            chains: self.chains.iter().map(chain).collect(),
            outputs: self.outputs.iter().map(output).collect(),
        }
    }
}

/// Numbers the cases as the contexts first use them, so that a vector over cases can spread over contexts in place.
fn in_order_of_use<T: Clone>(table: &Cases<T>, twin: &dyn Fn(usize) -> usize) -> Cases<T> {
    let (mut numbers, mut cases) = (vec![None; table.cases.len()], Vec::new());
    let choose = |context| {
        let case = twin(table.choice(context));
        *numbers[case].get_or_insert_with(|| {
            cases.push(table.cases[case].clone());
            cases.len() as u32 - 1
        })
    };
    let choices: Vec<_> = (0..table.contexts()).map(choose).collect();
    Cases { reads: table.reads.clone(), choices: if cases.len() < choices.len() { choices } else { Vec::new() }, cases }
}

fn factor<T>(kind: FactorKind, table: &Cases<T>, shape: Shape, pools: &mut Pools) -> Factor {
    Factor {
        kind,
        reads: pools.indices(table.reads.iter().copied()),
        contexts: table.contexts(),
        choices: pools.indices(table.choices.iter().map(|&choice| choice as usize)),
        shape: Shape { states: table.cases.len(), ..shape },
        numbers: Span::default(),
        contributions: Span::default(),
    }
}

fn chain_factor(chain: &HiddenChain, pools: &mut Pools) -> Result<Factor, ModelError> {
    let shape = Shape {
        signals: chain.states,
        declared_ends: [
            pools.row(chain.start.values(chain.states)),
            pools.row(end_flags(chain.end.as_deref(), chain.states)),
        ],
        emissions: pools.emissions(&chain.transitions.cases, chain.states)?,
        ..Shape::EMPTY
    };
    Ok(factor(FactorKind::Chain, &chain.transitions, shape, pools))
}

/// Only a model with joint states gets the numbers for each context.
fn output_factor(output: &Output, has_joint_states: bool, pools: &mut Pools) -> Result<Factor, ModelError> {
    match output {
        Output::Signals { count, first, rows } => {
            let emissions = pools.emissions(&rows.cases, *count)?;
            let shape = Shape { signals: *count, first_signal: *first, dimension: 1, emissions, ..Shape::EMPTY };
            Ok(factor(FactorKind::Signals, rows, shape, pools))
        }
        Output::Distributions(table) => {
            let (kind, numbers) = if has_joint_states { by_context(table) } else { (FactorKind::Other, Vec::new()) };
            let shape = pools.distributions(&table.cases, Shape::EMPTY);
            Ok(Factor { numbers: pools.parameters(numbers), ..factor(kind, table, shape, pools) })
        }
        Output::Additive(additive) => Ok(additive_factor(additive, has_joint_states, pools)),
    }
}

fn normal_terms(deviation: f64) -> [f64; 2] {
    [core::f64::consts::FRAC_1_SQRT_2 / deviation, -libm::log(deviation) - LN_SQRT_TAU]
}

/// The parameters of the families whose densities are worked out for many contexts at once.
fn by_context(table: &Cases<Distribution>) -> (FactorKind, Vec<f64>) {
    let terms = |distribution: &Distribution| match (distribution, &table.cases[0]) {
        (Distribution::Normal { mean, spread: Spread::Deviations(deviations) }, Distribution::Normal { .. }) => {
            let terms = mean.iter().zip(deviations).flat_map(|(&mean, &sd)| [mean].into_iter().chain(normal_terms(sd)));
            Some(terms.collect())
        }
        (&Distribution::Poisson { mean }, Distribution::Poisson { .. }) if !distribution.has_large_counts() => {
            Some(vec![libm::log(mean), -mean])
        }
        (&Distribution::Exponential { rate }, Distribution::Exponential { .. }) => Some(vec![-rate, libm::log(rate)]),
        _ => None,
    };
    let Some(terms) = table.cases.iter().map(terms).collect::<Option<Vec<Vec<f64>>>>() else {
        return (FactorKind::Other, Vec::new());
    };
    let kind =
        if matches!(table.cases[0], Distribution::Normal { .. }) { FactorKind::Normal } else { FactorKind::Linear };
    let (terms, contexts) = (&terms, 0..table.contexts());
    (
        kind,
        (0..terms[0].len())
            .flat_map(|at| contexts.clone().map(move |context| terms[table.choice(context)][at]))
            .collect(),
    )
}

fn additive_factor(additive: &Additive, has_joint_states: bool, pools: &mut Pools) -> Factor {
    let Additive { reads, base, contributions, spread } = additive;
    let contributions = pools.parameters(base.iter().chain(contributions.iter().flatten().flatten()).copied());
    let at_base = Cases::new(&**reads, vec![Distribution::Normal { mean: base.clone(), spread: spread.clone() }]);
    let (kind, table, numbers) = match spread {
        _ if !has_joint_states => (FactorKind::Other, at_base, Vec::new()),
        Spread::Covariance(_) => (FactorKind::Other, additive.distributions(), Vec::new()),
        Spread::Deviations(deviations) => {
            let numbers = |(at, &sd): (usize, &f64)| additive.means(at).into_iter().chain(normal_terms(sd));
            (FactorKind::Normal, at_base, deviations.iter().enumerate().flat_map(numbers).collect())
        }
    };
    let contexts = additive.contributions.iter().fold(1, |count: usize, states| count.saturating_mul(states.len()));
    let shape = pools.distributions(&table.cases, Shape::EMPTY);
    let contexts = if has_joint_states { contexts } else { 0 };
    Factor { contexts, numbers: pools.parameters(numbers), contributions, ..factor(kind, &table, shape, pools) }
}
