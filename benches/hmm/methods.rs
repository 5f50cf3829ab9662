//! Times an iteration of each training method.

use crate::STEPS;
use crate::timing::nanoseconds;
use kronmark::train::{Ascent, Chains, Members, Method, Options};
use kronmark::{Hmm, Observation};

/// The cases on which every method is timed.
pub const CASES: [&str; 4] = ["dense-2x4", "dense-8x4", "dense-23x2", "normal-4"];

/// Prints nanoseconds a step for one more iteration: of one chain, and of one member.
pub fn run<Signal: Observation>(case: &str, workload: &str, model: &Hmm<usize, Signal>, sequences: &[&[Signal]]) {
    let methods = [
        ("baum-welch", Method::BaumWelch),
        ("viterbi", Method::Viterbi),
        ("baldi-chauvin", Method::BaldiChauvin(Ascent::default())),
        ("online", Method::BaldiChauvin(Ascent { online: true, ..Ascent::default() })),
        ("variational", Method::Variational),
        ("gibbs", Method::Gibbs(Chains { count: 1, burn_in: Some(0) })),
        ("ensemble", Method::Ensemble(Members::Sequences(1))),
    ];
    let times: serde_json::Map<_, _> = methods
        .into_iter()
        .map(|(name, method)| {
            let [few, more] = [1, 5].map(|iterations| {
                nanoseconds(&mut || {
                    drop(
                        model
                            .train(sequences, &Options { method, iterations, tolerance: 0.0, ..Options::default() })
                            .unwrap(),
                    )
                })
            });
            (name.to_string(), ((more - few) / 4.0 / STEPS as f64).into())
        })
        .collect();
    println!("{}", serde_json::json!({"case": case, "workload": workload, "methods": times}));
}
