//! The models that training can reach from a starting one.

use super::options::Options;
use super::report::{Parameter, TrainError};
use super::simplexes::{Simplexes, is_frozen};
use crate::model::{Definition, Distribution, Layout, Precision, Purpose, Row, Spread};
use alloc::vec;
use alloc::vec::Vec;

/// The free parameters of one model.
#[derive(Clone, Debug)]
pub(super) struct Point {
    pub factors: Vec<f64>,
    /// Every state's components, in order.
    pub parts: Vec<Distribution>,
}

/// A variance or a covariance matrix, and the normal components that share it.
#[derive(Clone, Debug)]
pub(super) struct Pool {
    /// 1, or the whole dimension.
    pub size: usize,
    /// Each component, with the first of its dimensions that the pool covers.
    pub members: Vec<(usize, usize)>,
}

#[derive(Clone, Debug)]
pub(super) struct Space {
    /// The starting model without its numbers.
    outline: Definition,
    pub simplexes: Simplexes,
    /// For each component: its state, its place in a mixture if it is in one, and whether it can change.
    pub owners: Vec<(usize, Option<usize>, bool)>,
    /// Where each component's statistics start.
    pub offsets: Vec<usize>,
    pub pools: Vec<Pool>,
    pub start: Point,
}

impl Space {
    pub fn new(definition: &Definition, options: &Options<'_>) -> Result<Space, TrainError> {
        options.check()?;
        require_flat(definition)?;
        let states = definition.transitions.len();
        let weights = definition.distributions.iter().map(|distribution| Row {
            fill: 0.0,
            entries: (0..).zip(distribution.parts().map(|part| part.0)).collect(),
        });
        let weights: Vec<Row> = weights.collect();
        let chain = [&definition.start].into_iter().chain(&definition.transitions).map(|row| (row, states));
        let emitted = definition
            .emissions
            .iter()
            .map(|row| (row, definition.signals))
            .chain(weights.iter().map(|row| (row, row.entries.len())));
        let rows: Vec<_> = chain.chain(emitted).collect();
        let simplexes = Simplexes::new(&rows, options)?;
        let values = simplexes.gather(rows.iter().map(|row| row.0), 0.0);
        let mut factors = vec![1.0; values.len()];
        simplexes.normalize(&values, &mut factors);

        let (mut owners, mut parts) = (Vec::new(), Vec::new());
        for (state, distribution) in definition.distributions.iter().enumerate() {
            let is_free = !is_frozen(options, 1 + states + state, states)
                && definition.silent.binary_search(&(state as u32)).is_err();
            for (place, (_, part)) in distribution.parts().enumerate() {
                owners.push((state, matches!(distribution, Distribution::Mixture(_)).then_some(place), is_free));
                parts.push(part.clone());
            }
        }
        let pools = pool_covariances(&mut parts, &owners, options);
        let outline = Definition {
            start: Row::default(),
            transitions: vec![Row::default(); states],
            emissions: Vec::new(),
            distributions: Vec::new(),
            end: definition.end.clone(),
            silent: definition.silent.clone(),
            structure: None,
            ..*definition
        };
        let mut space =
            Space { outline, simplexes, owners, offsets: Vec::new(), pools, start: Point { factors, parts } };
        space.offsets = super::statistics::offsets(&space.layout(&space.start)?.tables());
        Ok(space)
    }

    pub fn states(&self) -> usize {
        self.outline.transitions.len()
    }

    pub fn definition(&self, point: &Point) -> Definition {
        self.scaled_definition(point, &[])
    }

