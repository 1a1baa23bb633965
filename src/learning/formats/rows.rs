//! A log's rows, one at a time.

use std::borrow::Cow;
use std::io::Read;

use unicode_normalization::UnicodeNormalization;

use super::cells::{self, Quote};
use super::header::{self, Columns, ROLES, Shape};
use super::lines::{Lines, MAX_LINE};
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

pub(super) struct Rows<R> {
    pub shape: Shape,
    lines: Lines<R>,
    /// The row's text, which a quoted cell may spread over several lines.
    text: String,
    /// Whether digits alone, as in 20240131, are a date where they can be one.
    expect_dates: bool,
    /// Neighbouring rows mostly share their time, so the last is remembered.
    last_time: (String, Option<Reading>),
}

impl<R: Read> Rows<R> {
    pub fn new(input: R, columns: &Columns, expect_dates: bool) -> Result<Self> {
        let mut lines = Lines::new(input);
        let shape = header::find_table(&mut lines, columns)?;
        Ok(Self { shape, lines, text: String::new(), expect_dates, last_time: (String::new(), None) })
    }

    /// Reads the next row's first line, and returns its number. Blank rows are passed over, and so
    /// is the header where joined files repeat it.
    fn first_line(&mut self) -> Result<Option<u64>> {
        if let Some(row) = self.shape.first_row.take() {
            self.text = row;
            return Ok(Some(self.lines.number));
        }
        let Shape { separator, header, .. } = &self.shape;
        let is_filler = |c: char| c.is_whitespace() || c == *separator || c == '"';
        while let Some(line) = self.lines.next()? {
            let is_blank = line.chars().all(is_filler) && cells::of_line(line, *separator).is_empty();
            if !is_blank && header.as_deref() != Some(line) {
                line.clone_into(&mut self.text);
                return Ok(Some(self.lines.number));
            }
        }
        Ok(None)
    }

    /// Adds lines while a quoted cell is open. False if they seem to be rows that a stray quote took in.
    fn close_quotes(&mut self) -> Result<bool> {
        let Shape { separator, places, .. } = self.shape;
        let mut fault = self.text.contains('"').then(|| cells::split(&self.text, separator).err()).flatten();
        while fault == Some(Quote::Open) && self.text.len() <= MAX_LINE {
            let Some(line) = self.lines.next()? else { break };
            self.text.extend(["\n", line]);
            if line.replace("\"\"", "").contains('"') {
                fault = cells::split(&self.text, separator).err();
            }
        }
        let rows = self.text.lines().filter(|line| header::is_row(&cells::of_line(line, separator), places));
        Ok(fault.is_none() && (!self.text.contains('\n') || rows.count() < 2))
    }

    pub fn next(&mut self) -> Result<Option<Row<'_>>> {
        let Some(line) = self.first_line()? else { return Ok(None) };
        ensure!(
            self.close_quotes()?,
            "line {line}: a quote is not closed, so the next rows run into it; close it, or double it inside quotes"
        );
        let Shape { separator, places, kind, width, maybe_kinds, .. } = &mut self.shape;
        let mut all = cells::split(&self.text, *separator).expect("the quotes are closed");
        let count = all.len();
        ensure!(
            places.iter().chain(&*kind).all(|&place| place < count),
            "line {line}: the row is short, with {count} of {width} cells"
        );
        ensure!(
            all.iter().skip(*width).all(|cell| cell.is_empty()),
            "line {line}: the row has {count} cells and the table {width}; put quotes around a name that holds a separator"
        );

        // A question that is marked in a column of another name would be stored as a fact.
        let says_question = |place: usize| is_question(all.get(place).map_or("", |cell| cell));
        maybe_kinds.retain(|&(place, _)| says_question(place).is_some());
        for (place, header) in maybe_kinds {
            ensure!(
                says_question(*place) == Some(false),
                "line {line}: the column {header:?} says question; pass --columns kind={header} if it tells questions from facts, or else --columns kind="
            );
        }
        let kind = kind.map_or("", |place| &all[place]);
        let Some(is_question) = is_question(kind) else {
            return Err(Error::Invalid(format!(
                "line {line}: the kind is {kind:?}; write fact or question, or pass --columns kind= if that column is something else"
            )));
        };

        for (&place, role) in places.iter().zip(ROLES) {
            ensure!(!all[place].is_empty(), "line {line}: the {role} is empty");
        }
        let text = &*all[places[3]];
        if self.last_time.0 != text {
            let date = self.expect_dates.then(|| Reading::of_date(text)).flatten();
            self.last_time = (text.to_owned(), date.or_else(|| Reading::parse(text)));
        }
        let Some(time) = self.last_time.1 else {
            return Err(Error::Invalid(format!(
                "line {line}: {text:?} is not a time; write a number, or a date such as 2024-01-31 or 2024-01-31 10:00-05:00"
            )));
        };
        let names = [0, 1, 2].map(|role| std::mem::take(&mut all[places[role]]));
        let names = names.map(|name| if name.is_ascii() { name } else { name.nfc().collect() });
        Ok(Some(Row { line, names, time_text: &self.last_time.0, time, is_question }))
    }
}
