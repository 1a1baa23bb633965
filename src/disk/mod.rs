//! Writing files so that none is ever lost. Every file that the crate writes goes through here.
//!
//! New contents go to a hidden draft beside the file, which is then renamed over it. A writer keeps its
//! draft locked, so a draft that nobody has locked was left by a process that was killed.

#[cfg(feature = "cli")]
mod claim;
#[cfg(feature = "learn")]
mod outputs;

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

#[cfg(feature = "cli")]
pub(crate) use claim::Claim;
#[cfg(feature = "reports")]
pub(crate) use outputs::check_outputs;
#[cfg(feature = "learn")]
pub(crate) use outputs::prepare_folder;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

/// Linux follows no more links than this either.
const MAX_LINKS: usize = 40;
const DRAFT_SUFFIX: &str = ".part";

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file that writing to `path` replaces or makes: the end of its symbolic links, whether or not
/// that exists yet. Anything there but a plain file is refused.
pub(crate) fn destination(path: &Path) -> Result<PathBuf> {
    if let Some(found) = fs::metadata(path).ok().filter(|found| !found.is_file()) {
        let (kind, what) = match found.is_dir() {
            true => (ErrorKind::IsADirectory, "a folder"),
            false => (ErrorKind::Other, "a pipe, a socket or a device"),
        };
        return Err(Error::io(path)(io::Error::new(kind, format!("this is {what}; name a plain file to write"))));
    }
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&target) else { return Ok(target) };
        target = folder_of(&target).join(next);
    }
    Err(Error::Invalid(format!("the symbolic links at {} form a loop; name a plain file to write", path.display())))
}

/// [`replace`]s the file, and removes the drafts of it that killed writers left, which may hold what the user
/// has since erased. That reads the folder's list of names.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    remove_abandoned_drafts(&destination(path)?);
    replace(path, bytes)
}

/// Replaces the file in one step, so that a reader sees the old contents or the new and never a
/// mixture. The file keeps its mode and, where the system allows, its owner. On return it is on disk.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = destination(path)?;
    let replace = || {
        let mut draft = new_draft(&target)?;
        draft.as_file_mut().write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        sync_folder(folder_of(&target))
    };
    replace().map_err(Error::io(path))
}

/// How the names of one file's drafts begin. The file's own name might leave no room for more.
fn draft_prefix(target: &Path) -> String {
    format!(".{:016x}.", xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes()))
}

/// An empty, locked draft of `target`. It is removed when it is dropped.
fn new_draft(target: &Path) -> io::Result<NamedTempFile> {
    // Forked workers draw the same random names, and must never use one that another has just used.
    let prefix = format!("{}{}.", draft_prefix(target), std::process::id());
    let old = fs::metadata(target).ok();
    let create = |path: &Path| create(path, old.is_some());
    loop {
        let draft = tempfile::Builder::new().prefix(&prefix).suffix(DRAFT_SUFFIX).make_in(folder_of(target), create)?;
        // Where there are no locks, a rival writer may remove the draft, and the rename then fails.
        let _ = draft.as_file().lock();
        // Until it was locked, a rival could take it for abandoned.
        if draft.path().exists() {
            return old.map_or(Ok(()), |old| inherit(draft.as_file(), &old)).map(|()| draft);
        }
    }
}

/// A new file. Only its maker can open a `private` one.
fn create(path: &Path, #[cfg_attr(not(unix), expect(unused_variables))] private: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if private { 0o600 } else { 0o666 });
    options.write(true).create_new(true).open(path)
}

/// Gives `file` the owner and the mode of `old`.
fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and others may choose only among their own groups.
        let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())
}

/// A draft that cannot be removed, such as another user's, is no reason to refuse a save.
fn remove_abandoned_drafts(target: &Path) {
    let prefix = draft_prefix(target);
    for entry in fs::read_dir(folder_of(target)).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(&prefix) && name.ends_with(DRAFT_SUFFIX))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(draft) = File::open(entry.path())
            && !matches!(draft.try_lock_shared(), Err(TryLockError::WouldBlock))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Makes a folder's list of names durable. Windows cannot open a folder, and some file systems
/// cannot sync one; there the rename is all that can be done.
fn sync_folder(folder: &Path) -> io::Result<()> {
    let cannot = [ErrorKind::PermissionDenied, ErrorKind::InvalidInput, ErrorKind::Unsupported];
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if cannot.contains(&error.kind()) => Ok(()),
        result => result,
    }
}
