//! Checking a job's outputs before any work is done.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{destination, folder_of, sync_folder};
use crate::error::ensure;
use crate::{Error, Result};

/// Makes the folder if need be, and checks that files can be written in it.
pub(crate) fn prepare_folder(folder: &Path) -> Result<()> {
    let prepare = || {
        let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        fs::create_dir_all(folder)?;
        missing.into_iter().try_for_each(|made| sync_folder(folder_of(made)))?;
        tempfile::tempfile_in(folder).map(drop)
    };
    prepare().map_err(|error| {
        let message = format!("cannot write in the folder: {error}; choose another place for the output");
        Error::io(folder)(io::Error::new(error.kind(), message))
    })
}

/// The path that `path` will be once its missing folders are made, with no link or `..` left in it.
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
pub(crate) fn check_outputs(inputs: &[&Path], outputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    for output in outputs {
        let is_input = inputs.contains(&destination(&real_path(&output))?);
        ensure!(!is_input, "{} is an input of this run; choose another place for the output", output.display());
    }
    Ok(())
}
