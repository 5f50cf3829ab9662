//! Gives PEPS's names their meaning, and turns its expressions into functions of the state.

use super::expressions::{Reference, Shape, Span, Tree};
use super::families::{Families, combinations, spell};
use super::syntax::Definition;
use crate::diagnostics::{Failed, Outcome, Place, Report};
use crate::formats::draft::Draft;
use crate::formats::functions::{Depths, is_truth, too_deep};
use crate::formats::tokens::{Kind, Token};
use crate::formats::unknown;
use crate::limits;
use kronmark_runtime::model::rules::MAX_STATES;
use kronmark_runtime::network::{Binary, Expr, Node, Unary};
use std::collections::HashMap;

/// The words for where a function is used: the copy of the automaton, the source state and the target state.
const WHERE: [&str; 3] = ["at", "sts", "std"];

#[derive(Default)]
pub(super) struct Local<'a> {
    pub states: Families<'a>,
    pub rewards: Vec<Expr>,
}

pub(super) struct Scope<'a> {
    pub draft: Draft,
    pub identifiers: HashMap<&'a str, &'a Definition<'a>>,
    /// Results, for what is read after them.
    pub results: HashMap<&'a str, Expr>,
    pub automata: Families<'a>,
    pub locals: Vec<Local<'a>>,
    /// The values of the words in [`WHERE`].
    pub position: [Option<usize>; 3],
    /// Identifiers that mean the same everywhere. There is `None` for one that is being worked out.
    known: HashMap<&'a str, Option<Outcome<Expr>>>,
    read_position: bool,
    depths: Depths,
    depth: usize,
    steps: u64,
    pub report: &'a mut Report,
}

impl<'a> Scope<'a> {
    pub fn new(draft: Draft, report: &'a mut Report) -> Self {
        let (identifiers, results, automata, locals, position, known, depths) = Default::default();
        let (read_position, depth, steps) = (false, 0, 0);
        Scope {
            draft,
            identifiers,
            results,
            automata,
            locals,
            position,
            known,
            read_position,
            depths,
            depth,
            steps,
            report,
        }
    }

    pub fn spend(&mut self, steps: usize, place: Place) -> Outcome<()> {
        // A step here takes about as long as four in the model language.
        self.steps += 4 * steps as u64;
        if self.steps > limits::STEPS {
            return Err(self
                .report
                .error(place, format!("expanding the model passes the limit of {} steps", limits::STEPS)));
        }
        Ok(())
    }

    /// A number, or an identifier.
    pub fn value(&mut self, token: Token<'a>) -> Outcome<Expr> {
        let name = token.text;
        self.spend(1, token.place)?;
        if token.kind == Kind::Number {
            return Ok(self.draft.graph.constant(name.parse().unwrap_or_default()));
        }
        match (self.identifiers.get(name), self.known.get(name)) {
            (_, Some(&Some(known))) => known,
            (_, Some(None)) => Err(self.report.error(token.place, format!("`{name}` is defined in terms of itself"))),
            (Some(Definition::Function(tree)), None) => {
                let outer = std::mem::take(&mut self.read_position);
                self.known.insert(name, None);
                let value = self.function(tree);
                _ = if self.read_position { self.known.remove(name) } else { self.known.insert(name, Some(value)) };
                self.read_position |= outer;
                value
            }
            (Some(Definition::Domain(_)), _) => {
                Err(self.report.error(token.place, format!("`{name}` is a domain, not a number")))
            }
            (None, _) if self.results.contains_key(name) => Ok(self.results[name]),
            (None, _) => match WHERE.iter().position(|&word| word == name).map(|at| self.position[at]) {
                Some(Some(value)) => Ok((self.read_position = true, self.draft.graph.constant(value as f64)).1),
                Some(None) => Err(self.report.error(token.place, format!("`{name}` has no value where this is used"))),
                None => Err(unknown(self.report, "identifier", name, token.place, self.identifiers.keys().copied())),
            },
        }
    }

