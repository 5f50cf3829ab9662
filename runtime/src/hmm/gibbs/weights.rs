//! The present paths of all the chains, and what each factor makes of them.

use crate::error::{ErrorKind, Result};
use crate::hmm::density::Block;
use crate::model::tables::Tables;
use crate::model::{Output, Structure};
use alloc::vec;
use alloc::vec::Vec;

/// An output's first component, and what each state of a chain adds to its mean.
type Addition<'a> = (usize, &'a [Vec<f64>]);

pub(super) struct Weigher<'a> {
    structure: &'a Structure,
    tables: Tables<'a>,
    /// For each step, each chain's state.
    pub states: Vec<u32>,
    values: &'a [f64],
    /// The same, less what the present states add to the mean of an additive output.
    residuals: Vec<f64>,
    /// Where each output's components start.
    firsts: Vec<usize>,
    /// For each chain, one for each additive output that reads it.
    additions: Vec<Vec<Addition<'a>>>,
    /// The terms that counts share among all states, over the sequence.
    shared: f64,
    first_power: f64,
}

impl<'a> Weigher<'a> {
    /// With every chain in its first state throughout.
    pub fn new(structure: &'a Structure, tables: Tables<'a>, values: &'a [f64]) -> Result<Self> {
        let (mut firsts, mut additions) = (vec![0], vec![Vec::new(); structure.chains.len()]);
        for (index, output) in structure.outputs.iter().enumerate() {
            if let Output::Additive(additive) = output {
                let pairs = additive.reads.iter().zip(&additive.contributions);
                pairs.for_each(|(&chain, by_state)| additions[chain].push((firsts[index], &by_state[..])));
            }
            firsts.push(firsts[index] + output.dimension());
        }
        let steps = values.len() / firsts[structure.outputs.len()];
        let states = crate::memory::zeros(steps * structure.chains.len())?;
        let mut weigher = Weigher {
            structure,
            tables,
            states,
            values,
            residuals: Vec::new(),
            firsts,
            additions,
            shared: 0.0,
            first_power: 1.0,
        };
        weigher.refresh();
        let mut cost = 0.0;
        for (step, index) in (0..steps).flat_map(|step| (0..structure.outputs.len()).map(move |index| (step, index))) {
            weigher.shared += weigher.validate(index, step).map_err(|kind| kind.at(step))?;
            cost -= weigher.output_log(index, step).clamp(-1e12, 0.0).max(if weigher.is_signal(index) {
                -20.0
            } else {
                f64::MIN
            });
        }
        // At this power, even these paths cost about 1 a step for each chain.
        weigher.first_power = (weigher.states.len() as f64 / cost).clamp(1e-6, 1.0);
        Ok(weigher)
    }

    pub fn steps(&self) -> usize {
        self.states.len() / self.structure.chains.len()
    }

    /// The power that the observations' likelihoods are raised to in the first sweep.
    pub fn first_power(&self) -> f64 {
        if self.first_power.is_nan() { 1.0 } else { self.first_power }
    }

    fn is_signal(&self, output: usize) -> bool {
        matches!(self.structure.outputs[output], Output::Signals { .. })
    }

    /// Works the residuals out afresh, so that rounding does not build up in them.
    pub fn refresh(&mut self) {
        let (chains, dimension) = (self.structure.chains.len(), self.firsts[self.firsts.len() - 1]);
        self.residuals.clear();
        self.residuals.extend_from_slice(self.values);
        for (residuals, states) in self.residuals.chunks_exact_mut(dimension).zip(self.states.chunks_exact(chains)) {
            for (additions, &state) in self.additions.iter().zip(states) {
                for &(first, by_state) in additions {
                    residuals[first..]
                        .iter_mut()
                        .zip(&by_state[state as usize])
                        .for_each(|(residual, part)| *residual -= part);
                }
            }
        }
    }

    #[inline]
    pub fn at(&self, step: usize) -> &[u32] {
        &self.states[step * self.structure.chains.len()..][..self.structure.chains.len()]
    }

