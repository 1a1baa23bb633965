//! One connection to SQLite. All the SQL is here and in `schema.sql`, and every name and text is bound as a parameter.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, params};

use super::locked;
use super::row::Row;
use crate::{Error, Result};

/// Marks a file as ours: "KGMM".
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"KGMM");
const SCHEMA_VERSION: i32 = 1;
#[cfg(unix)]
const OWNER_ONLY: u32 = 0o600;
/// The pause between tries for a lock. SQLite's own pauses grow to 100 ms, which lets a busy writer starve the others.
const PAUSE: Duration = Duration::from_micros(300);

/// A record is cut into pieces that fit in a page. Otherwise every question's look-up of the version would read all of it.
const PIECE_BYTES: usize = 900;

/// A memory's key in the tables. Once committed, it is never used again.
pub(super) type MemoryId = i64;

/// How far a commit must have gone when it returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Durability {
    /// To the disk.
    Full,
    /// Only to the operating system, which will do for learning.
    Lax,
}

pub(super) struct Sql {
    connection: Connection,
    path: PathBuf,
    identity: Option<u64>,
    timeout: Duration,
    durability: Durability,
}

macro_rules! entry_columns {
    () => {
        "id, serial, head, relation, tail, source, standing, pinned, at, until, since, importance, novelty, companions, \
         time_added, last_accessed, num_recalled, times_asked"
    };
}

fn read_row<'a>(row: &'a rusqlite::Row<'_>) -> rusqlite::Result<Row<'a>> {
    let text = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str()?);
    Ok(Row {
        id: row.get(0)?,
        serial: row.get(1)?,
        names: [text(2)?, text(3)?, text(4)?],
        source: row.get(5)?,
        standing: text(6)?,
        pinned: row.get(7)?,
        at: row.get(8)?,
        until: row.get(9)?,
        since: row.get(10)?,
        importance: row.get(11)?,
        novelty: row.get(12)?,
        companions: row.get(13)?,
        time_added: row.get(14)?,
        last_accessed: row.get(15)?,
        num_recalled: row.get(16)?,
        times_asked: row.get(17)?,
    })
}

/// Makes an empty file unless there is one. Only its owner can read an empty one, and SQLite gives its log the same mode.
pub(super) fn create_file(path: &Path) -> Result<()> {
    // Closing a file ends all of this process's locks on it, so no other thread may have opened it by then.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = locked(&CREATING);
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(OWNER_ONLY);
    match options.write(true).create_new(true).open(crate::disk::destination(path)?) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(Error::io(path)(error)),
        _ => {}
    }
    match fs::metadata(path).map_err(Error::io(path))?.len() {
        #[cfg(unix)]
        0 => fs::set_permissions(path, fs::Permissions::from_mode(OWNER_ONLY)).map_err(Error::io(path)),
        // SQLite would take it for empty.
        1 => Err(not_a_database(path.to_owned())),
        _ => Ok(()),
    }
}

/// What tells the file at a path from another that takes its place. Elsewhere, an open file cannot be removed.
fn identity(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    return fs::metadata(path).ok().map(|file| file.ino());
    #[cfg(not(unix))]
    path.exists().then_some(0)
}

fn not_a_database(path: PathBuf) -> Error {
    let reason = "this is not a database of kg-memory; if it is a saved memory, load it and import that".into();
    Error::Unreadable { path, reason }
}

