//! How the rows of a section depend on the chains.
//!
//! The section is evaluated once with the states left open. That shows a few whole numbers, such as a count or a weighted
//! sum, that all its rows are functions of. Contexts that agree on those share a row, which is worked out only once.

use super::{Evaluator, Graph, Value, apply, automaton_of};
use crate::diagnostics::Outcome;
use crate::syntax::tree::{self, Arm, Choice, Key, Node, Row, RowKind, Slot};
use kronmark_runtime::network::{Binary, Expr, Node as Operation, Unary};
use std::cell::Cell;
use std::collections::BTreeSet;

/// A section's expressions with the states left open.
pub(crate) struct Dependence {
    graph: Graph,
    /// Those that read some state.
    roots: Vec<Expr>,
    /// Whether an arm that may be taken names a state.
    pub names_a_state: bool,
}

/// Works out the numbers that decide a context's row.
pub(crate) struct Keys {
    operations: Vec<Operation>,
    values: Vec<f64>,
    /// For each place among the chains that are read, the nodes that read that one or a later one, in order.
    stale: Vec<Vec<usize>>,
    keys: Vec<usize>,
}

impl Evaluator<'_> {
    /// `None` if something needs a definite state, such as the end of a loop, or is in error.
    fn open(&mut self, visit: impl FnOnce(&mut Self, &mut Vec<Expr>) -> Outcome<()>) -> Option<Dependence> {
        let (report, context, mut roots) = (std::mem::take(self.report), self.context.take(), Vec::new());
        let mut graph = Graph::default();
        graph.definition.automata = std::mem::take(&mut self.graph.definition.automata);
        self.graph = graph;
        self.forget_lets();
        let outcome = visit(self, &mut roots);
        self.forget_lets();
        // A limit that was passed on the way is reported by the evaluation that follows.
        (*self.report, self.context, self.has_given_up) = (report, context, false);
        let mut graph = std::mem::take(&mut self.graph);
        self.graph.definition.automata = std::mem::take(&mut graph.definition.automata);
        outcome.ok().map(|()| Dependence { graph, roots, names_a_state: false })
    }

    pub fn dependence(&mut self, arms: &[Node<Arm>]) -> Option<Dependence> {
        let names_a_state = Cell::new(false);
        let found = self.open(|this, roots| {
            this.open_nodes(arms, roots, &|this, arm, roots| {
                names_a_state.set(names_a_state.get() || matches!(arm.state, Slot::Given(_)));
                this.open_slot(&arm.state, roots)?;
                this.open_row(&arm.row, roots)
            })
        })?;
        Some(Dependence { names_a_state: names_a_state.get(), ..found })
    }

    /// The same for one expression.
    pub fn dependence_of(&mut self, expr: &tree::Expr) -> Option<Dependence> {
        self.open(|this, roots| this.open_expr(expr, roots).map(drop))
    }

    fn open_value(&mut self, value: &Value, roots: &mut Vec<Expr>) {
        match value {
            Value::Term(term) => roots.push(term.expr),
            &Value::Current(chain) => roots.push(self.graph.add(Operation::State(chain))),
            Value::List(items, shape) if !shape.is_known => items.iter().for_each(|item| self.open_value(item, roots)),
            _ => {}
        }
    }

    fn open_expr(&mut self, expr: &tree::Expr, roots: &mut Vec<Expr>) -> Outcome<Value> {
        self.value(expr).inspect(|value| self.open_value(value, roots))
    }

    fn open_slot(&mut self, slot: &Slot, roots: &mut Vec<Expr>) -> Outcome<()> {
        if let Slot::Given(expr) = slot { self.open_expr(expr, roots).map(drop) } else { Ok(()) }
    }

    /// Visits each branch that some state may take.
    fn open_choice<T>(&mut self, choice: &Choice<T>, roots: &mut Vec<Expr>, visit: Visit<'_, Self, T>) -> Outcome<()> {
        self.repeats = 1;
        for (condition, branch) in &choice.branches {
            match self.open_expr(condition, roots)? {
                Value::Truth(false) => {}
                Value::Truth(true) => return visit(self, branch, roots),
                _ => visit(self, branch, roots)?,
            }
        }
        visit(self, &choice.otherwise, roots)
    }

    fn open_nodes<T>(&mut self, nodes: &[Node<T>], roots: &mut Vec<Expr>, visit: Visit<'_, Self, T>) -> Outcome<()> {
        nodes.iter().try_for_each(|node| match node {
            Node::Item(item) => visit(self, item, roots),
            Node::If(choice) => {
                self.open_choice(choice, roots, &|this, nodes, roots| this.open_nodes(nodes, roots, visit))
            }
            Node::For(binders, nodes) => {
                self.each(binders, false, &mut |this| this.open_nodes(nodes, roots, visit).map(|()| true)).map(drop)
            }
        })
    }

    fn open_row(&mut self, row: &Row, roots: &mut Vec<Expr>) -> Outcome<()> {
        match &row.kind {
            RowKind::Uniform | RowKind::Silent => Ok(()),
            RowKind::Listed(slots) => self.open_nodes(slots, roots, &Self::open_slot),
            RowKind::Keyed(pairs) => self.open_nodes(pairs, roots, &|this, (key, slot), roots| {
                this.open_slot(key, roots)?;
                this.open_slot(slot, roots)
            }),
            RowKind::Plain(row) => row.cells.iter().try_for_each(|cell| match cell.key {
                Key::Spelled(key) => self.open_expr(&self.keys[key as usize], roots).map(drop),
                _ => Ok(()),
            }),
            RowKind::Normalize(inner) => self.open_row(inner, roots),
            RowKind::If(choice) => self.open_choice(choice, roots, &Self::open_row),
            RowKind::Value(expr) => self.open_expr(expr, roots).map(drop),
            RowKind::Distribution(_, arguments) => {
                arguments.iter().try_for_each(|(_, expr)| self.open_expr(expr, roots).map(drop))
            }
            RowKind::Mixture(parts) => self.open_nodes(parts, roots, &|this, (weight, row), roots| {
                this.open_slot(weight, roots)?;
                this.open_row(row, roots)
            }),
        }
    }
}

