//! The lines of a file, in pieces of bounded size, since one line may hold a whole chromosome.

use super::input::{self, Input};
use crate::failure::{Failure, Result};
use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::path::Path;

/// The most bytes that one piece gains.
pub const PIECE: usize = 1 << 16;

pub struct Lines {
    input: Input,
    pub path: String,
    /// The number of the current line, from 1.
    pub number: u64,
    /// Whether the piece reaches the end of its line.
    pub is_last_piece: bool,
    buffer: Vec<u8>,
    /// How much of the buffer has been read into.
    filled: usize,
    piece: Range<usize>,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Lines> {
        let shown = if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() };
        Ok(Lines::new(input::open(path).map_err(|error| unreadable(&shown, &error))?, shown))
    }

    fn new(input: Input, path: String) -> Lines {
        Lines { input, path, number: 0, is_last_piece: true, buffer: vec![0; 4 * PIECE], filled: 0, piece: 0..0 }
    }

    /// The first lines of a file of which none has been read, to look at beforehand.
    pub fn head(&mut self) -> Result<Lines> {
        while self.filled < 3 * PIECE && self.read_more()? {}
        let mut head = &self.buffer[..self.filled.min(3 * PIECE)];
        if let Some(end) = memchr::memrchr2(b'\n', b'\r', head).filter(|_| head.len() == 3 * PIECE) {
            head = &head[..end];
        }
        if head.contains(&0) {
            return Err(Failure::Refused(format!("{}: {}", self.path, super::alphabet::NOT_TEXT)));
        }
        Ok(Lines::new(Box::new(Cursor::new(head.to_vec())), self.path.clone()))
    }

    pub fn fault(&self, message: impl Display) -> Failure {
        Failure::Refused(format!("{}:{}: {message}", self.path, self.number))
    }

    /// What has been read of the current line and not yet used.
    #[inline]
    pub fn piece(&self) -> &[u8] {
        &self.buffer[self.piece.clone()]
    }

    /// Drops the rest of the current line.
    #[inline]
    pub fn skip_line(&mut self) -> Result<()> {
        while !self.is_last_piece {
            self.next_piece(self.piece.len())?;
        }
        self.piece.start = self.piece.end;
        Ok(())
    }

    /// Where the next line starts in the buffer.
    #[inline]
    fn next_start(&mut self) -> Result<usize> {
        self.skip_line()?;
        while self.filled < self.piece.end + 3 && self.read_more()? {}
        Ok(match self.buffer[self.piece.end..self.filled] {
            [b'\r', b'\n', ..] if self.number > 0 => self.piece.end + 2,
            [_, ..] if self.number > 0 => self.piece.end + 1,
            _ => self.piece.end,
        })
    }

    /// The text after the current line: about so many bytes of it, unless the file ends first.
    pub fn ahead(&mut self, bytes: usize) -> Result<&[u8]> {
        self.skip_line()?;
        while self.filled < self.piece.end + bytes && self.read_more()? {}
        let start = self.next_start()?;
        Ok(&self.buffer[start..self.filled])
    }

    /// Moves to the end of a line with this number, which is so many bytes into what was [`ahead`](Self::ahead).
    pub fn pass(&mut self, bytes: usize, number: u64) -> Result<()> {
        let end = self.next_start()? + bytes;
        (self.piece, self.number) = (end..end, number);
        Ok(())
    }

    /// Moves to the first piece of the next line, if there is one. A line ends with LF, CRLF or CR.
    #[inline]
    pub fn next_line(&mut self) -> Result<bool> {
        self.piece.end = self.next_start()?;
        self.piece.start = self.piece.end;
        if self.piece.end == self.filled {
            return Ok(false);
        }
        self.number += 1;
        self.next_piece(0).map(|()| true)
    }

    /// Drops the bytes that have been used from the piece, and adds more of the current line.
    #[inline]
    pub fn next_piece(&mut self, used: usize) -> Result<()> {
        self.piece.start += used;
        let mut room = PIECE;
        loop {
            let unseen = &self.buffer[self.piece.end..self.filled.min(self.piece.end + room)];
            let end = memchr::memchr2(b'\n', b'\r', unseen);
            self.piece.end += end.unwrap_or(unseen.len());
            room -= unseen.len();
            self.is_last_piece = end.is_some() || (room > 0 && !self.read_more()?);
            if self.is_last_piece || room == 0 {
                return Ok(());
            }
        }
    }

    /// Adds to the buffer, unless the file is at its end. What comes before the piece is dropped.
    #[cold]
    fn read_more(&mut self) -> Result<bool> {
        if self.piece.start > 0 {
            self.buffer.copy_within(self.piece.start..self.filled, 0);
            (self.filled, self.piece) = (self.filled - self.piece.start, 0..self.piece.len());
        }
        self.buffer.resize(self.buffer.len().max(self.filled + PIECE), 0);
        let count = self.input.read(&mut self.buffer[self.filled..]).map_err(|error| unreadable(&self.path, &error))?;
        if count == 0 {
            self.input = Box::new(io::empty());
        }
        self.filled += count;
        Ok(count > 0)
    }
}

fn unreadable(path: &str, error: &io::Error) -> Failure {
    let is_damaged = matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput);
    let help = if is_damaged { "\nhelp: the compressed file is damaged or cut short" } else { "" };
    Failure::Refused(format!("cannot read {path}: {error}{help}"))
}
