//! Other tools' formats, through the public entry points.

mod hmmlearn;
mod matrix_market;
mod mutations;
mod peps;
mod prism;
mod properties;
#[cfg(feature = "write")]
mod round_trips;
#[cfg(feature = "rust-files")]
mod rust_files;

use kronmark_compiler::{Compiled, Overrides, compile};
use kronmark_runtime::network::{Network, San, Solution};
use std::collections::BTreeMap;

const GARAGE: &str = include_str!("../../../kronmark/tests/models/garage.sm");
const LICENCES: &str = include_str!("../../../models/licences.san");
const RETURNS: &str = include_str!("../../../models/returns.hmmlearn.json");

#[track_caller]
fn read(path: &str, text: &str) -> Compiled {
    compile(path, text, &Overrides::new()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The measures by name, and the probabilities by state.
fn values(network: &San, solution: &Solution<San>) -> BTreeMap<String, f64> {
    let measures = solution.measures().map(|(name, value)| (name.to_owned(), value));
    measures.chain(solution.distribution().map(|(state, value)| (network.definition().spell(&state), value))).collect()
}

#[track_caller]
fn long_run(compiled: &Compiled) -> BTreeMap<String, f64> {
    let network = compiled.to_network().unwrap();
    values(&network, &network.steady_state().unwrap())
}

#[track_caller]
fn assert_close(found: f64, wanted: f64) {
    assert!(found == wanted || (found - wanted).abs() <= 1e-9 * wanted.abs() + 1e-12, "{found} is not {wanted}");
}

/// Asserts that a text is refused with these words, and that the error points at the start of `culprit`.
#[track_caller]
fn refused(path: &str, text: &str, words: &str, culprit: &str) {
    let Err(error) = compile(path, text, &Overrides::new()) else { panic!("accepted: {text}") };
    let (error, before) = (error.to_string(), &text[..text.rfind(culprit).unwrap()]);
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    let place = format!("{path}:{}:{column}\n", before.matches('\n').count() + 1);
    assert!(error.contains(words) && error.contains(&place), "wanted {words:?} at {place}{error}");
}
