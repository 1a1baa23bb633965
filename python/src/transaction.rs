//! `with database.transaction():`.
//!
//! The crate's transaction takes in every call of its thread. Under asyncio that would include other tasks' calls, which
//! a rollback would then lose. So a context variable marks the task that is inside, and the others are refused.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use kg_memory::Database;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::errors::guarded;

thread_local! {
    /// This thread's transactions with their numbers, the innermost last. They cannot leave it.
    static OPEN: RefCell<Vec<(u64, kg_memory::Transaction)>> = const { RefCell::new(Vec::new()) };
}

fn innermost() -> Option<u64> {
    OPEN.with_borrow(|open| open.last().map(|&(number, _)| number))
}

/// The context variable with the number of the innermost transaction that the running task is in.
pub fn entered(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static ENTERED: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let make = || py.import("contextvars")?.call_method1("ContextVar", ("kg_memory.transaction",)).map(Bound::unbind);
    Ok(ENTERED.get_or_try_init(py, make)?.bind(py))
}

/// Raises if this thread has a transaction that the running task is not in.
#[inline]
pub fn refuse_other_task(py: Python<'_>) -> PyResult<()> {
    let Some(number) = innermost() else { return Ok(()) };
    if entered(py)?.call_method1("get", (py.None(),))?.eq(number)? {
        return Ok(());
    }
    Err(PyRuntimeError::new_err("another task of this thread is in a transaction; do not await inside one"))
}

/// What `Database.transaction` gives, for a `with` statement.
#[pyclass(frozen, module = "kg_memory")]
pub struct Transaction {
    database: Database,
    number: u64,
}

impl Transaction {
    pub fn new(database: Database) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { database, number: COUNT.fetch_add(1, Ordering::Relaxed) }
    }
}

#[pymethods]
impl Transaction {
    fn __enter__(&self, py: Python<'_>) -> PyResult<()> {
        refuse_other_task(py)?;
        let begin = || self.database.begin().map(|begun| OPEN.with_borrow_mut(|open| open.push((self.number, begun))));
        py.detach(|| guarded(begin))?;
        entered(py)?.call_method1("set", (self.number,)).map(drop)
    }

    #[pyo3(signature = (kind, *_exception))]
    fn __exit__(&self, py: Python<'_>, kind: &Bound<'_, PyAny>, _exception: &Bound<'_, PyTuple>) -> PyResult<()> {
        let has_raised = !kind.is_none();
        let take =
            |open: &mut Vec<(u64, _)>| Some(open.remove(open.iter().rposition(|&(number, _)| number == self.number)?));
        let ended = py.detach(|| match OPEN.with_borrow_mut(take) {
            None => Err(PyRuntimeError::new_err("a transaction must end on the thread that began it")),
            Some(_rolled_back) if has_raised => Ok(()),
            Some((_, transaction)) => guarded(|| transaction.commit()),
        });
        entered(py)?.call_method1("set", (innermost(),))?;
        ended
    }
}
