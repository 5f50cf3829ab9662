//! A file's bytes as UTF-8, read and unpacked on a thread of their own.

use crate::progress::Watched;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};

pub type Input = Box<dyn Read + Send>;

/// The bytes in a block, and the blocks that may wait.
const BLOCK: usize = 1 << 18;
const AHEAD: usize = 8;

/// `-` is standard input.
pub fn open(path: &Path) -> io::Result<Input> {
    let mut bytes: Input = if path == Path::new("-") {
        Box::new(Watched::new(io::stdin(), None))
    } else {
        let file = File::open(path)?;
        let size = Some(file.metadata()?.len()).filter(|&size| size > 0);
        Box::new(Watched::new(file, size))
    };
    let mut magic = Vec::new();
    bytes.by_ref().take(2).read_to_end(&mut magic)?;
    let is_gzip = magic == [0x1f, 0x8b];
    let bytes = Cursor::new(magic).chain(bytes);
    let bytes: Input = if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    Ok(Box::new(ReadAhead::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))))
}

struct ReadAhead {
    /// Each with the number of its bytes that were read. None at all is the end.
    filled: Receiver<io::Result<(Vec<u8>, usize)>>,
    spent: Sender<Vec<u8>>,
    block: Vec<u8>,
    unread: std::ops::Range<usize>,
}

impl ReadAhead {
    fn new(mut input: impl Read + Send + 'static) -> ReadAhead {
        let ((sender, filled), (spent, spare)) = (sync_channel(AHEAD), channel::<Vec<u8>>());
        std::thread::spawn(move || {
            loop {
                let mut block = spare.try_recv().unwrap_or_default();
                block.resize(BLOCK, 0);
                let count = input.read(&mut block);
                let is_last = !matches!(count, Ok(1..));
                if sender.send(count.map(|count| (block, count))).is_err() || is_last {
                    return;
                }
            }
        });
        ReadAhead { filled, spent, block: Vec::new(), unread: 0..0 }
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            let (block, count) = self.filled.recv().map_err(io::Error::other)??;
            _ = self.spent.send(std::mem::replace(&mut self.block, block));
            self.unread = 0..count;
        }
        (&self.block[self.unread.clone()]).read(buffer).inspect(|count| self.unread.start += count)
    }
}
