//! A process's copy of one memory: reading it from the tables, and catching up with them.
//!
//! Every write gives its memory the next **version**, and leaves a [`Record`] that names the entries that it changed.
//! A copy that is behind reads just those rows again. So a call is worked out only once, by its writer, and two copies
//! cannot come to hold different facts.
//!
//! What a memory has learned is a **snapshot** of its policy, and the **events** in each later record.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::damaged;
use super::row::ReadEntry;
use super::sources::SourceRows;
use super::sql::{MemoryId, Sql};
use crate::codec::decode;
use crate::memory::{PendingLearning, Progress};
use crate::{Memory, Result};

/// What one write did. The table `changes` holds these, so the fields are frozen. None of them has any text.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    /// The ids of the entries whose rows it wrote or deleted.
    pub entries: Vec<u64>,
    pub progress: Progress,
    pub events: Vec<u8>,
    pub snapshot: Snapshot,
}

/// Whether a write also wrote a snapshot, and why.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Snapshot {
    None,
    /// So that earlier records could go.
    Routine,
    /// It has what feedback taught, which no event holds.
    OfFeedback,
    /// The settings and every row were written afresh.
    OfEverything,
}

pub(super) struct Replica {
    pub memory: Memory,
    pub id: MemoryId,
    pub version: i64,
    /// Whether it holds something that was never committed, so that it must be read afresh.
    pub is_stale: bool,
    pub sources: SourceRows,
    /// The version of the latest snapshot, and the bytes of the records since.
    pub snapshot_version: i64,
    pub recorded_bytes: usize,
    /// What the transaction under way has written of its learning, which is to be written again if it fails.
    pub uncommitted: PendingLearning,
    /// The entries from this id on go if that transaction fails, and other entries will then get their ids.
    pub first_uncommitted_id: u64,
    /// When its learning was last written, or that was last tried.
    pub written_at: Instant,
    /// The memory's `nbytes` at the latest snapshot, and the text of every row since.
    pub text_bytes: usize,
}

impl Replica {
    /// A copy of which the tables have nothing yet.
    pub fn new(id: MemoryId, mut memory: Memory) -> Self {
        memory.begin_sharing();
        Self {
            memory,
            id,
            version: 0,
            is_stale: false,
            sources: SourceRows::default(),
            snapshot_version: 0,
            recorded_bytes: 0,
            uncommitted: PendingLearning::default(),
            first_uncommitted_id: 0,
            written_at: Instant::now(),
            text_bytes: 0,
        }
    }

    /// Brings the copy of the memory with this name up to date, or reads it. It is `None` if there is no such memory.
    pub fn refresh(replica: &mut Option<Self>, name: &str, sql: &Sql) -> Result<()> {
        if let Some(current) = replica.as_ref().filter(|current| !current.is_stale)
            && sql.version(current.id)? == Some(current.version)
        {
            return Ok(());
        }
        sql.at_one_moment(|| {
            if let Some(current) = replica.as_mut().filter(|current| !current.is_stale) {
                // It stays so if catching up fails halfway.
                current.is_stale = true;
                if current.catch_up(sql)? {
                    current.is_stale = false;
                    return Ok(());
                }
            }
            let mut fresh = sql.find(name)?.map(|id| Self::load(id, sql)).transpose()?;
            if let Some((fresh, old)) = fresh.as_mut().zip(replica.take()).filter(|(fresh, old)| fresh.id == old.id) {
                fresh.memory.take_over_learning(old.memory, old.uncommitted, old.first_uncommitted_id);
            }
            *replica = fresh;
            Ok(())
        })
    }

    fn load(id: MemoryId, sql: &Sql) -> Result<Self> {
        let settings = sql.settings(id)?.unwrap_or_default();
        let mut replica = Self::new(id, Memory::from_settings(decode(&settings).map_err(damaged)?)?);
        let rows = sql.entries(id, |row| row.read(&mut replica.memory.names))?;
        let (snapshot, records) = replica.read_learning(sql)?;
        let latest = records.last().ok_or_else(|| damaged("a memory has no record of its last write"))?;
        replica.apply(rows.into_iter().collect::<Result<_>>()?, &[], &latest.progress, sql)?;
        replica.relearn(&snapshot, &records)?;
        replica.text_bytes = replica.memory.nbytes();
        Ok(replica)
    }

    /// The latest snapshot, with its record and every later one. The copy takes the version of the last.
    fn read_learning(&mut self, sql: &Sql) -> Result<(Vec<u8>, Vec<Record>)> {
        let (version, snapshot) =
            sql.snapshot(self.id)?.ok_or_else(|| damaged("a memory lacks what it has learned"))?;
        let records =
            sql.changes_from(self.id, version)?.into_iter().map(|(version, bytes)| self.read_record(version, &bytes));
        Ok((snapshot, records.collect::<Result<_>>()?))
    }

