//! Writes models in each format that can hold them.

mod hmmlearn;
mod json;
mod km;
mod matrix_market;
mod moves;
mod names;
mod notes;
mod outline;
mod peps;
mod prism;
mod speller;
mod start;
mod text;

pub(crate) use prism::IDLING;

use super::Format;
use crate::model::HmmModel;
use kronmark_runtime::network::Definition;

/// What was written, or why the format cannot hold the model.
type Written<T> = Result<T, String>;

/// There is nothing for a format that holds only networks.
pub(crate) fn hmm(model: &HmmModel, format: Format) -> Option<Written<String>> {
    let own = |text: Option<String>| text.ok_or_else(|| "it has a distribution of the user's own".to_owned());
    match format {
        Format::Km => Some(own(model.to_km())),
        Format::Json => Some(own(model.to_json())),
        Format::Hmmlearn => Some(hmmlearn::write(model)),
        Format::Peps | Format::Prism | Format::MatrixMarket => None,
    }
}

pub(crate) fn network(
    definition: &Definition,
    is_chain: bool,
    format: Format,
    warnings: &mut Vec<String>,
) -> Written<String> {
    let is_chain = is_chain || definition.discrete;
    match format {
        Format::Km => km::write(definition, is_chain, warnings),
        Format::Json => json::write(definition, is_chain, warnings),
        Format::Hmmlearn => Err("hmmlearn has only hidden Markov models".into()),
        Format::Peps => peps::write(definition, warnings),
        Format::Prism => prism::write(definition, warnings),
        Format::MatrixMarket => matrix_market::write(definition, warnings),
    }
}

/// The texts that are not empty, with a blank line between them.
fn paragraphs(texts: &[String]) -> String {
    texts
        .iter()
        .map(|text| text.trim_start_matches('\n'))
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}
