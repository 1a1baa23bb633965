//! Keeping two runs from making one file.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{destination, folder_of, prepare_folder};
use crate::{Error, Result};

/// The sole right to make one file, among the processes that ask for it. It ends with the value or
/// with the process.
#[derive(Debug)]
pub(crate) struct Claim {
    lock: PathBuf,
    _held: File,
}

impl Claim {
    /// Claims `path`, and makes its folder if need be.
    pub fn new(path: &Path) -> Result<Self> {
        let target = destination(path)?;
        prepare_folder(folder_of(&target))?;
        let lock = target.with_file_name(format!(".{}.lock", target.file_name().unwrap_or_default().display()));
        loop {
            // Windows cannot lock a file that is open only for appending.
            let held = File::options().read(true).write(true).create(true).truncate(false).open(&lock);
            let held = held.map_err(Error::io(&lock))?;
            match held.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    let message = format!("another run is making {}; wait for it, or choose another", path.display());
                    return Err(Error::Invalid(message));
                }
                // On a file system that has no locks, the work goes on unguarded.
                Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => {
                    return Err(Error::io(&lock)(error));
                }
                _ if is_still_named(&held).map_err(Error::io(&lock))? => return Ok(Self { lock, _held: held }),
                _ => {}
            }
        }
    }
}

/// The last holder may have removed the file since it was opened, and a lock on it then keeps nobody out.
#[cfg(unix)]
fn is_still_named(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) > 0)
}

/// Elsewhere the file is never removed.
#[cfg(not(unix))]
fn is_still_named(_: &File) -> io::Result<bool> {
    Ok(true)
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A lock file that stays behind claims nothing.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.lock);
        }
    }
}
