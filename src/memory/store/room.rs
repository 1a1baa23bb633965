//! Making room: evicting down to both bounds, within the [guarantees](super::guard).
//!
//! The past goes first, then the entries that a curator chooses, and then those that are next in the store's own order.

use super::{Change, Entry, EntryId, LongTerm, Slot, Standing};
use crate::Result;
use crate::error::ensure;
use crate::fact::Names;
use crate::memory::{Curator, MemoryConfig, Observation, Stream, View};

impl LongTerm {
    /// The number of entries that must go before the step ends.
    #[inline]
    pub fn excess(&self) -> usize {
        self.len().saturating_sub(self.config.capacity)
    }

    /// Whether it is past its capacity or its bound in bytes.
    #[inline]
    pub(super) fn is_over(&self) -> bool {
        self.len() > self.config.capacity || self.excess_bytes() > 0
    }

    /// About how many entries must go for both bounds to hold.
    #[inline]
    pub(super) fn victims_wanted(&self) -> usize {
        if self.excess_bytes() == 0 { self.excess() } else { self.len().saturating_sub(self.places()).max(1) }
    }

    /// Whether an entry is neither reserved nor in the window.
    #[inline]
    pub(crate) fn may_evict(&self, entry: &Entry) -> bool {
        self.queue.may_evict(entry)
    }

    /// Refuses bounds that the pins alone would pass.
    pub(crate) fn check_bounds(&self, capacity: usize, max_bytes: Option<usize>, names: &Names) -> Result<()> {
        MemoryConfig { capacity, ..self.config }.validate()?;
        let places = self.reserved;
        ensure!(
            places <= capacity,
            "pins take {places} places, so the capacity cannot be {capacity}; unpin some first"
        );
        if let Some(max_bytes) = max_bytes {
            let bytes = self.count_bytes(names, Entry::is_reserved);
            ensure!(
                bytes <= max_bytes,
                "pins take {bytes} bytes, so max_bytes cannot be {max_bytes}; unpin some first"
            );
        }
        Ok(())
    }

    /// Changes both bounds between two steps. [`Self::settle`] must follow.
    pub(crate) fn set_bounds(&mut self, capacity: usize, max_bytes: Option<usize>, names: &Names) -> Result<()> {
        self.check_bounds(capacity, max_bytes, names)?;
        self.config.capacity = capacity;
        self.set_budget(max_bytes, names);
        Ok(())
    }

    /// Evicts down to bounds that have changed since the last step.
    pub(crate) fn settle(
        &mut self,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
        stream: &mut Stream,
    ) {
        if self.is_over() {
            self.decisions.clear();
            self.window.decides_late = curator.decides_late();
            self.open_window();
            self.slide_window();
            self.make_room_by(observation, curator, stream);
            self.tell_removals(0, observation, curator);
            self.shrink(0);
        }
    }

    /// Evicts the past for as long as room is needed.
    #[inline]
    pub(super) fn evict_past(&mut self) {
        while self.timeline.has_past()
            && self.is_over()
            && let Some(slot) = self.first_to_go()
        {
            self.evict_slot(slot, None);
        }
    }

    /// Evicts those of `victims` that may go, for as long as room is needed.
    #[inline]
    pub(super) fn evict_chosen(&mut self, victims: impl IntoIterator<Item = (EntryId, f32)>) {
        for (id, value) in victims {
            if !self.is_over() {
                break;
            }
            self.evict(id, Some(value));
        }
    }

    /// Asks `curator` for victims until there is room. Entries differ in size, so one round may not do.
    #[cold]
    pub(super) fn make_room_by(
        &mut self,
        observation: Observation<'_>,
        curator: &mut (impl Curator + ?Sized),
        stream: &mut Stream,
    ) {
        let mut victims = Vec::new();
        while self.is_over() {
            self.free_some_of_window();
            let before = self.len();
            if self.is_over() {
                curator.evict(&View::new(observation, self), self.victims_wanted(), &mut victims);
            }
            let has_opinion = !victims.is_empty();
            self.evict_chosen(victims.drain(..));
            if !has_opinion {
                self.make_room(stream);
            } else if self.len() == before {
                self.evict_next(stream);
                self.queue.rest(&self.slots);
            }
        }
    }

    /// Evicts in the store's own order until there is room.
    #[inline]
    pub(super) fn make_room(&mut self, stream: &mut Stream) {
        while self.len() > self.config.capacity {
            self.evict_next(stream);
        }
        self.queue.rest(&self.slots);
        while self.excess_bytes() > 0 {
            self.free_some_of_window();
            if self.is_over() {
                self.evict_next(stream);
                self.queue.rest(&self.slots);
            }
        }
        self.queue.pass_pins(&self.slots);
    }

    /// Evicts the next in the store's own order. The past has gone by now, so there is none to close.
    #[inline(always)]
    fn evict_next(&mut self, stream: &mut Stream) {
        let slot = self.queue.choose(&self.slots, stream);
        if self.hides_older_tails(&self.slots[slot.index()]) {
            self.queue.spare(slot, &self.slots);
            self.evict(self.slots[slot.index()].id, None);
        } else {
            self.queue.unlink(slot);
            self.record_eviction(slot, None);
            self.vacate(slot);
        }
    }

    /// Whether removing this entry could make an older tail the answer.
    #[inline]
    fn hides_older_tails(&self, entry: &Entry) -> bool {
        self.is_guarded() && self.superseded_by(entry).is_some()
    }

    /// Evicts an entry that may go, if room is needed. By guarantee 1 the older tails go first, and if that makes room
    /// the entry stays.
    #[inline]
    pub(super) fn evict(&mut self, id: EntryId, value: Option<f32>) {
        self.evict_while(Self::is_over, id, value);
    }

    /// Evicts an entry that may go, with its older tails, though there is room.
    pub(super) fn discard(&mut self, id: EntryId) {
        // If the tail before it is a copy, that one goes on giving the same answer, and nothing else need go.
        let Some(entry) = self.get(id) else { return };
        if self.may_evict(entry) && self.superseded_by(entry).is_some_and(|older| older.fact == entry.fact) {
            self.evict_slot(entry.id.slot, None);
        } else {
            self.evict_while(|_| true, id, None);
        }
    }

    #[inline]
    fn evict_while(&mut self, is_needed: impl Fn(&Self) -> bool, id: EntryId, value: Option<f32>) {
        let Some(entry) = self.get(id).filter(|entry| self.may_evict(entry)) else { return };
        let victim = entry.id.slot;
        let mut older = if self.hides_older_tails(entry) { self.oldest_tail(entry.fact) } else { victim };
        while older != victim && is_needed(self) {
            let next = self.by_head_and_relation.links.next(older);
            if self.slots[older.index()].pinned {
                self.outdate(older);
            } else {
                self.evict_slot(older, None);
            }
            older = next;
        }
        if is_needed(self) {
            self.evict_slot(victim, value);
        }
    }

    #[inline]
    fn evict_slot(&mut self, slot: Slot, value: Option<f32>) {
        self.record_eviction(slot, value);
        let entry = self.remove(slot);
        if self.timeline.has_past() {
            self.close_past(entry.fact, entry.at, Some(&entry));
        }
    }

    #[inline(always)]
    fn record_eviction(&mut self, slot: Slot, value: Option<f32>) {
        let mut entry = self.slots[slot.index()];
        // Once it has gone, only its standing can show that a newer tail had followed it.
        if self.is_guarded() && entry.standing == Standing::Plain && !self.is_current(&entry) {
            entry.standing = Standing::Outdated;
        }
        self.journal.push(Change::Evicted(entry, value));
    }
}
