//! Training checkpoints.

use std::path::Path;

use super::format1;
use crate::codec::{self, Parts};
use crate::frame::{self, Kind};
use crate::learning::learn::Trainer;
use crate::memory::adaptive::{ADAPTIVE, format2};
use crate::setting::{Record, value_of};
use crate::{Error, Result};

fn from_format_2(mut parts: Parts) -> Result<Parts> {
    let settings: Record = parts.peek("settings")?.unwrap_or_default();
    let Some(mut learner) = parts.take_optional::<Parts>("learner")? else { return Ok(parts) };
    match value_of(&settings, "method") {
        // A run that began without the quiz ends without it. Format 2 marked the others.
        Some("gradient" | "gradient-joint") if learner.take_optional::<()>("quiz")?.is_none() => {
            parts.put("began-with", &vec![("quiz", "false")]);
        }
        Some(ADAPTIVE) => {
            let curator = format2::learned(learner.take("curator")?, &[])?;
            learner.put("curator", &curator);
        }
        _ => {}
    }
    parts.put("learner", &learner);
    Ok(parts)
}

impl Trainer<'_> {
    /// Writes a checkpoint, atomically. It may be in the middle of an episode.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        frame::save(path.as_ref(), Kind::Checkpoint, &self.saved())
    }

    /// Goes on from a checkpoint, exactly as the run that wrote it would have. It must have had the
    /// same method, seed, settings and source.
    pub fn resume(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let mut parts = frame::load(path, Kind::Checkpoint, |version, payload| {
            from_format_2(if version == 1 { format1::checkpoint(payload, self)? } else { codec::decode(payload)? })
        })?;
        let record: Record = parts.take("settings").map_err(Error::in_file(path))?;
        let source = parts.take("source").map_err(Error::in_file(path))?;
        if let Some(difference) = self.difference(&record, Some(source)) {
            let file = path.display();
            return Err(Error::Invalid(format!(
                "{file}: the checkpoint {difference}, or delete the checkpoint to start afresh"
            )));
        }
        self.restore(parts).map_err(Error::in_file(path))
    }
}
