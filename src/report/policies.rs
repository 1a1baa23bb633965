//! The policy files in an experiment's folder.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::experiment::{Cell, Outcome, Row};
use crate::{Error, Result, disk};

/// Where the policies of earlier commands go.
const EARLIER: &str = "earlier";

pub(crate) fn policy_path(folder: &Path, row: Row, seed: u64) -> PathBuf {
    folder.join(row.to_string()).join(format!("seed-{seed}.policy"))
}

/// Writes the policy of each learned run as `folder/ROW/seed-S.policy`.
pub fn save_policies(folder: &Path, cell: &Cell, runs: &[Outcome]) -> Result<()> {
    for (seed, learned) in runs.iter().filter_map(|run| Some((run.seed, run.learned.as_ref()?))) {
        disk::prepare_folder(&folder.join(cell.row.to_string()))?;
        learned.policy.save(policy_path(folder, cell.row, seed))?;
    }
    Ok(())
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path())
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Saves the policies of each cell's runs in the folder that comes with it, and sets all others under `folder` aside.
pub(crate) fn replace_policies<'a>(
    folder: &Path,
    cells: impl Iterator<Item = (PathBuf, &'a Cell, &'a Vec<Outcome>)>,
) -> Result<()> {
    let mut current = HashSet::new();
    for (home, cell, runs) in cells {
        save_policies(&home, cell, runs)?;
        current.extend(runs.iter().map(|run| policy_path(&home, cell.row, run.seed)));
    }
    set_aside_stale_policies(folder, &current)
}

/// Moves each `ROW/seed-S.policy` and `SETTINGS/ROW/seed-S.policy` that is not `current` under
/// `folder/earlier`, so that it cannot pass for a result of this command. Its digest joins its name,
/// so that no policy there replaces another. One with no saved run is the user's own, and stays.
fn set_aside_stale_policies(folder: &Path, current: &HashSet<PathBuf>) -> Result<()> {
    let homes = children(folder).filter(|child| name_of(child).contains('=')).chain([folder.to_owned()]);
    let rows: Vec<_> =
        homes.flat_map(|home| children(&home)).filter(|row| name_of(row).parse::<Row>().is_ok()).collect();
    let runs: Vec<_> = children(&folder.join("runs")).collect();
    for row in rows {
        for path in children(&row).filter(|path| !current.contains(path) && path.is_file()).collect::<Vec<_>>() {
            let seed = name_of(&path).strip_prefix("seed-").and_then(|rest| rest.strip_suffix(".policy"));
            let Some(seed) = seed.and_then(|seed| seed.parse::<u64>().ok()) else { continue };
            let run = format!("{}-seed-{seed}-", name_of(&row));
            if !runs.iter().any(|saved| name_of(saved).starts_with(&run)) {
                continue;
            }
            let digest = crate::codec::digest(&fs::read(&path).map_err(Error::io(&path))?);
            let shelf = folder.join(EARLIER).join(row.strip_prefix(folder).unwrap_or(&row));
            disk::prepare_folder(&shelf)?;
            fs::rename(&path, shelf.join(format!("seed-{seed}-{digest:016x}.policy"))).map_err(Error::io(&path))?;
            // These fail, as they should, while anything else is in the folder.
            let _ = fs::remove_dir(&row).and_then(|()| fs::remove_dir(row.parent().unwrap_or(&row)));
        }
    }
    Ok(())
}
