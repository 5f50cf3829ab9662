//! The expression graph of a network while it is built: equal nodes are shared, and some facts are known of each.

use kronmark_runtime::network::{Binary, Definition, Expr, Formula, Node, Unary};
use rustc_hash::FxHashMap;

/// Whole numbers below this, and their sums, are exact in `f64`.
pub(super) const EXACT: f64 = (1_u64 << 52) as f64;

const SHARED_ENTRIES: usize = 1 << 14;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts {
    pub reads_state: bool,
    pub reads_param: bool,
    pub reads_measure: bool,
    /// The value at the params' defaults. It means nothing if the node reads the state or a measure.
    pub value: f64,
    /// A bound on the magnitude, if every value is a whole number that `f64` holds exactly.
    pub whole: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub definition: Definition,
    facts: Vec<Facts>,
    known: FxHashMap<Vec<u64>, Expr>,
    /// By their bits.
    constants: FxHashMap<u64, Expr>,
}

impl Graph {
    pub fn facts(&self, expr: Expr) -> Facts {
        self.facts[expr.0 as usize]
    }

    pub fn as_constant(&self, expr: Expr) -> Option<f64> {
        if let Node::Constant(value) = self.definition.expressions.nodes[expr.0 as usize] { Some(value) } else { None }
    }

    pub fn constant(&mut self, value: f64) -> Expr {
        let expressions = &mut self.definition.expressions;
        let expr = *self.constants.entry(value.to_bits()).or_insert_with(|| expressions.push(Node::Constant(value)));
        self.learn();
        expr
    }

    /// A number from a table, which is shared only while there are few: a search of millions would miss the cache.
    pub fn entry(&mut self, value: f64) -> Expr {
        if self.constants.len() < SHARED_ENTRIES {
            return self.constant(value);
        }
        let expr = self.definition.expressions.push(Node::Constant(value));
        self.learn();
        expr
    }

    pub fn binary(&mut self, operation: Binary, left: Expr, right: Expr) -> Expr {
        match (operation, self.as_constant(left), self.as_constant(right)) {
            (_, Some(left), Some(right)) => self.constant(operation.apply(left, right)),
            (Binary::Add, Some(0.0), _) | (Binary::Multiply, Some(1.0), _) => right,
            (Binary::Add | Binary::Subtract, _, Some(0.0)) | (Binary::Multiply | Binary::Divide, _, Some(1.0)) => left,
            _ => self.add(Node::Binary(operation, left, right)),
        }
    }

    /// An event's rate where it can fire. Its moves must be complete.
    pub fn throughput(&mut self, event: usize) -> Expr {
        let expr = self.definition.throughput(event);
        self.learn();
        expr
    }

    pub fn add(&mut self, node: Node) -> Expr {
        let mut key = match node {
            Node::Constant(value) => return self.constant(value),
            Node::Param(index) => vec![1, index as u64],
            Node::State(index) => vec![2, index as u64],
            Node::Measure(index) => vec![3, index as u64],
            Node::Table(index, ref values) => {
                [4, index as u64].into_iter().chain(values.iter().map(|value| value.to_bits())).collect()
            }
            Node::Unary(operation, _) => vec![5, operation as u64],
            Node::Binary(operation, ..) => vec![6, operation as u64],
            Node::If(..) => vec![7],
            Node::Index(..) => vec![8],
        };
        key.extend(node.operands().map(|operand| u64::from(operand.0)));
        let expr = *self.known.entry(key).or_insert_with(|| self.definition.expressions.push(node));
        self.learn();
        expr
    }

    /// The definition with only the nodes that it uses: first the constants, then the tables, then the rest.
    pub fn finish(self) -> Definition {
        let mut definition = self.definition;
        let mut nodes = std::mem::take(&mut definition.expressions.nodes);
        let mut is_used = vec![false; nodes.len()];
        formulas(&mut definition).for_each(|formula| is_used[formula.expr.0 as usize] = true);
        for (index, node) in nodes.iter().enumerate().rev() {
            if is_used[index] {
                node.operands().for_each(|operand| is_used[operand.0 as usize] = true);
            }
        }
        let mut renamed = vec![Expr(0); nodes.len()];
        let rank = |node: &Node| (!matches!(node, Node::Constant(_)), !matches!(node, Node::Table(..)));
        let mut used = Vec::from_iter((0..nodes.len()).filter(|&index| is_used[index]));
        used.sort_by_key(|&index| rank(&nodes[index]));
        definition.expressions.nodes.reserve_exact(used.len());
        for index in used {
            let node = std::mem::replace(&mut nodes[index], Node::Constant(0.0));
            renamed[index] = definition.expressions.push(relink(node, |expr| renamed[expr.0 as usize]));
        }
        formulas(&mut definition).for_each(|formula| formula.expr = renamed[formula.expr.0 as usize]);
        definition
    }