    /// A value that is needed before there is any state.
    pub fn constant(&mut self, token: Token<'a>) -> Outcome<f64> {
        let expr = self.value(token)?;
        let value = self.draft.graph.as_constant(expr).filter(|value| value.abs() < 1e15);
        value
            .ok_or_else(|| self.report.error(token.place, "this must be a finite constant, without `st`, `nb` or `rw`"))
    }

    /// The values of an index: those of a domain or a range, or else a single one, with its fraction dropped.
    fn values(&mut self, spans: &[Span<'a>], may_name_domain: bool) -> Outcome<Vec<i64>> {
        let mut values = Vec::new();
        for &[first, last] in spans {
            let domain = self.identifiers.get(first.text).filter(|_| may_name_domain && first.place == last.place);
            if let Some(Definition::Domain(spans)) = domain {
                return self.values(spans, false);
            }
            let (low, high, place) =
                (self.constant(first)? as i64, self.constant(last)? as i64, first.place.to(last.place));
            if low > high || (high - low) as usize + values.len() >= MAX_STATES {
                let fault =
                    if low > high { "is empty".into() } else { format!("passes the limit of {MAX_STATES} values") };
                return Err(self.report.error(place, format!("the range {low}..{high} {fault}")));
            }
            self.spend((high - low) as usize, place)?;
            values.extend(low..=high);
        }
        Ok(values)
    }

    fn indices(&mut self, reference: &Reference<'a>) -> Outcome<Vec<Vec<i64>>> {
        reference.indices.iter().map(|span| self.values(&[*span], true)).collect()
    }

    /// The domains of a declaration.
    pub fn domains(&mut self, family: &Reference<'a>) -> Outcome<Vec<Vec<i64>>> {
        for [first, last] in &family.indices {
            if first.place == last.place && !matches!(self.identifiers.get(first.text), Some(Definition::Domain(_))) {
                let help = "declare one such as `D = [0..2];` under `identifiers`";
                return Err(self.report.error_with_help(
                    first.place,
                    format!("`{}` is not a domain", first.text),
                    help,
                ));
            }
        }
        self.indices(family)
    }

    /// The indices of each member that a reference names.
    pub fn choices(&mut self, reference: &Reference<'a>) -> Outcome<Vec<Vec<i64>>> {
        let domains = self.indices(reference)?;
        let count = domains.iter().map(Vec::len).fold(1, usize::saturating_mul);
        self.spend(count.min(1 << 40).saturating_mul(8), reference.name.place).map(|()| combinations(&domains))
    }

    /// The states of an automaton, or the automata, that a reference names.
    pub fn members(&mut self, reference: &Reference<'a>, automaton: Option<usize>) -> Outcome<Vec<usize>> {
        let choices = self.choices(reference)?;
        let (families, noun) = automaton.map_or((&self.automata, "automaton"), |at| (&self.locals[at].states, "state"));
        choices.iter().map(|indices| find(families, reference.name, indices, noun, self.report)).collect()
    }

    fn single(&mut self, reference: &Reference<'a>, automaton: Option<usize>) -> Outcome<usize> {
        match self.members(reference, automaton)?[..] {
            [only] => Ok(only),
            _ => Err(self.report.error(reference.name.place, "this must name just one copy")),
        }
    }

    /// The position of a state in an automaton, if it has one by that name.
    fn state_in(&mut self, reference: &Reference<'a>, automaton: usize) -> Outcome<Option<usize>> {
        match &self.choices(reference)?[..] {
            [indices] => Ok(self.locals[automaton].states.find(reference.name.text, indices)),
            _ => Err(self.report.error(reference.name.place, "this must name just one state")),
        }
    }

    pub fn function(&mut self, tree: &Tree<'a>) -> Outcome<Expr> {
        self.term(tree, &mut None)
    }

    pub fn condition(&mut self, tree: &Tree<'a>) -> Outcome<Expr> {
        self.function(tree).map(|expr| self.truth(expr))
    }

    fn truth(&mut self, expr: Expr) -> Expr {
        let graph = &mut self.draft.graph;
        if is_truth(&graph.nodes()[expr.0 as usize]) { expr } else { graph.with_number(Binary::NotEqual, expr, 0.0) }
    }

    /// `latest` is the automaton of the last `st` or `rw`, in which the name of a state is looked up.
    fn term(&mut self, tree: &Tree<'a>, latest: &mut Option<usize>) -> Outcome<Expr> {
        self.spend(1, tree.place)?;
        self.depth += 1;
        let expr = (self.depth <= limits::EVALUATION_DEPTH).then(|| self.shape(tree, latest)).transpose();
        self.depth -= 1;
        expr?
            .filter(|&expr| self.depths.of(self.draft.graph.nodes(), expr) <= limits::FUNCTION_DEPTH)
            .ok_or_else(|| too_deep(self.report, tree.place))
    }

    fn shape(&mut self, tree: &Tree<'a>, latest: &mut Option<usize>) -> Outcome<Expr> {
        match &tree.shape {
            Shape::Number(value) => Ok(self.draft.graph.constant(*value)),
            Shape::Name(reference) => self.name(reference, *latest),
            Shape::Prefix(mark, operand) => self.term(operand, latest).map(|value| match *mark {
                "+" => value,
                "-" => self.draft.graph.fold(Node::Unary(Unary::Negate, value)),
                _ => self.draft.graph.negation(value),
            }),
            Shape::Chain(operands, marks) => {
                // PEPS would look up the `X` of `X == st B` in whatever automaton came before.
                if let (Shape::Name(_), Some(Shape::Current("st", automaton))) =
                    (&operands[0].shape, operands.get(1).map(|it| &it.shape))
                {
                    *latest = Some(self.single(automaton, None)?);
                }
                let mut value = self.term(&operands[0], latest)?;
                for (mark, operand) in marks.iter().zip(&operands[1..]) {
                    let right = self.term(operand, latest)?;
                    value = self.binary(mark, value, right);
                }
                Ok(value)
            }
            Shape::Current(word, automaton) => {
                let automaton = *latest.insert(self.single(automaton, None)?);
                if *word == "st" {
                    Ok(self.draft.graph.add(Node::State(automaton)))
                } else {
                    self.reward(automaton, tree.place)
                }
            }
            Shape::Fold(word, group, state) => self.fold(word, group.as_ref(), state.as_ref(), tree.place),
        }
    }

    fn name(&mut self, reference: &Reference<'a>, latest: Option<usize>) -> Outcome<Expr> {
        let name = reference.name.text;
        let is_value = self.identifiers.contains_key(name) || self.results.contains_key(name) || WHERE.contains(&name);
        let state = latest.map(|automaton| self.state_in(reference, automaton)).transpose()?.flatten();
        let position = match (state, latest) {
            (Some(_), _) if reference.indices.is_empty() && self.identifiers.contains_key(name) => {
                return Err(self
                    .report
                    .error(reference.name.place, format!("`{name}` is both a state and an identifier")));
            }
            (Some(position), _) => position,
            _ if reference.indices.is_empty() && (is_value || latest.is_none()) => return self.value(reference.name),
            (None, Some(automaton)) => self.single(reference, Some(automaton))?,
            (None, None) => {
                return Err(self.report.error(reference.name.place, "a state must follow the `st` of its automaton"));
            }
        };
        Ok(self.draft.graph.constant(position as f64))
    }

    fn reward(&mut self, automaton: usize, place: Place) -> Outcome<Expr> {
        let rewards = self.locals.get(automaton).map(|local| local.rewards.clone()).filter(|it| !it.is_empty());
        let rewards = rewards.ok_or_else(|| self.report.error(place, "a reward cannot read rewards"))?;
        self.spend(rewards.len(), place)?;
        let graph = &mut self.draft.graph;
        let state = graph.add(Node::State(automaton));
        Ok(match rewards.iter().map(|&it| graph.as_constant(it).filter(|value| value.is_finite())).collect() {
            Some(values) => graph.table(automaton, values),
            None => graph.add(Node::Index(state, rewards)),
        })
    }

    fn fold(
        &mut self,
        word: &str,
        group: Option<&[Reference<'a>; 2]>,
        state: Option<&Reference<'a>>,
        place: Place,
    ) -> Outcome<Expr> {
        let automata = match group {
            None => (0..self.automata.count()).collect(),
            Some([first, last]) if first.name.place == last.name.place => self.members(first, None)?,
            Some([first, last]) => (self.single(first, None)?..=self.single(last, None)?).collect(),
        };
        let (operation, neutral) = if word == "prod_rw" { (Binary::Multiply, 1.0) } else { (Binary::Add, 0.0) };
        let (neutral, mut terms) = (self.draft.graph.constant(neutral), Vec::new());
        for automaton in automata {
            let wanted = state.map(|state| self.state_in(state, automaton)).transpose()?;
            let reward = (word != "nb").then(|| self.reward(automaton, place)).transpose()?;
            let graph = &mut self.draft.graph;
            let current = graph.add(Node::State(automaton));
            let test = wanted.flatten().map(|wanted| graph.with_number(Binary::Equal, current, wanted as f64));
            terms.extend(match (test, reward) {
                (Some(test), Some(reward)) => Some(graph.fold(Node::If(test, reward, neutral))),
                _ if wanted.is_some() => test,
                _ => reward,
            });
        }
        if terms.is_empty() {
            return Err(self
                .report
                .error(place, "this counts no automaton: the range is empty, or none has that state"));
        }
        Ok(self.draft.graph.join(operation, terms))
    }

    fn binary(&mut self, mark: &str, mut left: Expr, mut right: Expr) -> Expr {
        if ["&&", "||", "^", "->", "<->"].contains(&mark) {
            (left, right) = (self.truth(left), self.truth(right));
        }
        let graph = &mut self.draft.graph;
        let operation = match mark {
            "+" => Binary::Add,
            "-" => Binary::Subtract,
            "*" => Binary::Multiply,
            "/" => Binary::Divide,
            "min" => Binary::Min,
            "max" => Binary::Max,
            "==" | "<->" => Binary::Equal,
            "!=" | "^" => Binary::NotEqual,
            "<" => Binary::Less,
            "<=" | "=<" => Binary::LessOrEqual,
            ">" => Binary::Greater,
            ">=" | "=>" => Binary::GreaterOrEqual,
            "&&" => Binary::And,
            "||" => Binary::Or,
            "->" => (left = graph.negation(left), Binary::Or).1,
            // `div` and `mod`, as in C.
            _ => {
                let [left, right] = [left, right].map(|operand| self.truncate(operand));
                let ratio = self.draft.graph.operate(Binary::Divide, left, right);
                let quotient = self.truncate(ratio);
                let whole = self.draft.graph.operate(Binary::Multiply, quotient, right);
                return if mark == "div" { quotient } else { self.draft.graph.operate(Binary::Subtract, left, whole) };
            }
        };
        graph.operate(operation, left, right)
    }

    pub fn truncate(&mut self, value: Expr) -> Expr {
        let graph = &mut self.draft.graph;
        let [up, down] = [Unary::Ceil, Unary::Floor].map(|rounding| graph.fold(Node::Unary(rounding, value)));
        let is_negative = graph.with_number(Binary::Less, value, 0.0);
        graph.fold(Node::If(is_negative, up, down))
    }
}

pub(super) fn find<'a>(
    families: &Families<'a>,
    name: Token<'a>,
    indices: &[i64],
    noun: &str,
    report: &mut Report,
) -> Result<usize, Failed> {
    let missing =
        || unknown(report, noun, &spell(name.text, indices), name.place, families.names.iter().map(|it| &**it));
    families.find(name.text, indices).ok_or_else(missing)
}
