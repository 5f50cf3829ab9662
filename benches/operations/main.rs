//! Times streams, short sequences, sampling and the rarer questions beside textbook loops, through a generated and a
//! run-time model, in `f64` and `f32`.
//!
//! Usage: `cargo bench --bench operations -- [--avx2] [PART OF A MODEL'S NAME [PART OF A ROW'S NAME]]`.

mod jobs;
mod textbook;
mod training;

use jobs::{Job, Operation, ROWS, STEPS};
use kronmark::prelude::*;
use kronmark::{Definition, Drawn, Hmm, Precision, Sample, SimdLevel, limit_simd, seeded};
use std::time::{Duration, Instant};
use textbook::{Seen, Textbook};

/// Times a model with irregular weights, whose observations at run time are `$plain`.
macro_rules! case {
    ($wanted:ident, $name:literal, $plain:ty, $states:literal, $($emissions:tt)*) => {{
        case!(@model Double, f64, $states, $($emissions)*);
        case!(@model Single, f32, $states, $($emissions)*);
        if $name.contains($wanted[0]) {
            compare::<$plain>($name, (&Double, &Single), Double.to_hmm().definition(), $wanted[1]);
        }
    }};
    (@model $model:ident, $float:ident, $states:literal, $($emissions:tt)*) => {
        kronmark::hmm! {
            #[float($float)]
            $model {
                let weight(a, b) = 1 + (23 * a * a + 19 * b * b + 5 * a * b + 3 * a + 13 * b + 8) % 89;
                states 0..$states;
                start uniform;
                transitions {
                    for i in 0..$states { i => normalize { for j in 0..$states { j: weight(i, j) + 40 * $states * (i == j) } } }
                }
                $($emissions)*
            }
        }
    };
}

macro_rules! signals {
    ($wanted:ident, $name:literal, $states:literal, $signals:literal) => {
        case!($wanted, $name, usize, $states, signals 0..$signals;
            emissions { for i in 0..$states { i => normalize { for k in 0..$signals { k: weight(k + 2, i + 5) } } } })
    };
}

macro_rules! left_to_right {
    ($($model:ident: $float:ident),*) => {$(
        kronmark::hmm! {
            #[float($float)]
            $model {
                states 0..20;
                signals 0..4;
                start 0;
                transitions { for i in 0..19 { i => { i: 0.9, i + 1: _ }, } 19 => { 19: 1 } }
                emissions { for i in 0..20 { i => normalize { for k in 0..4 { k: 1 + (3 * i + k * k) % 7 } } } }
            }
        }
    )*};
}
left_to_right!(Onward: f64, OnwardSingle: f32);

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.iter().any(|argument| argument == "--avx2") {
        limit_simd(SimdLevel::Avx2);
    }
    let mut names = arguments.iter().filter(|argument| !argument.starts_with("--"));
    let wanted = [(); 2].map(|()| names.next().map_or("", String::as_str));
    signals!(wanted, "3 states, 5 signals", 3, 5);
    signals!(wanted, "7 states, 11 signals", 7, 11);
    signals!(wanted, "40 states, 9 signals", 40, 9);
    case!(wanted, "4 states, normal", [f64; 1], 4, emissions { for i in 0..4 { i => normal(mean: 2 * i, sd: 1 + i / 8) } });
    case!(wanted, "14 states, 3 normals", [f64; 3], 14,
        emissions { for i in 0..14 { i => normal(mean: [i % 3, i % 4, i / 3], sd: [1, 0.7, 1 + i / 9]) } });
    // Its first states soon fall out of a float's range, where the baseline loses them.
    if "20 states, left to right".contains(wanted[0]) {
        compare::<usize>("20 states, left to right", (&Onward, &OnwardSingle), Onward.to_hmm().definition(), "filter");
    }
}

/// Nanoseconds a step, as the least of the runs that start within 20 ms, and the sum of the job's numbers.
fn time<State, Signal>(mut job: Job<'_, State, Signal>, data: &Sample<State, Signal>, len: usize) -> (f64, f64) {
    let (began, mut least, mut sum) = (Instant::now(), Duration::MAX, 0.0);
    while began.elapsed() < Duration::from_millis(20) {
        let start = Instant::now();
        sum = data.states.chunks(len).zip(data.signals.chunks(len)).map(|(states, signals)| job(states, signals)).sum();
        least = least.min(start.elapsed());
    }
    (least.as_secs_f64() * 1e9 / STEPS as f64, sum)
}

/// The same data for every model with the same numbers.
fn data<M: Model<Signal: Drawn>>(model: &M) -> Sample<M::State, M::Signal> {
    model.sample(STEPS, &mut seeded(1)).unwrap()
}

fn time_ours<M: Model<Signal: Drawn>>(model: &M, operation: Operation, len: usize) -> (f64, f64) {
    time(jobs::ours(model, operation, len), &data(model), len)
}

fn compare<Plain: Seen + Drawn>(
    name: &str,
    generated: (&impl Model<Signal: Drawn>, &impl Model<Signal: Drawn>),
    definition: Definition,
    wanted: &str,
) {
    let built = [Precision::F64, Precision::F32].map(|precision| {
        Hmm::<usize, Plain>::from_definition(&Definition { precision, ..definition.clone() }).unwrap()
    });
    let textbook = Textbook::new(&built[0]);
    println!("\n| {name} | Steps | Baseline, ns | Generated | in f32 | Run-time | in f32 |\n|---|{}", "--:|".repeat(6));
    for (row, operation, len) in ROWS.into_iter().filter(|row| row.0.contains(wanted)) {
        let (baseline, expected) = time(jobs::baseline(&textbook, operation, len), &data(&built[0]), len);
        let ratios = [
            (time_ours(generated.0, operation, len), 1e-9),
            (time_ours(generated.1, operation, len), 1e-4),
            (time_ours(&built[0], operation, len), 1e-9),
            (time_ours(&built[1], operation, len), 1e-4),
        ]
        .map(|((taken, found), tolerance)| {
            // Draws agree only in their mean.
            let tolerance = if operation.is_random() { 0.15 } else { tolerance };
            assert!((found / expected - 1.0).abs() < tolerance, "{row}: {found} against {expected}");
            format!("{:.1}", baseline / taken)
        });
        println!("| {row} | {len} | {baseline:.1} | {} |", ratios.join(" | "));
    }
    training::compare(&built[0], &data(&built[0]), wanted);
}
