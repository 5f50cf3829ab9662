//! An order of elimination for a chain that is shaped like a grid: nested dissection, by rings of equal distance.

use super::plan::Neighbours;
use alloc::{vec, vec::Vec};
use core::ops::Range;

/// A part with no more states than this is eliminated as one dense block.
const LEAF: usize = 20;

struct Search<'a> {
    neighbours: &'a Neighbours,
    /// The last search that came across each state; the greatest number once it is in a group.
    stamps: Vec<u32>,
    stamp: u32,
    found: Vec<u32>,
    /// Where each ring of the last search lies among those found.
    rings: Vec<Range<usize>>,
}

impl Search<'_> {
    /// Finds all that can be reached from `root` without passing through a group.
    fn run(&mut self, root: u32) {
        self.stamp += 1;
        self.stamps[root as usize] = self.stamp;
        self.found[0] = root;
        self.rings.clear();
        let mut ring = 0..1;
        while !ring.is_empty() {
            let mut end = ring.end;
            for at in ring.clone() {
                for &next in self.neighbours.of(self.found[at] as usize) {
                    let stamp = &mut self.stamps[next as usize];
                    (self.found[end], end) = (next, end + usize::from(*stamp < self.stamp));
                    *stamp = self.stamp.max(*stamp);
                }
            }
            self.rings.push(ring.clone());
            ring = ring.end..end;
        }
    }

    fn len(&self) -> usize {
        self.rings[self.rings.len() - 1].end
    }
}

/// Groups of states, in the order to eliminate them; `None` if a part cannot be halved by as short a cut as a grid can.
pub(super) fn dissect(neighbours: &Neighbours) -> Option<Vec<Vec<u32>>> {
    let states = neighbours.states();
    let (stamps, found) = (vec![0; states], vec![0; states + 1]);
    let mut search = Search { neighbours, stamps, stamp: 0, found, rings: Vec::new() };
    // Each part that is left has a state here.
    let (mut roots, mut groups) = (Vec::from_iter(0..states as u32), Vec::new());
    while let Some(root) = roots.pop() {
        if search.stamps[root as usize] == u32::MAX {
            continue;
        }
        search.run(root);
        let (len, mut cut) = (search.len(), 0..search.len());
        if len > LEAF {
            search.run(search.found[len - 1]);
            cut = search.rings[search.rings.partition_point(|ring| ring.end <= len / 2)].clone();
            if cut.len() > 2 * len.isqrt() + LEAF {
                return None;
            }
        }
        let group = search.found[cut].to_vec();
        for &state in &group {
            search.stamps[state as usize] = u32::MAX;
            roots.extend_from_slice(if len > LEAF { neighbours.of(state as usize) } else { &[] });
        }
        groups.push(group);
    }
    groups.reverse();
    Some(groups)
}
