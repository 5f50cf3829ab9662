//! Spells a network's functions in the syntax of a format.

use super::Written;
use super::names::Names;
use crate::formats::functions::{Program, Reads, automaton_at, find_reads, is_truth, parts};
use crate::formats::km::number;
use kronmark_runtime::network::{Binary, Definition, Expr, Node, States, Unary};
use std::f64::consts::E;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Km,
    Prism,
    Peps,
}

/// How tightly a text holds together, from a comparison's 3 up to this, which needs no parentheses anywhere.
const ATOM: u8 = 9;

/// A function that nests more deeply than this is given a name, to stay within any reader's limit.
const DEPTH: usize = 16;

#[derive(Clone)]
pub(super) struct Text {
    pub text: String,
    level: u8,
    depth: usize,
    pub is_truth: bool,
    /// For a truth value: a variable that is 1 where it holds, and otherwise 0.
    flag: Option<String>,
}

impl Text {
    pub fn atom(text: impl Into<String>) -> Text {
        Text { text: text.into(), level: ATOM, depth: 0, is_truth: false, flag: None }
    }

    /// As an operand that must hold together at least this tightly.
    pub fn within(&self, level: u8) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }
}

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
        self.spell(expr).map(|text| self.as_number(text))
    }

    pub fn truth(&mut self, expr: Expr) -> Written<Text> {
        self.spell(expr).map(|text| self.as_truth(text))
    }

    pub fn define(&mut self, stem: &str, text: Text) -> Text {
        let name = self.names.fresh(stem);
        self.definitions.push((name.clone(), text.text));
        Text { is_truth: text.is_truth, ..Text::atom(name) }
    }

    fn known(&self, expr: Expr) -> Text {
        self.texts[expr.0 as usize].clone().unwrap_or_else(|| Text::atom(""))
    }

    pub fn constant(&self, value: f64) -> Text {
        // PRISM's integers have 32 bits, also in a product.
        let text =
            if self.syntax == Syntax::Prism && value.abs() > 46340.0 { format!("{value:?}") } else { number(&value) };
        Text { level: if value.is_sign_negative() { 4 } else { ATOM }, ..Text::atom(text) }
    }

    fn as_number(&self, text: Text) -> Text {
        match &text.flag {
            _ if !text.is_truth || self.syntax != Syntax::Prism => text,
            Some(flag) => Text::atom(flag),
            None => self.choose(text, Text::atom("1"), Text::atom("0")),
        }
    }

    fn as_truth(&self, text: Text) -> Text {
        if text.is_truth { text } else { self.infix(Binary::NotEqual, text, Text::atom("0")) }
    }

    pub fn infix(&self, operation: Binary, left: Text, right: Text) -> Text {
        let is_prism = self.syntax == Syntax::Prism;
        let (mark, level) = match operation {
            Binary::Or => (if is_prism { "|" } else { "||" }, 1),
            Binary::And => (if is_prism { "&" } else { "&&" }, 2),
            Binary::Equal => (if is_prism { "=" } else { "==" }, 3),
            Binary::NotEqual => ("!=", 3),
            Binary::Less => ("<", 3),
            Binary::LessOrEqual => ("<=", 3),
            Binary::Greater => (">", 3),
            Binary::GreaterOrEqual => (">=", 3),
            Binary::Add => ("+", 4),
            Binary::Subtract => ("-", 4),
            Binary::Multiply => ("*", 5),
            Binary::Divide => ("/", 5),
            Binary::Remainder => ("%", 5),
            Binary::Min => return call("min", &[self.as_number(left), self.as_number(right)]),
            Binary::Max => return call("max", &[self.as_number(left), self.as_number(right)]),
            Binary::Pow if is_prism => {
                return call("pow", &[self.infix(Binary::Multiply, Text::atom("1.0"), left), self.as_number(right)]);
            }
            Binary::Pow => return call("pow", &[left, right]),
        };
        let are_truths =
            level < 3 || (matches!(operation, Binary::Equal | Binary::NotEqual) && left.is_truth && right.is_truth);
        let [left, right] = [left, right].map(|operand| match operand {
            _ if are_truths => self.as_truth(operand),
            // The model language compares a truth value only with another.
            Text { is_truth: true, .. } if level == 3 && self.syntax == Syntax::Km => {
                self.infix(Binary::Multiply, Text::atom("1"), operand)
            }
            _ => self.as_number(operand),
        });
        // PEPS goes from left to right, so only a chain of one level may do without parentheses.
        let tighter = if self.syntax == Syntax::Peps { ATOM } else { level + 1 };
        let first = if left.level == level && level != 3 { left.text } else { left.within(tighter) };
        let text = format!("{first} {mark} {}", right.within(tighter));
        Text { text, level, depth: 1 + left.depth.max(right.depth), is_truth: level <= 3, flag: None }
    }

    fn prefix(&self, mark: char, operand: &Text) -> Text {
        let text = format!("{mark}{}", operand.within(ATOM));
        Text {
            text,
            level: if mark == '!' { 3 } else { 4 },
            depth: operand.depth + 1,
            is_truth: mark == '!',
            flag: None,
        }
    }

    fn choose(&self, test: Text, then: Text, otherwise: Text) -> Text {
        let (test, is_truth) = (self.as_truth(test), then.is_truth && otherwise.is_truth);
        let [then, otherwise] = [then, otherwise].map(|side| if is_truth { side } else { self.as_number(side) });
        let depth = 1 + test.depth.max(then.depth).max(otherwise.depth);
        let text = match self.syntax {
            Syntax::Km => format!("if {} {{ {} }} else {{ {} }}", test.within(1), then.text, otherwise.text),
            Syntax::Prism => format!("{} ? {} : {}", test.within(1), then.within(1), otherwise.within(1)),
            Syntax::Peps if otherwise.text == "0" => return self.infix(Binary::Multiply, test, then),
            Syntax::Peps => {
                let other = self.infix(Binary::Multiply, self.prefix('!', &test), otherwise);
                return self.infix(Binary::Add, self.infix(Binary::Multiply, test, then), other);
            }
        };
        Text { text, level: 0, depth, is_truth, flag: None }
    }

    /// The sum or the disjunction of some texts. Long ones are grouped, so that they nest little.
    pub fn join(&self, operation: Binary, mut texts: Vec<Text>) -> Text {
        while texts.len() > 1 {
            let chain = |group: &[Text]| group.iter().cloned().reduce(|all, next| self.infix(operation, all, next));
            texts = texts.chunks(8).filter_map(chain).collect();
        }
        let is_sum = operation == Binary::Add;
        texts.pop().unwrap_or_else(|| {
            if is_sum { Text::atom("0") } else { self.infix(Binary::Less, Text::atom("1"), Text::atom("0")) }
        })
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
            ..self.infix(Binary::Equal, self.current(automaton).0, Text::atom(&self.states[automaton][state]))
        }
    }

    /// The index of an automaton's state.
    fn position(&mut self, automaton: usize) -> Text {
        match (self.current(automaton), self.positions[automaton].clone()) {
            (_, Some(known)) | ((known, Some(0)), _) => known,
            ((name, Some(first)), _) => self.infix(Binary::Subtract, name, self.constant(first as f64)),
            ((name, None), None) => {
                let term =
                    |state| self.infix(Binary::Multiply, self.constant(state as f64), self.is_in(automaton, state));
                let sum = self.join(Binary::Add, (1..self.states[automaton].len()).map(term).collect());
                let position = self.define(&format!("{}_index", name.text), sum);
                self.positions[automaton].insert(position).clone()
            }
        }
    }

    /// The condition that an automaton is in one of some states, which are in order.
    pub fn is_among(&self, automaton: usize, states: &[usize]) -> Text {
        let (name, first) = self.current(automaton);
        let bound = |operation, state: usize| {
            self.infix(operation, name.clone(), self.constant((first.unwrap_or(0) + state as i64) as f64))
        };
        let runs = states.chunk_by(|a, b| first.is_some() && a + 1 == *b).map(|run| match *run {
            [0, .., last] => bound(Binary::LessOrEqual, last),
            [low, .., last] if last + 1 == self.states[automaton].len() => bound(Binary::GreaterOrEqual, low),
            [low, .., last] => {
                self.infix(Binary::And, bound(Binary::GreaterOrEqual, low), bound(Binary::LessOrEqual, last))
            }
            _ => self.is_in(automaton, run[0]),
        });
        self.join(Binary::Or, runs.collect())
    }

    /// The item of a list at an index that counts from `first`.
    fn select(&self, index: &Text, first: usize, items: &[Text]) -> Text {
        if items.iter().all(|item| item.text == items[0].text) {
            return items.first().cloned().unwrap_or_else(|| Text::atom("0"));
        } else if self.syntax == Syntax::Km {
            let depth = 1 + items.iter().map(|item| item.depth).fold(index.depth, usize::max);
            let (is_truth, items) = (items.iter().all(|item| item.is_truth), items.iter().map(|item| &*item.text));
            let text = format!("[{}][{}]", items.collect::<Vec<_>>().join(", "), index.text);
            return Text { text, level: ATOM, depth, is_truth, flag: None };
        }
        let (half, middle) = (items.len() / 2, first + items.len() / 2);
        let is_early = self.infix(Binary::Less, index.clone(), self.constant(middle as f64));
        self.choose(is_early, self.select(index, first, &items[..half]), self.select(index, middle, &items[half..]))
    }

    pub fn table(&mut self, automaton: usize, values: &[f64]) -> Text {
        if values.iter().all(|&value| value == 0.0 || value == 1.0) {
            return self.is_among(automaton, &Vec::from_iter((0..values.len()).filter(|&state| values[state] == 1.0)));
        }
        let (position, items) =
            (self.position(automaton), values.iter().map(|&value| self.constant(value)).collect::<Vec<_>>());
        self.select(&position, 0, &items)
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
            Node::Constant(value) => self.constant(value),
            Node::Param(index) => Text::atom(&self.params[index]),
            Node::Measure(index) => Text::atom(&self.measures[index]),
            Node::State(automaton) => self.position(automaton),
            Node::Table(automaton, ref values) => self.table(automaton, values),
            Node::If(test, then, otherwise) => self.choose(self.known(test), self.known(then), self.known(otherwise)),
            Node::Index(index, ref list) => {
                let (index, items) =
                    (self.as_number(self.known(index)), list.iter().map(|&it| self.known(it)).collect::<Vec<_>>());
                let index = if index.depth > 0 && !self.depends[expr.0 as usize][0] {
                    self.define("index", index)
                } else {
                    index
                };
                self.select(&index, 0, &items)
            }
            Node::Unary(operation, operand) => {
                let (value, name) = (self.as_number(self.known(operand)), format!("{operation:?}"));
                match (operation, self.syntax) {
                    (Unary::Not, _) => self.prefix('!', &self.as_truth(self.known(operand))),
                    (Unary::Negate, _) => self.prefix('-', &value),
                    (Unary::Abs, Prism | Peps) => call("max", &[self.prefix('-', &value), value]),
                    (_, Peps) => self.tabulate(expr, &name)?,
                    (Unary::Exp, Prism) => call("pow", &[self.constant(E), value]),
                    (Unary::Ln, Prism) => call("log", &[value, self.constant(E)]),
                    (Unary::Sqrt, Prism) => call("pow", &[value, self.constant(0.5)]),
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
            (Binary::And, _, Node::Constant(1.0), _) => self.as_truth(second),
            (Binary::Remainder, Syntax::Peps, ..) => self.tabulate(expr, "%")?,
            (Binary::Pow, Syntax::Peps, ..) => self.tabulate(expr, "pow")?,
            (Binary::Remainder, Syntax::Prism, ..) => {
                let second = self.as_number(second);
                let size = call("max", &[self.prefix('-', &second), second]);
                let times = call("floor", &[self.infix(Binary::Divide, first.clone(), size.clone())]);
                self.infix(Binary::Subtract, first, self.infix(Binary::Multiply, size, times))
            }
            // PEPS has no `if` to keep a division by 0 from being made.
            (Binary::Divide, Syntax::Peps, ..) if self.reads[right.0 as usize] != Reads::Nothing => {
                let second = if second.depth > 0 { self.define("divisor", second) } else { second };
                let is_zero = self.infix(Binary::Equal, second.clone(), Text::atom("0"));
                self.infix(operation, first, self.infix(Binary::Add, second, is_zero))
            }
            _ => Text { is_truth: is_truth(self.node(expr)), ..self.infix(operation, first, second) },
        })
    }
}

fn call(function: &str, arguments: &[Text]) -> Text {
    let texts: Vec<_> = arguments.iter().map(|argument| &*argument.text).collect();
    let depth = 1 + arguments.iter().map(|argument| argument.depth).max().unwrap_or(0);
    Text { depth, ..Text::atom(format!("{function}({})", texts.join(", "))) }
}
