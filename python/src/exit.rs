//! Keeping other threads' Python code out from under Rust frames while the interpreter exits.
//!
//! Before 3.14, CPython ends a daemon thread with `pthread_exit`, which aborts the process if it has to unwind
//! through Rust. So whatever runs a user's Python code does so in [`calling`], and [`close`] runs at exit.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::exceptions::PySystemExit;
use pyo3::prelude::*;

/// A callback that takes longer is taken to be blocked for good, which must not keep the process alive.
const PATIENCE: Duration = Duration::from_secs(5);

static RUNNING: AtomicUsize = AtomicUsize::new(0);
/// The thread that runs the exit handlers, once it does.
static EXITING: OnceLock<ThreadId> = OnceLock::new();

struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Does `work`, which may run Python code. If another thread is exiting, it raises `SystemExit` instead,
/// which ends a thread quietly and frees its locks.
pub fn calling<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    RUNNING.fetch_add(1, Ordering::SeqCst);
    let _running = Running;
    match EXITING.get() {
        Some(&exiting) if exiting != thread::current().id() => Err(PySystemExit::new_err(())),
        _ => work(),
    }
}

/// Bars other threads from new callbacks, and waits for those under way.
#[pyfunction]
pub fn close(py: Python<'_>) {
    EXITING.get_or_init(|| thread::current().id());
    let start = Instant::now();
    while RUNNING.load(Ordering::SeqCst) > 0 && start.elapsed() < PATIENCE {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
}
