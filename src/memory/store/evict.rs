//! Insertion order, and the next entry to evict, found without a scan.
//!
//! Entries that were never recalled already stand in eviction order under every policy, so a
//! cursor on the insertion order serves them. Only recalled entries need a heap.

use super::chain::{Chain, Links};
use super::heap::{Heap, Key};
use super::{Entry, Slot};
use crate::memory::{Eviction, Stream, Tie};

#[derive(Clone, Debug)]
pub(super) struct Queue {
    policy: Eviction,
    order: Chain,
    links: Links,
    /// The oldest unrecalled entries, all of one step, in insertion order.
    front: Vec<Slot>,
    /// Every unrecalled entry before this one is in `front`.
    cursor: Slot,
    recalled: Heap,
    /// Recalled entries that tie for eviction, taken off the heap while a step evicts.
    tied: Vec<Slot>,
}

#[inline]
fn key(policy: Eviction, entry: &Entry) -> Key {
    match policy {
        Eviction::Lfu => (entry.num_recalled, entry.last_accessed, entry.serial),
        _ => (entry.last_accessed, entry.num_recalled, entry.serial),
    }
}

impl Queue {
    pub fn new(policy: Eviction) -> Self {
        Self {
            policy,
            order: Chain::EMPTY,
            links: Links::default(),
            front: Vec::new(),
            cursor: Slot::NONE,
            recalled: Heap::default(),
            tied: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        (self.order, self.cursor) = (Chain::EMPTY, Slot::NONE);
        self.front.clear();
        self.recalled.clear();
    }

    #[inline]
    pub fn oldest_first(&self) -> impl Iterator<Item = Slot> {
        self.links.forward(self.order.first)
    }

    #[inline]
    fn key(&self, entry: &Entry) -> Key {
        key(self.policy, entry)
    }

    #[inline]
    fn least_recalled(&mut self, entries: &[Entry]) -> Option<(Key, Slot)> {
        self.recalled.least(|slot| key(self.policy, &entries[slot.index()]))
    }

    #[inline]
    fn belongs_in_heap(&self, entry: &Entry) -> bool {
        entry.num_recalled > 0 && !entry.pinned && matches!(self.policy, Eviction::Lru | Eviction::Lfu)
    }

    #[inline]
    pub fn insert(&mut self, slot: Slot, entry: &Entry) {
        self.links.push(&mut self.order, slot);
        if self.cursor == Slot::NONE {
            self.cursor = slot;
        }
        if self.belongs_in_heap(entry) {
            self.recalled.insert(slot, self.key(entry));
        }
    }

    #[inline]
    pub fn touched(&mut self, slot: Slot, entries: &[Entry]) {
        let entry = &entries[slot.index()];
        if entry.num_recalled == 1 && self.belongs_in_heap(entry) {
            self.leave_front(entry, entries);
            self.recalled.insert(slot, self.key(entry));
        }
    }

    /// Removes an entry that [`Self::choose`] did not give.
    pub fn remove(&mut self, slot: Slot, entries: &[Entry]) {
        self.leave_front(&entries[slot.index()], entries);
        self.recalled.remove(slot);
        self.unlink(slot);
    }

    #[inline]
    fn leave_front(&mut self, entry: &Entry, entries: &[Entry]) {
        let serial = |slot: &Slot| entries[slot.index()].serial;
        if self.front.last().is_some_and(|last| serial(last) >= entry.serial)
            && let Ok(place) = self.front.binary_search_by_key(&entry.serial, serial)
        {
            self.front.remove(place);
        }
    }

    #[inline]
    pub fn unlink(&mut self, slot: Slot) {
        if self.cursor == slot {
            self.cursor = self.links.next(slot);
        }
        self.links.unlink(&mut self.order, slot);
    }

    /// The entry that the policy evicts next, which must then be unlinked or spared. There must be
    /// one that is not pinned, and [`Self::rest`] must follow the last call of a step.
    #[inline]
    pub fn choose(&mut self, entries: &[Entry], stream: &mut Stream) -> Slot {
        if self.policy == Eviction::Oldest {
            self.pass_pins(entries);
            self.cursor
        } else if self.tied.is_empty() && self.front_is_next(entries) {
            let among = self.front.len();
            self.front.remove(stream.settle(Tie::Evicted { eviction: self.policy, among, close: among > 1 }))
        } else {
            self.pop_recalled(entries, stream)
        }
    }

    /// Undoes [`Self::choose`].
    pub fn spare(&mut self, slot: Slot, entries: &[Entry]) {
        let entry = &entries[slot.index()];
        if self.belongs_in_heap(entry) {
            self.recalled.insert(slot, self.key(entry));
        } else if self.policy != Eviction::Oldest {
            self.front.insert(self.front.partition_point(|other| entries[other.index()].serial < entry.serial), slot);
        }
        self.rest(entries);
    }

    /// Notes that an entry was pinned or unpinned.
    pub fn pin_changed(&mut self, slot: Slot, entries: &[Entry]) {
        let entry = &entries[slot.index()];
        if entry.pinned {
            self.leave_front(entry, entries);
            self.recalled.remove(slot);
        } else if self.belongs_in_heap(entry) {
            self.recalled.insert(slot, self.key(entry));
        } else {
            // The cursor may have passed it.
            self.front.clear();
            self.cursor = self.order.first;
        }
    }

    #[inline]
    pub fn pass_pins(&mut self, entries: &[Entry]) {
        while entries.get(self.cursor.index()).is_some_and(|entry| entry.pinned) {
            self.cursor = self.links.next(self.cursor);
        }
    }

    /// In insertion order, from the oldest entry that is not pinned.
    #[inline]
    pub fn waiting(&self, entries: &[Entry]) -> impl Iterator<Item = Slot> {
        // Under this policy the cursor has passed nothing but pins.
        let first = if self.policy == Eviction::Oldest { self.cursor } else { self.order.first };
        self.links.forward(first).skip_while(|slot| entries[slot.index()].pinned)
    }

    #[inline]
    fn front_is_next(&mut self, entries: &[Entry]) -> bool {
        if self.front.is_empty() {
            let mut step = None;
            while let Some(entry) = entries.get(self.cursor.index()) {
                if !self.belongs_in_heap(entry) && !entry.pinned {
                    if *step.get_or_insert(entry.time_added) != entry.time_added {
                        break;
                    }
                    self.front.push(self.cursor);
                }
                self.cursor = self.links.next(self.cursor);
            }
        }
        let Some(first) = self.front.first().map(|first| self.key(&entries[first.index()])) else { return false };
        self.least_recalled(entries).is_none_or(|(key, _)| first < key)
    }

    fn pop_recalled(&mut self, entries: &[Entry], stream: &mut Stream) -> Slot {
        let leading = |key: Key| (key.0, key.1);
        let sample = self.tied.first().copied().or_else(|| self.least_recalled(entries).map(|(_, slot)| slot));
        let sample = &entries[sample.expect("an entry to evict").index()];
        let keys = leading(self.key(sample));
        let rival = |queue: &mut Self| {
            queue.least_recalled(entries).filter(|&(key, _)| leading(key) == keys).map(|(_, slot)| slot)
        };
        while let Some(slot) = rival(self)
            && entries[slot.index()].time_added == sample.time_added
        {
            self.recalled.remove(slot);
            self.tied.push(slot);
        }
        let among = self.tied.len();
        let close = among > 1 || rival(self).is_some();
        self.tied.remove(stream.settle(Tie::Evicted { eviction: self.policy, among, close }))
    }

    /// Puts back the tied entries that were spared.
    #[inline]
    pub fn rest(&mut self, entries: &[Entry]) {
        while let Some(slot) = self.tied.pop() {
            self.recalled.insert(slot, self.key(&entries[slot.index()]));
        }
    }
}
