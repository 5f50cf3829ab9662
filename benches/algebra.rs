//! Times tensor products and chain solves. `benches/algebra.py` runs this beside NumPy and SciPy on the same cases.

#[path = "hmm/timing.rs"]
mod timing;

use kronmark::chain::{Chain, MarkovChain, Time};
use kronmark::ndarray::Array2;
use kronmark::tensor::{Factor, Operator, Side};
use std::error::Error;

/// An irregular number between 0.5 and 1.5.
fn weight(row: usize, column: usize) -> f64 {
    0.5 + ((row * 31 + column * 17 + row * column) % 101) as f64 / 101.0
}

fn banded(size: usize, reach: usize) -> Array2<f64> {
    Array2::from_shape_fn((size, size), |(i, j)| if i.abs_diff(j) <= reach { weight(i, j) } else { 0.0 })
}

/// Prints the time, and a sum over the result by which the peer checks it.
fn report(name: &str, nanoseconds: f64, result: &[f64]) {
    let check: f64 = result.iter().enumerate().map(|(at, value)| value * weight(at, 1)).sum();
    println!("{name}\t{nanoseconds}\t{check:e}");
}

fn time_product(name: &str, operator: &Operator) -> Result<(), Box<dyn Error>> {
    let x: Vec<f64> = (0..operator.shape().0).map(|at| weight(at, 0)).collect();
    let mut multiplier = operator.multiplier(Side::Left)?;
    let mut y = multiplier.multiply(&x)?;
    report(name, timing::nanoseconds(&mut || multiplier.multiply_into(&x, &mut y).unwrap()), &y);
    Ok(())
}

/// `time` is `None` for the stationary distribution.
fn time_chain(name: &str, rates: &Operator, time: Option<f64>) -> Result<(), Box<dyn Error>> {
    let mut rows = vec![Vec::new(); rates.shape().0];
    rates.entries()?.into_iter().filter(|(i, j, _)| i != j).for_each(|(i, j, rate)| rows[i].push((j, rate)));
    let chain = Chain::from_rows(Time::Continuous, rows)?;
    let solve = || time.map_or_else(|| chain.stationary(), |time| chain.distribution_at(time));
    report(name, timing::nanoseconds(&mut || drop(solve())), &solve()?);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    time_product("sum of 20, 2 x 2", &Operator::sum(&vec![banded(2, 1); 20])?)?;
    time_product("sum of 6, tridiagonal 10 x 10", &Operator::sum(&vec![banded(10, 1); 6])?)?;
    time_product("product of 3, tridiagonal 100 x 100", &Operator::product(&vec![banded(100, 1); 3])?)?;
    time_product("product of 4, dense 8 x 8", &Operator::product(&vec![banded(8, 8); 4])?)?;

    let cell =
        |at: usize| Factor::functional((2, 2), &[(at + 19) % 20], |i, j, other| weight(i, j) * (1 + other[0]) as f64);
    time_product("functional sum of 20 in a ring", &Operator::sum((0..20).map(cell))?)?;

    let event = |first: usize| {
        let takes_part = |at| at == first || at == (first + 1) % 13;
        let factor = |at| if takes_part(at) { Factor::sparse((3, 3), [(0, 1, 1.5)]) } else { Factor::identity(3) };
        Operator::product((0..13).map(factor))
    };
    time_product("13 events of two neighbours", &(1..13).try_fold(event(0)?, |sum, at| sum.plus(&event(at)?))?)?;

    for size in [10, 100, 1000, 3000] {
        time_chain(&format!("stationary, dense {size}"), &Operator::sum([&banded(size, size)])?, None)?;
    }
    let walk = |size| Factor::sparse((size, size), (1..size).flat_map(|at| [(at - 1, at, 1.0), (at, at - 1, 1.001)]));
    time_chain("stationary, line of 100,000", &Operator::sum([walk(100_000)])?, None)?;
    time_chain("stationary, grid of 316 x 316", &Operator::sum([walk(316), walk(316)])?, None)?;
    time_chain("time 10,000, line of 300", &Operator::sum([walk(300)])?, Some(1e4))?;
    time_chain("time 100, grid of 316 x 316", &Operator::sum([walk(316), walk(316)])?, Some(100.0))
}
