//! Gives PRISM's names their meaning, checks types, and turns expressions into functions of the variables.

use super::expressions::{Shape, Tree};
use super::syntax::{Constant, Type};
use crate::diagnostics::{Failed, Outcome, Place, Report};
use crate::evaluate::Graph;
use crate::formats::functions::{Depths, too_deep};
use crate::formats::tokens::Token;
use crate::formats::unknown;
use crate::limits;
use kronmark_runtime::network::{Binary, Expr, Node, Unary};
use std::collections::HashMap;

type Typed = (Expr, Type);

#[derive(Clone, Copy)]
pub(super) enum Meaning<'a> {
    Constant(&'a Constant<'a>),
    Formula(&'a Tree<'a>),
    Variable(Expr, Type),
}

pub(super) struct Scope<'a> {
    /// Here `State(i)` is the value of variable `i`.
    pub graph: Graph,
    names: HashMap<&'a str, Meaning<'a>>,
    pub labels: HashMap<&'a str, Expr>,
    /// That of the module being read.
    renaming: HashMap<&'a str, &'a str>,
    /// Constants and formulas by name. There is `None` for one that is being worked out.
    known: HashMap<&'a str, Option<Outcome<Typed>>>,
    measures: HashMap<String, usize>,
    reads_measures: bool,
    depths: Depths,
    depth: usize,
    pub report: &'a mut Report,
}

impl<'a> Scope<'a> {
    pub fn new(report: &'a mut Report) -> Self {
        let (graph, names, labels, renaming, known, measures, depths) = Default::default();
        Scope { graph, names, labels, renaming, known, measures, reads_measures: false, depths, depth: 0, report }
    }

