//! How a model's signals are spelled in data.

use super::Code;
use super::table::Cells;
use crate::failure::{Failure, Result};
use kronmark_compiler::{HmmModel, Set, nearest};
use kronmark_runtime::Label;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What may stand between signals, in order of preference.
const SEPARATORS: [&str; 4] = [" ", ",", "\t", ";"];

pub const NOT_TEXT: &str = "this is not UTF-8 text\nhelp: save the data as UTF-8, plain or gzipped";

pub struct Alphabet<S> {
    /// The observation that each spelling stands for, which is `None` for a missing one.
    spellings: FxHashMap<Box<[u8]>, Option<S>>,
    /// Most of the short spellings, each packed in a number, at its slot.
    short: Vec<(u64, Code<S>)>,
    names: Vec<String>,
    pub other: Option<S>,
    /// Whether every signal, apart from the `other` one, is a single character.
    pub is_lettered: bool,
    /// The separators that are part of no signal's name.
    pub separators: Vec<&'static str>,
}

/// A word of 1 to 7 bytes, and its length, as one number. Eight bytes must be there to read.
#[inline(always)]
fn packed(text: &[u8], word: Range<usize>) -> Option<u64> {
    let bytes = text[word.start..].first_chunk().filter(|_| (1..8).contains(&word.len()))?;
    Some(u64::from_le_bytes(*bytes) << (64 - 8 * word.len()) | word.len() as u64)
}

/// There is a power of two of slots.
#[inline(always)]
fn slot(key: u64, slots: usize) -> usize {
    ((key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize & (slots - 1)
}

impl<S: Label> Alphabet<S> {
    pub fn new(model: &HmmModel, missing: &[String]) -> Result<Alphabet<S>> {
        Alphabet::of(&model.signals, model.other, missing)
    }

    pub fn of(signals: &Set, other: Option<usize>, missing: &[String]) -> Result<Alphabet<S>> {
        let names: Vec<_> = signals.names().collect();
        let mut spellings: FxHashMap<Box<[u8]>, _> =
            (0..).zip(&names).map(|(index, name)| (name.as_bytes().into(), Some(S::from_number(index)))).collect();
        for token in missing {
            if let Some(Some(_)) = spellings.insert(token.as_bytes().into(), None) {
                return Err(Failure::Misuse(format!("`--missing {token}` names one of the model's signals")));
            }
        }
        spellings.entry(b"?"[..].into()).or_insert(None);
        let is_lettered = names.iter().enumerate().all(|(at, name)| name.chars().count() == 1 || other == Some(at));
        let is_free = |separator: &&str| !names.iter().chain(missing).any(|name| name.contains(separator));
        let separators = SEPARATORS.into_iter().filter(is_free).collect();
        let other = other.map(|other| S::from_number(other as u64));
        let mut short = vec![(0, Code::default()); (16 * spellings.len()).next_power_of_two().min(1 << 16)];
        for (spelling, &observation) in &spellings {
            if let Some(key) = packed(&[&spelling[..], &[0; 8]].concat(), 0..spelling.len()) {
                let slot = slot(key, short.len());
                short[slot] = (key, observation.into());
            }
        }
        Ok(Alphabet { short, spellings, names, other, is_lettered, separators })
    }

    /// The observation with exactly this spelling.
    pub fn find(&self, spelling: &[u8]) -> Option<Option<S>> {
        self.spellings.get(spelling).copied()
    }

    /// The same for most short words of a text, with no branch on their length.
    #[inline(always)]
    pub fn find_short(&self, text: &[u8], word: Range<usize>) -> Option<Code<S>> {
        let key = packed(text, word)?;
        let (known, observation) = self.short[slot(key, self.short.len())];
        (known == key).then_some(observation)
    }

    pub fn find_letter(&self, letter: char) -> Option<Option<S>> {
        self.find(letter.encode_utf8(&mut [0; 4]).as_bytes())
    }

    pub fn is_separator(&self, byte: u8) -> bool {
        self.separators.iter().any(|separator| separator.as_bytes() == [byte])
    }

    /// The `other` signal for a spelling outside the alphabet, or a gap for `NA`, or else the complaint.
    pub fn outside(&self, spelling: &[u8]) -> Result<Option<S>, String> {
        let text = as_text(spelling)?;
        if self.other.is_some() {
            return Ok(self.other);
        } else if is_not_available(spelling) && !self.names.iter().any(|name| name.eq_ignore_ascii_case(text)) {
            return Ok(None);
        }
        let help = match nearest(text, self.names.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None if text.contains(' ') && !self.is_separator(b' ') => {
                "a signal's name has a space, so put commas or tabs between signals".into()
            }
            None => {
                let some: Vec<_> = self.names.iter().take(12).map(|name| excerpt(name)).collect();
                let more = if self.names.len() > some.len() { " …" } else { "" };
                format!("the signals are {}{more}; `--missing` names a token for a gap", some.join(" "))
            }
        };
        Err(format!("unknown signal {}\nhelp: {help}", excerpt(text)))
    }
}

impl<S: Label> Cells for Alphabet<S> {
    type Value = S;

    fn is_value(&self, text: &str) -> bool {
        self.find(text.as_bytes()).is_some()
    }

    fn takes_anything(&self) -> bool {
        self.other.is_some()
    }

    #[inline]
    fn read(&self, _: usize, text: &[u8]) -> Result<Option<S>, String> {
        self.find(text).or(text.is_empty().then_some(None)).map_or_else(|| self.outside(text), Ok)
    }
}

/// How R and spreadsheets spell a missing value.
pub fn is_not_available(text: &[u8]) -> bool {
    ["NA", "N/A", "#N/A", "<NA>"].iter().any(|spelling| text.eq_ignore_ascii_case(spelling.as_bytes()))
}

/// Refuses what is not text, which must not pass for a run of `other` signals.
pub fn as_text(bytes: &[u8]) -> Result<&str, String> {
    let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| NOT_TEXT.to_owned())
}

/// The beginning of some data, in backticks, with anything invisible spelled out.
pub fn excerpt(text: &str) -> String {
    let spell =
        |letter: char| if letter.is_ascii_graphic() { letter.into() } else { letter.escape_debug().to_string() };
    let shown: String = text.chars().take(40).map(spell).collect();
    format!("`{shown}{}`", if text.chars().nth(40).is_some() { "…" } else { "" })
}
