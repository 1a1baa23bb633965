//! What one process's handles to a database share: two connections, the copies, and the write lock.
//!
//! Questions have a connection of their own, so they wait for no write to another memory. A copy is always locked before
//! a connection.

use std::io::ErrorKind;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use super::cache::{Cache, CacheSlot, SlotState};
use super::fork::Call;
use super::locked;
use super::replica::Replica;
use super::sql::{Durability, Sql};
use super::transaction::{Scope, WriteLock};
use crate::error::ensure;
use crate::memory::Clock;
use crate::{Error, Memory, Result};

/// Learning that would be lost otherwise waits this long for another writer, which is enough for several usual writes.
const LAST_CHANCE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Shared {
    pub path: PathBuf,
    pub timeout: Duration,
    /// Each is opened when it is first needed.
    pub reader: Mutex<Option<Sql>>,
    pub writer: Mutex<Option<Sql>>,
    pub write_lock: Mutex<WriteLock>,
    pub write_ended: Condvar,
    pub cache: Mutex<Cache>,
    pub is_closed: AtomicBool,
}

impl Shared {
    pub fn new(path: PathBuf, timeout: Duration) -> Self {
        Self { path, timeout, ..Self::default() }
    }

    pub fn with_sql<T>(&self, connection: &Mutex<Option<Sql>>, work: impl FnOnce(&mut Sql) -> Result<T>) -> Result<T> {
        let mut connection = locked(connection);
        ensure!(!self.is_closed.load(Ordering::SeqCst), "{} has been closed; open it again", self.path.display());
        let sql = match &mut *connection {
            Some(sql) => sql,
            none => none.insert(Sql::open(&self.path, self.timeout)?),
        };
        work(sql).map_err(Error::in_file(&self.path))
    }

    /// Reads what has been committed, and what this thread's transaction has written.
    pub fn reading<T>(&self, work: impl FnOnce(&mut Sql) -> Result<T>) -> Result<T> {
        self.with_sql(if self.is_writing_here() { &self.writer } else { &self.reader }, work)
    }

