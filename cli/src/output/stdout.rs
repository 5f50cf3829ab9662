//! Standard output, which may share a terminal with the line of progress, or belong to another rank.

use crate::failure::Result;
use crate::{progress, ranks};
use kronmark_runtime::network::Communicator;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::sync::Arc;

/// The bytes that a rank holds before it waits for its turn.
const HELD: usize = 1 << 24;

pub type Out = BufWriter<Stdout>;

pub enum Stdout {
    Own(StdoutLock<'static>),
    /// The first rank prints the same.
    Muted,
    /// It is kept, for another thread to print.
    Held(Vec<u8>),
    /// It goes to the first rank.
    Relayed(Arc<dyn Communicator>, Vec<u8>),
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Stdout::Own(stdout) => return progress::aside(|| stdout.write(bytes)),
            Stdout::Muted => {}
            Stdout::Held(held) => held.extend_from_slice(bytes),
            Stdout::Relayed(_, held) if held.len() < HELD => held.extend_from_slice(bytes),
            Stdout::Relayed(..) => return self.flush().and_then(|()| self.write(bytes)),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Stdout::Own(stdout) => stdout.flush()?,
            Stdout::Relayed(job, held) if !held.is_empty() => send(&**job, &std::mem::take(held)),
            _ => {}
        }
        Ok(())
    }
}

pub fn open() -> Out {
    BufWriter::with_capacity(1 << 16, if ranks::is_first() { Stdout::Own(io::stdout().lock()) } else { Stdout::Muted })
}

/// What `write` writes, which is likely to be about so many bytes.
pub(super) fn held(bytes: usize, write: impl FnOnce(&mut Out) -> io::Result<()>) -> io::Result<Vec<u8>> {
    let mut out = BufWriter::new(Stdout::Held(Vec::with_capacity(bytes)));
    write(&mut out)?;
    Ok(if let Stdout::Held(text) = out.into_inner()? { text } else { Vec::new() })
}

fn send(job: &dyn Communicator, bytes: &[u8]) {
    job.send(0, &[bytes.len() as f64]);
    job.send(0, &bytemuck::pod_collect_to_vec(bytes));
}

/// Prints what each rank writes, one rank after another.
pub fn in_turn(out: &mut Out, write: impl FnOnce(&mut Out) -> Result<()>) -> Result<()> {
    let Some(job) = ranks::job() else { return write(out) };
    if job.rank() > 0 {
        let mut relayed = BufWriter::new(Stdout::Relayed(job.clone(), Vec::new()));
        let written = write(&mut relayed).and_then(|()| Ok(relayed.flush()?));
        // After a failure the first rank is left waiting, so that it neither prints a gap nor ends well.
        _ = relayed.into_parts();
        return written.map(|()| job.send(0, &[0.0]));
    }
    write(out)?;
    for rank in 1..job.size() {
        let mut length = [0.0];
        while {
            job.receive(rank, &mut length);
            length[0] > 0.0
        } {
            let mut words = vec![0.0; (length[0] as usize).div_ceil(8)];
            job.receive(rank, &mut words);
            out.write_all(&bytemuck::cast_slice(&words)[..length[0] as usize])?;
        }
    }
    Ok(())
}
