//! The syntax tree. Local variables are already slots, and all other names are symbols.

mod expressions;
mod rows;

pub(crate) use {expressions::*, rows::*};

use super::{Symbol, Symbols};
use crate::diagnostics::Place;
use kronmark_runtime::model::Precision;

/// What stands before a model's body.
#[derive(Clone, Default)]
pub(crate) struct Header {
    pub kind: ModelKind,
    pub attributes: Vec<Attribute>,
    pub precision: Option<Precision>,
    /// `#[approximate]`, which gives up exact inference.
    pub is_approximate: bool,
    pub visibility: Option<Place>,
    pub name: String,
    pub place: Place,
}

impl Header {
    pub fn allows_unused(&self) -> bool {
        self.attributes.iter().any(|attribute| attribute.kind == AttributeKind::AllowUnused)
    }

    pub fn doc(&self) -> Option<String> {
        let line = |attribute: &Attribute| {
            if let AttributeKind::Doc(line) = &attribute.kind { Some(line.clone()) } else { None }
        };
        self.attributes.iter().filter_map(line).reduce(|lines, line| lines + "\n" + &line)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ModelKind {
    #[default]
    Hmm,
    Chain,
    San,
}

impl ModelKind {
    pub const ALL: [ModelKind; 3] = [ModelKind::Hmm, ModelKind::Chain, ModelKind::San];

    pub fn named(keyword: &str) -> Option<ModelKind> {
        ModelKind::ALL.into_iter().find(|kind| kind.keyword() == keyword)
    }

    pub fn keyword(self) -> &'static str {
        ["hmm", "chain", "san"][self as usize]
    }

    pub fn with_article(self) -> &'static str {
        ["an `hmm`", "a `chain`", "a `san`"][self as usize]
    }
}

#[derive(Clone)]
pub(crate) struct Attribute {
    pub kind: AttributeKind,
    pub place: Place,
}

#[derive(Clone, PartialEq)]
pub(crate) enum AttributeKind {
    Doc(String),
    /// `#[cfg(…)]`, which must cover every generated item.
    Condition,
    /// `#[allow(unused)]`, which silences the model's warnings.
    AllowUnused,
    Other,
}

/// What follows the header in a macro.
pub(crate) enum Invocation {
    Inline(Box<Body>),
    File(String, Place),
}

#[derive(Default)]
pub(crate) struct Body {
    pub definitions: Vec<Named>,
    pub states: Option<Section<Members>>,
    pub signals: Option<Section<Members>>,
    pub other: Option<Section<Expr>>,
    pub start: Option<Section<Row>>,
    pub transitions: Option<Section<Vec<Node<Arm>>>>,
    pub emissions: Option<Section<Vec<Node<Arm>>>>,
    pub end: Option<Section<Vec<Node<Expr>>>>,
    pub rates: Option<Section<Vec<Node<Arm>>>>,
    pub chains: Vec<Block>,
    pub outputs: Vec<Block>,
    pub automata: Vec<Automaton>,
    pub events: Vec<Formula>,
    /// Measures and results, which are reported together.
    pub measures: Vec<Formula>,
    pub reachable: Option<Section<Expr>>,
    pub assertions: Vec<Expr>,
    pub mentions: Mentions,
}

impl Body {
    /// Whether an HMM's states emit from distributions.
    pub fn is_continuous(&self) -> bool {
        self.signals.is_none() && self.mentions.has_distribution
    }
}

/// A declared name and its indices, each of which runs over a range.
pub(crate) struct Family {
    pub name: Name,
    pub doc: Option<String>,
    pub binders: Vec<Binder>,
}

impl Family {
    pub fn ranges(&self) -> impl Iterator<Item = &Range> {
        self.binders
            .iter()
            .filter_map(|binder| if let Domain::Range(range) = &binder.domain { Some(range) } else { None })
    }
}

/// A `chain` or an `output` of a structured HMM.
pub(crate) struct Block {
    pub family: Family,
    pub sections: Body,
}

/// An `event`, a `measure` or a `result`.
pub(crate) struct Formula {
    pub family: Family,
    pub is_result: bool,
    pub value: Expr,
}

pub(crate) struct Automaton {
    pub family: Family,
    pub states: Section<Members>,
    pub parts: Vec<Node<Part>>,
}

pub(crate) enum Part {
    /// Only a misplaced or repeated `states` stays among the parts.
    States(Section<Members>),
    Start(Section<Row>),
    Blocks(Reference),
    Move(Move),
}

pub(crate) struct Move {
    pub from: Expr,
    pub to: Expr,
    pub trigger: Trigger,
    pub place: Place,
}

pub(crate) enum Trigger {
    Rate(Expr),
    /// An event, and any routing probability.
    Event(Reference, Option<Expr>),
}

/// A mention of an event.
pub(crate) struct Reference {
    pub name: Name,
    pub indices: Vec<Expr>,
    pub place: Place,
}

/// Every name in a model, so that it is checked even in a branch that is never taken.
#[derive(Default)]
pub(crate) struct Mentions {
    pub symbols: Symbols,
    pub uses: Vec<(Name, Usage)>,
    /// Where loop variables and parameters are introduced.
    pub locals: Vec<Name>,
    pub events: Vec<Name>,
    /// Each spelling that the keys of plain rows have, once.
    pub keys: Vec<Expr>,
    /// Whether any row is a continuous distribution.
    pub has_distribution: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Usage {
    Plain,
    Quoted,
    Call { arguments: usize },
}

pub(crate) struct Section<T> {
    pub keyword: Place,
    pub content: T,
}

#[derive(Clone, Copy)]
pub(crate) struct Name {
    pub symbol: Symbol,
    pub place: Place,
}

/// A `const`, a `param` or a `let`.
pub(crate) struct Named {
    pub name: Name,
    pub role: Role,
    pub doc: Option<String>,
    pub parameters: Vec<Name>,
    pub value: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Const,
    Param,
    Let,
}

impl Role {
    pub fn with_article(self) -> &'static str {
        ["a const", "a `param`", "a `let`"][self as usize]
    }
}

pub(crate) enum Members {
    Range(Range),
    Listed(Vec<Member>),
}

pub(crate) struct Member {
    pub doc: Option<String>,
    pub place: Place,
    pub kind: MemberKind,
}

pub(crate) enum MemberKind {
    Name(Symbol, Vec<Range>),
    Quoted(Symbol),
    Letters(Letters),
}

pub(crate) type Letters = std::ops::RangeInclusive<char>;

pub(crate) struct Range {
    pub from: Expr,
    pub to: Expr,
    pub inclusive: bool,
}

impl Range {
    pub fn place(&self) -> Place {
        self.from.place.to(self.to.place)
    }
}

/// An item of a block, or the `for` or `if` around some.
pub(crate) enum Node<T> {
    Item(T),
    For(Vec<Binder>, Vec<Node<T>>),
    If(Box<Choice<Vec<Node<T>>>>),
}

/// An `if` with its `else if`s.
pub(crate) struct Choice<T> {
    pub branches: Vec<(Expr, T)>,
    pub otherwise: T,
}

/// `name in domain`.
pub(crate) struct Binder {
    pub name: Name,
    pub domain: Domain,
    pub place: Place,
}

pub(crate) enum Domain {
    Range(Range),
    Letters(Letters),
    Members(Side),
    List(Expr),
}

/// One of a model's two sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    State,
    Signal,
}

impl Side {
    pub fn noun(self) -> &'static str {
        if self == Side::State { "state" } else { "signal" }
    }
}
