//! The few operations that change what the store holds. Each keeps every index and count in step.

use super::budget::ByteCount;
use super::{Change, Entry, EntryId, LongTerm, NO_NOTES, Notes, Slot, Standing, VACANT};
use crate::fact::Fact;
use crate::memory::Time;

/// What an entry gets when it is added or refreshed.
pub(super) struct Fresh {
    pub pinned: bool,
    pub standing: Standing,
    pub at: Time,
    pub notes: Option<Box<Notes>>,
}

impl Fresh {
    pub const PLAIN: Self = Self { pinned: false, standing: Standing::Plain, at: Time::UNKNOWN, notes: None };
}

impl LongTerm {
    #[inline(always)]
    pub(super) fn add(&mut self, fact: Fact, Fresh { pinned, standing, at, notes }: Fresh) -> EntryId {
        let slot = self.free.pop().unwrap_or(Slot(self.slots.len() as u32));
        let id = EntryId::new(self.next_serial, slot);
        let entry = Entry {
            id,
            fact,
            time_added: self.now,
            last_accessed: self.now,
            num_recalled: 0,
            serial: self.next_serial,
            pinned,
            standing,
            at,
            has_notes: notes.is_some(),
            times_asked: 0,
            position: self.sampling.insert(slot),
        };
        if entry.has_notes {
            self.set_notes(slot, notes);
        }
        self.next_serial += 1;
        self.journal.push(Change::Added(entry));
        self.place(slot, entry);
        id
    }

    /// Makes an entry the newest. One of the past leaves that.
    pub(super) fn refresh(&mut self, slot: Slot, Fresh { pinned, standing, at, notes }: Fresh) -> EntryId {
        let before = self.slots[slot.index()];
        self.queue.remove(slot, &self.slots);
        self.uncount(&before);
        let entry = Entry {
            time_added: self.now,
            last_accessed: self.now,
            serial: self.next_serial,
            pinned,
            standing,
            at,
            has_notes: notes.is_some(),
            position: self.sampling.insert(slot),
            ..before
        };
        if entry.has_notes || before.has_notes {
            self.set_notes(slot, notes);
        }
        self.next_serial += 1;
        self.sampling.remove(before.position);
        self.slots[slot.index()] = entry;
        self.queue.insert(slot, &entry);
        self.update_mentions(slot, &before);
        if before.is_past() {
            self.update_indexes(|index, _| index.insert(slot, &entry));
        } else {
            self.update_indexes(|index, slots| index.refreshed(slot, &before, slots));
        }
        self.count(&entry);
        self.journal.push(Change::Refreshed(entry));
        entry.id
    }

    /// Makes `entry` the newest, in a slot that is free or is the next past the end. Any notes must be there already.
    #[inline(always)]
    pub(super) fn place(&mut self, slot: Slot, entry: Entry) {
        match self.slots.get_mut(slot.index()) {
            Some(vacant) => *vacant = entry,
            None => self.slots.push(entry),
        }
        // A reference to `entry` itself would put it on the stack, and copying it from there stalls.
        self.queue.insert(slot, &self.slots[slot.index()]);
        if let Some(mentions) = &mut self.mentions {
            mentions.insert(&self.slots[slot.index()]);
        }
        if let Some(by_number) = self.by_number.get_mut() {
            by_number.insert(entry.id.number(), slot);
        }
        if !entry.is_past() {
            self.update_indexes(|index, slots| index.insert(slot, &slots[slot.index()]));
        }
        self.count(&entry);
    }

    /// Gives a stored entry this pin and standing. It may join the past, but not leave it.
    pub(super) fn amend(&mut self, entry: Entry) {
        let slot = entry.id.slot;
        let before = self.slots[slot.index()];
        self.uncount(&before);
        if entry.is_past() && !before.is_past() {
            self.update_indexes(|index, slots| index.remove(slot, slots));
        }
        self.slots[slot.index()] = entry;
        self.count(&entry);
        self.update_mentions(slot, &before);
        if before.is_reserved() != entry.is_reserved() {
            self.queue.reservation_changed(slot, &self.slots);
        }
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Entry {
        self.queue.remove(slot, &self.slots);
        self.vacate(slot)
    }

    /// Frees the slot of an entry that has left the queue.
    #[inline(always)]
    pub(super) fn vacate(&mut self, slot: Slot) -> Entry {
        if !self.slots[slot.index()].is_past() {
            self.update_indexes(|index, slots| index.remove(slot, slots));
        }
        self.free.push(slot);
        if let Some(mentions) = &mut self.mentions {
            mentions.remove(&self.slots[slot.index()]);
        }
        let entry = self.slots[slot.index()];
        if let Some(by_number) = self.by_number.get_mut() {
            by_number.remove(&entry.id.number());
        }
        self.sampling.remove(entry.position);
        self.uncount(&entry);
        if entry.has_notes {
            self.journal.notes_of_removed.extend(self.notes[slot.index()].take().map(|notes| (entry.id, notes)));
        }
        if !self.window.unwanted.is_empty() {
            self.window.unwanted.remove(&entry.id);
        }
        self.slots[slot.index()].serial = VACANT;
        entry
    }

    /// Enters an entry in whatever follows from its pin, its standing and its notes.
    #[inline(always)]
    pub(super) fn count(&mut self, entry: &Entry) {
        self.reserved += usize::from(entry.is_reserved());
        if entry.has_notes || entry.is_past() {
            self.count_notes(entry.id.slot, true);
        }
    }

    /// Undoes that, for an entry that is about to change.
    #[inline(always)]
    pub(super) fn uncount(&mut self, entry: &Entry) {
        self.reserved -= usize::from(entry.is_reserved());
        if entry.has_notes || entry.is_past() {
            self.count_notes(entry.id.slot, false);
        }
    }

    fn count_notes(&mut self, slot: Slot, enters: bool) {
        let entry = &self.slots[slot.index()];
        let notes = self.notes.get(slot.index()).and_then(Option::as_deref).unwrap_or(&NO_NOTES);
        if let Some(budget) = &mut self.budget {
            budget.count(entry, notes, if enters { ByteCount::add } else { ByteCount::remove });
        }
        if let Some(by_source) = self.by_source.get_mut() {
            for key in notes.source_keys().map(|key| (key, slot.0)) {
                _ = if enters { by_source.insert(key) } else { by_source.remove(&key) };
            }
        }
        if notes.until.is_none() && !entry.is_past() {
            return;
        }
        if enters { self.timeline.insert(entry, notes.until) } else { self.timeline.remove(entry, notes.until) }
    }
}
