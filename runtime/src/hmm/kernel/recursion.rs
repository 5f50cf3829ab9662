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
    let (excused, huge) = (V::fill(token, bounds.excused), V::fill(token, F::MAX));
    let nothing = Semiring::<MAX>::zero::<F>();
    let stores = [!MAX && !run.stores_weighed, MAX || run.stores_weighed].map(|stores| stores && !trellis.is_empty());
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

        // A sum, unlike a maximum, keeps an overflow's infinity or NaN on every processor.
        let (mut least, mut sum) = (huge, V::fill(token, F::ZERO));
        for step in block.clone() {
            if stores[0] {
                store_current(machine, &mut trellis[step * pitch..]);
            }
            emissions.each::<V>(
                token,
                (M::ACROSS, count),
                step,
                #[inline(always)]
                |cell, emissions| {
                    machine.set_weighed(cell, Semiring::<MAX>::weigh(machine.current(cell), emissions));
                },
            );
            if stores[1] {
                let row = cells_mut::<V>(&mut trellis[step * pitch..], count);
                for cell in 0..count {
                    row[cell] = machine.weighed(cell).array();
                }
            }
            machine.step();
            if !MAX {
                let (mut least_now, mut sum_now) = (huge, V::fill(token, F::ZERO));
                for cell in 0..count {
                    let mut value = machine.current(cell);
                    if lanes == 1 {
                        sum_now = sum_now.plus(value);
                    }
                    if M::ACROSS && cell == count - 1 {
                        value = value.greater(padding(token, run.matrix.states));
                    }
                    least_now = least_now.lesser(value.if_equal(excused, huge, value));
                }
                (least, sum) = (least.lesser(least_now), sum.plus(sum_now));
            }
        }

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

/// Huge in the lanes of the last cell that hold no state, and 0 in the others.
#[cfg_attr(optimized, inline(always))]
fn padding<F: Float, V: Vector<Float = F>>(token: V::Token, states: usize) -> V {
    let mut places = V::fill(token, F::ZERO).array();
    for (lane, place) in places.as_mut().iter_mut().enumerate() {
        *place = F::from_f64(lane as f64);
    }
    let last = V::fill(token, F::from_f64(((states - 1) % V::WIDTH) as f64));
    V::load(token, &places).if_above(last, V::fill(token, F::MAX), V::fill(token, F::ZERO))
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
                    let at = cell * cell_stride.max(V::WIDTH) + step * step_stride;
                    pairs[starts[0] + at..][..V::WIDTH]
                        .copy_from_slice(V::load(token, &row[cell]).times(emissions).array().as_ref());
                    pairs[starts[1] + at..][..V::WIDTH].copy_from_slice(machine.weighed(cell).array().as_ref());
                }
                machine.set_weighed(cell, machine.current(cell).times(emissions));
            },
        );
        let rescales = (first + step) & (interval - 1) == 0;
        // An impossible state's entry is not bounded. Lanes use the model's own matrix, under which only rescaling raises it.
        if lanes == 1 || rescales {
            for cell in 0..count {
                machine.set_weighed(cell, V::load(token, &row[cell]).if_above(zero, machine.weighed(cell), zero));
            }
        }
        for cell in 0..count {
            row[cell] = V::load(token, &row[cell]).times(machine.weighed(cell)).array();
        }
        if rescales {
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
                machine.set_weighed(cell, machine.weighed(cell).times(factor));
            }
        }
    }
    let vector = cells_mut::<V>(run.vector, count);
    for cell in 0..count {
        vector[cell] = machine.weighed(cell).array();
    }
    run.steps
}
