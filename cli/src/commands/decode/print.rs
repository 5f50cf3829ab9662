//! Decoded sequences as tables, JSON, CSV or BED.

use super::{Decoded, segments};
use crate::arguments::Decode;
use crate::commands::loaded::Index;
use crate::data::{Signal, usual_columns};
use crate::output::{Listing, Names, Out, PIECE, Spelling, Style};
use crate::output::{csv_text, diagnose, in_pieces, joined, json_number, one_line, six_places, whole};
use kronmark_compiler::HmmModel;
use kronmark_runtime::Path;
use kronmark_runtime::ndarray::Array2;
use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

pub struct Printer<'a> {
    model: &'a HmmModel,
    options: &'a Decode,
    style: Style,
    listing: Listing,
    states: Names,
    observed: Spelling,
    /// The names of the posteriors that were asked for: the joint ones, then each chain's.
    columns: Vec<String>,
    /// How many sequences have been printed.
    done: usize,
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
    in_pieces(out, table.dim(), &|out, mut steps| {
        steps.try_for_each(|step| {
            out.write_all(if step > 0 { b",[" } else { b"[" })?;
            joined(out, table.row(step), ",", |out, &probability| json_number(out, probability))?;
            out.write_all(b"]")
        })
    })?;
    out.write_all(b"]")
}

impl<I, S> Decoded<'_, I, S> {
    /// Calls `write` with the probability for each of the printer's columns.
    #[inline]
    fn probabilities(&self, step: usize, mut write: impl FnMut(f64) -> io::Result<()>) -> io::Result<()> {
        self.posteriors
            .into_iter()
            .chain(self.chains)
            .try_for_each(|table| table.row(step).iter().try_for_each(|&it| write(it)))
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
        Printer { model, options, style, listing, states, observed, columns, done: 0 }
    }

    /// How many posteriors a step has.
    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    /// A sequence from Gibbs sampling comes alone.
    pub fn write<I: Index, S: Signal>(&mut self, out: &mut Out, all: &[Decoded<I, S>]) -> io::Result<()> {
        if let Some(((visited, disagreement), names)) = all[0].sampled.zip(self.model.structure.as_ref()) {
            self.states = visited.names(names, self.style);
            if let Style::Csv | Style::Bed = self.style {
                diagnose(&format_args!("note: {}: {}", all[0].origin, estimated(disagreement)));
            }
        }
        let write = |out: &mut Out, mut range: Range<usize>| {
            range.try_for_each(|at| self.sequence(out, &all[at], self.done + at))
        };
        let values =
            |decoded: &Decoded<I, S>| 8 + decoded.observations.len() * decoded.paths.len() * (1 + self.columns.len());
        // The threads share short sequences, or else each long one.
        match all.iter().map(values).max().unwrap_or(0) {
            most if most <= 2 * PIECE => in_pieces(out, (all.len(), most), &write),
            _ => write(out, 0..all.len()),
        }?;
        self.done += all.len();
        Ok(())
    }

    fn sequence<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>, before: usize) -> io::Result<()> {
        self.listing.begin_sequence(out, before)?;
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

    /// Writes each run of one state.
    fn runs<I: Index>(
        &self,
        out: &mut Out,
        Path { states, .. }: &Path<I>,
        write: impl Fn(&mut Out, Range<u64>) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        let silent = &self.model.definition.silent;
        let piece = |out: &mut Out, range: Range<usize>| {
            // A run belongs to the piece that it begins in.
            let goes_on = |at: &usize| *at > 0 && states[*at] == states[*at - 1];
            let start = range.start + range.clone().take_while(goes_on).count();
            let runs = segments(&states[start..if start < range.end { states.len() } else { start }], silent);
            let mut next = start;
            for (steps, state) in runs.filter(|run| self.style != Style::Bed || !run.0.is_empty()) {
                if next >= range.end && silent.is_empty() {
                    break;
                }
                next = start + steps.end;
                write(out, (start + steps.start) as u64..next as u64)?;
                self.states.write(out, state)?;
                out.write_all(b"\n")?;
            }
            Ok(())
        };
        // A silent state takes no step, so steps have to be counted from the start.
        if silent.is_empty() { in_pieces(out, (states.len(), 1), &piece) } else { piece(out, 0..states.len()) }
    }

    fn bed<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        let name = Style::Bed.spell(decoded.origin.to_string()) + "\t";
        self.runs(out, &decoded.paths[0], |out, steps| {
            out.write_all(name.as_bytes())?;
            [steps.start, steps.end]
                .into_iter()
                .try_for_each(|step| whole(out, step, 0).and_then(|()| out.write_all(b"\t")))
        })
    }

    fn csv<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        let silent = &self.model.definition.silent;
        for (rank, path) in (1..).zip(decoded.paths) {
            let mut start = decoded.origin.cell().into_owned() + ",";
            start.extend(self.options.best.map(|_| format!("{rank},")));
            let mut states = Cow::from(&path.states[..]);
            if !silent.is_empty() {
                states.to_mut().retain(|state| silent.binary_search(&(state.number() as u32)).is_err());
            }
            in_pieces(out, (states.len(), 2 + self.columns.len()), &|out, mut steps| {
                steps.try_for_each(|step| {
                    out.write_all(start.as_bytes())?;
                    whole(out, step as u64 + 1, 0)?;
                    out.write_all(b",")?;
                    self.observed.write(out, &decoded.observations[step])?;
                    out.write_all(b",")?;
                    self.states.write(out, states[step])?;
                    decoded.probabilities(step, |it| out.write_all(b",").and_then(|()| json_number(out, it)))?;
                    out.write_all(b"\n")
                })
            })?;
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
            out.write_all(b": log-probability ")?;
            six_places(out, path.log_probability, 0)?;
            decoded.sampled.iter().try_for_each(|sampled| write!(out, ", {}", estimated(sampled.1)))?;
            out.write_all(b"\n      from          to  state\n")?;
            self.runs(out, path, |out, steps| {
                [steps.start + 1, steps.end].into_iter().try_for_each(|step| {
                    if steps.is_empty() { out.write_all(b"         -") } else { whole(out, step, 10) }?;
                    out.write_all(b"  ")
                })
            })?;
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
        in_pieces(out, (decoded.observations.len(), 2 + widths.len()), &|out, mut steps| {
            steps.try_for_each(|step| {
                whole(out, step as u64 + 1, 10)?;
                let mut widths = widths.iter();
                decoded.probabilities(step, |it| six_places(out, it, 2 + widths.next().unwrap_or(&0)))?;
                out.write_all(b"  ")?;
                self.observed.write(out, &decoded.observations[step])?;
                out.write_all(b"\n")
            })
        })
    }
}

pub fn estimated(disagreement: f64) -> String {
    format!("estimated by Gibbs sampling, whose runs disagree by {disagreement:.3}")
}
