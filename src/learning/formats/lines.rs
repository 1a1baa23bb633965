//! A log's lines, numbered, whichever line end they have.

use std::fmt;
use std::io::{BufRead, BufReader, Read};

use crate::error::ensure;
use crate::{Error, Result};

pub(super) const MAX_LINE: usize = 1 << 20;

/// Where a row is, for messages.
#[derive(Clone, Copy)]
pub(super) enum Position {
    /// In a file, counted from 1.
    Line(u64),
    /// Among a program's rows, counted from 0.
    Row(usize),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Row(index) => write!(f, "row {index}"),
        }
    }
}

/// Reads lines that end in LF, CRLF or CR. It never waits for more than the line asked for, so the
/// LF of a CRLF comes as a piece of its own, which is not counted.
pub(super) struct Lines<R> {
    source: BufReader<R>,
    bytes: Vec<u8>,
    /// What was read since [`Self::advance`]. It ends in CR or LF.
    pub text: String,
    /// The number of the line last read, from 1.
    pub number: u64,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source: BufReader::with_capacity(1 << 16, source), bytes: Vec::new(), text: String::new(), number: 0 }
    }

    /// Moves to the next line that is not blank. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        self.text.clear();
        while self.extend()? {
            // Files that were joined have a byte-order mark at the start of each.
            self.text.drain(..self.text.len() - self.text.trim_start_matches('\u{feff}').len());
            if !self.text.trim_start().is_empty() {
                return Ok(true);
            }
            self.text.clear();
        }
        Ok(false)
    }

    /// Adds the next line to the text. False at the end.
    pub fn extend(&mut self) -> Result<bool> {
        let (after_cr, number) = (self.bytes.ends_with(b"\r"), self.number + 1);
        self.bytes.clear();
        while !matches!(self.bytes.last(), Some(b'\n' | b'\r')) {
            let ready = self.source.fill_buf().map_err(|error| Error::Invalid(error.to_string()))?;
            let used = memchr::memchr2(b'\n', b'\r', ready).map_or(ready.len(), |end| end + 1);
            match used {
                0 if self.bytes.is_empty() => return Ok(false),
                0 => self.bytes.push(b'\n'),
                _ => self.bytes.extend(&ready[..used]),
            }
            self.source.consume(used);
            ensure!(
                self.bytes.len() <= MAX_LINE,
                "line {number} is longer than the limit of 1 MiB; put each row on a line of its own"
            );
        }
        self.number += u64::from(!(after_cr && self.bytes == b"\n"));
        self.text += str::from_utf8(&self.bytes).map_err(|_| {
            Error::Invalid(format!(
                "line {number} is not UTF-8 text. Save UTF-16 (Excel's \"Unicode Text\"), another encoding or a workbook as \"CSV UTF-8\", and unpack a compressed file"
            ))
        })?;
        Ok(true)
    }
}
