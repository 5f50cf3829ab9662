//! Decoded sequences as tables, JSON, CSV or BED.

use super::Decoded;
use crate::arguments::Decode;
use crate::commands::loaded::Index;
use crate::data::Signal;
use crate::output::{Listing, Names, Out, csv_number, csv_text, joined, json_number, whole};
use kronmark_compiler::HmmModel;
use kronmark_runtime::Path;
use kronmark_runtime::ndarray::Array2;
use std::io::{self, Write};
use std::ops::Range;

#[derive(Clone, Copy)]
enum Style {
    Tables,
    Json,
    Csv,
    Bed,
}

pub struct Printer {
    style: Style,
    listing: Listing,
    states: Names,
    signals: Names,
    /// Whether several paths were asked for.
    ranked: bool,
    smoothed: bool,
    /// The numbers in an observation, or 0 for a signal.
    dimension: usize,
}

/// The runs of one state in a path, with their steps from 0.
pub fn segments<I: Index>(path: &Path<I>) -> impl Iterator<Item = (Range<usize>, I)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (done, &path.states[done..]);
        let &state = rest.first()?;
        // A whole block is compared without a branch, and so on vectors.
        let is_same = |block: &&[I; 32]| block.iter().fold(true, |same, &other| same & (other == state));
        let alike = 32 * rest.as_chunks().0.iter().take_while(is_same).count();
        done += alike + rest[alike..].iter().take_while(|&&other| other == state).count();
        Some((start..done, state))
    })
}

/// BED's readers divide a line at any white space.
fn one_word(text: &str) -> String {
    text.replace(|letter: char| letter.is_whitespace() || letter.is_control(), "_")
}

fn csv_heading(model: &HmmModel, options: &Decode, dimension: usize) -> String {
    let mut names = vec!["sequence".to_owned()];
    names.extend(options.best.map(|_| "path".into()));
    names.push("step".into());
    match dimension {
        _ if !options.data.column.is_empty() => names.extend(options.data.column.iter().cloned()),
        0 | 1 => names.push("signal".into()),
        _ => names.extend((1..=dimension).map(|at| format!("x{at}"))),
    }
    names.push("state".into());
    if options.posteriors {
        names.extend(model.states.names().map(|name| format!("P({name})")));
    }
    names.iter().map(|name| csv_text(name)).collect::<Vec<_>>().join(",") + "\n"
}

impl Printer {
    pub fn new(model: &HmmModel, options: &Decode, json: bool) -> Printer {
        let dimension = model.definition.distributions.first().map_or(0, |first| first.dimension());
        let (style, listing) = match () {
            () if json => (Style::Json, Listing::new(true, "", "")),
            () if options.csv => (Style::Csv, Listing::new(false, &csv_heading(model, options, dimension), "")),
            () if options.bed => (Style::Bed, Listing::new(false, "", "")),
            () => (Style::Tables, Listing::new(false, "", "\n")),
        };
        let names = |set| match style {
            Style::Csv => Names::spelled(set, |name| csv_text(&name).into()),
            Style::Bed => Names::spelled(set, |name| one_word(&name)),
            _ => Names::new(set, json),
        };
        let (states, signals, ranked) = (names(&model.states), names(&model.signals), options.best.is_some());
        Printer { style, listing, states, signals, ranked, smoothed: options.posteriors, dimension }
    }

    pub fn write<I: Index, S: Signal>(&mut self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        self.listing.begin_sequence(out)?;
        let decoded = &Decoded { posteriors: decoded.posteriors.filter(|_| self.smoothed), ..*decoded };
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
        let name = one_word(&decoded.origin.to_string());
        for (steps, state) in segments(&decoded.paths[0]) {
            out.write_all(name.as_bytes())?;
            for step in [steps.start, steps.end] {
                out.write_all(b"\t")?;
                whole(out, step, 0)?;
            }
            ["\t", self.states.get(state), "\n"].iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
        Ok(())
    }

    fn csv<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        for (rank, path) in (1..).zip(decoded.paths) {
            let rank = if self.ranked { format!("{rank},") } else { String::new() };
            let start = format!("{},{rank}", csv_text(&decoded.origin.key()));
            for (step, (observation, &state)) in decoded.observations.iter().zip(&path.states).enumerate() {
                out.write_all(start.as_bytes())?;
                whole(out, step + 1, 0)?;
                out.write_all(b",")?;
                match observation {
                    None => (1..self.dimension).try_for_each(|_| out.write_all(b",")),
                    Some(signal) if self.dimension == 0 => out.write_all(signal.spell(&self.signals).as_bytes()),
                    Some(vector) => {
                        joined(out, vector.numbers(), ",", |out, it| csv_number(out, it.unwrap_or(f64::NAN)))
                    }
                }?;
                out.write_all(b",")?;
                out.write_all(self.states.get(state).as_bytes())?;
                for &probability in decoded.posteriors.iter().flat_map(|table| table.row(step)) {
                    out.write_all(b",")?;
                    csv_number(out, probability)?;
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
        write_path(out, &decoded.paths[0])?;
        if self.ranked {
            out.write_all(b",\"paths\":[{")?;
            joined(out, decoded.paths, "},{", write_path)?;
            out.write_all(b"}]")?;
        }
        if let Some(posteriors) = decoded.posteriors {
            out.write_all(b",\"posteriors\":[")?;
            joined(out, posteriors.rows(), ",", |out, row| {
                out.write_all(b"[")?;
                joined(out, row, ",", |out, &probability| json_number(out, probability))?;
                out.write_all(b"]")
            })?;
            out.write_all(b"]")?;
        }
        Ok(())
    }

    fn tables<I: Index, S: Signal>(&self, out: &mut Out, decoded: &Decoded<I, S>) -> io::Result<()> {
        for (rank, path) in (1..).zip(decoded.paths) {
            write!(out, "{}", decoded.origin)?;
            if self.ranked {
                write!(out, ", path {rank}")?;
            }
            writeln!(out, ": log-probability {:.6}\n      from          to  state", path.log_probability)?;
            for (steps, state) in segments(path) {
                whole(out, steps.start + 1, 10)?;
                out.write_all(b"  ")?;
                whole(out, steps.end, 10)?;
                ["  ", self.states.get(state), "\n"].iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
            }
        }
        decoded.posteriors.map_or(Ok(()), |posteriors| self.posteriors_table(out, decoded, posteriors))
    }

    fn posteriors_table<I: Index, S: Signal>(
        &self,
        out: &mut Out,
        decoded: &Decoded<I, S>,
        posteriors: &Array2<f64>,
    ) -> io::Result<()> {
        let widths: Vec<_> = self.states.all().iter().map(|name| name.chars().count().clamp(8, 100)).collect();
        write!(out, "{}: posteriors\n      step", decoded.origin)?;
        for (name, width) in self.states.all().iter().zip(&widths) {
            write!(out, "  {name:>width$}")?;
        }
        writeln!(out, "  signal")?;
        for ((step, row), observation) in (1_usize..).zip(posteriors.rows()).zip(decoded.observations) {
            whole(out, step, 10)?;
            for (probability, width) in row.iter().zip(&widths) {
                write!(out, "  {probability:>width$.6}")?;
            }
            writeln!(out, "  {}", observation.as_ref().map_or("?".into(), |signal| signal.spell(&self.signals)))?;
        }
        Ok(())
    }
}
