//! Training on so little data that setting up could outweigh counting.

use crate::textbook::{Seen, Textbook};
use crate::time;
use kronmark::train::{Ascent, Chains, Members, Method, Options};
use kronmark::{Hmm, Sample};

const LEN: usize = 250;
const UPDATES: usize = 5;

/// Each method makes as many passes over each sequence as the baseline's Baum-Welch.
pub fn compare<S: Seen>(model: &Hmm<usize, S>, data: &Sample<usize, S>, wanted: &str) {
    let methods = [
        ("train, Baum-Welch", Method::BaumWelch),
        ("train, Viterbi", Method::Viterbi),
        ("train, Baldi-Chauvin", Method::BaldiChauvin(Ascent::default())),
        ("train, variational", Method::Variational),
        ("train, Gibbs", Method::Gibbs(Chains { count: 1, burn_in: Some(0) })),
        ("train, ensemble", Method::Ensemble(Members::Sequences(1))),
    ];
    let textbook = Textbook::new(model);
    for (row, method) in methods.into_iter().filter(|method| method.0.contains(wanted)) {
        let (baseline, expected) = time(Box::new(|_, data| textbook.clone().train(data, UPDATES)), data, LEN);
        let options = Options { method, iterations: UPDATES, tolerance: 0.0, ..Options::default() };
        let (taken, found) =
            time(Box::new(|_, data| model.train(&[data], &options).unwrap().log_likelihood), data, LEN);
        // A variance that collapses meets a floor in Kronmark, and none in the baseline.
        let is_comparable = method == Method::BaumWelch && model.distributions().is_empty();
        assert!(!is_comparable || (found / expected - 1.0).abs() < 1e-9, "{row}: {found} against {expected}");
        println!("| {row} | {LEN} | {baseline:.1} | | | {:.1} | |", baseline / taken);
    }
}
