//! Draws a member of a row in constant time, by Walker's alias method.

use crate::model::Row;
use alloc::vec::Vec;
use rand_core::Rng;

/// Stands for all the members that a row does not list.
const UNLISTED: u32 = u32::MAX;

/// One of some equally likely columns. It goes to `alias` from `threshold` / 2^64 up, and otherwise to `member`.
#[derive(Clone, Copy, Debug)]
struct Column {
    threshold: u64,
    member: u32,
    alias: u32,
}

/// A row that is ready to draw from.
#[derive(Debug)]
pub(super) struct Lottery {
    columns: Vec<Column>,
    /// The members that the row lists, and how many it does not, if those can be drawn.
    listed: Vec<u32>,
    unlisted: usize,
}

impl Lottery {
    pub fn new(row: &Row, len: usize) -> Self {
        // Unless the rest are many, giving each a column spares a second draw.
        if row.fill == 0.0 || len <= 8 + 2 * row.entries.len() {
            return Lottery { columns: columns(row.positive(len).collect()), listed: Vec::new(), unlisted: 0 };
        }
        let (listed, unlisted) = (row.entries.iter().map(|entry| entry.0).collect(), len - row.entries.len());
        let entries = row.entries.iter().copied().filter(|entry| entry.1 > 0.0);
        Lottery {
            columns: columns(entries.chain([(UNLISTED, row.fill * unlisted as f64)]).collect()),
            listed,
            unlisted,
        }
    }

    #[inline(always)]
    pub fn draw(&self, rng: &mut impl Rng) -> u32 {
        let (place, rest) = scale(rng.next_u64(), self.columns.len());
        let Column { threshold, member, alias } = self.columns[place];
        match core::hint::select_unpredictable(rest < threshold, member, alias) {
            UNLISTED => self.unlisted(scale(rng.next_u64(), self.unlisted).0),
            member => member,
        }
    }

    /// The unlisted member of a rank lies past every listed one that has no more than that many of them before it.
    fn unlisted(&self, rank: usize) -> u32 {
        let (mut low, mut high) = (0, self.listed.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.listed[middle] as usize - middle <= rank { low = middle + 1 } else { high = middle }
        }
        (rank + low) as u32
    }
}

/// Turns random bits into an index below `len`, and bits that are left over.
#[inline(always)]
fn scale(bits: u64, len: usize) -> (usize, u64) {
    let product = u128::from(bits) * len as u128;
    ((product >> 64) as usize, product as u64)
}

/// Tops up each member that has less than a column's share from one that has more.
fn columns(mut entries: Vec<(u32, f64)>) -> Vec<Column> {
    let unit = entries.iter().map(|entry| entry.1).sum::<f64>() / entries.len() as f64;
    entries.iter_mut().for_each(|entry| entry.1 /= unit);
    let (mut short, mut ample): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.1 < 1.0);
    let mut columns = Vec::with_capacity(short.len() + ample.len());
    while let Some((member, share)) = short.pop().or_else(|| ample.pop()) {
        // Rounding can leave a member with nearly a whole column, and nobody to fill it.
        let giver = if share < 1.0 { ample.pop() } else { None };
        let threshold = (share * u64::MAX as f64) as u64;
        columns.push(Column { threshold, member, alias: giver.map_or(member, |giver| giver.0) });
        if let Some((giver, had)) = giver {
            let left = (had + share) - 1.0;
            if left < 1.0 { &mut short } else { &mut ample }.push((giver, left));
        }
    }
    columns
}
