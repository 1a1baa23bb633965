//! Named memories in one SQLite file, which any number of processes share.
//!
//! | File | Job |
//! |---|---|
//! | `sql`, `schema.sql`, `row` | The tables |
//! | `replica`, `write`, `sources` | A process's copy of one memory: reading it, catching up, and writing it |
//! | `process`, `transaction`, `cache`, `fork` | What a process's threads share, and how they take turns |
//! | `handle` | `Memory`'s calls |

mod cache;
mod fork;
mod handle;
mod process;
mod replica;
mod row;
mod sources;
mod sql;
mod transaction;
mod write;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use fork::Call;
pub use handle::SharedMemory;
use process::{Owner, Shared};
use sql::Durability;
use transaction::Scope;

use crate::error::ensure;
use crate::memory::{Clock, OWN_CURATOR};
use crate::{Error, Memory, MemoryBuilder, Result};

/// The most bytes in a memory's name.
const LONGEST_NAME: usize = 4096;

/// A panic leaves each of our locked values sound, or marked as stale.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The error for contents that we did not write. Whoever knows the file adds its name.
fn damaged(how: impl fmt::Display) -> Error {
    Error::Invalid(format!("the database is damaged ({how}); restore it from a backup"))
}

/// Any number of named memories in one SQLite file, which threads and processes may share. It needs no server.
///
/// ```
/// use kg_memory::{Database, Memory, Query};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("assistant.db");
/// let db = Database::open(&path)?;
/// let ann = db.memory_with("ann", Memory::builder(10_000).single(["lives_in"]))?;
/// ann.observe([("ann", "lives_in", "oslo")])?;
///
/// // Elsewhere, perhaps in another process:
/// let ann = Database::open(&path)?.memory("ann")?;
/// assert_eq!(ann.ask(Query::Tail("ann", "lives_in"))?.as_deref(), Some("oslo"));
/// # Ok::<(), kg_memory::Error>(())
/// ```
///
/// The file must be on a local disk. A database is cheap to clone, and closes when its last handle is dropped.
#[derive(Clone)]
pub struct Database(Arc<Owner>);

/// Calls that are kept or lost together, from [`Database::begin`]. It is rolled back unless it is committed.
#[must_use]
pub struct Transaction {
    inner: Scope<Arc<Shared>>,
    /// Keeps the database open.
    _owner: Arc<Owner>,
}

impl Transaction {
    /// Makes all its calls durable, and shows them to other threads and processes.
    pub fn commit(self) -> Result<()> {
        self.inner.commit()
    }
}

impl Database {
    /// How long a call waits for another writer, unless [another time is given](Self::open_with_timeout).
    pub const TIMEOUT: Duration = Duration::from_secs(5);

