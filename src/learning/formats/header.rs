//! Finding where a log's table starts, its separator, and which column is which.

use std::borrow::Cow;
use std::io::Read;
use std::str::FromStr;

use super::cells::{of_line, split};
use super::lines::Lines;
use super::time::Reading;
use crate::error::{ensure, unknown};
use crate::{Error, Result};

pub(super) const ROLES: [&str; 5] = ["head", "relation", "tail", "time", "kind"];
const ALIASES: [&[&str]; 5] = [&["subject"], &["predicate"], &["object"], &["timestamp", "date"], &[]];
const SEPARATORS: [char; 3] = ['\t', ';', ','];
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
    /// How many of the roles must have a column: the kind only if it was named.
    fn needed(&self) -> usize {
        4 + usize::from(self.0[4].as_ref().is_some_and(|header| !header.is_empty()))
    }

    /// The places of the cells that could head a role's column.
    fn places(&self, role: usize, cells: &[Cow<'_, str>]) -> Vec<usize> {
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
    pub separator: char,
    /// The columns of the head, the relation, the tail and the time.
    pub places: [usize; 4],
    pub kind: Option<usize>,
    pub width: usize,
    /// If no kind column was found or ruled out: the place and header of each unused column.
    pub maybe_kinds: Vec<(usize, String)>,
    /// The header's line, or else the first row, which finding the table had to read.
    pub header: Option<String>,
    pub first_row: Option<String>,
    /// The numbers of the lines that were passed over as titles.
    pub titles: Vec<u64>,
}

impl Shape {
    /// The table that `line` heads, if it is a header with this separator.
    fn under_header(number: u64, line: &str, separator: char, columns: &Columns) -> Result<Option<Self>> {
        let cells = of_line(line, separator);
        let found: [Vec<usize>; 5] = std::array::from_fn(|role| columns.places(role, &cells));
        if found[..columns.needed()].iter().any(Vec::is_empty) {
            return Ok(None);
        }
        for (role, places) in ROLES.iter().zip(&found) {
            ensure!(places.len() <= 1, "line {number}: two columns could be the {role}; rename one");
        }
        let (places, kind): ([usize; 4], _) = (std::array::from_fn(|role| found[role][0]), found[4].first().copied());
        for place in places.iter().chain(&kind) {
            let roles = found.iter().filter(|found| found.contains(place)).count();
            ensure!(roles == 1, "--columns gives {:?} two roles; give it one", cells[*place]);
        }
        let unused = cells.iter().map(|cell| cell.to_string()).enumerate().filter(|(place, _)| !places.contains(place));
        ensure!(
            columns.0[3].is_some()
                || !cells[places[3]].eq_ignore_ascii_case("time")
                || !unused.clone().any(|(_, header)| header.eq_ignore_ascii_case("date")),
            "line {number}: there is both a date and a time column; join them, or pick one, as in --columns time=date"
        );
        let maybe_kinds = unused.filter(|_| kind.is_none() && columns.0[4].is_none()).collect();
        let (width, header) = (cells.len(), Some(line.to_owned()));
        Ok(Some(Self { separator, places, kind, width, maybe_kinds, header, first_row: None, titles: Vec::new() }))
    }

    /// The table without a header that starts with `line`, if that is a row with this separator.
    fn from_row(line: &str, separator: char) -> Option<Self> {
        let (cells, places) = (of_line(line, separator), [0, 1, 2, 3]);
        (cells.len() == 4 && Reading::parse(&cells[3]).is_some()).then(|| Self {
            separator,
            places,
            kind: None,
            width: 4,
            maybe_kinds: Vec::new(),
            header: None,
            first_row: Some(line.to_owned()),
            titles: Vec::new(),
        })
    }
}

/// Whether `cells` has three names and a time in these places.
pub(super) fn is_row(cells: &[Cow<'_, str>], places: [usize; 4]) -> bool {
    let cells = places.map(|place| cells.get(place).map_or("", |cell| cell));
    !cells.contains(&"") && Reading::parse(cells[3]).is_some()
}

/// Reads up to and including a header, or the first row of a table that has none.
pub(super) fn find_table(lines: &mut Lines<impl Read>, columns: &Columns) -> Result<Shape> {
    let mut above: Vec<(u64, String)> = Vec::new();
    while above.len() <= MAX_TITLE_LINES
        && let Some(line) = lines.next()?.map(String::from)
    {
        if SEPARATORS.iter().any(|&separator| of_line(&line, separator).is_empty()) {
            continue;
        }
        let (number, titles) = (lines.number, above.iter().map(|(number, _)| *number).collect());
        for separator in SEPARATORS {
            let Some(shape) = Shape::under_header(number, &line, separator, columns)? else { continue };
            for (row, line) in &above {
                ensure!(
                    !is_row(&of_line(line, separator), shape.places),
                    "line {row} reads as a row, but the header is below it on line {number}; move the header up"
                );
            }
            return Ok(Shape { titles, ..shape });
        }
        let bare = SEPARATORS.iter().find_map(|&separator| Shape::from_row(&line, separator));
        if let Some(shape) = bare.filter(|_| *columns == Columns::default()) {
            for (start, line) in &above {
                ensure!(
                    split(line, shape.separator).is_ok(),
                    "line {start}: a quote is not closed on its line; close it, or if this is a row, put a header above it"
                );
            }
            // With no header to vouch for them, lines with several cells may be anything.
            if above.iter().any(|(_, line)| of_line(line, shape.separator).len() > 1) {
                break;
            }
            return Ok(Shape { titles, ..shape });
        }
        above.push((number, line));
    }
    Err(no_table(&above, columns))
}

/// Blames the line that looks most like a header or a row.
fn no_table(lines: &[(u64, String)], columns: &Columns) -> Error {
    let splits =
        lines.iter().rev().flat_map(|(number, line)| SEPARATORS.map(|separator| (number, of_line(line, separator))));
    let Some((number, cells)) = splits.max_by_key(|(_, cells)| cells.len().min(4)) else {
        return Error::Invalid("the log has no rows".into());
    };
    let missing = (0..columns.needed()).filter(|&role| columns.places(role, &cells).is_empty());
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
        "line {number} ({shown:?}) is not a known header, as it has no column {}{as_row}. If it is the header, {USE_COLUMNS}; if not, put a header above it",
        missing.join(" or ")
    ))
}