impl Sql {
    /// Opens a file that is ours or is empty. Any other is left as it is.
    pub fn open(path: &Path, timeout: Duration) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags).map_err(|error| explain(error, path, timeout))?;
        connection.set_prepared_statement_cache_capacity(32);
        let sql =
            Self { connection, path: path.to_owned(), identity: identity(path), timeout, durability: Durability::Full };
        sql.run(|connection| connection.busy_timeout(Duration::ZERO))?;
        // Without this, SQLite plans a statement afresh whenever its parameters change.
        sql.run(|connection| connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true))?;
        sql.checkpoint_on_close(false)?;
        let is_ours = sql.is_ours()?;
        // `fullfsync` is how macOS is made to reach the disk.
        sql.batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY",
        )?;
        if !is_ours {
            sql.batch("BEGIN EXCLUSIVE")?;
            // Another process may have been quicker.
            if !sql.is_ours()? {
                sql.batch(include_str!("schema.sql"))?;
                sql.batch(&format!(
                    "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION}"
                ))?;
            }
            sql.commit()?;
        }
        sql.batch("PRAGMA journal_mode = WAL")?;
        sql.checkpoint_on_close(true)?;
        Ok(sql)
    }

    /// `false` if the file is empty, and an error if it is anything else than ours.
    fn is_ours(&self) -> Result<bool> {
        let marks = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                     FROM pragma_application_id, pragma_user_version";
        let reason = match self.one(marks, [], |row| <(i32, i32, i32)>::try_from(row))?.unwrap_or_default() {
            (0, 0, 0) => return Ok(false),
            (APPLICATION_ID, SCHEMA_VERSION, _) => return Ok(true),
            (APPLICATION_ID, version, _) => {
                format!("its schema has version {version} and this release reads {SCHEMA_VERSION}; upgrade kg-memory")
            }
            _ => "this SQLite file was not made by kg-memory; name another".into(),
        };
        Err(Error::Unreadable { path: self.path.clone(), reason })
    }

    /// Whether the last connection to close moves the log into the file and removes it.
    pub fn checkpoint_on_close(&self, does: bool) -> Result<()> {
        self.run(|connection| connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !does).map(drop))
    }

    /// Does some work, and again for as long as the file is locked and the timeout allows.
    fn run<T>(&self, work: impl FnMut(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.run_within(None, self.timeout, work)
    }

    /// The same for `most` after `start` or, with none, after the first try.
    fn run_within<T>(
        &self,
        mut start: Option<Instant>,
        most: Duration,
        mut work: impl FnMut(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        loop {
            match work(&self.connection) {
                Err(error) if is_busy(&error) && start.get_or_insert_with(Instant::now).elapsed() < most => {
                    thread::sleep(PAUSE)
                }
                result => return result.map_err(|error| explain(error, &self.path, most)),
            }
        }
    }

    fn batch(&self, statements: &str) -> Result<()> {
        self.run(|connection| connection.execute_batch(statements))
    }

    fn execute(&self, statement: &str, values: impl Params + Copy) -> Result<()> {
        self.run(|connection| connection.prepare_cached(statement)?.execute(values).map(drop))
    }

    fn one<T>(
        &self,
        query: &str,
        values: impl Params + Copy,
        read: impl Fn(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.run(|connection| connection.prepare_cached(query)?.query_row(values, &read).optional())
    }

    fn all<T>(
        &self,
        query: &str,
        values: impl Params + Copy,
        mut read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.run(|connection| connection.prepare_cached(query)?.query_map(values, &mut read)?.collect())
    }

    /// Becomes the one writer, unless that takes until `most` after `start`.
    pub fn begin(&mut self, durability: Durability, start: Instant, most: Duration) -> Result<()> {
        if durability != self.durability {
            self.batch(if durability == Durability::Full {
                "PRAGMA synchronous = FULL"
            } else {
                "PRAGMA synchronous = NORMAL"
            })?;
            self.durability = durability;
        }
        if identity(&self.path) != self.identity {
            let reason =
                "the file has been removed or replaced since it was opened, so a write would be lost; open it again";
            return Err(Error::io(&self.path)(io::Error::new(ErrorKind::NotFound, reason)));
        }
        self.run_within(Some(start), most, |connection| {
            connection.prepare_cached("BEGIN IMMEDIATE")?.execute([]).map(drop)
        })
    }

    pub fn commit(&self) -> Result<()> {
        self.execute("COMMIT", [])
    }

    /// Ends any transaction. After some errors SQLite has done that itself.
    pub fn roll_back(&self) {
        if !self.connection.is_autocommit() {
            let _ = self.execute("ROLLBACK", []);
        }
    }

    /// Has all the queries of `work` see the file as of one moment.
    pub fn at_one_moment<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return work();
        }
        self.execute("BEGIN", [])?;
        let result = work();
        self.roll_back();
        result
    }

    /// Moves the log into the file and empties it. Deleted text has been overwritten, so none is then left in either.
    pub fn clear_log(&self) -> Result<()> {
        let checkpoint = |connection: &Connection| {
            let is_blocked = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
            let busy = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
            if is_blocked { Err(rusqlite::Error::SqliteFailure(busy, None)) } else { Ok(()) }
        };
        self.run(checkpoint).map_err(|cause| Error::NotCleared(Box::new(cause)))
    }

    /// Each memory's name, in order.
    pub fn names(&self) -> Result<Vec<String>> {
        self.all("SELECT name FROM memories ORDER BY name", [], |row| row.get(0))
    }

    pub fn find(&self, name: &str) -> Result<Option<MemoryId>> {
        self.one("SELECT id FROM memories WHERE name = ?", [name], |row| row.get(0))
    }

    pub fn create(&self, name: &str) -> Result<MemoryId> {
        self.execute("INSERT INTO memories (name, settings) VALUES (?, x'')", [name])?;
        Ok(self.connection.last_insert_rowid())
    }

    pub fn delete(&self, memory: MemoryId) -> Result<()> {
        self.empty(memory)?;
        self.execute("DELETE FROM learning WHERE memory = ?", [memory])?;
        self.execute("DELETE FROM memories WHERE id = ?", [memory])
    }

    /// Deletes a memory's entries, sources and changes.
    pub fn empty(&self, memory: MemoryId) -> Result<()> {
        self.execute("DELETE FROM sources WHERE id IN (SELECT source FROM entries WHERE memory = ?)", [memory])?;
        self.execute("DELETE FROM entries WHERE memory = ?", [memory])?;
        self.delete_changes_before(memory, i64::MAX)
    }

    pub fn settings(&self, memory: MemoryId) -> Result<Option<Vec<u8>>> {
        self.one("SELECT settings FROM memories WHERE id = ?", [memory], |row| row.get(0))
    }

    pub fn set_settings(&self, memory: MemoryId, settings: &[u8]) -> Result<()> {
        self.execute("UPDATE memories SET settings = ? WHERE id = ?", params![settings, memory])
    }

    pub fn entries<T>(&self, memory: MemoryId, mut read: impl FnMut(Row<'_>) -> T) -> Result<Vec<T>> {
        let query = concat!("SELECT ", entry_columns!(), " FROM entries WHERE memory = ?");
        self.all(query, [memory], |row| read_row(row).map(&mut read))
    }

    pub fn entry<T>(&self, memory: MemoryId, id: i64, mut read: impl FnMut(Row<'_>) -> T) -> Result<Option<T>> {
        let query = concat!("SELECT ", entry_columns!(), " FROM entries WHERE memory = ? AND id = ?");
        Ok(self.all(query, [memory, id], |row| read_row(row).map(&mut read))?.pop())
    }

    pub fn put_entry(&self, memory: MemoryId, row: &Row<'_>) -> Result<()> {
        let statement = concat!(
            "REPLACE INTO entries (memory, ",
            entry_columns!(),
            ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        );
        let [head, relation, tail] = row.names;
        #[rustfmt::skip]
        let values = params![
            memory, row.id, row.serial, head, relation, tail, row.source, row.standing, row.pinned, row.at, row.until, row.since,
            row.importance, row.novelty, row.companions, row.time_added, row.last_accessed, row.num_recalled, row.times_asked,
        ];
        self.execute(statement, values)
    }

    pub fn delete_entry(&self, memory: MemoryId, id: i64) -> Result<()> {
        self.execute("DELETE FROM entries WHERE memory = ? AND id = ?", [memory, id])
    }

    /// The texts with these ids, as far as they are there.
    pub fn sources(&self, ids: &[i64]) -> Result<Vec<(i64, Arc<str>)>> {
        self.run(|connection| {
            // They were mostly written one after another, and a run of rows is far quicker to read than each by itself.
            let mut query = connection.prepare_cached("SELECT id, text FROM sources WHERE id BETWEEN ? AND ?")?;
            let mut texts = Vec::with_capacity(ids.len());
            for run in ids.chunk_by(|id, next| id + 1 == *next) {
                for row in query.query_map([run[0], run[run.len() - 1]], |row| row.try_into())? {
                    texts.push(row?);
                }
            }
            Ok(texts)
        })
    }

    /// Gives the text's id, which once committed is never used again.
    pub fn put_source(&self, text: &str) -> Result<i64> {
        self.execute("INSERT INTO sources (text) VALUES (?)", [text])?;
        Ok(self.connection.last_insert_rowid())
    }

    pub fn delete_source(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM sources WHERE id = ?", [id])
    }

    /// `None` if the memory has been deleted.
    pub fn version(&self, memory: MemoryId) -> Result<Option<i64>> {
        self.one("SELECT version FROM changes WHERE memory = ? ORDER BY version DESC LIMIT 1", [memory], |row| {
            row.get(0)
        })
    }

    /// Each version from this one on that is still on record, with its record.
    pub fn changes_from(&self, memory: MemoryId, version: i64) -> Result<Vec<(i64, Vec<u8>)>> {
        let query = "SELECT version, record FROM changes WHERE memory = ? AND version >= ? ORDER BY version, piece";
        let pieces: Vec<(i64, Vec<u8>)> = self.all(query, [memory, version], |row| row.try_into())?;
        let join =
            |pieces: &[(i64, Vec<u8>)]| (pieces[0].0, pieces.iter().flat_map(|(_, bytes)| bytes).copied().collect());
        Ok(pieces.chunk_by(|a, b| a.0 == b.0).map(join).collect())
    }

    pub fn put_change(&self, memory: MemoryId, version: i64, record: &[u8]) -> Result<()> {
        (0..).zip(record.chunks(PIECE_BYTES)).try_for_each(|(piece, bytes): (i64, _)| {
            self.execute("INSERT INTO changes VALUES (?, ?, ?, ?)", params![memory, version, piece, bytes])
        })
    }

    pub fn delete_changes_before(&self, memory: MemoryId, version: i64) -> Result<()> {
        self.execute("DELETE FROM changes WHERE memory = ? AND version < ?", [memory, version])
    }

    /// What a memory had learned, and by which version.
    pub fn snapshot(&self, memory: MemoryId) -> Result<Option<(i64, Vec<u8>)>> {
        self.one("SELECT version, snapshot FROM learning WHERE memory = ?", [memory], |row| row.try_into())
    }

    pub fn put_snapshot(&self, memory: MemoryId, version: i64, snapshot: &[u8]) -> Result<()> {
        self.execute("REPLACE INTO learning VALUES (?, ?, ?)", params![memory, version, snapshot])
    }
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn explain(error: rusqlite::Error, path: &Path, waited: Duration) -> Error {
    let path = path.to_owned();
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => return Error::Busy { path, waited },
        Some(ErrorCode::NotADatabase) => return not_a_database(path),
        // With our own statements, the last two mean a missing table and a value of the wrong type.
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::ConstraintViolation | ErrorCode::Unknown) | None => {
            return Error::in_file(&path)(super::damaged(error));
        }
        Some(ErrorCode::DiskFull) => ErrorKind::StorageFull,
        Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => ErrorKind::PermissionDenied,
        Some(ErrorCode::CannotOpen) => {
            let reason = "it cannot be opened; it and its folder must be there, and let you read and write";
            return Error::Io { path, source: io::Error::other(reason) };
        }
        Some(_) => ErrorKind::Other,
    };
    Error::Io { path, source: io::Error::new(kind, error.to_string()) }
}
