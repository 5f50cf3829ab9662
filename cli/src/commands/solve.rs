//! `kronmark solve` and `kronmark simulate`.

use super::checkpoint::is_interrupted;
use crate::arguments::{Simulate, Solve, SolveMethod, Times};
use crate::failure::{Failure, Result};
use crate::output::{Fields, Names, Out, Style, count, in_turn, joined, json_number, significant, write_fields};
use crate::{progress, ranks};
use kronmark_compiler::Compiled;
use kronmark_runtime::network::prelude::*;
use kronmark_runtime::network::{
    Definition, Error, Method, Options, Progress, Reach, San, Simulation, Solution, Solver, States,
};
use serde_json::{Map, Value, json};
use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Arc;

/// A model without measures reports its local states in their place, if it has no more than this.
const LOCAL_STATES: usize = 1000;

pub fn refusal(compiled: &Compiled) -> impl Fn(Error) -> Failure {
    |error| match error {
        Error::Fault(fault) => Failure::Refused(format!("{}: {fault}", compiled.locate(fault.origin))),
        Error::Argument(message) => Failure::Misuse(message),
        Error::Cancelled => Failure::Interrupted,
        error => Failure::Refused(error.to_string()),
    }
}

fn with_progress() -> Options {
    let observer = |progress: &Progress| {
        progress::show(progress.iterations, progress.total, || match progress.error {
            Some(error) => format!("{}, error {error:.1e}", progress.stage),
            None => progress.stage.to_owned(),
        });
        if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    Options { progress: Some(Arc::new(observer)), communicator: ranks::job(), ..Options::default() }
}

pub fn options(arguments: &Solve) -> Options {
    let mut options = with_progress();
    options.tolerance = arguments.tolerance.unwrap_or(options.tolerance);
    options.method = match arguments.method {
        SolveMethod::Auto => Method::Automatic,
        SolveMethod::Gth => Method::Gth,
        SolveMethod::Power => Method::Power,
        SolveMethod::Jacobi => Method::Jacobi,
        SolveMethod::GaussSeidel => Method::GaussSeidel,
        SolveMethod::Sor => Method::Sor(arguments.relaxation),
        SolveMethod::Anderson => Method::Anderson,
        SolveMethod::Bicgstab => Method::BiCgStab,
    };
    options
}

pub fn solve(compiled: &Compiled, arguments: &Solve, json: bool, out: &mut Out) -> Result<()> {
    if arguments.saving.checkpoint.is_some() && arguments.properties.are_asked() && compiled.properties.len() > 1 {
        return Err(Failure::Misuse("a checkpoint serves one question, so give each property a run of its own".into()));
    }
    let options = Options { checkpoint: arguments.saving.begin()?, ..options(arguments) };
    if arguments.properties.are_asked() {
        return Ok(write_fields(out, json, &super::properties::solve(compiled, options, json)?)?);
    }
    let network = compiled.to_network()?;
    let at = if let Some(Times::One(time)) = arguments.at { Some(time) } else { None };
    let answer = answer(&mut network.solver().with_options(options), &network, arguments, at, json);
    let (fields, solution) = answer.map_err(refusal(compiled))?;
    let is_wanted = |solution: &Solution<San>| {
        arguments.distribution
            || (declared(&network, arguments) == 0 && !json && solution.state_count() <= LOCAL_STATES as f64)
    };
    match solution.filter(is_wanted) {
        Some(solution) => write_with_distribution(out, json, &fields, &solution, &network.definition()),
        None => Ok(write_fields(out, json, &fields)?),
    }
}

/// The number of the model's own measures. The condition of `--until` comes after them.
pub fn declared(network: &San, arguments: &Solve) -> usize {
    network.definition().measures.len() - usize::from(arguments.until.is_some())
}

/// What there is to print for one time, or for the long run.
pub fn answer(
    solver: &mut Solver<San>,
    network: &San,
    arguments: &Solve,
    at: Option<f64>,
    json: bool,
) -> Result<(Fields, Option<Solution<San>>), Error> {
    let declared = declared(network, arguments);
    let solution = match at {
        Some(time) if arguments.accumulated => Some(solver.accumulated(network, time)),
        Some(time) => Some(solver.transient(network, time)),
        None => (arguments.until.is_none() || arguments.distribution).then(|| solver.steady_state(network)),
    };
    let solution = solution.transpose()?;
    let mut fields = Vec::new();
    if arguments.until.is_some() {
        let mean_time = solver.mean_time_until(network, declared)?;
        let probability = match at {
            Some(time) => solver.probability_of(network, Reach::goal(declared).by(time)),
            None if mean_time.is_finite() => Ok(1.0),
            None => solver.probability_of(network, Reach::goal(declared)),
        };
        fields.push(("mean_time", number(mean_time, json)));
        fields.push(("probability", number(probability?, json)));
    }
    let states = solution.as_ref().map(|solution| solution.state_count());
    fields.insert(0, ("states", states.or_else(|| network.check().reachable_states).map_or(Value::Null, count)));
    let Some(solution) = solution else { return Ok((fields, None)) };
    let quality = &solution.quality;
    fields.extend([("method", quality.method.to_string().into()), ("iterations", quality.iterations.into())]);
    for (key, value) in [("residual", quality.residual), ("error", quality.error)] {
        fields.push((key, if json { value.into() } else { format!("{value:.1e}").into() }));
    }
    let measures = solution.measures().take(declared).map(|(name, value)| (name.to_owned(), number(value, json)));
    fields.push(("measures", Value::Object(measures.collect())));
    Ok((fields, Some(solution)))
}

/// JSON has every digit, or `null` for what is not finite. A table has the digits that the solvers promise.
pub fn number(value: f64, json: bool) -> Value {
    if json { value.into() } else { significant(value).into() }
}

/// The distribution is written as it is read, since its text is far larger than the solution.
fn write_with_distribution(
    out: &mut Out,
    json: bool,
    fields: &[(&str, Value)],
    solution: &Solution<San>,
    definition: &Definition,
) -> Result<()> {
    let style = if json { Style::Json } else { Style::Tables };
    // JSON's quotes go around the whole state.
    let spell = |name: String| match style.spell(name) {
        quoted if json => quoted[1..quoted.len() - 1].to_owned(),
        name => name,
    };
    let names =
        |states: &States| Names::Known((0..states.count() as u32).map(|state| spell(states.name(state))).collect());
    let names = Vec::from_iter(definition.automata.iter().map(|automaton| names(&automaton.states)));
    let write_state = |out: &mut Out, state: &[u32]| {
        joined(out, names.iter().zip(state), ",", |out, (names, &local)| names.write(out, local))
    };
    if json {
        out.write_all(b"{")?;
        fields.iter().try_for_each(|(key, value)| write!(out, "\"{key}\":{value},"))?;
        out.write_all(b"\"distribution\":{")?;
    } else {
        write_fields(out, json, fields)?;
        writeln!(out, "\n{:<16}state", "probability")?;
    }
    let own = solution.probabilities().map_or(0, <[f64]>::len) as f64;
    let mut is_begun = ranks::job().is_some_and(|job| job.gather(own)[..job.rank()].iter().any(|&held| held > 0.0));
    in_turn(out, |out| {
        for (state, probability) in solution.distribution() {
            if json {
                out.write_all(if std::mem::replace(&mut is_begun, true) { b",\n\"" } else { b"\n\"" })?;
                write_state(out, &state)?;
                out.write_all(b"\":")?;
                json_number(out, probability)?;
            } else {
                write!(out, "{:<16}", significant(probability))?;
                write_state(out, &state)?;
                out.write_all(b"\n")?;
            }
        }
        Ok(())
    })?;
    Ok(out.write_all(if json { b"}}\n" } else { b"" })?)
}

pub fn simulate(compiled: &Compiled, arguments: &Simulate, json: bool, out: &mut Out) -> Result<()> {
    let (network, refuse) = (with_measures(compiled)?, refusal(compiled));
    let Simulate { time, runs, seed, confidence, .. } = *arguments;
    let warm_up = arguments.warm_up.unwrap_or((time / 10.0).floor());
    let simulation = Simulation { time, warm_up, runs, seed, confidence };
    let estimates = network.solver().with_options(with_progress()).simulate(&network, &simulation).map_err(&refuse)?;
    let measures = estimates.measures().map(|(name, estimate)| {
        let value = match json {
            true => json!({ "mean": estimate.mean, "half_width": estimate.half_width }),
            false => format!("{} ± {:.2e}", significant(estimate.mean), estimate.half_width).into(),
        };
        (name.to_owned(), value)
    });
    let fields = [
        ("runs", runs.into()),
        ("time", time.into()),
        ("warm_up", warm_up.into()),
        ("events", estimates.events.into()),
        ("confidence", confidence.into()),
        ("measures", Value::Object(measures.collect::<Map<_, _>>())),
    ];
    Ok(write_fields(out, json, &fields)?)
}

/// The model's network. If that has no measures, it gains one for each local state.
pub fn with_measures(compiled: &Compiled) -> Result<San> {
    let network = compiled.to_network()?;
    if !network.definition().measures.is_empty() {
        return Ok(network);
    }
    let mut definition = Definition::clone(&network.definition());
    if definition.automata.iter().map(|automaton| automaton.states.count()).sum::<usize>() > LOCAL_STATES {
        return Err(Failure::Refused("there is nothing to report\nhelp: declare a `measure`".into()));
    }
    for (index, automaton) in definition.automata.clone().iter().enumerate() {
        for state in 0..automaton.states.count() as u32 {
            let function = definition.expressions.is(index, state);
            definition.add_measure(&format!("{} == {}", automaton.name, automaton.states.name(state)), function);
        }
    }
    San::new(definition).map_err(refusal(compiled))
}