type Visit<'v, E, T> = &'v dyn Fn(&mut E, &T, &mut Vec<Expr>) -> Outcome<()>;

impl Dependence {
    fn operations(&self) -> &[Operation] {
        &self.graph.definition.expressions.nodes
    }

    fn open_operands(&self, at: usize) -> impl Iterator<Item = usize> {
        self.operations()[at]
            .operands()
            .filter(|&operand| self.graph.facts(operand).reads_state)
            .map(|operand| operand.0 as usize)
    }

    /// Marks the nodes that some others are worked out from, as far as `descends` allows, and those others too.
    fn below(&self, tops: impl Iterator<Item = usize>, descends: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut is_marked = vec![false; self.operations().len()];
        tops.for_each(|top| is_marked[top] = self.graph.facts(Expr(top as u32)).reads_state);
        for at in (0..is_marked.len()).rev() {
            if is_marked[at] && descends(at) {
                self.open_operands(at).for_each(|operand| is_marked[operand] = true);
            }
        }
        (0..is_marked.len()).filter(|&at| is_marked[at]).collect()
    }

    fn roots(&self) -> impl Iterator<Item = usize> {
        self.roots.iter().map(|root| root.0 as usize)
    }

    /// The chains that are read.
    pub fn reads(&self) -> BTreeSet<usize> {
        self.below(self.roots(), |_| true).into_iter().filter_map(|at| automaton_of(&self.operations()[at])).collect()
    }

    /// Whether every expression is a sum of terms that each read one chain.
    pub fn is_additive(&self) -> bool {
        // For each node: the one chain that it reads, if there is only one, and whether it is such a sum.
        let mut known: Vec<(Option<usize>, bool)> = Vec::new();
        for (at, operation) in self.operations().iter().enumerate() {
            let mut chains = self.open_operands(at).map(|operand| known[operand].0);
            let first = automaton_of(operation).or_else(|| chains.next().flatten());
            let only = first.filter(|_| chains.all(|chain| chain == first));
            let is_linear = match *operation {
                Operation::Binary(Binary::Add | Binary::Subtract, ..) | Operation::Unary(Unary::Negate, _) => true,
                Operation::Binary(Binary::Multiply, ..) => self.open_operands(at).count() == 1,
                Operation::Binary(Binary::Divide, _, divisor) => !self.graph.facts(divisor).reads_state,
                _ => self.open_operands(at).count() == 0,
            };
            let is_sum = only.is_some() || (is_linear && self.open_operands(at).all(|operand| known[operand].1));
            drop(chains);
            known.push((only, is_sum));
        }
        self.roots().all(|root| known[root].1)
    }

    /// The keys over these chains, which include all that are read.
    pub fn keys(self, reads: &[usize]) -> Keys {
        // Floats tell two contexts apart as the exact evaluation would only where every step on the way is whole.
        let mut is_exact = Vec::<bool>::new();
        for (at, operation) in self.operations().iter().enumerate() {
            let are_exact = operation.operands().all(|operand| is_exact[operand.0 as usize]);
            is_exact.push(are_exact && self.graph.facts(Expr(at as u32)).whole.is_some());
        }
        let is_key = |at: usize| {
            automaton_of(&self.operations()[at]).is_some() || (is_exact[at] && self.open_operands(at).count() > 1)
        };
        let mut keys = self.below(self.roots(), |at| !is_key(at));
        keys.retain(|&at| is_key(at));
        let (mut latest, mut stale) = (vec![0; is_exact.len()], vec![Vec::new(); reads.len()]);
        for at in self.below(keys.iter().copied(), |_| true) {
            let own = automaton_of(&self.operations()[at]).and_then(|chain| reads.binary_search(&chain).ok());
            latest[at] = self.open_operands(at).map(|operand| latest[operand]).chain(own).max().unwrap_or(0);
            stale[..=latest[at]].iter_mut().for_each(|nodes| nodes.push(at));
        }
        let values = (0..is_exact.len()).map(|at| self.graph.facts(Expr(at as u32)).value).collect();
        Keys { operations: self.graph.definition.expressions.nodes, values, stale, keys }
    }
}

impl Keys {
    /// Appends the key of a context, given every chain's state and the first place among those read that has changed. It
    /// returns the work done.
    pub fn write(&mut self, states: &[u32], changed: usize, key: &mut Vec<u64>) -> usize {
        let stale = self.stale.get(changed).map_or(&[][..], |stale| stale);
        for &at in stale {
            let of = |expr: Expr| self.values[expr.0 as usize];
            self.values[at] = match self.operations[at] {
                Operation::State(chain) => states[chain].into(),
                Operation::Table(chain, ref values) => values[states[chain] as usize],
                ref operation => apply(operation, of),
            };
        }
        key.extend(self.keys.iter().map(|&at| self.values[at].to_bits()));
        stale.len() + self.keys.len()
    }
}
