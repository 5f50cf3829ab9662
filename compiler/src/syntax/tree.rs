//! The syntax tree. Local variables are already slots, and all other names are symbols.

use super::{Symbol, Symbols};
use crate::diagnostics::Place;
use crate::number::Number;
use kronmark_runtime::model::Precision;

/// What stands before a model's body.
#[derive(Clone, Default)]
pub(crate) struct Header {
    pub attributes: Vec<Attribute>,
    pub precision: Option<Precision>,
    pub visibility: Option<Place>,
    pub name: String,
    pub place: Place,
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
    pub mentions: Mentions,
}

/// Every name in a model, so that it is checked even in a branch that is never taken.
#[derive(Default)]
pub(crate) struct Mentions {
    pub symbols: Symbols,
    pub uses: Vec<(Name, Usage)>,
    /// Where loop variables and parameters are introduced.
    pub locals: Vec<Name>,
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

/// A `const` or a `let`.
pub(crate) struct Named {
    pub name: Name,
    pub is_const: bool,
    pub parameters: Vec<Name>,
    pub value: Expr,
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
    Listed(Vec<Node<Slot>>),
    Keyed(Vec<Node<(Slot, Slot)>>),
    Normalize(Box<Row>),
    If(Box<Choice<Row>>),
    /// A list held in a definition or, after `start`, one state.
    Value(Expr),
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    pub place: Place,
}

pub(crate) enum ExprKind {
    Number(Number),
    Truth(bool),
    /// A loop variable or parameter, by its position among those in scope.
    Local(usize),
    Name(Symbol),
    Quoted(Symbol),
    List(Vec<Expr>),
    Index(Box<Expr>, Vec<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// Operators applied from left to right. A long sum is thus wide, not deep.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    If(Box<Choice<Expr>>),
    Builtin(Builtin, Vec<Expr>),
    Call(Symbol, Vec<Expr>),
    Fold(Fold, Vec<Binder>, Box<Expr>),
}

#[derive(Clone, Copy)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    And,
    Or,
}

#[derive(Clone, Copy)]
pub(crate) enum Fold {
    Sum,
    Count,
    Any,
    All,
    Min,
    Max,
}

#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Abs,
    Floor,
    Ceil,
    Pow,
    Exp,
    Ln,
    Sqrt,
    Len,
    /// A fold, which also takes its values as arguments or in a list.
    Fold(Fold),
}

pub(crate) const BUILTINS: [(&str, Builtin); 14] = [
    ("abs", Builtin::Abs),
    ("floor", Builtin::Floor),
    ("ceil", Builtin::Ceil),
    ("pow", Builtin::Pow),
    ("exp", Builtin::Exp),
    ("ln", Builtin::Ln),
    ("sqrt", Builtin::Sqrt),
    ("len", Builtin::Len),
    ("sum", Builtin::Fold(Fold::Sum)),
    ("count", Builtin::Fold(Fold::Count)),
    ("any", Builtin::Fold(Fold::Any)),
    ("all", Builtin::Fold(Fold::All)),
    ("min", Builtin::Fold(Fold::Min)),
    ("max", Builtin::Fold(Fold::Max)),
];

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        BUILTINS.iter().find(|builtin| builtin.0 == name).map(|builtin| builtin.1)
    }
}
