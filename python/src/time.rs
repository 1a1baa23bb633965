//! Times between Python and the crate, and a clock that a Python function stands for.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDateTime, PyDelta, PyTzInfo};

use crate::arguments::wrong_type;
use crate::exit::calling;

const MICROS_A_SECOND: i64 = 1_000_000;
const SECONDS_A_DAY: i64 = 86_400;

pub fn epoch(py: Python<'_>) -> PyResult<&Bound<'_, PyDateTime>> {
    static EPOCH: PyOnceLock<Py<PyDateTime>> = PyOnceLock::new();
    let make = || PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, Some(&*PyTzInfo::utc(py)?)).map(Bound::unbind);
    Ok(EPOCH.get_or_try_init(py, make)?.bind(py))
}

/// The argument `key`: a `datetime`, which without a zone is local time, or seconds since 1970.
pub fn time(key: &str, value: &Bound<'_, PyAny>) -> PyResult<SystemTime> {
    let wrong = || wrong_type(&format!("{key} must be a datetime or seconds since 1970"), value);
    let micros = calling(|| {
        if value.is_instance_of::<PyDateTime>() {
            return micros_of(value);
        }
        let seconds: f64 = value.extract().ok().filter(|_| !value.is_instance_of::<PyBool>()).ok_or_else(wrong)?;
        // A float is seldom the microsecond that was meant, but is nearer to it than to any other.
        let micros = seconds.is_finite().then(|| (seconds * MICROS_A_SECOND as f64).round() as i64);
        micros.ok_or_else(|| PyValueError::new_err(format!("{key} is {seconds}, which is no time")))
    })?;
    let span = Duration::from_micros(micros.unsigned_abs());
    let time = if micros < 0 { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) };
    time.ok_or_else(|| PyValueError::new_err(format!("{key} is outside this system's range of times")))
}

fn micros_of(datetime: &Bound<'_, PyAny>) -> PyResult<i64> {
    let py = datetime.py();
    let is_naive = datetime.getattr(intern!(py, "tzinfo"))?.is_none();
    let aware = if is_naive { &datetime.call_method0(intern!(py, "astimezone"))? } else { datetime };
    aware.sub(epoch(py)?)?.floor_div(PyDelta::new(py, 0, 0, 1, false)?)?.extract()
}

/// A `datetime` in UTC.
pub fn datetime(py: Python<'_>, time: SystemTime) -> PyResult<Bound<'_, PyAny>> {
    let micros =
        time.duration_since(UNIX_EPOCH).map_or_else(|e| -(e.duration().as_micros() as i64), |d| d.as_micros() as i64);
    let seconds = micros / MICROS_A_SECOND;
    let [days, seconds, micros] = [seconds / SECONDS_A_DAY, seconds % SECONDS_A_DAY, micros % MICROS_A_SECOND];
    epoch(py)?.add(PyDelta::new(py, days as i32, seconds as i32, micros as i32, true)?)
}

/// A function that tells the time. It is called before a memory is locked, so it may do anything, and the memory reads
/// what it said.
pub struct Clock {
    pub function: Py<PyAny>,
    reading: Arc<Mutex<SystemTime>>,
}

impl Clock {
    pub fn new(function: &Bound<'_, PyAny>) -> PyResult<Self> {
        if !function.is_callable() {
            return Err(wrong_type("clock must be a function", function));
        }
        Ok(Self { function: function.clone().unbind(), reading: Arc::new(Mutex::new(UNIX_EPOCH)) })
    }

    pub fn read(&self, py: Python<'_>) -> PyResult<()> {
        let now = time("what the clock gives", &calling(|| self.function.bind(py).call0())?)?;
        *self.reading.lock().unwrap_or_else(PoisonError::into_inner) = now;
        Ok(())
    }

    /// The clock to give the memory.
    pub fn reader(&self) -> impl Fn() -> SystemTime + use<> {
        let reading = self.reading.clone();
        move || *reading.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
