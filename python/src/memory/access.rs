//! Sending each of a memory's calls to its lock, or to its database.

use kg_memory::{Memory as Inner, SharedMemory};
use pyo3::prelude::*;

use super::{Any, Memory};
use crate::errors::{OrRaise, guarded};
use crate::lock::Lock;
use crate::rule::Function;
use crate::time::Clock;
use crate::transaction::refuse_other_task;

pub(super) enum Contents {
    Own(Box<Lock<Inner>>),
    /// In a database, where any call may have to wait.
    Shared(SharedMemory),
}

/// Whether a call is short enough to keep the GIL for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Length {
    Short,
    Long,
}

impl Memory {
    pub fn of(mut memory: Inner, rule: Option<Function>, clock: Option<&Any<'_>>) -> PyResult<Self> {
        let clock = clock.map(Clock::new).transpose()?;
        if let Some(clock) = &clock {
            memory.set_clock(clock.reader());
        }
        Ok(Self { contents: Contents::Own(Box::new(Lock::new(memory, rule.is_some()))), rule, clock })
    }

    pub fn shared(memory: SharedMemory, clock: Option<Clock>) -> Self {
        Self { contents: Contents::Shared(memory), rule: None, clock }
    }

    /// Makes a call. `through` is how a database takes it, as a read or as a write.
    #[inline]
    fn call<R: Send, W: FnOnce(&mut Inner) -> kg_memory::Result<R> + Send>(
        &self,
        py: Python<'_>,
        length: Length,
        through: fn(&SharedMemory, W) -> kg_memory::Result<R>,
        work: W,
    ) -> PyResult<R> {
        if let Some(clock) = &self.clock {
            clock.read(py)?;
        }
        match &self.contents {
            Contents::Own(lock) if length == Length::Short => lock.with(py, work)?.or_raise(),
            Contents::Own(lock) => lock.detached(py, work)?.or_raise(),
            Contents::Shared(shared) => {
                refuse_other_task(py).and_then(|()| py.detach(|| guarded(|| through(shared, work))))
            }
        }
    }

    #[inline]
    pub(super) fn with<R: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Inner) -> R + Send) -> PyResult<R> {
        self.call(py, Length::Short, SharedMemory::read, |memory| Ok(work(memory)))
    }

    pub fn detached<R: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Inner) -> R + Send) -> PyResult<R> {
        self.call(py, Length::Long, SharedMemory::read, |memory| Ok(work(memory)))
    }

    /// Makes a call that may change facts.
    #[inline]
    pub(super) fn change<R: Send>(
        &self,
        py: Python<'_>,
        length: Length,
        work: impl FnOnce(&mut Inner) -> kg_memory::Result<R> + Send,
    ) -> PyResult<R> {
        self.call(py, length, SharedMemory::write, work)
    }
}
