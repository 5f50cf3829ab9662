//! Training and scoring on sequences that are shared among ranks.

use super::{all_methods, exactly, numbers};
use crate::channels::on_ranks;
use kronmark::network::Communicator;
use kronmark::prelude::*;
use kronmark::train::{Emits, Fit, Method, Options, Status, TrainError};
use kronmark::{Distribution, Hmm, log_likelihood_shared, seeded};
use kronmark_demo::Regimes;
use std::ops::{ControlFlow, Range};

/// The second rank has nothing.
const SHARES: [Range<usize>; 3] = [0..7, 7..7, 7..20];

fn sequences() -> Vec<Vec<f64>> {
    (0..20).map(|at| Regimes.sample(30 + 7 * at, &mut seeded(at as u64)).unwrap().signals).collect()
}

fn on_shares<T: Send>(work: impl Fn(Range<usize>, &dyn Communicator) -> T + Sync) -> Vec<T> {
    on_ranks(SHARES.len(), |ranks| work(SHARES[ranks.rank()].clone(), &*ranks))
}

/// Every rank's fit must be that of one process.
#[track_caller]
fn compare<State: kronmark::Label>(
    options: &Options,
    fit: impl Fn(Range<usize>, &Options) -> Fit<Hmm<State, f64>> + Sync,
) {
    let summary = |fit: Fit<Hmm<State, f64>>| {
        let parameters = fit.model.distributions().into_iter().flat_map(|it| numbers(&it));
        Vec::from_iter(parameters.chain(fit.history).chain([fit.log_likelihood, fit.criteria.bic]))
    };
    let wanted = summary(fit(0..20, options));
    for found in on_shares(|own, ranks| summary(fit(own, &Options { communicator: Some(ranks), ..options.clone() }))) {
        let is_near = |(one, other): (&f64, &f64)| (one - other).abs() <= 1e-9 * other.abs().max(1.0);
        assert!(
            found.len() == wanted.len() && found.iter().zip(&wanted).all(is_near),
            "{options:?}: {found:?} {wanted:?}"
        );
    }
}

#[test]
fn every_method_gives_the_fit_of_one_process() {
    let (model, data) = (Regimes.to_hmm(), sequences());
    for method in all_methods() {
        compare(&exactly(4, method), |own, options| model.train(&data[own], options).unwrap());
    }
    let (plain, emits) = (exactly(4, Method::BaumWelch), Emits::Like(Distribution::normal(0.0, 1.0)));
    compare(&plain, |own, options| Hmm::learn(3, &emits, &data[own], options).unwrap());
    let labels = Regimes.viterbi_batch(&data).unwrap().into_iter().map(|path| path.states).collect::<Vec<_>>();
    compare(&plain, |own, options| model.train_labelled(&data[own.clone()], &labels[own], options).unwrap());
}

#[test]
fn every_rank_gets_all_the_scores_or_the_first_error() {
    let (model, mut data) = (Regimes.to_hmm(), sequences());
    let wanted = model.log_likelihood_batch(&data).unwrap();
    for found in on_shares(|own, ranks| log_likelihood_shared(&model, &data[own], ranks).unwrap()) {
        assert!(found.len() == 20 && found.iter().zip(&wanted).all(|(one, other)| (one / other - 1.0).abs() < 1e-12));
    }
    (data[9][4], data[15][0]) = (f64::INFINITY, f64::INFINITY);
    let error = model.log_likelihood_batch(&data).unwrap_err();
    on_shares(|own, ranks| {
        assert_eq!(log_likelihood_shared(&model, &data[own.clone()], ranks), Err(error));
        let options = Options { communicator: Some(ranks), ..Options::default() };
        assert!(matches!(model.train(&data[own], &options), Err(TrainError::Data(found)) if found == error));
    });
}

#[test]
fn one_rank_cancels_all_and_another_model_is_refused() {
    let (model, data) = (Regimes.to_hmm(), sequences());
    let other = model.train(&data, &exactly(1, Method::BaumWelch)).unwrap().model;
    on_shares(|own, ranks| {
        let is_last = ranks.rank() == 2;
        let progress = |_| if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let options = Options { communicator: Some(ranks), progress: Some(&progress), ..Options::default() };
        let fit = model.train(&data[own.clone()], &options).unwrap();
        assert_eq!((fit.status, fit.iterations), (Status::Cancelled, 1));
        let mixed = if is_last { &other } else { &model }.train(&data[own], &options);
        assert!(matches!(mixed, Err(TrainError::ForeignCounts)));
    });
}
