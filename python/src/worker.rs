//! Long calls. The work runs on threads of its own, while the caller's thread, without the GIL, shows its
//! progress and listens for Ctrl-C. A lasting pool would be dead after a fork.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use kg_memory::job::Watch;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::count;
use crate::errors::{abandon, guarded};
use crate::exit::calling;

const LOOK_EVERY: Duration = Duration::from_millis(50);
const MAX_THREADS: usize = 1024;

enum Event<T> {
    Note(String),
    Done(PyResult<T>),
}

#[derive(Default)]
struct Shared {
    /// The bits of an `f64`.
    share: AtomicU64,
    /// Whether the caller has gone.
    abandoned: AtomicBool,
}

struct Remote<T> {
    shared: Arc<Shared>,
    events: Sender<Event<T>>,
}

impl<T: Send> Watch for Remote<T> {
    fn note(&self, message: String) {
        let _ = self.events.send(Event::Note(message));
    }

    fn progress(&self, share: f64) {
        if self.shared.abandoned.load(Ordering::Relaxed) {
            abandon(PyKeyboardInterrupt::new_err(()));
        }
        self.shared.share.store(share.to_bits(), Ordering::Relaxed);
    }
}

/// A `kg_memory._watch.Watch`: who hears of a call's notes and progress, and how many threads it may use.
#[derive(FromPyObject)]
pub struct Caller {
    note: Py<PyAny>,
    progress: Py<PyAny>,
    threads: Option<Py<PyAny>>,
}

impl Caller {
    fn show(&self, py: Python<'_>, share: f64) -> PyResult<()> {
        py.check_signals()?;
        calling(|| self.progress.call1(py, (share,)).map(drop))
    }

    fn tell(&self, py: Python<'_>, message: String) -> PyResult<()> {
        calling(|| self.note.call1(py, (message,)).map(drop))
    }

    /// Each call has its own threads, since a lasting pool would be dead in a process that was forked.
    fn pool(&self, py: Python<'_>) -> PyResult<rayon::ThreadPool> {
        let threads = self.threads.as_ref().map(|threads| count("threads", threads.bind(py))).transpose()?;
        if threads.is_some_and(|threads| !(1..=MAX_THREADS).contains(&threads)) {
            return Err(PyValueError::new_err(format!("threads must be 1 to {MAX_THREADS}")));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
        pool.map_err(|error| PyOSError::new_err(format!("cannot start the threads: {error}; ask for fewer")))
    }

    /// Waits for `work`. An exception, such as Ctrl-C's, ends the wait at once, and the work when it next
    /// reports progress.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&dyn Watch) -> kg_memory::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (shared, (events, mut heard)) = (Arc::new(Shared::default()), mpsc::channel());
        let remote = Remote { shared: shared.clone(), events };
        self.pool(py)?.spawn(move || _ = remote.events.send(Event::Done(guarded(|| work(&remote)))));
        let mut wait = || loop {
            let heard = &mut heard;
            match py.detach(move || heard.recv_timeout(LOOK_EVERY)) {
                Ok(Event::Done(result)) => return result,
                Ok(Event::Note(message)) => self.tell(py, message)?,
                Err(_) => self.show(py, f64::from_bits(shared.share.load(Ordering::Relaxed)))?,
            }
        };
        let result = wait();
        shared.abandoned.store(true, Ordering::Relaxed);
        result
    }
}

/// For work that calls a Python rule, and so stays on the caller's thread.
impl Watch for Caller {
    fn note(&self, message: String) {
        Python::attach(|py| self.tell(py, message)).unwrap_or_else(|error| abandon(error));
    }

    fn progress(&self, share: f64) {
        Python::attach(|py| self.show(py, share)).unwrap_or_else(|error| abandon(error));
    }
}
