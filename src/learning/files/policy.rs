//! Policy files.

use std::path::Path;

use super::format1;
use crate::codec::{self, Parts};
use crate::error::ensure;
use crate::fact::Vocabulary;
use crate::frame::{self, BYTES, Kind};
use crate::learning::env::Choices;
use crate::learning::learn::{Blueprint, Method, Policy};
use crate::memory::adaptive::{ADAPTIVE, migrated_weights};
use crate::memory::{Memory, MemoryBuilder, Relations};
use crate::setting::{Record, SettingsReader, value_of};
use crate::{Error, Result};

fn migrate(version: u32, payload: &[u8]) -> Result<Parts> {
    let mut parts = if version == 1 { format1::leading_policy(payload)?.0 } else { codec::decode(payload)? };
    let settings: Record = parts.peek("settings")?.unwrap_or_default();
    if value_of(&settings, "method") == Some(ADAPTIVE) {
        let capacity = SettingsReader::new(&settings).peek("capacity").unwrap_or_default();
        let weights = migrated_weights(&parts.take::<Vec<_>>("weights")?, capacity);
        parts.put("weights", &weights);
    }
    Ok(parts)
}

/// The builder of a memory that runs the policy with these parts.
pub(crate) fn builder(policy: Parts) -> Result<MemoryBuilder> {
    Ok(Memory::builder(0).policy(Policy::from_parts(policy, None)?))
}

impl Policy {
    /// Reads a policy file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref(), None)
    }

    /// Reads a policy that a method of your own trained.
    pub fn load_with(path: impl AsRef<Path>, method: Method) -> Result<Self> {
        Self::read(path.as_ref(), Some(method))
    }

    /// Writes a policy file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        frame::save(path.as_ref(), Kind::Policy, &self.to_parts())
    }

    fn read(path: &Path, method: Option<Method>) -> Result<Self> {
        let parts = frame::load(path, Kind::Policy, migrate)?;
        Self::from_parts(parts, method).map_err(Error::in_file(path))
    }

    /// What [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        frame::bytes(Kind::Policy, &self.to_parts())
    }

    /// As [`Self::load`], from a file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let parts = frame::read(bytes, Path::new(BYTES), Kind::Policy, migrate)?;
        Self::from_parts(parts, None).map_err(Error::in_file(Path::new(BYTES)))
    }

    pub(crate) fn to_parts(&self) -> Parts {
        let Blueprint { vocabulary, choices, relations, step_size, short_term, record, .. } = self.blueprint();
        let mut parts = Parts::default();
        parts.put("settings", record);
        parts.put("vocabulary", &(&vocabulary.entities, &vocabulary.relations));
        parts.put("choices", &choices.as_ref().map(|choices| (&choices.answers, choices.moves)));
        parts.put("relations", relations.lists());
        parts.put_optional("step-size", step_size.as_ref());
        parts.put_optional("short-term", *short_term);
        parts.put("weights", &self.weights());
        parts.put_optional("source", self.source());
        parts.put_optional("curve", Some(self.curve()).filter(|curve| !curve.is_empty()));
        parts
    }

    /// Without `method`, the policy must be of one that comes built in.
    pub(crate) fn from_parts(mut parts: Parts, method: Option<Method>) -> Result<Self> {
        let record: Record = parts.take("settings")?;
        let name = value_of(&record, "method").unwrap_or_default();
        let Some(method) = method.or_else(|| name.parse().ok()) else {
            return Err(Error::Invalid(format!(
                "its method {name:?} is not built in; upgrade kg-memory or, if it is your own, use `Policy::load_with`"
            )));
        };
        ensure!(name == method.to_string(), "it was trained by {name}, not by {method}");
        let (entities, relations) = parts.take("vocabulary")?;
        let choices = parts.take::<Option<_>>("choices")?.map(|(answers, moves)| Choices { answers, moves });
        let [single, many, pinned]: [Vec<String>; 3] = parts.take_optional("relations")?.unwrap_or_default();
        let declared = Relations::new(&single, &many, &pinned)?;
        let blueprint = Blueprint::new(record, Vocabulary { entities, relations }, choices, declared)?;
        let step_size = parts.take_optional("step-size")?;
        let blueprint = Blueprint { step_size, short_term: parts.take_optional("short-term")?, ..blueprint };
        let curve = parts.take_optional("curve")?.unwrap_or_default();
        let policy = Self::new(method, blueprint, parts.take("weights")?, parts.take_optional("source")?, curve)?;
        parts.finish().map(|()| policy)
    }
}
