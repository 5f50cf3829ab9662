//! Tensor algebra: its identities, and the lazy products against the definition.

mod identities;
mod input;
mod products;

use kronmark::ndarray::{Array2, ArrayRef2};
use kronmark::tensor::Factor;
use rand::{Rng, RngExt};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Checks a property once for each of many seeds.
fn for_seeds(count: u64, property: impl Fn(&mut dyn Rng)) {
    for seed in 0..count {
        println!("seed {seed}");
        property(&mut kronmark::seeded(seed));
    }
}

/// A random matrix of small whole numbers, so that every sum and product is exact. Its elements depend on the rows of
/// the factors that it reads.
#[derive(Clone, Debug)]
struct Random {
    shape: (usize, usize),
    reads: Vec<usize>,
    salt: u64,
    /// How many elements in four are 0.
    zeros: u64,
}

impl Random {
    fn new(rng: &mut dyn Rng, shape: (usize, usize), reads: &[usize]) -> Random {
        Random { shape, reads: reads.to_vec(), salt: rng.random(), zeros: rng.random_range(0..4) }
    }

    fn element(&self, row: usize, column: usize, others: &[usize]) -> f64 {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((self.salt, row, column, others));
        if hash % 4 < self.zeros { 0.0 } else { [-2.0, -1.0, 1.0, 3.0][(hash / 4 % 4) as usize] }
    }

    fn factor(&self) -> Factor<'_> {
        Factor::functional(self.shape, &self.reads, |row, column, others| self.element(row, column, others))
    }

    fn at(&self, others: &[usize]) -> Array2<f64> {
        Array2::from_shape_fn(self.shape, |(row, column)| self.element(row, column, others))
    }
}

fn sizes<const N: usize>(rng: &mut dyn Rng) -> [usize; N] {
    std::array::from_fn(|_| rng.random_range(1..=4))
}

fn matrix(rng: &mut dyn Rng, rows: usize, columns: usize) -> Array2<f64> {
    Random::new(rng, (rows, columns), &[]).at(&[])
}

fn times(a: &ArrayRef2<f64>, b: &ArrayRef2<f64>) -> Array2<f64> {
    a.dot(b)
}
