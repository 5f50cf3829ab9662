//! Threads, seeds, progress and cancelling.

use super::{all_methods, exactly};
use crate::battery::at_every_level;
use crate::continuous::{families, sticky};
use kronmark::prelude::*;
use kronmark::seeded;
use kronmark::train::{Method, Options, Progress, Status};
use std::ops::ControlFlow;
use std::sync::Mutex;

#[test]
fn the_same_seed_gives_the_same_model_on_any_number_of_threads() {
    let (model, rng) = (sticky::<f64>(families().remove(0)), &mut seeded(50));
    let sequences: Vec<_> = (0..300).map(|index| model.sample(400 + index, rng).unwrap().signals).collect();
    for method in all_methods().filter(|method| *method != Method::Ensemble(Default::default())) {
        at_every_level(|| {
            let with = |threads, seed| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| {
                    model.train(&sequences, &Options { seed, restarts: 1, ..exactly(2, method) }).unwrap().model
                })
            };
            assert_eq!(with(1, 1), with(3, 1), "{method:?}");
            assert!(!matches!(method, Method::Gibbs(_)) || with(2, 1) != with(2, 2));
        });
    }
}

#[test]
fn progress_is_reported_and_a_cancelled_fit_is_a_valid_model() {
    let model = sticky::<u32>(families().remove(3));
    let sequences: Vec<_> = (0..10).map(|seed| model.sample(50, &mut seeded(seed)).unwrap().signals).collect();
    for method in all_methods() {
        for (patience, status) in [(3, Some(Status::Cancelled)), (usize::MAX, None)] {
            let seen = Mutex::new(Vec::new());
            let progress = |progress: Progress| {
                seen.lock().unwrap().push(progress);
                if progress.done >= patience { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let fit = model.train(&sequences, &Options { progress: Some(&progress), ..exactly(10, method) }).unwrap();
            let seen = seen.into_inner().unwrap();
            assert_eq!(Some(fit.status).filter(|&status| status == Status::Cancelled), status, "{method:?}");
            assert!(fit.log_likelihood.is_finite() && (seen.len() == seen[0].total) == status.is_none(), "{method:?}");
        }
    }
}
