//! `kronmark decode`.

use super::loaded::{Index, Loaded};
use crate::arguments::Decode;
use crate::data::{Batch, Filled, Origin, Signal, Source};
use crate::failure::{Failure, Result};
use crate::output::{Listing, Names, Out, joined, json_number};
use kronmark_runtime::ndarray::Array2;
use kronmark_runtime::{Error, Inference, Path};
use std::io::{self, Write};
use std::num::NonZeroUsize;

/// About how many values the results of one batch hold.
const VALUES: usize = 1 << 22;

/// The most states in all the paths of one sequence, when several are asked for.
const RANKED_STATES: usize = 1 << 28;

/// All that is printed of one sequence.
struct Decoded<'a, I, S> {
    origin: &'a Origin,
    observations: &'a [Option<S>],
    /// The best first. There is at least one.
    paths: &'a [Path<I>],
    posteriors: Option<&'a Array2<f64>>,
}

struct Printer {
    states: Names,
    signals: Names,
    /// Whether several paths were asked for.
    ranked: bool,
}

pub fn run<I: Index, S: Signal>(loaded: &Loaded<I, S>, options: &Decode, json: bool, out: &mut Out) -> Result<()> {
    let (model, hmm) = (loaded.model, &loaded.hmm);
    let mut reader = S::open(&options.data, model)?;
    let (states, signals) = (Names::new(&model.states, json), Names::new(&model.signals, json));
    let printer = Printer { states, signals, ranked: options.best.is_some() };
    let columns = if options.posteriors { model.states.count() } else { 1 };
    let steps = (VALUES / columns.max(options.best.map_or(1, NonZeroUsize::get))).max(1);
    let (mut listing, mut batch) = (Listing::new(json, "", "\n"), Batch::new());
    loop {
        let filled = batch.fill(&mut *reader, steps, usize::MAX)?;
        let sequences = batch.sequences();
        let refuse = |error: Error| reader.refusal(error, &batch.origins);
        let (best, ranked) = match options.best {
            None => (hmm.viterbi_batch(&sequences).map_err(refuse)?, Vec::new()),
            Some(count) => (Vec::new(), best_paths(loaded, &batch, count.get(), &*reader)?),
        };
        let posteriors =
            if options.posteriors { hmm.posteriors_batch(&sequences).map_err(refuse)? } else { Vec::new() };
        for (at, (origin, observations)) in batch.origins.iter().zip(sequences).enumerate() {
            let paths = ranked.get(at).map_or_else(|| &best[at..=at], Vec::as_slice);
            let decoded = Decoded { origin, observations, paths, posteriors: posteriors.get(at) };
            listing.begin_sequence(out)?;
            if json { printer.json(out, &decoded) } else { printer.tables(out, &decoded) }?;
        }
        if let Filled::Last = filled {
            return Ok(listing.finish(out)?);
        }
    }
}

fn best_paths<I: Index, S: Signal>(
    loaded: &Loaded<I, S>,
    batch: &Batch<S>,
    count: usize,
    reader: &dyn Source<S>,
) -> Result<Vec<Vec<Path<I>>>> {
    let rank = |(origin, observations): (&Origin, &[Option<S>])| {
        if count > 1 && count.saturating_mul(observations.len()) > RANKED_STATES {
            let asked = format!("{count} paths of {} steps", observations.len());
            return Err(Failure::Refused(format!(
                "{}:{}: {asked} pass the limit of {RANKED_STATES} states",
                reader.path(),
                origin.line
            )));
        }
        let paths = loaded.hmm.best_paths(observations, count);
        paths.map_err(|error| reader.refusal(error, std::slice::from_ref(origin)))
    };
    batch.origins.iter().zip(batch.sequences()).map(rank).collect()
}

impl Printer {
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
            let mut done = 0;
            for segment in path.states.chunk_by(PartialEq::eq) {
                writeln!(out, "{:>10}  {:>10}  {}", done + 1, done + segment.len(), self.states.get(segment[0]))?;
                done += segment.len();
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
            write!(out, "{step:>10}")?;
            for (probability, width) in row.iter().zip(&widths) {
                write!(out, "  {probability:>width$.6}")?;
            }
            writeln!(out, "  {}", observation.as_ref().map_or("?".into(), |signal| signal.spell(&self.signals)))?;
        }
        Ok(())
    }
}
