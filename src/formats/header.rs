//! Finding where a log's table starts, its separator, and which column is which.

use std::io::BufRead;
use std::str::FromStr;

use super::time::Reading;
use crate::error::{ensure, unknown};
use crate::{Error, Result};

pub(super) const ROLES: [&str; 5] = ["head", "relation", "tail", "time", "kind"];
const ALIASES: [&[&str]; 5] = [&["subject"], &["predicate"], &["object"], &["timestamp", "date"], &[]];
const SEPARATORS: [u8; 3] = *b"\t;,";
const MAX_TITLE_LINES: usize = 30;
const USE_COLUMNS: &str = "name the columns, as in --columns head=user,relation=action,tail=item,time=day";

/// Other headers for a log's columns. It parses from `head=user,relation=action,…`; `kind=` says
/// that there is no such column.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns([Option<String>; 5]);

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut columns = Self::default();
        for pair in text.split(',') {
            let Some((role, header)) = pair.split_once('=') else {
                return Err(Error::Invalid(format!("{pair:?} is not ROLE=HEADER, as in head=user")));
            };
            let index = ROLES.iter().position(|known| known.eq_ignore_ascii_case(role.trim()));
            let slot = &mut columns.0[index.ok_or_else(|| unknown("column", role, &ROLES))?];
            ensure!(slot.replace(header.trim().to_lowercase()).is_none(), "{role} is named twice; name it once");
        }
        Ok(columns)
    }
}

impl Columns {
    /// The places of the cells that could head a role's column.
    fn places(&self, role: usize, cells: &[String]) -> Vec<usize> {
        let find = |header: &str| {
            (0..cells.len()).filter(|&i| !header.is_empty() && cells[i].to_lowercase() == header).collect::<Vec<_>>()
        };
        if let Some(header) = &self.0[role] {
            return find(header);
        }
        let free = [ROLES[role]]
            .into_iter()
            .chain(ALIASES[role].iter().copied())
            .filter(|name| !self.0.iter().flatten().any(|given| given == name));
        free.map(find).find(|places| !places.is_empty()).unwrap_or_default()
    }
}

/// How a table is laid out.
#[derive(Debug)]
pub(super) struct Shape {
    pub separator: u8,
    /// The columns of the head, the relation, the tail and the time.
    pub places: [usize; 4],
    pub kind: Option<usize>,
    pub width: usize,
    /// If no kind column was found or ruled out: the place and header of each unused column.
    pub maybe_kinds: Vec<(usize, String)>,
    /// The lines before the first row.
    pub lines_above: u64,
    /// The first row, if finding the table had to read it.
    pub first_row: String,
    /// The numbers of the lines that were passed over as titles.
    pub titles: Vec<u64>,
}

pub(super) fn reader(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

/// A cell without the spaces around it. After a space, the csv reader leaves quotes on.
pub(super) fn tidy(cell: &str) -> &str {
    let text = cell.trim();
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|_| cell.starts_with(' ')).unwrap_or(text)
}

