//! An entry, its id, and what can happen to it.

use crate::fact::Fact;

/// Where an entry lies in the store's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot(pub u32);

impl Slot {
    /// Past the end of every table, so that `get` on it gives `None`.
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names one entry for as long as it is stored, through any refresh, and nothing after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId {
    /// The entry's first slot, and the low bits of its first serial number.
    pub(super) slot: Slot,
    pub(super) birth: u32,
}

/// A stored fact with its annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its id.
    pub id: EntryId,
    /// The fact.
    pub fact: Fact,
    /// The step at which it was kept or last refreshed.
    pub time_added: u64,
    /// The step at which it was last kept, refreshed or used.
    pub last_accessed: u64,
    /// How often it has been used.
    pub num_recalled: u64,
    /// Its place in insertion order. Never used twice; a refreshed entry gets a new one.
    pub serial: u64,
    /// Whether it is safe from eviction.
    pub pinned: bool,
    /// Whether its relation is declared `many`.
    pub(crate) many: bool,
    /// Whether a newer tail came and is gone. Only a pin can have kept the entry through that.
    pub(crate) outdated: bool,
    /// Its place on the [`Dial`](super::dial::Dial).
    pub(crate) seat: u32,
}

/// The serial number of an empty slot.
pub(super) const VACANT: u64 = u64::MAX;

impl Entry {
    #[inline]
    pub(super) fn with_id(&self) -> (EntryId, &Self) {
        (self.id, self)
    }
}

/// One thing that a step did to the store.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// A new entry.
    Added(Entry),
    /// An entry, as it was before it became the newest. The new form follows as [`Change::Added`].
    Refreshed(Entry),
    /// An entry was removed, with its value if a curator chose it.
    Evicted(Entry, Option<f32>),
    /// An entry was removed because a newer tail made it out of date.
    Replaced(Entry),
    /// A pinned fact was not stored, because pins fill the memory.
    Refused(Fact),
}
