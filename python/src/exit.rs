//! Keeping other threads' Python code out from under Rust frames while the interpreter exits.
//!
//! Before 3.14, CPython ends a daemon thread with `pthread_exit`, which aborts the process if it has to unwind
//! through Rust. So whatever runs a user's Python code does so in [`calling`], and [`close`] runs at exit.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PySystemExit;
use pyo3::prelude::*;

/// A callback that takes longer is taken to be blocked for good, which must not keep the process alive.
const PATIENCE: Duration = Duration::from_secs(5);

/// The callbacks under way, on all threads.
static RUNNING: AtomicUsize = AtomicUsize::new(0);
/// Whether a thread has begun to run the exit handlers.
static EXITING: AtomicBool = AtomicBool::new(false);

// This thread's part in each, which is all that a forked child keeps.
thread_local! {
    static RUNNING_HERE: Cell<usize> = const { Cell::new(0) };
    static EXITING_HERE: Cell<bool> = const { Cell::new(false) };
}

struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING_HERE.set(RUNNING_HERE.get() - 1);
        RUNNING.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Does `work`, which may run Python code. If another thread is exiting, it raises `SystemExit` instead,
/// which ends a thread quietly and frees its locks.
pub fn calling<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    RUNNING.fetch_add(1, Ordering::SeqCst);
    RUNNING_HERE.set(RUNNING_HERE.get() + 1);
    let _running = Running;
    if EXITING.load(Ordering::SeqCst) && !EXITING_HERE.get() {
        return Err(PySystemExit::new_err(()));
    }
    work()
}

/// Forgets the threads that a forked child does not have.
pub fn forget_other_threads() {
    RUNNING.store(RUNNING_HERE.get(), Ordering::SeqCst);
    EXITING.store(EXITING_HERE.get(), Ordering::SeqCst);
}

/// Bars other threads from new callbacks, and waits for those under way.
#[pyfunction]
pub fn close(py: Python<'_>) {
    EXITING_HERE.set(true);
    EXITING.store(true, Ordering::SeqCst);
    let start = Instant::now();
    while RUNNING.load(Ordering::SeqCst) > 0 && start.elapsed() < PATIENCE {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
}
