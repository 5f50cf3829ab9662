//! Batches, over lanes and threads.

use crate::battery::at_every_level;
use crate::random::{self, Kind};
use crate::random_models::{cases, kinds, subjects};
use kronmark::prelude::*;
use kronmark::{ErrorKind, Workspace, seeded};
use kronmark_demo::{Soda, SodaSignal, SodaState};
use proptest::prelude::*;
use rand::RngExt;

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn unequal_sequences_give_what_they_give_alone(kind in kinds(), states in 1..=30usize, count in 0..50usize, longest in 1..400usize, seed: u64) {
        let rng = &mut seeded(seed);
        for subject in subjects(kind, states, 5, rng) {
            let make = |index| {
                let steps = rng.random_range(0..=longest);
                if index % 9 == 8 { random::noise(&subject.numbers, steps, rng) } else { random::sequence(&subject.numbers, steps, rng) }
            };
            subject.check_batch(&(0..count).map(make).collect::<Vec<_>>());
        }
    }
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let rng = &mut seeded(3);
    let model = crate::reference::Numbers { end: None, ..random::model(Kind::Dense, 9, 4, rng) }.hmm();
    let lens = (0..3000).map(|index| if index % 700 == 0 { 40_000 } else { index % 150 });
    let batch: Vec<Vec<usize>> = lens.map(|len| model.sample(len, rng).unwrap().signals).collect();
    at_every_level(|| {
        let with_threads = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                (model.log_likelihood_batch(&batch), model.viterbi_batch(&batch), model.posteriors_batch(&batch))
            })
        };
        let alone = with_threads(1);
        assert!(alone.0.is_ok() && alone.1.is_ok() && alone.2.is_ok());
        assert!(alone == with_threads(3));
    });
}

#[test]
fn the_first_bad_sequence_is_named_with_its_step() {
    let model = Soda.to_hmm().with_labels::<u8, u8>().unwrap();
    let mut batch = vec![vec![1u8; 100]; 20_000];
    (batch[19_000][3], batch[7_777][42]) = (9, 3);
    for error in [
        model.log_likelihood_batch(&batch).err(),
        model.viterbi_batch(&batch).err(),
        model.posteriors_batch(&batch).err(),
    ] {
        let error = error.unwrap();
        assert_eq!((error.kind, error.sequence, error.step), (ErrorKind::InvalidSignal, Some(7_777), Some(42)));
        assert_eq!(error.to_string(), "sequence 7777, step 42: not one of the model's signals");
    }
}

#[test]
fn the_callers_buffers_get_the_same_results() {
    use SodaSignal::*;
    let batch = [&[Cola, Tea, Fanta][..], &[], &[Tea, Tea], &[Fanta]];
    let (paths, tables) = (Soda.viterbi_batch(&batch).unwrap(), Soda.posteriors_batch(&batch).unwrap());
    let (mut workspace, mut values) = (Workspace::new(), [f64::NAN; 4]);

    let mut states: Vec<_> = paths.iter().map(|path| vec![SodaState::PrefersTea; path.states.len()]).collect();
    Soda.viterbi_batch_into(&batch, &mut states, &mut values, &mut workspace).unwrap();
    assert!(
        paths
            .iter()
            .zip(&states)
            .zip(values)
            .all(|((path, states), value)| (&path.states, path.log_probability) == (states, value))
    );

    let mut rows: Vec<_> = tables.iter().map(|table| vec![f64::NAN; table.len()]).collect();
    Soda.posteriors_batch_into(&batch, &mut rows, &mut values, &mut workspace).unwrap();
    assert!(tables.iter().zip(&rows).all(|(table, rows)| table.iter().eq(rows)));
    crate::battery::assert_all_close("log-likelihoods", &values, &Soda.log_likelihood_batch(&batch).unwrap(), 1e-14);

    rows[2].pop();
    let error = Soda.posteriors_batch_into(&batch, &mut rows, &mut values, &mut workspace).unwrap_err();
    assert_eq!((error.kind, error.sequence), (ErrorKind::WrongLength { expected: 4, found: 3 }, Some(2)));
}
