//! `kronmark sample`.

use super::loaded::{Index, Loaded};
use crate::arguments::Sample;
use crate::data::{Alphabet, Signal};
use crate::failure::{Failure, Result};
use crate::output::{Listing, Names, Out, joined, json_number, unwritable};
use kronmark_compiler::HmmModel;
use kronmark_runtime::{Drawn, Inference, seeded};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub fn run<I: Index, S: Signal>(loaded: &Loaded<I, S>, options: &Sample, json: bool, out: &mut Out) -> Result<()> {
    let model = loaded.model;
    let Some(distribution) = model.definition.distributions.first() else {
        let (names, separator) = if json { (Names::new(&model.signals, true), ",") } else { as_data::<I>(model)? };
        return draw(loaded, options, Listing::new(json, "", ""), out, &|out, _, signals: &[I]| {
            names.write_joined(out, signals, separator)?;
            out.write_all(if json { b"" } else { b"\n" })
        });
    };
    // Single numbers go one sequence a line, and vectors into a table.
    let dimension = distribution.dimension();
    let heading = format!("sequence{}\n", (1..=dimension).map(|at| format!(",x{at}")).collect::<String>());
    let listing = Listing::new(json, if dimension > 1 { &heading } else { "" }, "");
    let numbers = |out: &mut Out, values: &[f64]| {
        joined(out, values, ",", |out, value| match distribution.is_count() {
            true => write!(out, "{value}"),
            false => json_number(out, *value),
        })
    };
    draw(loaded, options, listing, out, &|out, sequence, steps: &[Vec<f64>]| {
        let (open, separator, close) = match (json, dimension) {
            (true, 1) => (String::new(), ",", ""),
            (true, _) => ("[".into(), ",", "]"),
            (false, 1) => (String::new(), " ", ""),
            (false, _) => (format!("{sequence},"), "\n", ""),
        };
        joined(out, steps, separator, |out, values| {
            out.write_all(open.as_bytes())?;
            numbers(out, values)?;
            out.write_all(close.as_bytes())
        })?;
        out.write_all(if json { b"" } else { b"\n" })
    })
}

/// Writes the observations of the sequence with this number, from 1.
type WriteSignals<'w, D> = &'w dyn Fn(&mut Out, usize, &[D]) -> io::Result<()>;

fn draw<I: Index, S: Signal, D: Drawn>(
    loaded: &Loaded<I, S>,
    options: &Sample,
    mut listing: Listing,
    out: &mut Out,
    write: WriteSignals<D>,
) -> Result<()> {
    let (model, sampler, mut random) = (loaded.model, loaded.hmm.observing::<D>().sampler(), seeded(options.seed));
    let states = Names::new(&model.states, listing.json);
    let mut hidden = options.states.as_deref().map(|path| StatesFile::create(path, model)).transpose()?;
    for sequence in 1..=options.count.get() {
        let sample = sampler.sample(options.steps.get(), &mut random);
        let sample = sample
            .map_err(|error| Failure::Refused(format!("cannot sample {} steps: {}", options.steps, error.kind)))?;
        if let Some(file) = &mut hidden {
            file.write(&sample.states)?;
        }
        listing.begin_sequence(out)?;
        if listing.json {
            states.write_field(out, "states", &sample.states)?;
            out.write_all(b",\"signals\":[")?;
        }
        write(out, sequence, &sample.signals)?;
        out.write_all(if listing.json { b"]" } else { b"" })?;
    }
    hidden.map(StatesFile::finish).transpose()?;
    Ok(listing.finish(out)?)
}

/// The spellings, and the separator, with which the reader gets the same signals back.
fn as_data<I: Index>(model: &HmmModel) -> Result<(Names, &'static str)> {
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
    fn create(path: &'a Path, model: &HmmModel) -> Result<Self> {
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
