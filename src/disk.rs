//! Writing files so that none is ever lost. Every file that the crate writes goes through here.

use std::fs::{self, File, Metadata, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

#[cfg(feature = "cli")]
use crate::error::ensure;
use crate::{Error, Result};

/// Linux follows no more links than this either.
const MAX_LINKS: usize = 40;

/// A name for a file that is still being written. A process id would not do, since two machines
/// may share the folder.
fn draft_name() -> String {
    format!(".{:016x}.part", RandomState::new().hash_one(()))
}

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

/// Makes the folder if need be, and checks that files can be written in it.
pub(crate) fn prepare_folder(folder: &Path) -> Result<()> {
    let prepare = || {
        let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        fs::create_dir_all(folder)?;
        missing.into_iter().try_for_each(|made| sync_folder(folder_of(made)))?;
        let probe = folder.join(draft_name());
        fs::write(&probe, []).and_then(|()| fs::remove_file(&probe))
    };
    prepare().map_err(|error| {
        let message = format!("cannot write in the folder: {error}; choose another place for the output");
        Error::io(folder)(io::Error::new(error.kind(), message))
    })
}

/// Replaces the file in one step, so that a reader sees the old contents or the new and never a
/// mixture. The file keeps its mode and, where the system allows, its owner. On return it is on disk.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = destination(path)?;
    let draft = target.with_file_name(draft_name());
    let replace = || {
        let mut file = create_like(&draft, fs::metadata(&target).ok())?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&draft, &target)?;
        sync_folder(folder_of(&target))
    };
    replace().map_err(|error| {
        // The first error is the one to report.
        let _ = fs::remove_file(&draft);
        Error::io(path)(error)
    })
}

/// A new file with the owner and the mode of `old`. Until it has them, only its maker can open it.
fn create_like(path: &Path, old: Option<Metadata>) -> io::Result<File> {
    let Some(old) = old else { return File::create_new(path) };
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and others may choose only among their own groups.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())?;
    Ok(file)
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

/// The path that `path` will be once its missing folders are made, with no link or `..` left in it.
#[cfg(feature = "cli")]
fn real_path(path: &Path) -> PathBuf {
    let mut real = std::env::current_dir().unwrap_or_default();
    for part in path.components() {
        match part {
            std::path::Component::ParentDir => _ = real.pop(),
            part => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    real
}

/// Refuses outputs that cannot be written, or that are one of the `inputs` under any name.
#[cfg(feature = "cli")]
pub(crate) fn check_outputs(inputs: &[&Path], outputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    for output in outputs {
        let is_input = inputs.contains(&destination(&real_path(&output))?);
        ensure!(!is_input, "{} is an input of this run; choose another --out", output.display());
    }
    Ok(())
}

/// The sole right to make one file, among the processes that ask for it. It ends with the value or
/// with the process.
#[cfg(feature = "cli")]
#[derive(Debug)]
pub(crate) struct Claim {
    lock: PathBuf,
    _held: File,
}

#[cfg(feature = "cli")]
impl Claim {
    /// Claims `path`, and makes its folder if need be.
    pub fn new(path: &Path) -> Result<Self> {
        let target = destination(path)?;
        prepare_folder(folder_of(&target))?;
        let lock = target.with_file_name(format!(".{}.lock", target.file_name().unwrap_or_default().display()));
        loop {
            let mut held = File::options().append(true).create(true).open(&lock).map_err(Error::io(&lock))?;
            // On a file system without locks the work goes on unguarded.
            let busy = matches!(held.try_lock(), Err(fs::TryLockError::WouldBlock));
            ensure!(!busy, "another run is making {}; wait for it, or choose another --out", path.display());
            // The last holder may have removed the file since we opened it. A mark shows that the
            // name still leads to the file that we hold.
            let mark = draft_name();
            held.write_all(mark.as_bytes()).map_err(Error::io(&lock))?;
            if cfg!(windows) || fs::read(&lock).is_ok_and(|marks| marks.ends_with(mark.as_bytes())) {
                return Ok(Self { lock, _held: held });
            }
        }
    }
}

#[cfg(feature = "cli")]
impl Drop for Claim {
    fn drop(&mut self) {
        // A lock file that stays behind claims nothing.
        let _ = fs::remove_file(&self.lock);
    }
}
