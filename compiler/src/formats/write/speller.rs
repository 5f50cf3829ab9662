//! Spells a network's functions in the syntax of a format.

use super::Written;
use super::names::Names;
use super::text::{Syntax, Text, call};
use crate::formats::functions::{Program, Reads, automaton_at, find_reads, is_truth, parts};
use kronmark_runtime::network::{Binary, Definition, Expr, Node, States, Unary};
use std::f64::consts::E;

/// A function that nests more deeply than this is given a name, to stay within any reader's limit.
const DEPTH: usize = 16;

pub(super) struct Speller<'a> {
    pub definition: &'a Definition,
    pub syntax: Syntax,
    pub names: Names,
    /// How functions name each of these.
    pub params: Vec<String>,
    pub measures: Vec<String>,
    pub automata: Vec<String>,
    pub states: Vec<Vec<String>>,
    /// Names for the functions that are shared or deep, each after those that it uses.
    pub definitions: Vec<(String, String)>,
    texts: Vec<Option<Text>>,
    positions: Vec<Option<Text>>,
    uses: Vec<usize>,
    pub reads: Vec<Reads>,
    /// Whether each node reads a measure, and whether it reads a param.
    depends: Vec<[bool; 2]>,
}

impl<'a> Speller<'a> {
    pub fn new(definition: &'a Definition, syntax: Syntax, names: Names) -> Self {
        let nodes = &definition.expressions.nodes;
        let (mut uses, mut reads, mut depends) = (vec![0; nodes.len()], Vec::new(), Vec::<[bool; 2]>::new());
        find_reads(nodes, &mut reads, |automaton| automaton);
        for node in nodes {
            let own = [matches!(node, Node::Measure(_)), matches!(node, Node::Param(_))];
            depends.push([0, 1].map(|at| own[at] || node.operands().any(|operand| depends[operand.0 as usize][at])));
            node.operands().for_each(|operand| uses[operand.0 as usize] += 1);
        }
        for event in &definition.events {
            let moves = event.parts.iter().flat_map(|part| &part.moves);
            moves.map(|step| step.probability).chain([event.rate]).for_each(|it| uses[it.expr.0 as usize] += 1);
        }
        let (texts, positions) = (vec![None; nodes.len()], vec![None; definition.automata.len()]);
        let (params, measures, automata, states, definitions) = Default::default();
        Speller {
            definition,
            syntax,
            names,
            params,
            measures,
            automata,
            states,
            definitions,
            texts,
            positions,
            uses,
            reads,
            depends,
        }
    }

