//! Slow dense references for chains, in numbers whose exponent cannot run out. They never subtract.

use std::iter::Sum;
use std::ops::{Add, Div, Mul};

/// A mantissa from 1 to 2, or 0, and a power of two.
#[derive(Clone, Copy)]
struct Wide(f64, f64);

const ZERO: Wide = Wide(0.0, f64::NEG_INFINITY);
const ONE: Wide = Wide(1.0, 0.0);

fn scaled(value: f64, exponent: f64) -> Wide {
    match value {
        0.0 => ZERO,
        ..1e-300 => scaled(value * 2_f64.powi(100), exponent - 100.0),
        _ => {
            let bits = value.to_bits();
            Wide(f64::from_bits(bits << 12 >> 12 | 1023 << 52), exponent + (bits >> 52) as f64 - 1023.0)
        }
    }
}

fn wide(value: f64) -> Wide {
    scaled(value, 0.0)
}

impl Wide {
    fn plain(self) -> f64 {
        self.0 * 2_f64.powi(self.1.clamp(-2000.0, 2000.0) as i32)
    }
}

impl Add for Wide {
    type Output = Wide;

    fn add(self, other: Wide) -> Wide {
        let (great, small) = if self.1 > other.1 { (self, other) } else { (other, self) };
        if small.1 > great.1 - 60.0 {
            scaled(great.0 + small.0 / (1_u64 << (great.1 - small.1) as u32) as f64, great.1)
        } else {
            great
        }
    }
}

impl Mul for Wide {
    type Output = Wide;

    fn mul(self, other: Wide) -> Wide {
        scaled(self.0 * other.0, self.1 + other.1)
    }
}

impl Div for Wide {
    type Output = Wide;

    fn div(self, other: Wide) -> Wide {
        scaled(self.0 / other.0, self.1 - other.1)
    }
}

impl Sum for Wide {
    fn sum<I: Iterator<Item = Wide>>(terms: I) -> Wide {
        terms.fold(ZERO, Add::add)
    }
}

type Matrix = Vec<Vec<Wide>>;

fn product(left: &Matrix, right: &Matrix) -> Matrix {
    let entry = |row: &[Wide], column: usize| row.iter().zip(right).map(|(&it, other)| it * other[column]).sum();
    left.iter().map(|row| (0..right.len()).map(|column| entry(row, column)).collect()).collect()
}

fn shares(row: &[Wide]) -> Vec<Wide> {
    let sum: Wide = row.iter().copied().sum();
    row.iter().map(|&value| value / sum).collect()
}

/// An irreducible chain's rates between different states.
pub struct Reference(Matrix);

impl Reference {
    pub fn new(rows: &[Vec<(usize, f64)>]) -> Reference {
        let mut matrix = vec![vec![ZERO; rows.len()]; rows.len()];
        for (from, row) in rows.iter().enumerate() {
            row.iter()
                .filter(|it| it.0 != from)
                .for_each(|&(to, rate)| matrix[from][to] = matrix[from][to] + wide(rate));
        }
        Reference(matrix)
    }

    /// Removes the states from the last to `kept`. Gives what is left of the rates, and of a reward for each state.
    fn reduce(&self, kept: usize, mut rewards: Vec<Wide>) -> (Matrix, Vec<Wide>) {
        let mut rates = self.0.clone();
        for state in (kept..rates.len()).rev() {
            let (above, own) = rates.split_at_mut(state);
            let exit: Wide = own[0][..state].iter().copied().sum();
            for (from, row) in above.iter_mut().enumerate().filter(|it| it.1[state].0 > 0.0) {
                let share = row[state] / exit;
                (0..state).for_each(|to| row[to] = row[to] + share * own[0][to]);
                rewards[from] = rewards[from] + share * rewards[state];
            }
        }
        (rates, rewards)
    }

    pub fn stationary(&self) -> Vec<f64> {
        let ((rates, _), mut weights) = (self.reduce(1, vec![ZERO; self.0.len()]), vec![ONE]);
        for state in 1..rates.len() {
            let entering: Wide = (0..state).map(|from| weights[from] * rates[from][state]).sum();
            weights.push(entering / rates[state][..state].iter().copied().sum());
        }
        shares(&weights).into_iter().map(Wide::plain).collect()
    }

    /// From each state: the reward until one of the first states, and then the value that `ends` gives that one.
    pub fn until(&self, ends: &[f64], reward: impl Fn(usize) -> f64) -> Vec<f64> {
        let (rates, rewards) = self.reduce(ends.len(), (0..self.0.len()).map(|state| wide(reward(state))).collect());
        let mut values = Vec::from_iter(ends.iter().copied().map(wide));
        for state in ends.len()..rates.len() {
            let onward: Wide = (0..state).map(|to| rates[state][to] * values[to]).sum();
            values.push((rewards[state] + onward) / rates[state][..state].iter().copied().sum());
        }
        values.into_iter().map(Wide::plain).collect()
    }

    /// From state 0: the distribution at a time, and the time spent in each state until then.
    pub fn at(&self, time: f64) -> [Vec<f64>; 2] {
        let exits = Vec::from_iter(self.0.iter().map(|row| row.iter().copied().sum::<Wide>().plain()));
        let rate = 2.0 * exits.iter().copied().fold(0.0, f64::max);
        let squarings = (rate.log2() + time.log2()).ceil().max(0.0) + 3.0;
        let (mean, mut jump) = (wide(rate) * scaled(time, -squarings), self.0.clone());
        for (state, row) in jump.iter_mut().enumerate() {
            row[state] = wide(rate - exits[state]);
            *row = shares(row);
        }
        let unit = |state: usize| Vec::from_iter((0..jump.len()).map(|to| if to == state { ONE } else { ZERO }));
        let (mut power, mut weight) = (Vec::from_iter((0..jump.len()).map(unit)), ONE);
        let (mut sum, mut passed, mut spent) = (power.clone(), unit(0), vec![ZERO; jump.len()]);
        for jumps in 1..jump.len() + 15 {
            (power, weight) = (product(&power, &jump), weight * mean / wide(jumps as f64));
            for (sum, term) in sum.iter_mut().flatten().zip(power.iter().flatten()) {
                *sum = *sum + weight * *term;
            }
            for state in 0..jump.len() {
                (spent[state], passed[state]) =
                    (spent[state] + weight * passed[state], passed[state] + power[0][state]);
            }
        }
        for _ in 0..squarings as usize {
            sum.iter_mut().for_each(|row| *row = shares(row));
            spent =
                product(&vec![spent.clone()], &sum)[0].iter().zip(spent).map(|(&later, first)| first + later).collect();
            sum = product(&sum, &sum);
        }
        [(&sum[0], ONE), (&spent, wide(time))]
            .map(|(row, total)| shares(row).iter().map(|&it| (it * total).plain()).collect())
    }
}

/// A number from 1e-300 to 1 in one case of `rarity`, and otherwise one of the 15 orders below 1.
pub fn extreme(rng: &mut impl rand::RngExt, rarity: u32) -> f64 {
    match rng.random_range(0..rarity) {
        1 => [1e-300, 1e-200, 1e-100, 1e-16][rng.random_range(0..4)],
        _ => 10_f64.powf([0.0, -15.0, -15.0 * rng.random::<f64>()][rng.random_range(0..3)]),
    }
}

/// Whether a number has its digits, unless it is too near underflow to be held to that.
pub fn has_digits(found: f64, expected: f64, tolerance: f64) -> bool {
    (found - expected).abs() <= tolerance * expected + 1e-290
}