    fn relearn(&mut self, snapshot: &[u8], records: &[Record]) -> Result<()> {
        let events = records.iter().skip(1).map(|record| &record.events[..]);
        self.memory.relearn(decode(snapshot).map_err(damaged)?, events)
    }

    fn read_record(&mut self, version: i64, bytes: &[u8]) -> Result<Record> {
        let record: Record = decode(bytes).map_err(damaged)?;
        self.count_record(version, bytes.len(), record.snapshot);
        Ok(record)
    }

    /// Notes a record that was read or written.
    pub fn count_record(&mut self, version: i64, bytes: usize, snapshot: Snapshot) {
        /// About what a row of `changes` takes beside its record.
        const ROW_BYTES: usize = 16;
        self.version = version;
        self.recorded_bytes += ROW_BYTES + bytes;
        if snapshot != Snapshot::None {
            self.snapshot_version = version;
            self.recorded_bytes = 0;
        }
    }

    /// Follows the writes that it has missed, or says that it cannot.
    fn catch_up(&mut self, sql: &Sql) -> Result<bool> {
        let missed = sql.changes_from(self.id, self.version + 1)?;
        if missed.first().is_none_or(|&(version, _)| version != self.version + 1) {
            return Ok(false);
        }
        let records =
            missed.iter().map(|(version, bytes)| self.read_record(*version, bytes)).collect::<Result<Vec<_>>>()?;
        let has = |snapshot| records.iter().any(|record| record.snapshot == snapshot);
        let mut ids: Vec<_> = records.iter().flat_map(|record| record.entries.iter().copied()).collect();
        ids.sort_unstable();
        ids.dedup();
        if has(Snapshot::OfEverything) {
            return Ok(false);
        }

        let mut rows = Vec::with_capacity(ids.len());
        let mut removed = Vec::new();
        for id in ids {
            match sql.entry(self.id, id as i64, |row| row.read(&mut self.memory.names))? {
                Some(row) => rows.push(row?),
                None => removed.push(id),
            }
        }
        let entries = || rows.iter().map(|row| &row.entry);
        self.memory.settle_expiries(entries(), &removed);
        if self.memory.conflicts_with_expiries(entries(), &removed) {
            return Ok(false);
        }
        self.apply(rows, &removed, &records[records.len() - 1].progress, sql)?;
        if has(Snapshot::OfFeedback) && !self.memory.has_unwritten_feedback() {
            let (snapshot, records) = self.read_learning(sql)?;
            self.relearn(&snapshot, &records)?;
        } else {
            records.iter().for_each(|record| self.memory.learn(&record.events));
        }
        Ok(true)
    }

    /// Puts rows into the memory, with their sources, and takes the `removed` entries out.
    fn apply(&mut self, rows: Vec<ReadEntry>, removed: &[u64], progress: &Progress, sql: &Sql) -> Result<()> {
        self.read_sources(&rows, sql)?;
        let mut entries = Vec::with_capacity(rows.len());
        let mut assigned = Vec::with_capacity(rows.len());
        for ReadEntry { entry, mut notes, source } in rows {
            self.text_bytes += self.memory.names.spell(entry.fact).map(str::len).iter().sum::<usize>();
            if let Some((notes, row)) = notes.as_mut().zip(source) {
                notes.source =
                    Some(self.sources.text(row).ok_or_else(|| damaged("an entry's source is missing"))?.clone());
                self.sources.hold(row);
            }
            assigned.push((entry.id.number(), source));
            entries.push((entry, notes));
        }
        // Old sources are let go last, so that one which passes from one entry to another stays.
        for (id, source) in assigned.into_iter().chain(removed.iter().map(|&id| (id, None))) {
            self.sources.assign(id, source);
        }
        self.memory.follow_rows(entries, removed, progress).map_err(damaged)?;
        self.first_uncommitted_id = self.memory.entries.next_serial();
        Ok(())
    }

    /// Reads the texts of those sources that it does not have.
    fn read_sources(&mut self, rows: &[ReadEntry], sql: &Sql) -> Result<()> {
        let mut ids: Vec<_> =
            rows.iter().filter_map(|row| row.source).filter(|&id| self.sources.text(id).is_none()).collect();
        ids.sort_unstable();
        ids.dedup();
        self.sources.reserve(ids.len());
        for (id, text) in sql.sources(&ids)? {
            self.text_bytes += text.len();
            self.sources.insert(id, text);
        }
        Ok(())
    }
}
