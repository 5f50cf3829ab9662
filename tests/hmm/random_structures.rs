//! Seeded structured models, and their joint matrices worked out entry by entry.

use crate::reference::{Numbers, Problem};
use kronmark::ndarray::{Array1, Array2};
use kronmark::structure::{Additive, Cases, HiddenChain, Output, Structure};
use kronmark::{Distribution, Hmm, Row, Spread};
use rand::{Rng, RngExt};

/// Which chains read which.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wiring {
    Independent,
    Ring,
    /// Each chain remembers the next, and the last reads them all.
    Memory,
    /// The same, declared the other way round.
    MemoryReversed,
    Any,
}

pub const WIRINGS: [Wiring; 5] =
    [Wiring::Independent, Wiring::Ring, Wiring::Memory, Wiring::MemoryReversed, Wiring::Any];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weights {
    Dense,
    /// Few values, so that rows repeat.
    Repeating,
    Sparse,
    /// Far enough apart that states drift out of one another's range.
    Extreme,
}

pub const WEIGHTS: [Weights; 4] = [Weights::Dense, Weights::Repeating, Weights::Sparse, Weights::Extreme];

pub fn row(weights: Weights, len: usize, rng: &mut impl Rng) -> Row {
    let mut weight = |_| match weights {
        Weights::Repeating => f64::from(rng.random_range(1..=2)),
        Weights::Sparse if rng.random_bool(0.5) => 0.0,
        Weights::Extreme => [0.0, 1e-200, 1e-90, 1e-16, 0.5, 1.0, 1.0][rng.random_range(0..7)],
        _ => rng.random_range(0.02..1.0),
    };
    let mut values: Array1<f64> = (0..len).map(&mut weight).collect();
    if values.sum() < 1e-3 {
        values[rng.random_range(0..len)] = 1.0;
    }
    Row::from_values((&values / values.sum()).iter().copied())
}

fn some_of(count: usize, rng: &mut impl Rng) -> Vec<usize> {
    (0..count).filter(|_| rng.random_bool(0.5)).collect()
}

fn cases<T>(sizes: &[usize], reads: Vec<usize>, case: impl FnMut(usize) -> T) -> Cases<T> {
    let contexts = reads.iter().map(|&chain| sizes[chain]).product();
    Cases::new(reads, (0..contexts).map(case).collect())
}

/// Chains with at most `most` joint states.
pub fn chains(wiring: Wiring, weights: Weights, most: usize, rng: &mut impl Rng) -> Vec<HiddenChain> {
    let (mut sizes, same) = (Vec::new(), rng.random_range(2..=9));
    loop {
        let remembers = matches!(wiring, Wiring::Memory | Wiring::MemoryReversed);
        let size = if remembers { same } else { [1, 2, 2, 2, 2, 3, 3, 4, 5, 8, 11, 17][rng.random_range(0..12)] };
        if sizes.iter().product::<usize>() * size > most && !sizes.is_empty() {
            break;
        }
        sizes.push(size);
    }
    let count = sizes.len();
    let chain = |chain: usize| {
        let (source, mut reads) = match wiring {
            Wiring::Independent => (None, vec![chain]),
            Wiring::Ring => (None, vec![(chain + count - 1) % count, chain, (chain + 1) % count]),
            Wiring::Memory => (Some(chain + 1).filter(|&next| next < count), (0..count).collect()),
            Wiring::MemoryReversed => (chain.checked_sub(1), (0..count).collect()),
            Wiring::Any => (
                Some(rng.random_range(0..2 * count)).filter(|&source| sizes.get(source) == Some(&sizes[chain])),
                some_of(count, rng),
            ),
        };
        reads.sort_unstable();
        reads.dedup();
        let transitions = match source {
            Some(source) => cases(&sizes, vec![source], |state| Row { fill: 0.0, entries: vec![(state as u32, 1.0)] }),
            None => cases(&sizes, reads, |_| row(weights, sizes[chain], rng)),
        };
        let end = rng.random_bool(0.1).then(|| (0..sizes[chain] as u32).step_by(2).collect());
        HiddenChain { states: sizes[chain], start: row(weights, sizes[chain], rng), transitions, end }
    };
    (0..count).map(chain).collect()
}

fn sizes(chains: &[HiddenChain]) -> Vec<usize> {
    chains.iter().map(|chain| chain.states).collect()
}

pub fn signals(chains: &[HiddenChain], weights: Weights, count: usize, rng: &mut impl Rng) -> Output {
    Output::Signals {
        count,
        first: 0,
        rows: cases(&sizes(chains), some_of(chains.len(), rng), |_| row(weights, count, rng)),
    }
}

/// The kinds that [`numbers`] has.
pub const KINDS: usize = 7;