    #[inline]
    pub fn set(&mut self, step: usize, chain: usize, state: u32) {
        let before = core::mem::replace(&mut self.states[step * self.structure.chains.len() + chain], state);
        for &(first, by_state) in self.additions[chain].iter().filter(|_| before != state) {
            let residuals = &mut self.residuals[step * self.firsts[self.firsts.len() - 1] + first..];
            for (residual, (old, new)) in
                residuals.iter_mut().zip(by_state[before as usize].iter().zip(&by_state[state as usize]))
            {
                *residual += old - new;
            }
        }
    }

    #[inline]
    fn seen(&self, output: usize, step: usize) -> &[f64] {
        &self.residuals[step * self.firsts[self.firsts.len() - 1]..][self.firsts[output]..self.firsts[output + 1]]
    }

    /// Checks what an output saw at a step, and returns the term that all its states share.
    fn validate(&self, output: usize, step: usize) -> Result<f64, ErrorKind> {
        let (factor, seen) = (&self.tables.outputs()[output], self.seen(output, step));
        let (mut count, mut shared) = ([[0.0]], [[0.0]]);
        let block = Block::<f64>::new((), (seen, 1, seen.len()), f64::MIN, &mut count);
        if self.is_signal(output) {
            return if block.has_gaps || factor.signal(seen[0]).is_some() {
                Ok(0.0)
            } else {
                Err(ErrorKind::InvalidSignal)
            };
        }
        let is_valid = block.is_in_range
            && (!factor.shape.is_count || block.count_terms(&factor.shape, &mut shared))
            && block.state_logs(&self.tables.cases(factor), 0, &mut [[0.0]], &mut [[0.0]]);
        if is_valid { Ok(shared[0][0]) } else { Err(ErrorKind::InvalidObservation) }
    }

    /// ln P(what an output saw | the present states), but for a term that all states share.
    #[inline]
    pub fn output_log(&self, output: usize, step: usize) -> f64 {
        let (factor, seen) = (&self.tables.outputs()[output], self.seen(output, step));
        if seen.iter().all(|value| value.is_nan()) {
            return 0.0;
        }
        let case = if factor.contributions.1 > 0 { 0 } else { self.tables.case(factor, self.at(step)) };
        if let (true, Some(signal)) = (self.is_signal(output), factor.signal(seen[0])) {
            return self.tables.cases(factor).emitted(self.tables.logs, case, signal);
        }
        let (mut count, mut log) = ([[0.0]], [[0.0]]);
        Block::<f64>::new((), (seen, 1, seen.len()), f64::MIN, &mut count).state_logs(
            &self.tables.cases(factor),
            case,
            &mut log,
            &mut [[0.0]],
        );
        log[0][0]
    }

    /// The logarithm of a chain's present move from this step to the next.
    #[inline]
    pub fn move_log(&self, chain: usize, step: usize) -> f64 {
        let factor = &self.tables.chains()[chain];
        self.tables.cases(factor).emitted(
            self.tables.logs,
            self.tables.case(factor, self.at(step)),
            self.at(step + 1)[chain] as usize,
        )
    }

    /// The logarithm of a chain's starting (0) or being allowed to stop (1) in its state at a step.
    pub fn boundary_log(&self, which: usize, chain: usize, step: usize) -> f64 {
        self.tables.chains()[chain].shape.declared_ends[which].of(self.tables.logs)[self.at(step)[chain] as usize]
    }

    /// ln P(the present paths, the observations), or the first step at which they are impossible.
    pub fn log_probability(&self) -> Result<f64, usize> {
        let (chains, steps) = (0..self.structure.chains.len(), self.steps());
        (0..steps).try_fold(self.shared, |so_far, step| {
            let entered =
                |chain| if step == 0 { self.boundary_log(0, chain, 0) } else { self.move_log(chain, step - 1) };
            let stopped = |chain| if step + 1 == steps { self.boundary_log(1, chain, step) } else { 0.0 };
            let emitted = (0..self.structure.outputs.len()).map(|output| self.output_log(output, step));
            let log: f64 = chains.clone().map(|chain| entered(chain) + stopped(chain)).chain(emitted).sum();
            if log > f64::NEG_INFINITY { Ok(so_far + log) } else { Err(step) }
        })
    }
}
