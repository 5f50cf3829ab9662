//! The equations that every iterative method solves: in each active state, the inflow equals the outflow.

use crate::network::plan::{Plan, Relaxation, Sweep};
use crate::number::Total;
use alloc::vec;

/// Where the flow that leaves the active states comes back in.
#[derive(Clone, Copy)]
pub struct Restart<'a> {
    pub start: &'a [(usize, f64)],
    /// Each state's rate into the states that are not active.
    pub leaks: &'a [f64],
}

/// The total that each closed class must have.
#[derive(Clone, Copy)]
pub struct Classes<'a> {
    pub class_of: &'a [u32],
    pub masses: &'a [f64],
}

#[derive(Clone, Copy, Default)]
pub struct Balance<'a> {
    pub active: Option<&'a [bool]>,
    pub restart: Option<Restart<'a>>,
    pub classes: Option<Classes<'a>>,
}

impl Balance<'_> {
    pub fn is_active(&self, state: usize) -> bool {
        self.active.is_none_or(|active| active[state])
    }

    /// A linear map whose fixed points are the solutions.
    pub fn sweep(&self, plan: &Plan, relaxation: Relaxation, input: &[f64], output: &mut [f64]) {
        let (sources, feed) = self.restart.map_or((&[][..], 0.0), |it| (it.start, plan.shares.dot(input, it.leaks)));
        plan.sweep(Sweep { relaxation, active: self.active, sources, feed }, input, output);
    }

    pub fn normalize(&self, plan: &Plan, vector: &mut [f64]) {
        let Some(Classes { class_of, masses }) = self.classes else {
            return plan.shares.scale(vector, 1.0 / plan.shares.sum(vector));
        };
        let mut totals = vec![Total::ZERO; masses.len()];
        vector.iter().zip(class_of).for_each(|(&value, &class)| totals[class as usize] += value);
        for (value, &class) in vector.iter_mut().zip(class_of).filter(|it| *it.0 != 0.0) {
            *value = *value / totals[class as usize].value() * masses[class as usize];
        }
    }
}
