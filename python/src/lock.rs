//! The lock of a value that Python's threads share.
//!
//! A forked child has only the thread that forked. A lock that another thread held stays held for good there, and
//! its value may be half changed. So the first use after a fork looks at the lock, and raises if it is held.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::errors::guarded;
use crate::rule::is_deciding;

/// The first and the longest pause between tries for a lock under which a rule runs.
const PAUSES: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(2)];

/// The forks between the process that imported the package and this one.
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Makes each lock look at itself before its next use. It is for a child that has just been forked.
pub fn count_fork() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}

/// The counters change only under the GIL.
pub struct Lock<T> {
    value: Mutex<T>,
    /// Whether a rule runs while it is locked. No other Python code does.
    runs_rule: bool,
    /// The threads that wait [in turn](Self::in_turn).
    waiting: AtomicUsize,
    /// [`FORKS`], when it was last known that no lost thread holds the lock.
    forks: AtomicUsize,
}

impl<T: Send> Lock<T> {
    pub fn new(value: T, runs_rule: bool) -> Self {
        let forks = AtomicUsize::new(FORKS.load(Ordering::Relaxed));
        Self { value: Mutex::new(value), runs_rule, waiting: AtomicUsize::new(0), forks }
    }

    /// Does a short piece of work. The GIL is let go only to wait for another thread.
    #[inline]
    pub fn with<R>(&self, py: Python<'_>, work: impl FnOnce(&mut T) -> R) -> PyResult<R> {
        self.check_fork(py)?;
        if self.runs_rule {
            let mut work = Some(work);
            return self.in_turn(py, || self.attempt(&mut work));
        }
        let mut value = self.value.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        guarded(|| Ok(work(&mut value)))
    }

    /// Does a long one, without the GIL.
    pub fn detached<R: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut T) -> R + Send) -> PyResult<R> {
        self.check_fork(py)?;
        if self.runs_rule {
            let mut work = Some(work);
            return self.in_turn(py, || py.detach(|| self.attempt(&mut work)));
        }
        py.detach(|| {
            let mut value = self.value.lock().unwrap_or_else(PoisonError::into_inner);
            guarded(|| Ok(work(&mut value)))
        })
    }

    /// Each use begins with this, under the GIL. So until it has passed once in a process, whoever holds the lock
    /// took it before the fork.
    #[inline]
    fn check_fork(&self, _: Python<'_>) -> PyResult<()> {
        let forks = FORKS.load(Ordering::Relaxed);
        if self.forks.load(Ordering::Relaxed) == forks {
            return Ok(());
        }
        if self.try_lock().is_none() {
            return Err(PyRuntimeError::new_err(
                "another thread was using this object when the process forked, so the child's copy may be half \
                 changed; make or load it anew here, or fork while no thread is using it",
            ));
        }
        self.waiting.store(0, Ordering::Relaxed);
        self.forks.store(forks, Ordering::Relaxed);
        Ok(())
    }

    fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.value.try_lock() {
            Ok(value) => Some(value),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Takes `work` and does it, unless the lock is held.
    fn attempt<R>(&self, work: &mut Option<impl FnOnce(&mut T) -> R>) -> Option<PyResult<R>> {
        let mut value = self.try_lock()?;
        work.take().map(|work| guarded(|| Ok(work(&mut value))))
    }

    /// Repeats an attempt on a memory that runs a rule. A rule may block for good, so the wait hears signals.
    ///
    /// A rule runs with its memory locked. It may wait for any memory that runs no rule, and for no other,
    /// so no circle of waits can form among memories.
    fn in_turn<R>(&self, py: Python<'_>, mut attempt: impl FnMut() -> Option<PyResult<R>>) -> PyResult<R> {
        if is_deciding() {
            let message = "a rule cannot use a Memory whose policy is a function; look through its `view` instead";
            return Err(PyRuntimeError::new_err(message));
        }
        // A busy thread lets the GIL go only inside its rule, so it would starve the others if it went ahead of them.
        if self.waiting.load(Ordering::Relaxed) == 0
            && let Some(result) = attempt()
        {
            return result;
        }
        let [mut pause, longest] = PAUSES;
        loop {
            self.waiting.fetch_add(1, Ordering::Relaxed);
            py.detach(|| thread::sleep(pause));
            self.waiting.fetch_sub(1, Ordering::Relaxed);
            py.check_signals()?;
            // A signal's handler may have forked.
            self.check_fork(py)?;
            if let Some(result) = attempt() {
                return result;
            }
            pause = longest.min(2 * pause);
        }
    }
}
