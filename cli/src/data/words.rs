//! Reads signals that have separators between them.

use super::Code;
use super::alphabet::{Alphabet, as_text, excerpt};
use super::lines::PIECE;
use super::marks;
use super::signal::append_gaps;
use crate::arguments::Split;
use kronmark_runtime::Label;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Part,
    Space,
    Tab,
    /// Ends a cell, which may be empty.
    Comma,
}

pub struct Words {
    roles: [Role; 256],
    /// The bytes that are no part of a word, and their places in the current piece.
    marks: [u8; 4],
    places: Vec<u32>,
    /// Whether the user left the splitting to be worked out.
    is_automatic: bool,
    /// What has passed since the last word of this line.
    commas: usize,
    tabs: usize,
    at_line_start: bool,
}

impl Words {
    pub fn new<S: Label>(alphabet: &Alphabet<S>, split: Option<Split>) -> Words {
        // With an `other` signal, a comma could as well be part of an unknown word, unless names have spaces.
        let commas_are_safe = alphabet.other.is_none() || !alphabet.is_separator(b' ');
        let roles: [_; 256] = std::array::from_fn(|byte| match (byte as u8, split) {
            (b' ' | b'\t', Some(Split::Spaces)) => Role::Space,
            (b',', Some(Split::Commas)) => Role::Comma,
            (byte, None) if alphabet.is_separator(byte) => match byte {
                b' ' => Role::Space,
                b'\t' => Role::Tab,
                _ if commas_are_safe => Role::Comma,
                _ => Role::Part,
            },
            _ => Role::Part,
        });
        // No line has a line break in it.
        let marks = b" \t,;".map(|byte| if roles[usize::from(byte)] == Role::Part { b'\n' } else { byte });
        Words {
            roles,
            marks,
            places: Vec::new(),
            is_automatic: split.is_none(),
            commas: 0,
            tabs: 0,
            at_line_start: true,
        }
    }

    pub fn begin_line(&mut self) {
        (self.commas, self.tabs, self.at_line_start) = (0, 0, true);
    }

    /// Appends the observations in a piece of a line, and gives the number of bytes used.
    pub fn read<S: Label>(
        &mut self,
        alphabet: &Alphabet<S>,
        piece: &[u8],
        is_last: bool,
        into: &mut Vec<Code<S>>,
    ) -> Result<usize, String> {
        let (mut start, mut places) = (0, std::mem::take(&mut self.places));
        marks::find(piece, 0, self.marks, &mut places);
        for at in places.iter().map(|&place| place as usize) {
            let is_ordinary = self.commas <= 1 && self.tabs <= 1 && !self.at_line_start;
            match alphabet.find_short(piece, start..at).filter(|_| is_ordinary) {
                Some(observation) => {
                    into.push(observation);
                    (self.commas, self.tabs) = (0, 0);
                }
                None => self.word(alphabet, &piece[start..at], into)?,
            }
            let role = self.roles[usize::from(piece[at])];
            self.commas += usize::from(role == Role::Comma);
            self.tabs += usize::from(role == Role::Tab);
            start = at + 1;
        }
        self.places = places;
        if is_last {
            self.word(alphabet, &piece[start..], into)?;
        } else if piece.len() - start > PIECE {
            return Err(format!("a word is longer than {PIECE} bytes"));
        }
        Ok(if is_last { piece.len() } else { start })
    }

    fn word<S: Label>(&mut self, alphabet: &Alphabet<S>, word: &[u8], into: &mut Vec<Code<S>>) -> Result<(), String> {
        if word.is_empty() {
            return Ok(());
        }
        let observation = match alphabet.find(word) {
            Some(observation) => observation,
            None if word.trim_ascii().is_empty() => return Ok(()),
            None => alphabet.find(word.trim_ascii()).map_or_else(|| self.unknown(alphabet, word.trim_ascii()), Ok)?,
        };
        if self.tabs > 1 && self.commas == 0 && !self.at_line_start {
            return Err(
                "two tabs in a row could be an empty cell\nhelp: write `?` for a gap, or pass `--split spaces`".into(),
            );
        }
        // An empty cell is a gap. Those that end a line are only a spreadsheet's padding, and never get here.
        let gaps = self.commas.saturating_sub(usize::from(!self.at_line_start));
        append_gaps(into, gaps)?;
        into.push(observation.into());
        (self.commas, self.tabs, self.at_line_start) = (0, 0, false);
        Ok(())
    }

    fn unknown<S: Label>(&self, alphabet: &Alphabet<S>, word: &[u8]) -> Result<Option<S>, String> {
        let text = as_text(word)?;
        let is_known = |letter| alphabet.other.is_some() || alphabet.find_letter(letter).is_some();
        if self.is_automatic && alphabet.is_lettered && text.chars().nth(1).is_some() && text.chars().all(is_known) {
            let words =
                if alphabet.other.is_some() { ", or `--split spaces` or `--split commas` for words" } else { "" };
            let help = format!("pass `--split letters` to read every character as a signal{words}");
            return Err(format!("{} could be one unknown signal or several run together\nhelp: {help}", excerpt(text)));
        }
        let has_doubt = |&byte: &u8| byte == b' ' || alphabet.is_separator(byte);
        if self.is_automatic && alphabet.other.is_some() && word.iter().any(has_doubt) {
            let help = "pass `--split spaces` or `--split commas`";
            return Err(format!("{} could be one unknown signal or hold a separator\nhelp: {help}", excerpt(text)));
        }
        alphabet.outside(word)
    }
}
