//! Groups of eight numbers, which are worked on alike at every width of vector.

use crate::number::vector::Vector;

pub const LANES: usize = 8;

pub type Lanes = [f64; LANES];

/// Eight numbers, in a cache line of its own.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(64))]
pub struct Cell(pub Lanes);

impl Cell {
    pub const ZERO: Cell = Cell([0.0; LANES]);
}

/// A cell in registers. Only as many vectors as it takes are used.
#[derive(Clone, Copy)]
pub struct Pack<V>([V; LANES / 2]);

/// A pack whose vector `$at` is `$value`. A closure would not be compiled for the caller's instruction set.
macro_rules! each {
    ($start:expr, $at:ident => $value:expr) => {{
        let mut pack = $start;
        for $at in 0..LANES / V::WIDTH {
            pack.0[$at] = $value;
        }
        pack
    }};
}

impl<V: Vector<Float = f64>> Pack<V> {
    #[cfg_attr(optimized, inline(always))]
    pub fn fill(token: V::Token, value: f64) -> Self {
        Pack([V::fill(token, value); LANES / 2])
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn load(token: V::Token, cell: &Cell) -> Self {
        each!(Self::fill(token, 0.0), at => V::load_at(token, &cell.0, at * V::WIDTH))
    }

    /// Loads from `values[start..]`.
    #[cfg_attr(optimized, inline(always))]
    pub fn load_at(token: V::Token, values: &[f64], start: usize) -> Self {
        let values = &values[start..start + LANES];
        each!(Self::fill(token, 0.0), at => V::load_at(token, values, at * V::WIDTH))
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn store_at(self, values: &mut [f64], start: usize) {
        values[start..start + LANES].copy_from_slice(&self.cell().0);
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn plus(self, other: Self) -> Self {
        each!(self, at => self.0[at].plus(other.0[at]))
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn sum(self) -> f64 {
        let mut sum = self.0[0];
        for &vector in &self.0[1..LANES / V::WIDTH] {
            sum = sum.plus(vector);
        }
        sum.sum_of_lanes()
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn cell(self) -> Cell {
        let mut cell = Cell::ZERO;
        for (at, &vector) in self.0[..LANES / V::WIDTH].iter().enumerate() {
            store(vector, &mut cell.0, at * V::WIDTH);
        }
        cell
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn times(self, other: Self) -> Self {
        each!(self, at => self.0[at].times(other.0[at]))
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn over(self, other: Self) -> Self {
        each!(self, at => self.0[at].over(other.0[at]))
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn times_plus(self, factor: Self, term: Self) -> Self {
        each!(self, at => self.0[at].times_plus(factor.0[at], term.0[at]))
    }

    /// 0 in the lanes where `other` is not above `floor`.
    #[cfg_attr(optimized, inline(always))]
    pub fn where_above(self, other: Self, floor: f64) -> Self {
        let zero = self.0[0].constant(0.0);
        each!(self, at => other.0[at].if_above(zero.constant(floor), self.0[at], zero))
    }
}

#[cfg_attr(optimized, inline(always))]
pub fn store<V: Vector<Float = f64>>(vector: V, values: &mut [f64], start: usize) {
    values[start..start + V::WIDTH].copy_from_slice(vector.array().as_ref());
}
