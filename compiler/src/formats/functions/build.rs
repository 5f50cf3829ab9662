//! Adds nodes to a graph, simplifying as it goes.

use super::is_truth;
use crate::evaluate::{Graph, apply};
use kronmark_runtime::network::{Binary, Expr, Node, Unary};

impl Graph {
    pub(in crate::formats) fn nodes(&self) -> &[Node] {
        &self.definition.expressions.nodes
    }

    /// Adds a node, or something simpler with its value. The operands of `And` and `Or` must be truth values.
    pub(in crate::formats) fn fold(&mut self, node: Node) -> Expr {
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

    pub(in crate::formats) fn operate(&mut self, operation: Binary, left: Expr, right: Expr) -> Expr {
        self.fold(Node::Binary(operation, left, right))
    }

    pub(in crate::formats) fn with_number(&mut self, operation: Binary, left: Expr, right: f64) -> Expr {
        let right = self.constant(right);
        self.operate(operation, left, right)
    }

    pub(in crate::formats) fn negation(&mut self, condition: Expr) -> Expr {
        self.fold(Node::Unary(Unary::Not, condition))
    }

    /// `value` where a condition holds, and 0 elsewhere.
    pub(in crate::formats) fn only_where(&mut self, condition: Expr, value: Expr) -> Expr {
        let zero = self.constant(0.0);
        self.fold(Node::If(condition, value, zero))
    }

    /// The sum, product, conjunction or disjunction of some terms, as a balanced tree.
    pub(in crate::formats) fn join(&mut self, operation: Binary, mut terms: Vec<Expr>) -> Expr {
        while terms.len() > 1 {
            let pair = |pair: &[Expr]| pair.get(1).map_or(pair[0], |&right| self.operate(operation, pair[0], right));
            terms = terms.chunks(2).map(pair).collect();
        }
        terms.pop().unwrap_or_else(|| self.constant(f64::from(matches!(operation, Binary::And | Binary::Multiply))))
    }

    /// A number for each state of an automaton.
    pub(in crate::formats) fn table(&mut self, automaton: usize, values: Vec<f64>) -> Expr {
        let is_flat = values.iter().all(|&value| value == values[0]);
        self.add(if is_flat { Node::Constant(values[0]) } else { Node::Table(automaton, values) })
    }
}
