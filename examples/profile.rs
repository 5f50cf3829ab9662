//! Aligns short DNA sequences to a profile HMM, whose silent states skip columns.

use kronmark::prelude::*;
use kronmark_demo::{Profile, ProfileState};

fn main() -> kronmark::Result<()> {
    println!("sequence  alignment  log-likelihood");
    for sequence in ["TATAAT", "TAAAT", "TATGGAAT", "TACAAT", "GCGCGC"] {
        let mut bases = sequence.chars();
        let column = |state: &ProfileState| match state {
            ProfileState::Match(_) => bases.next(),
            ProfileState::Insert(_) => bases.next().map(|base| base.to_ascii_lowercase()),
            ProfileState::Delete(_) => Some('-'),
            ProfileState::End => None,
        };
        let alignment: String = Profile.viterbi_iter(sequence.chars())?.states.iter().filter_map(column).collect();
        println!("{sequence:<10}{alignment:<11}{:.3}", Profile.log_likelihood_iter(sequence.chars())?);
    }
    Ok(())
}
