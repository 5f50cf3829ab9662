//! Gathers sequences into batches of bounded size.

use super::{Origin, Source};
use crate::failure::{Failure, Result};

/// Enough sequences to keep every lane and thread busy.
const SEQUENCES: usize = 1 << 14;

pub struct Batch<S> {
    /// The observations of all the sequences, end to end.
    observations: Vec<Option<S>>,
    /// Where each whole sequence ends.
    ends: Vec<usize>,
    pub origins: Vec<Origin>,
}

/// Why a batch takes no more.
pub enum Filled<S> {
    /// It is full, and more may follow.
    Full,
    /// The data is at its end.
    Last,
    /// The next sequence is too long to hold. This is its beginning, and the reader has the rest.
    Before(Origin, Vec<Option<S>>),
}

impl<S> Batch<S> {
    pub fn new() -> Batch<S> {
        Batch { observations: Vec::new(), ends: Vec::new(), origins: Vec::new() }
    }

    /// Replaces the contents with sequences of about `steps` steps in all, none much longer than `longest`.
    pub fn fill(&mut self, reader: &mut dyn Source<S>, steps: usize, longest: usize) -> Result<Filled<S>> {
        self.observations.clear();
        self.ends.clear();
        self.origins.clear();
        self.append(reader, SEQUENCES, steps, longest)
    }

    fn append(
        &mut self,
        reader: &mut dyn Source<S>,
        sequences: usize,
        steps: usize,
        longest: usize,
    ) -> Result<Filled<S>> {
        while self.observations.len() < steps && self.ends.len() < sequences {
            let Some(origin) = reader.next_sequence()? else { return Ok(Filled::Last) };
            let start = self.observations.len();
            while reader.read(&mut self.observations)? {
                if self.observations.len() - start > longest {
                    return Ok(Filled::Before(origin, self.observations.split_off(start)));
                } else if self.observations.try_reserve(1 << 18).is_err() {
                    let place = format!("{}:{}", reader.path(), origin.line);
                    return Err(Failure::Refused(format!("{place}: this sequence does not fit in memory")));
                }
            }
            self.ends.push(self.observations.len());
            self.origins.push(origin);
        }
        Ok(Filled::Full)
    }

    /// All the sequences at once.
    pub fn of_all(reader: &mut dyn Source<S>) -> Result<Batch<S>> {
        let mut batch = Batch::new();
        batch.append(reader, usize::MAX, usize::MAX, usize::MAX).map(|_| batch)
    }

    pub fn sequences(&self) -> Vec<&[Option<S>]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.observations[start..end]).collect()
    }
}
