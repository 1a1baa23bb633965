//! Making databases safe to use in a forked child.
//!
//! A child inherits SQLite's belief that it holds a file's locks, but not the locks. Even a new connection would share that
//! belief, and could write to a log that the parent then removes. So a child's first call closes every inherited
//! connection, and each database opens new ones. That is safe only if no call or transaction was under way at the fork.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

use super::locked;
use super::process::Shared;
use crate::Result;
use crate::error::ensure;

/// The process in which the open connections were made, or 0 before the first.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// The calls and transactions under way, on all databases. No lock of ours or of SQLite's is held outside one.
static CALLS: AtomicUsize = AtomicUsize::new(0);
static DATABASES: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

/// A call under way.
pub(super) struct Call {
    process: u32,
}

impl Call {
    #[inline]
    pub fn begin() -> Result<Self> {
        let process = std::process::id();
        if PROCESS.load(SeqCst) != process {
            adopt(process)?;
        }
        CALLS.fetch_add(1, SeqCst);
        Ok(Self { process })
    }

    /// Whether it began in the process that this one was forked from.
    pub fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    /// Has it counted for good, so that this process never uses a connection again.
    pub fn never_end(&self) {
        CALLS.fetch_add(1, SeqCst);
    }

    pub fn register(&self, database: &Arc<Shared>) {
        let mut databases = locked(&DATABASES);
        databases.retain(|database| database.strong_count() > 0);
        databases.push(Arc::downgrade(database));
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, SeqCst);
    }
}

#[cold]
fn adopt(process: u32) -> Result<()> {
    // Another thread of this process may have got here first, and be in a call by now.
    ensure!(
        CALLS.load(SeqCst) == 0 || PROCESS.load(SeqCst) == process,
        "this process was forked during a call or a transaction on a database, so it cannot use one safely; \
         fork while no thread is using one, or spawn the process"
    );
    let databases = locked(&DATABASES);
    let inherited: Vec<_> = databases.iter().filter_map(Weak::upgrade).collect();
    if PROCESS.load(SeqCst) != process {
        inherited.iter().for_each(|database| database.abandon());
        PROCESS.store(process, SeqCst);
    }
    drop(databases);
    Ok(())
}
