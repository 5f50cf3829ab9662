//! Solves that are shared among ranks, which here are threads joined by channels.

use crate::long_run::{slow_switch, widen};
use crate::models::{Draft, line, philosophers, sharing};
use crate::{assert_near, distance};
use kronmark::network::*;
use std::ops::ControlFlow;
use std::sync::Arc;

/// What each of `size` ranks makes of options that join it to the others.
pub fn on_ranks<T: Send>(size: usize, work: impl Fn(Options) -> T + Sync) -> Vec<T> {
    crate::channels::on_ranks(size, |ranks| work(Options { communicator: Some(ranks), ..Options::default() }))
}

/// The ranks' shares must make up the single process's answer, and their measures must be the same to the bit.
#[track_caller]
fn compare(network: &San, sizes: &[usize], ask: impl Fn(&mut Solver<San>) -> Result<Solution<San>> + Sync) {
    let alone = ask(&mut network.solver()).unwrap();
    for &size in sizes {
        let shared = on_ranks(size, |options| {
            let solution = ask(&mut network.solver().with_options(options)).unwrap();
            (solution.marginal(0).unwrap(), solution)
        });
        let whole = Vec::from_iter(shared.iter().flat_map(|it| it.1.probabilities().unwrap()).copied());
        let (marginal, first) = &shared[0];
        let allowed = (alone.quality.error + first.quality.error) * whole.iter().sum::<f64>();
        assert!(distance(&whole, alone.probabilities().unwrap()) <= allowed, "{size} ranks: {first:?}");
        assert!(distance(marginal, &alone.marginal(0).unwrap()) <= allowed);
        assert!(shared.iter().all(|it| it.1.measures().eq(first.measures()) && it.1.quality == first.quality));
        first.measures().zip(alone.measures()).for_each(|(found, expected)| assert_near(found.1, expected.1, 1e-8));
    }
}

#[test]
fn any_number_of_ranks_gives_the_same_answers() {
    for network in [sharing(14, 7), philosophers(10), line(5, 5), line(2, 3)].map(Draft::finish) {
        compare(&network, &[1, 2, 3, 4], |solver| solver.steady_state(&network));
        compare(&network, &[3], |solver| solver.transient(&network, 1.5));
        compare(&network, &[2], |solver| solver.accumulated(&network, 1.5));
    }
}

#[test]
fn ranks_with_threads_share_the_states_evenly() {
    let network = sharing(19, 9).finish();
    compare(&network, &[3], |solver| solver.steady_state(&network));
    let held = on_ranks(4, |options| {
        network.solver().with_options(options).transient(&network, 0.0).unwrap().probabilities().unwrap().len()
    });
    assert!(held.iter().all(|&held| held < (1 << 18) * 3 / 10), "{held:?}");
}

#[test]
fn every_method_and_kind_of_chain_works_over_ranks() {
    let network = line(4, 6).finish();
    for method in [Method::Gth, Method::Jacobi, Method::Power, Method::Sor(1.1), Method::BiCgStab] {
        compare(&network, &[3], |solver| {
            solver.options.method = method;
            solver.steady_state(&network)
        });
    }
    let mean = network.mean_time_until(1).unwrap();
    for found in on_ranks(3, |options| network.solver().with_options(options).mean_time_until(&network, 1)) {
        assert_near(found.unwrap(), mean, 1e-8);
    }
    let (mut stiff, mut reducible) = (slow_switch(), Draft::new([3, 2]));
    [(3e-10, 1), (7e-10, 2)].into_iter().for_each(|(rate, to)| _ = reducible.at(rate, [(0, 0, to)]));
    reducible.at(1.0, [(1, 0, 1), (1, 1, 0)]);
    [&mut stiff, &mut reducible].into_iter().for_each(widen);
    for network in [stiff.finish(), reducible.finish()] {
        compare(&network, &[2], |solver| solver.steady_state(&network));
    }
}

#[test]
fn one_rank_cancels_them_all() {
    let network = line(5, 5).finish();
    let outcomes = on_ranks(3, |mut options| {
        if options.communicator.as_ref().unwrap().rank() == 1 {
            options.progress = Some(Arc::new(|_| ControlFlow::Break(())));
        }
        network.solver().with_options(options).steady_state(&network).map(drop)
    });
    assert_eq!(outcomes, [const { Err(Error::Cancelled) }; 3]);
}
