//! Result files, which appear whole or not at all.

use crate::failure::{Failure, Result};
use crate::ranks;
use atomic_write_file::AtomicWriteFile;
use std::io::{self, Write};
use std::path::Path;

/// A file to write once the work is done. Only the first rank touches it.
pub struct Pending<'a>(&'a Path);

impl<'a> Pending<'a> {
    /// It is better to learn of a bad path now than after the work.
    pub fn check(path: &'a Path) -> Result<Self> {
        if ranks::is_first() {
            AtomicWriteFile::open(path).and_then(AtomicWriteFile::discard).map_err(|error| unwritable(path, &error))?;
        }
        Ok(Pending(path))
    }

    pub fn write(self, bytes: &[u8]) -> Result<()> {
        if !ranks::is_first() {
            return Ok(());
        }
        let write = |mut file: AtomicWriteFile| file.write_all(bytes).and_then(|()| file.commit());
        AtomicWriteFile::open(self.0).and_then(write).map_err(|error| unwritable(self.0, &error))
    }
}

pub fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::Refused(format!("cannot write {}: {error}", path.display()))
}
