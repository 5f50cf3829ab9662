//! The loops over steps, written once for every machine: rescaling, the watch for underflow, and the trellis.

#![allow(clippy::needless_range_loop, reason = "a cell's index addresses the machine and the buffers alike")]

use super::machine::{FORWARD, MAXIMIZE, Machine, Semiring};
use super::{Pairs, Run};
use crate::number::float::Float;
use crate::number::vector::{MAX_WIDTH, Vector, cells, cells_mut};

/// Runs one of the recursions.
#[cfg_attr(optimized, inline(always))]
pub(super) fn recurse<F: Float, V: Vector<Float = F>, M: Machine<V>, const KIND: u8>(
    token: V::Token,
    machine: &mut M,
    run: &mut Run<'_, F>,
) -> usize {
    let vector = cells::<V>(run.vector, machine.cells());
    for cell in 0..machine.cells() {
        machine.set_current(cell, V::load(token, &vector[cell]));
    }
    if const { KIND == FORWARD } {
        onward::<F, V, M, false>(token, machine, run)
    } else if const { KIND == MAXIMIZE } {
        onward::<F, V, M, true>(token, machine, run)
    } else {
        back(token, machine, run)
    }
}

#[cfg_attr(optimized, inline(always))]
fn store_current<V: Vector, M: Machine<V>>(machine: &M, to: &mut [V::Float]) {
    let to = cells_mut::<V>(to, machine.cells());
    for cell in 0..machine.cells() {
        to[cell] = machine.current(cell).array();
    }
}

/// Each sequence's greatest entry.
#[cfg_attr(optimized, inline(always))]
fn greatest<V: Vector, M: Machine<V>>(machine: &M) -> V {
    let mut top = machine.current(0);
    for cell in 1..machine.cells() {
        top = top.greater(machine.current(cell));
    }
    if M::ACROSS { Semiring::<true>::join_lanes(top) } else { top }
}

#[cfg_attr(optimized, inline(always))]
fn onward<F: Float, V: Vector<Float = F>, M: Machine<V>, const MAX: bool>(
    token: V::Token,
    machine: &mut M,
    run: &mut Run<'_, F>,
) -> usize {
    let lanes = if M::ACROSS { 1 } else { V::WIDTH };
    let (count, bounds, pitch) = (machine.cells(), run.bounds, run.vector.len());
    let emissions = run.emissions;
    let trellis = &mut *run.trellis;

    let nothing = Semiring::<MAX>::zero::<F>();
    let stores_weighed = run.stores_weighed;
    let mut top = greatest(machine);
    let mut done = 0;

    while done < run.steps {
        let phase = (run.first + done) & (bounds.interval - 1);
        let block = done..run.steps.min(done + bounds.interval - phase);
        let mut shifts = [0.0; MAX_WIDTH];
        if phase == 0 {
            // An impossible lane has failed already, and only needs to stay clear of NaN.
            let mut factors = top.greater(V::fill(token, if MAX { F::ZERO - F::MAX } else { bounds.floor })).array();
            for (factor, shift) in factors.as_mut().iter_mut().zip(&mut shifts) {
                (*shift, *factor) = if MAX {
                    ((*factor).into(), F::ZERO - *factor)
                } else {
                    let excess = factor.exponent() - bounds.top;
                    (f64::from(excess), F::power_of_two(-excess))
                };
            }
            for cell in 0..count {
                machine.set_current(cell, Semiring::<MAX>::weigh(machine.current(cell), V::load(token, &factors)));
            }
            if !MAX && !trellis.is_empty() {
                let rescaling = (run.first + done) >> bounds.interval.trailing_zeros();
                run.factors[rescaling * lanes..][..lanes].copy_from_slice(&factors.as_ref()[..lanes]);
            }
        }

        let mut watch = Watch::<V>::new(token, bounds.excused, M::ACROSS.then_some(run.matrix.states));
        for step in block.clone() {
            let row = if trellis.is_empty() { &mut [] } else { cells_mut::<V>(&mut trellis[step * pitch..], count) };
            emissions.each::<V>(
                token,
                (M::ACROSS, count),
                step,
                #[inline(always)]
                |cell, emissions| {
                    let (current, weighed) =
                        (machine.current(cell), Semiring::<MAX>::weigh(machine.current(cell), emissions));
                    machine.set_weighed(cell, weighed);
                    if let Some(stored) = row.get_mut(cell) {
                        *stored = if MAX || stores_weighed { weighed } else { current }.array();
                    }
                    if !MAX {
                        watch.see(current, M::ACROSS, cell + 1 == count);
                    }
                },
            );
            machine.step();
        }
        for cell in 0..if MAX { 0 } else { count } {
            watch.see(machine.current(cell), M::ACROSS, cell + 1 == count);
        }

        let Watch { least, sum, .. } = watch;
        top = greatest(machine);
        if lanes == 1 {
            let in_bounds = least.least_lane() >= bounds.floor && sum.sum_of_lanes() <= bounds.ceiling;
            if !(in_bounds && top.array().as_ref()[0] > nothing) {
                return done;
            }
            store_current(machine, run.vector);
        } else {
            let verdict = top.if_above(V::fill(token, nothing), least, V::fill(token, F::ZERO));
            if verdict.least_lane() < bounds.floor {
                for (lane, &least) in verdict.array().as_ref().iter().enumerate() {
                    run.failed |= u32::from(least < bounds.floor) << lane;
                }
            }
        }
        for (total, &shift) in run.shifts[..lanes].iter_mut().zip(&shifts) {
            if MAX { *total += shift } else { total.add_whole(shift) }
        }
        done = block.end;
    }
    store_current(machine, run.vector);
    done
}