    /// Locks a copy, once no other thread's transaction has it.
    fn lock<'a>(&self, slot: &'a CacheSlot) -> Result<MutexGuard<'a, SlotState>> {
        loop {
            let state = locked(&slot.state);
            let Some(writer) = state.writer.filter(|&writer| writer != thread::current().id()) else {
                return Ok(state);
            };
            drop(state);
            drop(self.wait_while(self.timeout, |thread| thread == writer)?);
        }
    }

    fn missing(&self, name: &str) -> Error {
        Error::Invalid(format!("{} has no memory {name:?}", self.path.display()))
    }

    /// Does work that changes no fact, on a copy that is up to date. It gives `None` if there is no such memory.
    pub fn try_read<T>(&self, name: &str, clock: &Clock, work: impl FnOnce(&mut Memory) -> T) -> Result<Option<T>> {
        let _call = Call::begin()?;
        let slot = locked(&self.cache).get(name);
        let mut state = self.lock(&slot)?;
        self.reading(|sql| Replica::refresh(&mut state.replica, name, sql))?;
        let Some(replica) = &mut state.replica else {
            drop(state);
            self.note_size(name, 0);
            return Ok(None);
        };
        replica.memory.clock = clock.clone();
        // It stays so if the work panics.
        replica.is_stale = true;
        let result = work(&mut replica.memory);
        ensure!(!replica.memory.has_edits(), "a read changed the memory {name:?}, and that is undone; use `write`");
        replica.is_stale = false;
        let is_learning_due = replica.is_learning_due();
        let bytes = replica.memory.footprint(replica.text_bytes);
        drop(state);
        if is_learning_due
            && self.write_learning(std::slice::from_ref(&slot), Duration::ZERO).is_err()
            && let Some(replica) = &mut locked(&slot.state).replica
        {
            replica.put_off_learning();
        }
        self.note_size(name, bytes);
        Ok(Some(result))
    }

    pub fn read<T>(&self, name: &str, clock: &Clock, work: impl FnOnce(&mut Memory) -> T) -> Result<T> {
        self.try_read(name, clock, work)?.ok_or_else(|| self.missing(name))
    }

    /// Does work on a copy that is up to date, and writes what it changed, in a transaction. If the memory is missing,
    /// `new` may give the one to begin with.
    pub fn write<T>(
        &self,
        name: &str,
        clock: &Clock,
        new: impl FnOnce() -> Result<Option<Memory>>,
        work: impl FnOnce(&mut Memory) -> Result<T>,
    ) -> Result<T> {
        let mut transaction = Scope::begin(self, Durability::Full, self.timeout)?;
        let slot = locked(&self.cache).get(name);
        let mut state = transaction.take(&slot);
        self.reading(|sql| Replica::refresh(&mut state.replica, name, sql))?;
        if state.replica.is_none()
            && let Some(memory) = new()?
        {
            transaction.mark_dirty();
            state.replica = Some(Replica::new(self.with_sql(&self.writer, |sql| sql.create(name))?, memory));
        }
        let SlotState { replica, is_written, .. } = &mut *state;
        let replica = replica.as_mut().ok_or_else(|| self.missing(name))?;
        replica.memory.clock = clock.clone();
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut replica.memory)));
        let has_edits = replica.version == 0 || replica.memory.has_edits();
        if has_edits || outcome.is_err() {
            transaction.mark_dirty();
            *is_written = true;
            replica.is_stale = true;
        }
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        let has_erased = replica.memory.take_erasure();
        if has_erased {
            transaction.clear_log_afterwards();
        }
        if has_edits {
            self.with_sql(&self.writer, |sql| replica.write(sql, has_erased))?;
            replica.is_stale = false;
        }
        let bytes = replica.memory.footprint(replica.text_bytes);
        drop(state);
        transaction.commit()?;
        self.note_size(name, bytes);
        Ok(result)
    }

    /// Notes a copy's size, and lets go of others if need be. Their learning is written unless another writer is slow.
    fn note_size(&self, name: &str, bytes: usize) {
        let released = locked(&self.cache).note_size(name, bytes);
        let _ = self.write_learning(&released, LAST_CHANCE);
    }

    /// Writes what these copies have learned since their last write. It waits `most` for another writer.
    fn write_learning(&self, copies: &[Arc<CacheSlot>], most: Duration) -> Result<()> {
        let has_learned = |replica: &mut Replica| replica.is_stale || replica.memory.has_unwritten_learning();
        let copies: Vec<_> =
            copies.iter().filter(|slot| locked(&slot.state).replica.as_mut().is_some_and(has_learned)).collect();
        if copies.is_empty() {
            return Ok(());
        }
        let mut transaction = Scope::begin(self, Durability::Lax, most)?;
        transaction.mark_dirty();
        for slot in copies {
            let mut state = transaction.take(slot);
            state.is_written = true;
            self.with_sql(&self.writer, |sql| {
                Replica::refresh(&mut state.replica, &slot.name, sql)?;
                state.replica.as_mut().map_or(Ok(()), |replica| replica.write(sql, true))
            })?;
        }
        transaction.commit()
    }

    fn write_all_learning(&self, most: Duration) -> Result<()> {
        let slots = locked(&self.cache).slots();
        match self.write_learning(&slots, most) {
            // A file that can only be read may still be asked.
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::PermissionDenied => Ok(()),
            written => written,
        }
    }

    /// Writes what has been learned, and closes the connections. If another writer is in the way, it stays open.
    pub fn close(&self) -> Result<()> {
        let _call = Call::begin()?;
        ensure!(!self.is_writing_here(), "a transaction is under way on {}; end it first", self.path.display());
        drop(self.wait_while(self.timeout, |_| true)?);
        let written = self.write_all_learning(self.timeout);
        if !matches!(written, Err(Error::Busy { .. })) {
            self.disconnect();
        }
        written
    }

    fn disconnect(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        *locked(&self.cache) = Cache::default();
        for connection in [&self.reader, &self.writer] {
            locked(connection).take();
        }
    }

    /// Closes the connections that a forked child has inherited, without touching the file. What the copies have
    /// learned is the parent's to write.
    pub fn abandon(&self) {
        *locked(&self.cache) = Cache::default();
        for connection in [&self.reader, &self.writer] {
            if let Some(sql) = locked(connection).take() {
                let _ = sql.checkpoint_on_close(false);
            }
        }
    }
}

/// Closes a database when its last handle goes. By then a forked child could no longer find the [`Shared`] itself.
pub(super) struct Owner(pub Arc<Shared>);

impl Deref for Owner {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        match Call::begin() {
            // Nobody can hear of an error here, or has asked to wait.
            Ok(_call) => {
                let _ = self.write_all_learning(LAST_CHANCE);
                self.disconnect();
            }
            // Closing an inherited transaction would roll it back for the parent too.
            Err(_) => std::mem::forget(self.0.clone()),
        }
    }
}
