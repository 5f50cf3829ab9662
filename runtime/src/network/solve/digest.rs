//! A quarter-size summary of a vector, from which its distance to another can be told.

use crate::chain::numeric::vectors;
use crate::network::plan::Plan;
use alloc::vec::Vec;
use core::ops::Range;

/// The neighbouring values of a row that become one.
const GROUP: usize = 4;

/// Weights under which no small pattern of differences, such as two that are opposite, is likely to cancel.
const WEIGHTS: [f64; GROUP] = [1.41, 0.53, 0.97, 0.71];

/// What makes up for the differences that do cancel: about twice the ratio that random ones have.
const ALLOWANCE: f64 = 4.0;

/// The vectors that a digest takes.
pub const SIZE: f64 = 1.0 / GROUP as f64;

fn cells(row: &[f64]) -> impl Iterator<Item = f64> {
    let (groups, rest) = row.as_chunks::<GROUP>();
    let weigh = |group: &[f64]| group.iter().zip(WEIGHTS).map(|(value, weight)| value * weight).sum();
    groups.iter().map(move |group| weigh(group)).chain((!rest.is_empty()).then(|| weigh(rest)))
}

/// Where the digest of some tiles lies in that of the whole.
pub fn span(plan: &Plan, tiles: Range<usize>) -> Range<usize> {
    let len = |tiles: Range<usize>| -> usize {
        let blocks = plan.layout.blocks[tiles].iter();
        blocks.map(|block| block.rows.len() * plan.layout.width(block.rows[0] as usize).div_ceil(GROUP)).sum()
    };
    len(0..tiles.start)..len(0..tiles.end)
}

pub fn of(plan: &Plan, vector: &[f64]) -> Vec<f64> {
    let own = plan.shares.own();
    let mut digest = vectors::zeros(span(plan, own.tiles.clone()).len());
    digest.clear();
    plan.rows_of(&own).for_each(|(_, states)| digest.extend(cells(&vector[states])));
    digest
}

/// About twice the sum of the differences between `vector` and the one that the digest was made of, and the part of that
/// which is beyond `slack` times the values.
pub fn distance(plan: &Plan, digest: &[f64], vector: &[f64], slack: f64) -> [f64; 2] {
    let first = plan.shares.own().tiles.start;
    let sums = plan.shares.run([], |share, []| {
        let (mut rest, mut sums) = (digest[span(plan, first..share.tiles.start).len()..].iter(), [0.0; 2]);
        for (_, states) in plan.rows_of(share) {
            cells(&share.of(vector)[states]).for_each(|new| {
                let gap = (new - rest.next().unwrap_or(&0.0)).abs();
                sums = [sums[0] + gap, sums[1] + (gap - slack * new).max(0.0)];
            });
        }
        sums
    });
    sums.map(|sum| ALLOWANCE * sum)
}
