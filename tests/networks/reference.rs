//! Random networks, and their generators enumerated state by state in the plainest way.

use crate::models::Draft;
use kronmark::network::{Binary, Definition, Event, Expr, Move, Node, Part};
use rand::{Rng, RngExt};
use std::collections::btree_map::{BTreeMap, Entry};

/// For each reachable state, the rate to each other state.
pub type Generator = BTreeMap<Vec<u32>, BTreeMap<Vec<u32>, f64>>;

pub fn value(definition: &Definition, expr: Expr, state: &[u32]) -> f64 {
    let of = |expr| value(definition, expr, state);
    match definition.expressions.nodes[expr.0 as usize] {
        Node::Constant(value) => value,
        Node::Param(index) => definition.params[index].value,
        Node::State(automaton) => state[automaton].into(),
        Node::Table(automaton, ref values) => values[state[automaton] as usize],
        Node::Unary(operation, operand) => operation.apply(of(operand)),
        Node::Binary(operation, left, right) => operation.apply(of(left), of(right)),
        Node::If(condition, then, otherwise) => of(if of(condition) == 0.0 { otherwise } else { then }),
        Node::Index(index, ref list) => of(list[of(index) as usize]),
        Node::Measure(_) => unreachable!("only results read measures"),
    }
}

/// Where an event can take a state, and at what rates.
pub fn outcomes(definition: &Definition, event: &Event, state: &[u32]) -> Vec<(Vec<u32>, f64)> {
    let mut outcomes = vec![(state.to_vec(), value(definition, event.rate.expr, state))];
    for part in &event.parts {
        for (target, rate) in std::mem::take(&mut outcomes) {
            for step in part.moves.iter().filter(|step| step.from == state[part.automaton]) {
                let mut target = target.clone();
                target[part.automaton] = step.to;
                outcomes.push((target, rate * value(definition, step.probability.expr, state)));
            }
        }
    }
    outcomes.retain(|outcome| outcome.1 > 0.0);
    outcomes
}

pub fn enumerate(definition: &Definition) -> Generator {
    let mut generator = Generator::new();
    let mut pending = vec![definition.automata.iter().map(|automaton| automaton.start[0].0).collect::<Vec<_>>()];
    while let Some(state) = pending.pop() {
        if let Entry::Vacant(entry) = generator.entry(state.clone()) {
            let row = entry.insert(BTreeMap::new());
            for (target, rate) in definition.events.iter().flat_map(|event| outcomes(definition, event, &state)) {
                *row.entry(target).or_default() += rate;
            }
            row.remove(&state);
            pending.extend(row.keys().cloned());
        }
    }
    generator
}

/// A function that is never negative, and often 0.
fn function(draft: &mut Draft, rng: &mut impl Rng, depth: u32) -> Expr {
    use Binary::*;
    let automaton = rng.random_range(0..draft.0.automata.len());
    let count = draft.0.automata[automaton].states.count();
    let operand = |draft: &mut Draft, rng: &mut _| function(draft, rng, depth.saturating_sub(1));
    let node = match rng.random_range(0..if depth == 0 { 3 } else { 9 }) {
        0 => Node::Constant(f64::from(rng.random_range(1..16)) / 4.0),
        1 => Node::State(automaton),
        2 => Node::Table(automaton, (0..count).map(|_| rng.random_range(0..4).into()).collect()),
        3 => Node::If(operand(draft, rng), operand(draft, rng), operand(draft, rng)),
        4 => Node::Index(draft.state(automaton), (0..count).map(|_| operand(draft, rng)).collect()),
        5 => {
            let (left, right) = (operand(draft, rng), operand(draft, rng));
            Node::Unary(kronmark::network::Unary::Abs, draft.0.expressions.binary(Subtract, left, right))
        }
        _ => {
            let all =
                [Add, Add, Multiply, Min, Max, Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, And, Or];
            Node::Binary(all[rng.random_range(0..all.len())], operand(draft, rng), operand(draft, rng))
        }
    };
    draft.0.expressions.push(node)
}

fn part(draft: &mut Draft, rng: &mut impl Rng, automaton: usize) -> Part {
    let (count, mut moves) = (draft.0.automata[automaton].states.count() as u32, Vec::new());
    for from in 0..count {
        let probabilities = match rng.random_range(0..8) {
            0 | 1 => vec![],
            2 => vec![draft.number(0.25), draft.number(0.75)],
            3 => {
                let (weight, one) = (function(draft, rng, 1), draft.number(1.0));
                let whole = draft.0.expressions.binary(Binary::Add, weight, one);
                [weight, one].map(|share| draft.0.expressions.binary(Binary::Divide, share, whole)).into()
            }
            _ => vec![draft.number(1.0)],
        };
        moves.extend(probabilities.into_iter().map(|it| Move {
            from,
            to: rng.random_range(0..count),
            probability: it.into(),
        }));
    }
    Part { automaton, moves }
}

/// A sound network with local and synchronizing events, functional rates and routing, and two measures.
pub fn random_network(seed: u64) -> Definition {
    let rng = &mut kronmark::seeded(seed);
    let automata = rng.random_range(1..=6);
    let mut draft = Draft::new((0..automata).map(|_| rng.random_range(1..=6)));
    for automaton in &mut draft.0.automata {
        automaton.start = vec![(rng.random_range(0..automaton.states.count() as u32), 1.0)];
    }
    for index in 0..rng.random_range(1..=3 * automata) {
        let mut members: Vec<usize> = (0..rng.random_range(1..=3)).map(|_| rng.random_range(0..automata)).collect();
        members.sort_by_key(|member| (member + index) % automata);
        members.dedup();
        let parts = members.into_iter().map(|automaton| part(&mut draft, rng, automaton)).collect();
        let depth = rng.random_range(0..3);
        let rate = function(&mut draft, rng, depth).into();
        draft.0.events.push(Event { name: format!("e{index}"), rate, parts });
    }
    for name in ["first", "second"] {
        let measure = function(&mut draft, rng, 2);
        draft.0.add_measure(name, measure);
    }
    draft.0
}