/// An output that is not a signal. The smaller `noise` is, the more an observation tells.
pub fn numbers(chains: &[HiddenChain], kind: usize, noise: f64, rng: &mut impl Rng) -> Output {
    let (sizes, reads) = (sizes(chains), some_of(chains.len(), rng));
    let mut vector = |len: usize| Vec::from_iter((0..len).map(|_| rng.random_range(0.5..5.0)));
    let full = Spread::Covariance(vec![
        vec![noise * noise, 0.3 * noise * noise],
        vec![0.3 * noise * noise, 2.0 * noise * noise],
    ]);
    if kind < 2 {
        let contributions = reads.iter().map(|&chain| (0..sizes[chain]).map(|_| vector(1 + kind)).collect()).collect();
        let spread = if kind == 0 { Spread::Deviations(vec![noise]) } else { full };
        return Output::Additive(Additive { reads, base: vector(1 + kind), contributions, spread });
    }
    Output::Distributions(cases(&sizes, reads, |_| match (kind, vector(4)) {
        (2, values) => Distribution::Normal {
            mean: values[..2].to_vec(),
            spread: Spread::Deviations(vec![noise * values[2], noise]),
        },
        (3, values) => Distribution::Poisson { mean: values[0] / noise },
        (4, values) => Distribution::Exponential { rate: values[0] },
        (5, values) => Distribution::Normal { mean: values[..2].to_vec(), spread: full.clone() },
        (_, values) => Distribution::Mixture(vec![
            (0.3, Distribution::normal(values[0], noise)),
            (0.7, Distribution::normal(values[1], 1.0)),
        ]),
    }))
}

/// Each chain's state in each joint state.
pub fn joint_states(structure: &Structure) -> Vec<Vec<usize>> {
    structure.chains.iter().fold(vec![Vec::new()], |all, chain| {
        all.iter().flat_map(|before| (0..chain.states).map(move |state| [&before[..], &[state]].concat())).collect()
    })
}

pub fn context(structure: &Structure, reads: &[usize], states: &[usize]) -> usize {
    reads.iter().fold(0, |context, &chain| context * structure.chains[chain].states + states[chain])
}

/// ln P(the observation | a joint state). Densities come from a flat model of one state.
fn emission_log(structure: &Structure, states: &[usize], mut observation: &[Option<f64>]) -> f64 {
    let log = |output: &Output| {
        let (seen, at) =
            (observation.split_off(..output.dimension()).unwrap(), context(structure, output.reads(), states));
        let distribution = match output {
            Output::Signals { rows, .. } => {
                return seen[0].map_or(0.0, |signal| rows.get(at).get(signal as usize).ln());
            }
            Output::Distributions(table) => table.get(at).clone(),
            Output::Additive(it) => Distribution::Normal {
                mean: it.mean(it.reads.iter().map(|&chain| states[chain])),
                spread: it.spread.clone(),
            },
        };
        let alone =
            Hmm::with_distributions(&Array1::<f64>::ones(1), &Array2::ones((1, 1)), vec![distribution]).unwrap();
        kronmark::Inference::log_likelihood(&alone, &[seen.to_vec()]).unwrap()
    };
    structure.outputs.iter().map(log).sum()
}

/// The flattened model and a sequence. Products are taken as sums of logarithms, so none underflows.
pub fn problem(structure: &Structure, observations: &[Vec<Option<f64>>]) -> Problem {
    let (all, chains) = (joint_states(structure), &structure.chains);
    let over_chains = |log: &dyn Fn(usize, &HiddenChain) -> f64| {
        chains.iter().enumerate().map(|(at, chain)| log(at, chain)).sum::<f64>()
    };
    let may_end =
        |chain: &HiddenChain, state: usize| chain.end.as_ref().is_none_or(|end| end.contains(&(state as u32)));
    Problem {
        start: all.iter().map(|states| over_chains(&|at, chain| chain.start.get(states[at]).ln())).collect(),
        end: all.iter().map(|states| over_chains(&|at, chain| f64::from(may_end(chain, states[at])).ln())).collect(),
        transitions: Array2::from_shape_fn((all.len(), all.len()), |(from, to)| {
            over_chains(&|at, chain| {
                chain.transitions.get(context(structure, &chain.transitions.reads, &all[from])).get(all[to][at]).ln()
            })
        }),
        emissions: Array2::from_shape_fn((observations.len(), all.len()), |(step, state)| {
            emission_log(structure, &all[state], &observations[step])
        }),
    }
}

/// A sequence that the model draws, with some components missing. It may not suit the `end` states.
pub fn observations(structure: &Structure, steps: usize, gaps: f64, rng: &mut impl Rng) -> Vec<Vec<Option<f64>>> {
    let mut endless = structure.clone();
    endless.chains.iter_mut().for_each(|chain| chain.end = None);
    let (_, values) = endless.sample(steps, rng).unwrap();
    values
        .rows()
        .into_iter()
        .map(|row| row.iter().map(|&value| (!rng.random_bool(gaps)).then_some(value)).collect())
        .collect()
}

/// For a subject whose problems are made some other way.
pub fn no_numbers() -> Numbers {
    Numbers { start: Array1::zeros(0), transitions: Array2::zeros((0, 0)), emissions: Array2::zeros((0, 0)), end: None }
}
