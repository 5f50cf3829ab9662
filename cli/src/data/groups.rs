//! The sequences of a table that have begun. Their rows may interleave, so later ones are held until their turn.

use super::Origin;
use super::layout::Layout;
use super::plain::Blocks;
use super::rows::Rows;
use crate::failure::Result;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

pub struct Group<S> {
    pub origin: Origin,
    /// What has been read and not handed out.
    pub held: Vec<S>,
    /// How many steps have been read.
    pub steps: usize,
    /// No row of it is after this line.
    pub last_line: u64,
    key: Box<[u8]>,
}

pub struct Groups<S> {
    /// The first is the one that is being handed out.
    pub open: VecDeque<Group<S>>,
    /// How many came before that.
    closed: usize,
    numbers: FxHashMap<Box<[u8]>, usize>,
    /// The place in `open` of the last row's group.
    latest: usize,
    /// By the hash of a name. Names that share one only wait longer.
    last_lines: FxHashMap<u64, u64>,
    hasher: RandomState,
}

impl<S> Groups<S> {
    pub fn new() -> Groups<S> {
        let (open, numbers, last_lines, hasher) = Default::default();
        Groups { open, closed: 0, numbers, latest: 0, last_lines, hasher }
    }

    /// The place in `open` of the group with this name, which begins on this line if it is new.
    #[inline]
    pub fn find(&mut self, key: &[u8], line: u64) -> usize {
        if self.open.get(self.latest).is_none_or(|group| group.key.len() != key.len() || !group.key.iter().eq(key)) {
            self.latest = self.numbers.get(key).copied().unwrap_or_else(|| self.begin(key, line)) - self.closed;
        }
        self.latest
    }

    fn begin(&mut self, key: &[u8], line: u64) -> usize {
        let number = self.closed + self.open.len();
        let origin = Origin::at(line, (!key.is_empty()).then(|| String::from_utf8_lossy(key).into()));
        let last_line = self.last_line(key);
        self.open.push_back(Group { origin, held: Vec::new(), steps: 0, last_line, key: key.into() });
        self.numbers.insert(key.into(), number);
        number
    }

    pub fn close_first(&mut self) -> Option<Origin> {
        let group = self.open.pop_front()?;
        self.numbers.remove(&group.key);
        self.closed += 1;
        Some(group.origin)
    }

    fn last_line(&self, key: &[u8]) -> u64 {
        self.last_lines.get(&self.hasher.hash_one(key)).copied().unwrap_or(u64::MAX)
    }

    /// Reads a second copy of the table to learn where each group ends, so that it can be let go there.
    pub fn look_ahead(&mut self, mut rows: Rows, layout: &Layout, column: usize) -> Result<()> {
        let mut blocks = Blocks::new();
        let mut note = |key: &[u8], line| _ = self.last_lines.insert(self.hasher.hash_one(key), line);
        loop {
            if blocks.take(&mut rows, layout, |_| Some(()), |key, line, run| note(key, line + run.len() as u64 - 1))? {
                continue;
            } else if !rows.advance()? {
                break;
            } else if column < rows.width() {
                note(rows.cell(column), rows.line);
            }
        }
        for at in 0..self.open.len() {
            self.open[at].last_line = self.last_line(&self.open[at].key);
        }
        Ok(())
    }
}
