//! Result files, which appear whole or not at all.

use crate::failure::{Failure, Result};
use crate::ranks;
use atomic_write_file::AtomicWriteFile;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// A file to write once the work is done. Only the first rank touches it.
pub struct Pending<'a>(&'a Path);

/// A pipe or a device, such as `/dev/null`, must be written to and never replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// The replacement for a file, or for the file that a link leads to.
fn replacement(path: &Path) -> io::Result<AtomicWriteFile> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    AtomicWriteFile::open(path.canonicalize().unwrap_or_else(|_| path.into()))
}

impl<'a> Pending<'a> {
    /// It is better to learn of a bad path now than after the work.
    pub fn check(path: &'a Path) -> Result<Self> {
        if ranks::is_first() && !is_stream(path) {
            replacement(path).and_then(AtomicWriteFile::discard).map_err(|error| unwritable(path, &error))?;
        }
        Ok(Pending(path))
    }

    pub fn write(self, bytes: &[u8]) -> Result<()> {
        let path = self.0;
        self.fill(|file| file.write_all(bytes).map_err(|error| unwritable(path, &error)))
    }

    /// The file appears if `write` succeeds.
    pub fn fill(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let refuse = |error| unwritable(self.0, &error);
        let write_to = |file: &mut dyn Write| {
            let mut file = BufWriter::new(file);
            write(&mut file).and_then(|()| file.flush().map_err(refuse))
        };
        if !ranks::is_first() {
            return Ok(());
        } else if is_stream(self.0) {
            return write_to(&mut File::create(self.0).map_err(refuse)?);
        }
        let mut file = replacement(self.0).map_err(refuse)?;
        write_to(&mut file).and_then(|()| file.commit().map_err(refuse))
    }
}

pub fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::Refused(format!("cannot write {}: {error}", path.display()))
}
