//! From a model file to its text.

use crate::formats::Format;
use crate::limits::SOURCE_BYTES;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Reads UTF-8, or UTF-16 with a byte-order mark. Messages call the file `shown`.
pub(super) fn read(path: &Path, shown: &str) -> Result<String, String> {
    let bytes = read_bytes(path).map_err(|error| format!("cannot read {shown}: {error}"))?;
    let bytes = bytes.ok_or_else(|| format!("{shown} passes the limit of {SOURCE_BYTES} bytes"))?;
    let unit = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        // These formats allow only ASCII outside comments, so nothing that is read can be lost.
        _ if matches!(Format::of(path), Some(Format::Prism | Format::Peps)) => {
            return Ok(String::from_utf8_lossy(&bytes).into());
        }
        _ => {
            return String::from_utf8(bytes).map_err(|error| {
                let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
                format!("{shown}:{line}: this is not UTF-8 text; save the model as UTF-8, like a Rust file")
            });
        }
    };
    let (pairs, rest) = bytes.as_chunks();
    let text = String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok();
    text.filter(|_| rest.is_empty()).ok_or_else(|| format!("{shown} begins as UTF-16 text, but is damaged"))
}

/// There are none for a file that is too long. A pipe does not know its length.
fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let length = file.metadata()?.len();
    if length > SOURCE_BYTES as u64 {
        return Ok(None);
    }
    bytes.try_reserve_exact(length as usize + 1)?;
    file.take(SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes).filter(|bytes| bytes.len() <= SOURCE_BYTES))
}

/// A Rust file, and the model that follows its path after a colon, if one does.
pub(super) fn rust_path(path: &str) -> Option<(&str, Option<&str>)> {
    let named = path.rsplit_once(':').filter(|(file, name)| file.ends_with(".rs") && !name.contains('.'));
    named.map(|(file, name)| (file, Some(name))).or(path.ends_with(".rs").then_some((path, None)))
}

/// Rust, too, ignores a byte-order mark.
pub(super) fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
