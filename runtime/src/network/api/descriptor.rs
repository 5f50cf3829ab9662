//! A network's generator, to inspect, print and multiply by.

use super::terms::{Element, Factor, Term, TermKind, terms};
use crate::network::evaluator::Evaluator;
use crate::network::plan::{Plan, Workspace};
use crate::network::symbolic::residual::Residuals;
use crate::network::{Definition, Error, Expr, Expressions, Result};
use crate::sorting::sum_repeats;
use alloc::sync::Arc;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt;

/// The generator `Q` of a network over its reachable states, as a sum of tensor products. It is never expanded.
///
/// Vectors have an entry for each reachable state, in an order that suits the products: [`state`](Self::state) and
/// [`index_of`](Self::index_of) translate.
#[derive(Clone)]
pub struct Descriptor {
    definition: Definition,
    params: Vec<f64>,
    terms: Vec<Term>,
    plan: Arc<Plan>,
}

impl Descriptor {
    pub(super) fn new(definition: &Definition, params: Vec<f64>, plan: Arc<Plan>) -> Descriptor {
        let mut definition = definition.clone();
        Descriptor { terms: terms(&mut definition), definition, params, plan }
    }

    /// A local term for each automaton, and then a positive and a negative one for each synchronizing event.
    #[must_use]
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// What the terms' elements refer to.
    #[must_use]
    pub fn expressions(&self) -> &Expressions {
        &self.definition.expressions
    }

    /// The value of an element's function in a global state, if both exist.
    #[must_use]
    pub fn value(&self, function: Expr, state: &[u32]) -> Option<f64> {
        ((function.0 as usize) < self.expressions().nodes.len() && self.definition.has_state(state)).then(|| {
            let mut evaluator = Evaluator::new(&self.definition, &self.params, None);
            evaluator.enter(state);
            evaluator.value(function)
        })
    }

    /// The number of reachable states.
    #[must_use]
    pub fn state_count(&self) -> usize {
        self.plan.states()
    }

    /// The global state at an index of a vector.
    ///
    /// # Panics
    /// If the index is not below [`state_count`](Self::state_count).
    #[must_use]
    pub fn state(&self, index: usize) -> Vec<u32> {
        self.plan.layout.state(index)
    }

    /// The index of a global state, if it is reachable.
    #[must_use]
    pub fn index_of(&self, state: &[u32]) -> Option<usize> {
        self.plan.layout.index_of(state)
    }

    fn expect_vectors(&self, lengths: [usize; 2]) -> Result<()> {
        match lengths.into_iter().find(|&length| length != self.state_count()) {
            Some(found) => {
                Err(Error::Argument(format!("expected a vector of length {}, found {found}", self.state_count())))
            }
            None => Ok(()),
        }
    }

    /// Writes the row vector `vector · Q` into `product`, with SIMD and threads.
    ///
    /// # Errors
    /// If a length is not the number of states.
    pub fn multiply(&self, vector: &[f64], product: &mut [f64]) -> Result<()> {
        self.expect_vectors([vector.len(), product.len()])?;
        self.plan.multiply(&mut Workspace::default(), vector, product);
        Ok(())
    }

    /// Writes the product of `vector` with the term at this index. It goes state by state, and is for inspection.
    ///
    /// # Errors
    /// If a length is not the number of states, or there is no such term.
    pub fn multiply_term(&self, term: usize, vector: &[f64], product: &mut [f64]) -> Result<()> {
        self.expect_vectors([vector.len(), product.len()])?;
        let term =
            self.terms.get(term).ok_or_else(|| Error::Argument(format!("there is no term with the index {term}")))?;
        let mut evaluator = Evaluator::new(&self.definition, &self.params, None);
        product.fill(0.0);
        for (index, &weight) in vector.iter().enumerate() {
            let state = self.state(index);
            evaluator.enter(&state);
            let mut targets = vec![(state.clone(), weight)];
            for Factor { automaton, elements } in &term.factors {
                let row = &elements[elements.partition_point(|element| element.from < state[*automaton])..];
                let row = row.iter().take_while(|element| element.from == state[*automaton]);
                let row: Vec<_> = row.map(|it| (it.to, evaluator.value(it.value))).filter(|it| it.1 != 0.0).collect();
                let pairs = targets.iter().flat_map(|target| row.iter().map(move |element| (target.clone(), element)));
                let advance = |((mut target, weight), &(to, value)): ((Vec<u32>, f64), &(u32, f64))| {
                    target[*automaton] = to;
                    (target, weight * value)
                };
                targets = pairs.map(advance).collect();
            }
            for (index, weight) in targets.iter().filter_map(|(target, weight)| Some((self.index_of(target)?, weight)))
            {
                product[index] += weight;
            }
        }
        Ok(())
    }

    /// The entries of `Q` that are not 0, diagonal included, as `(row, column, value)` in order. This does expand it.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + use<> {
        let moves = self.plan.moves();
        (0..moves.states()).flat_map(move |from| {
            let mut row: Vec<_> = moves.row(from).chain([(from, -moves.exit(from))]).filter(|it| it.1 != 0.0).collect();
            sum_repeats(&mut row);
            row.into_iter().map(move |(to, value)| (from, to, value))
        })
    }
}

/// Each term's factors, with a line for each element. One that depends on other automata is shown as `f(…)`.
impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (definition, mut residuals) = (&self.definition, Residuals::new());
        let lowered = residuals.lower(definition, &self.params);
        for term in &self.terms {
            match term.kind {
                TermKind::Local(_) => writeln!(f, "local")?,
                TermKind::Positive(event) => writeln!(f, "{} +", definition.events[event].name)?,
                TermKind::Negative(event) => writeln!(f, "{} -", definition.events[event].name)?,
            }
            for factor in &term.factors {
                let automaton = &definition.automata[factor.automaton];
                writeln!(f, "  {}", automaton.name)?;
                for &Element { from, to, value } in &factor.elements {
                    write!(f, "    {} -> {}: ", automaton.states.name(from), automaton.states.name(to))?;
                    let rest = residuals.fix(lowered.of(value), factor.automaton as u32, from);
                    let (span, name) = (residuals.span(rest), |at: u32| &definition.automata[at as usize].name);
                    match residuals.value(rest) {
                        Some(number) => writeln!(f, "{number}")?,
                        None if span.first == span.last => writeln!(f, "f{}({})", value.0, name(span.first))?,
                        None => writeln!(f, "f{}({}, …, {})", value.0, name(span.first), name(span.last))?,
                    }
                }
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Descriptor")
            .field("states", &self.state_count())
            .field("terms", &self.terms)
            .finish_non_exhaustive()
    }
}
