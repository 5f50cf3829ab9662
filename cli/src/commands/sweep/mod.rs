//! `kronmark solve` over ranges of consts, params and times.

mod report;

use super::solve::{answer, declared, options, refusal, with_measures};
use crate::arguments::{Command, ModelFile, Solve, Steps, Times};
use crate::failure::{Failure, Result};
use crate::output::{Fields, Out, Pending};
use crate::progress;
use kronmark_compiler::Compiled;
use kronmark_runtime::network::prelude::*;
use kronmark_runtime::network::{San, Solver};
use report::{Point, Report};
use serde_json::Value;

/// The intervals that a picture divides its time into.
const INTERVALS: f64 = 200.0;

type Range = (String, Steps);

/// The settings that are ranges. Of those for one name, the last holds.
pub fn ranges(file: &ModelFile) -> Result<Vec<Range>> {
    let mut ranges: Vec<Range> = Vec::new();
    for (name, text) in &file.set {
        ranges.retain(|range| range.0 != *name);
        let steps = Steps::parse(text).transpose();
        let steps = steps.map_err(|why| Failure::Misuse(format!("cannot set `{name}` to `{text}`: {why}")))?;
        ranges.extend(steps.map(|steps| (name.clone(), steps)));
    }
    Ok(ranges)
}

pub fn is_asked(arguments: &Solve) -> bool {
    arguments.csv || arguments.plot.is_some() || matches!(arguments.at, Some(Times::Range(_)))
}

/// A model at one point. It stays while only its params change, so that each solve builds on the last.
struct Loaded {
    compiled: Compiled,
    /// Properties bring their own.
    solving: Option<(San, Solver<San>)>,
}

impl Loaded {
    fn new(compiled: Compiled, arguments: &Solve) -> Result<Loaded> {
        let network = (!arguments.properties.are_asked()).then(|| with_measures(&compiled)).transpose()?;
        let solver = network.as_ref().map(|network| network.solver().with_options(options(arguments)));
        Ok(Loaded { compiled, solving: network.zip(solver) })
    }

    /// Whether all these settings are params, which now have their values.
    fn set<'a>(&mut self, mut settings: impl Iterator<Item = &'a (String, String)>) -> bool {
        self.solving.as_mut().is_some_and(|(network, _)| {
            settings.all(|(name, value)| value.parse().is_ok_and(|value| network.set(name, value).is_ok()))
        })
    }

    /// The fields at each time or, without times, at that of `--at` or in the long run.
    fn solve(&mut self, arguments: &Solve, times: Option<&[f64]>) -> Result<Vec<Fields>> {
        let Some((network, solver)) = &mut self.solving else {
            return Ok(vec![super::properties::solve(&self.compiled, options(arguments), true)?]);
        };
        let refuse = refusal(&self.compiled);
        let mut at = |time| answer(solver, network, arguments, time, true).map(|answer| answer.0).map_err(&refuse);
        match (times, &arguments.at) {
            (None, Some(Times::One(time))) => Ok(vec![at(Some(*time))?]),
            (None, _) => Ok(vec![at(None)?]),
            (Some(times), _) if arguments.until.is_some() => times.iter().map(|&time| at(Some(time))).collect(),
            (Some(times), _) => {
                let (definition, count) = (network.definition(), declared(network, arguments));
                let fields = |values: Vec<f64>| {
                    let names = definition.measures.iter().map(|measure| measure.name.clone()).take(count);
                    vec![("measures", Value::from_iter(names.zip(values)))]
                };
                let rows = solver.measures_at(network, times, arguments.accumulated).map_err(refuse)?;
                Ok(rows.into_iter().map(fields).collect())
            }
        }
    }

    /// Times from 0 to `end` for a smooth curve.
    fn times_up_to(&self, end: f64) -> Vec<f64> {
        let is_discrete = self.solving.as_ref().is_some_and(|solving| solving.0.definition().discrete);
        let time =
            |at: u32| Some(end * (f64::from(at) / INTERVALS)).map(|it| if is_discrete { it.floor() } else { it });
        let mut times: Vec<_> = (0..=INTERVALS as u32).filter_map(time).collect();
        times.dedup();
        times
    }
}

