//! Expressions as text, and how each format puts them together.

use crate::formats::km::number;
use kronmark_runtime::network::Binary;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Km,
    Prism,
    Peps,
}

/// How tightly a text holds together, from a comparison's 3 up to this, which needs no parentheses anywhere.
const ATOM: u8 = 9;

#[derive(Clone)]
pub(super) struct Text {
    pub text: String,
    pub level: u8,
    pub depth: usize,
    pub is_truth: bool,
    /// For a truth value: a variable that is 1 where it holds, and otherwise 0.
    pub flag: Option<String>,
}

impl Text {
    pub fn atom(text: impl Into<String>) -> Text {
        Text { text: text.into(), level: ATOM, depth: 0, is_truth: false, flag: None }
    }

    /// As an operand that must hold together at least this tightly.
    pub fn within(&self, level: u8) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }
}

impl Syntax {
    pub fn constant(self, value: f64) -> Text {
        // PRISM's integers have 32 bits, also in a product.
        let text = if self == Syntax::Prism && value.abs() > 46340.0 { format!("{value:?}") } else { number(&value) };
        Text { level: if value.is_sign_negative() { 4 } else { ATOM }, ..Text::atom(text) }
    }

    pub fn as_number(self, text: Text) -> Text {
        match &text.flag {
            _ if !text.is_truth || self != Syntax::Prism => text,
            Some(flag) => Text::atom(flag),
            None => self.choose(text, Text::atom("1"), Text::atom("0")),
        }
    }

    pub fn as_truth(self, text: Text) -> Text {
        if text.is_truth { text } else { self.infix(Binary::NotEqual, text, Text::atom("0")) }
    }

    pub fn infix(self, operation: Binary, left: Text, right: Text) -> Text {
        let is_prism = self == Syntax::Prism;
        let (mark, level) = match operation {
            Binary::Or if is_prism => ("|", 1),
            Binary::And if is_prism => ("&", 2),
            Binary::Equal if is_prism => ("=", 3),
            Binary::Min => return call("min", &[self.as_number(left), self.as_number(right)]),
            Binary::Max => return call("max", &[self.as_number(left), self.as_number(right)]),
            Binary::Pow if is_prism => {
                return call("pow", &[self.infix(Binary::Multiply, Text::atom("1.0"), left), self.as_number(right)]);
            }
            Binary::Pow => return call("pow", &[left, right]),
            _ => operation.spelling(),
        };
        let are_truths =
            level < 3 || (matches!(operation, Binary::Equal | Binary::NotEqual) && left.is_truth && right.is_truth);
        let [left, right] = [left, right].map(|operand| match operand {
            _ if are_truths => self.as_truth(operand),
            // The model language compares a truth value only with another.
            Text { is_truth: true, .. } if level == 3 && self == Syntax::Km => {
                self.infix(Binary::Multiply, Text::atom("1"), operand)
            }
            _ => self.as_number(operand),
        });
        // PEPS goes from left to right, so only a chain of one level may do without parentheses.
        let tighter = if self == Syntax::Peps { ATOM } else { level + 1 };
        let first = if left.level == level && level != 3 { left.text } else { left.within(tighter) };
        let text = format!("{first} {mark} {}", right.within(tighter));
        Text { text, level, depth: 1 + left.depth.max(right.depth), is_truth: level <= 3, flag: None }
    }

    pub fn prefix(self, mark: char, operand: &Text) -> Text {
        let text = format!("{mark}{}", operand.within(ATOM));
        Text {
            text,
            level: if mark == '!' { 3 } else { 4 },
            depth: operand.depth + 1,
            is_truth: mark == '!',
            flag: None,
        }
    }

    pub fn choose(self, test: Text, then: Text, otherwise: Text) -> Text {
        let (test, is_truth) = (self.as_truth(test), then.is_truth && otherwise.is_truth);
        let [then, otherwise] = [then, otherwise].map(|side| if is_truth { side } else { self.as_number(side) });
        let depth = 1 + test.depth.max(then.depth).max(otherwise.depth);
        let text = match self {
            Syntax::Km => format!("if {} {{ {} }} else {{ {} }}", test.within(1), then.text, otherwise.text),
            Syntax::Prism => format!("{} ? {} : {}", test.within(1), then.within(1), otherwise.within(1)),
            Syntax::Peps if otherwise.text == "0" => return self.infix(Binary::Multiply, test, then),
            Syntax::Peps => {
                let other = self.infix(Binary::Multiply, self.prefix('!', &test), otherwise);
                return self.infix(Binary::Add, self.infix(Binary::Multiply, test, then), other);
            }
        };
        Text { text, level: 0, depth, is_truth, flag: None }
    }

    /// The sum or the disjunction of some texts. Long ones are grouped, so that they nest little.
    pub fn join(self, operation: Binary, mut texts: Vec<Text>) -> Text {
        while texts.len() > 1 {
            let chain = |group: &[Text]| group.iter().cloned().reduce(|all, next| self.infix(operation, all, next));
            texts = texts.chunks(8).filter_map(chain).collect();
        }
        let is_sum = operation == Binary::Add;
        texts.pop().unwrap_or_else(|| {
            if is_sum { Text::atom("0") } else { self.infix(Binary::Less, Text::atom("1"), Text::atom("0")) }
        })
    }

    /// The item of a list at an index that counts from `first`.
    pub fn select(self, index: &Text, first: usize, items: &[Text]) -> Text {
        if items.iter().all(|item| item.text == items[0].text) {
            return items.first().cloned().unwrap_or_else(|| Text::atom("0"));
        } else if self == Syntax::Km {
            let depth = 1 + items.iter().map(|item| item.depth).fold(index.depth, usize::max);
            let (is_truth, items) = (items.iter().all(|item| item.is_truth), items.iter().map(|item| &*item.text));
            let text = format!("[{}][{}]", items.collect::<Vec<_>>().join(", "), index.text);
            return Text { text, level: ATOM, depth, is_truth, flag: None };
        }
        let (half, middle) = (items.len() / 2, first + items.len() / 2);
        let is_early = self.infix(Binary::Less, index.clone(), self.constant(middle as f64));
        self.choose(is_early, self.select(index, first, &items[..half]), self.select(index, middle, &items[half..]))
    }
}

pub(super) fn call(function: &str, arguments: &[Text]) -> Text {
    let texts: Vec<_> = arguments.iter().map(|argument| &*argument.text).collect();
    let depth = 1 + arguments.iter().map(|argument| argument.depth).max().unwrap_or(0);
    Text { depth, ..Text::atom(format!("{function}({})", texts.join(", "))) }
}
