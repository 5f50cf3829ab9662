//! A network's moves by automaton, as files list them.

use kronmark_runtime::network::{Definition, Event, Expr, Node};
use std::ops::RangeInclusive;

/// What makes a move happen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    /// The move is an event of its own, with this rate.
    Rate(Expr),
    /// The index of an event, and the routing probability unless it is 1.
    Event(usize, Option<Expr>),
}

/// Moves from neighbouring states that are alike but for where they start.
pub(super) struct Run {
    pub from: RangeInclusive<u32>,
    pub step: i64,
    pub cause: Cause,
}

impl Run {
    pub fn moves(&self) -> impl Iterator<Item = (usize, usize)> {
        self.from.clone().map(|from| (from as usize, (i64::from(from) + self.step) as usize))
    }
}

pub(super) struct Moves<'a> {
    /// Those that need a name and can fire.
    pub events: Vec<&'a Event>,
    /// For each automaton.
    pub runs: Vec<Vec<Run>>,
}

impl<'a> Moves<'a> {
    pub fn new(definition: &'a Definition) -> Self {
        let (mut events, mut all) = (Vec::new(), vec![Vec::new(); definition.automata.len()]);
        let unless_one =
            |expr: Expr| (definition.expressions.nodes[expr.0 as usize] != Node::Constant(1.0)).then_some(expr);
        for event in definition.events.iter().filter(|event| event.parts.iter().all(|part| !part.moves.is_empty())) {
            let is_plain = event.name.is_empty()
                && matches!(&event.parts[..], [only] if only.moves.iter().all(|it| unless_one(it.probability.expr).is_none()));
            for (part, step) in event.parts.iter().flat_map(|part| part.moves.iter().map(move |step| (part, step))) {
                let cause = if is_plain {
                    Cause::Rate(event.rate.expr)
                } else {
                    Cause::Event(events.len(), unless_one(step.probability.expr))
                };
                all[part.automaton].push((cause, i64::from(step.to) - i64::from(step.from), step.from));
            }
            events.extend((!is_plain).then_some(event));
        }
        let runs = all.into_iter().map(|mut moves| {
            moves.sort_unstable();
            let runs = moves.chunk_by(|a, b| (a.0, a.1, a.2 + 1) == *b);
            let mut runs: Vec<_> = runs
                .map(|run| Run { from: run[0].2..=run[run.len() - 1].2, step: run[0].1, cause: run[0].0 })
                .collect();
            runs.sort_by_key(|run| *run.from.start());
            runs
        });
        Moves { events, runs: runs.collect() }
    }
}

pub(super) fn event_name(event: &Event) -> &str {
    if event.name.is_empty() { "event" } else { &event.name }
}
