//! Training checkpoints.

use std::path::Path;

use super::format1;
use super::frame::{self, Kind};
use crate::learning::learn::Trainer;
use crate::setting::Record;
use crate::{Error, Result};

impl Trainer<'_> {
    /// Writes a checkpoint, atomically. It may be in the middle of an episode.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        frame::save(path.as_ref(), Kind::Checkpoint, &self.saved())
    }

    /// Goes on from a checkpoint, exactly as the run that wrote it would have. It must have had the
    /// same method, seed, settings and source.
    pub fn resume(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let mut parts = frame::load(path, Kind::Checkpoint, |payload| format1::checkpoint(payload, self))?;
        let record: Record = parts.take("settings").map_err(Error::in_file(path))?;
        let source = parts.take("source").map_err(Error::in_file(path))?;
        if let Some(difference) = self.difference(&record, Some(source)) {
            let file = path.display();
            return Err(Error::Invalid(format!(
                "{file}: the checkpoint {difference}, or delete the checkpoint to start afresh"
            )));
        }
        let learner = parts.take("learner").and_then(|learner| parts.finish().map(|()| learner));
        learner.and_then(|learner| self.restore(learner)).map_err(Error::in_file(path))
    }
}
