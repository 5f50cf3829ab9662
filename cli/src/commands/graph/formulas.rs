//! A network's rates as a reader would write them, cut short where they are long.

use crate::picture::brief;
use kronmark_runtime::network::{Binary, Definition, Expr, Node, States, Unary};
use std::cell::Cell;

/// The most nodes that one question visits. A formula shares its parts, and may be far longer written out.
const EFFORT: usize = 400;

/// How tightly a name, a number or a call binds.
const ATOM: u8 = 7;

pub struct Formulas<'a> {
    definition: &'a Definition,
    /// An automaton whose state is known.
    known: Option<(usize, u32)>,
    effort: Cell<usize>,
}

impl<'a> Formulas<'a> {
    pub fn new(definition: &'a Definition, known: Option<(usize, u32)>) -> Formulas<'a> {
        Formulas { definition, known, effort: Cell::new(0) }
    }

    fn node(&self, expr: Expr) -> &Node {
        &self.definition.expressions.nodes[expr.0 as usize]
    }

    /// The number, if it depends on nothing unknown.
    pub fn value(&self, expr: Expr) -> Option<f64> {
        self.evaluate(expr, &mut { EFFORT })
    }

    fn evaluate(&self, expr: Expr, effort: &mut usize) -> Option<f64> {
        *effort = effort.checked_sub(1)?;
        let state = |automaton: usize| self.known.filter(|known| known.0 == automaton).map(|known| known.1);
        let mut value = |expr: Expr| self.evaluate(expr, effort);
        match *self.node(expr) {
            Node::Constant(number) => Some(number),
            Node::State(automaton) => state(automaton).map(f64::from),
            Node::Table(automaton, ref values) => values.get(state(automaton)? as usize).copied(),
            Node::Unary(operation, operand) => Some(operation.apply(value(operand)?)),
            Node::Binary(operation, left, right) => Some(operation.apply(value(left)?, value(right)?)),
            Node::If(condition, then, otherwise) => {
                value(condition).and_then(|it| value(if it == 0.0 { otherwise } else { then }))
            }
            Node::Index(index, ref list) => value(index).and_then(|index| value(*list.get(index as usize)?)),
            _ => None,
        }
    }

    pub fn spell(&self, expr: Expr) -> String {
        let general = Formulas { known: None, effort: Cell::new(EFFORT / 10), ..*self };
        self.value(expr).map_or_else(|| general.within(expr, 0), brief)
    }

    /// In brackets, unless it binds at least so tightly.
    fn within(&self, expr: Expr, least: u8) -> String {
        let (text, binding) = self.phrase(expr);
        if binding < least { format!("({text})") } else { text }
    }

    fn phrase(&self, expr: Expr) -> (String, u8) {
        if let Some(number) = self.value(expr) {
            return (brief(number), ATOM);
        } else if self.effort.replace(self.effort.get().saturating_sub(1)) == 0 {
            return ("…".into(), ATOM);
        }
        let whole = |expr| self.within(expr, 0);
        match *self.node(expr) {
            Node::Param(index) => (self.definition.params[index].name.clone(), ATOM),
            Node::State(automaton) => self.index_of(automaton),
            Node::Table(automaton, ref values) => self.table(automaton, values),
            Node::Unary(Unary::Negate, operand) => (format!("-{}", self.within(operand, ATOM)), 6),
            Node::Unary(Unary::Not, operand) => match *self.node(operand) {
                Node::Binary(Binary::Equal, left, right) => self.binary(Binary::NotEqual, left, right),
                Node::Binary(Binary::NotEqual, left, right) => self.binary(Binary::Equal, left, right),
                _ => (format!("!{}", self.within(operand, ATOM)), 6),
            },
            Node::Unary(function, operand) => {
                (format!("{}({})", format!("{function:?}").to_lowercase(), whole(operand)), ATOM)
            }
            Node::Binary(operation, left, right) => self.binary(operation, left, right),
            Node::If(condition, then, otherwise) if self.value(otherwise) == Some(0.0) => {
                (format!("{} if {}", self.within(then, 1), whole(condition)), 0)
            }
            Node::If(condition, then, otherwise) => {
                (format!("{} if {}, else {}", self.within(then, 1), whole(condition), whole(otherwise)), 0)
            }
            Node::Index(index, _) => (format!("f({})", whole(index)), ATOM),
            _ => ("…".into(), ATOM),
        }
    }

    /// The index of a state, which is its number only in a range from 0.
    fn index_of(&self, automaton: usize) -> (String, u8) {
        let automaton = &self.definition.automata[automaton];
        match automaton.states {
            States::Range { first: 0, .. } => (automaton.name.clone(), ATOM),
            _ => (format!("index({})", automaton.name), ATOM),
        }
    }

    fn table(&self, automaton: usize, values: &[f64]) -> (String, u8) {
        let automaton = &self.definition.automata[automaton];
        let named = |at: usize| automaton.states.name(at as u32);
        let ones: Vec<_> = (0..values.len()).filter(|&at| values[at] != 0.0).take(4).collect();
        match ones[..] {
            _ if matches!(automaton.states, States::Range { first, .. } if values.iter().zip(first..).all(|(&value, number)| value == number as f64)) => {
                (automaton.name.clone(), ATOM)
            }
            _ if ones.len() > 3 || ones.iter().any(|&at| values[at] != 1.0) => (format!("f({})", automaton.name), ATOM),
            [only] => (format!("{} == {}", automaton.name, named(only)), 3),
            _ => {
                (format!("{} in {{{}}}", automaton.name, ones.into_iter().map(named).collect::<Vec<_>>().join(", ")), 3)
            }
        }
    }

    /// Whether two automata's tables agree exactly where their states have the same name.
    fn number_names(&self, (one, these): (usize, &[f64]), (other, those): (usize, &[f64])) -> bool {
        let name = |automaton: usize, at: usize| self.definition.automata[automaton].states.name(at as u32);
        let agree = |a: usize| (0..those.len()).all(|b| (these[a] == those[b]) == (name(one, a) == name(other, b)));
        these.len() * those.len() <= EFFORT && (0..these.len()).all(agree)
    }

    fn binary(&self, operation: Binary, left: Expr, right: Expr) -> (String, u8) {
        let (sign, binding) = operation.spelling();
        let text = match (operation, self.node(left), self.node(right)) {
            _ if binding == ATOM => format!("{sign}({}, {})", self.within(left, 0), self.within(right, 0)),
            (Binary::Equal | Binary::NotEqual, &Node::State(automaton), &Node::Constant(state))
                if state >= 0.0 && state.fract() == 0.0 =>
            {
                let automaton = &self.definition.automata[automaton];
                format!("{} {sign} {}", automaton.name, automaton.states.name(state as u32))
            }
            // States are compared by name through tables of numbers for the names.
            (Binary::Equal | Binary::NotEqual, &Node::Table(one, ref these), &Node::Table(other, ref those))
                if self.number_names((one, these), (other, those)) =>
            {
                format!("{} {sign} {}", self.definition.automata[one].name, self.definition.automata[other].name)
            }
            (Binary::Add | Binary::And | Binary::Or, ..) => {
                let (mut terms, mut waiting) = (Vec::new(), vec![right, left]);
                while let Some(term) = waiting.pop() {
                    match *self.node(term) {
                        Node::Binary(same, left, right) if same == operation && terms.len() < 4096 => {
                            waiting.extend([right, left])
                        }
                        _ => terms.push(term),
                    }
                }
                let spell = |&term: &Expr| self.within(term, binding);
                let shown = match terms[..] {
                    [first, _, _, .., last] => vec![spell(&first), "…".into(), spell(&last)],
                    _ => terms.iter().map(spell).collect(),
                };
                shown.join(&format!(" {sign} "))
            }
            _ => format!(
                "{} {sign} {}",
                self.within(left, binding + u8::from(binding == 3)),
                self.within(right, binding + 1)
            ),
        };
        (text, binding)
    }
}
