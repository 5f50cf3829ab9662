//! Draws a state's next in constant time, by Walker's method of aliases.

use super::Moves;
use alloc::{vec, vec::Vec};

/// Beyond this many states, the tables of short rows would cost more in the cache than they save.
const FEW: usize = 1 << 14;

/// One of a row's equally likely columns: it gives its first state below the threshold, and otherwise its second.
#[derive(Clone, Copy, Debug, Default)]
struct Column {
    threshold: u64,
    states: [u32; 2],
}

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    first: usize,
    /// 0 until the row is first needed.
    len: u64,
    /// The inverse of the sum of its weights.
    mean_stay: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Aliases {
    rows: Vec<Row>,
    columns: Vec<Column>,
    /// While a row is made: each column's weight, and the columns that are below and above the mean.
    spare: (Vec<f64>, [Vec<usize>; 2]),
}

impl Aliases {
    pub fn new(states: usize) -> Aliases {
        Aliases { rows: vec![Row::default(); states], columns: Vec::new(), spare: Default::default() }
    }

    /// The state that follows, by 64 random bits, and the inverse of the sum of the weights. `stays` has a weight for
    /// each state's staying.
    #[inline]
    pub fn draw(&mut self, moves: &Moves, stays: &[f64], state: usize, bits: u64) -> (usize, f64) {
        if self.rows.len() > FEW && moves.targets(state).len() <= 8 {
            return by_sums(moves, stays[state], state, bits);
        }
        if self.rows[state].len == 0 {
            self.make(moves, stays[state], state);
        }
        let row = self.rows[state];
        let point = u128::from(bits) * u128::from(row.len);
        let column = &self.columns[row.first + (point >> 64) as usize];
        (column.states[usize::from(point as u64 >= column.threshold)] as usize, row.mean_stay)
    }

    #[cold]
    fn make(&mut self, moves: &Moves, stay: f64, state: usize) {
        let (first, total, (weights, sides)) = (self.columns.len(), stay + moves.exit(state), &mut self.spare);
        let len = moves.targets(state).len() + usize::from(stay > 0.0 || total == 0.0);
        weights.clear();
        sides.iter_mut().for_each(Vec::clear);
        for (at, (target, weight)) in moves.row(state).chain([(state, stay)]).take(len).enumerate() {
            self.columns.push(Column { threshold: u64::MAX, states: [target as u32; 2] });
            weights.push(weight / total * len as f64);
            sides[usize::from(weights[at] >= 1.0)].push(at);
        }
        while let (Some(short), Some(tall)) = (sides[0].pop(), sides[1].pop()) {
            let threshold = (weights[short] * u64::MAX as f64) as u64;
            let states = [short, tall].map(|at| self.columns[first + at].states[0]);
            self.columns[first + short] = Column { threshold, states };
            weights[tall] -= 1.0 - weights[short];
            sides[usize::from(weights[tall] >= 1.0)].push(tall);
        }
        self.rows[state] = Row { first, len: len as u64, mean_stay: 1.0 / total };
    }
}

/// As [`Aliases::draw`], by counting the running sums that a random point has passed.
#[inline]
fn by_sums(moves: &Moves, stay: f64, state: usize, bits: u64) -> (usize, f64) {
    let total = moves.weights(state).iter().fold(0.0, |sum, weight| sum + weight) + stay;
    let (point, mut sum, mut next) = ((bits >> 11) as f64 / (1_u64 << 53) as f64 * total, 0.0, state);
    for (target, weight) in moves.row(state) {
        next = core::hint::select_unpredictable((sum <= point) & (point < sum + weight), target, next);
        sum += weight;
    }
    (next, 1.0 / total)
}

/// The place of a weight, drawn in proportion to it by a `point` below their sum. Rounding falls on the last possible.
pub(crate) fn pick(weights: impl Iterator<Item = f64>, mut point: f64) -> Option<usize> {
    let mut picked = None;
    for (place, weight) in weights.enumerate().filter(|it| it.1 > 0.0) {
        (picked, point) = (Some(place), point - weight);
        if point < 0.0 {
            break;
        }
    }
    picked
}
