//! How results tell one sequence from another.

use super::{Out, csv_text, whole};
use crate::data::Origin;
use std::borrow::Cow;
use std::io::{self, Write};

impl Origin {
    /// Writes the JSON fields that tell this sequence from the others, and a comma.
    pub fn write_fields(&self, out: &mut Out, steps: usize) -> io::Result<()> {
        if let Some(name) = &self.name {
            out.write_all(b"\"name\":")?;
            serde_json::to_writer(&mut *out, name)?;
            out.write_all(b",")?;
        }
        out.write_all(b"\"line\":")?;
        whole(out, self.line, 0)?;
        out.write_all(b",\"steps\":")?;
        whole(out, steps as u64, 0)?;
        out.write_all(b",")
    }

    /// The name, or else the line's number, as a cell of CSV.
    pub fn cell(&self) -> Cow<'_, str> {
        self.name.as_deref().map_or_else(|| itoa::Buffer::new().format(self.line).to_owned().into(), csv_text)
    }
}
