//! `kronmark sample`.

use super::loaded::{Index, Loaded};
use crate::arguments::Sample;
use crate::data::Alphabet;
use crate::failure::{Failure, Result};
use crate::output::{Listing, Names, Out};
use kronmark_compiler::Model;
use kronmark_runtime::{Inference, seeded};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub fn run<I: Index>(loaded: &Loaded<I>, options: &Sample, json: bool, out: &mut Out) -> Result<()> {
    let model = loaded.model;
    let states = Names::new(&model.states, json);
    let (signals, separator) = if json { (Names::new(&model.signals, true), ",") } else { as_data::<I>(model)? };
    let mut hidden = options.states.as_deref().map(|path| StatesFile::create(path, model)).transpose()?;
    let (mut listing, mut random) = (Listing::new(json, "", ""), seeded(options.seed));
    for _ in 0..options.count.get() {
        let sample = loaded.hmm.sample(options.steps.get(), &mut random);
        let sample = sample
            .map_err(|error| Failure::Refused(format!("cannot sample {} steps: {}", options.steps, error.kind)))?;
        if let Some(file) = &mut hidden {
            file.write(&sample.states)?;
        }
        listing.begin_sequence(out)?;
        if json {
            states.write_field(out, "states", &sample.states)?;
            out.write_all(b",")?;
            signals.write_field(out, "signals", &sample.signals)?;
        } else {
            signals.write_joined(out, &sample.signals, separator)?;
            out.write_all(b"\n")?;
        }
    }
    hidden.map(StatesFile::finish).transpose()?;
    Ok(listing.finish(out)?)
}

/// The spellings, and the separator, with which the reader gets the same signals back.
fn as_data<I: Index>(model: &Model) -> Result<(Names, &'static str)> {
    let alphabet = Alphabet::<I>::new(model, &[])?;
    let separator = if alphabet.is_lettered { Some("") } else { alphabet.separators.first().copied() };
    let Some(separator) = separator.filter(|_| !model.signals.names().any(|name| name.contains(['\n', '\r']))) else {
        return Err(Failure::Refused(
            "these signals cannot be written one sequence a line\nhelp: pass `--json`".into(),
        ));
    };
    // Among letters that are run together, the `other` signal must be one letter too: any outside the alphabet.
    let outsider = (char::REPLACEMENT_CHARACTER..).find(|&letter| alphabet.find_letter(letter).is_none());
    let spell = |name: String| match outsider {
        Some(letter) if alphabet.is_lettered && name.chars().count() > 1 => letter.into(),
        _ => name,
    };
    Ok((Names::spelled(&model.signals, spell), separator))
}

/// Where the hidden states go.
struct StatesFile<'a> {
    path: &'a Path,
    file: BufWriter<File>,
    names: Names,
    separator: &'static str,
}

impl<'a> StatesFile<'a> {
    fn create(path: &'a Path, model: &Model) -> Result<Self> {
        let file = BufWriter::new(File::create(path).map_err(|error| unwritable(path, &error))?);
        let separator = if model.states.names().any(|name| name.contains(' ')) { "\t" } else { " " };
        Ok(StatesFile { path, file, names: Names::new(&model.states, false), separator })
    }

    fn write(&mut self, states: &[impl Index]) -> Result<()> {
        let written = self.names.write_joined(&mut self.file, states, self.separator);
        written.and_then(|()| self.file.write_all(b"\n")).map_err(|error| unwritable(self.path, &error))
    }

    fn finish(mut self) -> Result<()> {
        self.file.flush().map_err(|error| unwritable(self.path, &error))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::Refused(format!("cannot write {}: {error}", path.display()))
}
