//! Tables, charts and pages. Every page is one file that works offline.

mod behaviour;
mod charts;
mod episode;
mod html;
mod results;
mod table;

use std::path::Path;

pub use episode::Explanation;
pub(crate) use results::settings_json;
pub use results::{Results, save_policies};
pub use table::{TABLE_NOTES, table_header, table_row};
pub(crate) use table::{score_cells, score_columns};

use crate::{Result, store};

/// Writes files into a folder, each atomically. Two commands that write there take turns, so the
/// files always belong together.
fn write_files(folder: &Path, files: &[(String, String)]) -> Result<()> {
    store::prepare_folder(folder)?;
    let turn = std::fs::File::open(folder).and_then(|handle| handle.lock().map(|()| handle));
    let written =
        files.iter().try_for_each(|(name, text)| store::write_atomically(&folder.join(name), text.as_bytes()));
    // Not every system can lock a folder, and each file is whole even without the lock.
    drop(turn);
    written
}
