//! Saving a solve, and going on with it.

use crate::distance;
use crate::models::line;
use crate::ranks::on_ranks;
use kronmark::network::*;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

fn place(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.checkpoint"))
}

/// Saves to `path` when it is cancelled after `stop` iterations, or resumes from it if there is no `stop`.
fn solver(network: &San, options: Options, path: &Path, stop: Option<u64>) -> Solver<San> {
    let checkpoint = Some(Checkpoint { path: path.into(), every: Duration::MAX, resume: stop.is_none() });
    let observer = move |progress: &Progress| match stop {
        Some(stop) if progress.iterations >= stop => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    network.solver().with_options(Options { checkpoint, progress: Some(Arc::new(observer)), ..options })
}

#[test]
fn a_cancelled_solve_resumes_on_another_number_of_ranks() {
    let (network, path) = (line(6, 6).finish(), place("resumed"));
    type Question = fn(&mut Solver<San>, &San) -> Result<Solution<San>>;
    let questions: [Question; 2] = [Solver::steady_state, |solver, network| solver.accumulated(network, 5.0)];
    for ask in questions {
        let whole = ask(&mut network.solver(), &network).unwrap();
        let count = whole.quality.iterations;
        for (before, after, stop) in [(1, 3, count / 3), (2, 1, 3 * count / 4)] {
            let stopped = on_ranks(before, |options| ask(&mut solver(&network, options, &path, Some(stop)), &network));
            assert!(stopped.iter().all(|it| matches!(it, Err(Error::Cancelled))));
            let resumed =
                on_ranks(after, |options| ask(&mut solver(&network, options, &path, None), &network).unwrap());
            let found = Vec::from_iter(resumed.iter().flat_map(|it| it.probabilities().unwrap()).copied());
            assert!(distance(&found, whole.probabilities().unwrap()) < 2e-9);
            let afresh = on_ranks(after, |options| ask(&mut network.solver().with_options(options), &network).unwrap());
            let [resumed, afresh] = [resumed, afresh].map(|ranks| ranks[0].quality.iterations);
            assert!(resumed < afresh - stop / 4, "{resumed} iterations after {stop}, and {afresh} afresh");
        }
    }
}

#[test]
fn a_solve_saves_as_it_goes_and_when_it_runs_out_of_iterations() {
    let (network, path) = (line(5, 5).finish(), place("periodic"));
    for (every, max_iterations) in [(Duration::ZERO, 1_000_000), (Duration::MAX, 20)] {
        let _ = std::fs::remove_file(&path);
        let checkpoint = Some(Checkpoint { path: path.clone(), every, resume: false });
        let first = network
            .solver()
            .with_options(Options { checkpoint, max_iterations, method: Method::Anderson, ..Options::default() })
            .mean_time_until(&network, 1);
        assert_eq!(first.is_ok(), max_iterations > 20);
        let resumed = solver(&network, Options::default(), &path, None).mean_time_until(&network, 1).unwrap();
        crate::assert_near(resumed, network.mean_time_until(1).unwrap(), 1e-8);
    }
}

#[test]
fn a_foreign_or_damaged_checkpoint_is_refused_on_every_rank() {
    let (mut network, path) = (line(5, 5).finish(), place("refused"));
    assert!(solver(&network, Options::default(), &path, Some(10)).steady_state(&network).is_err());
    let saved = std::fs::read(&path).unwrap();
    let refused = |network: &San, path: &Path, why: &str| {
        for outcome in on_ranks(2, |options| solver(network, options, path, None).steady_state(network)) {
            assert!(matches!(&outcome, Err(Error::Checkpoint(text)) if text.contains(why)), "{why}: {outcome:?}");
        }
    };
    let other = solver(&network, Options::default(), &path, None).transient(&network, 1.0);
    assert!(matches!(other, Err(Error::Checkpoint(text)) if text.contains("another question")));
    let flipped = |at: usize| [&saved[..at], &[saved[at] ^ 1], &saved[at + 1..]].concat();
    for (bytes, why) in [
        (flipped(20), "damaged"),
        (flipped(saved.len() - 100), "damaged"),
        (saved[..saved.len() / 2].to_vec(), "cut short"),
        (vec![b'x'; 1000], "not a checkpoint"),
        (Vec::new(), "not a checkpoint"),
    ] {
        std::fs::write(&path, &bytes).unwrap();
        refused(&network, &path, why);
        assert_eq!(std::fs::read(&path).unwrap(), bytes);
    }
    std::fs::write(&path, &saved).unwrap();
    network.set("arrival", 0.8).unwrap();
    refused(&network, &path, "another network");
    refused(&network, &place("absent"), "absent.checkpoint");
    let nowhere = solver(&network, Options::default(), &place("no/such/folder"), Some(10)).steady_state(&network);
    assert!(matches!(nowhere, Err(Error::Checkpoint(text)) if text.contains("cannot write")));
}
