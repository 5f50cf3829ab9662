//! Decoded sequences as tables, JSON, CSV or BED.

use super::{Decoded, segments};
use crate::arguments::Decode;
use crate::commands::loaded::Index;
use crate::data::{Signal, usual_columns};
use crate::output::{Listing, Names, Out, Spelling, Style, csv_text, diagnose, joined, json_number, one_line, whole};
use kronmark_compiler::HmmModel;
use kronmark_runtime::Path;
use kronmark_runtime::ndarray::Array2;
use std::io::{self, Write};

pub struct Printer<'a> {
    model: &'a HmmModel,
    options: &'a Decode,
    style: Style,
    listing: Listing,
    states: Names,
    observed: Spelling,
    /// The names of the posteriors that were asked for: the joint ones, then each chain's.
    columns: Vec<String>,
}

fn columns(model: &HmmModel, options: &Decode) -> Vec<String> {
    let mut columns = if options.posteriors { model.states.names().collect() } else { Vec::new() };
    if let Some(names) = model.structure.as_ref().filter(|_| options.chain_posteriors) {
        for (chain, states) in names.chains.names().zip(&names.states) {
            columns.extend(states.names().map(|state| format!("{chain}={state}")));
        }
    }
    columns
}

fn csv_heading(model: &HmmModel, options: &Decode, columns: &[String]) -> String {
    let mut names = vec!["sequence".to_owned()];
    names.extend(options.best.map(|_| "path".into()));
    names.push("step".into());
    match (model.definition.dimension(), usual_columns(model)) {
        _ if !options.data.column.is_empty() => names.extend(options.data.column.iter().cloned()),
        (_, usual) if !usual.is_empty() => names.extend(usual),
        (0 | 1, _) => names.push("signal".into()),
        (dimension, _) => names.extend((1..=dimension).map(|at| format!("x{at}"))),
    }
    names.push("state".into());
    names.extend(columns.iter().map(|name| format!("P({name})")));
    names.iter().map(|name| csv_text(name)).collect::<Vec<_>>().join(",") + "\n"
}

fn json_table(out: &mut Out, table: &Array2<f64>) -> io::Result<()> {
    out.write_all(b"[")?;
    joined(out, table.rows(), ",", |out, row| {
        out.write_all(b"[")?;
        joined(out, row, ",", |out, &probability| json_number(out, probability))?;
        out.write_all(b"]")
    })?;
    out.write_all(b"]")
}

impl<I, S> Decoded<'_, I, S> {
    /// A probability for each of the printer's columns.
    fn probabilities(&self, step: usize) -> impl Iterator<Item = f64> {
        self.posteriors.into_iter().chain(self.chains).flat_map(move |table| table.row(step)).copied()
    }
}