    /// With each component's density multiplied by e^its scale, if there are any.
    pub fn scaled_definition(&self, point: &Point, scales: &[f64]) -> Definition {
        let (mut rows, mut parts) =
            (self.simplexes.rows(&point.factors), point.parts.iter().zip(&self.owners).enumerate().peekable());
        let start = rows.next().unwrap_or_default();
        let mut definition =
            Definition { start, transitions: rows.by_ref().take(self.states()).collect(), ..self.outline.clone() };
        if definition.signals > 0 {
            definition.emissions = rows.collect();
            return definition;
        }
        for (state, weights) in rows.enumerate() {
            let mut mixture = Vec::new();
            while let Some((index, (part, _))) = parts.next_if(|(_, (_, owner))| owner.0 == state) {
                let scale = scales.get(index).map_or(1.0, |&scale| libm::exp(scale.max(-650.0)));
                mixture.push((weights.get(mixture.len()) * scale, part.clone()));
            }
            let is_plain = mixture.len() == 1 && scales.is_empty();
            definition.distributions.push(if is_plain { mixture.remove(0).1 } else { Distribution::Mixture(mixture) });
        }
        definition
    }

    pub fn layout(&self, point: &Point) -> Result<Layout, TrainError> {
        lay_out(self.definition(point))
    }

    /// A parameter of a component.
    pub fn parameter(&self, part: usize, name: &'static str, index: usize) -> Parameter {
        Parameter::Distribution { state: self.owners[part].0, component: self.owners[part].1, name, index }
    }

    /// The components that can change.
    pub fn free_parts(&self) -> impl Iterator<Item = usize> {
        (0..self.owners.len()).filter(|&part| self.owners[part].2)
    }

    pub fn free_parameters(&self) -> usize {
        let own = self.free_parts().map(|part| match &self.start.parts[part] {
            Distribution::Custom(family) => family.parameter_count(),
            other => other.dimension(),
        });
        self.simplexes.free_parameters()
            + own.sum::<usize>()
            + self.pools.iter().map(|pool| pool.size * (pool.size + 1) / 2).sum::<usize>()
    }
}

/// Tables for counting: in `f64`, and with every transition stored.
pub(super) fn lay_out(definition: Definition) -> Result<Layout, TrainError> {
    require_flat(&definition)?;
    Ok(Layout::unchecked(&Definition { precision: Precision::F64, ..definition }, Purpose::Counting)?)
}

fn require_flat(definition: &Definition) -> Result<(), TrainError> {
    let refusal = TrainError::Option { option: "method", needs: "Baum-Welch through `train`, for a structured model" };
    definition.structure.as_ref().map_or(Ok(()), |_| Err(refusal))
}

/// Gives the normal components the forms that the options call for, and says which share what.
fn pool_covariances(
    parts: &mut [Distribution],
    owners: &[(usize, Option<usize>, bool)],
    options: &Options<'_>,
) -> Vec<Pool> {
    let is_full = |part: &Distribution| matches!(part, Distribution::Normal { spread: Spread::Covariance(_), .. });
    let any_full = parts.iter().zip(owners).any(|(part, owner)| owner.2 && is_full(part));
    let mut pools: Vec<Pool> = Vec::new();
    for (index, part) in parts.iter_mut().enumerate().filter(|&(index, _)| owners[index].2) {
        let wants_full =
            !options.spherical_covariance && if options.tied_covariance { any_full } else { is_full(part) };
        let Distribution::Normal { mean, spread } = part else { continue };
        let size = mean.len();
        *spread = match (&*spread, wants_full) {
            (Spread::Deviations(_), true) => Spread::Covariance(
                (0..size).map(|row| (0..size).map(|column| spread.covariance(row, column)).collect()).collect(),
            ),
            (Spread::Covariance(_), false) => {
                Spread::Deviations((0..size).map(|place| libm::sqrt(spread.covariance(place, place))).collect())
            }
            _ => spread.clone(),
        };
        let base = if options.tied_covariance { 0 } else { pools.len() };
        for first in 0..if wants_full { 1 } else { size } {
            let at = base + if options.spherical_covariance { 0 } else { first };
            if at == pools.len() {
                pools.push(Pool { size: if wants_full { size } else { 1 }, members: Vec::new() });
            }
            pools[at].members.push((index, first));
        }
    }
    pools
}
