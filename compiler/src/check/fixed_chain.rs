//! The reachable states of a large chain of plain numbers. A search of its graph is far quicker than the symbolic one
//! that a network needs, and its rows have been checked already.

use crate::evaluate::Graph;
use kronmark_runtime::network::{self, ClosedClass, Deadlocks, Report};

/// With fewer states, the full report is cheap.
const STATES: usize = 1000;

/// The states that each state leads to.
struct Neighbours {
    starts: Vec<usize>,
    states: Vec<u32>,
}

impl Neighbours {
    fn new(count: usize, moves: impl Iterator<Item = (u32, u32)> + Clone) -> Neighbours {
        let mut starts = vec![0; count + 1];
        moves.clone().for_each(|(from, _)| starts[from as usize] += 1);
        (0..count).for_each(|state| starts[state + 1] += starts[state]);
        let mut states = vec![0; starts[count]];
        for (from, to) in moves {
            starts[from as usize] -= 1;
            states[starts[from as usize]] = to;
        }
        Neighbours { starts, states }
    }

    fn of(&self, state: u32) -> &[u32] {
        &self.states[self.starts[state as usize]..self.starts[state as usize + 1]]
    }

    /// Whether each state can be reached from some of these.
    fn reach(&self, mut waiting: Vec<u32>) -> Vec<bool> {
        let mut is_reached = vec![false; self.starts.len() - 1];
        waiting.iter().for_each(|&state| is_reached[state as usize] = true);
        while let Some(state) = waiting.pop() {
            let is_new = |&&next: &&u32| !std::mem::replace(&mut is_reached[next as usize], true);
            waiting.extend(self.of(state).iter().filter(is_new));
        }
        is_reached
    }
}

/// There is no report for any other chain. This one leaves unknown the closed classes of a reducible chain.
pub(super) fn check(graph: &mut Graph, budget: u64) -> Option<Report> {
    let (automaton, mut moves) = (graph.definition.automata[0].clone(), Vec::new());
    let count = Some(automaton.states.count()).filter(|&count| count >= STATES)?;
    for event in &graph.definition.events {
        for step in &event.parts[0].moves {
            graph.as_constant(event.rate.expr).and(graph.as_constant(step.probability.expr))?;
            moves.extend((step.from != step.to).then_some((step.from, step.to)));
        }
    }
    let forward = Neighbours::new(count, moves.iter().copied());
    let is_reached = forward.reach(automaton.start.iter().map(|start| start.0).collect());
    let reached = Vec::from_iter((0..count as u32).filter(|&state| is_reached[state as usize]));

    let mut report = Report::default();
    (report.complete, report.product_states) = (true, count as f64);
    if graph.definition.claim.is_some() || !graph.definition.measures.is_empty() {
        // The same states, with no moves, have the same faults in those.
        let events = std::mem::take(&mut graph.definition.events);
        let mut still = graph.clone_finished();
        graph.definition.events = events;
        still.automata[0].start = reached.iter().map(|&state| (state, 1.0 / reached.len() as f64)).collect();
        still.discrete = false;
        let found = network::check(&still, budget);
        (report.complete, report.faults) = (found.complete, found.faults);
    }
    let (first, states) = (*reached.first()?, reached.len() as f64);
    let leads_to_first = Neighbours::new(count, moves.iter().map(|&(from, to)| (to, from))).reach(vec![first]);
    let is_irreducible =
        reached.iter().all(|&state| leads_to_first[state as usize]) && forward.reach(vec![first]) == is_reached;
    let stuck = Vec::from_iter(reached.iter().filter(|&&state| forward.of(state).is_empty()));
    (report.reachable_states, report.irreducible) = (Some(states), Some(is_irreducible));
    report.deadlocks =
        stuck.first().map(|&&state| Deadlocks { count: stuck.len() as f64, state: vec![state], path: None });
    report.closed_classes =
        (is_irreducible && stuck.is_empty()).then(|| vec![ClosedClass { states, example: vec![first] }]);
    Some(report)
}
