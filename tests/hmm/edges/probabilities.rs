//! Inference where nearly every probability is almost 0 or almost 1.

use super::{lopsided, precisions};
use crate::battery::Subject;
use crate::random_models::cases;
use crate::{random, streams};
use kronmark::seeded;
use proptest::prelude::*;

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
}
