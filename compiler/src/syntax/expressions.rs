//! The grammar of expressions, with Rust's precedence.

use super::cursor::Parser;
use super::lexer::Kind;
use super::tree::{
    Binder, Builtin, Choice, Domain, Expr, ExprKind, Letters, Name, Operator, Question, Range, Side, Usage,
};
use crate::diagnostics::{Outcome, counted};
use crate::model::single_letter;
use crate::number::Number;

const COMPARISON: u8 = 3;

/// A binary operator and its precedence.
pub(super) fn operator(kind: Kind) -> Option<(Operator, u8)> {
    Some(match kind {
        Kind::Or => (Operator::Or, 1),
        Kind::And => (Operator::And, 2),
        Kind::Equal => (Operator::Equal, COMPARISON),
        Kind::NotEqual => (Operator::NotEqual, COMPARISON),
        Kind::Mark(b'<') => (Operator::Less, COMPARISON),
        Kind::AtMost => (Operator::AtMost, COMPARISON),
        Kind::Mark(b'>') => (Operator::Greater, COMPARISON),
        Kind::AtLeast => (Operator::AtLeast, COMPARISON),
        Kind::Mark(b'+') => (Operator::Add, 4),
        Kind::Mark(b'-') => (Operator::Subtract, 4),
        Kind::Mark(b'*') => (Operator::Multiply, 5),
        Kind::Mark(b'/') => (Operator::Divide, 5),
        Kind::Mark(b'%') => (Operator::Remainder, 5),
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Outcome<Expr> {
        self.chain(0)
    }

    /// An operand and the operators after it that bind more tightly than `floor`.
    fn chain(&mut self, floor: u8) -> Outcome<Expr> {
        let first = self.operand()?;
        if let Kind::Mark(b',' | b':') | Kind::Close = self.kind() {
            return Ok(first);
        }
        let (mut rest, mut previous) = (Vec::new(), 0);
        while let Some((operator, precedence)) = operator(self.kind()).filter(|found| found.1 > floor) {
            if precedence == COMPARISON && previous == COMPARISON {
                let help = "join them with `&&`";
                return Err(self.report.error_with_help(self.place(), "comparisons cannot be chained", help));
            }
            self.at += 1;
            rest.push((operator, self.chain(precedence)?));
            previous = precedence;
        }
        if self.kind() == Kind::Mark(b'^') {
            return Err(self.report.error_with_help(self.place(), "`^` is not an operator", "write `pow(x, y)`"));
        }
        let place = self.since(first.place);
        Ok(if rest.is_empty() { first } else { Expr { kind: ExprKind::Chain(Box::new(first), rest), place } })
    }

    fn operand(&mut self) -> Outcome<Expr> {
        let place = self.place();
        let kind = match self.kind() {
            Kind::Number => match Number::parse(self.spelling()) {
                Ok(number) => {
                    self.at += 1;
                    return Ok(Expr { kind: ExprKind::Number(number), place });
                }
                Err(fault) => return Err(self.report.error(place, fault.to_string())),
            },
            Kind::Mark(mark @ (b'-' | b'!')) => {
                self.at += 1;
                let inner = Box::new(self.nested(Self::operand)?);
                if mark == b'-' { ExprKind::Negate(inner) } else { ExprKind::Not(inner) }
            }
            Kind::Letter | Kind::Text => {
                let text = self.quoted()?;
                let symbol = self.symbols().intern(&text);
                self.mentions.uses.push((Name { symbol, place }, Usage::Quoted));
                ExprKind::Quoted(symbol)
            }
            Kind::Open(b'(') => self.enclosed(b'(', Self::expression)?.kind,
            Kind::Open(b'[') => ExprKind::List(self.enclosed(b'[', |parser| Ok(parser.separated(Self::expression)))?),
            Kind::Word => self.after_word()?,
            Kind::Mark(b'.') if self.ahead(1) == Kind::Number => {
                return Err(self.report.error(place, "a number needs a digit before its point, as in `0.5`"));
            }
            _ => return Err(self.expected("an expression")),
        };
        let base = Expr { kind, place: self.since(place) };
        let indices = self.indices()?;
        if indices.is_empty() {
            return Ok(base);
        }
        Ok(Expr { kind: ExprKind::Index(Box::new(base), indices), place: self.since(place) })
    }

    pub fn indices(&mut self) -> Outcome<Vec<Expr>> {
        let mut indices = Vec::new();
        while let Kind::Open(b'[') = self.kind() {
            indices.push(self.enclosed(b'[', Self::expression)?);
        }
        Ok(indices)
    }

    pub fn arguments(&mut self) -> Outcome<Vec<Expr>> {
        self.enclosed(b'(', |parser| {
            let mut arguments = Vec::new();
            while !parser.at_close() {
                arguments.push(parser.expression()?);
                parser.separator("`,`")?;
            }
            Ok(arguments)
        })
    }

    fn after_word(&mut self) -> Outcome<ExprKind> {
        let word = self.spelling();
        match word {
            "if" => return Ok(ExprKind::If(self.choice(|parser| parser.enclosed(b'{', Self::expression), None)?)),
            "true" | "false" => {
                self.at += 1;
                return Ok(ExprKind::Truth(word == "true"));
            }
            "_" | "for" | "else" | "in" => return Err(self.expected("an expression")),
            _ => {}
        }
        let name = self.take_name();
        if let Kind::Open(b'(') = self.kind() {
            return match Question::named(word) {
                Some(question) if self.in_assertion => self.question(question),
                _ if word == "throughput" => Ok(ExprKind::Throughput(Box::new(self.enclosed(b'(', Self::event)?))),
                _ => self.call(name, Builtin::named(word)),
            };
        }
        if let Some(slot) = self.scope.iter().rposition(|&local| local == name.symbol) {
            return Ok(ExprKind::Local(slot));
        }
        self.mentions.uses.push((name, Usage::Plain));
        Ok(ExprKind::Name(name.symbol))
    }

    fn call(&mut self, name: Name, builtin: Option<Builtin>) -> Outcome<ExprKind> {
        if let Some(Builtin::Fold(fold)) = builtin
            && self.ahead(1) == Kind::Word
            && self.spelling_at(self.at + 2) == "in"
        {
            return self.enclosed(b'(', |parser| {
                let binders = parser.binders()?;
                parser.expect(Kind::Mark(b':'), "`:`")?;
                Ok(ExprKind::Fold(fold, binders, Box::new(parser.expression()?)))
            });
        }
        let arguments = self.arguments()?;
        let Some(builtin) = builtin else {
            self.mentions.uses.push((name, Usage::Call { arguments: arguments.len() }));
            return Ok(ExprKind::Call(name.symbol, arguments));
        };
        let wanted = match builtin {
            Builtin::Fold(_) => arguments.len().max(1),
            Builtin::Pow => 2,
            _ => 1,
        };
        if arguments.len() != wanted {
            let spelling = self.mentions.symbols.spelling(name.symbol);
            let message = format!("`{spelling}` takes {}, not {}", counted(wanted, "argument"), arguments.len());
            return Err(self.report.error(name.place, message));
        }
        Ok(ExprKind::Builtin(builtin, arguments))
    }

    /// An `if` and its `else if`s. Without a `default`, the last `else` is required.
    pub fn choice<T>(
        &mut self,
        mut branch: impl FnMut(&mut Self) -> Outcome<T>,
        default: Option<T>,
    ) -> Outcome<Box<Choice<T>>> {
        let mut branches = Vec::new();
        while self.eat_word("if") {
            branches.push((self.nested(Self::expression)?, branch(self)?));
            if !self.eat_word("else") {
                let otherwise = default.ok_or_else(|| self.expected("`else`"))?;
                return Ok(Box::new(Choice { branches, otherwise }));
            }
        }
        Ok(Box::new(Choice { branches, otherwise: branch(self)? }))
    }

    /// `i in a..b, j in list`. The variables stay in scope to the end of the enclosing level.
    pub fn binders(&mut self) -> Outcome<Vec<Binder>> {
        let mut binders = Vec::new();
        loop {
            let binder = self.binder()?;
            self.bind(binder.name)?;
            binders.push(binder);
            if !self.eat(Kind::Mark(b',')) {
                return Ok(binders);
            }
        }
    }

    pub fn binder(&mut self) -> Outcome<Binder> {
        let name = self.new_name()?;
        if !self.eat_word("in") {
            return Err(self.expected("`in`"));
        }
        let first = self.place();
        Ok(Binder { name, domain: self.domain()?, place: self.since(first) })
    }

    fn domain(&mut self) -> Outcome<Domain> {
        if self.eat_word("states") {
            Ok(Domain::Members(Side::State))
        } else if self.eat_word("signals") {
            Ok(Domain::Members(Side::Signal))
        } else if self.at_letters() {
            self.letters().map(Domain::Letters)
        } else {
            let from = self.expression()?;
            let is_range = matches!(self.kind(), Kind::Until | Kind::Through);
            if is_range { self.range_from(from).map(Domain::Range) } else { Ok(Domain::List(from)) }
        }
    }

    pub fn range(&mut self) -> Outcome<Range> {
        let from = self.expression()?;
        self.range_from(from)
    }

    fn range_from(&mut self, from: Expr) -> Outcome<Range> {
        let inclusive = self.eat(Kind::Through);
        if !inclusive {
            self.expect(Kind::Until, "`..` or `..=`")?;
        }
        Ok(Range { from, to: self.expression()?, inclusive })
    }

    pub fn at_letters(&self) -> bool {
        self.kind() == Kind::Letter && matches!(self.ahead(1), Kind::Until | Kind::Through)
    }

    /// `'a'..='z'`.
    pub fn letters(&mut self) -> Outcome<Letters> {
        let place = self.place();
        let from = single_letter(&self.quoted()?);
        let inclusive = self.kind() == Kind::Through;
        self.at += 1;
        let (Some(from), Some(to)) = (from, single_letter(&self.quoted()?)) else {
            return Err(self.report.error(self.since(place), "a range of characters must end with a character"));
        };
        let last = if inclusive { (from..=to).next_back() } else { (from..to).next_back() };
        last.map(|last| from..=last).ok_or_else(|| self.report.error(self.since(place), "this range is empty"))
    }
}
