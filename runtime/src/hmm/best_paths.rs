//! The k best paths.
//!
//! Every path is some better path that, followed from its end, leaves it at one step and goes on by best predecessors.
//! So each path found offers its own detours, and the cheapest detour on offer is the next path.

use super::feed::{Domain, Feed};
use super::routes::for_each_step_source;
use super::solo::decode::best_state;
use super::solo::{Reversal, Solo, Spare};
use super::workspace::Workspace;
use crate::error::{ErrorKind, Result};
use crate::model::tables::Tables;
use crate::number::Total;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// What the paths found, and the detours on offer, may come to: about 4 GB and 1 GB.
const MOST_STATES: usize = 1 << 30;
const MOST_DETOURS: usize = 1 << 24;

/// A path that follows `parent` after `step`, and is in `state` at it.
struct Detour {
    parent: usize,
    step: usize,
    state: u32,
}

/// The cheapest detours, as many as could still be wanted. Equal ones keep their order.
struct Offers {
    /// By the bits of the loss against the best path, which order as the losses do.
    detours: BTreeMap<(u64, usize), Detour>,
    made: usize,
    wanted: usize,
    /// No loss from here up could be wanted.
    limit: f64,
    /// The predecessors of one state, with their scores.
    sources: Vec<(usize, f64)>,
}

impl Offers {
    #[inline]
    fn offer(&mut self, loss: f64, detour: Detour) {
        if loss < self.limit {
            self.detours.insert((loss.to_bits(), self.made), detour);
            self.made += 1;
            if self.detours.len() > self.wanted {
                self.detours.pop_last();
                self.limit = self.detours.last_key_value().map_or(0.0, |(key, _)| f64::from_bits(key.0));
            }
        }
    }

    fn take(&mut self) -> Option<(f64, Detour)> {
        let ((loss, _), detour) = self.detours.pop_first()?;
        self.wanted -= 1;
        Some((f64::from_bits(loss), detour))
    }

    /// Sets the path's state at a step from the next one, and offers the other predecessors.
    fn extend(
        &mut self,
        tables: &Tables<'_>,
        scores: &[f64],
        (parent, loss): (usize, f64),
        step: usize,
        path: &mut [u32],
    ) {
        let target = path[step + 1] as usize;
        let mut sources = core::mem::take(&mut self.sources);
        sources.clear();
        let mut add = |source: usize, log: f64| sources.push((source, scores[source] + log));
        if tables.shape.has_passes() {
            tables.for_each_joint_source(target, &mut add);
        } else if tables.shape.has_silent_states() {
            for_each_step_source(tables, target, true, &mut |source, weight| add(source, weight.ln()));
        } else {
            tables.for_each_source(tables.logs, target, add);
        }
        let (best, top) = sources[best_state(sources.iter().map(|source| source.1)).0];
        for &(source, score) in sources.iter().filter(|source| source.0 != best) {
            self.offer(loss + (top - score), Detour { parent, step, state: source as u32 });
        }
        self.sources = sources;
        path[step] = best as u32;
    }
}

/// Up to `count` paths, best first.
pub(crate) fn best_paths(feed: Feed<'_>, workspace: &mut Workspace<'_>, count: usize) -> Result<Vec<Vec<u32>>> {
    let len = feed.evidence.len(0);
    if len == 0 {
        return Ok(alloc::vec![Vec::new(); count.min(1)]);
    }
    workspace.check_reversal(feed.engine.extent(), len)?;
    let (mut solo, room, mut spare) = Solo::new(feed, 0, workspace)?;
    search(&mut solo, &mut spare, room, count).map_err(|error| solo.explain(room, error))
}

fn search(solo: &mut Solo<'_>, spare: &mut Spare<'_>, vector: &mut [f64], count: usize) -> Result<Vec<Vec<u32>>> {
    let (tables, last, pitch) = (solo.feed.engine.tables, solo.last(), solo.scores_pitch());
    let mut room = spare.room(solo.states(), pitch, last)?;
    let mut offset = Total::ZERO;
    let scores = solo.start(Domain::Logs, vector);
    let mut reached = solo.maximize(scores, 0..last, &mut room.trellis, &mut offset)?;
    let is_whole = reached == last;
    while reached < last {
        reached = solo.maximize(scores, reached..last, &mut room.trellis, &mut offset)?;
    }
    solo.close_scores(scores)?;

    let mut offers =
        Offers { detours: BTreeMap::new(), made: 0, wanted: count, limit: f64::INFINITY, sources: Vec::new() };
    let top = best_state(scores.iter().copied()).1;
    for (state, score) in (0..).zip(&*scores) {
        offers.offer(top - score, Detour { parent: 0, step: last, state });
    }
    let mut paths: Vec<Vec<u32>> = Vec::new();
    while let Some((loss, detour)) = offers.take() {
        if (paths.len() + 1).saturating_mul(last + 8) > MOST_STATES || offers.detours.len() > MOST_DETOURS {
            return Err(ErrorKind::OutOfMemory.into());
        }
        let mut path = crate::memory::zeros(last + 1)?;
        if detour.step < last {
            path.copy_from_slice(&paths[detour.parent]);
        }
        path[detour.step] = detour.state;
        let mut follow = |rows: &[f64], steps: core::ops::Range<usize>| {
            for (scores, step) in rows.chunks_exact(pitch).zip(steps).rev() {
                offers.extend(&tables, scores, (paths.len(), loss), step, &mut path);
            }
        };
        if is_whole {
            follow(room.trellis.rows, 0..detour.step);
        } else {
            let scores = solo.start(Domain::Logs, vector);
            let mut reversal = Reversal::new(room.checkpoints, scores, 0..detour.step);
            while let Some(steps) = reversal
                .next(scores, &mut |scores, steps| solo.maximize(scores, steps, &mut room.trellis, &mut offset))?
            {
                follow(room.trellis.rows, steps);
            }
        }
        paths.push(path);
    }
    Ok(paths)
}
