//! Structural zeros, frozen entries, ties, and shared covariances.

use super::{all_methods, discrete, exactly, numbers};
use crate::battery::assert_all_close;
use crate::continuous::{diagonal, full, sticky};
use kronmark::prelude::*;
use kronmark::train::{Entry, Method, Options, Part};
use kronmark::{Distribution, seeded};

#[test]
fn the_rest_of_a_row_shares_what_a_frozen_entry_leaves() {
    let options = Options { frozen: vec![Part::Entry(Entry::Emission(0, 0))], ..Default::default() };
    let fit = discrete([1.0], [[1.0]], [[0.2, 0.4, 0.4]]).train(&[[0, 0, 0, 0, 0, 1, 2, 2, 2]], &options).unwrap();
    assert_all_close("row", &fit.model.emissions(), &[0.2, 0.2, 0.6], 1e-15);
    assert_eq!(fit.criteria.parameters, 1);
}

#[test]
fn tied_entries_pool_their_counts() {
    let model = discrete([0.5; 2], [[0.5; 2]; 2], [[1.0, 0.0], [0.0, 1.0]]);
    let sequences = [vec![0, 0, 0, 0, 1, 1, 1, 0], vec![1, 1, 1, 0]];
    let (stays, leaves) = (
        vec![Entry::Transition(0, 0), Entry::Transition(1, 1)],
        vec![Entry::Transition(0, 1), Entry::Transition(1, 0)],
    );
    for tied in [vec![stays.clone()], vec![stays.clone(), leaves]] {
        let fit = model.train(&sequences, &Options { tied, ..Default::default() }).unwrap();
        assert_all_close("transitions", &fit.model.transitions(), &[0.7, 0.3, 0.3, 0.7], 1e-15);
        assert_eq!(fit.criteria.parameters, 2);
    }
    let within = Options { tied: vec![vec![Entry::Emission(0, 0), Entry::Emission(0, 1)]], ..Default::default() };
    let fit = discrete([1.0], [[1.0]], [[0.25; 4]]).train(&[[0, 0, 0, 1, 2, 3, 3, 3, 3, 3]], &within).unwrap();
    assert_all_close("within a row", &fit.model.emissions(), &[0.2, 0.2, 0.1, 0.5], 1e-15);

    for (tied, problem) in [
        (vec![Entry::Emission(0, 1)], "is 0 or frozen"),
        (vec![Entry::Start(2)], "not in the model"),
        (vec![Entry::Start(0), Entry::Emission(0, 0)], "tied to a row"),
    ] {
        let error = model.train(&sequences, &Options { tied: vec![tied], ..Default::default() }).unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn every_method_keeps_zeros_frozen_parts_and_ties() {
    let model = discrete(
        [1.0, 0.0, 0.0],
        [[0.8, 0.2, 0.0], [0.0, 0.7, 0.3], [0.1, 0.0, 0.9]],
        [[0.7, 0.3, 0.0], [0.1, 0.6, 0.3], [0.2, 0.2, 0.6]],
    );
    let sequences: Vec<_> = (0..12).map(|seed| model.sample(60, &mut seeded(seed)).unwrap().signals).collect();
    for method in all_methods() {
        let frozen = vec![Part::EmissionsOf(1), Part::Entry(Entry::Emission(2, 0))];
        let options = Options {
            frozen,
            tied: vec![vec![Entry::Transition(0, 0), Entry::Transition(1, 1)]],
            pseudocount: 0.5,
            restarts: 1,
            ..exactly(6, method)
        };
        let fit = model.train(&sequences, &options).unwrap();
        let (transitions, emissions) = (fit.model.transitions(), fit.model.emissions());
        assert_eq!(transitions.mapv(|entry| entry > 0.0), model.transitions().mapv(|entry| entry > 0.0), "{method:?}");
        assert_eq!((fit.model.start(), emissions[[0, 2]], emissions[[2, 0]]), (model.start(), 0.0, 0.2), "{method:?}");
        assert_eq!(
            (emissions.row(1), transitions[[0, 0]]),
            (model.emissions().row(1), transitions[[1, 1]]),
            "{method:?}"
        );
        assert!(emissions[[0, 0]] != 0.7 && fit.criteria.parameters == 4, "{method:?}");
    }
}

#[test]
fn covariances_can_be_tied_and_spherical() {
    let values = [[[0.0, 0.0], [2.0, 4.0], [100.0, 1.0], [106.0, -1.0]]];
    let model = sticky::<[f64; 2]>([full([1.0, 2.0], [[1.0, 0.0], [0.0, 1.0]]), diagonal([103.0, 0.0], [1.0; 2])]);
    let fitted = |tied_covariance, spherical_covariance| {
        let fit = model
            .train(&values, &Options { tied_covariance, spherical_covariance, ..exactly(1, Method::BaumWelch) })
            .unwrap();
        (
            fit.model
                .distributions()
                .iter()
                .flat_map(|distribution| numbers(distribution).split_off(2))
                .collect::<Vec<_>>(),
            fit.criteria.parameters,
        )
    };
    assert_all_close("tied", &fitted(true, false).0, &[5.0, -0.5, -0.5, 2.5].repeat(2), 1e-12);
    assert_all_close("spherical", &fitted(false, true).0, &[2.5, 0.0, 0.0, 2.5, 5.0, 0.0, 0.0, 5.0], 1e-12);
    assert_all_close("both", &fitted(true, true).0, &[3.75, 0.0, 0.0, 3.75].repeat(2), 1e-12);
    assert_eq!(
        [fitted(false, false).1, fitted(true, false).1, fitted(false, true).1, fitted(true, true).1],
        [12, 10, 9, 8]
    );
}

#[test]
fn a_conjugate_prior_is_imagined_data() {
    let options = Options { prior_weight: 2.0, ..exactly(3, Method::BaumWelch) };
    let fitted = |prior, values: [f64; 2]| {
        numbers(&sticky::<f64>([prior]).train(&[values], &options).unwrap().model.distributions()[0])
    };
    // As from the data together with -1 and 1.
    assert_all_close("normal", &fitted(Distribution::normal(0.0, 1.0), [3.0, 5.0]), &[2.0, 5.0], 1e-14);
    assert_all_close("Poisson", &fitted(Distribution::Poisson { mean: 10.0 }, [3.0, 5.0]), &[7.0], 1e-14);
    assert_all_close("exponential", &fitted(Distribution::Exponential { rate: 0.5 }, [3.0, 5.0]), &[1.0 / 3.0], 1e-14);
}
