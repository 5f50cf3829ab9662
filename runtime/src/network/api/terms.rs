//! The terms of a Markovian descriptor, as in equation 3.1 of Espindola's thesis.

use crate::network::{Binary, Definition, Event, Expr, Expressions, Node, Part, Unary};
use crate::sorting::{pair, sort_by};
use alloc::vec;
use alloc::vec::Vec;

/// A generalized tensor product. The generator is the sum of a descriptor's terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// What it stands for.
    pub kind: TermKind,
    /// The matrices of the automata that take part. Every other automaton has the identity.
    pub factors: Vec<Factor>,
}

/// What a [`Term`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermKind {
    /// All the local events of the automaton with this index, with their diagonal.
    Local(usize),
    /// The moves of the synchronizing event with this index. The first factor carries its rate.
    Positive(usize),
    /// The diagonal that makes that event's rows sum to 0.
    Negative(usize),
}

/// One automaton's matrix in a [`Term`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Factor {
    /// The automaton's index.
    pub automaton: usize,
    /// The elements that may not be 0, by row and then by column.
    pub elements: Vec<Element>,
}

/// An element of a [`Factor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// Its row.
    pub from: u32,
    /// Its column.
    pub to: u32,
    /// A function of the global state being left, among the descriptor's own expressions.
    pub value: Expr,
}

/// A factor whose elements are still being added up.
#[derive(Clone, Default)]
struct Sums(Vec<Element>);

impl Sums {
    fn add(&mut self, from: u32, to: u32, value: Expr) {
        self.0.push(Element { from, to, value });
    }

    fn factor(mut self, expressions: &mut Expressions, automaton: usize) -> Factor {
        sort_by(&mut self.0, |element| pair(element.from, element.to));
        self.0.dedup_by(|next, kept| {
            let is_repeat = (next.from, next.to) == (kept.from, kept.to);
            if is_repeat {
                kept.value = expressions.binary(Binary::Add, kept.value, next.value);
            }
            is_repeat
        });
        Factor { automaton, elements: self.0 }
    }
}

/// The rate of one move. Its probability means nothing where the event cannot fire.
fn routed(expressions: &mut Expressions, rate: Expr, probability: Expr) -> Expr {
    match expressions.nodes[probability.0 as usize] {
        Node::Constant(1.0) => rate,
        Node::Constant(_) => expressions.binary(Binary::Multiply, rate, probability),
        _ => {
            let (product, zero) = (expressions.binary(Binary::Multiply, rate, probability), expressions.constant(0.0));
            expressions.push(Node::If(rate, product, zero))
        }
    }
}

fn synchronized(expressions: &mut Expressions, event: &Event, part: &Part, is_first: bool) -> (Factor, Factor) {
    let (mut positive, mut negative) = (Sums::default(), Sums::default());
    let diagonal =
        expressions.push(if is_first { Node::Unary(Unary::Negate, event.rate.expr) } else { Node::Constant(1.0) });
    for step in &part.moves {
        let value =
            if is_first { routed(expressions, event.rate.expr, step.probability.expr) } else { step.probability.expr };
        positive.add(step.from, step.to, value);
    }
    part.sources().into_iter().for_each(|from| negative.add(from, from, diagonal));
    (positive.factor(expressions, part.automaton), negative.factor(expressions, part.automaton))
}

/// The local terms, and then each synchronizing event's pair. Their elements are added to the definition's expressions.
pub(super) fn terms(definition: &mut Definition) -> Vec<Term> {
    let Definition { automata, events, expressions, .. } = definition;
    let (mut local, mut pairs) = (vec![Sums::default(); automata.len()], Vec::new());
    for (index, event) in events.iter().enumerate() {
        if let [part] = &event.parts[..] {
            for step in part.moves.iter().filter(|step| step.from != step.to) {
                let rate = routed(expressions, event.rate.expr, step.probability.expr);
                let loss = expressions.push(Node::Unary(Unary::Negate, rate));
                local[part.automaton].add(step.from, step.to, rate);
                local[part.automaton].add(step.from, step.from, loss);
            }
        } else {
            let parts = event.parts.iter().enumerate();
            let (positive, negative) = parts.map(|(at, part)| synchronized(expressions, event, part, at == 0)).unzip();
            pairs.push(Term { kind: TermKind::Positive(index), factors: positive });
            pairs.push(Term { kind: TermKind::Negative(index), factors: negative });
        }
    }
    let local = local.into_iter().enumerate();
    local
        .map(|(at, sums)| Term { kind: TermKind::Local(at), factors: vec![sums.factor(expressions, at)] })
        .chain(pairs)
        .collect()
}
