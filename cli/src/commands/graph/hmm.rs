//! An HMM as a diagram, with each state's emissions under its name.

use super::{Room, counted};
use crate::failure::Result;
use crate::picture::{Detail, Diagram, Label, Panel, State, brief, shorten};
use kronmark_compiler::{HmmModel, Set};
use kronmark_runtime::model::{Distribution, Row, Spread};

/// The most signals, or parts of a mixture, under one name.
const DETAILS: usize = 6;

/// Among more states than this, a probability that all the rest of a row share is a line of text and not arrows.
const FEW: usize = 6;

pub fn diagram(model: &HmmModel, least: f64, room: &mut Room) -> Result<Diagram> {
    let (definition, count) = (&model.definition, model.states.count());
    room.take_states(&model.name, count)?;
    let mut panel = Panel::default();
    for (from, row) in definition.transitions.iter().enumerate() {
        let details = match definition.distributions.get(from) {
            _ if definition.silent.contains(&(from as u32)) => vec![Detail("silent".into(), None)],
            Some(distribution) => distribution_details(distribution),
            None => signal_details(&definition.emissions[from], &model.signals),
        };
        let is_end = definition.end.as_ref().is_some_and(|end| end.contains(&(from as u32)));
        let state = State { name: model.states.name(from), start: definition.start.get(from), is_end, details };
        add_state(&mut panel, state, (row, count), least, room)?;
    }
    let subtitle = format!("hidden Markov model, {}", counted(count, "state", "states"));
    Ok(Diagram { title: model.name.clone(), subtitle, panels: vec![panel], notes: Vec::new() })
}

/// Adds the next state, with its row of transitions to so many states.
pub fn add_state(
    panel: &mut Panel,
    mut state: State,
    (row, count): (&Row, usize),
    least: f64,
    room: &mut Room,
) -> Result<()> {
    let listed: Vec<_> = if count <= FEW { row.positive(count).collect() } else { row.entries.clone() };
    if count > FEW && row.fill > 0.0 && listed.len() < count {
        state.details.push(Detail(format!("to each other state: {}", brief(row.fill)), None));
    }
    for (to, probability) in listed.into_iter().filter(|entry| entry.1 > 0.0 && entry.1 >= least) {
        room.take_move()?;
        let label = Label { text: brief(probability), colour: None, probability: Some(probability) };
        panel.moves.insert((panel.states.len(), to as usize), vec![label]);
    }
    panel.states.push(state);
    Ok(())
}

/// All of a few signals, or the most probable of many.
fn signal_details(row: &Row, signals: &Set) -> Vec<Detail> {
    let mut entries: Vec<_> = row.values(signals.count()).enumerate().filter(|entry| entry.1 > 0.0).collect();
    let mut rest = None;
    if entries.len() > DETAILS {
        entries.sort_by(|a, b| b.1.total_cmp(&a.1));
        let others = entries.split_off(DETAILS - 1);
        rest = Some(Detail(format!("{} others", others.len()), Some(others.iter().map(|entry| entry.1).sum())));
    }
    let name = |signal: usize| Some(signals.name(signal)).filter(|name| name != " ").unwrap_or_else(|| "␣".into());
    entries.into_iter().map(|(signal, share)| Detail(shorten(&name(signal), 24), Some(share))).chain(rest).collect()
}

fn list(values: impl ExactSizeIterator<Item = f64>) -> String {
    let count = values.len();
    let shown = values.take(4).map(brief).collect::<Vec<_>>().join(", ");
    if count == 1 { shown } else { format!("[{shown}{}]", if count > 4 { ", …" } else { "" }) }
}

/// A family's name and its parameters.
fn describe(distribution: &Distribution) -> (&'static str, Vec<String>) {
    match distribution {
        Distribution::Normal { mean, spread } => {
            let name = if let Spread::Covariance(_) = spread { "normal, correlated" } else { "normal" };
            let deviations = list((0..mean.len()).map(|at| spread.covariance(at, at).sqrt()));
            (name, vec![format!("mean {}", list(mean.iter().copied())), format!("sd {deviations}")])
        }
        Distribution::Poisson { mean } => ("Poisson", vec![format!("mean {}", brief(*mean))]),
        Distribution::Exponential { rate } => ("exponential", vec![format!("rate {}", brief(*rate))]),
        Distribution::Dirichlet { alpha } => ("Dirichlet", vec![format!("alpha {}", list(alpha.iter().copied()))]),
        _ => ("a distribution", Vec::new()),
    }
}

fn distribution_details(distribution: &Distribution) -> Vec<Detail> {
    let Distribution::Mixture(parts) = distribution else {
        let (name, parameters) = describe(distribution);
        return [name.to_owned()].into_iter().chain(parameters).map(|text| Detail(text, None)).collect();
    };
    let part = |(weight, part): &(f64, Distribution)| {
        let (name, parameters) = describe(part);
        Detail(format!("{name}, {}", parameters.join(", ")), Some(*weight))
    };
    let more = (parts.len() > DETAILS).then(|| Detail(format!("and {} more", parts.len() - DETAILS), None));
    parts.iter().take(DETAILS).map(part).chain(more).collect()
}
