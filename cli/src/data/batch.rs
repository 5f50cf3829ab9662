//! Gathers sequences into batches of bounded size, on a thread of its own while the last batch is worked on.

use super::{Origin, Signal, Source};
use crate::failure::{Failure, Result};
use crate::memory;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

/// Enough sequences to keep every lane and thread busy.
const SEQUENCES: usize = 1 << 14;

pub struct Batch<S> {
    /// The observations of all the sequences, end to end.
    pub observations: Vec<S>,
    /// Where each sequence ends.
    ends: Vec<usize>,
    pub origins: Vec<Origin>,
    /// Whether this is only a part of one sequence. Its last part is a batch of one sequence.
    pub is_part: bool,
}

impl<S> Default for Batch<S> {
    fn default() -> Batch<S> {
        Batch { observations: Vec::new(), ends: Vec::new(), origins: Vec::new(), is_part: false }
    }
}

impl<S: Signal> Batch<S> {
    /// The memory that it takes, with what inference adds for each sequence.
    pub fn bytes(&self) -> u64 {
        (self.observations.len() * self.observations.last().map_or(0, S::bytes) + self.ends.len() * 128) as u64
    }

    /// Adds to the last sequence until the batch has `limit` steps, and says whether the sequence goes on.
    fn read(&mut self, source: &mut dyn Source<S>, origin: &Origin, limit: usize) -> Result<bool> {
        loop {
            let (goes_on, path) = (source.read(&mut self.observations)?, source.path());
            let held = format_args!("{path}:{}: holding the data up to the end of this sequence", origin.line);
            memory::check(self.bytes(), held)?;
            // More than one read brings, once the batch is large.
            let more = self.observations.len().min((1 << 23) / size_of::<S>());
            memory::reserve(&mut self.observations, more, held)?;
            if !goes_on || self.observations.len() >= limit {
                return Ok(goes_on);
            }
        }
    }

    fn end_sequence(&mut self, source: &mut dyn Source<S>, origin: Origin) {
        self.ends.push(self.observations.len());
        self.origins.push(Origin { steps: source.end_sequence(), ..origin });
    }

    /// All the sequences at once.
    pub fn of_all(source: &mut dyn Source<S>) -> Result<Batch<S>> {
        let mut batch = Batch::default();
        while let Some(origin) = source.next_sequence()? {
            batch.read(source, &origin, usize::MAX)?;
            batch.end_sequence(source, origin);
        }
        Ok(batch)
    }

    pub fn sequences(&self) -> Vec<&[S]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.observations[start..end]).collect()
    }
}

/// The batches of a file, in order.
pub struct Batches<S> {
    pub path: String,
    filled: Receiver<Result<Option<Batch<S>>>>,
    /// Used batches go back, since fresh memory costs as much as reading does.
    spent: Sender<Batch<S>>,
}

impl<S: Signal> Batches<S> {
    /// Batches have about `steps` steps. A sequence of more than `longest` comes in parts.
    pub fn new(source: Box<dyn Source<S>>, steps: usize, longest: usize) -> Batches<S> {
        let ((sender, filled), (spent, spare)) = (sync_channel(0), channel());
        let path = source.path().to_owned();
        let mut filler = Filler { source, steps, longest, sender, spare };
        std::thread::spawn(move || {
            let outcome = filler.run();
            _ = filler.sender.send(outcome.map(|()| None));
        });
        Batches { path, filled, spent }
    }

    /// Replaces a batch with the next, if there is one.
    pub fn next(&self, batch: &mut Batch<S>) -> Result<bool> {
        _ = self.spent.send(std::mem::take(batch));
        let next = self.filled.recv().map_err(|_| Failure::Refused(format!("reading {} has stopped", self.path)))?;
        Ok(next?.map(|next| *batch = next).is_some())
    }
}

struct Filler<S> {
    source: Box<dyn Source<S>>,
    steps: usize,
    longest: usize,
    sender: SyncSender<Result<Option<Batch<S>>>>,
    spare: Receiver<Batch<S>>,
}

impl<S: Signal> Filler<S> {
    fn run(&mut self) -> Result<()> {
        let mut batch = Batch::default();
        while let Some(origin) = self.source.next_sequence()? {
            let start = batch.observations.len();
            let mut goes_on = batch.read(&mut *self.source, &origin, start.saturating_add(self.longest))?;
            let is_long = goes_on;
            if is_long && !batch.ends.is_empty() {
                let beginning = batch.observations.split_off(start);
                self.send(&mut batch)?;
                batch.observations = beginning;
            }
            while goes_on {
                batch.is_part = true;
                self.send(&mut batch)?;
                goes_on = batch.read(&mut *self.source, &origin, self.steps)?;
            }
            batch.end_sequence(&mut *self.source, origin);
            if is_long || batch.observations.len() >= self.steps || batch.ends.len() >= SEQUENCES {
                self.send(&mut batch)?;
            }
        }
        if batch.ends.is_empty() { Ok(()) } else { self.send(&mut batch) }
    }

    /// Hands a batch over, and leaves an empty one.
    fn send(&mut self, batch: &mut Batch<S>) -> Result<()> {
        let sent = self.sender.send(Ok(Some(std::mem::take(batch))));
        batch.observations = self.spare.try_recv().unwrap_or_default().observations;
        batch.observations.clear();
        sent.map_err(|_| Failure::Refused("nobody wants the rest".into()))
    }
}
