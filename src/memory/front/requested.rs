//! What a builder asks of a memory that may exist already.

use super::builder::Decider;
use super::{Clock, Memory, MemoryBuilder};
use crate::codec::Parts;
use crate::error::ensure;
use crate::memory::{CuratorKind, MemoryConfig, Relations};
use crate::{Error, Result};

pub(crate) const OWN_CURATOR: &str =
    "a database cannot hold a function or a curator of your own; use a rule or a policy";

pub(crate) struct RequestedSettings {
    /// The settings of a new memory, as a file has them.
    settings: Parts,
    config: MemoryConfig,
    max_bytes: Option<usize>,
    relations: Relations,
    /// How a file names the policy, if one was chosen.
    policy: Option<Parts>,
}

fn saved(kind: &dyn CuratorKind) -> Parts {
    let mut parts = Parts::default();
    kind.save(&mut parts);
    parts
}

impl Memory {
    /// An empty memory with these [`Self::settings_parts`].
    pub(crate) fn from_settings(parts: Parts) -> Result<Self> {
        parts.read_whole(|parts| Self::take_settings(parts, None))
    }
}

impl MemoryBuilder {
    pub(crate) fn given_clock(&self) -> Clock {
        self.clock.clone()
    }

    pub(crate) fn into_requested(self) -> Result<RequestedSettings> {
        let policy = match &self.decider {
            Decider::Usual => None,
            Decider::Kind(kind) => Some(saved(&**kind)),
            Decider::Own(_) => return Err(Error::Invalid(OWN_CURATOR.into())),
        };
        let new = self.build()?;
        Ok(RequestedSettings {
            settings: new.settings_parts(),
            config: new.config(),
            max_bytes: new.max_bytes(),
            relations: new.relations(),
            policy,
        })
    }
}

impl RequestedSettings {
    pub fn new_memory(&self) -> Result<Memory> {
        Memory::from_settings(self.settings.clone())
    }

    /// The capacity, the bound in bytes and the window that a memory is to have. What was not given stays.
    fn bounds(&self, memory: &Memory) -> (usize, Option<usize>, Option<usize>) {
        let capacity = Some(self.config.capacity).filter(|&capacity| capacity < MemoryConfig::MAX_CAPACITY);
        let own = memory.config();
        (capacity.unwrap_or(own.capacity), self.max_bytes.or(memory.max_bytes()), self.config.window.or(own.window))
    }

    /// It is an error if they differ in what cannot change.
    pub fn are_met_by(&self, memory: &Memory) -> Result<bool> {
        let fixed = |config: MemoryConfig| (config.answer, config.evict, config.repeats);
        let own = memory.config();
        let has_settings = [fixed(own), fixed(MemoryConfig::newest_wins(0))].contains(&fixed(self.config));
        let has_policy = self.policy.is_none() || self.policy == memory.kind.as_deref().map(saved);
        let mend = "which cannot change; leave that out, or make a new memory";
        ensure!(has_settings, "this memory was made with another `answer`, `evict` or `repeats`, {mend}");
        ensure!(has_policy, "this memory was made with another policy, {mend}");
        let relations = memory.relations();
        let has_bounds = self.bounds(memory) == (own.capacity, memory.max_bytes(), own.window);
        Ok(has_bounds && self.relations.over(&relations) == relations)
    }

    pub fn apply_to(&self, memory: &mut Memory) -> Result<()> {
        if !self.are_met_by(memory)? {
            let (capacity, max_bytes, window) = self.bounds(memory);
            memory.entries.check_bounds(capacity, max_bytes, &memory.names)?;
            memory.entries.set_window(window);
            // New pins must be in place before anything is evicted.
            memory.declare(&self.relations);
            memory.set_bounds(capacity, max_bytes)?;
        }
        Ok(())
    }
}
