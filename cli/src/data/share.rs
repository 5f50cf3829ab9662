//! One rank's share of a file: consecutive sequences, of about the same size in all as every other rank's.

use super::origin::StepLines;
use super::{Origin, Readable, Source};
use crate::arguments::DataFile;
use crate::failure::{Failure, Result};
use crate::ranks;
use kronmark_compiler::HmmModel;

struct Share<S> {
    source: Box<dyn Source<S>>,
    left: usize,
}

/// The sequences that this process works on, and how many come before them. The first rank has the first sequence.
pub fn open_share<S: Readable>(file: &DataFile, model: &HmmModel) -> Result<(Box<dyn Source<S>>, usize)> {
    let Some(job) = ranks::job() else { return Ok((S::open(file, model)?, 0)) };
    if file.data.as_os_str() == "-" || (file.data.exists() && !file.can_be_read_again()) {
        return Err(Failure::Misuse("with `--mpi` every rank reads the data, so it must be a file, not a pipe".into()));
    }
    let (mut source, mut starts, mut total) = (S::open(file, model)?, Vec::new(), 0);
    while source.next_sequence()?.is_some() {
        starts.push(total);
        total += 1 + source.skip()?;
    }
    if job.gather(total as f64).iter().any(|&other| other != total as f64) {
        return Err(Failure::Refused(format!("{} is not the same file on every rank", source.path())));
    }
    let cut = |rank: usize| (u128::from(total) * rank as u128).div_ceil(job.size() as u128) as u64;
    let [first, end] = [job.rank(), job.rank() + 1].map(|rank| starts.partition_point(|&start| start < cut(rank)));
    source = S::open(file, model)?;
    for _ in 0..first {
        source.next_sequence()?.map(|_| source.skip()).transpose()?;
    }
    Ok((Box::new(Share { source, left: end - first }), first))
}

impl<S> Source<S> for Share<S> {
    fn path(&self) -> &str {
        self.source.path()
    }

    fn next_sequence(&mut self) -> Result<Option<Origin>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.source.next_sequence()
    }

    fn read(&mut self, into: &mut Vec<S>) -> Result<bool> {
        self.source.read(into)
    }

    fn end_sequence(&mut self) -> StepLines {
        self.source.end_sequence()
    }
}