    /// Opens a database, or makes one that only its owner can read.
    ///
    /// A file that is not ours, is damaged or is from a newer release is refused, and left as it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_timeout(path, Self::TIMEOUT)
    }

    /// As [`Self::open`]. A call that has waited for `timeout` gives up with [`Error::Busy`].
    pub fn open_with_timeout(path: impl AsRef<Path>, timeout: Duration) -> Result<Self> {
        let call = Call::begin()?;
        // SQLite gives some relative names a meaning, and the working folder may change.
        let path = std::path::absolute(&path).map_err(Error::io(path.as_ref()))?;
        sql::create_file(&path)?;
        let shared = Arc::new(Shared::new(path, timeout));
        call.register(&shared);
        // Both connections must be to one file, whatever takes its place later.
        for connection in [&shared.reader, &shared.writer] {
            shared.with_sql(connection, |sql| sql.find(""))?;
        }
        Ok(Self(Arc::new(Owner(shared))))
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// How long a call waits for another writer.
    pub fn timeout(&self) -> Duration {
        self.0.timeout
    }

    /// Whether [`Self::close`] has closed it.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed.load(std::sync::atomic::Ordering::SeqCst)
    }

    /// The memory of this name. If it is missing, it is made, with no bound.
    pub fn memory(&self, name: &str) -> Result<SharedMemory> {
        self.memory_with(name, MemoryBuilder::default())
    }

    /// The memory of this name. If it is missing, `builder` makes it.
    ///
    /// One that exists takes the builder's bounds, window and declarations, as far as it has any, which may evict. Its
    /// policy and its other settings cannot change. A curator of your own cannot be stored.
    pub fn memory_with(&self, name: &str, builder: MemoryBuilder) -> Result<SharedMemory> {
        let handle = SharedMemory { clock: builder.given_clock(), ..self.handle(name)? };
        let requested = builder.into_requested()?;
        if self.0.try_read(name, &handle.clock, |memory| requested.are_met_by(memory))?.transpose()? != Some(true) {
            self.0.write(
                name,
                &handle.clock,
                || requested.new_memory().map(Some),
                |memory| requested.apply_to(memory),
            )?;
        }
        Ok(handle)
    }

    /// A handle that makes nothing. Its calls are errors for as long as there is no memory of this name.
    pub fn handle(&self, name: &str) -> Result<SharedMemory> {
        ensure!(name.len() <= LONGEST_NAME, "a memory's name has {} bytes, and may have {LONGEST_NAME}", name.len());
        Ok(SharedMemory { shared: self.0.clone(), name: name.into(), clock: Clock::default() })
    }

    /// The names of its memories, in order.
    pub fn names(&self) -> Result<Vec<String>> {
        let _call = Call::begin()?;
        self.0.reading(|sql| sql.names())
    }

    /// Whether it has a memory of this name.
    pub fn contains(&self, name: &str) -> Result<bool> {
        let _call = Call::begin()?;
        self.0.reading(|sql| Ok(sql.find(name)?.is_some()))
    }

    /// Erases a memory from the disk, and says whether there was one. Its handles then give errors, until it is made again.
    pub fn delete(&self, name: &str) -> Result<bool> {
        let mut transaction = Scope::begin(&**self.0, Durability::Full, self.timeout())?;
        transaction.mark_dirty();
        transaction.clear_log_afterwards();
        let slot = locked(&self.0.cache).get(name);
        transaction.take(&slot).replica = None;
        let deleted = self.0.with_sql(&self.0.writer, |sql| sql.find(name)?.map(|id| sql.delete(id)).transpose())?;
        transaction.commit().map(|()| deleted.is_some())
    }

    /// Stores a memory under a new name, with its settings and all that it has learned.
    pub fn import_memory(&self, name: &str, memory: Memory) -> Result<SharedMemory> {
        let handle = self.handle(name)?;
        ensure!(memory.kind.is_some(), "{OWN_CURATOR}");
        let scope = Scope::begin(&**self.0, Durability::Full, self.timeout())?;
        ensure!(!self.contains(name)?, "{} has a memory {name:?} already; delete it first", self.path().display());
        self.0.write(name, &handle.clock, || Ok(Some(memory)), |_| Ok(()))?;
        scope.commit().map(|()| handle)
    }

    /// A copy of a memory, which has no more to do with the database.
    pub fn export_memory(&self, name: &str) -> Result<Memory> {
        self.handle(name)?.read(|memory| memory.duplicate())
    }

    /// Groups this thread's calls on any of its memories, until the transaction is committed or dropped.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let db = kg_memory::Database::open(folder.path().join("assistant.db"))?;
    /// let transaction = db.begin()?;
    /// db.memory("ann")?.observe([("ann", "owes", "bob")])?;
    /// db.memory("bob")?.observe([("bob", "lent_to", "ann")])?;
    /// transaction.commit()?;
    /// # Ok::<(), kg_memory::Error>(())
    /// ```
    ///
    /// Other writers wait meanwhile, so keep it short. One transaction inside another is a part of that, and if it is
    /// dropped, the whole fails.
    pub fn begin(&self) -> Result<Transaction> {
        let mut transaction = Scope::begin(self.0.0.clone(), Durability::Full, self.timeout())?;
        transaction.mark_dirty();
        Ok(Transaction { inner: transaction, _owner: self.0.clone() })
    }

    /// Writes what questions have taught, and closes the file for all of this database's handles. If it is
    /// [busy](Error::Busy), it stays open.
    pub fn close(&self) -> Result<()> {
        self.0.close()
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Database").field(&self.path()).finish()
    }
}
