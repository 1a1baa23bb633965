//! Insertion order, and the next entry to evict, found without a scan.
//!
//! Entries that were never recalled already stand in eviction order under every policy, so a
//! cursor on the insertion order serves them. Only recalled entries need a heap. Entries that are reserved, or in
//! the window, are in neither.

use super::chain::{Chain, Links};
use super::heap::{Heap, Key};
use super::{Entry, Slot};
use crate::memory::{Eviction, Stream, Tie};

/// The start of a window that no entry will ever be in.
pub(super) const NO_WINDOW: u64 = u64::MAX;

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
    /// The window holds the entries with this serial number or a later one.
    pub window_start: u64,
    /// The oldest of them.
    pub window_edge: Slot,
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
            window_start: NO_WINDOW,
            window_edge: Slot::NONE,
        }
    }

    pub fn clear(&mut self) {
        self.order = Chain::EMPTY;
        self.cursor = Slot::NONE;
        self.window_start = NO_WINDOW;
        self.window_edge = Slot::NONE;
        self.front.clear();
        self.recalled.clear();
    }

    #[inline]
    pub fn oldest_first(&self) -> impl Iterator<Item = Slot> {
        self.links.forward(self.order.first)
    }

    #[inline]
    pub fn newest_first(&self) -> impl Iterator<Item = Slot> {
        self.links.backward(self.order.last)
    }

    #[inline]
    pub fn may_evict(&self, entry: &Entry) -> bool {
        !entry.is_reserved() && entry.serial < self.window_start
    }

    /// The next entry that the window has moved past, which may be evicted from now on.
    #[inline]
    pub fn next_to_leave_window(&mut self, entries: &[Entry]) -> Option<Slot> {
        let slot = self.window_edge;
        let entry = entries.get(slot.index()).filter(|entry| entry.serial < self.window_start)?;
        self.window_edge = self.links.next(slot);
        if self.belongs_in_heap(entry) {
            self.recalled.insert(slot, self.key(entry));
        } else if self.front.first().is_some_and(|first| entries[first.index()].time_added == entry.time_added) {
            // The window had split a step, and `front` must have all that is out of it.
            self.cursor = self.front[0];
            self.front.clear();
        }
        Some(slot)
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
        entry.num_recalled > 0 && self.may_evict(entry) && matches!(self.policy, Eviction::Lru | Eviction::Lfu)
    }

    #[inline]
    pub fn insert(&mut self, slot: Slot, entry: &Entry) {
        self.links.push(&mut self.order, slot);
        if self.cursor == Slot::NONE {
            self.cursor = slot;
        }
        if entry.serial >= self.window_start && self.window_edge == Slot::NONE {
            self.window_edge = slot;
        }
        if self.belongs_in_heap(entry) {
            self.recalled.insert(slot, self.key(entry));
        }
    }

    #[inline]
    pub fn first_used(&mut self, slot: Slot, entries: &[Entry]) {
        let entry = &entries[slot.index()];
        if self.belongs_in_heap(entry) {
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
        if self.window_edge == slot {
            self.window_edge = self.links.next(slot);
        }
        self.links.unlink(&mut self.order, slot);
    }

    /// The entry that the policy evicts next, which must then be unlinked or spared. There must be
    /// one that may be evicted, and [`Self::rest`] must follow the last call of a step.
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

    /// Whether [`Self::choose`] has an entry to give.
    pub fn has_evictable(&mut self, entries: &[Entry]) -> bool {
        if self.policy == Eviction::Oldest {
            self.pass_pins(entries);
            return entries.get(self.cursor.index()).is_some_and(|entry| self.may_evict(entry));
        }
        self.front_is_next(entries) || self.least_recalled(entries).is_some()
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

    /// Notes that an entry became reserved, or ceased to be.
    pub fn reservation_changed(&mut self, slot: Slot, entries: &[Entry]) {
        let entry = &entries[slot.index()];
        if entry.is_reserved() {
            self.leave_front(entry, entries);
            self.recalled.remove(slot);
        } else if self.belongs_in_heap(entry) {
            self.recalled.insert(slot, self.key(entry));
        } else if entries.get(self.cursor.index()).is_none_or(|next| next.serial > entry.serial) {
            // The cursor has passed it, and goes back.
            let is_older = |first: &&Slot| entries[first.index()].serial < entry.serial;
            self.cursor = self.front.first().filter(is_older).copied().unwrap_or(slot);
            self.front.clear();
        }
    }

    #[inline]
    pub fn pass_pins(&mut self, entries: &[Entry]) {
        while entries.get(self.cursor.index()).is_some_and(Entry::is_reserved) {
            self.cursor = self.links.next(self.cursor);
        }
    }

    /// In insertion order, from the oldest entry that is not reserved up to the window.
    #[inline]
    pub fn waiting(&self, entries: &[Entry]) -> impl Iterator<Item = Slot> {
        // Under this policy the cursor has passed only reserved entries.
        let first = if self.policy == Eviction::Oldest { self.cursor } else { self.order.first };
        let before_window =
            self.links.forward(first).take_while(|slot| entries[slot.index()].serial < self.window_start);
        before_window.skip_while(|slot| entries[slot.index()].is_reserved())
    }

    #[inline]
    fn front_is_next(&mut self, entries: &[Entry]) -> bool {
        if self.front.is_empty() {
            let mut step = None;
            while let Some(entry) = entries.get(self.cursor.index()).filter(|entry| entry.serial < self.window_start) {
                if !self.belongs_in_heap(entry) && !entry.is_reserved() {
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
