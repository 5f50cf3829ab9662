//! Chooses how to store a model, and fills its pools.

mod grid;
mod pools;
mod silent;
mod transitions;

pub(super) use grid::{Extremes, least_positive, score_grid};
pub(super) use pools::Pools;

use super::components::Components;
use super::factored::{Factor, Pass, Weights};
use super::tables::{Shape, Tables};
use super::{Definition, ModelError, Precision, Structure};
use alloc::vec;
use alloc::vec::Vec;
use pools::AlignedVec;

/// A model's [`Tables`], owned.
#[derive(Debug)]
pub struct Layout {
    pub(super) shape: Shape,
    pub(super) probabilities: AlignedVec<f64>,
    pub(super) singles: AlignedVec<f32>,
    pub(super) logs: AlignedVec<f64>,
    pub(super) indices: Vec<u32>,
    pub(super) components: Components,
    pub(super) normals: AlignedVec<f64>,
    pub(super) factors: Vec<Factor>,
    pub(super) passes: Vec<Pass>,
    /// For counting: where each pass's weights come from.
    #[cfg_attr(not(feature = "arrays"), expect(dead_code))]
    pub(crate) weights: Vec<Weights>,
}

/// What tables are for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Inference,
    /// Every transition has a weight of its own, and rows may sum to less than 1.
    Counting,
    /// Only for reading a structure back.
    Description,
}

impl Layout {
    /// Checks a definition and lays it out.
    ///
    /// # Errors
    /// If the definition breaks a rule or passes a limit.
    pub fn new(definition: &Definition) -> Result<Layout, ModelError> {
        definition.check()?;
        Self::unchecked(definition, Purpose::Inference)
    }

    /// Tables that only hold a structure, however many joint states it has.
    ///
    /// # Errors
    /// If it breaks a rule.
    pub fn describing(structure: &Structure) -> Result<Layout, ModelError> {
        structure.check()?;
        structure.lay_out(Purpose::Description)
    }

    pub(crate) fn unchecked(definition: &Definition, purpose: Purpose) -> Result<Layout, ModelError> {
        if let Some(structure) = &definition.structure {
            return structure.lay_out(purpose);
        }
        let moves = Extremes::of(&definition.transitions, definition.transitions.len());
        let emits = match definition.signals {
            0 => Extremes::DENSITIES,
            signals => Extremes::of(&definition.emissions, signals),
        };
        let mut pools = Pools::new(score_grid(&[moves], &[emits]));
        let shape = pools.flat(definition, purpose == Purpose::Inference)?;
        Ok(pools.finish(shape, definition.precision == Precision::F32))
    }

    /// The tables, for reading.
    #[inline(always)]
    #[must_use]
    pub fn tables(&self) -> Tables<'_> {
        Tables {
            shape: &self.shape,
            probabilities: self.probabilities.as_slice(),
            singles: self.singles.as_slice(),
            logs: self.logs.as_slice(),
            indices: &self.indices,
            parameters: &self.components.parameters,
            normals: self.normals.as_slice(),
            customs: &self.components.customs,
            factors: &self.factors,
            passes: &self.passes,
        }
    }
}

/// 1 for each state that a sequence may stop in, and 0 for the others.
pub(super) fn end_flags(end: Option<&[u32]>, states: usize) -> Vec<f64> {
    let mut flags = vec![f64::from(end.is_none()); states];
    end.into_iter().flatten().for_each(|&state| flags[state as usize] = 1.0);
    flags
}

impl Pools {
    /// Stores a flat model.
    pub fn flat(&mut self, definition: &Definition, allows_background: bool) -> Result<Shape, ModelError> {
        let (states, silent) = (definition.transitions.len(), definition.silent_order()?);
        let start = self.row(definition.start.values(states));
        let end = self.row(end_flags(definition.end.as_deref(), states));
        let transitions = self.transitions(&definition.transitions, &silent, allows_background)?;
        let stored = transitions.lanes[0].weights.of(&self.probabilities).iter().copied();
        let least_transition = least_positive(&definition.transitions, states);
        let shape = Shape {
            states,
            signals: definition.signals,
            first_state: definition.first_state,
            first_signal: definition.first_signal,
            start,
            end,
            declared_ends: [start, end],
            solo: transitions.solo,
            lanes: transitions.lanes,
            whole_weights: transitions.whole_weights,
            has_separate_classes: transitions::has_separate_classes(&definition.transitions),
            least_transition: stored.filter(|&weight| weight > 0.0).fold(least_transition, f64::min),
            least_emission: least_positive(&definition.emissions, definition.signals),
            emissions: self.emissions(&definition.emissions, definition.signals)?,
            ..Shape::EMPTY
        };
        let mut shape = self.distributions(&definition.distributions, shape);
        if !silent.is_empty() {
            self.pass_through(definition, &silent, &mut shape);
        }
        Ok(shape)
    }

    pub fn finish(self, shape: Shape, has_singles: bool) -> Layout {
        let singles = if has_singles { &self.probabilities[..] } else { &[] };
        let fits_singles = singles.iter().all(|&entry| entry == 0.0 || entry >= f32::MIN_POSITIVE.into());
        Layout {
            normals: AlignedVec::new(&self.normal_rows(&shape)),
            shape: Shape { grid: self.grid, fits_singles: has_singles && fits_singles, ..shape },
            singles: AlignedVec::new(&singles.iter().map(|&entry| entry as f32).collect::<Vec<_>>()),
            probabilities: AlignedVec::new(&self.probabilities),
            logs: AlignedVec::new(&self.logs),
            indices: self.indices,
            components: self.components,
            factors: Vec::new(),
            passes: Vec::new(),
            weights: Vec::new(),
        }
    }
}
