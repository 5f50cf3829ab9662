//! `kronmark train`.

use super::loaded::{Index, exact, with_numbers};
use crate::arguments::Train;
use crate::data::{Batch, Readable, open_share, refusal};
use crate::failure::{Failure, Result};
use crate::output::{Out, Pending, diagnose, one_line, significant, write_fields};
use crate::picture::{Chart, Series};
use crate::{progress, ranks};
use kronmark_compiler::{Compiled, Format, HmmModel, Model};
use kronmark_runtime::train::{Estimate, Options, Progress, TrainError};
use serde_json::{Value, json};
use std::ops::ControlFlow;

/// How many of a fit's notes are shown on standard error. The JSON has all.
const SHOWN_NOTES: usize = 20;

pub fn run<I: Index, S: Readable>(
    compiled: &Compiled,
    model: &HmmModel,
    arguments: &Train,
    json: bool,
    out: &mut Out,
) -> Result<()> {
    let (hmm, path) = (exact::<I, S>(model, &arguments.model.path)?, &arguments.output);
    let format = Format::of(path).filter(|format| matches!(format, Format::Km | Format::Json | Format::Hmmlearn));
    let format = format.ok_or_else(|| Failure::Misuse(format!("{} must end in `.km` or `.json`", path.display())))?;
    // It holds only some models, and that is better learnt before the work.
    if format == Format::Hmmlearn {
        compiled.convert(format)?;
    }
    let output = Pending::check(path)?;
    let plot = arguments.plot.as_deref().map(Pending::check).transpose()?;
    let ((mut reader, before), job) = (open_share::<S>(&arguments.data, model)?, ranks::job());
    let batch = Batch::of_all(&mut *reader)?;

    let progress = |progress: Progress| {
        progress::show(progress.done as u64, Some(progress.total as u64), || significant(progress.objective));
        ControlFlow::Continue(())
    };
    let defaults = Options::default();
    let options = Options {
        method: arguments.method.parse().map_err(|_| Failure::Misuse("there is no such method".into()))?,
        iterations: arguments.iterations.unwrap_or(defaults.iterations),
        tolerance: arguments.tolerance.unwrap_or(defaults.tolerance),
        pseudocount: arguments.pseudocount.unwrap_or(defaults.pseudocount),
        restarts: arguments.restarts.unwrap_or(defaults.restarts),
        seed: arguments.seed,
        progress: Some(&progress),
        communicator: job.as_deref(),
        ..defaults
    };
    let fit = hmm.train(&batch.sequences(), &options).map_err(|error| match error {
        TrainError::Data(mut error) => {
            // The rank that has the sequence knows where it is in the file.
            error.sequence = Some(error.sequence.unwrap_or(0).wrapping_sub(before));
            let is_own = error.sequence < Some(batch.origins.len());
            if is_own { refusal(reader.path(), error, &batch.origins) } else { Failure::Elsewhere }
        }
        error => Failure::Refused(error.to_string()),
    })?;

    let mut trained = compiled.clone();
    trained.model = Model::Hmm(with_numbers(model, fit.model.definition()));
    output.write(trained.convert(format)?.text.as_bytes())?;
    if let Some(plot) = plot {
        let subtitle =
            format!("{}: {}; log-likelihood {}", arguments.method, fit.status, significant(fit.log_likelihood));
        plot.write(draw(&format!("Training {}", model.name), &subtitle, &fit.history).as_bytes())?;
    }

    let (states, signals) =
        model.structure.as_ref().map_or((&model.states, &model.signals), |it| (&it.chains, &it.outputs));
    let state = |index| states.name(index);
    let signal = |index| {
        if model.structure.is_some() && signals.count() == 0 { "emissions".into() } else { signals.name(index) }
    };
    let notes: Vec<_> = fit.notes.iter().map(|note| note.describe(&state, &signal)).collect();
    notes.iter().take(SHOWN_NOTES).for_each(|note| diagnose(&format_args!("note: {}", one_line(note.clone()))));
    if notes.len() > SHOWN_NOTES {
        diagnose(&format_args!("note: `--json` lists {} more", notes.len() - SHOWN_NOTES));
    }
    let mut fields = vec![
        ("status", fit.status.to_string().into()),
        ("iterations", fit.iterations.into()),
        ("log_likelihood", fit.log_likelihood.into()),
        ("parameters", fit.criteria.parameters.into()),
        ("aic", fit.criteria.aic.into()),
        ("bic", fit.criteria.bic.into()),
    ];
    let estimates = fit.estimates().into_iter().map(|it| (it.parameter.describe(&state, &signal), estimate(&it, json)));
    fields.push(("estimates", Value::Object(estimates.collect())));
    if json {
        fields.extend([("history", fit.history.into()), ("notes", notes.into())]);
    }
    Ok(write_fields(out, json, &fields)?)
}

fn draw(title: &str, subtitle: &str, history: &[f64]) -> String {
    let points = history.iter().enumerate().map(|(update, &objective)| (update as f64, objective)).collect();
    let mut chart = Chart::new(title, subtitle);
    chart.panels("update", &[("objective".into(), vec![Series { name: String::new(), points }])]);
    chart.finish()
}

fn estimate(&Estimate { mean, low, high, r_hat, effective_draws, .. }: &Estimate, json: bool) -> Value {
    if json {
        return json!({ "mean": mean, "low": low, "high": high, "r_hat": r_hat, "effective_draws": effective_draws });
    }
    let mixing =
        r_hat.zip(effective_draws).map(|(r_hat, draws)| format!(", R-hat {r_hat:.3}, {draws:.0} effective draws"));
    let [mean, low, high] = [mean, low, high].map(significant);
    format!("{mean} ({low} to {high}){}", mixing.unwrap_or_default()).into()
}
