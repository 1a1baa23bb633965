//! Splitting a row into cells.
//!
//! Quoting is CSV's, but for two things that people type and a CSV reader mangles: spaces may stand
//! around a quoted cell, and a cell that only begins with a quoted word keeps its quotes.

use std::borrow::Cow;

/// Why a row could not be split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quote {
    /// A quoted cell goes on past the text.
    Open,
    /// A quote ran on into a later line, and did not end a cell there.
    Stray,
}

/// The place of the first quote that is not doubled.
fn closing(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + text[from..].find('"')?;
        if !text[at + 1..].starts_with('"') {
            return Some(at);
        }
        from = at + 2;
    }
}

/// The first cell of `text`, and what follows its separator.
fn first(text: &str, separator: char) -> Result<(Cow<'_, str>, Option<&str>), Quote> {
    let is_space = |c: char| c.is_whitespace() && c != separator;
    if let Some(inner) = text.trim_start_matches(is_space).strip_prefix('"') {
        let end = closing(inner).ok_or(Quote::Open)?;
        let after = inner[end + 1..].trim_start_matches(is_space);
        if after.is_empty() || after.starts_with(separator) {
            return Ok((inner[..end].trim().replace("\"\"", "\"").into(), after.strip_prefix(separator)));
        }
        if inner[..end].contains('\n') {
            return Err(Quote::Stray);
        }
    }
    let (cell, rest) = text.split_once(separator).map_or((text, None), |(cell, rest)| (cell, Some(rest)));
    Ok((cell.trim().into(), rest))
}

/// The cells of `row`, without the spaces around them.
pub(super) fn split(row: &str, separator: char) -> Result<Vec<Cow<'_, str>>, Quote> {
    let (mut cells, mut rest) = (Vec::with_capacity(8), Some(row));
    while let Some(text) = rest {
        let (cell, after) = first(text, separator)?;
        cells.push(cell);
        rest = after;
    }
    Ok(cells)
}

/// The cells of one line, without the empty ones at its end. An open quote counts as text.
pub(super) fn of_line(line: &str, separator: char) -> Vec<Cow<'_, str>> {
    let as_text = |_| line.split(separator).map(|cell| cell.trim().into()).collect();
    let mut cells = split(line, separator).unwrap_or_else(as_text);
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}
