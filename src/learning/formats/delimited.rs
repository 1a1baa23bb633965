//! Logs whose cells are separated by tabs, semicolons or commas.

use std::io::Read;

use csv::StringRecord;

use super::cells::Splitter;
use super::header::{TableStart, find_table, is_filler};
use super::lines::{Lines, Position};
use super::options::LogOptions;
use super::rows::{RowLayout, Sink};
use super::table::{DECISION_COLUMNS, EVENTS, unguarded};
use crate::Result;
use crate::error::ensure;

/// The rows under a header.
pub(super) struct Body {
    layout: RowLayout,
    /// Empty if there is none.
    header: Vec<String>,
    /// The column of decisions, in a table that `filter` printed.
    decision: Option<usize>,
}

impl Body {
    pub fn new(layout: RowLayout, header: Vec<String>) -> Self {
        let is_ours = DECISION_COLUMNS.iter().all(|column| header.iter().any(|cell| cell == column));
        Self { layout, decision: header.iter().position(|cell| is_ours && cell == "decision"), header }
    }

    pub fn width(&self) -> usize {
        self.header.len()
    }

    /// Files that were joined repeat their header, and what `filter` prints beside its decisions was never a
    /// fact of the log.
    pub fn passes_over(&self, cells: &StringRecord) -> bool {
        cells.as_slice().is_empty()
            || !self.header.is_empty() && cells.iter().take(self.width()).map(str::trim).eq(&self.header)
            || self.decision.and_then(|place| cells.get(place)).is_some_and(|word| EVENTS.contains(&word))
    }

    pub fn read(&mut self, position: Position, cells: &mut StringRecord, sink: &mut Sink<'_>) -> Result<()> {
        if self.decision.is_some() {
            *cells = cells.iter().map(unguarded).collect();
        }
        self.layout.read(position, cells, sink)
    }
}

/// Reads the table that starts on the current line, or below its titles.
pub(super) fn read(lines: &mut Lines<impl Read>, options: &LogOptions, sink: &mut Sink<'_>) -> Result<()> {
    let TableStart { separator, first, has_header } = find_table(lines, options, sink)?;
    let (mut splitter, width) = (Splitter::new(separator), first.len());
    let mut body = match has_header {
        true => Body::new(RowLayout::new(Position::Line(lines.number), &first, &options.columns, sink)?, first),
        false => Body::new(RowLayout::BARE, Vec::new()),
    };
    let (mut is_first_row, mut is_noted) = (!has_header, false);
    while std::mem::take(&mut is_first_row) || lines.advance()? {
        let line = lines.number;
        let cells = splitter.split(lines)?;
        if body.passes_over(cells) {
            continue;
        }
        ensure!(
            cells.len() <= width || cells.iter().skip(width).all(str::is_empty),
            "line {line}: the row has {} cells and the table {width}; put quotes around a name that holds a separator",
            cells.len()
        );
        let is_plain = has_header || width == 4 || cells.get(4).is_some_and(is_filler);
        ensure!(is_plain, "line {line}: the fifth cell is not 0 or -1; to pass it over, give the table a header");
        // Two stray quotes would take in the rows between them.
        if lines.number > line && !std::mem::replace(&mut is_noted, true) {
            (sink.note)(format!("line {line}: a quoted cell runs on to line {}, as part of one row", lines.number));
        }
        body.read(Position::Line(line), cells, sink)?;
    }
    Ok(())
}
