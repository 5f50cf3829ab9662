//! The numbers of a structured HMM: several chains that step together, and what they emit.

use super::{Distribution, Row, Spread};
use alloc::vec::Vec;

/// Hidden chains and their outputs. A joint state is a state of each chain, numbered with the last chain varying fastest.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Structure {
    /// The chains. Given the joint state before a step, each moves independently of the others.
    pub chains: Vec<HiddenChain>,
    /// What is observed at each step. Given the joint state at that step, the outputs are independent.
    ///
    /// An observation is the one output's signal or value; or, with several, a vector of all their components in order.
    pub outputs: Vec<Output>,
}

/// One chain of a [`Structure`].
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct HiddenChain {
    /// The number of its states.
    pub states: usize,
    /// The distribution of its first state.
    pub start: Row,
    /// The distribution of its next state. A chain usually reads itself, among others.
    pub transitions: Cases<Row>,
    /// The states that it may be in when a sequence stops; `None` allows all.
    #[cfg_attr(feature = "serde", serde(default))]
    pub end: Option<Vec<u32>>,
}

/// Something that depends on the states of a few chains. Each combination of those, the last varying fastest, is a
/// *context*.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Cases<T> {
    /// The chains, in increasing order.
    pub reads: Vec<usize>,
    /// The values.
    pub cases: Vec<T>,
    /// For each context, the index of its case. Without any, each context has its own.
    #[cfg_attr(feature = "serde", serde(default))]
    pub choices: Vec<u32>,
}

/// One thing that is observed at each step.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase", deny_unknown_fields)
)]
pub enum Output {
    /// A member of an alphabet.
    Signals {
        /// The number of signals.
        count: usize,
        /// The number that stands for the first, where they are a range; otherwise 0.
        first: u64,
        /// The distribution of the signal.
        rows: Cases<Row>,
    },
    /// A number or a vector.
    Distributions(Cases<Distribution>),
    /// A normal distribution whose mean is a sum of the chains' contributions.
    Additive(Additive),
}

/// A normal distribution with one spread, and a mean to which each of some chains adds its part.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Additive {
    /// The chains, in increasing order.
    pub reads: Vec<usize>,
    /// What the mean starts from.
    pub base: Vec<f64>,
    /// For each of those chains and each of its states, what it adds to the mean.
    pub contributions: Vec<Vec<Vec<f64>>>,
    /// How observations vary about the mean.
    pub spread: Spread,
}

impl<T> Cases<T> {
    /// A case for each context of these chains.
    #[must_use]
    pub fn new(reads: impl Into<Vec<usize>>, cases: Vec<T>) -> Self {
        Cases { reads: reads.into(), cases, choices: Vec::new() }
    }

    /// The number of contexts.
    #[must_use]
    pub fn contexts(&self) -> usize {
        if self.choices.is_empty() { self.cases.len() } else { self.choices.len() }
    }

    /// The index of a context's case.
    #[inline]
    #[must_use]
    pub fn choice(&self, context: usize) -> usize {
        if self.choices.is_empty() { context } else { self.choices[context] as usize }
    }

    /// A context's case.
    #[inline]
    #[must_use]
    pub fn get(&self, context: usize) -> &T {
        &self.cases[self.choice(context)]
    }

    /// Each context's case, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        (0..self.contexts()).map(|context| self.get(context))
    }

    /// The same, with other values for the cases.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Cases<U> {
        let cases = self.cases.iter().map(convert).collect();
        Cases { reads: self.reads.clone(), cases, choices: self.choices.clone() }
    }
}

impl Additive {
    /// The mean, given the state of each chain that it reads.
    #[must_use]
    pub fn mean(&self, states: impl IntoIterator<Item = usize>) -> Vec<f64> {
        let mut mean = self.base.clone();
        for (contributions, state) in self.contributions.iter().zip(states) {
            mean.iter_mut().zip(&contributions[state]).for_each(|(mean, more)| *mean += more);
        }
        mean
    }

    /// One component of the mean, in each context.
    pub(crate) fn means(&self, component: usize) -> Vec<f64> {
        self.contributions.iter().fold(alloc::vec![self.base[component]], |means, chain| {
            means.iter().flat_map(|mean| chain.iter().map(move |more| mean + more[component])).collect()
        })
    }

    /// The distribution in each context.
    pub(crate) fn distributions(&self) -> Cases<Distribution> {
        let means: Vec<_> = (0..self.base.len()).map(|component| self.means(component)).collect();
        let normal = |context: usize| Distribution::Normal {
            mean: means.iter().map(|means| means[context]).collect(),
            spread: self.spread.clone(),
        };
        Cases::new(&*self.reads, (0..means[0].len()).map(normal).collect())
    }
}

impl Output {
    /// The chains that it depends on.
    #[must_use]
    pub fn reads(&self) -> &[usize] {
        match self {
            Output::Signals { rows, .. } => &rows.reads,
            Output::Distributions(distributions) => &distributions.reads,
            Output::Additive(additive) => &additive.reads,
        }
    }

    /// The number of its components in an observation. A signal is one, its number.
    #[must_use]
    pub fn dimension(&self) -> usize {
        match self {
            Output::Signals { .. } => 1,
            Output::Distributions(distributions) => distributions.cases.first().map_or(0, Distribution::dimension),
            Output::Additive(additive) => additive.base.len(),
        }
    }

    /// Whether it is a count.
    #[must_use]
    pub fn is_count(&self) -> bool {
        matches!(self, Output::Distributions(all) if all.cases.first().is_some_and(Distribution::is_count))
    }
}

impl Structure {
    /// The number of states of each chain.
    #[must_use]
    pub fn sizes(&self) -> Vec<usize> {
        self.chains.iter().map(|chain| chain.states).collect()
    }

    /// The number of joint states, or `usize::MAX` if there are more.
    #[must_use]
    pub fn states(&self) -> usize {
        self.chains.iter().fold(1, |count, chain| count.saturating_mul(chain.states))
    }

    /// The number of contexts of some chains, or `usize::MAX` if there are more.
    #[must_use]
    pub fn contexts(&self, reads: &[usize]) -> usize {
        reads.iter().fold(1, |count, &chain| count.saturating_mul(self.chains[chain].states))
    }

    /// The context of some chains, given the state of every chain.
    #[inline]
    #[must_use]
    pub fn context(&self, reads: &[usize], states: &[u32]) -> usize {
        reads.iter().fold(0, |context, &chain| context * self.chains[chain].states + states[chain] as usize)
    }

    /// Each chain's state in a joint state.
    #[must_use]
    pub fn split(&self, mut joint: usize) -> Vec<u32> {
        let mut states = alloc::vec![0; self.chains.len()];
        for (state, chain) in states.iter_mut().zip(&self.chains).rev() {
            (*state, joint) = ((joint % chain.states) as u32, joint / chain.states);
        }
        states
    }

    /// The number of signals and the number of the first, if the one output is a signal.
    pub(crate) fn alphabet(&self) -> Option<(usize, u64)> {
        if let [Output::Signals { count, first, .. }] = self.outputs[..] { Some((count, first)) } else { None }
    }
}
