//! Spells long results on several threads, since that takes longer than working them out.

use super::stdout::{Out, Stdout, held};
use crate::ranks;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::mpsc::sync_channel;

/// About how many values a thread spells at a time.
pub const PIECE: usize = 1 << 15;

/// Writes what `write` would for `0..count`, given that its texts for adjacent ranges join up. An item has about
/// `weight` values.
pub fn in_pieces(
    out: &mut Out,
    (count, weight): (usize, usize),
    write: &(dyn Fn(&mut Out, Range<usize>) -> io::Result<()> + Sync),
) -> io::Result<()> {
    let length = (PIECE / weight.max(1)).max(1);
    if count <= 2 * length || matches!(out.get_ref(), Stdout::Held(_)) || ranks::threads() == 1 {
        return write(out, 0..count);
    }
    let (pieces, threads) = (count.div_ceil(length), ranks::threads());
    std::thread::scope(|scope| {
        let start = |thread: usize| {
            let (sender, texts) = sync_channel(2);
            scope.spawn(move || {
                let mut size = 0;
                (thread..pieces).step_by(threads).try_for_each(|piece| {
                    let text = held(size, |out| write(out, piece * length..count.min((piece + 1) * length)));
                    size = text.as_ref().map_or(0, Vec::capacity);
                    sender.send(text)
                })
            });
            texts
        };
        let texts = Vec::from_iter((0..threads).map(start));
        (0..pieces).try_for_each(|piece| out.write_all(&texts[piece % threads].recv().map_err(io::Error::other)??))
    })
}
