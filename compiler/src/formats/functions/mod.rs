//! What a network's functions are made of, and what they read. Nothing here or below recurses.

mod build;
mod program;

pub(super) use program::Program;

use crate::diagnostics::{Failed, Place, Report};
use crate::evaluate::automaton_of;
use crate::limits::{EVALUATION_DEPTH, FUNCTION_DEPTH};
use kronmark_runtime::network::{Binary, Expr, Node, Unary};
use std::collections::BTreeSet;

/// The nodes that `root` is made of, operands first, without looking inside those that are `closed`.
pub(super) fn parts(nodes: &[Node], root: Expr, mut closed: impl FnMut(Expr) -> bool) -> Vec<Expr> {
    let (mut waiting, mut found) = (BTreeSet::from([root]), Vec::new());
    while let Some(expr) = waiting.pop_last() {
        found.push(expr);
        if !closed(expr) {
            waiting.extend(nodes[expr.0 as usize].operands());
        }
    }
    found.reverse();
    found
}

/// The conditions that `&&` joins into this one.
pub(super) fn conjuncts(nodes: &[Node], condition: Expr) -> Vec<Expr> {
    let is_single = |expr: Expr| !matches!(nodes[expr.0 as usize], Node::Binary(Binary::And, ..));
    parts(nodes, condition, is_single).into_iter().filter(|&expr| is_single(expr)).collect()
}

/// The index in a `State` or a `Table`.
pub(super) fn automaton_at(nodes: &[Node], expr: Expr) -> Option<usize> {
    automaton_of(&nodes[expr.0 as usize])
}

/// Which automata a node reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reads {
    Nothing,
    One(usize),
    Several,
}

/// Extends `known` to all the nodes. `owner` gives the automaton of the index in a `State` or a `Table`.
pub(super) fn find_reads(nodes: &[Node], known: &mut Vec<Reads>, owner: impl Fn(usize) -> usize) {
    for node in &nodes[known.len()..] {
        let own = automaton_of(node).map_or(Reads::Nothing, |at| Reads::One(owner(at)));
        let both = |all, next| match (all, next) {
            (Reads::Nothing, only) | (only, Reads::Nothing) => only,
            _ if all == next => all,
            _ => Reads::Several,
        };
        known.push(node.operands().map(|operand| known[operand.0 as usize]).fold(own, both));
    }
}

/// Whether a node is a comparison or a logical operation.
pub(super) fn is_truth(node: &Node) -> bool {
    use Binary::{And, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, Or};
    matches!(
        node,
        Node::Unary(Unary::Not, _)
            | Node::Binary(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | And | Or, ..)
    )
}

/// How deeply each node of a graph nests, which the solvers need bounded.
#[derive(Default)]
pub(super) struct Depths(Vec<usize>);

impl Depths {
    pub fn of(&mut self, nodes: &[Node], expr: Expr) -> usize {
        for node in &nodes[self.0.len()..] {
            self.0.push(1 + node.operands().map(|operand| self.0[operand.0 as usize]).max().unwrap_or(0));
        }
        self.0[expr.0 as usize]
    }
}

pub(super) fn too_deep(report: &mut Report, place: Place) -> Failed {
    let limits = format!("{EVALUATION_DEPTH} levels of definitions, or of {FUNCTION_DEPTH} operations in a row");
    report.error(place, format!("with its definitions expanded, this expression passes the limit of {limits}"))
}
