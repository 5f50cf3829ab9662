//! A chain whose numbers have been checked, and its conversions between the two kinds of time.

use super::by_state::{ByState, Numbering};
use super::numeric::{EXACT, Evolution, Horizon, Moves, total};
use super::{Cow, ErrorKind, Result};
use crate::model::rules::{SUM_TOLERANCE, is_probability, sums_to_one};
use alloc::{vec, vec::Vec};
use core::fmt;

/// How a chain's time passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Time {
    /// In steps. The entries are probabilities.
    Discrete,
    /// Continuously. The entries are rates.
    Continuous,
}

/// A Markov chain with its start. [`MarkovChain`](super::MarkovChain) has its analyses.
///
/// ```
/// # use kronmark_runtime as kronmark;
/// use kronmark::chain::{Chain, MarkovChain, Time};
///
/// let switch = Chain::from_rows(Time::Continuous, [[(1, 1.0)], [(0, 2.0)]])?;
/// assert!((switch.distribution_at(1.0)?[0] - 0.683262).abs() < 1e-6);
/// assert!((switch.stationary()?[0] - 2.0 / 3.0).abs() < 1e-15);
/// # Ok::<(), kronmark::chain::Error>(())
/// ```
#[derive(Clone)]
pub struct Chain<S = usize> {
    pub(super) time: Time,
    pub(super) moves: Moves,
    /// The diagonal in discrete time, and zeros in continuous time.
    pub(super) stays: Vec<f64>,
    pub(super) start: Vec<f64>,
    pub(super) numbering: Numbering<S>,
}

/// Lists one more row, if there is one.
type Lister<'a> = &'a mut dyn FnMut(&mut Vec<(usize, f64)>) -> Option<()>;

/// The slack is for the rounding of entries whose exact sum was within the tolerance.
fn is_one(sum: f64) -> bool {
    sums_to_one(sum, SUM_TOLERANCE + 4.0 * f64::EPSILON)
}

impl Chain {
    /// The chain with these rows of targets and values, which starts in state 0. Repeated targets add up.
    ///
    /// In discrete time a row holds probabilities that sum to 1. In continuous time it holds rates; the diagonal may be
    /// left out, or be minus their sum.
    ///
    /// # Errors
    /// If there is no row, or a row breaks those rules or names a state that has no row.
    pub fn from_rows(
        time: Time,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, f64)>>,
    ) -> Result<Chain> {
        let mut rows = rows.into_iter();
        Chain::from_listed(time, rows.size_hint().0, &mut |entries| rows.next().map(|row| entries.extend(row)))
    }

    fn from_listed(time: Time, expected: usize, next: Lister<'_>) -> Result<Chain> {
        let expected = expected.min(1 << 20);
        let (mut moves, mut stays, mut entries) =
            (Moves::with_room(expected, 2 * expected), Vec::with_capacity(expected), Vec::new());
        // The greatest target, and the row that has it.
        let mut farthest = (0, 0);
        while next(&mut entries).is_some() {
            let state = moves.states();
            farthest = farthest.max((entries.iter().map(|entry| entry.0).max().unwrap_or(0), state));
            moves.push_listed(&entries);
            stays.push(check_row(time, state, &entries, moves.exit(state))?);
            entries.clear();
        }
        let states = moves.states();
        if !(1..u32::MAX as usize).contains(&states) {
            return Err(ErrorKind::StateCount(states).into());
        } else if farthest.0 >= states {
            return Err(ErrorKind::UnknownState.at(Some(farthest.1), Some(farthest.0)));
        }
        let mut start = vec![0.0; states];
        start[0] = 1.0;
        Ok(Chain { time, moves, stays, start, numbering: Numbering { state: |index| index, index: Some } })
    }
}

/// Checks a row whose entries off the diagonal sum to `exit`, and returns its probability of staying.
fn check_row(time: Time, state: usize, entries: &[(usize, f64)], exit: f64) -> Result<f64> {
    let fault = |kind: ErrorKind, target| Err(kind.at(Some(state), target));
    let mut diagonal = 0.0;
    for &(target, value) in entries {
        match time {
            Time::Discrete if !is_probability(value) => {
                return fault(ErrorKind::InvalidProbability(value), Some(target));
            }
            _ if target == state => diagonal += value,
            _ if !(value >= 0.0 && value.is_finite()) => return fault(ErrorKind::InvalidRate(value), Some(target)),
            _ => {}
        }
    }
    match time {
        Time::Discrete if is_one(diagonal + exit) => Ok(diagonal),
        Time::Discrete => fault(ErrorKind::RowSum(diagonal + exit), None),
        Time::Continuous if !exit.is_finite() => fault(ErrorKind::InvalidRate(exit), None),
        Time::Continuous if diagonal == 0.0 || is_one(-diagonal / exit) => Ok(0.0),
        Time::Continuous => fault(ErrorKind::Diagonal(diagonal), None),
    }
}

/// The least entry of a small chain's answer that is not truly 0. A large one's far ends are not worth their steps.
fn least_entry(moves: &Moves, start: &[f64], found: &[f64]) -> f64 {
    if found.len() > EXACT {
        return f64::INFINITY;
    }
    let reachable = found.contains(&0.0).then(|| moves.reachable((0..start.len()).filter(|&state| start[state] > 0.0)));
    let possible = (0..found.len()).filter(|&state| reachable.as_ref().is_none_or(|reachable| reachable[state]));
    possible.map(|state| found[state]).fold(f64::INFINITY, f64::min)
}

