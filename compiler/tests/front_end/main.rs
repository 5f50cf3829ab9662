//! The language, through the public entry points.

mod expressions;
mod files;
mod large;
mod limits;
mod mutations;
mod networks;
mod rows;
mod sets;
mod structures;
#[cfg(feature = "write")]
mod writing;

use kronmark_compiler::{Compiled, Error, HmmModel, Model, Overrides, compile};

const RAINY: &str = "states { Rainy, Sunny } start uniform; transitions { _ => uniform }";

fn attempt(body: &str) -> Result<Compiled, Error> {
    compile("m.km", &format!("hmm M {{\n{body}\n}}"), &Overrides::new())
}

#[track_caller]
fn hmm(compiled: Compiled) -> HmmModel {
    let Model::Hmm(model) = compiled.model else { panic!("not an HMM") };
    model
}

#[track_caller]
fn accepted(body: &str) -> HmmModel {
    hmm(attempt(body).unwrap())
}

/// The first line of each error.
#[track_caller]
fn errors(body: &str) -> Vec<String> {
    let Err(error) = attempt(body) else { panic!("accepted: {body}") };
    error.to_string().lines().filter_map(|line| line.strip_prefix("error: ")).map(str::to_owned).collect()
}

/// Asserts that there is exactly one error, and that it has these words.
#[track_caller]
fn refused(body: &str, words: &str) {
    let errors = errors(body);
    assert!(matches!(&errors[..], [only] if only.contains(words)), "wanted only {words:?}, got {errors:#?}");
}

/// A model whose states all have this row over the signals `A`, `B` and `C`.
fn with_row(definitions: &str, row: &str) -> String {
    format!("{definitions} {RAINY} signals {{ A, B, C }} emissions {{ _ => {row} }}")
}
