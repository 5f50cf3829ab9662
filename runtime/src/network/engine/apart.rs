//! Solves independent parts one by one. The distribution of the whole is the product of theirs.

use super::Engine;
use super::shortcuts::When;
use super::solved::{Joint, Solved, Spread};
use crate::network::definition::{Definition, MeasureKind};
use crate::network::error::{Error, Result};
use crate::network::evaluator::with_results;
use crate::network::meter::Meter;
use crate::network::options::{Method, Options, Quality};
use crate::network::order::Order;
use crate::network::parts::split;
use crate::network::plan::layout::SMALL;
use crate::network::symbolic::residual::{Residual, Residuals};
use crate::number::Total;
use alloc::sync::Arc;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// A measure whose remainders take more than this ties the parts too closely together.
const MAX_BYTES: usize = 200 << 20;

pub struct Part {
    automata: Arc<[usize]>,
    engine: Engine,
}

impl Engine {
    /// The solutions, if the network has several parts and the answer is a product.
    pub(super) fn apart(
        &mut self,
        params: &[f64],
        options: &Options,
        when: When<'_>,
    ) -> Result<Option<Vec<(Solved, Quality)>>> {
        // The parts of a discrete network compete for its steps, and an integral of products is no product.
        let is_product = !matches!(when, When::At(_, horizon) if horizon.is_discrete || horizon.is_accumulated);
        if !is_product
            || !options.is_plain()
            || options.method != Method::Automatic
            || self.definition.automata.len() < 2
        {
            return Ok(None);
        }
        let (order, ordered) = self.ordered()?;
        let part = |(automata, part): (Vec<usize>, Definition)| Part {
            automata: automata.into(),
            engine: Engine::new(Arc::new(part), None),
        };
        if self
            .shortcuts
            .parts
            .get_or_insert_with(|| split(&self.definition).into_iter().map(part).collect())
            .is_empty()
        {
            return Ok(None);
        }
        let lowered = self.lower(params)?;
        self.expect_sound(&lowered, &mut Meter::new(options))?;
        let Some(found) = solve_each(self.shortcuts.parts.as_deref_mut().unwrap_or_default(), params, options, when)?
        else {
            return Ok(None);
        };
        let mut solutions = Vec::new();
        for (joints, quality) in found {
            let residuals = &mut self.symbols.actions.residuals;
            let mut averager = Averager::new(residuals, &ordered, &order, &joints);
            let functions = ordered.measures.iter().filter(|measure| measure.kind == MeasureKind::Expectation);
            let means: Option<Vec<f64>> = functions.map(|it| averager.mean(lowered.of(it.formula.expr))).collect();
            let Some(means) = means else { return Ok(None) };
            let (definition, measures) = (self.definition.clone(), with_results(&self.definition, params, &means));
            solutions.push((Solved { definition, spread: Spread::Apart(joints), measures }, quality));
        }
        Ok(Some(solutions))
    }
}

type Joints = Vec<(Arc<[usize]>, Joint)>;

/// For each time, the parts' distributions. Their errors add up, and the method is that of the one with the greatest.
fn solve_each(
    parts: &mut [Part],
    params: &[f64],
    options: &Options,
    when: When<'_>,
) -> Result<Option<Vec<(Joints, Quality)>>> {
    let large = parts.iter().filter(|part| part.engine.definition.product_states() > SMALL as f64).count();
    let options = &Options { tolerance: (options.tolerance / (large + 1) as f64).max(1e-14), ..options.clone() };
    let (mut all, mut greatest) = (Vec::<(Joints, Quality)>::new(), 0.0);
    for Part { automata, engine } in parts {
        let solutions = match when {
            When::LongRun => engine.steady_state(params, options).map(|solution| alloc::vec![solution]),
            When::At(times, _) => engine.transient(params, options, times, false),
        };
        // The whole has no fault, so this one is in a piece of a measure, where the whole does not read it.
        if matches!(solutions, Err(Error::Fault(_))) {
            return Ok(None);
        }
        for (time, (solved, own)) in solutions?.into_iter().enumerate() {
            let Spread::Whole(joint) = solved.spread else { return Ok(None) };
            all.resize(all.len().max(time + 1), (Vec::new(), Quality::exact(own.method)));
            let (joints, quality) = &mut all[time];
            joints.push((automata.clone(), joint));
            (quality.method, greatest) =
                if own.error >= greatest { (own.method, own.error) } else { (quality.method, greatest) };
            quality.iterations += own.iterations;
            quality.error += own.error;
            quality.residual += own.residual;
        }
    }
    Ok(Some(all))
}

/// Takes the means of functions of the whole, by fixing the states of one part after another.
struct Averager<'a> {
    residuals: &'a mut Residuals,
    definition: &'a Definition,
    joints: &'a Joints,
    /// For each part, the places of its automata in the order.
    places: Vec<Vec<u32>>,
    /// For each place, its part and its automaton in that.
    homes: Vec<(usize, usize)>,
    known: HashMap<Residual, f64>,
}

impl<'a> Averager<'a> {
    fn new(residuals: &'a mut Residuals, definition: &'a Definition, order: &Order, joints: &'a Joints) -> Self {
        let (mut places, mut homes) = (Vec::new(), alloc::vec![(0, 0); definition.automata.len()]);
        for (part, (automata, _)) in joints.iter().enumerate() {
            places.push(Vec::from_iter(automata.iter().map(|&automaton| order.place_of(automaton) as u32)));
            places[part].iter().enumerate().for_each(|(own, &place)| homes[place as usize] = (part, own));
        }
        Averager { residuals, definition, joints, places, homes, known: HashMap::new() }
    }

    fn mean(&mut self, function: Residual) -> Option<f64> {
        if let Some(known) = self.residuals.value(function).or_else(|| self.known.get(&function).copied()) {
            return Some(known);
        } else if self.residuals.bytes() > MAX_BYTES {
            return None;
        }
        let (span, (factor, rest), mut sum) =
            (self.residuals.span(function), self.residuals.factor(function), Total::ZERO);
        let (part, own) = self.homes[span.first as usize];
        let joint = &self.joints[part].1;
        if let Some((constant, terms)) = self.residuals.terms(function) {
            sum += constant;
            for &term in terms.iter() {
                sum += self.mean(term)?;
            }
        } else if rest != function {
            sum += factor * self.mean(rest)?;
        } else if self.places[part].iter().filter(|&&place| span.covers(place)).count() == 1 {
            let count = self.definition.automata[span.first as usize].states.count();
            for (local, weight) in (0..).zip(joint.marginal(own, count)).filter(|it| it.1 > 0.0) {
                let rest = self.residuals.fix(function, span.first, local);
                sum += weight * self.mean(rest)?;
            }
        } else {
            for (index, &weight) in joint.vector.iter().enumerate().filter(|it| *it.1 > 0.0) {
                let locals = self.places[part].iter().zip(joint.layout.state(index));
                let rest = locals.fold(function, |rest, (&place, local)| self.residuals.fix(rest, place, local));
                sum += weight * self.mean(rest)?;
            }
        }
        self.known.insert(function, sum.value());
        Some(sum.value())
    }
}
