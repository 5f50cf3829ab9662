//! Run-time models of every kind and size, in both precisions.

use crate::battery::{DOUBLE, SINGLE, Subject};
use crate::random::{self, KINDS, Kind};
use kronmark::{Hmm, Precision, seeded};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub fn subjects(kind: Kind, states: usize, signals: usize, rng: &mut impl rand::Rng) -> [Subject<Hmm>; 2] {
    let numbers = random::model(kind, states, signals, rng);
    let single = numbers.hmm().with_precision(Precision::F32).unwrap();
    [Subject::new(numbers.hmm(), numbers.clone(), DOUBLE), Subject::new(single, numbers, SINGLE)]
}

pub fn cases(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Default::default()
    }
}

pub fn kinds() -> impl Strategy<Value = Kind> {
    prop::sample::select(&KINDS[..])
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn small_models_agree_with_path_enumeration(kind in kinds(), states in 1..=5usize, signals in 1..=4usize, steps in 1..=5usize, seed: u64) {
        let rng = &mut seeded(seed);
        for subject in subjects(kind, states, signals, rng) {
            for signals in [random::sequence(&subject.numbers, steps, rng), random::noise(&subject.numbers, steps, rng)] {
                subject.check_by_enumeration(&signals);
                subject.check(&signals);
            }
        }
    }
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn larger_models_agree_with_path_enumeration(kind in kinds(), states in 6..=24usize, seed: u64) {
        let rng = &mut seeded(seed);
        for subject in subjects(kind, states, 3, rng) {
            subject.check_by_enumeration(&random::sequence(&subject.numbers, 3, rng));
        }
    }

    #[test]
    fn models_of_any_size_agree_with_the_recursions(kind in kinds(), states in 1..=70usize, signals in 1..=30usize, steps in 1..200usize, seed: u64) {
        let rng = &mut seeded(seed);
        for subject in subjects(kind, states, signals, rng) {
            subject.check(&random::sequence(&subject.numbers, steps, rng));
        }
    }
}

#[test]
fn long_sequences_agree_with_the_recursions() {
    let rng = &mut seeded(2);
    for kind in KINDS {
        for (states, steps) in [(2, 20_000), (5, 6_000), (19, 9_000)] {
            let [double, single] = subjects(kind, states, 4, rng);
            let signals = random::sequence(&double.numbers, steps, rng);
            assert_eq!(double.check(&signals), single.check(&signals), "{kind:?}");
        }
    }
}
