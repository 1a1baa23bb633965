//! An entry as a row of the table `entries`.

use super::damaged;
use crate::Result;
use crate::codec::{decode, encode};
use crate::fact::Names;
use crate::memory::{Entry, EntryId, NO_NOTES, Notes, Standing, Time};

const STANDINGS: [(Standing, &str); 6] = [
    (Standing::Plain, "plain"),
    (Standing::Many, "many"),
    (Standing::Held, "held"),
    (Standing::Outdated, "outdated"),
    (Standing::Earlier, "earlier"),
    (Standing::Expired, "expired"),
];

/// Its columns. SQLite's integers are signed, and no count comes near their limit.
pub(super) struct Row<'a> {
    pub id: i64,
    pub serial: i64,
    pub names: [&'a str; 3],
    /// The id of a row of `sources`.
    pub source: Option<i64>,
    pub standing: &'a str,
    pub pinned: bool,
    pub at: Option<i64>,
    pub until: Option<i64>,
    pub since: Option<i64>,
    pub importance: f32,
    pub novelty: Option<f32>,
    pub companions: Option<Vec<u8>>,
    pub time_added: i64,
    pub last_accessed: i64,
    pub num_recalled: i64,
    pub times_asked: u8,
}

/// A row that has been read, but for the text of its source.
pub(super) struct ReadEntry {
    pub entry: Entry,
    pub notes: Option<Box<Notes>>,
    pub source: Option<i64>,
}

impl<'a> Row<'a> {
    pub fn of(entry: &Entry, notes: &Notes, source: Option<i64>, names: &'a Names) -> Self {
        let micros = |time: Time| time.known().map(|time| time.0);
        Self {
            id: entry.id.number() as i64,
            serial: entry.serial as i64,
            names: names.spell(entry.fact),
            source,
            standing: STANDINGS.iter().find(|(standing, _)| *standing == entry.standing).map_or("", |(_, word)| word),
            pinned: entry.pinned,
            at: micros(entry.at),
            until: notes.until.and_then(micros),
            since: notes.since.and_then(micros),
            importance: notes.importance,
            novelty: notes.novelty,
            companions: notes.companions.as_ref().map(encode),
            time_added: entry.time_added as i64,
            last_accessed: entry.last_accessed as i64,
            num_recalled: entry.num_recalled as i64,
            times_asked: entry.times_asked,
        }
    }

    /// Its names are added to `names`.
    pub fn read(self, names: &mut Names) -> Result<ReadEntry> {
        let standing = STANDINGS.iter().find(|(_, word)| *word == self.standing);
        let &(standing, _) = standing.ok_or_else(|| damaged("an entry has an unknown standing"))?;
        let notes = Notes {
            companions: self.companions.as_deref().map(decode).transpose().map_err(damaged)?,
            until: self.until.map(Time),
            since: self.since.map(Time),
            importance: self.importance,
            novelty: self.novelty,
            ..NO_NOTES.clone()
        };
        let [head, relation, tail] = self.names;
        let entry = Entry {
            id: EntryId::unplaced(self.id as u64),
            fact: names.fact(head, relation, tail),
            time_added: self.time_added as u64,
            last_accessed: self.last_accessed as u64,
            num_recalled: self.num_recalled as u64,
            serial: self.serial as u64,
            pinned: self.pinned,
            standing,
            at: self.at.map_or(Time::UNKNOWN, Time),
            has_notes: false,
            times_asked: self.times_asked,
            position: 0,
        };
        let notes = (self.source.is_some() || notes != NO_NOTES).then(|| Box::new(notes));
        Ok(ReadEntry { entry, notes, source: self.source })
    }
}
