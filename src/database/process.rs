//! What one process's handles to a database share: two connections, the copies, and the turn to write.
//!
//! Questions have a connection of their own, so they wait for no write to another memory. A copy is always locked before
//! a connection.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use super::cache::{Cache, Held, HeldState};
use super::fork::Call;
use super::locked;
use super::replica::Replica;
use super::sql::{Durability, Sql};
use super::transaction::{Transaction, Turn};
use crate::error::ensure;
use crate::memory::Clock;
use crate::{Error, Memory, Result};

pub(super) struct Shared {
    pub path: PathBuf,
    pub timeout: Duration,
    /// Each is opened when it is first needed.
    pub reader: Mutex<Option<Sql>>,
    pub writer: Mutex<Option<Sql>>,
    pub turn: Mutex<Turn>,
    pub turn_ended: Condvar,
    pub cache: Mutex<Cache>,
    pub is_closed: AtomicBool,
}

impl Shared {
    pub fn new(path: PathBuf, timeout: Duration) -> Self {
        let (reader, writer, turn, turn_ended, cache, is_closed) = Default::default();
        Self { path, timeout, reader, writer, turn, turn_ended, cache, is_closed }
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
        self.with_sql(if self.is_my_turn() { &self.writer } else { &self.reader }, work)
    }

    /// Locks a copy, once no other thread's transaction has it.
    fn lock<'a>(&self, held: &'a Held) -> Result<MutexGuard<'a, HeldState>> {
        loop {
            let state = locked(&held.state);
            let Some(writer) = state.writer.filter(|&writer| writer != thread::current().id()) else {
                return Ok(state);
            };
            drop(state);
            self.wait_for(writer)?;
        }
    }

    fn missing(&self, name: &str) -> Error {
        Error::Invalid(format!("{} has no memory {name:?}", self.path.display()))
    }

    /// Does work that changes no fact, on a copy that is up to date. It gives `None` if there is no such memory.
    pub fn try_read<T>(&self, name: &str, clock: &Clock, work: impl FnOnce(&mut Memory) -> T) -> Result<Option<T>> {
        let _call = Call::begin()?;
        let held = locked(&self.cache).get(name);
        let mut state = self.lock(&held)?;
        self.reading(|sql| Replica::refresh(&mut state.replica, name, sql))?;
        let Some(replica) = &mut state.replica else {
            drop(state);
            self.weigh(name, 0);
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
        if is_learning_due && self.write_learning(std::slice::from_ref(&held), Durability::IfFree).is_err() {
            locked(&held.state).replica.iter_mut().for_each(Replica::put_off_learning);
        }
        self.weigh(name, bytes);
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
        let mut transaction = Transaction::begin(self, Durability::Full)?;
        let held = locked(&self.cache).get(name);
        let mut state = transaction.take(&held);
        self.reading(|sql| Replica::refresh(&mut state.replica, name, sql))?;
        if state.replica.is_none()
            && let Some(memory) = new()?
        {
            transaction.risk();
            state.replica = Some(Replica::new(self.with_sql(&self.writer, |sql| sql.create(name))?, memory));
        }
        let HeldState { replica, is_written, .. } = &mut *state;
        let replica = replica.as_mut().ok_or_else(|| self.missing(name))?;
        replica.memory.clock = clock.clone();
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut replica.memory)));
        let has_edits = replica.version == 0 || replica.memory.has_edits();
        if has_edits || outcome.is_err() {
            transaction.risk();
            *is_written = true;
            replica.is_stale = true;
        }
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        if replica.memory.take_erasure() {
            transaction.clear_log_afterwards();
        }
        if has_edits {
            self.with_sql(&self.writer, |sql| replica.write(sql, false))?;
            replica.is_stale = false;
        }
        let bytes = replica.memory.footprint(replica.text_bytes);
        drop(state);
        transaction.commit()?;
        self.weigh(name, bytes);
        Ok(result)
    }

    /// Notes a copy's size, and lets go of others if need be. Their learning is written if that takes no waiting.
    fn weigh(&self, name: &str, bytes: usize) {
        let released = locked(&self.cache).weigh(name, bytes);
        let _ = self.write_learning(&released, Durability::IfFree);
    }

    /// Writes what these copies have learned since their last write.
    fn write_learning(&self, copies: &[Arc<Held>], durability: Durability) -> Result<()> {
        let has_learned = |replica: &mut Replica| replica.is_stale || replica.memory.has_unwritten_learning();
        let copies: Vec<_> =
            copies.iter().filter(|held| locked(&held.state).replica.as_mut().is_some_and(has_learned)).collect();
        if copies.is_empty() {
            return Ok(());
        }
        let mut transaction = Transaction::begin(self, durability)?;
        transaction.risk();
        for held in copies {
            let mut state = transaction.take(held);
            state.is_written = true;
            self.with_sql(&self.writer, |sql| {
                Replica::refresh(&mut state.replica, &held.name, sql)?;
                state.replica.as_mut().map_or(Ok(()), |replica| replica.write(sql, true))
            })?;
        }
        transaction.commit()
    }

    /// Writes what has been learned, and closes the connections.
    pub fn close(&self) -> Result<()> {
        let _call = Call::begin()?;
        ensure!(!self.is_my_turn(), "a transaction is under way on {}; end it first", self.path.display());
        if self.is_closed.load(Ordering::SeqCst) {
            return Ok(());
        }
        drop(self.wait_for_turn()?);
        let copies = locked(&self.cache).take_all();
        let written = self.write_learning(&copies, Durability::Full);
        self.is_closed.store(true, Ordering::SeqCst);
        for connection in [&self.reader, &self.writer] {
            locked(connection).take();
        }
        written
    }

    /// Closes the connections that a forked child has inherited, without touching the file. What the copies have
    /// learned is the parent's to write.
    pub fn abandon(&self) {
        locked(&self.cache).take_all();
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
            Ok(_call) => _ = self.close(),
            // Closing an inherited transaction would roll it back for the parent too.
            Err(_) => std::mem::forget(self.0.clone()),
        }
    }
}
