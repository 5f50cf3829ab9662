//! Between a vector over the joint states and vectors over the contexts of factors. Both ways take the chains one at a time,
//! so a factor costs only as much as the chains from the first that it reads on.

use crate::model::factored::{Factor, MOST_DIGITS};
use crate::model::tables::{Tables, repeat};
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;

/// The first chain that a factor reads, or the number of chains.
fn first_read(tables: &Tables<'_>, factor: &Factor) -> usize {
    factor.reads.of(tables.indices).first().map_or(tables.shape.chains, |&chain| chain as usize)
}

/// Sets `joint` to the sum of the factors. `fill` writes a factor's entry for each context, given its index.
pub(crate) fn add_factors<E>(
    processor: Processor,
    tables: &Tables<'_>,
    factors: &[Factor],
    (joint, work): (&mut [f64], &mut [f64]),
    fill: &mut impl FnMut(usize, &mut [f64]) -> Result<(), E>,
) -> Result<(), E> {
    let mut len = 0;
    for first in (0..=tables.shape.chains).rev() {
        if len > 0 {
            repeat(&mut joint[..len * tables.size(first as u32)], len);
            len *= tables.size(first as u32);
        }
        for (index, factor) in factors.iter().enumerate().filter(|(_, factor)| first_read(tables, factor) == first) {
            if len == 0 {
                len = (first..tables.shape.chains).map(|chain| tables.size(chain as u32)).product();
                if len == factor.contexts {
                    fill(index, &mut joint[..len])?;
                    continue;
                }
                joint[..len].fill(0.0);
            }
            fill(index, &mut work[..factor.contexts])?;
            processor.run(Runs { tables, factor, joint: &mut joint[..len], contexts: work, sums: false });
        }
    }
    Ok(())
}

/// Hands out, for each factor in some order, its index and the sum of `joint` in each of its contexts; or without
/// factors, the same for each chain and its states. The vector is used up.
pub(crate) fn sum_to_factors(
    processor: Processor,
    tables: &Tables<'_>,
    factors: Option<&[Factor]>,
    (joint, work): (&mut [f64], &mut [f64]),
    visit: &mut dyn FnMut(usize, &[f64]),
) {
    let mut len = joint.len();
    for first in 0..=tables.shape.chains {
        let reading =
            factors.into_iter().flatten().enumerate().filter(|(_, factor)| first_read(tables, factor) == first);
        for (index, factor) in reading {
            if len == factor.contexts {
                visit(index, &joint[..len]);
                continue;
            }
            work[..factor.contexts].fill(0.0);
            processor.run(Runs { tables, factor, joint: &mut joint[..len], contexts: work, sums: true });
            visit(index, &work[..factor.contexts]);
        }
        let is_wanted = factors.is_none_or(|factors| factors.iter().any(|factor| first_read(tables, factor) > first));
        if first == tables.shape.chains || !is_wanted {
            return;
        }
        let size = tables.size(first as u32);
        processor.run(Fold { joint: &mut joint[..len], totals: &mut work[..size] });
        len /= size;
        if factors.is_none() {
            visit(first, &work[..size]);
        }
    }
}

#[cfg_attr(optimized, inline(always))]
fn sum<V: Vector<Float = f64>>(token: V::Token, values: &[f64]) -> f64 {
    let (mut total, whole) = (V::fill(token, 0.0), values.chunks_exact(V::WIDTH));
    let rest: f64 = whole.remainder().iter().sum();
    for values in whole {
        total = total.plus(V::load_at(token, values, 0));
    }
    total.sum_of_lanes() + rest
}

/// Sums out a tensor's first axis, and keeps the total for each of its values.
struct Fold<'a> {
    joint: &'a mut [f64],
    totals: &'a mut [f64],
}

impl Task<f64> for Fold<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let (first, others) = self.joint.split_at_mut(self.joint.len() / self.totals.len());
        self.totals[0] = sum::<V>(token, first);
        for (total, other) in self.totals[1..].iter_mut().zip(others.chunks_exact(first.len())) {
            *total = sum::<V>(token, other);
            first.iter_mut().zip(other).for_each(|(entry, more)| *entry += more);
        }
    }
}

/// Adds each context's entry to its joint states, or with `sums` the other way.
struct Runs<'a> {
    tables: &'a Tables<'a>,
    factor: &'a Factor,
    /// Over the chains from the factor's first on.
    joint: &'a mut [f64],
    contexts: &'a mut [f64],
    sums: bool,
}

impl Task<f64> for Runs<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) {
        let Runs { tables, factor, joint, contexts, sums } = self;
        let (reads, chains) = (factor.reads.of(tables.indices), tables.shape.chains as u32);
        // Along a run, the context either stays the same or counts up.
        let trailing = reads.iter().rev().zip((0..chains).rev()).take_while(|(read, chain)| *read == chain).count();
        let split = if trailing > 0 { chains - trailing as u32 } else { reads.last().map_or(chains, |last| last + 1) };
        let run: usize = (split..chains).map(|chain| tables.size(chain)).product();
        let (mut strides, mut digits, mut stride) = ([0; MOST_DIGITS], [0u32; MOST_DIGITS], 1);
        for &chain in reads.iter().rev() {
            (strides[chain as usize], stride) = (stride, stride * tables.size(chain) as u32);
        }
        let (first, mut context) = (first_read(tables, factor), 0);
        for entries in joint.chunks_exact_mut(run) {
            let own = &mut contexts[context as usize..];
            match (trailing > 0, sums) {
                (true, false) => entries.iter_mut().zip(own).for_each(|(entry, more)| *entry += *more),
                (true, true) => entries.iter().zip(own).for_each(|(more, entry)| *entry += more),
                (false, false) => {
                    let more = own[0];
                    entries.iter_mut().for_each(|entry| *entry += more);
                }
                (false, true) => own[0] += sum::<V>(token, entries),
            }
            for chain in (first..split as usize).rev() {
                (digits[chain], context) = (digits[chain] + 1, context + strides[chain]);
                if (digits[chain] as usize) < tables.size(chain as u32) {
                    break;
                }
                (context, digits[chain]) = (context - digits[chain] * strides[chain], 0);
            }
        }
    }
}
