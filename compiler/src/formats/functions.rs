//! Building, simplifying and evaluating the nodes of a network's functions. Nothing here recurses.

use crate::diagnostics::{Failed, Place, Report};
use crate::evaluate::{Graph, apply, automaton_of, relink};
use crate::limits::{EVALUATION_DEPTH, FUNCTION_DEPTH};
use kronmark_runtime::network::{Binary, Expr, Node, Unary};
use std::collections::BTreeSet;

/// The most pairs of values that are tried in finding all those of one operation.
const PAIRS: usize = 1 << 22;

impl Graph {
    pub(super) fn nodes(&self) -> &[Node] {
        &self.definition.expressions.nodes
    }

    /// Adds a node, or something simpler with its value. The operands of `And` and `Or` must be truth values.
    pub(super) fn fold(&mut self, node: Node) -> Expr {
        let known = |expr| self.as_constant(expr);
        if node.operands().next().is_some() && node.operands().all(|operand| known(operand).is_some()) {
            return self.constant(apply(&node, |expr| known(expr).unwrap_or_default()));
        }
        match node {
            Node::If(test, then, _) if known(test).is_some_and(|value| value.abs() > 0.0) => then,
            Node::If(test, then, otherwise) if known(test) == Some(0.0) || then == otherwise => otherwise,
            Node::If(test, then, otherwise)
                if (known(then), known(otherwise)) == (Some(1.0), Some(0.0))
                    && is_truth(&self.nodes()[test.0 as usize]) =>
            {
                test
            }
            Node::Binary(operation @ (Binary::And | Binary::Or), left, right) => {
                let decisive = Some(f64::from(operation == Binary::Or));
                match (known(left), known(right)) {
                    (None, None) => self.add(node),
                    (Some(_), _) if known(left) == decisive => left,
                    (Some(_), _) => right,
                    _ if known(right) == decisive => right,
                    _ => left,
                }
            }
            Node::Binary(operation, left, right) => self.binary(operation, left, right),
            _ => self.add(node),
        }
    }

    pub(super) fn operate(&mut self, operation: Binary, left: Expr, right: Expr) -> Expr {
        self.fold(Node::Binary(operation, left, right))
    }

    pub(super) fn with_number(&mut self, operation: Binary, left: Expr, right: f64) -> Expr {
        let right = self.constant(right);
        self.operate(operation, left, right)
    }

    pub(super) fn negation(&mut self, condition: Expr) -> Expr {
        self.fold(Node::Unary(Unary::Not, condition))
    }

    /// `value` where a condition holds, and 0 elsewhere.
    pub(super) fn only_where(&mut self, condition: Expr, value: Expr) -> Expr {
        let zero = self.constant(0.0);
        self.fold(Node::If(condition, value, zero))
    }

    /// The sum, product, conjunction or disjunction of some terms, as a balanced tree.
    pub(super) fn join(&mut self, operation: Binary, mut terms: Vec<Expr>) -> Expr {
        while terms.len() > 1 {
            let pair = |pair: &[Expr]| pair.get(1).map_or(pair[0], |&right| self.operate(operation, pair[0], right));
            terms = terms.chunks(2).map(pair).collect();
        }
        terms.pop().unwrap_or_else(|| self.constant(f64::from(matches!(operation, Binary::And | Binary::Multiply))))
    }

    /// A number for each state of an automaton.
    pub(super) fn table(&mut self, automaton: usize, values: Vec<f64>) -> Expr {
        let is_flat = values.iter().all(|&value| value == values[0]);
        self.add(if is_flat { Node::Constant(values[0]) } else { Node::Table(automaton, values) })
    }
}

/// The nodes that `root` is made of, operands first, without looking inside those that are `closed`.
pub(super) fn parts(nodes: &[Node], root: Expr, mut closed: impl FnMut(Expr) -> bool) -> Vec<Expr> {
    let (mut waiting, mut found) = (BTreeSet::from([root]), Vec::new());
    while let Some(expr) = waiting.pop_last() {
        found.push(expr);
        if !closed(expr) {
            waiting.extend(nodes[expr.0 as usize].operands());
        }
    }
    found.reverse();
    found
}

/// The conditions that `&&` joins into this one.
pub(super) fn conjuncts(nodes: &[Node], condition: Expr) -> Vec<Expr> {
    let is_single = |expr: Expr| !matches!(nodes[expr.0 as usize], Node::Binary(Binary::And, ..));
    parts(nodes, condition, is_single).into_iter().filter(|&expr| is_single(expr)).collect()
}

/// The index in a `State` or a `Table`.
pub(super) fn automaton_at(nodes: &[Node], expr: Expr) -> Option<usize> {
    automaton_of(&nodes[expr.0 as usize])
}

/// Which automata a node reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reads {
    Nothing,
    One(usize),
    Several,
}

