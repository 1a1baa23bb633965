//! Finding where a table starts, or saying why there is none.

use std::io::Read;

use super::cells::of_line;
use super::columns::{Columns, name_the_columns};
use super::lines::{Lines, Position};
use super::options::LogOptions;
use super::rows::Sink;
use super::spelling::{self, USUAL};
use crate::error::ensure;
use crate::message::Piece::Key;
use crate::message::message;
use crate::{Error, Result};

const SEPARATORS: [char; 3] = ['\t', ';', ','];
const MAX_TITLE_LINES: usize = 30;

pub(super) struct TableStart {
    pub separator: char,
    /// The cells of the header, or else of the first row.
    pub first: Vec<String>,
    pub has_header: bool,
}

/// Published temporal knowledge graphs fill a fifth column with one of these.
pub(super) fn is_filler(cell: &str) -> bool {
    matches!(cell, "0" | "-1")
}

fn has_open_quote(line: &str) -> bool {
    line.matches('"').count() % 2 == 1
}

fn is_time(cell: &str, options: &LogOptions) -> bool {
    let given = options.time_format.iter().map(|format| &*format.0);
    given.chain(USUAL).any(|spelling| spelling::read(spelling, cell).is_some())
}

/// Moves to the header, or to the first row of a table that has none.
pub(super) fn find_table(
    lines: &mut Lines<impl Read>,
    options: &LogOptions,
    sink: &mut Sink<'_>,
) -> Result<TableStart> {
    let (columns, mut above) = (&options.columns, Vec::<(u64, String)>::new());
    let is_row = |cells: &[String]| {
        let is_bare = cells.len() == 4 || cells.len() == 5 && is_filler(&cells[4]);
        is_bare && is_time(&cells[3], options) && *columns == Columns::default()
    };
    loop {
        let splits = SEPARATORS.map(|separator| (separator, of_line(&lines.text, separator)));
        let header = splits.iter().find(|(_, cells)| columns.missing(cells).is_empty());
        if let Some((separator, first)) = header.or_else(|| splits.iter().find(|(_, cells)| is_row(cells))).cloned() {
            for (line, text) in &above {
                let cells = of_line(text, separator);
                // With no header to vouch for it, a line with several cells or an open quote may be anything.
                let is_title = header.is_some() || cells.len() == 1 && !(text.starts_with('"') && has_open_quote(text));
                if !is_title {
                    return Err(no_table(&above, options));
                }
                let is_full = cells.iter().filter(|cell| !cell.is_empty()).count() >= 4;
                let time = columns.places(Position::Line(lines.number), &first)?[3].and_then(|place| cells.get(place));
                let is_row = is_full && time.is_some_and(|time| is_time(time, options));
                ensure!(!is_row, "line {line} reads as a row, but the header is below it; move the header up");
                (sink.note)(format!("line {line} was passed over as a title"));
            }
            return Ok(TableStart { separator, first, has_header: header.is_some() });
        }
        if splits.iter().all(|(_, cells)| !cells.is_empty()) {
            above.push((lines.number, lines.text.trim_end().to_owned()));
        }
        if above.len() > MAX_TITLE_LINES || !lines.advance()? {
            return Err(no_table(&above, options));
        }
    }
}

/// Says what is wrong with the line that looks most like a header or a row.
fn no_table(lines: &[(u64, String)], options: &LogOptions) -> Error {
    let splits = lines.iter().rev().flat_map(|(line, text)| SEPARATORS.map(|by| (line, text, of_line(text, by))));
    let Some((line, text, cells)) = splits.max_by_key(|(.., cells)| cells.len().min(4)) else {
        return Error::Invalid("the log has no rows".into());
    };
    let (top, is_time) = (&*lines[0].1, |cell: &String| is_time(cell, options));
    if top.starts_with("@prefix") || top.contains("> <") && top.ends_with('.') {
        return Error::Invalid(
            "this is RDF (N-Triples or Turtle), which has no times; export a CSV of head, relation, tail, time".into(),
        );
    }
    let quoted = format!("line {line} ({:?})", text.chars().take(80).collect::<String>());
    let fault = match &cells[..] {
        _ if ["{", "["].contains(&top) || top.starts_with("[{") || text.starts_with("{\"") => {
            "is JSON; write JSON Lines, with an object on every line and nothing else, as `jq -c '.[]'` does"
        }
        [] | [_] | [_, _] | [_, _, _] if has_open_quote(text) => "has an open quote; close it, or add a header",
        [] | [_] | [_, _] | [_, _, _] => "needs head, relation, tail and time, between tabs, commas or semicolons",
        [_, _, _, start, end] if is_time(start) && (is_time(end) || end.starts_with('#')) => {
            "ends in an interval; to read each fact at its start, add the header head, relation, tail, time, end"
        }
        _ if cells.iter().any(is_time) => "needs a header above it that names head, relation, tail, time and the rest",
        _ => {
            let missing = options.columns.missing(&cells).join(" or ");
            let as_header = name_the_columns(format!("{quoted} has no column {missing}. If it is the header,"));
            let as_row = message!["; if it is a row, add a header and pass ", Key("time-format")];
            return Error::Setting([as_header, as_row].concat());
        }
    };
    Error::Invalid(format!("{quoted} {fault}"))
}
