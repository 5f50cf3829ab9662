//! Writes a checked model in another format.

use super::compiled::Compiled;
use crate::diagnostics::Error;
use crate::formats::{Format, write};
use crate::model::Model;
use kronmark_runtime::network::Network;

/// A model as the text of a file.
#[derive(Clone, Debug)]
pub struct Converted {
    /// The text.
    pub text: String,
    /// Each way in which the format falls short of the model.
    pub warnings: Vec<String>,
}

impl Compiled {
    /// The model in a format. An HMM becomes its [network](Self::to_network) in one that holds only networks.
    ///
    /// # Errors
    ///
    /// If the format cannot hold the model.
    pub fn convert(&self, format: Format) -> Result<Converted, Error> {
        match if let Model::Hmm(model) = &self.model { write::hmm(model, format) } else { None } {
            Some(text) => self.converted(text, Vec::new()),
            None => self.convert_network(format),
        }
    }

    /// The model's [network](Self::to_network) in a format.
    ///
    /// # Errors
    ///
    /// If there is no such network, or the format cannot hold it.
    pub fn convert_network(&self, format: Format) -> Result<Converted, Error> {
        let (is_chain, mut warnings) = (matches!(&self.model, Model::Network(model) if model.is_chain), Vec::new());
        let text = write::network(&self.to_network()?.definition(), is_chain, format, &mut warnings);
        self.converted(text, warnings)
    }

    fn converted(&self, text: Result<String, String>, warnings: Vec<String>) -> Result<Converted, Error> {
        let text = text.map_err(|why| self.refusal(format!("the model cannot be written in that format: {why}")))?;
        Ok(Converted { text, warnings })
    }
}
