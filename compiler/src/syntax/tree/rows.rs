//! Rows, and the arms that give one to a state.

use super::{Choice, Expr, Name, Node};
use crate::diagnostics::Place;

/// An expression, or the `_` that may stand in its place.
pub(crate) enum Slot {
    Given(Expr),
    Blank(Place),
}

impl Slot {
    pub fn place(&self) -> Place {
        match self {
            Slot::Given(Expr { place, .. }) | Slot::Blank(place) => *place,
        }
    }
}

pub(crate) struct Arm {
    pub state: Slot,
    pub row: Row,
}

pub(crate) struct Row {
    pub kind: RowKind,
    pub place: Place,
}

pub(crate) enum RowKind {
    Uniform,
    /// The emissions of a state that has none.
    Silent,
    Listed(Vec<Node<Slot>>),
    Keyed(Vec<Node<(Slot, Slot)>>),
    Plain(PlainRow),
    Normalize(Box<Row>),
    If(Box<Choice<Row>>),
    /// A list held in a definition or, after `start`, one state.
    Value(Expr),
    /// A continuous distribution: its name and its named arguments.
    Distribution(Name, Vec<(Name, Expr)>),
    /// Weights and their distributions.
    Mixture(Vec<Node<(Slot, Row)>>),
}

/// A row that has nothing but numbers for its values.
#[derive(Default)]
pub(crate) struct PlainRow {
    pub cells: Vec<Cell>,
    /// Whether it must have a value for each member.
    pub is_listed: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub key: Key,
    pub key_place: Place,
    pub value: f64,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Key {
    /// A position among the members.
    Index(u32),
    Number(u32),
    /// One of the [`Mentions::keys`](super::Mentions::keys).
    Spelled(u32),
    /// `_`.
    Rest,
}
