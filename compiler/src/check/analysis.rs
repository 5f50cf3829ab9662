//! What takes the reachable states or a solver to check: faults with their witnesses, warnings, and `assert`.

use super::network::Lowering;
use super::{fixed_chain, wants_warnings};
use crate::diagnostics::{Failed, Outcome, Place, list_names};
use crate::evaluate::{Asked, Evaluator};
use crate::limits::Budget;
use crate::syntax::tree::{Expr, Header, ModelKind, Question};
use kronmark_runtime::network::{self, Deadlocks, Definition, Error, Measure, MeasureKind, Options, Report, San};
use std::collections::BTreeMap;

/// The most events that are shown of the way to a deadlock.
const SHOWN_STEPS: usize = 12;

/// There are no findings for a network that is already in error.
pub(super) fn analyze(
    evaluator: &mut Evaluator,
    lowering: &Lowering,
    header: &Header,
    budget: Budget,
) -> Option<Report> {
    let assertions = &lowering.body.assertions;
    // This first reading gathers the questions.
    let is_sound = assertions.iter().filter(|condition| holds(evaluator, condition).is_err()).count() == 0;
    if !is_sound || evaluator.report.has_errors() {
        return None;
    }
    let fixed = (header.kind == ModelKind::Chain).then(|| fixed_chain::check(&mut evaluator.graph, budget.checks));
    let findings = fixed.flatten().unwrap_or_else(|| network::check(&evaluator.graph.clone_finished(), budget.checks));
    for fault in &findings.faults {
        evaluator.report.error(lowering.places[fault.origin.0 as usize], &fault.message);
    }
    if header.kind == ModelKind::San && wants_warnings(header, evaluator.report) {
        warn_of_dead_events(evaluator, lowering, &findings.dead_events);
        if let Some(deadlocks) = &findings.deadlocks {
            evaluator.report.warn(header.place, describe_deadlocks(&evaluator.graph.definition, deadlocks));
        }
    }
    if findings.faults.is_empty() && answer(evaluator, lowering, budget).is_ok() {
        assertions.iter().for_each(|condition| judge(evaluator, condition));
    }
    Some(findings)
}

fn warn_of_dead_events(evaluator: &mut Evaluator, lowering: &Lowering, dead: &[usize]) {
    let (definition, named) = (&evaluator.graph.definition, &evaluator.network.events);
    for group in &named.groups {
        let members: Vec<_> = dead.iter().filter(|event| group.members().contains(event)).collect();
        if !members.is_empty() {
            let names = list_names(members.into_iter().map(|&event| named.name(event)));
            evaluator.report.warn(group.place, format!("{names} can never fire"));
        }
    }
    // A loop may well write a few moves that are never made, so only a line that is never used is suspect.
    let mut lines = BTreeMap::<Place, (usize, bool)>::new();
    let dead: std::collections::HashSet<_> = dead.iter().collect();
    for (index, event) in definition.events.iter().enumerate().skip(named.count) {
        let place = lowering.places[event.parts[0].moves[0].probability.origin.0 as usize];
        lines.entry(place).or_insert((index, true)).1 &= dead.contains(&index);
    }
    for (place, (first, _)) in lines.into_iter().filter(|line| line.1.1) {
        evaluator
            .report
            .warn(place, format!("{} can never fire", definition.describe_event(&definition.events[first])));
    }
}

pub(crate) fn describe_deadlocks(definition: &Definition, deadlocks: &Deadlocks) -> String {
    let mut message = format!("deadlock: there is no way out of the state {}", definition.describe(&deadlocks.state));
    if deadlocks.count > 1.0 {
        message += &format!(", which is one of {} such states", deadlocks.count);
    }
    match deadlocks.path.as_ref().map(|path| &path.steps[..]) {
        None => message,
        Some([]) => message + "; the network starts there",
        Some(steps) => {
            let events =
                steps.iter().take(SHOWN_STEPS).map(|step| definition.describe_event(&definition.events[step.0]));
            let more = steps.len().saturating_sub(SHOWN_STEPS);
            let events: Vec<_> = events.chain((more > 0).then(|| format!("{more} more"))).collect();
            format!("{message}; it is reached by {}", events.join(", then "))
        }
    }
}