/// A line's cells, without the empty ones at its end.
fn cells(line: &str, separator: u8) -> Vec<String> {
    let record =
        reader(separator).from_reader(line.as_bytes()).into_records().next().and_then(Result::ok).unwrap_or_default();
    let mut cells: Vec<String> = record.iter().map(|cell| tidy(cell).to_owned()).collect();
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

/// Whether `cells` has three names and a time in these places.
pub(super) fn is_row(cells: &[impl AsRef<str>], places: [usize; 4]) -> bool {
    let cells = places.map(|place| cells.get(place).map_or("", |cell| cell.as_ref().trim()));
    !cells.contains(&"") && Reading::parse(cells[3]).is_some()
}

pub(super) fn not_utf8(line: u64) -> Error {
    Error::Invalid(format!("line {line} is not UTF-8 text; save the file as UTF-8 (in Excel, \"CSV UTF-8\")"))
}

/// Reads up to and including a header, or the first row of a table that has none.
pub(super) fn find_table(input: &mut impl BufRead, columns: &Columns) -> Result<Shape> {
    let mut above: Vec<(u64, String)> = Vec::new();
    for (number, bytes) in (1..).zip(input.split(b'\n')) {
        let line = String::from_utf8(bytes.map_err(|error| Error::Invalid(error.to_string()))?)
            .map_err(|_| not_utf8(number))?;
        let line = line.trim_start_matches('\u{feff}');
        let splits = SEPARATORS.map(|separator| (separator, cells(line, separator)));
        if splits.iter().any(|(_, cells)| cells.is_empty()) {
            continue;
        }
        let titles = above.iter().map(|(number, _)| *number).collect();
        for (separator, cells) in &splits {
            let found: [Vec<usize>; 5] = std::array::from_fn(|role| columns.places(role, cells));
            let named_kind = columns.0[4].as_ref().is_some_and(|header| !header.is_empty());
            if found[..4 + usize::from(named_kind)].iter().all(|places| !places.is_empty()) {
                for (role, places) in ROLES.iter().zip(&found) {
                    ensure!(places.len() <= 1, "line {number}: two columns could be the {role}; rename one");
                }
                let (places, kind) = (std::array::from_fn(|role| found[role][0]), found[4].first().copied());
                if let Some((row, _)) = above.iter().find(|(_, line)| is_row(&self::cells(line, *separator), places)) {
                    return Err(Error::Invalid(format!(
                        "line {row} reads as a row, but the header is below it on line {number}; move the header up"
                    )));
                }
                let unused = cells.iter().cloned().enumerate().filter(|(place, _)| !places.contains(place));
                return Ok(Shape {
                    separator: *separator,
                    places,
                    kind,
                    maybe_kinds: unused.filter(|_| kind.is_none() && columns.0[4].is_none()).collect(),
                    width: cells.len(),
                    lines_above: number,
                    first_row: String::new(),
                    titles,
                });
            }
        }
        let is_bare = |cells: &[String]| cells.len() == 4 && Reading::parse(&cells[3]).is_some();
        if let Some(&(separator, _)) = splits.iter().find(|(_, cells)| is_bare(cells) && *columns == Columns::default())
        {
            // With no header to vouch for them, lines with several cells may be anything.
            if above.iter().any(|(_, line)| cells(line, separator).len() > 1) {
                break;
            }
            let first_row = format!("{line}\n");
            return Ok(Shape {
                separator,
                places: [0, 1, 2, 3],
                kind: None,
                maybe_kinds: Vec::new(),
                width: 4,
                lines_above: number - 1,
                first_row,
                titles,
            });
        }
        above.push((number, line.to_owned()));
        if above.len() > MAX_TITLE_LINES {
            break;
        }
    }
    Err(no_table(&above, columns))
}

/// Blames the line that looks most like a header or a row.
fn no_table(lines: &[(u64, String)], columns: &Columns) -> Error {
    let splits =
        lines.iter().rev().flat_map(|(number, line)| SEPARATORS.map(|separator| (number, cells(line, separator))));
    let Some((number, cells)) = splits.max_by_key(|(_, cells)| cells.len().min(4)) else {
        return Error::Invalid("the log has no rows".into());
    };
    let missing = (0..5).filter(|&role| {
        columns.places(role, &cells).is_empty() && (role < 4 || columns.0[4].as_ref().is_some_and(|h| !h.is_empty()))
    });
    let missing: Vec<&str> = missing.map(|role| columns.0[role].as_deref().unwrap_or(ROLES[role])).collect();
    let shown: String = cells.join(", ").chars().take(80).collect();
    let as_row = match cells.len() {
        4 => format!("{:?} is not a time", cells[3]),
        1 => "it has no tab, comma or semicolon".to_owned(),
        count => format!("it has {count} cells where 4 are needed"),
    };
    let as_row =
        if *columns == Columns::default() { format!(", and it is not a row, as {as_row}") } else { String::new() };
    Error::Invalid(format!(
        "line {number} ({shown:?}) is not a known header, as it has no column {}{as_row}. If it is the header, {USE_COLUMNS}",
        missing.join(" or ")
    ))
}
