//! The states that a PEPS model starts in: those of its `reachability`, all alike.

use crate::evaluate::Graph;
use crate::formats::functions::{Program, Reads, automaton_at, conjuncts, find_reads};
use crate::formats::notes::set_start;
use kronmark_runtime::network::Expr;

/// The most global states that a start lists one by one.
pub(super) const LISTED: usize = 1024;

/// The operations that a search for them may take.
const WORK: usize = 5_000_000;

pub(super) enum Start {
    Whole,
    /// There are too many to list, so only the first is taken.
    First,
    Empty,
    NotFound,
}

pub(super) fn start_where(graph: &mut Graph, condition: Expr) -> Start {
    let (nodes, mut reads) = (graph.nodes(), Vec::new());
    find_reads(nodes, &mut reads, |automaton| automaton);
    let automata = graph.definition.automata.iter();
    let mut allowed: Vec<Vec<f64>> =
        automata.map(|it| (0..it.states.count()).map(|state| state as f64).collect()).collect();
    let mut is_product = true;
    for part in conjuncts(nodes, condition) {
        let mut program = Program::new(nodes, part, |expr| automaton_at(nodes, expr).map(|_| 0));
        match reads[part.0 as usize] {
            Reads::One(automaton) => allowed[automaton].retain(|&state| program.run(&[state]) == 1.0),
            Reads::Nothing if program.run(&[]) != 1.0 => return Start::Empty,
            Reads::Nothing => {}
            Reads::Several => is_product = false,
        }
    }
    if allowed.iter().any(Vec::is_empty) {
        return Start::Empty;
    } else if is_product {
        for (automaton, states) in graph.definition.automata.iter_mut().zip(allowed) {
            automaton.start = states.iter().map(|&state| (state as u32, 1.0 / states.len() as f64)).collect();
        }
        return Start::Whole;
    }
    let (mut found, is_complete) = search(&Program::new(nodes, condition, |expr| automaton_at(nodes, expr)), &allowed);
    if found.is_empty() {
        return if is_complete { Start::Empty } else { Start::NotFound };
    }
    found.truncate(if is_complete { LISTED } else { 1 });
    let share = 1.0 / found.len() as f64;
    set_start(&mut graph.definition, found.into_iter().map(|state| (state, share)).collect());
    if is_complete { Start::Whole } else { Start::First }
}

/// Fixes one automaton after another for as long as the condition can still hold. It says whether it found all.
fn search(condition: &Program, allowed: &[Vec<f64>]) -> (Vec<Vec<u32>>, bool) {
    let (mut found, mut chosen) = (Vec::new(), vec![0]);
    let cost = condition.cost() + allowed.iter().map(Vec::len).sum::<usize>() / 8;
    for _ in 0..(WORK / cost).max(4 * allowed.len()) {
        let values =
            |at: usize| Some(chosen.get(at).map_or_else(|| allowed[at].clone(), |&nth: &usize| vec![allowed[at][nth]]));
        let may_hold = condition.possible_values(values).is_none_or(|values| values.contains(&1.0));
        if may_hold && chosen.len() < allowed.len() {
            chosen.push(0);
            continue;
        } else if may_hold {
            found.push(chosen.iter().zip(allowed).map(|(&nth, states)| states[nth] as u32).collect());
        }
        while chosen.last().is_some_and(|&nth| nth + 1 == allowed[chosen.len() - 1].len()) {
            chosen.pop();
        }
        match chosen.last_mut() {
            _ if found.len() > LISTED => break,
            Some(nth) => *nth += 1,
            None => return (found, true),
        }
    }
    (found, false)
}
