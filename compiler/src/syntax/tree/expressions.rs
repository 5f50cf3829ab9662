//! Expressions.

use super::{Binder, Choice, Reference};
use crate::diagnostics::Place;
use crate::number::Number;
use crate::syntax::Symbol;
use kronmark_runtime::network::Unary;

/// What an `assert` may ask of the solvers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Question {
    Steady,
    At,
    MeanTime,
}

impl Question {
    pub fn named(name: &str) -> Option<Question> {
        let all = [("steady", Question::Steady), ("at", Question::At), ("mean_time", Question::MeanTime)];
        all.into_iter().find(|question| question.0 == name).map(|question| question.1)
    }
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
    Throughput(Box<Reference>),
    Question(Question, Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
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
    Unary(Unary),
    Pow,
    Len,
    /// A fold, which also takes its values as arguments or in a list.
    Fold(Fold),
}

pub(crate) const BUILTINS: [(&str, Builtin); 14] = [
    ("abs", Builtin::Unary(Unary::Abs)),
    ("floor", Builtin::Unary(Unary::Floor)),
    ("ceil", Builtin::Unary(Unary::Ceil)),
    ("pow", Builtin::Pow),
    ("exp", Builtin::Unary(Unary::Exp)),
    ("ln", Builtin::Unary(Unary::Ln)),
    ("sqrt", Builtin::Unary(Unary::Sqrt)),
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
