//! The write lock, which one thread of one process has at a time, and the transaction that goes with it.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::cache::{CacheSlot, SlotState};
use super::fork::Call;
use super::locked;
use super::process::Shared;
use super::sql::Durability;
use crate::error::ensure;
use crate::{Error, Result};

/// The transaction under way in this process.
#[derive(Default)]
pub(super) struct WriteLock {
    thread: Option<ThreadId>,
    /// Counts the transactions that have ended, so that a scope which outlives its own cannot spoil the next.
    generation: u64,
    /// The scopes that are open inside the outermost.
    inner_scopes: usize,
    /// The replicas that it has taken.
    taken: Vec<Arc<CacheSlot>>,
    /// Whether an inner scope was given up after it had written, so that the whole can only be rolled back.
    has_failed: bool,
    has_erased: bool,
}

const FAILED: &str = "a write or an inner transaction has failed, so none of this transaction is kept; begin it again";

impl Shared {
    pub(super) fn is_writing_here(&self) -> bool {
        locked(&self.write_lock).thread.is_some_and(|thread| thread == thread::current().id())
    }

    /// Waits for as long as a thread that `is_in_the_way` has the lock.
    pub(super) fn wait_while(
        &self,
        most: Duration,
        is_in_the_way: impl Fn(ThreadId) -> bool,
    ) -> Result<MutexGuard<'_, WriteLock>> {
        let waits = |lock: &mut WriteLock| lock.thread.is_some_and(&is_in_the_way);
        let waited = self.write_ended.wait_timeout_while(locked(&self.write_lock), most, waits);
        let (lock, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() { Err(Error::Busy { path: self.path.clone(), waited: most }) } else { Ok(lock) }
    }
}

/// A transaction, or a part of one that its thread has begun already. It is rolled back unless it is committed.
pub(super) struct Scope<S: Deref<Target = Shared>> {
    shared: S,
    generation: u64,
    is_outermost: bool,
    /// Whether it may have written something. An inner scope that fails before that leaves the whole as it was.
    is_dirty: bool,
    is_committed: bool,
    call: Call,
    /// It belongs to its thread.
    not_send: PhantomData<*const ()>,
}

impl<S: Deref<Target = Shared>> Scope<S> {
    /// It waits for other threads and processes for `most` in all.
    pub fn begin(shared: S, durability: Durability, most: Duration) -> Result<Self> {
        let call = Call::begin()?;
        let start = Instant::now();
        let mut lock = shared.wait_while(most, |thread| thread != thread::current().id())?;
        ensure!(!lock.has_failed, "{FAILED}");
        let is_outermost = lock.thread.replace(thread::current().id()).is_none();
        lock.inner_scopes += usize::from(!is_outermost);
        let generation = lock.generation;
        drop(lock);
        let scope = Self {
            shared,
            generation,
            is_outermost,
            is_dirty: false,
            is_committed: false,
            call,
            not_send: PhantomData,
        };
        if is_outermost {
            scope.shared.with_sql(&scope.shared.writer, |sql| sql.begin(durability, start, most))?;
        }
        Ok(scope)
    }

    /// Locks a replica, and keeps other threads from it until the whole transaction ends.
    pub fn take<'a>(&self, slot: &'a Arc<CacheSlot>) -> MutexGuard<'a, SlotState> {
        let mut state = locked(&slot.state);
        if state.writer.replace(thread::current().id()).is_none() {
            locked(&self.shared.write_lock).taken.push(slot.clone());
        }
        state
    }

    /// Notes that something is about to be written.
    pub fn mark_dirty(&mut self) {
        self.is_dirty = true;
    }

    pub fn clear_log_afterwards(&self) {
        locked(&self.shared.write_lock).has_erased = true;
    }

    pub fn commit(mut self) -> Result<()> {
        // A forked child must not commit its parent's transaction.
        let _call = Call::begin()?;
        let WriteLock { generation, inner_scopes, has_failed, has_erased, .. } = *locked(&self.shared.write_lock);
        let is_in_order = generation == self.generation && !(self.is_outermost && inner_scopes > 0);
        ensure!(is_in_order, "a transaction ended before one that began inside it, so neither is kept");
        ensure!(!has_failed, "{FAILED}");
        if !self.is_outermost {
            self.is_committed = true;
            return Ok(());
        }
        self.shared.with_sql(&self.shared.writer, |sql| {
            sql.commit()?;
            self.is_committed = true;
            if has_erased { sql.clear_log() } else { Ok(()) }
        })
    }
}

impl<S: Deref<Target = Shared>> Drop for Scope<S> {
    fn drop(&mut self) {
        if self.call.is_inherited() {
            return self.call.never_end();
        }
        let mut lock = locked(&self.shared.write_lock);
        if !self.is_outermost {
            if lock.generation == self.generation {
                lock.inner_scopes -= 1;
                lock.has_failed |= self.is_dirty && !self.is_committed;
            }
            return;
        }
        let taken = std::mem::take(&mut lock.taken);
        drop(lock);
        if !self.is_committed
            && let Some(sql) = &*locked(&self.shared.writer)
        {
            sql.roll_back();
        }
        for slot in taken {
            locked(&slot.state).end_transaction(self.is_committed);
        }
        *locked(&self.shared.write_lock) = WriteLock { generation: self.generation + 1, ..WriteLock::default() };
        self.shared.write_ended.notify_all();
    }
}
