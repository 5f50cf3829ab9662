//! Finds the groups of automata that have nothing to do with each other, and makes a network of each.

use super::definition::{Definition, Event, Formula, MeasureKind};
use super::expression::{Expr, Node};
use crate::sorting::sort_distinct;
use alloc::vec;
use alloc::vec::Vec;

/// What a node reads, in place of an automaton or a part.
const NOTHING: usize = usize::MAX;
const SEVERAL: usize = usize::MAX - 1;

fn formulas(event: &mut Event, visit: &mut dyn FnMut(&mut Formula)) {
    visit(&mut event.rate);
    for part in &mut event.parts {
        part.moves.iter_mut().for_each(|step| visit(&mut step.probability));
    }
}

fn roots(event: &Event, visit: &mut dyn FnMut(usize)) {
    visit(event.rate.expr.0 as usize);
    for part in &event.parts {
        part.moves.iter().for_each(|step| visit(step.probability.expr.0 as usize));
    }
}

/// For each node: the one group that it reads, `NOTHING` or `SEVERAL`. `join` may make one group of two.
fn readings(
    nodes: &[Node],
    group: &dyn Fn(usize) -> usize,
    join: &mut dyn FnMut(usize, usize, usize) -> usize,
) -> Vec<usize> {
    let mut reads = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        let mut read = if let Node::State(at) | Node::Table(at, _) = *node { group(at) } else { NOTHING };
        for other in node.operands().map(|operand| reads[operand.0 as usize]) {
            read = if read == other || read.max(other) == NOTHING { read.min(other) } else { join(index, read, other) };
        }
        reads.push(read);
    }
    reads
}

/// For each automaton, the first one of its part.
fn leaders(definition: &Definition) -> Vec<usize> {
    let (nodes, mut leaders) = (&definition.expressions.nodes, Vec::from_iter(0..definition.automata.len()));
    let mut is_used = vec![false; nodes.len()];
    definition.events.iter().for_each(|event| roots(event, &mut |root| is_used[root] = true));
    for index in (0..nodes.len()).rev() {
        nodes[index].operands().for_each(|operand| is_used[operand.0 as usize] |= is_used[index]);
    }
    let mut join = |one: usize, other: usize| {
        let (low, high) = (leaders[one].min(leaders[other]), leaders[one].max(leaders[other]));
        if low != high {
            leaders.iter_mut().filter(|leader| **leader == high).for_each(|leader| *leader = low);
        }
        low
    };
    let reads =
        readings(nodes, &|it| it, &mut |node, one, other| if is_used[node] { join(one, other) } else { SEVERAL });
    for event in &definition.events {
        let first = event.parts[0].automaton;
        event.parts.iter().for_each(|part| _ = join(first, part.automaton));
        roots(event, &mut |root| _ = join(first, if reads[root] == NOTHING { first } else { reads[root] }));
    }
    leaders
}

/// A valid network's independent parts, each with the indices of its automata; none if it is all one.
///
/// A part's measures are the pieces of the whole's that read only it, so that its solver takes care of their digits.
pub(super) fn split(definition: &Definition) -> Vec<(Vec<usize>, Definition)> {
    let (leaders, nodes) = (leaders(definition), &definition.expressions.nodes);
    // An automaton that no event moves adds no states, so setting it apart would save nothing.
    let mut active = definition.events.iter().map(|event| leaders[event.parts[0].automaton]);
    let first = active.next();
    if !definition.joint_start.is_empty() || active.all(|leader| Some(leader) == first) {
        return Vec::new();
    }
    // For each automaton: its part, and its place in that.
    let (mut parts, mut homes) = (Vec::<(Vec<usize>, Definition)>::new(), Vec::<(usize, usize)>::new());
    for (automaton, &leader) in leaders.iter().enumerate() {
        if leader == automaton {
            let (params, discrete) = (definition.params.clone(), definition.discrete);
            parts.push((Vec::new(), Definition { params, discrete, ..Definition::default() }));
        }
        let part = homes.get(leader).map_or(parts.len() - 1, |home| home.0);
        homes.push((part, parts[part].0.len()));
        parts[part].0.push(automaton);
        parts[part].1.automata.push(definition.automata[automaton].clone());
    }
    for mut event in definition.events.iter().cloned() {
        let part = homes[event.parts[0].automaton].0;
        event.parts.iter_mut().for_each(|part| part.automaton = homes[part.automaton].1);
        parts[part].1.events.push(event);
    }
    let (reads, mut is_watched) =
        (readings(nodes, &|it| homes[it].0, &mut |_, _, _| SEVERAL), vec![false; nodes.len()]);
    for measure in definition.measures.iter().filter(|measure| measure.kind == MeasureKind::Expectation) {
        is_watched[measure.formula.expr.0 as usize] = true;
    }
    for (index, node) in nodes.iter().enumerate().rev() {
        match reads[index] {
            _ if !is_watched[index] => {}
            NOTHING => {}
            // A branch need not be finite where it is not taken.
            SEVERAL => (node.operands().take(if matches!(node, Node::Binary(..)) { 2 } else { 1 }))
                .for_each(|operand| is_watched[operand.0 as usize] = true),
            part => _ = parts[part].1.add_measure("", Expr(index as u32)),
        }
    }
    let mut takers = vec![NOTHING; nodes.len()];
    for (index, (_, part)) in parts.iter_mut().enumerate() {
        take_nodes(part, nodes, &homes, &mut |node| core::mem::replace(&mut takers[node], index) != index);
    }
    parts
}

/// Gives a part its own copies of the nodes that it refers to. `is_new` says yes only once for each.
fn take_nodes(part: &mut Definition, nodes: &[Node], homes: &[(usize, usize)], is_new: &mut dyn FnMut(usize) -> bool) {
    let (mut pending, mut needed) =
        (Vec::from_iter(part.measures.iter().map(|it| it.formula.expr.0 as usize)), Vec::new());
    part.events.iter().for_each(|event| roots(event, &mut |root| pending.push(root)));
    while let Some(index) = pending.pop() {
        if is_new(index) {
            needed.push(index as u32);
            nodes[index].operands().for_each(|operand| pending.push(operand.0 as usize));
        }
    }
    sort_distinct(&mut needed);
    let renumber = |expr: &mut Expr| expr.0 = needed.partition_point(|&index| index < expr.0) as u32;
    for &index in &needed {
        let mut node = nodes[index as usize].clone();
        match &mut node {
            Node::State(automaton) | Node::Table(automaton, _) => *automaton = homes[*automaton].1,
            Node::Unary(_, value) => renumber(value),
            Node::Binary(_, left, right) => [left, right].into_iter().for_each(renumber),
            Node::If(condition, then, otherwise) => [condition, then, otherwise].into_iter().for_each(renumber),
            Node::Index(index, list) => list.iter_mut().chain([index]).for_each(renumber),
            Node::Constant(_) | Node::Param(_) | Node::Measure(_) => {}
        }
        part.expressions.push(node);
    }
    part.events.iter_mut().for_each(|event| formulas(event, &mut |formula| renumber(&mut formula.expr)));
    part.measures.iter_mut().for_each(|measure| renumber(&mut measure.formula.expr));
}
