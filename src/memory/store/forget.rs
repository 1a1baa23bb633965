//! Removing entries at the user's word.

use super::lookup::FEW_RIVALS;
use super::{Change, Entry, EntryId, LongTerm};
use crate::fact::{Fact, Names, Part};

impl LongTerm {
    /// Removes every copy of `fact`, pinned or not, and says how many there were.
    pub fn forget(&mut self, fact: Fact) -> usize {
        self.holding(fact).into_iter().filter_map(|id| self.forget_entry(id)).count()
    }

    /// Every entry that holds `fact`, those of the past included.
    pub(crate) fn holding(&self, fact: Fact) -> Vec<EntryId> {
        let tails = self.matches(fact.question(Part::Tail));
        let present = if tails.len() > FEW_RIVALS { self.copies(fact) } else { tails };
        let present = present.iter().map(|(_, entry)| entry).filter(|entry| entry.fact == fact);
        present.chain(self.past_copies(fact)).map(|entry| entry.id).collect()
    }

    /// Removes an entry between two steps, and gives it if it was still stored.
    pub(crate) fn forget_entry(&mut self, id: EntryId) -> Option<Entry> {
        let entry = self.remove(self.slot_of(id)?);
        self.journal.push(Change::Forgotten(entry));
        if entry.is_reserved() {
            self.update_hold(entry.fact);
        }
        self.shrink(usize::MAX);
        Some(entry)
    }

    /// Removes entries, and says how many were still stored. Where the newest tail is among them, the earlier one before
    /// it is restored, with any pin that had passed from it. A step must then be ended.
    pub(crate) fn forget_all(&mut self, ids: &[EntryId], names: &Names) -> usize {
        let mut forgotten: Vec<_> = ids.iter().filter_map(|&id| self.forget_entry(id)).collect();
        // The first of a head and relation does the restoring, so it must be one with a pin if any has.
        forgotten.sort_by_key(|entry| (!entry.pinned, entry.serial));
        for entry in &forgotten {
            let declared = self.declared(names, entry.fact.relation);
            if !declared.many {
                self.restore_earlier(entry.fact, declared.pinned || declared.single && entry.pinned);
            }
        }
        forgotten.len()
    }

    /// The same between two steps. Restoring a tail takes a step of its own.
    pub(crate) fn forget_between_steps(&mut self, ids: &[EntryId], names: &Names) -> usize {
        let next_serial = self.next_serial;
        let forgotten = self.forget_all(ids, names);
        self.now += u64::from(self.next_serial > next_serial);
        forgotten
    }
}
