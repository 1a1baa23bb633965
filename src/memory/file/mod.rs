//! Memory files.

pub(crate) mod format1;
mod format2;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::PoisonError;

use super::adaptive::ADAPTIVE;
use super::predictor::Predictor;
use super::{Curator, Memory, MemoryBuilder, MemoryConfig, Rule, unlocked};
use crate::codec::{self, Parts};
use crate::error::ensure;
use crate::fact::{Fact, Name};
use crate::frame::{self, BYTES, Kind};
use crate::setting::{Record, SettingsReader};
use crate::{Error, Result, policies};

fn migrate(version: u32, payload: &[u8]) -> Result<Parts> {
    format2::migrate(if version == 1 { format1::migrate(payload)? } else { codec::decode(payload)? })
}

/// Saving over a database would destroy all of its memories. One that is in use has a `-shm` file, and is not read,
/// since closing it would end this process's locks on it.
fn refuse_database(path: &Path) -> Result<()> {
    const MAGIC: &[u8; 16] = b"SQLite format 3\0";
    let Some(file) = path.canonicalize().ok().filter(|file| file.is_file()) else { return Ok(()) };
    let mut index = file.clone().into_os_string();
    index.push("-shm");
    let mut start = [0; MAGIC.len()];
    let is_database = Path::new(&index).exists()
        || File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *MAGIC;
    ensure!(
        !is_database,
        "{} is a database, not a memory's file; a database saves each write by itself",
        path.display()
    );
    Ok(())
}

impl Memory {
    /// Writes the memory to a file, atomically, with its rule or policy and all that it has learned.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        refuse_database(path.as_ref())?;
        frame::save(path.as_ref(), Kind::Memory, &self.to_parts())
    }

    /// Reads a saved memory, which goes on exactly as it would have.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        refuse_database(path.as_ref())?;
        let parts = frame::load(path.as_ref(), Kind::Memory, migrate)?;
        Self::from_parts(parts, None).map_err(Error::in_file(path.as_ref()))
    }

    /// Reads a saved memory, and gives it a curator of your own.
    pub fn load_with(path: impl AsRef<Path>, curator: impl Curator + Send + 'static) -> Result<Self> {
        refuse_database(path.as_ref())?;
        let parts = frame::load(path.as_ref(), Kind::Memory, migrate)?;
        Self::from_parts(parts, Some(Self::builder(0).curator(curator))).map_err(Error::in_file(path.as_ref()))
    }

    /// What [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        frame::bytes(Kind::Memory, &self.to_parts())
    }

    /// As [`Self::load`], or with a curator as [`Self::load_with`], from a file's contents.
    pub fn from_bytes(bytes: &[u8], curator: Option<Box<dyn Curator + Send>>) -> Result<Self> {
        let parts = frame::read(bytes, Path::new(BYTES), Kind::Memory, migrate)?;
        let own = curator.map(|curator| Self::builder(0).curator(curator));
        Self::from_parts(parts, own).map_err(Error::in_file(Path::new(BYTES)))
    }

    /// A copy that goes on as this memory would, with the system's clock. One with a curator of your own has none.
    pub fn duplicate(&self) -> Result<Self> {
        ensure!(self.kind.is_some(), "a memory with a function or a curator of your own cannot be copied without it");
        Self::from_parts(self.to_parts(), None)
    }

    fn to_parts(&self) -> Parts {
        let mut parts = self.settings_parts();
        self.save_learning(&mut parts);
        // The file numbers the names afresh, in the order in which the entries have them.
        let mut texts = Vec::new();
        let mut numbers = vec![None; self.names.bound()];
        let mut renumber = |name: Name| {
            *numbers[name.index()].get_or_insert_with(|| {
                texts.push(self.names.text(name));
                Name::at(texts.len() - 1)
            })
        };
        let rename = |fact: Fact| Fact::new(renumber(fact.head), renumber(fact.relation), renumber(fact.tail));
        parts.put("entries", &self.entries.saved(rename));
        self.entries.save_details(&mut parts);
        parts.put("names", &texts);
        parts.put("stream", &self.stream.state);
        parts
    }

    /// Its rule or policy, its bounds and its declarations.
    pub(crate) fn settings_parts(&self) -> Parts {
        let mut parts = Parts::default();
        if let Some(kind) = &self.kind {
            kind.save(&mut parts);
        }
        parts.put("settings", &self.config().declared().record());
        parts.put_optional("max-bytes", self.max_bytes());
        let relations = self.relations();
        parts.put("relations", relations.lists());
        parts.put_optional("history", Some(relations.history()).filter(|history| !history.is_empty()));
        parts
    }

    pub(crate) fn save_learning(&self, parts: &mut Parts) {
        let mut learned = Parts::default();
        self.curator.lock().unwrap_or_else(PoisonError::into_inner).save(&mut learned);
        parts.put("learned", &learned);
        parts.put_optional("predictor", self.predictor.as_ref().map(|predictor| predictor.saved()));
    }

    /// `own` has the user's curator, if there is one.
    fn from_parts(mut parts: Parts, own: Option<MemoryBuilder>) -> Result<Self> {
        let mut memory = Self::take_settings(&mut parts, own)?;
        let max_bytes = memory.max_bytes();
        memory.entries.set_budget(None, &memory.names);
        let names: Vec<_> = parts.take::<Vec<String>>("names")?.iter().map(|text| memory.names.intern(text)).collect();
        memory.entries.restore(parts.take("entries")?, &mut parts, |index| names.get(index).copied())?;
        memory.hold_names();
        // Setting the bound now counts the entries' bytes.
        memory.entries.set_budget(max_bytes, &memory.names);
        memory.restore_learning(&mut parts)?;
        memory.stream.restore(parts.take("stream")?);
        parts.finish().map(|()| memory)
    }

    pub(crate) fn take_settings(parts: &mut Parts, own: Option<MemoryBuilder>) -> Result<Self> {
        let (rule, policy) = (parts.take_optional::<String>("rule")?, parts.take_optional("policy")?);
        let mut builder = match (own, rule, policy) {
            (Some(own), None, None) => own,
            (Some(own), ..) => {
                // What another curator learned is of no use to this one.
                parts.discard("learned");
                own
            }
            (_, Some(rule), _) if rule == ADAPTIVE => Self::builder(0),
            (_, Some(rule), _) => Self::builder(0).policy(rule.parse::<Rule>()?),
            (_, _, Some(policy)) => policies::builder(policy)?,
            // The caller names the file.
            _ => return Err(Error::OwnCurator { path: Default::default() }),
        };
        if let Some(max_bytes) = parts.take_optional("max-bytes")? {
            builder = builder.max_bytes(max_bytes);
        }
        let config = MemoryConfig::default().read(&mut SettingsReader::new(&parts.take::<Record>("settings")?))?;
        let [single, many, pinned]: [Vec<String>; 3] = parts.take_optional("relations")?.unwrap_or_default();
        let history: Vec<String> = parts.take_optional("history")?.unwrap_or_default();
        builder.config(config).single(single).many(many).pinned(pinned).history(history).build()
    }

    pub(crate) fn restore_learning(&mut self, parts: &mut Parts) -> Result<()> {
        if let Some(learned) = parts.take_optional::<Parts>("learned")? {
            learned.read_whole(|learned| unlocked(&mut self.curator).restore(learned))?;
        }
        self.predictor = parts.take_optional("predictor")?.map(Predictor::restored).transpose()?.map(Box::new);
        Ok(())
    }
}
