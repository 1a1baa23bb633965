//! From a row's cells to what it says.

use csv::StringRecord;

use super::columns::{Columns, Places, ROLES};
use super::lines::Position;
use crate::error::ensure;
use crate::fact::composed;
use crate::learning::env::log::{LogQuestion, LogRow, Questions};
use crate::message::Piece::{self, Setting};
use crate::message::message;
use crate::{Error, Result};

/// Hears of each row, and of anything that was passed over.
pub(super) struct Sink<'a> {
    pub row: &'a mut dyn FnMut(RawRow<'_>) -> Result<()>,
    pub note: &'a mut dyn FnMut(String),
}

/// One row. Only a question's tail can be blank.
pub(super) struct RawRow<'a> {
    pub position: Position,
    pub time: &'a str,
    /// Whether the row has a kind column.
    pub asks: Questions,
    /// Its episode, if it has that column.
    pub episode: Option<&'a str>,
    /// When it expires, if it is a fact and says so.
    pub until: Option<&'a str>,
    names: [&'a str; 3],
    kind: RowKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RowKind {
    Fact,
    Retraction,
    Question,
}

impl RawRow<'_> {
    /// What the row does, with its names in Unicode's composed form.
    pub fn meaning<F, N>(&self, mut intern: impl FnMut(&str) -> N, fact: impl Fn([N; 3]) -> F) -> LogRow<F, N> {
        let mut name = |text: &str| intern(&composed(text));
        let [head, relation, tail] = self.names;
        match self.kind {
            RowKind::Question => {
                let (head, relation) = (name(head), name(relation));
                LogRow::Question(LogQuestion {
                    head,
                    relation,
                    truth: (!is_blank(tail) && tail != "?").then(|| name(tail)),
                })
            }
            RowKind::Retraction => LogRow::Retraction(fact(self.names.map(name))),
            RowKind::Fact => LogRow::Fact(fact(self.names.map(name))),
        }
    }
}

/// The setting that ignores an `episode` column.
pub(super) fn no_episodes() -> Piece {
    Setting("columns", "episode=".into())
}

#[inline]
fn is_blank(cell: &str) -> bool {
    !cell.as_bytes().first().is_some_and(u8::is_ascii_graphic) && cell.trim().is_empty()
}

/// Whether an `until` is empty, or is what people and programs write for none.
fn is_endless(cell: &str) -> bool {
    ["", "-", "n/a", "na", "nan", "nat", "never", "none", "null"].iter().any(|word| word.eq_ignore_ascii_case(cell))
}

fn kind_of(cell: &str) -> Option<RowKind> {
    use RowKind::{Fact, Question, Retraction};
    let kinds = [("", Fact), ("fact", Fact), ("question", Question), ("query", Question), ("retract", Retraction)];
    kinds.iter().find(|(word, _)| word.eq_ignore_ascii_case(cell.trim())).map(|&(_, kind)| kind)
}

/// Where a row has its parts.
pub(super) struct RowLayout {
    pub places: Places,
    /// The unused columns that could be the kind, so that their questions would be stored as facts.
    suspects: Vec<(usize, String)>,
}

impl RowLayout {
    pub const BARE: Self =
        Self { places: [Some(0), Some(1), Some(2), Some(3), None, None, None], suspects: Vec::new() };
    pub const WITH_KIND: Self =
        Self { places: [Some(0), Some(1), Some(2), Some(3), Some(4), None, None], suspects: Vec::new() };

    /// The layout under a header that has the four needed columns.
    pub fn new(position: Position, header: &[String], columns: &Columns, sink: &mut Sink<'_>) -> Result<Self> {
        let places = columns.places(position, header)?;
        let unused = header.iter().cloned().enumerate().filter(|(place, _)| !places.contains(&Some(*place)));
        let suspects: Vec<_> = unused.filter(|_| places[4].is_none() && !columns.settles_kind()).collect();
        if !suspects.is_empty() {
            let names: Vec<_> = suspects.iter().map(|(_, name)| name).collect();
            (sink.note)(format!("the columns {names:?} are ignored; if one marks questions, call it kind"));
        }
        Ok(Self { places, suspects })
    }

    /// Hands on the row that `cells` make.
    pub fn read(&mut self, position: Position, cells: &StringRecord, sink: &mut Sink<'_>) -> Result<()> {
        // A row may leave off an empty `until`.
        let [needed @ .., until] = self.places;
        let is_whole = needed.iter().flatten().all(|&place| place < cells.len());
        ensure!(is_whole, "{position}: the row is short, with {} cells; complete it", cells.len());
        let no_kind = || Setting("columns", "kind=".into());
        let says = |place: usize| kind_of(cells.get(place).unwrap_or_default());
        self.suspects.retain(|&(place, _)| says(place).is_some());
        if let Some((_, name)) = self.suspects.iter().find(|&&(place, _)| says(place) != Some(RowKind::Fact)) {
            return Err(Error::Setting(message![
                format!("{position}: the column {name:?} looks like the kind; pass "),
                Setting("columns", format!("kind={name}")),
                " if it is, or else ",
                no_kind(),
            ]));
        }
        let cell = |role: usize| self.places[role].map_or("", |place| &cells[place]);
        let parts @ [head, relation, tail, time, word] = [cell(0), cell(1), cell(2), cell(3), cell(4)];
        let kind = kind_of(word).ok_or_else(|| {
            let fault = format!("{position}: the kind is {word:?}; write fact, question or retract, or pass ");
            Error::Setting(message![fault, no_kind(), " if that column is something else"])
        })?;
        for role in (0..4).filter(|&role| is_blank(parts[role])) {
            ensure!(
                ROLES[role] == "tail" && kind == RowKind::Question,
                "{position}: the {} is empty; fill it in",
                ROLES[role]
            );
        }
        let asks = if self.places[4].is_some() { Questions::Listed } else { Questions::NextStep };
        let episode = self.places[5].map(|place| composed(cells[place].trim()));
        let episode = episode.as_deref();
        if episode == Some("") {
            let fault = format!("{position}: the episode is empty; fill it in, or pass ");
            return Err(Error::Setting(message![fault, no_episodes(), " if that column is something else"]));
        }
        let until = until
            .and_then(|place| cells.get(place))
            .map(str::trim)
            .filter(|cell| kind == RowKind::Fact && !is_endless(cell));
        (sink.row)(RawRow { position, time: time.trim(), asks, episode, until, names: [head, relation, tail], kind })
    }
}
