//! Divides text or FASTA into sequences.

use super::alphabet::Alphabet;
use super::letters::{Letters, Style};
use super::lines::{Lines, PIECE};
use super::words::Words;
use super::{Code, Origin, Source};
use crate::arguments::{DataFile, Format, Split};
use crate::failure::{Failure, Result};
use kronmark_compiler::HmmModel;
use kronmark_runtime::Label;

pub struct Reader<S> {
    lines: Lines,
    alphabet: Alphabet<S>,
    letters: Letters<S>,
    words: Words,
    format: Format,
    split: Option<Split>,
    /// Whether the current line begins a sequence that has not been handed out.
    at_sequence: bool,
    by_letters: bool,
}

impl<S: Label> Reader<S> {
    /// Opens the data, which must hold at least one sequence.
    pub fn open(file: &DataFile, model: &HmmModel) -> Result<Reader<S>> {
        let alphabet = Alphabet::new(model, &file.missing)?;
        let mut lines = Lines::open(&file.data)?;
        if !next_filled_line(&mut lines, &alphabet)? {
            return Err(Failure::Refused(format!("{} holds no sequence", lines.path)));
        }
        let format = file.format.map_or_else(|| format_of(file, &lines, &alphabet), Ok)?;
        if format == Format::Fasta && header(&lines).is_none() {
            return Err(
                lines.fault("FASTA begins with a `>` line\nhelp: for one sequence a line, pass `--format text`")
            );
        }
        // Where a space is a signal, nothing else can be meant than reading each character.
        let spaced = alphabet.is_lettered && alphabet.find(b" ").is_some();
        let split = file.split.or(spaced.then_some(Split::Letters));
        let style = match (format, split) {
            (Format::Fasta, _) => Style::Fasta,
            (_, None) => Style::Unbroken,
            (_, Some(_)) if file.split.is_none() && alphabet.other.is_none() => Style::Strict,
            (_, Some(_)) => Style::Every,
        };
        let (letters, words) = (Letters::new(&alphabet, style), Words::new(&alphabet, split));
        Ok(Reader { lines, alphabet, letters, words, format, split, at_sequence: true, by_letters: true })
    }

    /// Moves to the next piece of the current sequence, if there is one.
    #[inline]
    fn advance(&mut self, used: usize) -> Result<bool> {
        if !self.lines.is_last_piece {
            return self.lines.next_piece(used).map(|()| true);
        } else if self.format == Format::Text || !self.lines.next_line()? {
            return Ok(false);
        }
        self.at_sequence = header(&self.lines).is_some();
        Ok(!self.at_sequence)
    }

    fn is_run_together(&self) -> bool {
        let line = self.lines.piece().trim_ascii();
        let is_there = |separator: &&str| memchr::memchr(separator.as_bytes()[0], line).is_some();
        let has_separator = self.alphabet.separators.iter().any(is_there);
        self.alphabet.is_lettered && !has_separator && self.alphabet.find(line).is_none()
    }
}

impl<S: Label> Source<Code<S>> for Reader<S> {
    fn path(&self) -> &str {
        &self.lines.path
    }

    fn next_sequence(&mut self) -> Result<Option<Origin>> {
        if !std::mem::take(&mut self.at_sequence) && !next_filled_line(&mut self.lines, &self.alphabet)? {
            return Ok(None);
        }
        let mut origin = Origin::at(self.lines.number, None);
        if self.format == Format::Fasta {
            let header = String::from_utf8_lossy(header(&self.lines).unwrap_or_default());
            origin.name = header.split_whitespace().next().map(str::to_owned);
            self.lines.skip_line()?;
        } else {
            self.words.begin_line();
            self.by_letters = self.split.map_or_else(|| self.is_run_together(), |split| split == Split::Letters);
        }
        Ok(Some(origin))
    }

    fn read(&mut self, into: &mut Vec<Code<S>>) -> Result<bool> {
        let enough = into.len() + PIECE;
        while into.len() < enough {
            let (piece, is_last_piece) = (self.lines.piece(), self.lines.is_last_piece);
            let used = match self.by_letters {
                true => self.letters.read(&self.alphabet, piece, is_last_piece, into),
                false => self.words.read(&self.alphabet, piece, is_last_piece, into),
            };
            let used = used.map_err(|message| self.lines.fault(message))?;
            if !self.advance(used)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Counts bytes, without looking at them.
    fn skip(&mut self) -> Result<u64> {
        let mut bytes = self.lines.piece().len() as u64;
        while self.advance(self.lines.piece().len())? {
            bytes += self.lines.piece().len() as u64;
        }
        Ok(bytes)
    }
}

/// What follows the `>`, if the current line is a FASTA header.
fn header(lines: &Lines) -> Option<&[u8]> {
    lines.piece().trim_ascii_start().strip_prefix(b">")
}

/// Moves to the next line that has more than separators, if there is one.
fn next_filled_line<S: Label>(lines: &mut Lines, alphabet: &Alphabet<S>) -> Result<bool> {
    let is_blank =
        |&byte: &u8| (byte.is_ascii_whitespace() || alphabet.is_separator(byte)) && alphabet.find(&[byte]).is_none();
    while lines.next_line()? {
        if !lines.is_last_piece || !lines.piece().iter().all(is_blank) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn format_of<S: Label>(file: &DataFile, lines: &Lines, alphabet: &Alphabet<S>) -> Result<Format> {
    let first_word =
        lines.piece().trim_ascii_start().split(|&byte| alphabet.is_separator(byte)).next().unwrap_or_default();
    match &*file.extension() {
        "fa" | "fasta" | "fna" | "faa" | "ffn" | "frn" | "fas" => Ok(Format::Fasta),
        _ if header(lines).is_none() || alphabet.find(b">").is_some() || alphabet.find(first_word).is_some() => {
            Ok(Format::Text)
        }
        _ if alphabet.other.is_none() => Ok(Format::Fasta),
        _ => Err(lines
            .fault("`>` could begin a FASTA record or be a signal\nhelp: pass `--format fasta` or `--format text`")),
    }
}
