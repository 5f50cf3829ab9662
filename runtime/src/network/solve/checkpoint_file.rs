//! A checkpoint's file, whose blocks pass through rank 0 one by one.
//!
//! It is little-endian 64-bit words, in records that each end with a checksum: a header, the solver's numbers, and then
//! each vector in blocks. A block's checksum is keyed by its place in the whole, not by the rank that held it.

use super::checkpoint::{Parts, Snapshot};
use crate::chain::numeric::vectors;
use crate::network::error::{Error, Result};
use crate::network::hash::{extend, hash};
use crate::network::options::Checkpoint;
use crate::threads::ranks::Communicator;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::{self, Write as _};
use core::ops::Range;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::time::Instant;

/// The first word. Its last byte is the version.
const MAGIC: u64 = u64::from_le_bytes(*b"KRONMCK1");

/// The values of a block.
const BLOCK: usize = 1 << 16;

const DAMAGED: &str = "it is damaged";

fn checksum(key: u64, values: &[f64]) -> u64 {
    hash([key].into_iter().chain(values.iter().map(|value| value.to_bits())))
}

/// The hash of the text that is written to it.
struct Fingerprint(u64);

impl fmt::Write for Fingerprint {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = text.bytes().map(u64::from).fold(self.0, extend);
        Ok(())
    }
}

fn write_record(file: &mut File, key: u64, values: &[f64]) -> io::Result<()> {
    let words = values.iter().map(|value| value.to_bits()).chain([checksum(key, values)]);
    file.write_all(Vec::from_iter(words.map(u64::to_le_bytes)).as_flattened())
}

fn read_record(file: &mut File, key: u64, values: &mut [f64]) -> io::Result<()> {
    let mut words = vec![[0; 8]; values.len() + 1];
    file.read_exact(words.as_flattened_mut()).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("it is cut short, or is not a checkpoint"),
        _ => error,
    })?;
    values.iter_mut().zip(&words).for_each(|(value, &word)| *value = f64::from_le_bytes(word));
    if key == 0 && values[0].to_bits() != MAGIC {
        return Err(io::Error::other("it is not a checkpoint of this version"));
    }
    let is_whole = u64::from_le_bytes(words[values.len()]) == checksum(key, values);
    if is_whole { Ok(()) } else { Err(io::Error::other(DAMAGED)) }
}

/// Rank 0's file. After a failure nothing more is done to it, while the ranks finish their messages.
struct Stream(Option<io::Result<File>>);

impl Stream {
    fn with(&mut self, work: impl FnOnce(&mut File) -> io::Result<()>) {
        if let Some(Ok(file)) = &mut self.0
            && let Err(error) = work(file)
        {
            self.0 = Some(Err(error));
        }
    }

    /// Tells every rank of a failure.
    fn agree(&self, ranks: &dyn Communicator) -> Result<(), String> {
        let failure = self.0.as_ref().and_then(|file| file.as_ref().err()).map(ToString::to_string);
        let mut text: Vec<f64> = failure.unwrap_or_default().chars().map(|it| f64::from(u32::from(it))).collect();
        text.resize(ranks.gather(text.len() as f64)[0] as usize, 0.0);
        if text.is_empty() {
            return Ok(());
        }
        ranks.broadcast(&mut text);
        Err(text.iter().filter_map(|&it| char::from_u32(it as u32)).collect())
    }
}

/// A block's key and length, and for each rank that has some of it, where that lies in the block and in the rank's part.
type Block = (u64, usize, Vec<(usize, Range<usize>, Range<usize>)>);

fn blocks(numbers: &[f64], vector: usize, ranks: usize, parts: Parts<'_>) -> impl Iterator<Item = Block> + use<> {
    let parts: Vec<_> = (0..ranks).map(|rank| parts(numbers, vector, rank)).collect();
    let len = parts[ranks - 1].end;
    (0..len).step_by(BLOCK).map(move |first| {
        let last = len.min(first + BLOCK);
        let overlap = |(rank, part): (usize, &Range<usize>)| {
            let (start, end) = (part.start.max(first), part.end.min(last));
            (start < end).then(|| (rank, start - first..end - first, start - part.start..end - part.start))
        };
        let key = ((vector as u64 + 1) << 40) + (first / BLOCK) as u64;
        (key, last - first, parts.iter().enumerate().filter_map(overlap).collect())
    })
}

/// The checkpoint of one question.
pub struct Keeper {
    options: Checkpoint,
    /// The fingerprints of the network and of the question.
    prints: [u64; 2],
    saved: Instant,
    /// A file that is still to be resumed from, which the earlier stages must not replace.
    pending: Option<Pending>,
}

struct Pending {
    stream: Stream,
    stage: u64,
    numbers: usize,
    vectors: usize,
}

