//! Pinning entries, and holding the tail that follows a pinned one.

use super::entry::Standing;
use super::{Change, Entry, EntryId, LongTerm, Slot};
use crate::fact::{Fact, Part};

impl LongTerm {
    /// Pins a current entry or unpins any, between two steps, and says whether that changed it.
    pub(crate) fn set_pinned(&mut self, id: EntryId, pinned: bool) -> bool {
        let Some(before) = self.get(id).filter(|entry| entry.pinned != pinned).copied() else { return false };
        let standing = if before.standing == Standing::Held { Standing::Plain } else { before.standing };
        let entry = Entry { pinned, standing, ..before };
        self.amend(entry);
        self.journal.push(if pinned { Change::Pinned(entry) } else { Change::Unpinned(entry) });
        self.update_hold(entry.fact);
        true
    }

    pub(super) fn set_held(&mut self, slot: Slot, held: bool) {
        let before = self.slots[slot.index()];
        let entry = Entry { standing: if held { Standing::Held } else { Standing::Plain }, ..before };
        if entry.standing != before.standing {
            self.amend(entry);
            self.journal.push(if held { Change::Held(entry) } else { Change::Released(entry) });
        }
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
}
