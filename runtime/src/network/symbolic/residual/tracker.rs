//! Keeps the values of some functions up to date as the automata move, by working out only what changes.

use super::{Form, Residual, Residuals};
use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;

/// A function of one automaton, with its value in each state.
struct Leaf {
    target: u32,
    /// Whether it is a term of the target, a sum of whole numbers that can take its changes without rounding.
    is_term: bool,
    values: Vec<f64>,
}

/// What depends on what, among the functions that are tracked.
pub struct Tracker {
    residuals: Residuals,
    /// By automaton.
    leaves: Vec<Vec<Leaf>>,
    /// By automaton, the other functions that read its state directly.
    readers: Vec<Vec<u32>>,
    /// By function, those that have it as an operand.
    users: Vec<Vec<u32>>,
    /// The functions that are not leaves, each after its operands.
    inner: Vec<u32>,
    constants: Vec<f64>,
}

/// The values in one state.
pub struct Values {
    all: Vec<f64>,
    /// The complements of the functions that are due, so that operands come out first.
    due: BinaryHeap<u32>,
}

impl Values {
    #[inline]
    pub fn of(&self, function: Residual) -> f64 {
        self.all[function.0 as usize]
    }
}

impl Residual {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Residuals {
    /// The function as a positive number times one that more rates are likely to share.
    pub fn common_factor(&mut self, residual: Residual) -> (f64, Residual) {
        let (factor, rest) = self.factor(residual);
        let Form::If(condition, then, Residual::ZERO) = *self.form(rest) else { return (factor, rest) };
        let (more, then) = self.factor(then);
        (factor * more, self.choose(condition, then, Residual::ZERO))
    }

    /// Its value in each state, if it is a function of one automaton.
    fn tabulate(&mut self, residual: Residual, counts: &[usize]) -> Option<Vec<f64>> {
        let span = Some(self.span(residual)).filter(|span| span.first == span.last)?;
        let value = |state: u32| self.value_at(residual, span.first as usize, &[state]);
        Some((0..counts[span.first as usize] as u32).map(value).collect())
    }

    fn operands(&self, residual: Residual) -> Vec<Residual> {
        match *self.form(residual) {
            Form::Constant(_) => Vec::new(),
            Form::Cases(_, ref cases) => cases.iter().map(|case| case.1).collect(),
            Form::Sum(_, ref terms) => terms.to_vec(),
            Form::Unary(_, value) | Form::Test(_, value) => vec![value],
            Form::Binary(_, left, right) => vec![left, right],
            Form::If(condition, then, otherwise) => vec![condition, then, otherwise],
            Form::Index(index, ref list) => [&[index], &list[..]].concat(),
        }
    }
}

impl Tracker {
    /// For automata with these numbers of states.
    pub fn new(mut residuals: Residuals, counts: &[usize], functions: &[Residual]) -> Tracker {
        let len = residuals.entries.len();
        let (mut is_needed, mut users, mut constants) = (vec![false; len], vec![Vec::new(); len], vec![0.0; len]);
        let (mut leaves, mut readers) =
            (Vec::from_iter(counts.iter().map(|_| Vec::new())), vec![Vec::new(); counts.len()]);
        let mut inner = Vec::new();
        functions.iter().for_each(|function| is_needed[function.index()] = true);
        for index in (0..len as u32).rev() {
            let (residual, at) = (Residual(index), index as usize);
            if let Some(value) = residuals.value(residual).or((!is_needed[at]).then_some(0.0)) {
                constants[at] = value;
                continue;
            }
            if let Some(values) = residuals.tabulate(residual, counts) {
                leaves[residuals.span(residual).first as usize].push(Leaf { target: index, is_term: false, values });
                continue;
            }
            let is_whole = |value: &f64| value.abs() < 1e9 && libm::floor(*value) == *value;
            if let Some((constant, terms)) = residuals.terms(residual).filter(|sum| is_whole(&sum.0)) {
                let tables =
                    terms.iter().map_while(|&it| residuals.tabulate(it, counts).filter(|it| it.iter().all(is_whole)));
                let tables = Vec::from_iter(tables);
                if tables.len() == terms.len() {
                    for (&term, values) in terms.iter().zip(tables) {
                        leaves[residuals.span(term).first as usize].push(Leaf { target: index, is_term: true, values });
                    }
                    constants[at] = constant;
                    continue;
                }
            }
            if let Form::Cases(automaton, _) = *residuals.form(residual) {
                readers[automaton as usize].push(index);
            }
            for operand in residuals.operands(residual) {
                is_needed[operand.index()] = true;
                users[operand.index()].push(index);
            }
            inner.push(index);
        }
        inner.reverse();
        Tracker { residuals, leaves, readers, users, inner, constants }
    }

    /// One more than the greatest index of a function.
    pub fn len(&self) -> usize {
        self.users.len()
    }

    #[inline]
    fn work_out(&self, index: u32, state: &[u32], all: &[f64]) -> f64 {
        self.residuals.apply(Residual(index), |automaton| state[automaton as usize], |operand| all[operand.index()])
    }

    pub fn values(&self, state: &[u32]) -> Values {
        let mut all = self.constants.clone();
        for (leaves, &local) in self.leaves.iter().zip(state) {
            leaves.iter().for_each(|leaf| all[leaf.target as usize] += leaf.values[local as usize]);
        }
        self.inner.iter().for_each(|&index| all[index as usize] = self.work_out(index, state, &all));
        Values { all, due: BinaryHeap::new() }
    }

    #[inline]
    fn change(&self, values: &mut Values, index: u32, value: f64, changed: &mut impl FnMut(usize, f64)) {
        if core::mem::replace(&mut values.all[index as usize], value).to_bits() != value.to_bits() {
            changed(index as usize, value);
            self.users[index as usize].iter().for_each(|user| values.due.push(!user));
        }
    }

    /// Takes note of one automaton's move. `changed` hears of each function's new value, by its index.
    #[inline]
    pub fn step(
        &self,
        values: &mut Values,
        automaton: usize,
        [from, to]: [u32; 2],
        changed: &mut impl FnMut(usize, f64),
    ) {
        for Leaf { target, is_term, values: own } in &self.leaves[automaton] {
            let others = if *is_term { values.all[*target as usize] - own[from as usize] } else { 0.0 };
            self.change(values, *target, others + own[to as usize], changed);
        }
        self.readers[automaton].iter().for_each(|reader| values.due.push(!reader));
    }

    /// Follows up the moves that have led to `state`.
    #[inline]
    pub fn settle(&self, values: &mut Values, state: &[u32], changed: &mut impl FnMut(usize, f64)) {
        let mut last = None;
        while let Some(next) = values.due.pop() {
            if last.replace(next) != Some(next) {
                self.change(values, !next, self.work_out(!next, state, &values.all), changed);
            }
        }
    }
}
