//! Takes the ordinary rows of a table a block at a time, over threads. Any other row is left to be read by itself.

use super::layout::Layout;
use super::marks;
use super::rows::{Rows, trim};
use crate::failure::Result;
use crate::ranks;
use std::ops::Range;

/// The bytes that one thread takes of a block, and how many of those it scans at a time.
const SHARE: usize = 1 << 20;
const SCAN: usize = 1 << 14;

/// The rows that are read singly after an odd one, since the other threads' work is lost there.
const PAUSE: u64 = 1 << 15;

/// A row with the header's number of cells, and no quotes but those around a plain cell.
pub struct Row<'a, 'e> {
    text: &'a [u8],
    start: usize,
    ends: &'e [u32],
}

impl<'a> Row<'a, '_> {
    #[inline(always)]
    pub fn begins_with_digit(&self) -> bool {
        self.text[self.start].is_ascii_digit()
    }

    #[inline(always)]
    pub fn cell(&self, column: usize) -> &'a [u8] {
        let start = column.checked_sub(1).map_or(self.start, |before| self.ends[before] as usize + 1);
        trim(&self.text[start..self.ends[column] as usize])
    }
}

/// What one thread made of its part of a block.
pub struct Part<T> {
    values: Vec<T>,
    /// The group of each run of rows, as a place in `keys`, and where the run begins among the values.
    runs: Vec<(Range<usize>, usize)>,
    keys: Vec<u8>,
    /// Where the last row that was taken ends, before its line break; and whether that is the part's last row.
    end: usize,
    is_whole: bool,
}

/// Drops the places of the quotes that enclose a whole cell with no delimiter, quote or line break in it.
fn drop_plain_quotes(text: &[u8], delimiter: u8, places: &mut Vec<u32>) {
    let divides = |at: Option<usize>| {
        at.and_then(|at| text.get(at)).is_none_or(|&byte| [delimiter, b'\n', b'\r'].contains(&byte))
    };
    let (mut kept, mut at) = (0, 0);
    while at < places.len() {
        let (open, close) = (places[at] as usize, places.get(at + 1).map(|&close| close as usize));
        if text[open] == b'"'
            && close.is_some_and(|close| text[close] == b'"' && divides(Some(close + 1)))
            && divides(open.checked_sub(1))
        {
            at += 2;
        } else {
            (places[kept], kept, at) = (places[at], kept + 1, at + 1);
        }
    }
    places.truncate(kept);
}

/// Keys are short, and a call to compare them would take longer.
#[inline(always)]
fn is_same(key: &[u8], other: &[u8]) -> bool {
    key.len() == other.len() && key.iter().zip(other).all(|(a, b)| a == b)
}

impl<T> Part<T> {
    fn parse(&mut self, text: &[u8], layout: &Layout, read: &impl Fn(&Row) -> Option<T>) {
        let (width, mut start, mut places, mut last_key) = (layout.names.len(), 0, Vec::new(), &b"\n"[..]);
        let is_crlf = memchr::memchr(b'\n', text).is_some_and(|end| text[..end].ends_with(b"\r"));
        let stride = width + usize::from(is_crlf);
        self.values.clear();
        self.runs.clear();
        self.runs.extend(layout.group.is_none().then_some((0..0, 0)));
        self.keys.clear();
        self.is_whole = false;
        while start < text.len() {
            let goal = text.len().min(start + SCAN) - 1;
            let piece_end = memchr::memchr(b'\n', &text[goal..]).map_or(text.len(), |more| goal + more + 1);
            marks::find(&text[start..piece_end], start, [layout.delimiter, b'\n', b'\r', b'"'], &mut places);
            if memchr::memchr(b'"', &text[start..piece_end]).is_some() {
                drop_plain_quotes(text, layout.delimiter, &mut places);
            }
            for ends in places.chunks_exact(stride) {
                let (end, next) = (ends[width - 1] as usize, ends[stride - 1] as usize + 1);
                let is_regular = ends[..width - 1].iter().all(|&at| text[at as usize] == layout.delimiter)
                    && if is_crlf { text[end..next] == *b"\r\n" } else { text[end] == b'\n' };
                let row = Row { text, start, ends };
                let Some(value) = is_regular.then(|| read(&row)).flatten() else { return };
                if let Some(key) = layout.group.map(|column| row.cell(column)).filter(|&key| !is_same(key, last_key)) {
                    self.runs.push((self.keys.len()..self.keys.len() + key.len(), self.values.len()));
                    self.keys.extend_from_slice(key);
                    last_key = key;
                }
                self.values.push(value);
                (self.end, start) = (end, next);
            }
            if start < piece_end {
                return;
            }
        }
        self.is_whole = true;
    }
}

pub struct Blocks<T> {
    parts: Vec<Part<T>>,
    /// The line before which no block is tried.
    paused: u64,
}

impl<T: Send> Blocks<T> {
    pub fn new() -> Blocks<T> {
        let part = |_| Part { values: Vec::new(), runs: Vec::new(), keys: Vec::new(), end: 0, is_whole: false };
        Blocks { parts: (0..ranks::threads()).map(part).collect(), paused: 0 }
    }

    /// Takes the rows after the current one up to any that `read` declines, and says whether there were any. `take` gets
    /// each run of one group's rows, with its first line.
    pub fn take(
        &mut self,
        rows: &mut Rows,
        layout: &Layout,
        read: impl Fn(&Row) -> Option<T> + Sync,
        mut take: impl FnMut(&[u8], u64, &[T]),
    ) -> Result<bool> {
        let first = rows.lines.number;
        if first < self.paused {
            return Ok(false);
        }
        let (text, mut cuts) = (rows.lines.ahead(SHARE * self.parts.len())?, vec![0]);
        for share in 1..=self.parts.len() {
            cuts.push(memchr::memrchr(b'\n', &text[..text.len().min(share * SHARE)]).map_or(0, |end| end + 1));
        }
        std::thread::scope(|scope| {
            let read = &read;
            for (part, cut) in self.parts.iter_mut().zip(cuts.windows(2)).rev() {
                let mut parse = move || part.parse(&text[cut[0]..cut[1]], layout, read);
                if cut[0] == 0 || cut[0] == cut[1] { parse() } else { drop(scope.spawn(parse)) }
            }
        });
        let (mut line, mut end) = (first, 0);
        for (part, cut) in self.parts.iter_mut().zip(cuts) {
            end = if part.values.is_empty() { end } else { cut + part.end };
            let ends = part.runs.iter().skip(1).map(|run| run.1).chain([part.values.len()]);
            for ((key, start), end) in part.runs.iter().zip(ends).filter(|(run, end)| run.1 < *end) {
                take(&part.keys[key.clone()], line + 1, &part.values[*start..end]);
                line += (end - start) as u64;
            }
            if !part.is_whole {
                self.paused = line + PAUSE;
                break;
            }
        }
        if line == first {
            self.paused = line + PAUSE;
            return Ok(false);
        }
        rows.line = line;
        rows.lines.pass(end, line).map(|()| true)
    }
}
