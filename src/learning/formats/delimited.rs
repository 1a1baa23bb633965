//! Logs whose cells are separated by tabs, semicolons or commas.

use std::io::Read;

use super::cells::Splitter;
use super::header::{Table, find_table, is_filler};
use super::lines::Lines;
use super::log::LogOptions;
use super::rows::{Layout, Sink};
use super::table::{DECISION_COLUMNS, EVENTS, unguarded};
use crate::Result;
use crate::error::ensure;

/// Reads the table that starts on the current line, or below its titles.
pub(super) fn read(lines: &mut Lines<impl Read>, options: &LogOptions, sink: &mut Sink<'_>) -> Result<()> {
    let Table { separator, first, has_header } = find_table(lines, options, sink)?;
    let mut layout = if has_header { Layout::new(lines.number, &first, &options.columns, sink)? } else { Layout::BARE };
    let is_ours = DECISION_COLUMNS.iter().all(|column| first.iter().any(|cell| cell == column));
    let decision = first.iter().position(|cell| is_ours && cell == "decision");
    let (mut splitter, width) = (Splitter::new(separator), first.len());
    let (mut is_first_row, mut is_noted) = (!has_header, false);
    while std::mem::take(&mut is_first_row) || lines.advance()? {
        let line = lines.number;
        let cells = splitter.split(lines)?;
        // Files that were joined repeat their header.
        if cells.as_slice().is_empty() || has_header && cells.iter().take(width).map(str::trim).eq(&first) {
            continue;
        }
        // What `filter` prints beside its decisions was never a fact of the log.
        if decision.and_then(|place| cells.get(place)).is_some_and(|word| EVENTS.contains(&word)) {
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
        if is_ours {
            *cells = cells.iter().map(unguarded).collect();
        }
        layout.read(line, cells, sink)?;
    }
    Ok(())
}