impl Keeper {
    /// Refuses at once a file that cannot be resumed from, or a place that cannot be written.
    pub fn new(options: &Checkpoint, ranks: &dyn Communicator, about: [&dyn fmt::Debug; 2]) -> Result<Keeper> {
        let prints = about.map(|it| {
            let mut hash = Fingerprint(0);
            write!(hash, "{it:?}").map_or(0, |()| hash.0)
        });
        let mut keeper = Keeper { options: options.clone(), prints, saved: Instant::now(), pending: None };
        if options.resume {
            let (mut stream, mut header) = (Stream((ranks.rank() == 0).then(|| File::open(&options.path))), [0.0; 6]);
            stream.with(|file| read_record(file, 0, &mut header));
            stream.agree(ranks).map_err(|why| keeper.refusal("resume from", &why))?;
            ranks.broadcast(&mut header);
            let [_, network, question, stage, numbers, vectors] = header.map(f64::to_bits);
            if network != prints[0] {
                return Err(keeper.refusal("resume from", "it is of another network, or of other parameters"));
            } else if question != prints[1] {
                return Err(keeper.refusal("resume from", "it is of another question about this network"));
            }
            keeper.pending = Some(Pending { stream, stage, numbers: numbers as usize, vectors: vectors as usize });
        }
        let probe = Stream(
            (ranks.rank() == 0)
                .then(|| File::create(keeper.draft()).and_then(|file| fs::remove_file(keeper.draft()).map(|()| file))),
        );
        probe.agree(ranks).map_err(|why| keeper.refusal("write", &why))?;
        Ok(keeper)
    }

    fn refusal(&self, verb: &str, why: &str) -> Error {
        Error::Checkpoint(format!("cannot {verb} the checkpoint {}: {why}", self.options.path.display()))
    }

    /// Where the file is written before it takes the place of the last.
    fn draft(&self) -> std::ffi::OsString {
        let mut path = self.options.path.clone().into_os_string();
        path.push(format!(".{}.part", std::process::id()));
        path
    }

    pub fn is_due(&self) -> bool {
        self.pending.is_none() && self.saved.elapsed() >= self.options.every
    }

    pub fn resume(&mut self, ranks: &dyn Communicator, stage: u64, parts: Parts<'_>) -> Result<Option<Snapshot>> {
        let Some(Pending { mut stream, numbers, vectors, .. }) = self.pending.take_if(|it| it.stage == stage) else {
            return Ok(None);
        };
        let (mut numbers, mut block) = (vec![0.0; numbers], vec![0.0; BLOCK]);
        stream.with(|file| read_record(file, 1, &mut numbers));
        ranks.broadcast(&mut numbers);
        let vectors = Vec::from_iter((0..vectors).map(|index| {
            let mut vector = vectors::zeros(parts(&numbers, index, ranks.rank()).len());
            for (key, len, holders) in blocks(&numbers, index, ranks.size(), parts) {
                stream.with(|file| read_record(file, key, &mut block[..len]));
                for (holder, within, part) in holders {
                    match (ranks.rank(), holder) {
                        (0, 0) => vector[part].copy_from_slice(&block[within]),
                        (0, _) => ranks.send(holder, &block[within]),
                        (rank, _) if rank == holder => ranks.receive(0, &mut vector[part]),
                        _ => {}
                    }
                }
            }
            vector
        }));
        stream.agree(ranks).map_err(|why| self.refusal("resume from", &why))?;
        Ok(Some(Snapshot { numbers, vectors }))
    }

    pub fn save(
        &mut self,
        ranks: &dyn Communicator,
        stage: u64,
        numbers: &[f64],
        vectors: &[&[f64]],
        parts: Parts<'_>,
    ) -> Result<()> {
        if self.pending.is_some() {
            return Ok(());
        }
        let (mut stream, mut block) =
            (Stream((ranks.rank() == 0).then(|| File::create(self.draft()))), vec![0.0; BLOCK]);
        let header = [MAGIC, self.prints[0], self.prints[1], stage, numbers.len() as u64, vectors.len() as u64];
        stream.with(|file| write_record(file, 0, &header.map(f64::from_bits)));
        stream.with(|file| write_record(file, 1, numbers));
        for (index, vector) in vectors.iter().enumerate() {
            for (key, len, holders) in blocks(numbers, index, ranks.size(), parts) {
                for (holder, within, part) in holders {
                    match (ranks.rank(), holder) {
                        (0, 0) => block[within].copy_from_slice(&vector[part]),
                        (0, _) => ranks.receive(holder, &mut block[within]),
                        (rank, _) if rank == holder => ranks.send(0, &vector[part]),
                        _ => {}
                    }
                }
                stream.with(|file| write_record(file, key, &block[..len]));
            }
        }
        stream.with(|file| file.sync_all().and_then(|()| fs::rename(self.draft(), &self.options.path)));
        if matches!(stream.0, Some(Err(_))) {
            // The failure that matters is the first.
            let _ = fs::remove_file(self.draft());
        }
        self.saved = Instant::now();
        stream.agree(ranks).map_err(|why| self.refusal("write", &why))
    }
}
