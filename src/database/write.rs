//! Writing what a copy has gained to the tables. The copy must be up to date, in a transaction.

use std::time::{Duration, Instant};

use super::replica::{Record, Replica, Snapshot};
use super::row::Row;
use super::sources::SourceRows;
use super::sql::Sql;
use crate::Result;
use crate::codec::{Parts, encode};
use crate::error::ensure;
use crate::memory::{Entry, OWN_CURATOR};

/// Learning that no write has taken along is written after this long.
const LEARNING_DELAY: Duration = Duration::from_secs(10);
/// A snapshot is due when the records since the last have this many bytes, and this many more for each entry. So neither
/// snapshots nor reading a memory afresh cost more than the records did.
const RECORDS_ALLOWED: usize = 16_000;
const RECORDS_ALLOWED_PER_ENTRY: usize = 32;

/// Events wait until they are this many times that, since their write takes a snapshot and the row of each entry used.
const EVENTS_HELD: usize = 4;

impl Replica {
    fn records_allowed(&self) -> usize {
        RECORDS_ALLOWED + RECORDS_ALLOWED_PER_ENTRY * self.memory.len()
    }

    /// Whether it has learned enough, or long enough ago, for a write of its own.
    pub fn is_learning_due(&mut self) -> bool {
        let is_much = self.memory.unwritten_event_bytes() > EVENTS_HELD * self.records_allowed();
        self.memory.has_unwritten_learning() && (is_much || self.written_at.elapsed() > LEARNING_DELAY)
    }

    /// Gives up on a write of its learning for now. The events are let go if they are many, but not the counts of use.
    pub fn put_off_learning(&mut self) {
        self.written_at = Instant::now();
        if self.memory.unwritten_event_bytes() > self.records_allowed() {
            self.memory.take_events();
        }
    }

    /// Writes the changed entries and what has been learned, as the next version. What feedback taught takes a snapshot,
    /// so it waits for the next, unless this write is to be `complete`.
    pub fn write(&mut self, sql: &Sql, complete: bool) -> Result<()> {
        ensure!(self.memory.kind.is_some(), "{OWN_CURATOR}");
        let has_feedback = self.memory.has_unwritten_feedback();
        let is_feedback_due = has_feedback && (complete || self.written_at.elapsed() > LEARNING_DELAY);
        let is_snapshot_due = self.recorded_bytes + self.memory.unwritten_event_bytes() > self.records_allowed();
        let snapshot = if self.version == 0 || self.memory.has_new_settings() {
            Snapshot::OfEverything
        } else if is_feedback_due || has_feedback && is_snapshot_due {
            Snapshot::OfFeedback
        } else if is_snapshot_due {
            Snapshot::Routine
        } else {
            Snapshot::None
        };
        let (mut entries, taught) = self.memory.take_unwritten(snapshot != Snapshot::None);
        let events = taught.events.clone();
        self.uncommitted.absorb(taught);
        if snapshot == Snapshot::OfEverything {
            sql.empty(self.id)?;
            sql.set_settings(self.id, &encode(&self.memory.settings_parts()))?;
            self.sources = SourceRows::default();
            entries = self.memory.entries.iter().map(|(id, _)| id.number()).collect();
        }
        entries.sort_unstable();
        self.write_entries(&entries, sql)?;

        let version = self.version + 1;
        if snapshot != Snapshot::None {
            let mut learning = Parts::default();
            self.memory.save_learning(&mut learning);
            sql.put_snapshot(self.id, version, &encode(&learning))?;
            // Those since the snapshot before stay, for the copies that are a little behind.
            sql.delete_changes_before(self.id, self.snapshot_version)?;
            self.text_bytes = self.memory.nbytes();
        }
        if snapshot == Snapshot::OfEverything {
            entries.clear();
        }
        let record = encode(&Record { entries, progress: self.memory.progress(), events, snapshot });
        sql.put_change(self.id, version, &record)?;
        self.count_record(version, record.len(), snapshot);
        if !self.memory.has_unwritten_feedback() {
            self.written_at = Instant::now();
        }
        Ok(())
    }

    fn write_entries(&mut self, ids: &[u64], sql: &Sql) -> Result<()> {
        let mut assigned = Vec::with_capacity(ids.len());
        for &id in ids {
            let source = match self.memory.entries.numbered(id).copied() {
                Some(entry) => self.write_entry(&entry, sql)?,
                None => sql.delete_entry(self.id, id as i64).map(|()| None)?,
            };
            assigned.push((id, source));
        }
        // Old sources are let go last, so that one which passes from one entry to another stays.
        assigned
            .into_iter()
            .filter_map(|(id, source)| self.sources.assign(id, source))
            .try_for_each(|row| sql.delete_source(row))
    }

    /// Writes an entry, and its source unless that has a row. It gives that row.
    fn write_entry(&mut self, entry: &Entry, sql: &Sql) -> Result<Option<i64>> {
        let notes = self.memory.entries.notes(entry);
        let mut source = None;
        if let Some(text) = &notes.source {
            let row = self.sources.row_of(text).map_or_else(|| sql.put_source(text), Ok)?;
            if self.sources.text(row).is_none() {
                self.sources.insert(row, text.clone());
                self.text_bytes += text.len();
            }
            self.sources.hold(row);
            source = Some(row);
        }
        let row = Row::of(entry, notes, source, &self.memory.names);
        self.text_bytes += row.names.map(str::len).iter().sum::<usize>();
        sql.put_entry(self.id, &row).map(|()| source)
    }
}
