//! Looks up the probabilities of signals.

use super::{Tables, list};

impl Tables<'_> {
    /// The probability of an emission; 0 if an index is out of range.
    #[inline]
    #[must_use]
    pub fn emission(&self, state: usize, signal: usize) -> f64 {
        if state >= self.shape.states || signal >= self.shape.signals {
            return 0.0;
        }
        let cases = self.shape.emissions.cases.of(self.indices);
        self.emitted(
            self.probabilities,
            if cases.is_empty() { state } else { cases[state % cases.len()] as usize },
            signal,
        )
    }

    /// An entry of the table of emissions.
    #[inline]
    pub(crate) fn emitted(&self, pool: &[f64], row: usize, signal: usize) -> f64 {
        let shape = &self.shape.emissions;
        if shape.starts.1 == 0 {
            return pool[shape.rows.0 + signal * shape.stride + row];
        }
        let found = self.find(shape.starts, shape.states, signal, row);
        found.map_or(shape.rows.of(pool)[row], |at| shape.exceptions.of(pool)[at])
    }

    /// Whether each signal has a stored row, which the kernels can read in place.
    #[inline]
    #[must_use]
    pub fn has_emission_rows(&self) -> bool {
        self.shape.emissions.starts.1 == 0 && self.shape.emissions.cases.1 == 0
    }

    /// Writes each state's entry for a signal. The index after the last signal is a missing one, whose entry is `one`.
    #[cfg_attr(optimized, inline(always))]
    pub fn emission_row<F: Copy>(&self, pool: &[F], signal: usize, one: F, row: &mut [F]) {
        let cases = self.shape.emissions.cases.of(self.indices);
        if cases.is_empty() {
            return self.emission_column(pool, signal, one, row);
        }
        self.emission_column(pool, signal, one, &mut row[..self.outputs()[0].shape.states]);
        spread_cases(cases, row);
        repeat(row, cases.len());
    }

    #[cfg_attr(optimized, inline(always))]
    fn emission_column<F: Copy>(&self, pool: &[F], signal: usize, one: F, row: &mut [F]) {
        let shape = &self.shape.emissions;
        if shape.starts.1 == 0 {
            return row.copy_from_slice(&shape.rows.of(pool)[signal * shape.stride..][..row.len()]);
        }
        let common = &shape.rows.of(pool)[..row.len()];
        if signal == self.shape.signals {
            row.fill(one);
            self.shape.lanes[0]
                .silent
                .of(self.indices)
                .iter()
                .for_each(|&state| row[state as usize] = common[state as usize]);
            return;
        }
        row.copy_from_slice(common);
        let list = list(shape.starts.of(self.indices), signal);
        for (&state, &entry) in shape.states.of(self.indices)[list.clone()].iter().zip(&shape.exceptions.of(pool)[list])
        {
            row[state as usize] = entry;
        }
    }
}

/// Turns an entry for each case into one for each context, in place. No choice is above its own place.
#[inline]
pub(crate) fn spread_cases<F: Copy>(choices: &[u32], entries: &mut [F]) {
    for (context, &case) in choices.iter().enumerate().rev() {
        entries[context] = entries[case as usize];
    }
}

/// Fills a slice with copies of its first `period` entries.
#[inline]
pub(crate) fn repeat<F: Copy>(entries: &mut [F], period: usize) {
    let mut done = period;
    while done < entries.len() {
        let len = done.min(entries.len() - done);
        entries.copy_within(..len, done);
        done += len;
    }
}