impl<S: Copy> Chain<S> {
    /// The same chain, with the start that gives these indices these probabilities.
    ///
    /// # Errors
    /// If that is not a distribution over the states.
    pub fn with_start(mut self, start: impl IntoIterator<Item = (usize, f64)>) -> Result<Self> {
        self.start.fill(0.0);
        for (state, probability) in start {
            let entry = self.start.get_mut(state).ok_or_else(|| ErrorKind::UnknownState.at(None, Some(state)))?;
            if !is_probability(probability) {
                return Err(ErrorKind::InvalidProbability(probability).at(None, Some(state)));
            }
            *entry += probability;
        }
        let sum = total(self.start.iter().copied());
        if is_one(sum) { Ok(self) } else { Err(ErrorKind::StartSum(sum).into()) }
    }

    /// The same chain, with states of another type: `state` gives the one at an index, and `index` undoes that.
    pub fn with_states<T>(self, state: fn(usize) -> T, index: fn(T) -> Option<usize>) -> Chain<T> {
        let Chain { time, moves, stays, start, .. } = self;
        Chain { time, moves, stays, start, numbering: Numbering { state, index } }
    }

    /// Whether time is discrete or continuous.
    pub fn time(&self) -> Time {
        self.time
    }

    /// The states, in order.
    pub fn states(&self) -> impl ExactSizeIterator<Item = S> + Clone + use<S> {
        (0..self.moves.states()).map(self.numbering.state)
    }

    /// The distribution of the first state.
    pub fn start(&self) -> ByState<S> {
        self.by_state(self.start.clone())
    }

    /// The entries off the diagonal.
    #[doc(hidden)]
    pub fn moves(&self) -> &Moves {
        &self.moves
    }

    /// The entries that are not 0, as row, column and value: of the transition matrix, or of the generator.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        (0..self.moves.states()).flat_map(|state| {
            let diagonal = if self.time == Time::Discrete { self.stays[state] } else { -self.moves.exit(state) };
            let row = self.moves.row(state).chain((diagonal != 0.0).then_some((state, diagonal)));
            row.map(move |(target, value)| (state, target, value))
        })
    }

    pub(super) fn index(&self, state: S) -> Result<usize> {
        let index = (self.numbering.index)(state).filter(|&index| index < self.moves.states());
        index.ok_or_else(|| ErrorKind::UnknownState.into())
    }

    pub(super) fn by_state(&self, values: Vec<f64>) -> ByState<S> {
        ByState { values, numbering: self.numbering }
    }

    pub(super) fn check_time(&self, time: f64) -> Result<()> {
        let is_step = time < u64::MAX as f64 && libm::floor(time) == time;
        let is_valid = time >= 0.0 && time.is_finite() && (self.time == Time::Continuous || is_step);
        if is_valid { Ok(()) } else { Err(ErrorKind::InvalidTime(time).into()) }
    }

    pub(super) fn evolution(&self, is_accumulated: bool) -> Evolution<'_> {
        let horizon = Horizon { is_discrete: self.time == Time::Discrete, is_accumulated };
        Evolution::new(&self.moves, horizon, Some(&self.stays))
    }

    /// The distribution at a time, or the occupancy until then.
    pub(super) fn evolve(&self, time: f64, is_accumulated: bool) -> Result<ByState<S>> {
        self.check_time(time)?;
        let least = |found: &[f64]| least_entry(&self.moves, &self.start, found);
        Ok(self.by_state(self.evolution(is_accumulated).at(&self.start, &[time], &least)?.vectors.swap_remove(0)))
    }

    /// The discrete chain whose rows are these over `divisor`, and which stays with what they leave of 1.
    pub(super) fn divided(&self, divisor: impl Fn(usize) -> f64) -> Self {
        let stay = |state| match self.moves.exit(state) {
            0.0 => 1.0,
            exit => (divisor(state) - exit) / divisor(state),
        };
        let stays = (0..self.moves.states()).map(stay).collect();
        let (start, numbering) = (self.start.clone(), self.numbering);
        Chain { time: Time::Discrete, moves: self.moves.divided(&divisor), stays, start, numbering }
    }

    /// The chain of steps: itself in discrete time, and its jumps in continuous time.
    pub(super) fn stepwise(&self) -> Cow<'_, Self> {
        match self.time {
            Time::Discrete => Cow::Borrowed(self),
            Time::Continuous => Cow::Owned(self.divided(|state| self.moves.exit(state))),
        }
    }

    /// The probability that a step or jump from one state leads to another.
    pub(super) fn step_probability(&self, from: usize, to: usize) -> f64 {
        match (self.time, self.moves.weight(from, to)) {
            (Time::Discrete, _) if from == to => self.stays[from],
            (Time::Continuous, _) if from == to => f64::from(self.moves.targets(from).is_empty()),
            (Time::Discrete, weight) | (_, weight @ 0.0) => weight,
            (Time::Continuous, rate) => rate / self.moves.exit(from),
        }
    }
}

impl<S> fmt::Debug for Chain<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (states, moves) = (self.moves.states(), self.moves.len());
        f.debug_struct("Chain").field("time", &self.time).field("states", &states).field("moves", &moves).finish()
    }
}