/// The settings at the point with this index. The first range varies fastest.
fn settings_at(ranges: &[Range], mut index: usize) -> Vec<(String, String)> {
    let setting = |(name, Steps(values)): &Range| {
        let at = index % values.len();
        index /= values.len();
        (name.clone(), values[at].clone())
    };
    ranges.iter().map(setting).collect()
}

pub fn run(command: &Command, arguments: &Solve, ranges: Vec<Range>, json: bool, out: &mut Out) -> Result<()> {
    let times = if let Some(Times::Range(steps)) = &arguments.at { Some(steps.numbers()) } else { None };
    let count = ranges.iter().fold(1, |count: usize, range| count.saturating_mul(range.1.0.len()));
    let has_range = !ranges.is_empty() || times.is_some();
    if count.saturating_mul(times.as_ref().map_or(1, Vec::len)) > Steps::MOST {
        return Err(Failure::Misuse(format!("these ranges have more than {} points together", Steps::MOST)));
    } else if (arguments.distribution || arguments.saving.checkpoint.is_some()) && has_range {
        return Err(Failure::Misuse("`--distribution` and `--checkpoint` are for one point, not a range".into()));
    } else if arguments.plot.is_some() && !has_range && arguments.at.is_none() {
        return Err(Failure::Misuse("`--plot` needs `--at`, or a range such as `--set rate=0.5..4:0.5`".into()));
    }
    let plot = arguments.plot.as_deref().map(Pending::check).transpose()?;
    let load = |settings: &[_]| Loaded::new(super::load(command, &arguments.model, settings)?, arguments);
    let mut last = settings_at(&ranges, 0);
    let mut loaded = load(&last).map_err(|failure| at_point(failure, &last))?;
    super::warn(&loaded.compiled);
    let mut report = Report::new(&arguments.model.path, arguments.accumulated);
    let mut outcome = (0..count).try_for_each(|index| {
        let settings = settings_at(&ranges, index);
        progress::label(if count > 1 { format!("point {} of {count}: ", index + 1) } else { String::new() });
        if index > 0 && !loaded.set(settings.iter().filter(|setting| !last.contains(setting))) {
            loaded.solving = None;
            loaded = load(&settings).map_err(|failure| at_point(failure, &settings))?;
        }
        if has_range || arguments.csv {
            let rows = loaded.solve(arguments, times.as_deref()).map_err(|failure| at_point(failure, &settings))?;
            report.points.extend(Point::all(&settings, times.as_deref(), rows));
        }
        last = settings;
        Ok(())
    });
    if let (Some(plot), Ok(())) = (plot, &outcome) {
        let picture = match arguments.at {
            Some(Times::One(end)) if !has_range => {
                let (times, mut curve) =
                    (loaded.times_up_to(end), Report::new(&arguments.model.path, arguments.accumulated));
                curve.points.extend(Point::all(&[], Some(&times), loaded.solve(arguments, Some(&times))?));
                curve.draw()
            }
            _ => report.draw(),
        };
        outcome = plot.write(picture.as_bytes());
    }
    // The points before one that fails may have taken hours.
    match report.points.is_empty() {
        true => outcome.and_then(|()| super::solve::solve(&loaded.compiled, arguments, json, out)),
        false => outcome.and(report.write(out, json, arguments.csv).map_err(Failure::from)),
    }
}

fn at_point(failure: Failure, settings: &[(String, String)]) -> Failure {
    let point: Vec<_> = settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
    match failure {
        Failure::Model(_) | Failure::Refused(_) if !point.is_empty() => {
            let message = failure.to_string();
            Failure::Refused(format!("{}\nnote: at {}", message.trim_start_matches("error: "), point.join(", ")))
        }
        failure => failure,
    }
}