/// Whether an assertion is true, given the answers so far. There is no telling if it is not a number.
fn holds(evaluator: &mut Evaluator, condition: &Expr) -> Outcome<Option<bool>> {
    let value = evaluator.value(condition)?;
    let term = evaluator.condition_of(&value, condition.place)?;
    let help = "write `steady(…)`, `at(TIME, …)` or `mean_time(…)` around a measure; a claim about every state is \
                `reachable = …;`";
    let value = evaluator.graph.default_of(term).ok_or_else(|| {
        evaluator.report.error_with_help(
            condition.place,
            "an `assert` cannot read the state or a measure directly",
            help,
        )
    })?;
    Ok((!value.is_nan()).then_some(value != 0.0))
}

fn judge(evaluator: &mut Evaluator, condition: &Expr) {
    let first = evaluator.network.asked.len();
    if let Ok(verdict @ (None | Some(false))) = holds(evaluator, condition) {
        let answers = evaluator.network.asked.iter().zip(&evaluator.network.answers).skip(first);
        let answers: Vec<_> = answers.take(8).map(|(asked, &answer)| describe_answer(asked, answer)).collect();
        let verdict = if verdict.is_some() { "is false" } else { "compares something that is not a number" };
        let details = if answers.is_empty() { String::new() } else { format!(": {}", answers.join("; ")) };
        evaluator.report.error(condition.place, format!("this assertion {verdict}{details}"));
    }
}

fn describe_answer(asked: &Asked, answer: f64) -> String {
    // The solvers promise eight digits.
    let answer = format!("{answer:.7e}").parse().unwrap_or(answer);
    match asked.question {
        Question::Steady => format!("the long-run value is {answer:?}"),
        Question::At => format!("the value at time {} is {answer:?}", asked.time),
        Question::MeanTime => format!("the mean time is {answer:?}"),
    }
}

/// Solves for each question that was asked, and readies the evaluator to read the assertions again.
fn answer(evaluator: &mut Evaluator, lowering: &Lowering, budget: Budget) -> Outcome<()> {
    let asked = std::mem::take(&mut evaluator.network.asked);
    let declared = evaluator.graph.definition.measures.len();
    for question in &asked {
        let is_result = evaluator.graph.facts(question.subject).reads_measure;
        let kind = if is_result { MeasureKind::Result } else { MeasureKind::Expectation };
        let measure = Measure { name: "assert".into(), kind, formula: question.subject.into() };
        evaluator.graph.definition.measures.push(measure);
    }
    let answers = match asked.is_empty() {
        true => Ok(Vec::new()),
        false => solve(evaluator.graph.clone_finished(), &asked, declared, budget),
    };
    evaluator.graph.definition.measures.truncate(declared);
    evaluator.network.answers = answers.map_err(|(index, error)| -> Failed {
        let (report, place) = (&mut *evaluator.report, asked[index].place);
        match error {
            Error::OverBudget => {
                report.error_with_help(place, "solving this passes the budget of the build", budget.advice)
            }
            Error::Fault(fault) if fault.origin.0 > 0 => {
                report.error(lowering.places[fault.origin.0 as usize], fault.message)
            }
            error => report.error(place, format!("this cannot be solved: {error}")),
        }
    })?;
    Ok(())
}

/// The answers, or the first question that has none. The questions' subjects are the measures from `first` on.
fn solve(definition: Definition, asked: &[Asked], first: usize, budget: Budget) -> Result<Vec<f64>, (usize, Error)> {
    let network = San::new(definition).map_err(|error| (0, error))?;
    let mut solver = network.solver().with_options(Options { budget: budget.assertions, ..Options::default() });
    let mut solutions = BTreeMap::new();
    let mut answer = |question: &Asked, measure: usize| {
        let time = match question.question {
            Question::MeanTime => return solver.mean_time_until(&network, measure),
            Question::Steady => None,
            Question::At => Some(question.time),
        };
        let key = time.map(f64::to_bits);
        if let std::collections::btree_map::Entry::Vacant(vacant) = solutions.entry(key) {
            let solution =
                if let Some(time) = time { solver.transient(&network, time) } else { solver.steady_state(&network) }?;
            vacant.insert(solution.measures().map(|measure| measure.1).collect::<Vec<_>>());
        }
        Ok(solutions[&key][measure])
    };
    asked
        .iter()
        .enumerate()
        .map(|(index, question)| answer(question, first + index).map_err(|error| (index, error)))
        .collect()
}