/// What the entries of some vectors have come to.
pub(crate) struct Watch<V> {
    /// But for the excused value.
    pub least: V,
    /// Of one sequence. A sum, unlike a maximum, keeps an overflow's infinity or NaN on every processor.
    sum: V,
    excused: V,
    /// Huge in the lanes of the last cell that hold no state, and 0 in the others.
    padding: V,
}

impl<F: Float, V: Vector<Float = F>> Watch<V> {
    /// `states` are those across the vectors, if they lie that way.
    #[cfg_attr(optimized, inline(always))]
    pub fn new(token: V::Token, excused: F, states: Option<usize>) -> Self {
        let zero = V::fill(token, F::ZERO);
        let (mut padding, used) = (zero.array(), states.map_or(V::WIDTH, |states| (states - 1) % V::WIDTH + 1));
        for (lane, entry) in padding.as_mut().iter_mut().enumerate() {
            *entry = if lane < used { F::ZERO } else { F::MAX };
        }
        Watch {
            least: V::fill(token, F::MAX),
            sum: zero,
            excused: V::fill(token, excused),
            padding: V::load(token, &padding),
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn see(&mut self, cell: V, is_across: bool, is_last: bool) {
        if is_across || V::WIDTH == 1 {
            self.sum = self.sum.plus(cell);
        }
        let cell = if is_across && is_last && V::WIDTH > 1 { cell.greater(self.padding) } else { cell };
        self.least = self.least.lesser(cell.if_equal(self.excused, V::fill(cell.proof(), F::MAX), cell));
    }
}

/// The vector is scaled so that its product with the trellis row is the posterior. That bounds every entry that
/// matters, and what underflows is negligible, so nothing needs watching.
#[cfg_attr(optimized, inline(always))]
fn back<F: Float, V: Vector<Float = F>, M: Machine<V>>(
    token: V::Token,
    machine: &mut M,
    run: &mut Run<'_, F>,
) -> usize {
    let lanes = if M::ACROSS { 1 } else { V::WIDTH };
    let (count, interval, pitch, first) = (machine.cells(), run.bounds.interval, run.vector.len(), run.first);
    let emissions = run.emissions;
    let trellis = &mut *run.trellis;
    let Pairs { floats: pairs, starts, cell_stride, step_stride } = core::mem::take(&mut run.pairs);
    let (pairs, starts) = (cells_mut::<V>(pairs, pairs.len() / V::WIDTH), [starts[0] / V::WIDTH, starts[1] / V::WIDTH]);
    let (cell_stride, step_stride) = ((cell_stride / V::WIDTH).max(1), step_stride / V::WIDTH);
    let negligible = V::fill(token, F::power_of_two(F::LEAST_EXPONENT + 16));
    let (zero, one) = (V::fill(token, F::ZERO), V::fill(token, F::ONE));
    for cell in 0..count {
        machine.set_weighed(cell, machine.current(cell));
    }

    for step in (0..run.steps).rev() {
        machine.step();
        let row = cells_mut::<V>(&mut trellis[step * pitch..], count);
        emissions.each::<V>(
            token,
            (M::ACROSS, count),
            step,
            #[inline(always)]
            |cell, emissions| {
                if const { cfg!(feature = "arrays") && size_of::<F>() == 8 } && !pairs.is_empty() {
                    let at = cell * cell_stride + step * step_stride;
                    pairs[starts[0] + at] = V::load(token, &row[cell]).times(emissions).array();
                    pairs[starts[1] + at] = machine.weighed(cell).array();
                }
                let (forward, mut entry) = (V::load(token, &row[cell]), machine.current(cell).times(emissions));
                // Under a tilt, an impossible state's entry could overflow; and subnormals, which are slow, can linger.
                if lanes == 1 {
                    entry = forward.if_above(zero, entry.if_above(negligible, entry, zero), zero);
                }
                machine.set_weighed(cell, entry);
                row[cell] = forward.times(entry).array();
            },
        );
        if (first + step) & (interval - 1) == 0 {
            let factors = &run.factors[((first + step) >> interval.trailing_zeros()) * lanes..];
            let mut sum = zero;
            for cell in 0..count {
                sum = sum.plus(V::load(token, &row[cell]));
            }
            let (factor, sum) = if M::ACROSS {
                (V::fill(token, factors[0]), Semiring::<false>::join_lanes(sum))
            } else {
                (V::load_at(token, factors, 0), sum)
            };
            // The sum is 1 but for rounding, which dividing by it keeps from building up.
            let factor = factor.over(sum.if_above(zero, sum, one));
            for cell in 0..count {
                // A state without a posterior may be impossible, and then nothing bounds its entry.
                machine.set_weighed(
                    cell,
                    V::load(token, &row[cell]).if_above(zero, machine.weighed(cell).times(factor), zero),
                );
            }
        }
    }
    let vector = cells_mut::<V>(run.vector, count);
    for cell in 0..count {
        vector[cell] = machine.weighed(cell).array();
    }
    run.steps
}
