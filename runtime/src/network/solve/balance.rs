//! The equations that every iterative method solves: in each active state, the inflow equals the outflow.

use crate::network::plan::{Plan, Relaxation, Sweep};
use crate::number::Total;
use alloc::vec;
use alloc::vec::Vec;

/// Where the flow that leaves the active states comes back in.
#[derive(Clone, Copy)]
pub struct Restart<'a> {
    pub start: &'a [(usize, f64)],
    /// Each state's rate into the states that are not active.
    pub leaks: &'a [f64],
    /// Whether it matters where the flow leaves, and not only how much does.
    pub is_traced: bool,
}

/// The total that each closed class must have.
#[derive(Clone, Copy)]
pub struct Classes<'a> {
    pub class_of: &'a [u32],
    pub masses: &'a [f64],
}

/// Its slices are this rank's parts.
#[derive(Clone, Copy, Default)]
pub struct Balance<'a> {
    pub active: Option<&'a [bool]>,
    pub restart: Option<Restart<'a>>,
    pub classes: Option<Classes<'a>>,
}

impl<'a> Balance<'a> {
    pub fn is_active(&self, place: usize) -> bool {
        self.active.is_none_or(|active| active[place])
    }

    /// A sweep of `vector`, which is a linear map whose fixed points are the solutions.
    pub fn sweep(&self, plan: &Plan, relaxation: Relaxation, vector: &[f64]) -> Sweep<'a> {
        let (sources, feed) = self.restart.map_or((&[][..], 0.0), |it| (it.start, plan.shares.dot(vector, it.leaks)));
        Sweep { relaxation, active: self.active, sources, feed }
    }

    /// Gives each class its mass, and returns the factor that is still due on a vector with this sum.
    pub fn normalize(&self, plan: &Plan, vector: &mut [f64], sum: f64) -> f64 {
        let Some(Classes { class_of, masses }) = self.classes else { return 1.0 / sum };
        let totals = plan.shares.run_all(&mut [], &|share, _| {
            let mut totals = vec![Total::ZERO; masses.len()];
            let members = share.of(vector).iter().zip(&class_of[share.states.clone()]);
            members.for_each(|(&value, &class)| totals[class as usize] += value);
            totals.into_iter().map(Total::value).collect()
        });
        let factors =
            Vec::from_iter(masses.iter().zip(totals).map(|(mass, it)| if it > 0.0 { mass / it } else { 0.0 }));
        plan.shares.change(vector, &|share, part| {
            let members = part.iter_mut().zip(&class_of[share.states.clone()]);
            members.for_each(|(value, &class)| *value *= factors[class as usize]);
        });
        1.0
    }
}