    pub fn node(&self, expr: Expr) -> &'a Node {
        &self.definition.expressions.nodes[expr.0 as usize]
    }

    /// A function as a number, or as a truth value if it is one.
    pub fn spell(&mut self, root: Expr) -> Written<Text> {
        for expr in parts(&self.definition.expressions.nodes, root, |expr| self.texts[expr.0 as usize].is_some()) {
            let at = expr.0 as usize;
            if self.texts[at].is_none() {
                let text = self.first_spelling(expr)?;
                let is_shared = self.uses[at] > 1 && text.text.len() > 40;
                let is_named = (is_shared || text.depth > DEPTH) && !self.depends[at][0];
                self.texts[at] = Some(if is_named { self.define("f", text) } else { text });
            }
        }
        Ok(self.known(root))
    }

    pub fn number(&mut self, expr: Expr) -> Written<Text> {
        self.spell(expr).map(|text| self.syntax.as_number(text))
    }

    pub fn truth(&mut self, expr: Expr) -> Written<Text> {
        self.spell(expr).map(|text| self.syntax.as_truth(text))
    }

    pub fn define(&mut self, stem: &str, text: Text) -> Text {
        let name = self.names.fresh(stem);
        self.definitions.push((name.clone(), text.text));
        Text { is_truth: text.is_truth, ..Text::atom(name) }
    }

    fn known(&self, expr: Expr) -> Text {
        self.texts[expr.0 as usize].clone().unwrap_or_else(|| Text::atom(""))
    }

    /// What an automaton's name stands for, and the number that it gives in the first state, if it gives numbers.
    fn current(&self, automaton: usize) -> (Text, Option<i64>) {
        let name = &self.automata[automaton];
        match (self.syntax, &self.definition.automata[automaton].states) {
            (Syntax::Peps, _) => (Text::atom(format!("st {name}")), Some(0)),
            (_, &States::Range { first, .. }) => (Text::atom(name), Some(first)),
            (syntax, States::Named(_)) => (Text::atom(name), (syntax == Syntax::Prism).then_some(0)),
        }
    }

    pub fn is_in(&self, automaton: usize, state: usize) -> Text {
        let flag = (state == 1 && self.states[automaton] == ["0", "1"]).then(|| self.automata[automaton].clone());
        Text {
            flag,
            ..self.syntax.infix(Binary::Equal, self.current(automaton).0, Text::atom(&self.states[automaton][state]))
        }
    }

    /// The index of an automaton's state.
    fn position(&mut self, automaton: usize) -> Text {
        match (self.current(automaton), self.positions[automaton].clone()) {
            (_, Some(known)) | ((known, Some(0)), _) => known,
            ((name, Some(first)), _) => self.syntax.infix(Binary::Subtract, name, self.syntax.constant(first as f64)),
            ((name, None), None) => {
                let term = |state| {
                    self.syntax.infix(
                        Binary::Multiply,
                        self.syntax.constant(state as f64),
                        self.is_in(automaton, state),
                    )
                };
                let sum = self.syntax.join(Binary::Add, (1..self.states[automaton].len()).map(term).collect());
                let position = self.define(&format!("{}_index", name.text), sum);
                self.positions[automaton].insert(position).clone()
            }
        }
    }

    /// The condition that an automaton is in one of some states, which are in order.
    pub fn is_among(&self, automaton: usize, states: &[usize]) -> Text {
        let (name, first) = self.current(automaton);
        let bound = |operation, state: usize| {
            self.syntax.infix(operation, name.clone(), self.syntax.constant((first.unwrap_or(0) + state as i64) as f64))
        };
        let runs = states.chunk_by(|a, b| first.is_some() && a + 1 == *b).map(|run| match *run {
            [0, .., last] => bound(Binary::LessOrEqual, last),
            [low, .., last] if last + 1 == self.states[automaton].len() => bound(Binary::GreaterOrEqual, low),
            [low, .., last] => {
                self.syntax.infix(Binary::And, bound(Binary::GreaterOrEqual, low), bound(Binary::LessOrEqual, last))
            }
            _ => self.is_in(automaton, run[0]),
        });
        self.syntax.join(Binary::Or, runs.collect())
    }

    pub fn table(&mut self, automaton: usize, values: &[f64]) -> Text {
        // The model language has lists, which are quicker to solve with than a long condition.
        let has_list = self.syntax == Syntax::Km && self.current(automaton).1.is_some();
        let is_ragged = values.windows(2).filter(|pair| pair[0] != pair[1]).count() > 8;
        if values.iter().all(|&value| value == 0.0 || value == 1.0) && !(has_list && is_ragged) {
            return self.is_among(automaton, &Vec::from_iter((0..values.len()).filter(|&state| values[state] == 1.0)));
        }
        let (position, items) =
            (self.position(automaton), values.iter().map(|&value| self.syntax.constant(value)).collect::<Vec<_>>());
        self.syntax.select(&position, 0, &items)
    }

    /// PEPS lacks most functions, but those of one automaton can be written as tables.
    fn tabulate(&mut self, root: Expr, function: &str) -> Written<Text> {
        let (nodes, at) = (&self.definition.expressions.nodes, root.0 as usize);
        if let (Reads::One(automaton), [false, false]) = (self.reads[at], self.depends[at]) {
            let mut program = Program::new(nodes, root, |expr| automaton_at(nodes, expr).map(|_| 0));
            let values = (0..self.states[automaton].len()).map(|state| program.run(&[state as f64]));
            // A state in which the function has no value is one in which it is not needed.
            let values: Vec<_> = values.map(|value| if value.is_finite() { value } else { 0.0 }).collect();
            return Ok(self.table(automaton, &values));
        }
        Err(format!(
            "PEPS has no `{}`, and here it reads a param, a measure or several automata",
            function.to_lowercase()
        ))
    }

    fn first_spelling(&mut self, expr: Expr) -> Written<Text> {
        use Syntax::{Km, Peps, Prism};
        Ok(match *self.node(expr) {
            Node::Constant(value) if !value.is_finite() => return Err(format!("a function has the constant {value}")),
            Node::Constant(value) => self.syntax.constant(value),
            Node::Param(index) => Text::atom(&self.params[index]),
            Node::Measure(index) => Text::atom(&self.measures[index]),
            Node::State(automaton) => self.position(automaton),
            Node::Table(automaton, ref values) => self.table(automaton, values),
            Node::If(test, then, otherwise) => {
                self.syntax.choose(self.known(test), self.known(then), self.known(otherwise))
            }
            Node::Index(index, ref list) => {
                let (index, items) = (
                    self.syntax.as_number(self.known(index)),
                    list.iter().map(|&it| self.known(it)).collect::<Vec<_>>(),
                );
                let index = if index.depth > 0 && !self.depends[expr.0 as usize][0] {
                    self.define("index", index)
                } else {
                    index
                };
                self.syntax.select(&index, 0, &items)
            }
            Node::Unary(operation, operand) => {
                let (value, name) = (self.syntax.as_number(self.known(operand)), format!("{operation:?}"));
                match (operation, self.syntax) {
                    (Unary::Not, _) => self.syntax.prefix('!', &self.syntax.as_truth(self.known(operand))),
                    (Unary::Negate, _) => self.syntax.prefix('-', &value),
                    (Unary::Abs, Prism | Peps) => call("max", &[self.syntax.prefix('-', &value), value]),
                    (_, Peps) => self.tabulate(expr, &name)?,
                    (Unary::Exp, Prism) => call("pow", &[self.syntax.constant(E), value]),
                    (Unary::Ln, Prism) => call("log", &[value, self.syntax.constant(E)]),
                    (Unary::Sqrt, Prism) => call("pow", &[value, self.syntax.constant(0.5)]),
                    (_, Km | Prism) => call(&name.to_lowercase(), &[value]),
                }
            }
            Node::Binary(operation, left, right) => self.binary(expr, operation, left, right)?,
        })
    }

    fn binary(&mut self, expr: Expr, operation: Binary, left: Expr, right: Expr) -> Written<Text> {
        let (first, second) = (self.known(left), self.known(right));
        Ok(match (operation, self.syntax, self.node(left), self.node(right)) {
            (Binary::Equal, _, &Node::State(automaton), &Node::Constant(state))
                if state as usize as f64 == state && (state as usize) < self.states[automaton].len() =>
            {
                self.is_in(automaton, state as usize)
            }
            (Binary::And, _, Node::Constant(1.0), _) => self.syntax.as_truth(second),
            (Binary::Remainder, Syntax::Peps, ..) => self.tabulate(expr, "%")?,
            (Binary::Pow, Syntax::Peps, ..) => self.tabulate(expr, "pow")?,
            (Binary::Remainder, Syntax::Prism, ..) => {
                let second = self.syntax.as_number(second);
                let size = call("max", &[self.syntax.prefix('-', &second), second]);
                let times = call("floor", &[self.syntax.infix(Binary::Divide, first.clone(), size.clone())]);
                self.syntax.infix(Binary::Subtract, first, self.syntax.infix(Binary::Multiply, size, times))
            }
            // PEPS has no `if` to keep a division by 0 from being made.
            (Binary::Divide, Syntax::Peps, ..) if self.reads[right.0 as usize] != Reads::Nothing => {
                let second = if second.depth > 0 { self.define("divisor", second) } else { second };
                let is_zero = self.syntax.infix(Binary::Equal, second.clone(), Text::atom("0"));
                self.syntax.infix(operation, first, self.syntax.infix(Binary::Add, second, is_zero))
            }
            _ => Text { is_truth: is_truth(self.node(expr)), ..self.syntax.infix(operation, first, second) },
        })
    }
}
