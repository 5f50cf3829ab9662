//! Draws decoded sequences: what was observed, the best path, and the posteriors.

use super::print::estimated;
use super::{Decoded, segments};
use crate::commands::loaded::Index;
use crate::data::{Signal, usual_columns};
use crate::failure::Result;
use crate::output::{Pending, diagnose, significant};
use crate::picture::{COLOURS, Chart, Scale, Series, Shares};
use kronmark_compiler::{HmmModel, Set};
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

/// The most chains of a structured model.
const CHAINS: usize = 12;

pub struct Plot<'a> {
    file: Pending<'a>,
    chart: Chart,
    model: &'a HmmModel,
    sequences: usize,
}

/// The colour of each state, and the name of each colour. If there are too few, the rarest states share the last.
struct Key {
    colours: Vec<usize>,
    names: Vec<String>,
}

impl Key {
    fn new(states: &Set, posteriors: &Array2<f64>) -> Key {
        if states.count() <= COLOURS {
            return Key { colours: (0..states.count()).collect(), names: states.names().collect() };
        }
        let (visits, mut order) = (posteriors.sum_axis(Axis(0)), Vec::from_iter(0..states.count()));
        order.sort_by(|&a, &b| visits[b].total_cmp(&visits[a]));
        let mut key = Key { colours: vec![COLOURS - 1; states.count()], names: Vec::new() };
        for (colour, &state) in order[..COLOURS - 1].iter().enumerate() {
            key.colours[state] = colour;
            key.names.push(states.name(state));
        }
        key.names.push(format!("{} others", states.count() - key.names.len()));
        key
    }

    /// The mean over each column's steps of the weights of colours that `weigh` hands out.
    fn shares(
        &self,
        columns: &[Range<usize>],
        weigh: impl Fn(Range<usize>, &mut dyn FnMut(usize, f64)),
    ) -> Vec<Shares> {
        let column = |steps: &Range<usize>| {
            let mut shares = vec![0.0; self.names.len()];
            weigh(steps.clone(), &mut |colour, weight| shares[colour] += weight / steps.len() as f64);
            Shares { from: steps.start as f64 + 0.5, to: steps.end as f64 + 0.5, shares }
        };
        columns.iter().map(column).collect()
    }
}

impl<'a> Plot<'a> {
    pub fn new(path: &'a Path, model: &'a HmmModel) -> Result<Plot<'a>> {
        Ok(Plot {
            file: Pending::check(path)?,
            chart: Chart::new(&format!("Decoded with {}", model.name), ""),
            model,
            sequences: 0,
        })
    }

    /// How many more sequences will be drawn. Those need their posteriors.
    pub fn room(&self) -> usize {
        SEQUENCES.saturating_sub(self.sequences)
    }

    pub fn add<I: Index, S: Signal>(&mut self, decoded: &Decoded<I, S>) {
        self.sequences += 1;
        if self.sequences > SEQUENCES {
            return;
        }
        let (model, path, steps) = (self.model, &decoded.paths[0], decoded.observations.len());
        let facts = match decoded.sampled {
            Some((_, disagreement)) => estimated(disagreement),
            None => format!("log-probability of the path {}", significant(path.log_probability)),
        };
        let facts = format!("{steps} steps; {facts}");
        self.chart.heading(&decoded.origin.to_string(), &facts);
        if steps == 0 {
            return;
        }
        let count = steps.min(COLUMNS);
        let columns: Vec<_> = (0..count).map(|at| at * steps / count..(at + 1) * steps / count).collect();
        let axis = Scale::whole(0.5, steps as f64 + 0.5);
        self.observed(decoded.observations, &columns, axis);
        let runs =
            || segments(&path.states, &model.definition.silent).map(|(steps, state)| (steps, state.number() as usize));
        let Some((structure, names)) = model.structured() else {
            return decoded
                .posteriors
                .into_iter()
                .for_each(|it| self.hidden("", &model.states, runs(), it, (&columns, axis)));
        };
        for (chain, posteriors) in decoded.chains.iter().enumerate().take(CHAINS) {
            let own = |joint: usize| match decoded.sampled {
                Some((visited, _)) => visited.states[joint][chain],
                None => structure.split(joint)[chain],
            };
            let (name, runs) =
                (names.chains.name(chain) + ": ", runs().map(|(steps, joint)| (steps, own(joint) as usize)));
            self.hidden(&name, &names.states[chain], runs, posteriors, (&columns, axis));
        }
    }

    /// One chain's path and posteriors.
    fn hidden(
        &mut self,
        name: &str,
        states: &Set,
        runs: impl Iterator<Item = (Range<usize>, usize)>,
        posteriors: &Array2<f64>,
        (columns, axis): (&[Range<usize>], Scale),
    ) {
        let key = Key::new(states, posteriors);
        let mut colours = Vec::new();
        runs.for_each(|(steps, state)| colours.resize(steps.end, key.colours[state] as u8));
        let mut done = 0;
        let steps_of = |run: &[u8]| (done..done + run.len(), done += run.len()).0;
        let runs: Vec<_> = colours.chunk_by(u8::eq).map(steps_of).take(COLUMNS + 1).collect();
        let visited = key.shares(if runs.len() <= COLUMNS { &runs } else { columns }, |steps, put| {
            colours[steps].iter().for_each(|&colour| put(colour.into(), 1.0));
        });
        let probable = key.shares(columns, |steps, put| {
            for row in posteriors.slice(s![steps, ..]).rows() {
                row.iter().enumerate().for_each(|(state, &probability)| put(key.colours[state], probability));
            }
        });
        self.chart.legend(&key.names);
        self.chart.strip(&format!("{name}most probable path"), axis, &visited);
        self.chart.stack(&format!("{name}posterior probability"), "step", axis, &probable);
    }

    fn observed<S: Signal>(&mut self, observations: &[S], columns: &[Range<usize>], axis: Scale) {
        let (dimension, names) = (self.model.definition.dimension(), usual_columns(self.model));
        if dimension == 0 && observations.len() <= SPELLED {
            let name = |index: u32| self.model.signals.name(index as usize);
            let spell = |signal: &S| signal.index().map_or("?".into(), name);
            self.chart.words("observed", &observations.iter().map(spell).collect::<Vec<String>>());
        }
        for component in 0..dimension.min(COMPONENTS) {
            let mut points = Vec::new();
            for steps in columns {
                let values = observations[steps.clone()].iter().filter_map(|it| it.numbers().get(component).copied());
                // Both ends of a column's values keep its outliers in sight. NaN breaks the line at a gap.
                let (low, high) = values.fold((f64::NAN, f64::NAN), |(low, high), it| (low.min(it), high.max(it)));
                let middle = (steps.start + steps.end + 1) as f64 / 2.0;
                points.extend([(middle, low), (middle, high)].into_iter().take(steps.len()));
            }
            let title = if dimension == 1 { "observed".into() } else { format!("component {}", component + 1) };
            self.chart.trace(names.get(component).unwrap_or(&title), axis, Series { name: String::new(), points });
        }
    }

    pub fn finish(self) -> Result<()> {
        if self.sequences > SEQUENCES {
            diagnose(&format_args!("note: the picture has the first {SEQUENCES} of {} sequences", self.sequences));
        }
        self.file.write(self.chart.finish().as_bytes())
    }
}
