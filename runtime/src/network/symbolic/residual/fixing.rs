//! What remains of a function as the automata's states are fixed.

use super::{Entry, Form, Residual, Residuals};
use crate::network::expression::{Binary, position};
use alloc::vec;

/// Up to this size, a function of one automaton is quicker to work out again than to look up.
const MAX_DIRECT: u32 = 24;

impl Residuals {
    /// What remains of a function once `automaton` is known to be in `state`.
    pub fn fix(&mut self, residual: Residual, automaton: u32, state: u32) -> Residual {
        if !self.span(residual).covers(automaton) {
            return residual;
        }
        if let Form::Cases(own, cases) = self.form(residual)
            && *own == automaton
        {
            return cases.binary_search_by_key(&state, |case| case.0).map_or(Residual::ZERO, |at| cases[at].1);
        }
        self.work += 1;
        let Entry { span, size, .. } = self.entries[residual.0 as usize];
        if span.first == span.last && size <= MAX_DIRECT {
            let value = self.evaluate(residual, state);
            return self.constant(value);
        }
        if let Some(&known) = self.fixed.get(&(residual, automaton, state)) {
            return known;
        }
        let fix = |this: &mut Self, operand| this.fix(operand, automaton, state);
        let remainder = match self.form(residual).clone() {
            Form::Constant(_) => residual,
            Form::Cases(own, cases) => {
                let cases = cases.iter().map(|&(state, value)| (state, fix(self, value))).collect();
                self.cases(own, cases)
            }
            Form::Sum(bits, terms) => {
                let mut operands = vec![self.constant(f64::from_bits(bits))];
                operands.extend(terms.iter().map(|&term| fix(self, term)));
                self.sum(&operands)
            }
            Form::Unary(operation, value) => {
                let value = fix(self, value);
                self.unary(operation, value)
            }
            Form::Binary(operation, left, right) => {
                let (left, right) = (fix(self, left), fix(self, right));
                self.binary(operation, left, right)
            }
            Form::If(condition, then, otherwise) => {
                let (condition, then, otherwise) = (fix(self, condition), fix(self, then), fix(self, otherwise));
                self.choose(condition, then, otherwise)
            }
            Form::Index(index, list) => {
                let index = fix(self, index);
                match self.value(index).and_then(|index| position(index, list.len())) {
                    Some(at) => fix(self, list[at]),
                    None => {
                        let list = list.iter().map(|&item| fix(self, item)).collect();
                        self.index(index, list)
                    }
                }
            }
            Form::Test(test, value) => {
                let value = fix(self, value);
                self.test(test, value)
            }
        };
        self.fixed.insert((residual, automaton, state), remainder);
        remainder
    }

    /// The value of a small function of one automaton.
    pub(super) fn evaluate(&self, residual: Residual, state: u32) -> f64 {
        self.apply(residual, |_| state, |&operand| self.evaluate(operand, state))
    }

    /// The value of a function, from the automata's states and the values of its operands.
    #[inline]
    pub(super) fn apply(
        &self,
        residual: Residual,
        state_of: impl Fn(u32) -> u32,
        value: impl Fn(&Residual) -> f64,
    ) -> f64 {
        // Adding 0 turns -0 into 0, as it does in every constant.
        0.0 + match self.form(residual) {
            Form::Constant(bits) => f64::from_bits(*bits),
            Form::Cases(own, cases) => match cases.get(state_of(*own).wrapping_sub(cases[0].0) as usize) {
                Some(case) if case.0 == state_of(*own) => value(&case.1),
                _ => cases.binary_search_by_key(&state_of(*own), |case| case.0).map_or(0.0, |at| value(&cases[at].1)),
            },
            Form::Sum(bits, terms) => {
                terms.iter().map(value).fold(f64::from_bits(*bits), |sum, it| Binary::Add.apply(sum, it))
            }
            Form::Unary(operation, operand) => operation.apply(value(operand)),
            Form::Binary(operation, left, right) => operation.apply(value(left), value(right)),
            Form::If(condition, then, otherwise) => match value(condition) {
                0.0 => value(otherwise),
                condition if condition.is_nan() => condition,
                _ => value(then),
            },
            Form::Index(index, list) => position(value(index), list.len()).map_or(f64::NAN, |at| value(&list[at])),
            Form::Test(test, operand) => f64::from(test.holds(value(operand))),
        }
    }

    /// What remains once the automata from `first` on are in `states`. Those before `first` must not be read.
    pub fn fix_all(&mut self, mut residual: Residual, first: usize, states: &[u32]) -> Residual {
        loop {
            let automaton = self.span(residual).first;
            match states.get(automaton as usize - first) {
                Some(&state) => residual = self.fix(residual, automaton, state),
                None => return residual,
            }
        }
    }

    /// The value when the automata from `first` to the last are in `states`.
    pub fn value_at(&mut self, residual: Residual, first: usize, states: &[u32]) -> f64 {
        let remainder = self.fix_all(residual, first, states);
        self.value(remainder).unwrap_or(f64::NAN)
    }
}
