//! A log's lines, numbered, whichever line end they have.

use std::io::{BufRead, BufReader, Read};

use crate::error::ensure;
use crate::{Error, Result};

pub(super) const MAX_LINE: usize = 1 << 20;

/// Reads lines that end in LF, CRLF or CR. It never waits for more than the line asked for.
pub(super) struct Lines<R> {
    source: BufReader<R>,
    bytes: Vec<u8>,
    after_cr: bool,
    /// The number of the line last read, from 1.
    pub number: u64,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source: BufReader::new(source), bytes: Vec::new(), after_cr: false, number: 0 }
    }

    /// The next line, without its end or a byte-order mark.
    pub fn next(&mut self) -> Result<Option<&str>> {
        self.bytes.clear();
        let number = self.number + 1;
        loop {
            let ready = self.source.fill_buf().map_err(|error| Error::Invalid(error.to_string()))?;
            if ready.is_empty() && self.bytes.is_empty() {
                return Ok(None);
            }
            if std::mem::take(&mut self.after_cr) && ready.starts_with(b"\n") {
                self.source.consume(1);
                continue;
            }
            let end = ready.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            self.bytes.extend(&ready[..end.unwrap_or(ready.len())]);
            ensure!(self.bytes.len() <= MAX_LINE, "line {number} is longer than the limit of 1 MiB; is this a table?");
            self.after_cr = end.is_some_and(|end| ready[end] == b'\r');
            let used = end.map_or(ready.len(), |end| end + 1);
            self.source.consume(used);
            if end.is_some() || used == 0 {
                break;
            }
        }
        self.number = number;
        let line = str::from_utf8(&self.bytes).map_err(|_| {
            Error::Invalid(format!(
                "line {number} is not UTF-8 text; unpack a compressed file, and save others as UTF-8 (in Excel, \"CSV UTF-8\")"
            ))
        })?;
        Ok(Some(line.trim_start_matches('\u{feff}')))
    }
}
