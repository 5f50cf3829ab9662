//! Times tensor algebra, chains and networks. `benches/algebra.py` runs this beside its peers on the same cases.
//!
//! `cargo bench --bench algebra -- [--avx2] [WORD…]` runs the cases whose names have one of the words.

mod chains;
#[path = "../../tests/networks/models.rs"]
#[allow(dead_code, reason = "the tests use more of them")]
mod models;
mod networks;
mod tensor;
#[path = "../hmm/timing.rs"]
mod timing;

use kronmark::ndarray::Array2;
use std::hint::black_box;

/// An irregular number between 0.5 and 1.5.
fn weight(row: usize, column: usize) -> f64 {
    0.5 + ((row * 31 + column * 17 + row * column) % 101) as f64 / 101.0
}

fn banded(size: usize, reach: usize) -> Array2<f64> {
    Array2::from_shape_fn((size, size), |(i, j)| if i.abs_diff(j) <= reach { weight(i, j) } else { 0.0 })
}

/// The sum over a result by which the peer checks it.
fn check(result: &[f64]) -> f64 {
    result.iter().enumerate().map(|(at, value)| value * weight(at, 1)).sum()
}

/// Prints the time of `work` on what `prepare` makes, and the number that `judge` makes of its result.
fn case<S, T>(name: &str, prepare: impl FnOnce() -> S, work: impl Fn(&mut S) -> T, judge: impl Fn(&S, T) -> f64) {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with("--")));
    if words.is_empty() || words.iter().any(|word| name.contains(word)) {
        let (mut subject, mut last) = (prepare(), None);
        let nanoseconds = timing::nanoseconds(&mut || {
            last = None;
            last = Some(black_box(work(&mut subject)));
        });
        println!("{name}\t{nanoseconds}\t{:e}", judge(&subject, last.expect("it has run")));
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "--avx2") {
        kronmark::limit_simd(kronmark::SimdLevel::Avx2);
    }
    tensor::run();
    chains::run();
    networks::run();
}