/// Extends `known` to all the nodes. `owner` gives the automaton of the index in a `State` or a `Table`.
pub(super) fn find_reads(nodes: &[Node], known: &mut Vec<Reads>, owner: impl Fn(usize) -> usize) {
    for node in &nodes[known.len()..] {
        let own = automaton_of(node).map_or(Reads::Nothing, |at| Reads::One(owner(at)));
        let both = |all, next| match (all, next) {
            (Reads::Nothing, only) | (only, Reads::Nothing) => only,
            _ if all == next => all,
            _ => Reads::Several,
        };
        known.push(node.operands().map(|operand| known[operand.0 as usize]).fold(own, both));
    }
}

/// One function, ready to be evaluated many times.
pub(super) struct Program {
    /// A `Param` or a `Table` reads the input with its index.
    steps: Vec<Node>,
    values: Vec<f64>,
}

impl Program {
    /// `input` says which nodes are given to `run`, and at which index. A `Table` is given its state.
    pub fn new(nodes: &[Node], root: Expr, input: impl Fn(Expr) -> Option<usize>) -> Program {
        let order = parts(nodes, root, |expr| input(expr).is_some());
        let position = |expr| Expr(order.partition_point(|&other| other < expr) as u32);
        let step = |&expr: &Expr| match (input(expr), &nodes[expr.0 as usize]) {
            (Some(index), Node::Table(_, values)) => Node::Table(index, values.clone()),
            (Some(index), _) => Node::Param(index),
            (None, node) => relink(node.clone(), position),
        };
        Program { steps: order.iter().map(step).collect(), values: vec![0.0; order.len()] }
    }

    pub fn cost(&self) -> usize {
        self.steps.len()
    }

    /// An input past the end is unknown, which is NaN.
    pub fn run(&mut self, inputs: &[f64]) -> f64 {
        for (at, step) in self.steps.iter().enumerate() {
            self.values[at] = match *step {
                Node::Param(index) => inputs.get(index).copied().unwrap_or(f64::NAN),
                Node::Table(index, ref values) => values[inputs[index] as usize],
                _ => apply(step, |expr| self.values[expr.0 as usize]),
            };
        }
        self.values[self.steps.len() - 1]
    }

    /// Every value that it may have, and perhaps more, given those of each input. `None` if there are too many.
    pub fn possible_values(&self, input: impl Fn(usize) -> Option<Vec<f64>>) -> Option<Vec<f64>> {
        let mut sets: Vec<Option<Vec<f64>>> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let of = |expr: Expr| sets[expr.0 as usize].as_deref();
            let set = match *step {
                Node::Constant(value) => Some(vec![value]),
                Node::Param(index) => input(index),
                Node::Table(index, ref values) => {
                    input(index).map(|states| states.iter().map(|&state| values[state as usize]).collect())
                }
                Node::Unary(operation, value) => {
                    of(value).map(|set| set.iter().map(|&it| operation.apply(it)).collect())
                }
                Node::Binary(operation, left, right) => match of(left).zip(of(right)) {
                    Some((left, right)) if left.len() * right.len() <= PAIRS => {
                        Some(left.iter().flat_map(|&a| right.iter().map(move |&b| operation.apply(a, b))).collect())
                    }
                    _ => is_truth(step).then(|| vec![0.0, 1.0]),
                },
                Node::If(_, then, otherwise) => of(then).zip(of(otherwise)).map(|(a, b)| [a, b].concat()),
                _ => None,
            };
            sets.push(set.map(|mut set| {
                set.sort_unstable_by(f64::total_cmp);
                set.dedup_by(|a, b| a == b || (a.is_nan() && b.is_nan()));
                set
            }));
        }
        sets.pop()?
    }
}

/// Whether a node is a comparison or a logical operation.
pub(super) fn is_truth(node: &Node) -> bool {
    use Binary::{And, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, Or};
    matches!(
        node,
        Node::Unary(Unary::Not, _)
            | Node::Binary(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | And | Or, ..)
    )
}

/// How deeply each node of a graph nests, which the solvers need bounded.
#[derive(Default)]
pub(super) struct Depths(Vec<usize>);

impl Depths {
    pub fn of(&mut self, nodes: &[Node], expr: Expr) -> usize {
        for node in &nodes[self.0.len()..] {
            self.0.push(1 + node.operands().map(|operand| self.0[operand.0 as usize]).max().unwrap_or(0));
        }
        self.0[expr.0 as usize]
    }
}

pub(super) fn too_deep(report: &mut Report, place: Place) -> Failed {
    let limits = format!("{EVALUATION_DEPTH} levels of definitions, or of {FUNCTION_DEPTH} operations in a row");
    report.error(place, format!("with its definitions expanded, this expression passes the limit of {limits}"))
}
