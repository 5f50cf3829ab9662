//! Times structured models on one thread, and prints a line of JSON for each case and workload.
//!
//! Usage: `cargo bench --bench structured -- [--export DIR] [--simd avx2|baseline] [CASE…]`.
//! `benches/run structured` adds the peers and makes the tables.

mod cases;
#[path = "../hmm/timing.rs"]
mod timing;

use kronmark::prelude::*;
use kronmark::train::Options;
use kronmark::{Definition, Distribution, Drawn, Hmm, Label, SimdLevel, Workspace, limit_simd, seeded};
use serde_json::json;
use std::hint::black_box;
use std::path::PathBuf;
use timing::nanoseconds;

/// The length of a batch's sequences.
const SHORT: usize = 100;

#[derive(Default)]
struct Settings {
    export: Option<PathBuf>,
    cases: Vec<String>,
}

fn main() {
    let (mut settings, mut arguments) = (Settings::default(), std::env::args().skip(1));
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().expect("the option needs a value");
        match argument.as_str() {
            "--export" => settings.export = Some(value().into()),
            "--simd" => _ = limit_simd(if value() == "avx2" { SimdLevel::Avx2 } else { SimdLevel::Baseline }),
            "--bench" => {}
            _ => settings.cases.push(argument),
        }
    }
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("no pool yet");
    cases::run_all(&settings);
}

impl Settings {
    fn wants(&self, name: &str) -> bool {
        self.cases.is_empty() || self.cases.iter().any(|case| name.starts_with(case))
    }

    /// Times a model on `steps` steps. One that `has_peers` is timed on a batch too, and exported flattened.
    fn run<State: Label, Signal: Drawn + serde::Serialize>(
        &self,
        name: &str,
        model: &Hmm<State, Signal>,
        steps: usize,
        has_peers: bool,
    ) {
        if !self.wants(name) {
            return;
        }
        let (definition, rng) = (model.definition(), &mut seeded(1));
        let cost = definition.structure.as_ref().map(|structure| structure.cost());
        for (workload, len) in [("one", steps), ("batch", SHORT)].into_iter().take(1 + usize::from(has_peers)) {
            let sequences: Vec<_> = (0..steps / len).map(|_| model.sample(len, rng).unwrap().signals).collect();
            if let (Some(folder), true) = (&self.export, has_peers) {
                std::fs::write(folder.join(format!("{name}-{workload}.json")), flattened(&definition, &sequences))
                    .unwrap();
            }
            let [forward, viterbi, posteriors, update] = time(model, &sequences);
            let times = json!({"forward": forward, "viterbi": viterbi, "posteriors": posteriors, "baum-welch": update});
            let (states, products) = (model.state_count(), cost.map(|cost| cost.products));
            println!(
                "{}",
                json!({"case": name, "workload": workload, "states": states, "products": products, "has_peers": has_peers, "times": times})
            );
        }
    }
}

/// The case as the peers read it.
fn flattened(definition: &Definition, sequences: &impl serde::Serialize) -> String {
    let flat = definition.flattened().unwrap();
    let states = flat.transitions.len();
    let rows = |rows: &[kronmark::Row], len| Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.values(len))));
    let normal = |distribution: &Distribution| match distribution {
        Distribution::Normal { mean, spread } => vec![mean[0], spread.covariance(0, 0).sqrt()],
        _ => unreachable!("the peers are only timed on normal distributions"),
    };
    let emissions = [rows(&flat.emissions, flat.signals), flat.distributions.iter().map(normal).collect()].concat();
    let start = Vec::from_iter(flat.start.values(states));
    json!({"start": start, "transitions": rows(&flat.transitions, states), "emissions": emissions, "signals": sequences}).to_string()
}

/// For each operation: nanoseconds a step, and a number that peers must match, if there is one.
fn time<State: Label, Signal: Drawn>(model: &Hmm<State, Signal>, sequences: &[Vec<Signal>]) -> [(f64, Option<f64>); 4] {
    let (len, states, workspace) = (sequences[0].len(), model.state_count(), &mut Workspace::new());
    let per_step = |work: &mut dyn FnMut()| nanoseconds(work) / (len * sequences.len()) as f64;
    let (mut values, mut paths) = (vec![0.0; sequences.len()], vec![vec![State::from_number(0); len]; sequences.len()]);
    let forward = per_step(&mut || model.log_likelihood_batch_into(sequences, &mut values, workspace).unwrap());
    let log_likelihood = values.iter().sum();
    let viterbi = per_step(&mut || model.viterbi_batch_into(sequences, &mut paths, &mut values, workspace).unwrap());
    // The joint posteriors of a large model would not fit.
    let is_joint = states <= 4096;
    let mut table = vec![1.0; len * if is_joint { states } else { model.chain_sizes().sum() }];
    let smooth = if is_joint { Hmm::posteriors_into } else { Hmm::chain_posteriors_into };
    let posteriors = per_step(&mut || {
        sequences.iter().for_each(|signals| _ = smooth(model, signals, &mut table, workspace).unwrap())
    });
    let expected_states =
        is_joint.then(|| table.iter().enumerate().map(|(at, share)| (at % states) as f64 * share).sum());
    // This is one update, and then one more forward pass to score it.
    let update = per_step(&mut || {
        _ = black_box(model.train(sequences, &Options { iterations: 1, ..Options::default() }).unwrap())
    });
    [
        (forward, Some(log_likelihood)),
        (viterbi, Some(values.iter().sum())),
        (posteriors, expected_states),
        (update, None),
    ]
}

/// Prints the time to read a table of this many floats once.
fn time_reading(name: &str, entries: usize) {
    // The standard library's comparison is the C library's, vectorized for this processor. It reads both halves.
    let table = vec![1u8; 8 * entries];
    let (first, second) = table.split_at(4 * entries);
    let taken = nanoseconds(&mut || _ = black_box(black_box(first) == black_box(second)));
    println!("{}", json!({"case": name, "reading": taken}));
}
