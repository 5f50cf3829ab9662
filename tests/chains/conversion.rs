//! An HMM's forms agree with one another, and with the HMM.

use crate::assert_near;
use kronmark::conversion::{Error, SanForm};
use kronmark::prelude::*;
use kronmark::{Definition, Hmm, Row, seeded};
use kronmark_demo::Soda;
use rand::RngExt;

/// An HMM with many zeros, so that some pairs and often some states cannot be reached.
fn random(seed: u64) -> Definition {
    let mut rng = seeded(seed);
    let (states, signals) = (rng.random_range(1..7), rng.random_range(1..5));
    let mut row = |len: usize| {
        let mut weights: Vec<f64> = (0..len).map(|_| (rng.random::<f64>() - 0.7).max(0.0)).collect();
        weights[rng.random_range(0..len)] += 0.1;
        let sum: f64 = weights.iter().sum();
        Row::from_values(weights.iter().map(|weight| weight / sum))
    };
    let transitions = (0..states).map(|_| row(states)).collect();
    let emissions = (0..states).map(|_| row(signals)).collect();
    Definition { signals, start: row(states), transitions, emissions, ..Default::default() }
}

#[test]
fn the_forms_of_random_models_agree() {
    for seed in 0..100 {
        let hmm: Hmm = Hmm::from_definition(&random(seed)).unwrap();
        let form = SanForm::of(&hmm).unwrap();
        let (chain, pairs) = (form.chain().unwrap(), form.pairs());
        let direct = chain.to_continuous().unwrap().matrix().unwrap();
        assert_near(form.generator().unwrap().as_slice().unwrap(), direct.as_slice().unwrap(), 1e-13);
        assert!(chain.occupancy(10.0).unwrap().iter().all(|&visits| visits > 0.0), "every pair is reached");

        let solution = form.network().unwrap().steady_state().unwrap();
        let shares = pairs.iter().map(|&(state, signal)| solution.probability(&vec![state as u32, signal as u32]));
        assert_eq!(solution.state_count(), pairs.len() as f64);
        assert_near(&Vec::from_iter(shares), &chain.long_run().unwrap(), 1e-9);

        // Two steps on, the pair holds the third signal.
        let third = chain.distribution_at(2.0).unwrap().expectation(|pair| f64::from(pairs[pair].1 == 0));
        let expected = hmm.with_gaps().log_likelihood(&[None, None, Some(0)]).unwrap().exp();
        assert_near(&[third], &[expected], 1e-12);
    }
}

#[test]
fn a_model_without_a_form_is_refused() {
    let refusal = |definition| SanForm::from_definition(&definition).unwrap_err();
    let distributions = vec![kronmark::Distribution::normal(0.0, 1.0); random(0).transitions.len()];
    assert_eq!(refusal(Definition { signals: 0, emissions: vec![], distributions, ..random(0) }), Error::NoSignals);
    assert!(matches!(refusal(Definition { signals: 0, ..random(0) }), Error::Model(_)));
    assert!(refusal(Definition { start: Row::default(), ..random(0) }).to_string().starts_with("`start` sums to 0"));
    let error = SanForm::of(&Soda).unwrap().with_names(["a", "b"], ["x"]).unwrap_err();
    assert_eq!(error.to_string(), "the HMM has 3 signals, and 1 names were given");

    let (only, signals) = (Row { fill: 1.0, entries: vec![] }, 100_000);
    let emissions = vec![Row { fill: 1e-5, entries: vec![] }];
    let wide = Definition { signals, start: only.clone(), transitions: vec![only], emissions, ..Default::default() };
    let form = SanForm::from_definition(&wide).unwrap();
    for error in [form.chain().err(), form.operator().err(), form.generator().err(), form.definition().err()] {
        assert!(matches!(error, Some(Error::TooLarge { .. })));
    }
}
