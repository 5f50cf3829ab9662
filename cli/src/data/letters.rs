//! Reads signals that are run together, one to a character.

use super::Code;
use super::alphabet::{Alphabet, as_text};
use kronmark_runtime::Label;

/// What to do with characters that are not signals.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Either case will do, `N` is a gap, and spaces mean nothing.
    Fasta,
    /// The line did not seem to have separators, so one is an error, except for spaces at its ends.
    Unbroken,
    /// A separator is like any other character.
    Strict,
    /// A separator is the `other` signal if there is one, and is otherwise skipped.
    Every,
}

pub struct Letters<S> {
    style: Style,
    observations: [Code<S>; 256],
    /// Whether a byte has no entry in `observations`.
    is_special: [bool; 256],
}

impl<S: Label> Letters<S> {
    pub fn new(alphabet: &Alphabet<S>, style: Style) -> Letters<S> {
        let find = |byte: u8| alphabet.find(&[byte]);
        let found: [_; 256] = std::array::from_fn(|byte| match byte as u8 {
            byte if style == Style::Fasta => {
                let any_case = [byte, byte.to_ascii_uppercase(), byte.to_ascii_lowercase()].into_iter().find_map(find);
                any_case.or(byte.eq_ignore_ascii_case(&b'N').then_some(None))
            }
            byte => find(byte),
        });
        Letters {
            style,
            observations: found.map(|found| found.flatten().into()),
            is_special: found.map(|found| found.is_none()),
        }
    }

    /// Appends the observations in a piece of a line, and gives the number of bytes used.
    pub fn read(
        &self,
        alphabet: &Alphabet<S>,
        piece: &[u8],
        is_last: bool,
        into: &mut Vec<Code<S>>,
    ) -> Result<usize, String> {
        let (before, mut any_special) = (into.len(), false);
        into.extend(piece.iter().map(|&byte| {
            any_special |= self.is_special[usize::from(byte)];
            self.observations[usize::from(byte)]
        }));
        if !any_special {
            return Ok(piece.len());
        }
        into.truncate(before);
        // The last character may be cut in two, so it waits for the next piece.
        let is_start = |byte: &u8| byte & 0xc0 != 0x80;
        let used = if is_last { piece.len() } else { piece.iter().rposition(is_start).unwrap_or(piece.len()) };
        let text = as_text(&piece[..used])?;
        let is_padding = |letter: char| {
            self.style == Style::Unbroken && matches!(letter, ' ' | '\t') && alphabet.is_separator(letter as u8)
        };
        for letter in text.trim_matches(is_padding).chars() {
            match letter {
                '\0'..='\x7f' if !self.is_special[letter as usize] => into.push(self.observations[letter as usize]),
                _ => into.extend(self.special(alphabet, letter)?.map(Code::from)),
            }
        }
        Ok(used)
    }

    fn special(&self, alphabet: &Alphabet<S>, letter: char) -> Result<Option<Option<S>>, String> {
        let is_separator = letter.is_ascii() && alphabet.is_separator(letter as u8);
        match (alphabet.find_letter(letter), self.style) {
            (Some(observation), _) => Ok(Some(observation)),
            (None, Style::Fasta) if letter.is_ascii_whitespace() => Ok(None),
            (None, Style::Fasta) if letter == '>' => Err("a `>` begins a record only at the start of a line".into()),
            (None, Style::Every) if is_separator && alphabet.other.is_none() => Ok(None),
            (None, Style::Unbroken) if is_separator => {
                Err(format!("{letter:?} follows signals that are run together\nhelp: pass `--split letters`"))
            }
            (None, _) => alphabet.outside(letter.encode_utf8(&mut [0; 4]).as_bytes()).map(Some),
        }
    }
}