    pub fn declare(&mut self, name: Token<'a>, meaning: Meaning<'a>) -> Outcome<()> {
        match self.names.insert(name.text, meaning) {
            Some(_) => Err(self.report.error(name.place, format!("`{}` is declared twice", name.text))),
            None => Ok(()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    /// Reads what follows under a module's renaming. Formulas are expanded before it applies.
    pub fn enter(&mut self, renaming: &[[Token<'a>; 2]]) {
        if !(renaming.is_empty() && self.renaming.is_empty()) {
            self.renaming = renaming.iter().map(|[old, new]| (old.text, new.text)).collect();
            self.known.retain(|name, _| matches!(self.names[name], Meaning::Constant(_)));
        }
    }

    /// A name under the present renaming.
    pub fn renamed(&self, name: Token<'a>) -> Token<'a> {
        Token { text: self.renaming.get(name.text).unwrap_or(&name.text), ..name }
    }

    /// A function of the constants and of some measures, whose names hide any others.
    pub fn result(&mut self, tree: &Tree<'a>, measures: &[(String, Expr, Place)]) -> Outcome<Expr> {
        if self.measures.is_empty() {
            self.measures = measures.iter().enumerate().map(|(index, measure)| (measure.0.clone(), index)).collect();
        }
        self.reads_measures = true;
        let function = self.typed(tree, Type::Double);
        self.reads_measures = false;
        function
    }

    pub fn typed(&mut self, tree: &Tree<'a>, wanted: Type) -> Outcome<Expr> {
        let (expr, found) = self.resolve(tree)?;
        self.require(found, wanted, tree.place).map(|()| expr)
    }

    fn require(&mut self, found: Type, wanted: Type, place: Place) -> Outcome<()> {
        if found == wanted || (found, wanted) == (Type::Int, Type::Double) {
            return Ok(());
        }
        let wanted = ["an `int`", "a number", "a `bool`"][wanted as usize];
        let found = ["an `int`", "a `double`", "a `bool`"][found as usize];
        Err(self.report.error(place, format!("expected {wanted}, found {found}")))
    }

    /// The value of an expression that must not read a variable.
    pub fn number(&mut self, tree: &Tree<'a>, wanted: Type) -> Outcome<f64> {
        let expr = self.typed(tree, wanted)?;
        match self.graph.as_constant(expr) {
            Some(value) if wanted == Type::Double || value.fract() == 0.0 => Ok(value),
            Some(value) => Err(self.report.error(tree.place, format!("expected an `int`, but this is {value}"))),
            None => Err(self.report.error(tree.place, "this must be constant, but it reads a variable")),
        }
    }

    pub fn resolve(&mut self, tree: &Tree<'a>) -> Outcome<Typed> {
        self.depth += 1;
        let typed = (self.depth <= limits::EVALUATION_DEPTH).then(|| self.shape(tree)).transpose();
        self.depth -= 1;
        typed?
            .filter(|typed| self.depths.of(self.graph.nodes(), typed.0) <= limits::FUNCTION_DEPTH)
            .ok_or_else(|| too_deep(self.report, tree.place))
    }

    fn shape(&mut self, tree: &Tree<'a>) -> Outcome<Typed> {
        Ok(match tree.shape {
            Shape::Number(value, is_int) => (self.graph.constant(value), if is_int { Type::Int } else { Type::Double }),
            Shape::Truth(holds) => (self.graph.constant(holds.into()), Type::Bool),
            Shape::Name(name) if self.reads_measures && self.measures.contains_key(name) => {
                (self.graph.add(Node::Measure(self.measures[name])), Type::Double)
            }
            Shape::Name(name) => self.name(name, tree.place)?,
            Shape::Label(name) => match self.labels.get(name) {
                Some(&label) => (label, Type::Bool),
                None => return Err(unknown(self.report, "label", name, tree.place, self.labels.keys().copied())),
            },
            Shape::Prefix(mark, ref operand) => {
                let (operation, wanted) =
                    if mark == "!" { (Unary::Not, Type::Bool) } else { (Unary::Negate, Type::Double) };
                let (value, kind) = self.resolve(operand)?;
                self.require(kind, wanted, operand.place)?;
                (self.graph.fold(Node::Unary(operation, value)), kind)
            }
            Shape::Chain(ref operands, ref marks) => self.chain(operands, marks)?,
            Shape::Choice(ref cases, ref last) => {
                let (mut value, mut kind) = self.resolve(last)?;
                for [test, then] in cases.iter().rev() {
                    let (test, (chosen, other)) = (self.typed(test, Type::Bool)?, self.resolve(then)?);
                    kind = self.common(other, kind, then.place)?;
                    value = self.graph.fold(Node::If(test, chosen, value));
                }
                (value, kind)
            }
            Shape::Call(function, ref arguments) => self.call(self.renamed(function), arguments)?,
        })
    }

    /// The type that holds both a value at `place` and another.
    fn common(&mut self, found: Type, other: Type, place: Place) -> Outcome<Type> {
        self.require(found, if other == Type::Bool { other } else { Type::Double }, place)?;
        Ok(if found == other { found } else { Type::Double })
    }

    pub fn name(&mut self, written: &'a str, place: Place) -> Outcome<Typed> {
        let is_formula = matches!(self.names.get(written), Some(Meaning::Formula(_)));
        let name = self.renaming.get(written).filter(|_| !is_formula).copied().unwrap_or(written);
        match (self.names.get(name).copied(), self.known.get(name)) {
            (None, _) => Err(unknown(self.report, "name", name, place, self.names.keys().copied())),
            (Some(Meaning::Variable(expr, kind)), _) => Ok((expr, kind)),
            (_, Some(&Some(known))) => known,
            (_, Some(None)) => Err(self.report.error(place, format!("`{name}` is defined in terms of itself"))),
            (Some(Meaning::Formula(tree)), None) => self.remember(name, |this| this.resolve(tree)),
            (Some(Meaning::Constant(constant)), None) => self.remember(name, |this| this.constant(constant, place)),
        }
    }

    fn remember(&mut self, name: &'a str, work: impl FnOnce(&mut Self) -> Outcome<Typed>) -> Outcome<Typed> {
        self.known.insert(name, None);
        let typed = work(self);
        self.known.insert(name, Some(typed));
        typed
    }

    fn constant(&mut self, Constant { name, kind, value }: &Constant<'a>, used: Place) -> Outcome<Typed> {
        let Some(tree) = value else {
            let (name, place) = (name.text, name.place.min(used));
            let help = format!("give it one with `--set {name}=…`, `Build::set`, or `with {name} = …` in a macro");
            return Err(self.report.error_with_help(place, format!("the constant `{name}` has no value"), help));
        };
        let renaming = std::mem::take(&mut self.renaming);
        let value = self.number(tree, *kind);
        self.renaming = renaming;
        Ok((self.graph.constant(value?), *kind))
    }

    fn chain(&mut self, operands: &[Tree<'a>], marks: &[&str]) -> Outcome<Typed> {
        let mut values = Vec::new();
        for operand in operands {
            values.push((self.resolve(operand)?, operand.place));
        }
        if let "=>" | "^" = marks[0] {
            let last = values.pop().ok_or(Failed)?;
            let step = |right, left: (Typed, Place)| Ok((self.binary(marks[0], left, right)?, left.1));
            return Ok(values.into_iter().rev().try_fold(last, step)?.0);
        }
        let step = |left, (mark, right): (&&str, &(Typed, Place))| Ok((self.binary(mark, left, *right)?, left.1));
        Ok(marks.iter().zip(&values[1..]).try_fold(values[0], step)?.0)
    }

    fn binary(&mut self, mark: &str, left: (Typed, Place), right: (Typed, Place)) -> Outcome<Typed> {
        let (((mut first, first_type), _), ((second, second_type), _)) = (left, right);
        let (operation, operands, result) = match mark {
            "&" => (Binary::And, Some(Type::Bool), None),
            "|" | "=>" => (Binary::Or, Some(Type::Bool), None),
            "<=>" => (Binary::Equal, Some(Type::Bool), None),
            "=" => (Binary::Equal, None, Some(Type::Bool)),
            "!=" => (Binary::NotEqual, None, Some(Type::Bool)),
            "<" => (Binary::Less, Some(Type::Double), Some(Type::Bool)),
            "<=" => (Binary::LessOrEqual, Some(Type::Double), Some(Type::Bool)),
            ">" => (Binary::Greater, Some(Type::Double), Some(Type::Bool)),
            ">=" => (Binary::GreaterOrEqual, Some(Type::Double), Some(Type::Bool)),
            "+" => (Binary::Add, Some(Type::Double), None),
            "-" => (Binary::Subtract, Some(Type::Double), None),
            "*" => (Binary::Multiply, Some(Type::Double), None),
            "/" => (Binary::Divide, Some(Type::Double), Some(Type::Double)),
            "min" => (Binary::Min, Some(Type::Double), None),
            "max" => (Binary::Max, Some(Type::Double), None),
            "mod" => (Binary::Remainder, Some(Type::Int), None),
            _ => (Binary::Pow, Some(Type::Double), None),
        };
        if let Some(wanted) = operands {
            self.require(first_type, wanted, left.1)?;
            self.require(second_type, wanted, right.1)?;
        }
        let common = self.common(second_type, first_type, right.1)?;
        if mark == "=>" {
            first = self.graph.negation(first);
        }
        Ok((self.graph.operate(operation, first, second), result.unwrap_or(common)))
    }

    fn call(&mut self, function: Token<'a>, arguments: &[Tree<'a>]) -> Outcome<Typed> {
        let wanted = match (function.text, arguments) {
            ("min" | "max", [_, _, ..]) | ("pow" | "mod", [_, _]) => {
                return self.chain(arguments, &vec![function.text; arguments.len() - 1]);
            }
            (name @ ("floor" | "ceil" | "round"), [only]) => {
                let value = self.typed(only, Type::Double)?;
                let value = self.graph.with_number(Binary::Add, value, if name == "round" { 0.5 } else { 0.0 });
                let rounding = if name == "ceil" { Unary::Ceil } else { Unary::Floor };
                return Ok((self.graph.fold(Node::Unary(rounding, value)), Type::Int));
            }
            ("log", [value, base]) => {
                let operands = [self.typed(value, Type::Double)?, self.typed(base, Type::Double)?];
                let [value, base] = operands.map(|operand| self.graph.fold(Node::Unary(Unary::Ln, operand)));
                return Ok((self.graph.operate(Binary::Divide, value, base), Type::Double));
            }
            ("min" | "max", _) => "takes two or more arguments",
            ("pow" | "mod" | "log", _) => "takes two arguments",
            ("floor" | "ceil" | "round", _) => "takes one argument",
            _ => "is not a function",
        };
        Err(self.report.error(function.place, format!("`{}` {wanted}", function.text)))
    }
}
