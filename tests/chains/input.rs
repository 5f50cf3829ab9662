//! Bad input gets an error that names the place and the cause.

use crate::{continuous, discrete};
use kronmark::chain::{Chain, ErrorKind, MarkovChain, Time};
use kronmark::ndarray::Array2;

fn refusal(time: Time, rows: &[&[(usize, f64)]]) -> String {
    Chain::from_rows(time, rows.iter().map(|row| row.iter().copied())).unwrap_err().to_string()
}

#[test]
fn bad_rows_are_refused() {
    use Time::{Continuous, Discrete};
    assert_eq!(refusal(Discrete, &[&[(0, 1.0)], &[(0, 0.5), (1, 0.25)]]), "state `1`: the row sums to 0.75, not 1");
    assert_eq!(
        refusal(Discrete, &[&[(0, -0.5)]]),
        "from state `0` to `0`: the probability -0.5 is not between 0 and 1"
    );
    assert_eq!(refusal(Discrete, &[&[(7, 1.0)]]), "from state `0` to `7`: not one of the chain's states");
    assert_eq!(
        refusal(Continuous, &[&[(1, f64::NAN)], &[]]),
        "from state `0` to `1`: the rate NaN is negative or not finite"
    );
    assert!(refusal(Continuous, &[&[(0, 0.5), (1, 0.5)], &[]]).starts_with("state `0`: the diagonal entry 0.5"));
    assert!(refusal(Continuous, &[&[(1, f64::MAX), (1, f64::MAX)], &[]]).contains("the rate inf"));
    assert!(refusal(Continuous, &[]).ends_with("states, not 0"));
    assert_eq!(Chain::from_matrix(Discrete, &Array2::zeros((2, 3))).unwrap_err().kind, ErrorKind::NotSquare(2, 3));
}

#[test]
fn errors_can_spell_states_by_name() {
    let error = Chain::from_rows(Time::Continuous, [[(1, -1.0)], [(0, 1.0)]]).unwrap_err();
    let message = error.named(|state| ["Off", "On"][state].into()).to_string();
    assert_eq!(message, "from state `Off` to `On`: the rate -1.0 is negative or not finite");
}

#[test]
fn bad_questions_are_refused() {
    let chain = discrete([[0.5, 0.5], [0.5, 0.5]]);
    assert_eq!(chain.clone().with_start([(0, 0.5)]).unwrap_err().kind, ErrorKind::StartSum(0.5));
    assert_eq!(chain.clone().with_start([(2, 1.0)]).unwrap_err().kind, ErrorKind::UnknownState);
    assert_eq!(chain.path_probability(&[0, 2]).unwrap_err().kind, ErrorKind::UnknownState);
    assert_eq!(chain.first_return_probabilities(0, usize::MAX).unwrap_err().kind, ErrorKind::TooLarge);
    assert_eq!(chain.mean_rewards_until(|state| state == 1, |_| f64::NAN).unwrap_err().state, Some(0));
    for time in [-1.0, 0.5, 1e30, f64::INFINITY] {
        assert_eq!(chain.distribution_at(time).unwrap_err().kind, ErrorKind::InvalidTime(time));
    }
    assert!(continuous([[0.0]]).distribution_at(f64::NAN).is_err());
    assert!(continuous([[0.0]]).to_discrete(-1.0).is_err());
}
