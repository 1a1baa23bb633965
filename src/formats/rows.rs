//! A log's rows, one at a time.

use std::borrow::Cow;
use std::io::{BufReader, Chain, Cursor, Read};

use csv::StringRecord;
use unicode_normalization::UnicodeNormalization;

use super::header::{self, Columns, ROLES, Shape, tidy};
use super::lines::Lines;
use super::time::Reading;
use crate::error::ensure;
use crate::{Error, Result};

/// One row. Its names are trimmed and in Unicode's composed form.
pub(super) struct Row<'a> {
    pub line: u64,
    pub names: [Cow<'a, str>; 3],
    pub time_text: &'a str,
    pub time: Reading,
    pub is_question: bool,
}

/// `None` if `cell` is not a kind.
fn is_question(cell: &str) -> Option<bool> {
    ["question", "fact", ""].iter().position(|kind| kind.eq_ignore_ascii_case(cell)).map(|kind| kind == 0)
}

/// The first row if it was read already, the rest, and a line end for a last line without one.
type Source<R> = Chain<Cursor<String>, BufReader<Lines<Chain<R, &'static [u8]>>>>;

pub(super) struct Rows<R> {
    pub shape: Shape,
    reader: csv::Reader<Source<R>>,
    record: StringRecord,
    /// Neighbouring rows mostly share their time, so the last is remembered.
    last_time: (String, Option<Reading>),
}

impl<R: Read> Rows<R> {
    pub fn new(input: R, columns: &Columns) -> Result<Self> {
        let mut input = BufReader::new(Lines::new(input.chain(&b"\n"[..])));
        let shape = header::find_table(&mut input, columns)?;
        let reader = header::reader(shape.separator).from_reader(Cursor::new(shape.first_row.clone()).chain(input));
        Ok(Self { shape, reader, record: StringRecord::new(), last_time: (String::new(), None) })
    }

    /// Reads the next record that is not blank, and returns the line that it starts on.
    fn advance(&mut self) -> Result<Option<u64>> {
        loop {
            let read = self.reader.read_record(&mut self.record);
            let last_line = self.shape.lines_above + self.reader.position().line() - 1;
            match read {
                Ok(false) => return Ok(None),
                Ok(true) if self.record.iter().all(|cell| cell.trim().is_empty()) => {}
                Ok(true) => {
                    let text = self.record.as_slice();
                    // A quote left open runs to the end of the input, and takes the last line end in.
                    let open = text.ends_with('\n');
                    let breaks = text.bytes().filter(|&byte| byte == b'\n').count() as u64;
                    return Ok(Some(last_line + u64::from(open) - breaks));
                }
                Err(error) if error.is_io_error() => return Err(Error::Invalid(error.to_string())),
                Err(_) => return Err(header::not_utf8(last_line)),
            }
        }
    }

    /// Whether the line ends inside the record's quotes look like those of rows, not of a note.
    fn holds_rows(&self) -> bool {
        let (Shape { separator, places, width, .. }, record) = (&self.shape, &self.record);
        if !record.as_slice().contains('\n') {
            return false;
        }
        let separator = char::from(*separator);
        let unquoted = record.iter().collect::<Vec<_>>().join(&separator.to_string());
        let rows = unquoted.lines().filter(|line| header::is_row(&line.split(separator).collect::<Vec<_>>(), *places));
        let is_wide = |cell: &str| cell.contains('\n') && cell.matches(separator).count() + 1 >= *width;
        rows.count() > 1 || places.iter().filter_map(|&place| record.get(place)).any(is_wide)
    }

    /// Refuses a question that is marked in a column of another name, as it would be stored as a fact.
    fn watch_for_kinds(&mut self, line: u64) -> Result<()> {
        let says_question = |place: usize| is_question(self.record.get(place).map_or("", tidy));
        self.shape.maybe_kinds.retain(|&(place, _)| says_question(place).is_some());
        for (place, header) in &self.shape.maybe_kinds {
            ensure!(
                says_question(*place) == Some(false),
                "line {line}: the column {header:?} says question; pass --columns kind={header} if it tells questions from facts, or else --columns kind="
            );
        }
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Row<'_>>> {
        let Some(line) = self.advance()? else { return Ok(None) };
        ensure!(
            !self.holds_rows(),
            "line {line}: a quote is not closed, so the next rows run into it; close it, or double it inside quotes"
        );
        self.watch_for_kinds(line)?;
        let (Shape { places, kind, width, .. }, record) = (&self.shape, &self.record);
        let count = record.len();
        ensure!(
            places.iter().chain(kind).all(|&place| place < count),
            "line {line}: the row is short, with {count} of {width} cells"
        );
        ensure!(
            record.iter().skip(*width).all(|cell| cell.trim().is_empty()),
            "line {line}: the row has {count} cells and the table {width}; put quotes around a name that holds a separator"
        );
        let cells = places.map(|place| tidy(&record[place]));
        for (cell, role) in cells.iter().zip(ROLES) {
            ensure!(!cell.is_empty(), "line {line}: the {role} is empty");
        }

        let time_text = cells[3];
        if self.last_time.0 != time_text {
            self.last_time = (time_text.to_owned(), Reading::parse(time_text));
        }
        let Some(time) = self.last_time.1 else {
            return Err(Error::Invalid(format!(
                "line {line}: {time_text:?} is not a time; write a number, or a date such as 2024-01-31"
            )));
        };
        let kind = kind.map_or("", |place| tidy(&record[place]));
        let Some(is_question) = is_question(kind) else {
            return Err(Error::Invalid(format!(
                "line {line}: the kind is {kind:?}; write fact or question, or pass --columns kind= if that column is something else"
            )));
        };
        let names =
            [0, 1, 2].map(|i| if cells[i].is_ascii() { Cow::Borrowed(cells[i]) } else { cells[i].nfc().collect() });
        Ok(Some(Row { line, names, time_text, time, is_question }))
    }
}
