//! The probability of one path.

use super::feed::Feed;
use super::kernel::CHUNK;
use crate::error::{ErrorKind, Result, expect_len};
use crate::number::Total;
use crate::number::float::Sealed;
use crate::number::wide::Wide;

/// A product that cannot underflow, and mostly takes one plain multiplication a factor.
struct Product {
    earlier: Wide,
    recent: f64,
}

impl Product {
    #[inline]
    fn multiply(&mut self, one: f64, other: f64) {
        let next = self.recent * (one * other);
        if next > f64::power_of_two(-1000) {
            self.recent = next;
        } else {
            (self.earlier, self.recent) =
                (self.earlier * Wide::new(self.recent) * Wide::new(one) * Wide::new(other), 1.0);
        }
    }
}

/// ln P(path, observations). `path` writes the indices of its `len` states from some place on; silent states are among
/// them. Computed emissions need `spare` room.
pub(crate) fn weigh_path(
    feed: Feed<'_>,
    len: usize,
    path: &mut dyn FnMut(usize, &mut [u32]),
    spare: &mut [f64],
) -> Result<f64> {
    let (tables, steps) = (&feed.engine.tables, feed.evidence.len(0));
    let (shape, pool) = (tables.shape, tables.probabilities);
    let (mut product, mut supplied) = (Product { earlier: Wide::ONE, recent: 1.0 }, Total::ZERO);
    let may_end = if shape.has_passes() { shape.end } else { shape.declared_ends[1] }.of(pool);
    let (mut states, mut codes, mut before, mut step) = ([0; CHUNK], [shape.signals as u32; CHUNK], None, 0);
    for start in (0..len).step_by(CHUNK) {
        let states = &mut states[..CHUNK.min(len - start)];
        path(start, states);
        for state in states.iter().map(|&state| state as usize) {
            if state >= shape.states {
                return Err(ErrorKind::InvalidState.at(step));
            }
            let mut emission = 1.0;
            if tables.is_silent(state) {
                // A path stops in the first `end` state after its last step.
                emission = if step == steps { before.map_or(1.0, |before: usize| 1.0 - may_end[before]) } else { 1.0 };
            } else if step < steps && feed.engine.is_computed() {
                supplied += feed.computed_logs(0, step, spare)?;
                supplied += spare[state];
            } else if step < steps {
                if step % CHUNK == 0 {
                    feed.evidence.encode(0, step, &mut codes[..CHUNK.min(steps - step)])?;
                }
                let code = codes[step % CHUNK] as usize;
                emission = if code == shape.signals { 1.0 } else { tables.emission(state, code) };
            }
            let transition = match before {
                _ if shape.has_passes() => {
                    match before {
                        Some(before) => {
                            tables.chain_entries(pool, before, state).for_each(|entry| product.multiply(entry, 1.0))
                        }
                        None => tables.chain_starts(state).for_each(|entry| product.multiply(entry, 1.0)),
                    }
                    1.0
                }
                Some(before) => tables.transition(before, state),
                None => shape.declared_ends[0].of(pool)[state],
            };
            product.multiply(transition, emission);
            (before, step) = (Some(state), step + usize::from(!tables.is_silent(state)));
        }
    }
    expect_len(steps, step)?;
    product.multiply(before.map_or(1.0, |last| may_end[last]), 1.0);
    Ok((product.earlier * Wide::new(product.recent)).ln() + supplied.value())
}
