//! A store as files hold it. These types are frozen; the indexes are built again on reading.

use serde::{Deserialize, Serialize};

use super::{Entry, EntryId, LongTerm, SampleOrder, Slot};
use crate::error::ensure;
use crate::fact::{Fact, Name};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedEntry {
    /// The indices of the head, the relation and the tail.
    pub names: [u32; 3],
    pub time_added: u64,
    pub last_accessed: u64,
    pub num_recalled: u64,
    pub serial: u64,
    pub position: u32,
    /// Bit 0: pinned. Bit 1: of a `many` relation. Bit 2: outdated.
    pub flags: u8,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedStore {
    pub now: u64,
    pub next_serial: u64,
    /// Oldest first.
    pub entries: Vec<SavedEntry>,
    pub free_positions: Vec<u32>,
}

impl SavedStore {
    fn is_sound(&self, capacity: usize) -> bool {
        let Self { now, next_serial, entries, free_positions } = self;
        let mut positions: Vec<u32> =
            entries.iter().map(|entry| entry.position).chain(free_positions.iter().copied()).collect();
        positions.sort_unstable();
        positions.iter().copied().eq(0..positions.len() as u32)
            && entries.len() <= capacity
            && *now.max(next_serial) < u64::MAX / 2
            && entries.is_sorted_by(|a, b| a.serial < b.serial && a.time_added <= b.time_added)
            && entries.iter().all(|e| e.serial < *next_serial && e.time_added < *now && e.last_accessed <= *now)
    }
}

impl LongTerm {
    /// The store between two steps, with its facts renamed.
    pub(crate) fn saved(&self, mut rename: impl FnMut(Fact) -> Fact) -> SavedStore {
        let save = |(_, entry): (_, &Entry)| {
            let Entry { fact, time_added, last_accessed, num_recalled, serial, position, .. } = *entry;
            let names = rename(fact).parts().map(|name| name.index() as u32);
            let flags = u8::from(entry.pinned) | u8::from(entry.many) << 1 | u8::from(entry.outdated) << 2;
            SavedEntry { names, time_added, last_accessed, num_recalled, serial, position, flags }
        };
        let entries = self.iter().map(save).collect();
        SavedStore { now: self.now, next_serial: self.next_serial, entries, free_positions: self.sampling.free.clone() }
    }

    /// For each entry, how far its id lies before its serial number, which is 0 unless it was refreshed.
    pub(crate) fn saved_ids(&self) -> Vec<u64> {
        self.iter().map(|(id, entry)| entry.serial - id.number()).collect()
    }

    /// This empty store, with the contents of a saved one. `name_at` gives the name that a saved index stands for.
    /// An entry that `ids` does not reach has its serial number as its id.
    pub(crate) fn restore(
        &mut self,
        saved: SavedStore,
        ids: &[u64],
        name_at: impl Fn(usize) -> Option<Name>,
    ) -> Result<()> {
        ensure!(saved.is_sound(self.config.capacity), "its entries contradict each other");
        let mut entries = Vec::with_capacity(saved.entries.len());
        for (entry, &offset) in saved.entries.iter().zip(ids.iter().chain(std::iter::repeat(&0))) {
            let SavedEntry { names, time_added, last_accessed, num_recalled, serial, position, flags } = *entry;
            let [Some(head), Some(relation), Some(tail)] = names.map(|index| name_at(index as usize)) else {
                return Err(Error::Invalid("an entry has a name with no text".into()));
            };
            let id = EntryId::new(serial.saturating_sub(offset), Slot::NONE);
            let fact = Fact::new(head, relation, tail);
            let [pinned, many, outdated] = [0, 1, 2].map(|bit| flags >> bit & 1 == 1);
            entries.push(Entry {
                id,
                fact,
                time_added,
                last_accessed,
                num_recalled,
                serial,
                pinned,
                many,
                outdated,
                position,
            });
        }
        self.now = saved.now;
        self.next_serial = saved.next_serial;
        let slots = vec![Slot::NONE; entries.len() + saved.free_positions.len()];
        self.sampling = SampleOrder { slots, free: saved.free_positions };
        self.fill(entries);
        self.shrink(usize::MAX);
        Ok(())
    }
}
