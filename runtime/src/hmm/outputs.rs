//! Works out a structured model's emissions from its outputs, a step at a time and many joint states to a vector.

use super::computed::Output;
use super::density::{Block, FARTHEST};
use super::direct::emissions::{TakeGreatest, exponentiate, round_to_grid};
use super::evidence::UNLABELLED;
use super::feed::{Domain, Feed};
use super::kernel::factored::add_factors;
use super::stage::Part;
use crate::error::{ErrorKind, Result};
use crate::model::factored::{Factor, FactorKind};
use crate::model::tables::{Tables, padded, spread_cases};

use crate::number::simd::{DoublesTask, Processor};
use crate::number::vector::{Doubles, cells_mut};

const NEVER: f64 = f64::NEG_INFINITY;

/// One output's part of an observation: a component at each multiple of `pitch`.
#[derive(Clone, Copy)]
struct Seen<'a> {
    values: &'a [f64],
    pitch: usize,
}

impl Feed<'_> {
    /// As [`compute`](Feed::compute), but the output has a row for each step. `values` has a row of `pitch` for each
    /// component, `taken` receives what is taken out of each step, and `work` has room for a vector.
    pub(super) fn compute_outputs(
        &self,
        part: Part,
        (values, pitch): (&[f64], usize),
        output: Output<'_>,
        taken: &mut [f64],
        work: &mut [f64],
    ) -> Result<f64> {
        let Output::Doubles(domain, rows) = output else { unreachable!("a structured model computes in f64") };
        let (tables, states, mut least) = (&self.engine.tables, self.engine.states(), 1.0f64);
        for (place, (taken, row)) in
            taken[..part.steps].iter_mut().zip(rows.chunks_exact_mut(padded(states))).enumerate()
        {
            *taken = joint_logs(self.processor, tables, (&values[place..], pitch), row, work)
                .map_err(|kind| kind.at(part.start + place))?;
            let label = if self.engine.is_labelled {
                self.evidence.label(part.sequence, part.start + place)
            } else {
                UNLABELLED
            };
            if let Some(&log) = row.get(label as usize) {
                row.fill(NEVER);
                row[label as usize] = log;
            }
            row[states..].fill(NEVER);
            let (greatest, lowest) = self.processor.run_doubles(Deliver { row, domain, grid: tables.shape.grid });
            (*taken, least) = (*taken + greatest, least.min(lowest));
        }
        Ok(least)
    }
}

/// Writes ln P(an observation | joint state), but for a term that all share, which it returns. `work` has room for a vector.
#[inline(never)]
pub(super) fn joint_logs(
    processor: Processor,
    tables: &Tables<'_>,
    (values, pitch): (&[f64], usize),
    row: &mut [f64],
    work: &mut [f64],
) -> Result<f64, ErrorKind> {
    let mut shared = 0.0;
    add_factors(processor, tables, tables.outputs(), (row, work), &mut |index, logs| {
        let first: usize = tables.outputs()[..index].iter().map(|output| output.shape.dimension).sum();
        let seen = Seen { values: &values[first * pitch..], pitch };
        output_logs(processor, tables, &tables.outputs()[index], seen, logs).map(|term| shared += term)
    })?;
    Ok(shared)
}

/// Writes ln P(what was seen | context), but for a term that all share, which it returns.
fn output_logs(
    processor: Processor,
    tables: &Tables<'_>,
    factor: &Factor,
    seen: Seen<'_>,
    logs: &mut [f64],
) -> Result<f64, ErrorKind> {
    let (shape, cases, mut count, mut shared) = (&factor.shape, tables.cases(factor), [[0.0]], [[0.0]]);
    let block = Block::<f64>::new((), (seen.values, seen.pitch, shape.dimension), f64::MIN, &mut count);
    let invalid =
        if factor.kind == FactorKind::Signals { ErrorKind::InvalidSignal } else { ErrorKind::InvalidObservation };
    if !block.is_in_range || (shape.is_count && !block.count_terms(shape, &mut shared)) {
        return Err(invalid);
    } else if block.has_gaps {
        logs.fill(0.0);
        return Ok(0.0);
    }
    match factor.kind {
        FactorKind::Normal | FactorKind::Linear => {
            processor.run_doubles(Densities { factor, numbers: factor.numbers.of(tables.parameters), seen, logs });
            return Ok(shared[0][0]);
        }
        FactorKind::Other => {
            for (case, log) in logs[..shape.states].as_chunks_mut().0.iter_mut().enumerate() {
                block
                    .state_logs(&cases, case, core::slice::from_mut(log), &mut [[0.0]])
                    .then_some(())
                    .ok_or(invalid)?;
            }
        }
        _ => {
            cases.emission_row(
                tables.logs,
                factor.signal(seen.values[0]).ok_or(invalid)?,
                0.0,
                &mut logs[..shape.states],
            );
        }
    }
    spread_cases(factor.choices.of(tables.indices), logs);
    Ok(shared[0][0])
}

/// No operation is fused, so every instruction set gives the same bits. The compiler vectorizes the loops.
struct Densities<'a> {
    factor: &'a Factor,
    numbers: &'a [f64],
    seen: Seen<'a>,
    logs: &'a mut [f64],
}

impl DoublesTask for Densities<'_> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, _: V::Token) {
        let Densities { factor, numbers, seen, logs } = self;
        let bounded = |cost: f64| if cost < FARTHEST { cost } else { FARTHEST };
        if factor.kind == FactorKind::Linear {
            let (value, (slopes, constants)) = (seen.values[0], numbers.split_at(logs.len()));
            for (log, (slope, constant)) in logs.iter_mut().zip(slopes.iter().zip(constants)) {
                *log = if value < 0.0 { NEVER } else { constant - bounded(-slope * value) };
            }
            return;
        }
        let mut is_first = true;
        for (component, numbers) in numbers.chunks_exact(numbers.len() / factor.shape.dimension).enumerate() {
            let (value, (means, spreads)) = (seen.values[component * seen.pitch], numbers.split_at(logs.len()));
            if value.is_nan() {
                continue;
            }
            let is_first = core::mem::take(&mut is_first);
            let add = |log: &mut f64, mean: f64, scale: f64, constant: f64| {
                let distance = (value - mean) * scale;
                *log = if is_first { 0.0 } else { *log } + constant - bounded(distance * distance);
            };
            if let [scale, constant] = *spreads {
                logs.iter_mut().zip(means).for_each(|(log, &mean)| add(log, mean, scale, constant));
            } else {
                let (scales, constants) = spreads.split_at(logs.len());
                for ((log, &mean), (&scale, &constant)) in logs.iter_mut().zip(means).zip(scales.iter().zip(constants))
                {
                    add(log, mean, scale, constant);
                }
            }
        }
    }
}

/// Takes the greatest logarithm out of a row and puts the rest in a domain. It gives that one, and a bound below the
/// probabilities that are not truly 0.
struct Deliver<'a> {
    row: &'a mut [f64],
    domain: Domain,
    grid: f64,
}

impl DoublesTask for Deliver<'_> {
    type Output = (f64, f64);

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) -> (f64, f64) {
        let (greatest, count) = (TakeGreatest(self.row).run::<V>(token), self.row.len() / V::WIDTH);
        let row = cells_mut::<V>(self.row, count);
        if self.domain == Domain::Logs {
            round_to_grid::<V>(token, row, self.grid);
            return (greatest, 1.0);
        }
        (greatest, exponentiate::<V>(token, row).least_lane())
    }
}
