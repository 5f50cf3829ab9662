//! Evaluates expressions in one global state at a time.

use super::definition::{Definition, Measure, MeasureKind};
use super::expression::{Expr, Node, position};
use alloc::vec;
use alloc::vec::Vec;

/// A generated network's functions as machine code. It gives `None` for an expression that it does not have.
pub type Compiled = fn(expr: Expr, state: &[u32], params: &[f64]) -> Option<f64>;

pub(super) struct Evaluator<'a> {
    nodes: &'a [Node],
    params: &'a [f64],
    compiled: Option<Compiled>,
    measures: &'a [f64],
    state: Vec<u32>,
    /// For each node, the visit in which it was last worked out, and its value then.
    known: Vec<(u64, f64)>,
    visit: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(definition: &'a Definition, params: &'a [f64], compiled: Option<Compiled>) -> Self {
        let (nodes, state) = (&definition.expressions.nodes, vec![0; definition.automata.len()]);
        Evaluator { nodes, params, compiled, measures: &[], state, known: vec![(0, 0.0); nodes.len()], visit: 1 }
    }

    pub fn enter(&mut self, state: &[u32]) {
        self.state.copy_from_slice(state);
        self.visit += 1;
    }

    pub fn value(&mut self, expr: Expr) -> f64 {
        if let Node::Constant(value) = self.nodes[expr.0 as usize] {
            return value;
        }
        let compiled = self.compiled.and_then(|function| function(expr, &self.state, self.params));
        compiled.unwrap_or_else(|| self.interpret(expr))
    }

    fn interpret(&mut self, expr: Expr) -> f64 {
        let index = expr.0 as usize;
        if self.known[index].0 == self.visit {
            return self.known[index].1;
        }
        let value = match self.nodes[index] {
            Node::Constant(value) => value,
            Node::Param(param) => self.params[param],
            Node::State(automaton) => f64::from(self.state[automaton]),
            Node::Table(automaton, ref values) => values[self.state[automaton] as usize],
            Node::Unary(operation, value) => operation.apply(self.interpret(value)),
            Node::Binary(operation, left, right) => operation.apply(self.interpret(left), self.interpret(right)),
            Node::If(condition, then, otherwise) => match self.interpret(condition) {
                0.0 => self.interpret(otherwise),
                condition if condition.is_nan() => condition,
                _ => self.interpret(then),
            },
            Node::Index(index, ref list) => {
                position(self.interpret(index), list.len()).map_or(f64::NAN, |at| self.interpret(list[at]))
            }
            Node::Measure(measure) => self.measures.get(measure).copied().unwrap_or(f64::NAN),
        };
        self.known[index] = (self.visit, value);
        value
    }
}

/// A value for every measure: the given ones for expectations, and those that follow from them for results.
pub(super) fn with_results(definition: &Definition, params: &[f64], expectations: &[f64]) -> Vec<f64> {
    let mut expectations = expectations.iter().copied();
    let is_result = |measure: &Measure| measure.kind == MeasureKind::Result;
    let value = |measure| if is_result(measure) { None } else { expectations.next() }.unwrap_or(f64::NAN);
    let given: Vec<f64> = definition.measures.iter().map(value).collect();
    if !definition.measures.iter().any(is_result) {
        return given;
    }
    let mut evaluator = Evaluator { measures: &given, ..Evaluator::new(definition, params, None) };
    let measures = definition.measures.iter().zip(&given);
    measures.map(|(it, &value)| if is_result(it) { evaluator.value(it.formula.expr) } else { value }).collect()
}
