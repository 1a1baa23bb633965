//! Giving back the space that a burst of facts took.

use super::{Budget, Entry, EntryId, LongTerm, SampleOrder, Slot};
use crate::fact::Fact;

/// Room for a step of up to this many facts stays, for as long as such steps go on.
pub(super) const USUAL_STEP: usize = 1024;
const SLACK: usize = 64;

impl LongTerm {
    /// The most slots to hold on to for `len` entries, after a step of this many facts.
    #[inline]
    pub(crate) fn room(len: usize, facts: usize) -> usize {
        2 * (len + facts.min(USUAL_STEP)) + SLACK
    }

    /// Drops the vacant slots if there are too many. That costs no more than vacating them did.
    #[inline]
    pub(crate) fn shrink(&mut self, facts: usize) {
        if self.sampling.slots.len() > Self::room(self.len(), facts) {
            self.compact();
        } else if self.journal.changes.capacity() > 8 * facts.clamp(USUAL_STEP, 1 << 24) {
            self.journal.changes.shrink_to_fit();
            self.decisions.shrink_to_fit();
            self.valued = Vec::new();
            self.window.release();
        }
    }

    #[cold]
    fn compact(&mut self) {
        let mut sampling = SampleOrder::new(self.len());
        for slot in self.queue.oldest_first() {
            self.slots[slot.index()].position = sampling.insert(slot);
        }
        self.sampling = sampling;
        self.repack(|fact| fact);
    }

    /// Lays the entries out afresh with their facts renamed. Ids and every order stay as they are.
    pub(crate) fn repack(&mut self, mut rename: impl FnMut(Fact) -> Fact) {
        let empty = Self::with_relations(self.config, self.relations().cloned());
        let old = std::mem::replace(self, empty.clone());
        let entries: Vec<_> = old.iter().map(|(_, entry)| Entry { fact: rename(entry.fact), ..*entry }).collect();
        let Self { now, next_serial, sampling, decisions, journal, mut window, queue, mut notes, budget, .. } = old;
        window.release();
        let budget = budget.map(|old| Budget::of(old.max_bytes));
        *self = Self { now, next_serial, sampling, decisions, journal, window, budget, ..empty };
        self.queue.window_start = queue.window_start;
        for (slot, entry) in (0..).map(Slot).zip(&entries).filter(|(_, entry)| entry.has_notes) {
            self.set_notes(slot, notes[entry.id.slot.index()].take());
        }
        self.fill(entries);
    }

    /// Puts entries, oldest first, into a store that has none, and at their positions. They take the slots in order.
    pub(super) fn fill(&mut self, entries: Vec<Entry>) {
        self.moved_below = self.next_serial;
        for (slot, entry) in (0..).map(Slot).zip(entries) {
            self.sampling.slots[entry.position as usize] = slot;
            self.place(slot, Entry { id: EntryId::new(entry.id.number(), slot), ..entry });
        }
    }
}
