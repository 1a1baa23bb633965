//! `kg_memory.open`, and the `Database` that it gives.

use std::path::{Path, PathBuf};
use std::time::Duration;

use kg_memory::MemoryConfig;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::arguments::{count, text};
use crate::errors::{OrRaise, guarded};
use crate::memory::Memory;
use crate::settings::Settings;
use crate::time::Clock;
use crate::transaction::{Transaction, refuse_other_task};

type Any<'py> = Bound<'py, PyAny>;

/// Opens a database of memories in one SQLite file, or makes one that only its owner can read.
///
/// A call that has waited `timeout` seconds for another writer raises TimeoutError. The file must be on a local disk.
#[pyfunction]
#[pyo3(signature = (path, timeout=5.0))]
pub fn open(py: Python<'_>, path: PathBuf, timeout: f64) -> PyResult<Database> {
    let wrong =
        |_| PyValueError::new_err(format!("timeout is {timeout}; it must be a finite number of seconds, from 0 up"));
    let timeout = Duration::try_from_secs_f64(timeout).map_err(wrong)?;
    py.detach(|| guarded(|| kg_memory::Database::open_with_timeout(path, timeout))).map(Database)
}

/// Any number of named memories in one file, which threads and processes may share. `kg_memory.open` gives one.
///
/// As a context manager, it closes itself.
#[pyclass(frozen, module = "kg_memory")]
pub struct Database(pub kg_memory::Database);

impl Database {
    fn call<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&kg_memory::Database) -> kg_memory::Result<R> + Send,
    ) -> PyResult<R> {
        refuse_other_task(py)?;
        py.detach(|| guarded(|| work(&self.0)))
    }
}

#[pymethods]
impl Database {
    /// The memory of this name, which is made if it is missing. It takes the keywords of `Memory`, and has its calls.
    ///
    /// A new memory has no bound unless it is given one. One that exists takes the bounds, window and declarations that
    /// are given, and keeps the rest.
    #[pyo3(signature = (name, capacity=None, **settings))]
    fn memory(
        &self,
        py: Python<'_>,
        name: &Any<'_>,
        capacity: Option<&Any<'_>>,
        settings: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Memory> {
        let name = text("name", name)?;
        let capacity = capacity.map_or(Ok(MemoryConfig::MAX_CAPACITY), |capacity| count("capacity", capacity))?;
        let Settings { builder, clock, .. } = Settings::read(capacity, settings)?;
        if let Some(clock) = &clock {
            clock.read(py)?;
        }
        Ok(Memory::shared(self.call(py, |db| db.memory_with(name, builder))?, clock))
    }

    /// The names of its memories, in order.
    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.call(py, kg_memory::Database::names)
    }

    /// Erases a memory from the disk, and says whether there was one.
    fn delete(&self, py: Python<'_>, name: &Any<'_>) -> PyResult<bool> {
        let name = text("name", name)?;
        self.call(py, |db| db.delete(name))
    }

    /// Stores a copy of a memory under a new name, with its settings and all that it has learned, and gives that.
    fn import_memory(&self, py: Python<'_>, name: &Any<'_>, memory: &Memory) -> PyResult<Memory> {
        let name = text("name", name)?;
        let copy = memory.detached(py, |memory| memory.duplicate())?.or_raise()?;
        Ok(Memory::shared(self.call(py, |db| db.import_memory(name, copy))?, None))
    }

    /// A copy of a memory, which has no more to do with the database.
    fn export_memory(&self, py: Python<'_>, name: &Any<'_>) -> PyResult<Memory> {
        let name = text("name", name)?;
        Memory::of(self.call(py, |db| db.export_memory(name))?, None, None)
    }

    /// A context in which this thread's calls, on any of its memories, are kept or lost together.
    ///
    /// Other writers wait meanwhile. If the block raises, nothing has changed. Do not `await` in it: a call from
    /// another task of the thread raises RuntimeError.
    fn transaction(&self) -> Transaction {
        Transaction::new(self.0.clone())
    }

    /// Writes what questions have taught, and closes the file.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.call(py, kg_memory::Database::close)
    }

    /// The file.
    #[getter]
    fn path(&self) -> &Path {
        self.0.path()
    }

    /// Whether `close` has closed it.
    #[getter]
    fn closed(&self) -> bool {
        self.0.is_closed()
    }

    fn __contains__(&self, py: Python<'_>, name: &Any<'_>) -> PyResult<bool> {
        let name = text("name", name)?;
        self.call(py, |db| db.contains(name))
    }

    fn __deepcopy__(&self, _memo: &Any<'_>) -> Self {
        Self(self.0.clone())
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyTuple>) -> PyResult<()> {
        self.close(py)
    }

    fn __repr__(&self) -> String {
        format!("<Database {}>", self.0.path().display())
    }

    /// What a pickled memory of a database comes back as.
    fn _handle(&self, name: &str, clock: Option<&Any<'_>>) -> PyResult<Memory> {
        let mut handle = self.0.handle(name).or_raise()?;
        let clock = clock.map(Clock::new).transpose()?;
        if let Some(clock) = &clock {
            handle.set_clock(clock.reader());
        }
        Ok(Memory::shared(handle, clock))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Any<'py>, (&Path, f64))> {
        Ok((py.import("kg_memory._pickling")?.getattr("reopen")?, (self.0.path(), self.0.timeout().as_secs_f64())))
    }
}
