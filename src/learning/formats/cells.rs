//! Splitting a row into cells.
//!
//! The csv crate's parser is asked for one cell at a time. Its whole-row reader would drop the quotes
//! of `"Weird_Al"_Yankovic`, split `a, "b, c"` in three, and not tell `"ann "` from `ann `.

use std::io::Read;

use csv::StringRecord;
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::lines::{Lines, MAX_LINE};
use crate::Result;
use crate::error::ensure;

const OPEN_QUOTE: &str = r#"a quote is not closed; close it, or if it is part of a name, write the cell as """name""#;

pub(super) struct Splitter {
    separator: char,
    parser: Reader,
    cells: StringRecord,
}

impl Splitter {
    pub fn new(separator: char) -> Self {
        Self { separator, parser: ReaderBuilder::new().delimiter(separator as u8).build(), cells: StringRecord::new() }
    }

    /// Splits the row that starts on the current line, and reads on while a quoted cell is open.
    /// Spaces around a cell go, unless they are inside its quotes.
    pub fn split(&mut self, lines: &mut Lines<impl Read>) -> Result<&mut StringRecord> {
        let (line, breaks) = (lines.number, [self.separator, '\r', '\n']);
        let (mut end, mut scratch) = (0, [0; 128]);
        self.cells.clear();
        loop {
            let start = end + lines.text[end..].find(|c: char| !c.is_whitespace() || breaks.contains(&c)).unwrap_or(0);
            end = start;
            let is_last = loop {
                // With room for one cell's end, the parser stops there.
                let (result, used, _, ends) =
                    self.parser.read_record(&lines.text.as_bytes()[end..], &mut scratch, &mut [0]);
                end += used;
                if ends == 1 {
                    break result == ReadRecordResult::Record;
                }
                ensure!(end < lines.text.len() || end <= MAX_LINE && lines.extend()?, "line {line}: {OPEN_QUOTE}");
            };
            let cell = lines.text[start..end - 1].trim_end();
            match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
                Some(inner) if !inner.contains('"') => self.cells.push_field(inner),
                Some(inner) if !inner.replace("\"\"", "").contains('"') => {
                    self.cells.push_field(&inner.replace("\"\"", "\""));
                }
                // Quotes that do not enclose the whole cell are its text, unless they ran into the next.
                _ => {
                    ensure!(!(cell.starts_with('"') && cell.contains(breaks)), "line {line}: {OPEN_QUOTE}");
                    self.cells.push_field(cell);
                }
            }
            if is_last {
                return Ok(&mut self.cells);
            }
        }
    }
}

/// The cells of a line that may be a title, without the empty ones at its end. An open quote counts as text.
pub(super) fn of_line(line: &str, separator: char) -> Vec<String> {
    let (mut splitter, mut lines) = (Splitter::new(separator), Lines::new(line.as_bytes()));
    let split = lines.advance().and_then(|_| splitter.split(&mut lines).cloned());
    let mut cells: Vec<String> =
        split.unwrap_or_else(|_| line.split(separator).collect()).iter().map(|cell| cell.trim().into()).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}
