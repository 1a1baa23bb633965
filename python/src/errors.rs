//! The crate's errors as ordinary exceptions.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use kg_memory::Error;
use pyo3::exceptions::{PyFloatingPointError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::wording::reworded;

pub fn exception(error: Error) -> PyErr {
    let message = reworded(&error.to_string());
    match error {
        Error::Io { path, source } => match source.raw_os_error() {
            // `OSError` picks its subclass by the number.
            Some(number) if cfg!(unix) => {
                let reason = source.to_string().replace(&format!(" (os error {number})"), "");
                PyOSError::new_err((number, reason, path.into_os_string()))
            }
            _ if matches!(source.kind(), io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput) => {
                PyValueError::new_err(message)
            }
            _ => io::Error::new(source.kind(), message).into(),
        },
        Error::Diverged { .. } => PyFloatingPointError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for kg_memory::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

/// Leaves a callback, and the crate's code that called it, for the nearest [`guarded`] to raise `error`.
pub fn abandon(error: PyErr) -> ! {
    resume_unwind(Box::new(error))
}

/// Does `work`, so that neither [`abandon`] nor a panic passes.
#[inline]
pub fn guarded<T>(work: impl FnOnce() -> kg_memory::Result<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(unwound)?.or_raise()
}

#[cold]
fn unwound(payload: Box<dyn Any + Send>) -> PyErr {
    payload.downcast::<PyErr>().map_or_else(
        |panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            PyRuntimeError::new_err(format!("a fault in kg-memory: {}", text.unwrap_or("no message")))
        },
        |error| *error,
    )
}
