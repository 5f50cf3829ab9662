//! Evaluates a function, in one state or in all.

use super::{is_truth, parts};
use crate::evaluate::{apply, relink};
use kronmark_runtime::network::{Expr, Node};

/// The most pairs of values that are tried in finding all those of one operation.
const PAIRS: usize = 1 << 22;

/// One function, ready to be evaluated many times.
pub(in crate::formats) struct Program {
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
