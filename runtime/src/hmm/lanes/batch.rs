//! Runs the sequences of a batch side by side.

use super::LanePass;
use super::group::{Group, Lane};
use crate::error::Result;
use crate::hmm::feed::{Domain, Feed};
use crate::hmm::kernel::KernelFloat;
use crate::hmm::solo::Sink;
use crate::hmm::workspace::Heap;
use alloc::vec::Vec;

/// The bytes that a group's trellis may take. Longer sequences are better cut into pieces.
const TRELLIS_LIMIT: usize = 32 << 20;

/// A sequence that still needs an answer.
#[derive(Clone, Copy)]
pub(crate) struct Pending {
    pub sequence: usize,
    pub len: usize,
}

/// Answers what it can of `pending`, which is longest first and has no empty sequence, and leaves the rest there.
pub(crate) fn run_in_lanes<F: KernelFloat, P: LanePass<F>>(
    feed: Feed<'_>,
    pending: &mut Vec<Pending>,
    values: &mut [f64],
    sink: Sink<'_, P::Output>,
    heap: &mut Heap,
) -> Result<()> {
    let Some(kernel) = P::kernel(&feed.engine) else { return Ok(()) };
    let (shape, pool, width) = (feed.engine.tables.shape, feed.pool::<F>(P::DOMAIN), feed.processor.width::<F>());
    let (start, end) = (shape.start.of(pool), shape.end.of(pool));
    let is_tiny = |&probability: &f64| probability > 0.0 && probability < F::power_of_two(F::FLOOR).into();
    if P::DOMAIN == Domain::Probabilities && shape.start.of(feed.engine.tables.probabilities).iter().any(is_tiny) {
        return Ok(());
    }

    let goes_back = P::boundary_len(shape.states) > 0;
    let longest = if goes_back { (TRELLIS_LIMIT / Group::<F>::step_size(&feed)).max(128) } else { usize::MAX };
    // Idle lanes cost as much as busy ones, and a large model is nearly as fast without lanes.
    let least_busy = width / if shape.states <= 16 { 4 } else { 2 };
    let is_worthwhile = |rest: &[Pending]| {
        let steps: usize = rest.iter().take(width).map(|member| member.len).sum();
        rest.len() > 1 && rest[0].len <= longest && steps >= rest[0].len * least_busy
    };
    let Some(mut next) = (0..pending.len()).find(|&first| is_worthwhile(&pending[first..])) else { return Ok(()) };
    let mut group = Group::<F>::new::<P>(
        feed,
        if goes_back { pending[next].len } else { 0 },
        &mut heap.lanes,
        heap.tally.as_mut(),
    )?;

    let mut left = next;
    while next < pending.len() {
        if !is_worthwhile(&pending[next..]) {
            pending[left] = pending[next];
            (left, next) = (left + 1, next + 1);
            continue;
        }
        let members = pending[next..].iter().take(width);
        let lanes = members.map(|member| Lane {
            sequence: member.sequence,
            start: 0,
            last: member.len - 1,
            wanted: 0..member.len,
        });
        group.begin(lanes, |state| start[state]);
        for lane in (0..group.count).rev() {
            group.run_to(group.lanes[lane].last, kernel)?;
            match P::close(&mut group, lane, end) {
                Some(value) if !group.has_failed(lane) => values[group.lanes[lane].sequence] = value,
                _ => group.lanes[lane].wanted = 0..0,
            }
        }
        P::go_back(&mut group, sink)?;
        for lane in group.lanes[..group.count].iter().filter(|lane| lane.wanted.is_empty()) {
            pending[left] = Pending { sequence: lane.sequence, len: lane.last + 1 };
            left += 1;
        }
        next += group.count;
    }
    pending.truncate(left);
    Ok(())
}
