//! Pinning entries, and holding the tail that follows a pinned one.

use super::entry::Standing;
use super::{Change, Entry, EntryId, LongTerm, Slot};
use crate::fact::{Fact, Part};

impl LongTerm {
    /// Whether every place is reserved.
    pub(crate) fn is_full_of_pins(&self) -> bool {
        self.reserved >= self.config.capacity
    }

    /// Pins a current entry or unpins any, between two steps, and says whether that changed it.
    pub(crate) fn set_pinned(&mut self, id: EntryId, pinned: bool) -> bool {
        let Some(before) = self.get(id).filter(|entry| entry.pinned != pinned).copied() else { return false };
        let standing = if before.standing == Standing::Held { Standing::Plain } else { before.standing };
        let entry = Entry { pinned, standing, ..before };
        self.reserve_as(entry);
        self.update_mentions(entry.id.slot, &before);
        self.journal.push(if pinned { Change::Pinned(entry) } else { Change::Unpinned(entry) });
        self.update_hold(entry.fact);
        true
    }

    pub(super) fn set_held(&mut self, slot: Slot, held: bool) {
        self.reserve_as(Entry {
            standing: if held { Standing::Held } else { Standing::Plain },
            ..self.slots[slot.index()]
        });
    }

    /// Holds the newest tail for the head and relation of `fact` if an older one is pinned, and otherwise lets it go.
    pub(super) fn update_hold(&mut self, fact: Fact) {
        let tails = self.matches(fact.question(Part::Tail));
        if let Some(newest) = tails.newest()
            && !newest.pinned
            && matches!(newest.standing, Standing::Plain | Standing::Held)
        {
            let follows_pin = tails.iter().any(|(_, entry)| entry.pinned);
            self.set_held(newest.id.slot, follows_pin);
        }
    }

    /// Gives an entry this pin and standing.
    fn reserve_as(&mut self, entry: Entry) {
        let before = std::mem::replace(&mut self.slots[entry.id.slot.index()], entry);
        if before.is_reserved() != entry.is_reserved() {
            self.reserved = if entry.is_reserved() { self.reserved + 1 } else { self.reserved - 1 };
            self.queue.reservation_changed(entry.id.slot, &self.slots);
        }
    }
}
