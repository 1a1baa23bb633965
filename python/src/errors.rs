//! The crate's errors as ordinary exceptions.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use kg_memory::{Error, Piece};
use pyo3::exceptions::{PyFloatingPointError, PyOSError, PyRuntimeError, PyTimeoutError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    kg_memory,
    NotClearedError,
    PyOSError,
    "An erasure is committed, but its text may be on the disk until another `forget`."
);

/// A message with its settings as keywords.
pub fn with_keywords(message: &[Piece]) -> String {
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Key("json") => "`figures`".into(),
        Piece::Key(key) => format!("`{}`", key.replace('-', "_")),
        // The calls differ in what they name this argument.
        Piece::Setting("transfer", rule) => format!("the rule {rule:?}"),
        Piece::Setting(key, value) if value == "false" => format!("{}=False", key.replace('-', "_")),
        Piece::Setting(key, value) => format!("{}={value:?}", key.replace('-', "_")),
        Piece::Separator => ", ".into(),
    };
    message.iter().map(spell).collect()
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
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
        Error::Setting(message) => PyValueError::new_err(with_keywords(&message)),
        Error::OwnCurator { path } => PyValueError::new_err(format!(
            "{}: this memory had a function as its rule; pass that as `rule`",
            path.display()
        )),
        Error::Busy { .. } => PyTimeoutError::new_err(message),
        Error::NotCleared(_) => NotClearedError::new_err(message),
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
