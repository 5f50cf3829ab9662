//! The lines of a file, in pieces of bounded size, since one line may hold a whole chromosome.

use crate::failure::{Failure, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// The most bytes that one piece gains.
pub const PIECE: usize = 1 << 16;

pub struct Lines {
    input: BufReader<Box<dyn Read>>,
    pub path: String,
    /// The number of the current line, from 1.
    pub number: u64,
    /// What has been read of the current line and not yet used.
    pub piece: Vec<u8>,
    /// Whether the piece reaches the end of its line.
    pub is_last_piece: bool,
    after_return: bool,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Lines> {
        let is_stdin = path == Path::new("-");
        let shown = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes: Box<dyn Read> = match is_stdin {
            true => Box::new(io::stdin().lock()),
            false => Box::new(File::open(path).map_err(|error| unreadable(&shown, &error))?),
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let input = BufReader::with_capacity(PIECE, Box::new(text) as Box<dyn Read>);
        Ok(Lines { input, path: shown, number: 0, piece: Vec::new(), is_last_piece: true, after_return: false })
    }

    pub fn fault(&self, message: impl Display) -> Failure {
        Failure::Refused(format!("{}:{}: {message}", self.path, self.number))
    }

    /// Drops the rest of the current line.
    pub fn skip_line(&mut self) -> Result<()> {
        while !self.is_last_piece {
            self.piece.clear();
            self.next_piece()?;
        }
        self.piece.clear();
        Ok(())
    }

    /// Moves to the first piece of the next line, if there is one. A line ends with LF, CRLF or CR.
    pub fn next_line(&mut self) -> Result<bool> {
        self.skip_line()?;
        if std::mem::take(&mut self.after_return) && self.peek()? == Some(b'\n') {
            self.input.consume(1);
        }
        if self.peek()?.is_none() {
            return Ok(false);
        }
        self.number += 1;
        self.next_piece().map(|()| true)
    }

    /// Replaces `line` with the whole of the next one, if there is one.
    pub fn next_whole_line(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        let found = self.next_line()?;
        while !self.is_last_piece {
            self.next_piece()?;
        }
        std::mem::swap(line, &mut self.piece);
        Ok(found)
    }

    fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.input.fill_buf().map_err(|error| unreadable(&self.path, &error))?.first().copied())
    }

    /// Adds more of the current line to the piece.
    pub fn next_piece(&mut self) -> Result<()> {
        let mut room = PIECE;
        self.is_last_piece = false;
        while room > 0 && !self.is_last_piece {
            let buffer = self.input.fill_buf().map_err(|error| unreadable(&self.path, &error))?;
            let buffer = &buffer[..buffer.len().min(room)];
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            self.piece.extend_from_slice(&buffer[..length]);
            self.is_last_piece = end.is_some() || buffer.is_empty();
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.input.consume(length + usize::from(end.is_some()));
            room -= length;
        }
        Ok(())
    }
}

fn unreadable(path: &str, error: &io::Error) -> Failure {
    Failure::Refused(format!("cannot read {path}: {error}"))
}
