//! A memory as it is written to a file: its slots, from which the indexes are built again.

use serde::{Deserialize, Serialize};

use super::{Change, Entry, EntryId, LongTerm, MemoryConfig, VACANT};

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    config: MemoryConfig,
    now: u64,
    next_serial: u64,
    /// Slots and their reuse order are kept, because learned eviction scans in storage order.
    slots: Vec<Entry>,
    free: Vec<EntryId>,
    /// An environment's planner reads these at the next step.
    changes: Vec<Change>,
}

impl From<LongTerm> for Saved {
    fn from(memory: LongTerm) -> Self {
        let LongTerm { config, now, next_serial, slots, free, changes, .. } = memory;
        Self { config, now, next_serial, slots, free, changes }
    }
}

impl TryFrom<Saved> for LongTerm {
    type Error = &'static str;

    fn try_from(saved: Saved) -> Result<Self, Self::Error> {
        let Saved { config, now, next_serial, slots, free, changes } = saved;
        let (mut stored, vacant): (Vec<_>, Vec<_>) =
            (0..slots.len() as u32).map(EntryId).partition(|id| slots[id.index()].serial != VACANT);
        stored.sort_by_key(|id| slots[id.index()].serial);
        let mut listed = free.clone();
        listed.sort_by_key(|id| id.0);
        let entries = || stored.iter().map(|id| &slots[id.index()]);
        let sound = config.validate().is_ok()
            && listed == vacant
            && stored.len() <= config.capacity
            && now.max(next_serial) < u64::MAX / 2
            && entries().is_sorted_by(|a, b| a.serial < b.serial && a.time_added <= b.time_added)
            && entries().all(|e| e.serial < next_serial && e.time_added < now && e.last_accessed <= now);
        if !sound {
            return Err("a memory whose entries contradict each other");
        }
        let mut memory = Self { now, next_serial, slots, free, changes, ..Self::new(config) };
        for id in stored {
            memory.link(id, &memory.entry(id).clone());
        }
        Ok(memory)
    }
}

#[cfg(test)]
impl LongTerm {
    /// A memory at step `now` with these entries, whose serial numbers count from 0.
    pub(crate) fn holding(slots: Vec<Entry>, now: u64) -> Self {
        let (config, next_serial) = (MemoryConfig::default(), slots.len() as u64);
        Saved { config, now, next_serial, slots, free: Vec::new(), changes: Vec::new() }.try_into().unwrap()
    }
}
