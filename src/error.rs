//! The crate's one error type.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use crate::message::{Message, message};

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message names the place and the mend.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// An argument, a setting or an input is not acceptable.
    Invalid(String),
    /// The same, in words that may name settings, which a front end spells in its own way.
    Setting(Message),
    /// A file or folder could not be read or written.
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The operating system's reason.
        source: io::Error,
    },
    /// A binary file is damaged, of another kind, or from a newer release.
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A saved memory had a curator of your own, which a file cannot hold.
    OwnCurator {
        /// The file.
        path: PathBuf,
    },
    /// Another writer held a database for as long as a call waits. Nothing has changed.
    Busy {
        /// The database.
        path: PathBuf,
        /// How long the call waited.
        waited: Duration,
    },
    /// Something was erased from a database, but its text may still be on the disk, for this reason.
    NotCleared(Box<Error>),
    /// Training met a loss or a gradient that is not finite.
    Diverged {
        /// The update at which it happened, counted from 1.
        update: u64,
    },
    /// The user stopped the work.
    Interrupted,
}

impl Error {
    /// For `map_err`: names the path that an I/O error is about.
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    /// For `map_err`: blames a file for what is wrong with its contents.
    pub(crate) fn in_file(path: &Path) -> impl FnOnce(Self) -> Self {
        move |error| match error {
            Self::Invalid(reason) => Self::Unreadable { path: path.to_owned(), reason },
            Self::Setting(reason) => Self::Setting([message![format!("{}: ", path.display())], reason].concat()),
            Self::OwnCurator { .. } => Self::OwnCurator { path: path.to_owned() },
            other => other,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(message) => f.write_str(message),
            Self::Setting(message) => message.iter().try_for_each(|piece| piece.fmt(f)),
            Self::Io { path, source } => write!(f, "{}: {source}", path.display()),
            Self::Unreadable { path, reason } => write!(f, "{}: {reason}", path.display()),
            Self::OwnCurator { path } => {
                write!(f, "{}: this memory had a curator of your own; pass that to `Memory::load_with`", path.display())
            }
            Self::Busy { path, waited } => {
                write!(
                    f,
                    "{} was still in use after {waited:?}; end any long transaction, or try again",
                    path.display()
                )
            }
            Self::NotCleared(cause) => {
                write!(f, "the change is committed, but erased text may be on the disk until another `forget`: {cause}")
            }
            Self::Interrupted => f.write_str("the work was interrupted"),
            Self::Diverged { update } => {
                write!(f, "the loss is not finite at update {update}; lower the learning rate")
            }
        }
    }
}

impl std::error::Error for Error {}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use ensure;

/// ` (did you mean "sofa"?)` if one of `known` is close to `typed`, and nothing otherwise.
pub(crate) fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .min()
        .filter(|&(distance, name)| distance <= (name.len() / 2).min(3))
        .map_or_else(String::new, |(_, name)| format!(" (did you mean {name:?}?)"))
}

/// The error for a word that is none of `known`.
pub fn unknown(what: &str, typed: &str, known: &[&str]) -> Error {
    let hint = suggestion(typed, known.iter().copied());
    Error::Invalid(format!("unknown {what} {typed:?}{hint}; choose from {}", known.join(", ")))
}