impl<'a> Printer<'a> {
    pub fn new(model: &'a HmmModel, options: &'a Decode, json: bool) -> Printer<'a> {
        let columns = columns(model, options);
        let (style, listing) = match () {
            () if json => (Style::Json, Listing::new(true, "", "")),
            () if options.csv => (Style::Csv, Listing::new(false, &csv_heading(model, options, &columns), "")),
            () if options.bed => (Style::Bed, Listing::new(false, "", "")),
            () => (Style::Tables, Listing::new(false, "", "\n")),
        };
        let (states, observed) = (Names::of_states(model, style), Spelling::new(model, style));
        Printer { model, options, style, listing, states, observed, columns }
    }

    pub fn write<I: Index, S: Signal>(&mut self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        self.listing.begin_sequence(out)?;
        if let Some(((visited, disagreement), names)) = decoded.sampled.zip(self.model.structure.as_ref()) {
            self.states = visited.names(names, self.style);
            if let Style::Csv | Style::Bed = self.style {
                diagnose(&format_args!("note: {}: {}", decoded.origin, estimated(disagreement)));
            }
        }
        let posteriors = decoded.posteriors.filter(|_| self.options.posteriors);
        let chains = if self.options.chain_posteriors { decoded.chains } else { &[] };
        let decoded = &Decoded { posteriors, chains, ..*decoded };
        match self.style {
            Style::Tables => self.tables(out, decoded),
            Style::Json => self.json(out, decoded),
            Style::Csv => self.csv(out, decoded),
            Style::Bed => self.bed(out, decoded),
        }
    }

    pub fn finish(&self, out: &mut Out) -> io::Result<()> {
        self.listing.finish(out)
    }

    fn bed<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        let name = Style::Bed.spell(decoded.origin.to_string()) + "\t";
        for (steps, state) in segments(&decoded.paths[0], &self.model.definition.silent).filter(|it| !it.0.is_empty()) {
            out.write_all(name.as_bytes())?;
            for step in [steps.start, steps.end] {
                whole(out, step, 0)?;
                out.write_all(b"\t")?;
            }
            self.states.write(out, state)?;
            out.write_all(b"\n")?;
        }
        Ok(())
    }

    fn csv<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        for (rank, path) in (1..).zip(decoded.paths) {
            let rank = if self.options.best.is_some() { format!("{rank},") } else { String::new() };
            let start = format!("{},{rank}", csv_text(&decoded.origin.key()));
            let runs = segments(path, &self.model.definition.silent);
            for (step, state) in runs.flat_map(|(steps, state)| steps.map(move |step| (step, state))) {
                out.write_all(start.as_bytes())?;
                whole(out, step + 1, 0)?;
                out.write_all(b",")?;
                self.observed.write(out, decoded.observations[step].as_ref())?;
                out.write_all(b",")?;
                self.states.write(out, state)?;
                for probability in decoded.probabilities(step) {
                    out.write_all(b",")?;
                    json_number(out, probability)?;
                }
                out.write_all(b"\n")?;
            }
        }
        Ok(())
    }

    fn json<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        let write_path = |out: &mut Out, path: &Path<I>| {
            out.write_all(b"\"log_probability\":")?;
            json_number(out, path.log_probability)?;
            out.write_all(b",")?;
            self.states.write_field(out, "states", &path.states)
        };
        decoded.origin.write_fields(out, decoded.observations.len())?;
        if let Some((_, disagreement)) = decoded.sampled {
            out.write_all(b"\"method\":\"gibbs\",\"disagreement\":")?;
            json_number(out, disagreement)?;
            out.write_all(b",")?;
        }
        write_path(out, &decoded.paths[0])?;
        if self.options.best.is_some() {
            out.write_all(b",\"paths\":[{")?;
            joined(out, decoded.paths, "},{", write_path)?;
            out.write_all(b"}]")?;
        }
        if let Some(posteriors) = decoded.posteriors {
            out.write_all(b",\"posteriors\":")?;
            json_table(out, posteriors)?;
        }
        if let Some(names) = self.model.structure.as_ref().filter(|_| self.options.chain_posteriors) {
            out.write_all(b",\"chain_posteriors\":{")?;
            joined(out, names.chains.names().zip(decoded.chains), ",", |out, (name, table)| {
                write!(out, "{}:", Style::Json.spell(name))?;
                json_table(out, table)
            })?;
            out.write_all(b"}")?;
        }
        Ok(())
    }

    fn tables<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        for (rank, path) in (1..).zip(decoded.paths) {
            write!(out, "{}", decoded.origin)?;
            if self.options.best.is_some() {
                write!(out, ", path {rank}")?;
            }
            let caveat = decoded.sampled.map(|sampled| format!(", {}", estimated(sampled.1))).unwrap_or_default();
            writeln!(out, ": log-probability {:.6}{caveat}\n      from          to  state", path.log_probability)?;
            for (steps, state) in segments(path, &self.model.definition.silent) {
                for step in [steps.start + 1, steps.end] {
                    if steps.is_empty() { out.write_all(b"         -") } else { whole(out, step, 10) }?;
                    out.write_all(b"  ")?;
                }
                self.states.write(out, state)?;
                out.write_all(b"\n")?;
            }
        }
        if self.columns.is_empty() { Ok(()) } else { self.posteriors_table(out, decoded) }
    }

    fn posteriors_table<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        let mut widths = Vec::new();
        write!(out, "{}: posteriors\n      step", decoded.origin)?;
        for name in self.columns.iter().cloned().map(one_line) {
            let width = name.chars().count().clamp(8, 100);
            write!(out, "  {name:>width$}")?;
            widths.push(width);
        }
        writeln!(out, "  signal")?;
        for (step, observation) in decoded.observations.iter().enumerate() {
            whole(out, step + 1, 10)?;
            for (probability, width) in decoded.probabilities(step).zip(&widths) {
                write!(out, "  {probability:>width$.6}")?;
            }
            out.write_all(b"  ")?;
            self.observed.write(out, observation.as_ref())?;
            out.write_all(b"\n")?;
        }
        Ok(())
    }
}

pub fn estimated(disagreement: f64) -> String {
    format!("estimated by Gibbs sampling, whose runs disagree by {disagreement:.3}")
}
