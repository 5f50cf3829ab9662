//! Times scoring, decoding, smoothing and training, and prints a line of JSON for each case, workload and operation.
//!
//! Usage: `cargo bench --bench hmm -- [--export DIR] [--simd avx2|baseline] [--threads N] [--f32] [CASE…]`.
//! `benches/run` adds the peers and makes the table.

mod cases;
mod methods;
mod timing;

use kronmark::ndarray::Array2;
use kronmark::prelude::*;
use kronmark::{
    Definition, Distribution, Drawn, Hmm, Label, Observation, Precision, SimdLevel, Workspace, limit_simd, seeded,
};
use serde_json::json;
use std::path::PathBuf;
use timing::nanoseconds;

const STEPS: usize = 1_000_000;
const SHORT: usize = 100;

#[derive(Default)]
struct Options {
    export: Option<PathBuf>,
    is_single: bool,
    cases: Vec<String>,
}

fn main() {
    let (mut options, mut threads, mut arguments) = (Options::default(), 1, std::env::args().skip(1));
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().expect("the option needs a value");
        match argument.as_str() {
            "--export" => options.export = Some(value().into()),
            "--simd" => _ = limit_simd(if value() == "avx2" { SimdLevel::Avx2 } else { SimdLevel::Baseline }),
            "--threads" => threads = value().parse().expect("a number of threads"),
            "--f32" => options.is_single = true,
            "--bench" => {}
            _ => options.cases.push(argument),
        }
    }
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().expect("no pool yet");
    cases::run_all(&options);
}

impl Options {
    fn wants(&self, name: &str) -> bool {
        self.cases.is_empty() || self.cases.iter().any(|case| case == name)
    }
}

/// The same data for every model with the same numbers.
fn data<M: Model<Signal: Drawn>>(model: &M, len: usize) -> Vec<M::Signal> {
    let rng = &mut seeded(1);
    (0..STEPS / len).flat_map(|_| model.sample(len, rng).unwrap().signals).collect()
}

/// Times a generated model, and one built at run time whose observations are `Plain`.
fn run<M: Model<Signal: Drawn>, Plain: Drawn + serde::Serialize>(
    name: &str,
    model: M,
    twin: Hmm<M::State, M::Signal>,
    options: &Options,
) {
    if !options.wants(name) {
        return;
    }
    let precision = if options.is_single { Precision::F32 } else { Precision::F64 };
    let built = Hmm::<usize, Plain>::from_definition(&Definition { precision, ..twin.definition() }).unwrap();
    for (workload, len) in [("one", STEPS), ("batch", SHORT)] {
        let (typed, plain) = (data(&model, len), data(&built, len));
        if let Some(folder) = &options.export {
            let rows = |table: Array2<f64>| table.rows().into_iter().map(|row| row.to_vec()).collect::<Vec<_>>();
            let normal = |distribution| match distribution {
                Distribution::Normal { mean, spread } => vec![mean[0], spread.covariance(0, 0).sqrt()],
                _ => unreachable!("the peers are only timed on normal distributions"),
            };
            let emissions = if built.signal_count() > 0 {
                rows(built.emissions())
            } else {
                built.distributions().into_iter().map(normal).collect()
            };
            let signals: Vec<_> = plain.chunks(len).collect();
            let case = json!({"start": built.start().to_vec(), "transitions": rows(built.transitions()), "emissions": emissions, "signals": signals});
            std::fs::write(folder.join(format!("{name}-{workload}.json")), case.to_string()).unwrap();
        }
        let generated = time(&model, &typed, len).into_iter().chain([time_update(&twin, &typed, len)]);
        let run_time = time(&built, &plain, len).into_iter().chain([time_update(&built, &plain, len)]);
        for ((operation, generated), run_time) in
            ["forward", "viterbi", "posteriors", "baum-welch"].iter().zip(generated).zip(run_time)
        {
            let (states, signals) = (model.state_count(), model.signal_count());
            let cell = json!({"case": name, "states": states, "signals": signals, "workload": workload, "operation": operation, "generated": generated, "run_time": run_time});
            println!("{cell}");
        }
        if methods::CASES.contains(&name) {
            methods::run(name, workload, &built, &plain.chunks(len).collect::<Vec<_>>());
        }
    }
}

/// One Baum-Welch update, which always allocates. The number to match is the mean target of the first state's new row.
fn time_update<State: Label, Signal: Observation>(
    model: &Hmm<State, Signal>,
    signals: &[Signal],
    len: usize,
) -> [f64; 3] {
    let (sequences, mut updated): (Vec<_>, _) = (signals.chunks(len).collect(), model.clone());
    let taken = nanoseconds(&mut || {
        updated = model.updated(&model.counts(&sequences).unwrap(), &Default::default()).unwrap().0
    }) / STEPS as f64;
    [taken, taken, (0..model.state_count()).map(|target| target as f64 * updated.transition(0, target)).sum()]
}

/// For each operation: nanoseconds a step into reused buffers, the same allocating, and a number that peers must match.
fn time<M: Model>(model: &M, signals: &[M::Signal], len: usize) -> [[f64; 3]; 3] {
    let (sequences, states): (Vec<_>, _) = (signals.chunks(len).collect(), model.state_count());
    let (mut workspace, mut values) = (Workspace::new(), vec![0.0; sequences.len()]);
    let (mut path, mut table) = (vec![M::State::from_number(0); STEPS], vec![1.0; STEPS * states]);
    let is_batch = sequences.len() > 1;
    let per_step = |work: &mut dyn FnMut()| nanoseconds(work) / STEPS as f64;

    let forward = [
        per_step(&mut || match is_batch {
            true => model.log_likelihood_batch_into(&sequences, &mut values, &mut workspace).unwrap(),
            false => values[0] = model.log_likelihood_in(signals, &mut workspace).unwrap(),
        }),
        per_step(&mut || match is_batch {
            true => drop(model.log_likelihood_batch(&sequences).unwrap()),
            false => _ = model.log_likelihood(signals).unwrap(),
        }),
        values.iter().sum(),
    ];
    let mut paths: Vec<_> = path.chunks_mut(len).collect();
    let viterbi = [
        per_step(&mut || match is_batch {
            true => model.viterbi_batch_into(&sequences, &mut paths, &mut values, &mut workspace).unwrap(),
            false => values[0] = model.viterbi_into(signals, paths[0], &mut workspace).unwrap(),
        }),
        per_step(&mut || match is_batch {
            true => drop(model.viterbi_batch(&sequences).unwrap()),
            false => drop(model.viterbi(signals).unwrap()),
        }),
        values.iter().sum(),
    ];
    let mut tables: Vec<_> = table.chunks_mut(len * states).collect();
    let posteriors = [
        per_step(&mut || match is_batch {
            true => model.posteriors_batch_into(&sequences, &mut tables, &mut values, &mut workspace).unwrap(),
            false => values[0] = model.posteriors_into(signals, tables[0], &mut workspace).unwrap(),
        }),
        per_step(&mut || match is_batch {
            true => drop(model.posteriors_batch(&sequences).unwrap()),
            false => drop(model.posteriors(signals).unwrap()),
        }),
        // The sum of each step's expected state, over the last sequence.
        tables[tables.len() - 1].iter().enumerate().map(|(at, share)| (at % states) as f64 * share).sum(),
    ];
    [forward, viterbi, posteriors]
}