    /// What `finish` would give now.
    pub fn clone_finished(&self) -> Definition {
        Graph { definition: self.definition.clone(), ..Graph::default() }.finish()
    }

    /// Works out the facts of the newest nodes.
    fn learn(&mut self) {
        while let Some(node) = self.definition.expressions.nodes.get(self.facts.len()) {
            let mut facts = Facts {
                reads_state: matches!(node, Node::State(_) | Node::Table(..)),
                reads_param: matches!(node, Node::Param(_)),
                reads_measure: matches!(node, Node::Measure(_)),
                value: self.value(node),
                whole: self.whole(node).filter(|&bound| bound < EXACT),
            };
            for operand in node.operands().map(|operand| self.facts(operand)) {
                facts.reads_state |= operand.reads_state;
                facts.reads_param |= operand.reads_param;
                facts.reads_measure |= operand.reads_measure;
            }
            self.facts.push(facts);
        }
    }

    fn value(&self, node: &Node) -> f64 {
        match *node {
            Node::Param(index) => self.definition.params[index].value,
            _ => apply(node, |expr| self.facts(expr).value),
        }
    }

    fn whole(&self, node: &Node) -> Option<f64> {
        let of = |expr| self.facts(expr).whole;
        let exact = |value: f64| (value.fract() == 0.0).then_some(value.abs());
        let larger = |bound: f64, next: Option<f64>| Some(bound.max(next?));
        match *node {
            Node::Constant(value) => exact(value),
            Node::State(automaton) => Some(self.definition.automata[automaton].states.count() as f64),
            Node::Table(_, ref values) => values.iter().copied().map(exact).try_fold(0.0, larger),
            Node::Unary(Unary::Not, _) => Some(1.0),
            Node::Unary(Unary::Negate | Unary::Abs, value) => of(value),
            Node::Binary(Binary::Add | Binary::Subtract, left, right) => Some(of(left)? + of(right)?),
            Node::Binary(Binary::Multiply, left, right) => Some(of(left)? * of(right)?),
            Node::Binary(Binary::Min | Binary::Max | Binary::Remainder, left, right) | Node::If(_, left, right) => {
                larger(of(left)?, of(right))
            }
            Node::Index(_, ref list) => list.iter().copied().map(of).try_fold(0.0, larger),
            Node::Binary(Binary::Divide | Binary::Pow, ..) | Node::Unary(..) | Node::Param(_) | Node::Measure(_) => {
                None
            }
            Node::Binary(..) => Some(1.0),
        }
    }
}

/// The value of an operation, given those of its operands.
pub(crate) fn apply(node: &Node, of: impl Fn(Expr) -> f64) -> f64 {
    match *node {
        Node::Constant(value) => value,
        Node::Unary(operation, value) => operation.apply(of(value)),
        Node::Binary(operation, left, right) => operation.apply(of(left), of(right)),
        Node::If(test, then, otherwise) if !of(test).is_nan() => of(if of(test) == 0.0 { otherwise } else { then }),
        Node::Index(index, ref list) if of(index) == of(index) as usize as f64 => {
            list.get(of(index) as usize).map_or(f64::NAN, |&item| of(item))
        }
        _ => f64::NAN,
    }
}

/// The index in a `State` or a `Table`.
pub(crate) fn automaton_of(node: &Node) -> Option<usize> {
    if let Node::State(at) | Node::Table(at, _) = *node { Some(at) } else { None }
}

/// A node with other operands.
pub(crate) fn relink(node: Node, new: impl Fn(Expr) -> Expr) -> Node {
    match node {
        Node::Unary(operation, value) => Node::Unary(operation, new(value)),
        Node::Binary(operation, left, right) => Node::Binary(operation, new(left), new(right)),
        Node::If(condition, then, otherwise) => Node::If(new(condition), new(then), new(otherwise)),
        Node::Index(index, list) => Node::Index(new(index), list.into_iter().map(new).collect()),
        leaf => leaf,
    }
}

/// Every function that a definition refers to.
fn formulas(definition: &mut Definition) -> impl Iterator<Item = &mut Formula> {
    let Definition { events, measures, claim, .. } = definition;
    let of_events = events.iter_mut().flat_map(|event| {
        let moves = event.parts.iter_mut().flat_map(|part| &mut part.moves);
        moves.map(|step| &mut step.probability).chain([&mut event.rate])
    });
    of_events.chain(measures.iter_mut().map(|measure| &mut measure.formula)).chain(claim)
}
