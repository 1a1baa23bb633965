//! The copies that a process holds. Those used longest ago are let go when they take too much room.

use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use foldhash::HashMap;

use super::replica::Replica;
use crate::memory::PendingLearning;

/// About how many bytes the copies may take.
const ROOM: usize = 96 << 20;
/// This many stay however large they are, since reading a large one afresh for each call would be very slow.
const LEAST_HELD: usize = 4;
/// What is counted for a name with no copy yet.
const EMPTY_BYTES: usize = 1 << 10;

/// The place of one memory's copy.
pub(super) struct CacheSlot {
    pub name: String,
    pub state: Mutex<SlotState>,
}

#[derive(Default)]
pub(super) struct SlotState {
    pub replica: Option<Replica>,
    /// The thread whose transaction has taken it. No other may look at it until that ends.
    pub writer: Option<ThreadId>,
    /// Whether that transaction has written it, and not only looked at it.
    pub is_written: bool,
}

impl SlotState {
    pub fn end_transaction(&mut self, is_committed: bool) {
        self.writer = None;
        if std::mem::take(&mut self.is_written)
            && let Some(replica) = &mut self.replica
        {
            if is_committed {
                replica.uncommitted = PendingLearning::default();
                replica.first_uncommitted_id = replica.memory.entries.next_serial();
            } else {
                replica.is_stale = true;
            }
        }
    }
}

struct Listing {
    slot: Arc<CacheSlot>,
    bytes: usize,
    last_use: u64,
}

#[derive(Default)]
pub(super) struct Cache {
    listings: HashMap<String, Listing>,
    bytes: usize,
    uses: u64,
}

impl Cache {
    pub fn get(&mut self, name: &str) -> Arc<CacheSlot> {
        self.uses += 1;
        if let Some(listing) = self.listings.get_mut(name) {
            listing.last_use = self.uses;
            return listing.slot.clone();
        }
        let slot = Arc::new(CacheSlot { name: name.to_owned(), state: Mutex::default() });
        self.listings.insert(name.to_owned(), Listing { slot: slot.clone(), bytes: EMPTY_BYTES, last_use: self.uses });
        self.bytes += EMPTY_BYTES;
        slot
    }

    /// Notes a copy's size, and gives those that are to be let go. They are many at once, so that one sort and one
    /// transaction serve them all.
    pub fn note_size(&mut self, name: &str, bytes: usize) -> Vec<Arc<CacheSlot>> {
        if let Some(listing) = self.listings.get_mut(name) {
            self.bytes = self.bytes - listing.bytes + bytes.max(EMPTY_BYTES);
            listing.bytes = bytes.max(EMPTY_BYTES);
        }
        if self.bytes <= ROOM || self.listings.len() <= LEAST_HELD {
            return Vec::new();
        }
        let is_idle = |listing: &&Listing| Arc::strong_count(&listing.slot) == 1;
        let mut idle: Vec<_> =
            self.listings.values().filter(is_idle).map(|each| (each.last_use, each.slot.clone())).collect();
        idle.sort_unstable_by_key(|&(last_use, _)| last_use);
        let mut released = Vec::new();
        for (_, slot) in idle {
            if self.bytes <= ROOM - ROOM / 16 || self.listings.len() <= LEAST_HELD {
                break;
            }
            self.bytes -= self.listings.remove(&slot.name).map_or(0, |listing| listing.bytes);
            released.push(slot);
        }
        released
    }

    pub fn slots(&self) -> Vec<Arc<CacheSlot>> {
        self.listings.values().map(|listing| listing.slot.clone()).collect()
    }
}
