//! `kg-memory forecast`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::source::ReadFlags;
use super::terminal::{Progress, note, say};
use crate::Result;
use crate::forecast::{Forecaster, Splits};

/// Predict each step of a temporal knowledge graph from the steps before, by the published protocol
#[derive(Args)]
#[command(after_help = "Examples:
  kg-memory forecast icews14
  kg-memory forecast icews14 --capacity 2048 --transfer decayed --json")]
pub(super) struct Forecast {
    /// A folder with train.txt, valid.txt and test.txt
    dir: PathBuf,
    /// The most facts held [default: no bound]
    #[arg(long, value_name = "N")]
    capacity: Option<usize>,
    /// What ranks the answers and evicts: adaptive, or the baseline decayed or newest
    #[arg(long, value_name = "NAME", default_value = "adaptive")]
    transfer: Forecaster,
    /// Score valid.txt and leave test.txt out, to choose a capacity without touching the test split
    #[arg(long)]
    validation: bool,
    #[command(flatten)]
    logs: ReadFlags,
}

impl Forecast {
    pub fn run(self, json: bool) -> Result<()> {
        let splits = Splits::read(&self.dir, &self.logs.options(), note)?;
        let splits = if self.validation { splits.validation() } else { splits };
        let progress = Progress::new("forecasting");
        let report = splits.forecast_watched(self.transfer, self.capacity, |done| {
            progress.set(done);
            Ok(())
        })?;
        drop(progress);
        if json { say(json!(report)) } else { say(report) }
    }
}
