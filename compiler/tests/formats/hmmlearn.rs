use crate::{RETURNS, read, refused};
use kronmark_compiler::{Model, Overrides, compile};
use kronmark_runtime::model::{Definition, Distribution, Spread};

fn with(emissions: &str) -> String {
    format!("{{\"startprob_\": [1, 0], \"transmat_\": [[0.5, 0.5], [0.333333, 0.666666]],\n{emissions}}}")
}

fn definition(emissions: &str) -> Definition {
    let Model::Hmm(model) = read("m.json", &with(emissions)).model else { panic!("not an HMM") };
    model.definition
}

#[test]
fn rounded_rows_are_rescaled() {
    let model = definition(r#""emissionprob_": [[1e-320, 1.0], [0.25, 0.75]], "covariance_type": null"#);
    assert!((model.transitions[1].get(0) - 1.0 / 3.0).abs() < 1e-15);
    assert_eq!((model.signals, model.emissions[0].get(0)), (2, 1e-320));
}

#[test]
fn covariances_are_read_as_they_are_set_and_as_they_are_returned() {
    let (deviations, matrix) = (Spread::Deviations, Spread::Covariance(vec![vec![4.0, 1.0], vec![1.0, 9.0]]));
    for (kind, covars, wanted) in [
        ("spherical", "[1, 4]", deviations(vec![2.0, 2.0])),
        ("spherical", "[[[1,0],[0,1]], [[1,0],[0,1]], [[4,0],[0,4]], [[4,0],[0,4]]]", deviations(vec![2.0, 2.0])),
        ("diag", "[[1, 1], [4, 9]]", deviations(vec![2.0, 3.0])),
        ("diag", "[[[1,0],[0,1]], [[4,0],[0,9]]]", deviations(vec![2.0, 3.0])),
        ("tied", "[[4, 1], [1, 9]]", matrix.clone()),
        ("tied", "[[[4,1],[1,9]], [[4,1],[1,9]]]", matrix.clone()),
        ("full", "[[[1,0],[0,1]], [[4,1],[1,9]]]", matrix),
    ] {
        let model =
            definition(&format!(r#""covariance_type": "{kind}", "means_": [[0, 0], [1, -2]], "covars_": {covars}"#));
        assert_eq!(model.distributions[1], Distribution::Normal { mean: vec![1.0, -2.0], spread: wanted }, "{kind}");
    }
}

#[test]
fn mixtures_and_counts_are_read() {
    let normal = |mean, sd| Distribution::Normal { mean: vec![mean], spread: Spread::Deviations(vec![sd]) };
    let mixture = r#""weights_": [[1, 0], [0.25, 0.75]], "means_": [[[0], [1]], [[2], [3]]], "covariance_type""#;
    for (covars, last) in
        [(r#""tied", "covars_": [[[1]], [[4]]]"#, 2.0), (r#""spherical", "covars_": [[1, 1], [4, 9]]"#, 3.0)]
    {
        let wanted = Distribution::Mixture(vec![(0.25, normal(2.0, 2.0)), (0.75, normal(3.0, last))]);
        assert_eq!(definition(&format!("{mixture}: {covars}")).distributions[1], wanted);
    }
    assert_eq!(definition(r#""lambdas_": [[2], [7.5]]"#).distributions[1], Distribution::Poisson { mean: 7.5 });
    assert!(matches!(read("returns.hmmlearn.json", RETURNS).model, Model::Hmm(model) if model.name == "Returns"));
}

#[test]
fn mistakes_are_shown_in_the_file() {
    const FULL: &str = r#""covariance_type": "full", "means_": [[0, 0], [1, 1]], "covars_": [[[1, 0], [0, 1]], "#;
    for (emissions, words, culprit) in [
        (r#""emissionprob_": [[0.5, 0.5], [0.5, 0.4]]"#, "sum to 0.9", "[0.5, 0.4]"),
        (r#""emissionprob_": [[0.5, 0.5], [1]]"#, "expected a list of 2, found a list of 1", "[1]"),
        (r#""emissionprob_": [[0.5, 0.5], [2, -1]]"#, "expected a probability", "-1"),
        (r#""emissionprob_": [[0.5, 0.5], [NaN, 1]]"#, "`NaN`", "NaN"),
        (r#""emissionprob_": [[1], [1]], "n_trials": 5"#, "`MultinomialHMM`", "5"),
        (r#""lambdas_": [[1, 2], [3, 4]]"#, "several features", "[[1, 2]"),
        (r#""lambdas_": [[1], [0]]"#, "above 0", "[0]"),
        (r#""means_": [[0], [1]], "covars_": [[1], [1]]"#, "`covariance_type` is missing", "{"),
        (r#""startprob_": [1]"#, "given twice", "\"startprob_"),
        (&format!("{FULL}[[1, 2], [2, 1]]]"), "positive definite", "[[1, 2]"),
        (&format!("{FULL}[[1, 0.5], [0, 1]]]"), "symmetric", "[[1, 0.5]"),
    ] {
        refused("m.json", &with(emissions), words, culprit);
    }
    refused("m.json", "{\"a\": 1}", "not a Kronmark model", "{");
    assert!(compile("m.json", &"[".repeat(9999), &Overrides::new()).unwrap_err().to_string().contains("nesting"));
}
