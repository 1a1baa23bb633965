//! An entry and its id.

use std::hash::{Hash, Hasher};

use crate::fact::Fact;
use crate::memory::Time;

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

/// Names one entry for as long as it is stored, through any refresh and through saving and loading. No other
/// entry of that memory ever has the same id.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))] // It spares each entry four bytes of padding.
pub struct EntryId {
    number: u64,
    /// Where the entry lay when this id was taken, which nearly always spares a look-up.
    pub(super) slot: Slot,
}

impl EntryId {
    pub(super) fn new(number: u64, slot: Slot) -> Self {
        Self { number, slot }
    }

    /// The id as a number: the entry's first [serial number](Entry::serial).
    #[inline]
    pub fn number(self) -> u64 {
        self.number
    }
}

impl PartialEq for EntryId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.number() == other.number()
    }
}

impl Eq for EntryId {}

impl Hash for EntryId {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.number());
    }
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
    pub(crate) standing: Standing,
    /// When it was last said.
    pub(crate) at: Time,
    /// Whether it has [`Notes`](super::Notes).
    pub(crate) has_notes: bool,
    /// How often it was the answer to a question, up to 255. Being listed by `about` does not count.
    pub(crate) times_asked: u8,
    /// Its place in the order that policies sample by.
    pub(crate) position: u32,
}

/// How an entry stands among the tails of its head and relation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It answers if it is the newest.
    Plain,
    /// Its relation is declared `many`, so it is true beside any others.
    Many,
    /// It is the newest, and an older one is pinned. It stays, so that the pin does not go silent.
    Held,
    /// A newer one came and is gone, so it answers no more. Only a pin can have kept it through that.
    Outdated,
    /// It is of the [past](super::past), and would be current again if the tails after it were forgotten.
    Earlier,
    /// It is of the past for good.
    Expired,
}

/// The serial number of an empty slot.
pub(super) const VACANT: u64 = u64::MAX;

impl Entry {
    #[inline]
    pub(crate) fn is_many(&self) -> bool {
        self.standing == Standing::Many
    }

    #[inline]
    pub(crate) fn is_outdated(&self) -> bool {
        self.standing == Standing::Outdated
    }

    #[inline]
    pub(crate) fn is_past(&self) -> bool {
        matches!(self.standing, Standing::Earlier | Standing::Expired)
    }

    /// Whether a pin keeps it from eviction: its own, or that of an older tail.
    #[inline]
    pub(crate) fn is_reserved(&self) -> bool {
        self.pinned || self.standing == Standing::Held
    }

    #[inline]
    pub(super) fn with_id(&self) -> (EntryId, &Self) {
        (self.id, self)
    }
}
