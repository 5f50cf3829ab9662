//! Chooses the joint state that a path came from.

use super::joint::add_factors;
use crate::hmm::kernel::best_source;
use crate::model::factored::Factor;
use crate::model::tables::{Tables, spread_cases};
use crate::number::simd::{Processor, Task};
use crate::number::vector::Vector;

/// The logarithm of the transition from each joint state to `target`, unless a search for its few sources is quicker.
/// `work` has room for two vectors.
fn source_logs<'w>(
    processor: Processor,
    tables: &Tables<'_>,
    target: usize,
    work: &'w mut [f64],
) -> Option<&'w mut [f64]> {
    let (chains, states) = (tables.chains(), tables.shape.states);
    // Where a chain follows another, most joint states are no sources, and a search skips them with the rows that they read.
    let follows = |(index, chain): (u32, &Factor)| matches!(*chain.reads.of(tables.indices), [read] if read != index);
    if chains.iter().any(|chain| 8 * chain.contexts >= states) && (0..).zip(chains).any(follows) {
        return None;
    }
    let (next, (logs, work)) = (tables.split(target), work.split_at_mut(states));
    let Ok(()) =
        add_factors::<core::convert::Infallible>(processor, tables, chains, (logs, work), &mut |index, entries| {
            let chain = &chains[index];
            tables.cases(chain).emission_row(
                tables.logs,
                next[index] as usize,
                0.0,
                &mut entries[..chain.shape.states],
            );
            spread_cases(chain.choices.of(tables.indices), entries);
            Ok(())
        });
    Some(logs)
}

/// The joint state from which the best path enters `target`.
pub(crate) fn best_joint_source(
    processor: Processor,
    tables: &Tables<'_>,
    scores: &[f64],
    target: usize,
    work: &mut [f64],
) -> usize {
    match source_logs(processor, tables, target, work) {
        Some(logs) => processor.run(FirstBest { scores: &scores[..logs.len()], logs }),
        None => best_source(tables, target, |source| scores[source]),
    }
}

/// Draws a source of `target`, each by its entry in a scaled forward vector and the transition.
#[cfg(feature = "arrays")]
pub(crate) fn draw_joint_source(
    processor: Processor,
    tables: &Tables<'_>,
    forward: &[f64],
    (target, chance): (usize, f64),
    work: &mut [f64],
) -> usize {
    use crate::number::chance::pick;
    use crate::number::elementary::exp;
    use crate::number::simd::DoublesTask;
    use crate::number::vector::Doubles;

    struct Weigh<'a>(&'a mut [f64], &'a [f64]);

    impl DoublesTask for Weigh<'_> {
        type Output = ();

        #[cfg_attr(optimized, inline(always))]
        fn run<V: Doubles>(self, _: V::Token) {
            self.0.iter_mut().zip(self.1).for_each(|(log, entry)| *log = exp::<f64, false>(*log) * entry);
        }
    }

    if let Some(weights) = source_logs(processor, tables, target, work) {
        processor.run_doubles(Weigh(weights, forward));
        return pick(weights.iter().copied().enumerate(), chance * weights.iter().sum::<f64>());
    }
    let mut weights = alloc::vec::Vec::new();
    tables.for_each_joint_source(target, &mut |source, log| {
        weights.push((source, exp::<f64, false>(log) * forward[source]))
    });
    pick(weights.iter().copied(), chance * weights.iter().map(|weight| weight.1).sum::<f64>())
}

struct FirstBest<'a> {
    logs: &'a [f64],
    scores: &'a [f64],
}

impl Task<f64> for FirstBest<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) -> usize {
        let FirstBest { logs, scores } = self;
        let mut states = V::load_at(token, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], 0);
        let (mut top, mut best) = (V::fill(token, f64::NEG_INFINITY), states);
        for (logs, scores) in logs.chunks_exact(V::WIDTH).zip(scores.chunks_exact(V::WIDTH)) {
            let score = V::load_at(token, logs, 0).plus(V::load_at(token, scores, 0));
            (best, top, states) =
                (score.if_above(top, states, best), top.greater(score), states.shifted(V::WIDTH as f64));
        }
        let greatest = top.greatest_lane();
        let first = top.if_equal(top.constant(greatest), best, top.constant(f64::MAX)).least_lane() as usize;
        let rest = logs.iter().zip(scores).enumerate().skip(logs.len() / V::WIDTH * V::WIDTH);
        rest.fold(
            (first, greatest),
            |best, (state, (log, score))| if log + score > best.1 { (state, log + score) } else { best },
        )
        .0
    }
}
