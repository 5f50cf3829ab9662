//! The counts of a model with so few joint states that the flat kernels run it. They are summed from its joint states' own.

use super::collect::Sums;
use super::outputs::{Estimator, OutputSums};
use crate::hmm::train::collect::Data;
use crate::hmm::train::collector::Paths;
use crate::hmm::train::counts::{Counts, consolidate};
use crate::hmm::train::report::TrainError;
use crate::hmm::train::space::{Space, lay_out};
use crate::hmm::train::statistics::offsets;
use crate::hmm::workspace::Workspace;
use crate::model::{Definition, Row, Structure};
use alloc::vec;
use alloc::vec::Vec;

/// Without `counts`, only the log-likelihood is of use.
pub(super) fn collect(
    structure: &Structure,
    estimator: &Estimator,
    data: Data<'_>,
    counts: bool,
) -> Result<Sums, TrainError> {
    let layout = lay_out(Definition::from(structure.clone()).flattened()?)?;
    let (tables, states) = (layout.tables(), structure.states());
    let mut joint = data.collect(tables, if counts { Paths::All } else { Paths::None }, &mut Workspace::new())?;
    let mut starts: Vec<_> = structure.chains.iter().map(|chain| vec![0.0; chain.states]).collect();
    for &(state, count) in &joint.rows[0].entries {
        starts.iter_mut().zip(structure.split(state as usize)).for_each(|(counts, own)| counts[own as usize] += count);
    }
    // Each joint state's context, and its distribution's sums.
    let (reads, offsets) = (structure.outputs[0].reads(), offsets(&tables));
    let emitted = (0..states).map(|state| {
        let parts = if tables.shape.signals > 0 { 0..0 } else { tables.components(state) };
        (structure.context(reads, &structure.split(state)), &joint.statistics[offsets[parts.start]..offsets[parts.end]])
    });
    let output = match estimator {
        Estimator::Frozen(_) => OutputSums::None,
        Estimator::Table(space, ..) => OutputSums::Table(by_context(space, &joint, emitted)),
        Estimator::Additive(regression) => OutputSums::Additive(regression.gather(emitted, joint.has_partial)),
    };
    let moves = joint.rows.drain(1..=states).collect();
    Ok(Sums {
        log_likelihood: joint.log_likelihood,
        starts: starts.concat(),
        weights: Vec::new(),
        moves,
        outputs: vec![output],
    })
}

fn by_context<'a>(space: &Space, joint: &Counts, emitted: impl Iterator<Item = (usize, &'a [f64])>) -> Counts {
    let (rows, statistics) =
        (vec![Row::default(); 1 + 2 * space.states()], vec![0.0; space.offsets[space.offsets.len() - 1]]);
    let mut counts = Counts { rows, statistics, ..*joint };
    for ((context, sums), row) in emitted.zip(&joint.rows[1 + joint.rows.len() / 2..]) {
        counts.rows[1 + space.states() + context].entries.extend(&row.entries);
        let first = space.offsets[space.owners.partition_point(|owner| owner.0 < context)];
        counts.statistics[first..].iter_mut().zip(sums).for_each(|(sum, more)| *sum += more);
    }
    counts.rows.iter_mut().for_each(consolidate);
    counts
}
