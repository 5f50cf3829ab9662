//! Functions of the global state and the parameters, as a graph that shares its common parts.

use alloc::vec::Vec;

/// A function of the state: the index of a [`Node`] in a network's [`Expressions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(pub u32);

/// One operation. Truth values are 0 and 1, and anything but 0 counts as true.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// A number.
    Constant(f64),
    /// The parameter with this index.
    Param(usize),
    /// The index, from 0, of this automaton's state.
    State(usize),
    /// A number for each state of this automaton.
    Table(usize, Vec<f64>),
    /// An operation on one value.
    Unary(Unary, Expr),
    /// An operation on two values.
    Binary(Binary, Expr, Expr),
    /// A condition, the value where it holds, and the value elsewhere.
    If(Expr, Expr, Expr),
    /// An index and a list. An index that is fractional or out of range gives NaN.
    Index(Expr, Vec<Expr>),
    /// The value, after solving, of the measure with this index. Only a result may read it.
    Measure(usize),
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are those of the operations")]
pub enum Unary {
    Negate,
    Not,
    Abs,
    Floor,
    Ceil,
    Exp,
    Ln,
    Sqrt,
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are those of the operations")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Never negative.
    Remainder,
    Pow,
    Min,
    Max,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
}

impl Unary {
    /// The operation's value. NaN gives NaN.
    #[inline]
    #[must_use]
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Negate => -value,
            Self::Not => Binary::Equal.apply(value, 0.0),
            Self::Abs => value.abs(),
            Self::Floor => libm::floor(value),
            Self::Ceil => libm::ceil(value),
            Self::Exp => libm::exp(value),
            Self::Ln => libm::log(value),
            Self::Sqrt => libm::sqrt(value),
        }
    }
}

impl Binary {
    /// Its mark in the model language and how tightly that binds, from 1 to 5; or a function's name, and 7.
    #[must_use]
    pub fn spelling(self) -> (&'static str, u8) {
        match self {
            Binary::Or => ("||", 1),
            Binary::And => ("&&", 2),
            Binary::Equal => ("==", 3),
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
            Binary::Pow => ("pow", 7),
            Binary::Min => ("min", 7),
            Binary::Max => ("max", 7),
        }
    }
    /// The operation's value.
    ///
    /// NaN gives NaN, in comparisons too, except on a side of `And` or `Or` that is not needed. A sum that cancels to
    /// within rounding is 0, so that `0.3 - 3 * 0.1` is not a negative rate.
    #[inline]
    #[must_use]
    pub fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::And if left == 0.0 => 0.0,
            Self::Or if left != 0.0 && !left.is_nan() => 1.0,
            _ if left.is_nan() || right.is_nan() => f64::NAN,
            Self::Add => cancel(left, right),
            Self::Subtract => cancel(left, -right),
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Remainder => match left % right {
                rest if rest < 0.0 => rest + right.abs(),
                rest => rest,
            },
            Self::Pow => libm::pow(left, right),
            Self::Min => left.min(right),
            Self::Max => left.max(right),
            Self::Equal => f64::from(left == right),
            Self::NotEqual => f64::from(left != right),
            Self::Less => f64::from(left < right),
            Self::LessOrEqual => f64::from(left <= right),
            Self::Greater => f64::from(left > right),
            Self::GreaterOrEqual => f64::from(left >= right),
            Self::And | Self::Or => f64::from(right != 0.0),
        }
    }
}

#[inline]
fn cancel(left: f64, right: f64) -> f64 {
    let sum = left + right;
    if sum.abs() < 2.0 * f64::EPSILON * left.abs() { 0.0 } else { sum }
}

/// The position that `index` names in a list of `len`, if it is whole and in range.
pub(super) fn position(index: f64, len: usize) -> Option<usize> {
    Some(index as usize).filter(|&position| position as f64 == index && position < len)
}

impl Node {
    /// The expressions that this one is made of.
    pub fn operands(&self) -> impl Iterator<Item = Expr> {
        let (fixed, list): ([Option<Expr>; 3], &[Expr]) = match *self {
            Self::Unary(_, value) => ([Some(value), None, None], &[]),
            Self::Binary(_, left, right) => ([Some(left), Some(right), None], &[]),
            Self::If(condition, then, otherwise) => ([Some(condition), Some(then), Some(otherwise)], &[]),
            Self::Index(index, ref list) => ([Some(index), None, None], list),
            _ => ([None; 3], &[]),
        };
        fixed.into_iter().flatten().chain(list.iter().copied())
    }
}

/// All the expressions of a network. A node's operands come before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expressions {
    /// The nodes, indexed by [`Expr`].
    pub nodes: Vec<Node>,
}

impl Expressions {
    /// Adds a node.
    pub fn push(&mut self, node: Node) -> Expr {
        self.nodes.push(node);
        Expr(self.nodes.len() as u32 - 1)
    }

    /// Adds a number.
    pub fn constant(&mut self, value: f64) -> Expr {
        self.push(Node::Constant(value))
    }

    /// Adds an operation on two values.
    pub fn binary(&mut self, operation: Binary, left: Expr, right: Expr) -> Expr {
        self.push(Node::Binary(operation, left, right))
    }

    /// Adds the condition that an automaton is in a state.
    pub fn is(&mut self, automaton: usize, state: u32) -> Expr {
        let (current, wanted) = (self.push(Node::State(automaton)), self.constant(f64::from(state)));
        self.binary(Binary::Equal, current, wanted)
    }
}
