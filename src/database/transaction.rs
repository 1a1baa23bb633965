//! The turn to write, which one thread of one process has at a time.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use super::cache::{Held, HeldState};
use super::fork::Call;
use super::locked;
use super::process::Shared;
use super::sql::{Durability, Sql};
use crate::error::ensure;
use crate::{Error, Result};

/// The transaction under way in this process.
#[derive(Default)]
pub(super) struct Turn {
    thread: Option<ThreadId>,
    /// The copies that it has taken.
    taken: Vec<Arc<Held>>,
    /// Whether a part of it has failed, so that it can only be rolled back.
    has_failed: bool,
    has_erased: bool,
}

impl Shared {
    pub(super) fn is_my_turn(&self) -> bool {
        locked(&self.turn).thread.is_some_and(|thread| thread == thread::current().id())
    }

    fn wait_while(&self, is_in_the_way: impl Fn(ThreadId) -> bool) -> Result<MutexGuard<'_, Turn>> {
        let waits = |turn: &mut Turn| turn.thread.is_some_and(&is_in_the_way);
        let waited = self.turn_ended.wait_timeout_while(locked(&self.turn), self.timeout, waits);
        let (turn, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() { Err(Error::Busy { path: self.path.clone(), waited: self.timeout }) } else { Ok(turn) }
    }

    /// Waits until no other thread has a transaction.
    pub(super) fn wait_for_turn(&self) -> Result<MutexGuard<'_, Turn>> {
        self.wait_while(|thread| thread != thread::current().id())
    }

    /// Waits until this one has none.
    pub(super) fn wait_for(&self, writer: ThreadId) -> Result<()> {
        self.wait_while(|thread| thread == writer).map(drop)
    }
}

/// A transaction, or a part of one that its thread has begun already. It is rolled back unless it is committed.
pub(super) struct Transaction<S: Deref<Target = Shared>> {
    shared: S,
    is_outermost: bool,
    /// Whether it may have written something. A part that fails before that leaves the whole as it was.
    is_at_risk: bool,
    is_committed: bool,
    call: Call,
    /// It belongs to its thread.
    not_send: PhantomData<*const ()>,
}

impl<S: Deref<Target = Shared>> Transaction<S> {
    pub fn begin(shared: S, durability: Durability) -> Result<Self> {
        let call = Call::begin()?;
        let mut turn = if durability == Durability::Full { shared.wait_for_turn()? } else { locked(&shared.turn) };
        let is_outermost = turn.thread.is_none();
        ensure!(is_outermost || durability == Durability::Full, "another write is under way");
        ensure!(!turn.has_failed, "a write in this transaction has failed, so none of it can be kept; begin it again");
        turn.thread = Some(thread::current().id());
        drop(turn);
        let transaction =
            Self { shared, is_outermost, is_at_risk: false, is_committed: false, call, not_send: PhantomData };
        if is_outermost {
            transaction.shared.with_sql(&transaction.shared.writer, |sql| sql.begin(durability))?;
        }
        Ok(transaction)
    }

    /// Locks a copy, and keeps other threads from it until the whole transaction ends.
    pub fn take<'a>(&self, held: &'a Arc<Held>) -> MutexGuard<'a, HeldState> {
        let mut state = locked(&held.state);
        if state.writer.replace(thread::current().id()).is_none() {
            locked(&self.shared.turn).taken.push(held.clone());
        }
        state
    }

    /// Notes that something is about to be written.
    pub fn risk(&mut self) {
        self.is_at_risk = true;
    }

    pub fn clear_log_afterwards(&self) {
        locked(&self.shared.turn).has_erased = true;
    }

    pub fn commit(mut self) -> Result<()> {
        Call::begin()?;
        let Turn { has_failed, has_erased, .. } = *locked(&self.shared.turn);
        ensure!(!has_failed, "a write in this transaction has failed, so none of it was kept");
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

impl<S: Deref<Target = Shared>> Drop for Transaction<S> {
    fn drop(&mut self) {
        if self.call.is_inherited() {
            return;
        }
        if !self.is_outermost {
            locked(&self.shared.turn).has_failed |= self.is_at_risk && !self.is_committed;
            return;
        }
        if !self.is_committed {
            locked(&self.shared.writer).iter().for_each(Sql::roll_back);
        }
        let taken = std::mem::take(&mut locked(&self.shared.turn).taken);
        for held in taken {
            locked(&held.state).end_transaction(self.is_committed);
        }
        *locked(&self.shared.turn) = Turn::default();
        self.shared.turn_ended.notify_all();
    }
}
