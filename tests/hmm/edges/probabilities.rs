//! Inference where nearly every probability is almost 0 or almost 1.

use super::{lopsided, one_of, precisions};
use crate::battery::{Subject, assert_all_close, assert_close, at_every_level};
use crate::random_models::{cases, kinds};
use crate::reference::{Numbers, Problem};
use crate::{random, streams};
use kronmark::ndarray::Array2;
use kronmark::prelude::*;
use kronmark::seeded;
use proptest::prelude::*;
use rand::RngExt;

/// Logarithms about which one precision or the other runs out, and some between.
const DEPTHS: [f64; 9] = [0.0, -20.0, -42.0, -87.0, -103.0, -350.0, -620.0, -708.0, -745.0];

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn sequences_batches_and_streams_agree_with_the_references(states in 1..=9usize, signals in 1..=4usize, has_zeros: bool, seed: u64) {
        let rng = &mut seeded(seed);
        let numbers = lopsided(states, signals, if has_zeros { 0.3 } else { 0.0 }, rng);
        for (model, tolerance) in precisions(&numbers.hmm()) {
            let subject = Subject::new(model, numbers.clone(), tolerance);
            subject.check_by_enumeration(&random::sequence(&numbers, 3, rng));
            subject.check(&random::sequence(&numbers, 300, rng));
            subject.check(&random::noise(&numbers, 40, rng));
            subject.check_batch(&(1..20).map(|steps| random::sequence(&numbers, steps, rng)).collect::<Vec<_>>());
            streams::check(&subject, &random::sequence(&numbers, 25, rng));
        }
    }

    #[test]
    fn supplied_likelihoods_at_the_ends_of_the_floats_agree_with_the_reference(
        kind in prop::option::of(kinds()),
        states in 2..=12usize,
        seed: u64,
    ) {
        let rng = &mut seeded(seed);
        let numbers = match kind {
            Some(kind) => random::model(kind, states, 2, rng),
            None => lopsided(states, 1, 0.5, rng),
        };
        let numbers = Numbers { end: None, ..numbers };
        let depths = [0.0, one_of(&DEPTHS, rng), one_of(&DEPTHS, rng)];
        let emissions = Array2::from_shape_simple_fn((60, states), || one_of(&depths, rng) + rng.random_range(-3.0..3.0));
        let rows: Vec<Vec<f64>> = emissions.rows().into_iter().map(|row| row.to_vec()).collect();
        let problem = Problem { emissions, ..numbers.problem(&[]) };
        let answers = problem.solve();
        for (model, tolerance) in precisions(&numbers.hmm()) {
            let subject = Subject::new(model, numbers.clone(), tolerance);
            let (model, expected) = (subject.model.with_log_likelihoods(), answers.as_ref().unwrap());
            at_every_level(|| {
                subject.check_as(&model, &rows, &problem, &answers);
                let batch = model.posteriors_batch(&[&rows; 9]).unwrap();
                assert_all_close("batch posteriors", &batch[3], &expected.posteriors, tolerance);
                let (mut filter, mut smoother) = (model.filter(), model.smoother(rows.len() - 1).unwrap());
                for (row, filtered) in rows.iter().zip(expected.filtered.rows()) {
                    filter.push(row.clone()).unwrap();
                    assert_all_close("filter", filter.probabilities(), filtered, tolerance);
                    if let Some(smoothed) = smoother.push(row.clone()).unwrap() {
                        assert_all_close("smoother", smoothed, expected.posteriors.row(0), tolerance);
                    }
                }
                assert_close("filter's log-likelihood", filter.log_likelihood(), expected.log_likelihood, tolerance);
            });
        }
    }
}
