//! Draws decoded sequences: what was observed, the best path, and the posteriors.

use super::Decoded;
use super::print::segments;
use crate::commands::loaded::Index;
use crate::data::Signal;
use crate::failure::Result;
use crate::output::{Names, Pending, diagnose, significant};
use crate::picture::{COLOURS, Chart, Scale, Series, Shares};
use kronmark_compiler::HmmModel;
use kronmark_runtime::ndarray::{Array2, Axis, s};
use std::ops::Range;
use std::path::Path;

/// The most sequences in a picture.
const SEQUENCES: usize = 6;

/// The most columns across a picture. Beyond that, each stands for several steps.
const COLUMNS: usize = 800;

/// The most signals that are spelled out, and the most components of a vector that are drawn.
const SPELLED: usize = 100;
const COMPONENTS: usize = 4;

pub struct Plot<'a> {
    file: Pending<'a>,
    chart: Chart,
    states: Names,
    signals: Names,
    dimension: usize,
    sequences: usize,
}

/// The colour of each state, and the name of each colour. If there are too few, the rarest states share the last.
struct Key {
    colours: Vec<usize>,
    names: Vec<String>,
}

impl Key {
    fn new(states: &[String], posteriors: &Array2<f64>) -> Key {
        if states.len() <= COLOURS {
            return Key { colours: (0..states.len()).collect(), names: states.into() };
        }
        let (visits, mut order) = (posteriors.sum_axis(Axis(0)), Vec::from_iter(0..states.len()));
        order.sort_by(|&a, &b| visits[b].total_cmp(&visits[a]));
        let mut key = Key { colours: vec![COLOURS - 1; states.len()], names: Vec::new() };
        for (colour, &state) in order[..COLOURS - 1].iter().enumerate() {
            key.colours[state] = colour;
            key.names.push(states[state].clone());
        }
        key.names.push(format!("{} others", states.len() - key.names.len()));
        key
    }

    /// The mean over each column's steps of the weights of states that `weigh` hands out.
    fn shares(
        &self,
        columns: &[Range<usize>],
        weigh: impl Fn(Range<usize>, &mut dyn FnMut(usize, f64)),
    ) -> Vec<Shares> {
        let column = |steps: &Range<usize>| {
            let mut shares = vec![0.0; self.names.len()];
            weigh(steps.clone(), &mut |state, weight| shares[self.colours[state]] += weight / steps.len() as f64);
            Shares { from: steps.start as f64 + 0.5, to: steps.end as f64 + 0.5, shares }
        };
        columns.iter().map(column).collect()
    }
}

impl<'a> Plot<'a> {
    pub fn new(path: &'a Path, model: &HmmModel) -> Result<Plot<'a>> {
        Ok(Plot {
            file: Pending::check(path)?,
            chart: Chart::new(&format!("Decoded with {}", model.name), ""),
            states: Names::new(&model.states, false),
            signals: Names::new(&model.signals, false),
            dimension: model.definition.distributions.first().map_or(0, |first| first.dimension()),
            sequences: 0,
        })
    }

    /// How many more sequences will be drawn. Those need their posteriors.
    pub fn room(&self) -> usize {
        SEQUENCES.saturating_sub(self.sequences)
    }

    pub fn add<I: Index, S: Signal>(&mut self, decoded: &Decoded<I, S>) {
        self.sequences += 1;
        let Some(posteriors) = decoded.posteriors.filter(|_| self.sequences <= SEQUENCES) else { return };
        let (path, steps) = (&decoded.paths[0], decoded.observations.len());
        let facts = format!("{steps} steps; log-probability of the path {}", significant(path.log_probability));
        self.chart.heading(&decoded.origin.to_string(), &facts);
        if steps == 0 {
            return;
        }
        let count = steps.min(COLUMNS);
        let columns: Vec<_> = (0..count).map(|at| at * steps / count..(at + 1) * steps / count).collect();
        let (key, axis) = (Key::new(self.states.all(), posteriors), Scale::whole(0.5, steps as f64 + 0.5));
        self.chart.legend(&key.names);
        self.observed(decoded.observations, &columns, axis);
        let runs: Vec<_> = segments(path).map(|run| run.0).take(COLUMNS + 1).collect();
        let visited = key.shares(if runs.len() <= COLUMNS { &runs } else { &columns }, |steps, put| {
            path.states[steps].iter().for_each(|state| put(state.number() as usize, 1.0));
        });
        self.chart.strip("most probable path", axis, &visited);
        let probable = key.shares(&columns, |steps, put| {
            for row in posteriors.slice(s![steps, ..]).rows() {
                row.iter().enumerate().for_each(|(state, &probability)| put(state, probability));
            }
        });
        self.chart.stack("posterior probability", "step", axis, &probable);
    }

    fn observed<S: Signal>(&mut self, observations: &[Option<S>], columns: &[Range<usize>], axis: Scale) {
        if self.dimension == 0 && observations.len() <= SPELLED {
            let spell = |signal: &Option<S>| signal.as_ref().map_or("?".into(), |it| it.spell(&self.signals).into());
            self.chart.words("observed", &observations.iter().map(spell).collect::<Vec<String>>());
        }
        for component in 0..self.dimension.min(COMPONENTS) {
            let mut points = Vec::new();
            for steps in columns {
                let values =
                    observations[steps.clone()].iter().filter_map(|it| it.as_ref()?.numbers().nth(component)?);
                // Both ends of a column's values keep its outliers in sight. NaN breaks the line at a gap.
                let (low, high) = values.fold((f64::NAN, f64::NAN), |(low, high), it| (low.min(it), high.max(it)));
                let middle = (steps.start + steps.end + 1) as f64 / 2.0;
                points.extend([(middle, low), (middle, high)].into_iter().take(steps.len()));
            }
            let title = if self.dimension == 1 { "observed".into() } else { format!("component {}", component + 1) };
            self.chart.trace(&title, axis, Series { name: String::new(), points });
        }
    }

    pub fn finish(self) -> Result<()> {
        if self.sequences > SEQUENCES {
            diagnose(&format_args!("note: the picture has the first {SEQUENCES} of {} sequences", self.sequences));
        }
        self.file.write(self.chart.finish().as_bytes())
    }
}
