//! Memory files.

use std::path::Path;

use super::format1;
use super::frame::{self, Kind};
use crate::codec::Parts;
use crate::fact::Names;
use crate::learning::learn::Policy;
use crate::memory::{Curator, LongTerm, Memory, MemoryConfig};
use crate::paper::exact;
use crate::setting::{Record, SettingsReader};
use crate::transfer::{Known, Transfer};
use crate::{Error, Result};

impl Memory {
    /// Writes the memory, with its rule or policy, to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut parts = Parts::default();
        self.curator(|curator| match curator.downcast_ref().map(|Known { transfer, .. }| transfer) {
            Some(Transfer::Rule(rule)) => parts.put("rule", &rule.name()),
            Some(Transfer::Policy(policy)) => parts.put("policy", &policy.to_parts()),
            None => {}
        });
        let mut names = Names::default();
        parts.put("settings", &self.config().declared().record());
        parts.put("entries", &self.entries.saved(|fact| names.adopt(fact, &self.names)));
        parts.put("names", &names.iter().collect::<Vec<_>>());
        parts.put("stream", &self.stream.saved());
        parts.put("benchmark-ties", &self.stream.tie_break.is_some());
        frame::save(path.as_ref(), Kind::Memory, &parts)
    }

    /// Reads a saved memory, which goes on exactly as it would have.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref(), |rule, policy| match (rule, policy) {
            (Some(rule), _) => Known::new(Transfer::Rule(rule.parse()?)),
            (_, Some(policy)) => Known::new(Policy::from_parts(policy, None)?.into()),
            _ => Err(Error::Invalid("this memory had a curator of your own; pass that to `Memory::load_with`".into())),
        })
    }

    /// Reads a saved memory, and gives it a curator of your own.
    pub fn load_with(path: impl AsRef<Path>, curator: impl Curator + Send + 'static) -> Result<Self> {
        Self::read(path.as_ref(), |_, _| Ok(curator))
    }

    fn read<C>(path: &Path, curator: impl FnOnce(Option<String>, Option<Parts>) -> Result<C>) -> Result<Self>
    where
        C: Curator + Send + 'static,
    {
        let restore = |mut parts: Parts| {
            let curator = curator(parts.take_optional("rule")?, parts.take_optional("policy")?)?;
            let config = MemoryConfig::default().read(&mut SettingsReader::new(&parts.take::<Record>("settings")?))?;
            let mut names = Names::default();
            let listed: Vec<_> = parts.take::<Vec<String>>("names")?.iter().map(|text| names.intern(text)).collect();
            let entries = LongTerm::restored(config, parts.take("entries")?, |index| listed.get(index).copied())?;
            let mut memory = Self::holding(names, entries, curator);
            memory.stream.restore(parts.take("stream")?)?;
            if parts.take("benchmark-ties")? {
                exact::share(&mut memory.stream);
            }
            parts.finish().map(|()| memory)
        };
        restore(frame::load(path, Kind::Memory, format1::memory)?).map_err(Error::in_file(path))
    }
}
